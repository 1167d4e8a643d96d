"""The best clustering of a dataset, and how sure that is, for the top of the page."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from gridrun.clustering.recommend import Recommendation
from gridrun.clustering.results import (
    DOUBTFUL,
    STABLE,
    Agreement,
    Bootstrap,
    ClusteringDetails,
    sets_few_apart,
)
from gridrun.core.privacy import is_describable
from gridrun.core.words import counted
from gridrun.report.sections.clustering import ClusteringRecord
from gridrun.report.sections.clustering.choice import NO_WINNER, choice_sentences
from gridrun.report.sections.clustering.tables.outcomes import spec_of
from gridrun.report.sections.clustering.words import (
    apart_words,
    cluster_labels,
    cluster_name,
    evidence_sentence,
    led_by_background,
    order_sentences,
)
from gridrun.report.sections.study import Answer, runner_up, winner_words, with_spread
from gridrun.report.words import asked, p_words, sentence, series
from gridrun.store.ranking import mean_score
from gridrun.survey.results import Contrast, Outcome

# Silhouettes this close do not decide between two methods.
_CLOSE = 0.005
_MOST_OUTCOMES, _MOST_DESCRIBED = 3, 8
_AGREEMENTS = ((0.8, "Yes"), (0.5, "In part"), (-2, "Little"))
_SILHOUETTES = ((0.7, "strong"), (0.5, "reasonable"), (0.25, "weak"), (-2, "very weak"))


def headline(choice: Recommendation, unit: str) -> str:
    ranked, details = choice.ranked, choice.ranked[0][0].details
    if not choice.has_winner:
        return NO_WINNER
    if len(details.sizes) == 1:
        return sentence(
            f"{winner_words(ranked, 'settings')} has one class of {details.sizes[0]:,} {unit}."
        )
    sizes = [f"{size:,}" for size in details.sizes]
    listing = f"{', '.join(sizes[:-1])} and {sizes[-1]}"
    rows = listing if len(sizes) <= 6 else f"{sizes[-1]} to {sizes[0]}"
    noise = f", and leaves {details.noise:,} out as noise" if details.noise else ""
    total, shares = sum(details.sizes) + details.noise, details.shares
    is_weighted = any(
        abs(share - size / total) > 1e-6 for share, size in zip(shares, details.sizes, strict=True)
    )
    rows += f" {unit}"
    if is_weighted and len(sizes) <= 6:
        rows += f" (weighted, {', '.join(f'{share:.0%}' for share in shares)})"
    found = f"{winner_words(ranked, 'settings')} gives {len(sizes)} clusters of {rows}{noise}."
    if details.evidence.verdict == "none":
        return f"These data show no evidence of clusters. Asked for some, {found}"
    return sentence(found)


def answers(choice: Recommendation, agreement: Sequence[Agreement]) -> Iterator[Answer]:
    details = choice.ranked[0][0].details
    labels = cluster_labels(details, _MOST_DESCRIBED) if details.sizes[1:] else []
    for at, label in enumerate(labels):
        yield label, f"{details.shares[at]:.0%}. {sentence(apart_words(details.profile, at))}."
    yield "Are they real?", evidence_sentence(details.evidence)
    if choice.has_winner:
        yield "How many?", " ".join(choice_sentences(choice))
    if len(details.sizes) == 1:
        return
    ranked = [own for own in choice.ranked if len(own[0].details.sizes) == len(details.sizes)]
    if found := mean_score(ranked[0]):
        word = next(word for least, word in _SILHOUETTES if found[0] > least)
        text = f"The Gower silhouette is {with_spread(ranked[0], '.3f')}, on a scale from −1 to 1: "
        text += f"{word} separation, by the usual rule of thumb.{runner_up(ranked, '.3f')}"
        rival = mean_score(ranked[1]) if ranked[1:] else None
        if rival and 1e-9 < abs(found[0] - rival[0]) < _CLOSE:
            text += " That is as good as a tie."
        yield "How far apart?", text
    if not is_describable(least := min(details.sizes)) or sets_few_apart(least, sum(details.sizes)):
        text = f"The smallest cluster has {counted(least, 'row')}. Setting a few outlying rows "
        yield "Any outliers?", text + "apart scores well, and says little about the others."
    if others := _others_agree([own[0].name for own in ranked], agreement):
        yield "Do other methods agree?", others
    if details.solutions:
        yield "On which features?", _selection(choice.ranked[0][0])
    yield "How stable?", " ".join([_stability(details.stability), *order_sentences(details)])
    profile = details.profile
    columns = zip(profile.columns, profile.questions, profile.roles, profile.effect, strict=True)
    apart = [asked(name, text) for name, text, role, eta in columns if role == "feature" and eta]
    if apart:
        text = f"The clusters differ most on: {'; '.join(apart[:3])}."
        yield "On what?", " ".join([text, *led_by_background(details)])
    for outcome in details.outcomes.columns[:_MOST_OUTCOMES] if details.outcomes else ():
        if text := _outcome_words(outcome, details):
            yield f"And in {outcome.column}?", text


def _others_agree(names: Sequence[str], agreement: Sequence[Agreement]) -> str:
    """Say how far the first of some cells agrees with the others, which have as many clusters."""
    for group in (own for own in agreement if names[0] in own.cells and names[1:]):
        at = group.cells.index(names[0])
        mean = group.mean[at]
        if group.matrix:
            mean = fmean(
                x for x, n in zip(group.matrix[at], group.cells, strict=True) if n in names[1:]
            )
        word = next(word for least, word in _AGREEMENTS if mean >= least)
        return (
            f"{word}: its adjusted Rand index with the others at this k averages {mean:.2f}, where "
            "1 is the same clusters and 0 is chance."
        )
    return ""


def _selection(cell: ClusteringRecord) -> str:
    anova, most = cell.details.anova, cell.config["selection"].get("max_features")
    removed = [name for name, kept in zip(anova.columns, anova.kept, strict=True) if not kept]
    text = f"The selection kept {sum(anova.kept)} of {len(anova.kept)}"
    text += ", the most that selection.max_features allows." if most == sum(anova.kept) else "."
    return f"{text} It removed {series(removed)}." if removed else text


def _outcome_words(outcome: Outcome, details: ClusteringDetails) -> str:
    """Say whether the clusters differ in a column, and give the widest gap that is sure."""
    if outcome.test is None or outcome.test.p is None:
        return ""
    name, p = asked(outcome.column, outcome.question), p_words(outcome.test.p)
    if outcome.test.p >= 0.05:
        return f"The clusters do not differ in {name} beyond chance ({p})."
    text = f"The clusters differ in {name} ({p})."
    sure = [pair for pair in outcome.pairs if pair.p is not None and pair.p < 0.05]
    if not sure:
        return f"{text} No one pair of them is sure to."
    pair = max(sure, key=lambda pair: abs(pair.difference or 0))
    line, spec = (
        next(line for line in outcome.lines if line.answer == pair.answer),
        spec_of(outcome),
    )
    sign = 1 if (pair.difference or 0) > 0 else -1
    higher, lower = (
        f"{cell.value:{spec}} in {cluster_name(details, cluster)}"
        for cluster in (pair.first, pair.second)[::sign]
        if (cell := line.cells[cluster])
    )
    measure = "mean" if pair.answer is None else f"share of “{pair.answer}”"
    text += f" The {measure} is {higher} and {lower}: a gap of {_gap(pair, sign, spec)}."
    for own in outcome.adjusted:
        if (own.answer, own.first, own.second) == (pair.answer, pair.first, pair.second):
            adjust = details.outcomes.adjust if details.outcomes else []
            held = series(name for name in adjust if name != outcome.column)
            text += f" With {held} held constant, it is {_gap(own, sign, spec)}."
    return text


def _gap(pair: Contrast, sign: int, spec: str) -> str:
    size, *ends = (sign * (figure or 0) for figure in (pair.difference, pair.low, pair.high))
    return f"{size:{spec}} (95% interval {min(ends):{spec}} to {max(ends):{spec}})"


def _stability(stability: Bootstrap | None) -> str:
    if stability is None:
        return "Not tested by resampling (stability.resamples=100 does so)."
    return (
        f"Over {stability.resamples} bootstrap samples, the weakest cluster comes back with a "
        f"Jaccard index of {min(stability.jaccard):.2f}: stable is {STABLE} or more, and unstable "
        f"under {DOUBTFUL}."
    )
