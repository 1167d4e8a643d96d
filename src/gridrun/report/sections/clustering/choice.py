"""Why a number of clusters is recommended, in words."""

from collections.abc import Iterator

from gridrun.clustering.recommend import Pointer, Recommendation
from gridrun.report.words import number_list, option_words, sentence

_CRITERIA = {
    "separated": "the test against one continuum",
    "overlapping": "the test against one continuum",
    "bic": "the lowest BIC",
    "elbow": "the elbow of BIC",
}
NO_WINNER = (
    "No cell is recommended: each only sets a few outlying rows apart, or has more parameters than "
    "the data can settle. Try kmeans or Ward's linkage, or fewer classes."
)


def criterion_words(pointer: Pointer) -> str:
    model = f" for {option_words(pointer.cell, 'algo')}" if pointer.cell else ""
    return _CRITERIA[pointer.criterion] + model


def choice_sentences(found: Recommendation) -> Iterator[str]:
    """Say how k was chosen, and what speaks for another."""
    details = found.ranked[0][0].details
    k, evidence = len(details.sizes), details.evidence
    if not found.has_winner:
        yield NO_WINNER
        return
    if evidence.former_grounds:
        yield "The cell with the best Gower silhouette comes first, whatever its k."
        return
    first, others = next(iter(found.pointers), None), found.pointers[1:]
    tried = f"Of k = {number_list(found.tried)}," if len(found.tried) > 1 else ""
    if first is None:
        yield (
            f"{tried} the smallest that serves is taken." if tried else f"Only k = {k} is on offer."
        )
    elif first.k == k:
        yield sentence(f"{tried} {criterion_words(first)} points to {k}.".strip())
    elif first.k in found.tried:
        flaw = "but every cell with so many has noise or a cluster of a few outlying rows"
        yield sentence(f"{criterion_words(first)} points to {first.k}, {flaw}.")
    else:
        yield sentence(f"{criterion_words(first)} points to {first.k}: try k={first.k}.")
        yield f"{tried} {k} comes closest." if tried else f"Only k = {k} is on offer."
    if first and first.criterion == "elbow":
        yield "BIC falls at every k tried, so its elbow, the entropy and the smallest class count."
    if rivals := [f"{criterion_words(own)} points to {own.k}" for own in others if own.k != k]:
        yield f"The criteria disagree: {'; '.join(dict.fromkeys(rivals))}."
    if evidence.verdict != "untested" and not evidence.best():
        yield "With no evidence of groups, any k is a convenience."
    elif evidence.verdict == "structure":
        yield "With no gap between the groups, k is partly a convenience."
