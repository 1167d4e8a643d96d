"""What came out of a sweep, and how sure that is, for the top of its page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gridrun.core.cell import SMALLEST_GROUP, Json, grouped
from gridrun.core.words import counted
from gridrun.report.ranking import TASKS, leaves_out_rows, mean_score, over_seeds, standing
from gridrun.report.sections.clustering.words import (
    either_of,
    evidence_sentence,
    number_list,
    order_sentence,
)
from gridrun.report.words import (
    held_out,
    option_words,
    sample_row,
    sentence,
    series,
    setting_name,
)
from gridrun.store.folder import CellRecord, SweepFolder

# A label, and the sentences under it.
Point = tuple[str, str]
# The cells that differ only in their seed.
Seeds = Sequence[CellRecord]

_OUTLYING = 0.01
_SILHOUETTES = ((0.7, "strong"), (0.5, "reasonable"), (0.25, "weak"), (-2, "very weak"))


@dataclass(frozen=True)
class Finding:
    """The best cell of a task on a dataset."""

    cell: CellRecord
    title: str
    headline: str
    points: list[Point]


def findings(folder: SweepFolder) -> Iterator[Finding]:
    """Yield a finding for each task and dataset that has a result."""
    for task in TASKS:
        for cells in grouped(folder.finished(task), lambda cell: cell.dataset):
            ranked = sorted(over_seeds(cells), key=standing)
            best = ranked[0][0]
            title = sentence(task) + f": {best.dataset}" * (len(folder.datasets) > 1)
            if task == "clustering":
                headline, points = _clusters(ranked), list(_about_clusters(folder, ranked))
            else:
                headline, points = _model(ranked), list(_about_model(ranked))
            notes = [("Note", note) for note in best.details["notes"]]
            yield Finding(best, title, headline, points + notes)


def _method(ranked: Sequence[Seeds], noun: str) -> str:
    best = ranked[0][0]
    if len(ranked) == 1 or mean_score(ranked[0]) is None:
        return option_words(best, "algo")
    return f"the best of {len(ranked):,} {noun}, {option_words(best, 'algo')},"


def _clusters(ranked: Sequence[Seeds]) -> str:
    details = ranked[0][0].details
    sizes = [f"{size:,}" for size in details["sizes"]]
    rows = f"{', '.join(sizes[:-1])} and {sizes[-1]}"
    rows = rows if len(sizes) <= 6 else f"{sizes[-1]} to {sizes[0]}"
    noise = f", and leaves {details['noise']:,} out as noise" * bool(details["noise"])
    found = f"{_method(ranked, 'settings')} gives {len(sizes)} clusters of {rows} rows{noise}."
    if details["evidence"]["verdict"] == "none":
        return f"These data show no evidence of clusters. Asked for some, {found}"
    return sentence(found)


def _about_clusters(folder: SweepFolder, ranked: Sequence[Seeds]) -> Iterator[Point]:
    best = ranked[0][0]
    details = best.details
    yield "Are they real?", evidence_sentence(details["evidence"])
    if found := mean_score(ranked[0]):
        word = next(word for least, word in _SILHOUETTES if found[0] > least)
        yield (
            "How far apart?",
            f"The Gower silhouette is {_with_spread(ranked[0], '.3f')}, on a scale from −1 to 1: "
            f"{word} separation, by the usual rule of thumb.{_runner_up(ranked, '.3f')}",
        )
    if min(details["sizes"]) < max(SMALLEST_GROUP, _OUTLYING * sum(details["sizes"])):
        yield (
            "Any outliers?",
            f"The smallest cluster has {counted(min(details['sizes']), 'row')}. Setting a few "
            "outlying rows apart scores well, and says little about the others.",
        )
    for vote in folder.comparisons.get("votes", []):
        if vote["dataset"] == best.dataset:
            yield (
                "How many?",
                f"Among k = {number_list(vote['tried'])}, the indices favour {either_of(vote['winners'])}, "
                f"with {vote['for_winner']} of {vote['cast']} votes. They name a k even where "
                "there are no clusters.",
            )
    yield "How stable?", " ".join(filter(None, [_stability(details), order_sentence(details)]))
    if apart := _telling_columns(details["profile"]):
        yield "On what?", f"The clusters differ most on: {'; '.join(apart)}."


def _stability(details: Json) -> str:
    if not (stability := details.get("stability")):
        return "Not tested by resampling (stability.resamples=100 does so)."
    jaccard = [value for value in stability["jaccard"] if value is not None]
    return (
        f"Over {stability['resamples']} bootstrap samples, the weakest cluster comes back with a "
        f"Jaccard index of {min(jaccard):.2f}: stable is 0.75 or more, and unstable under 0.6."
    )


def _telling_columns(profile: Json) -> list[str]:
    columns = zip(
        *(profile[key] for key in ("columns", "questions", "roles", "effect")), strict=True
    )
    return [
        _asked(name, question)
        for name, question, role, effect in columns
        if role == "feature" and effect
    ][:3]


def _asked(name: str, question: str | None) -> str:
    return f"“{question}” ({name})" if question and question != name else name


def _with_spread(seeds: Seeds, spec: str) -> str:
    mean, sd = mean_score(seeds) or (0.0, None)
    spread = "" if sd is None else f" ± {sd:{spec}} (mean ± sd over {len(seeds)} seeds)"
    return f"{mean:{spec}}{spread}"


def _runner_up(ranked: Sequence[Seeds], spec: str) -> str:
    """Name the best setting that scores differently, and count those that tie with the first."""
    scored = [(found[0], seeds[0]) for seeds in ranked if (found := mean_score(seeds))]
    others = [pair for pair in scored if abs(pair[0] - scored[0][0]) > 1e-9]
    ties = len(scored) - len(others) - 1
    text = f" It ties with {counted(ties, 'other setting')}." * bool(ties)
    if others:
        value, cell = others[0]
        name = setting_name(cell, [seeds[0] for seeds in ranked])
        text += f" The next best ({name}) has {value:{spec}}"
        text += ", but leaves rows out as noise." if leaves_out_rows(cell) else "."
    return text


def _model(ranked: Sequence[Seeds]) -> str:
    best = ranked[0][0]
    rule, method = best.details["target"]["rule"], _method(ranked, "models")
    if (found := mean_score(ranked[0])) is None:
        return sentence(
            f"{method} was fitted to predict whether {rule}. It cannot be judged: it has no "
            "held-out rows of both classes."
        )
    if not best.details["features"]:
        return sentence(f"{method} kept no feature: nothing was found to predict whether {rule}.")
    row, (auc, sd) = held_out(best), found
    rows = f"{row['n']:,} held-out rows"
    if sd is None and isinstance(low := row["auc_low"], int | float) and low <= 0.5:
        return sentence(f"{method} is no surer than a guess at whether {rule}, on {rows}.")
    measure = "an AUC" if sd is None else "a mean AUC"
    return sentence(f"{method} predicts whether {rule} with {measure} of {auc:.1%} on {rows}.")


def _about_model(ranked: Sequence[Seeds]) -> Iterator[Point]:
    seeds, best = ranked[0], ranked[0][0]
    if not (features := best.details["features"]):
        return
    row, first = held_out(best), "For the first seed, the" if len(seeds) > 1 else "The"
    if isinstance(low := row.get("auc_low"), int | float):
        text = f"The AUC is {_with_spread(seeds, '.1%')}. {first} 95% interval (DeLong's) is "
        guessing = ", which takes in the 50% of guessing." if low <= 0.5 else "; guessing gets 50%."
        yield "How sure?", text + _interval(row) + guessing
        if rivals := _rivals(ranked, low):
            yield "And the others?", rivals
    if row.get("accuracy_shifted") is not None:
        yield (
            "How often right?",
            f"{first} model is right about {row['accuracy_shifted']:.1%} of the held-out rows, "
            "saying yes from a probability of one half. Always guessing the larger class gets "
            f"{row['majority_accuracy']:.1%}.",
        )
    if (other := sample_row(best, "external_unbalanced")).get("auc_low") is not None:
        yield (
            "On other data?",
            f"{first} AUC on the external sample of {other['n']:,} rows is {other['auc']:.1%} "
            f"({_interval(other)}).",
        )
    asked = (_asked(name, best.details["questions"].get(name)) for name in features)
    names = "; ".join(asked) if len(features) <= 10 else series(features, 8)
    count = f"{len(features):,} of {counted(best.details['candidates'], 'candidate feature')}"
    yield "From what?", f"{count}: {names}. What predicts an outcome need not cause it."


def _rivals(ranked: Sequence[Seeds], low: float) -> str:
    others = [found[0] for seeds in ranked[1:] if (found := mean_score(seeds))]
    text = _runner_up(ranked, ".1%").strip()
    if close := sum(value >= low for value in others):
        text += (
            f" {counted(close, 'other model')} scored within that interval, so other rows could "
            "change the order, and the winner's figure is a little flattered."
        )
    return text


def _interval(row: Json) -> str:
    return f"{row['auc_low']:.1%} to {row['auc_high']:.1%}"
