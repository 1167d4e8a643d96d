"""The tables of how well the classifiers do: side by side, and one by one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gridrun.classification import ACCURACY, AUC, BRIER, KS
from gridrun.classification.results import ClassifierDetails, GroupErrors
from gridrun.core.cell import differing_axes
from gridrun.core.plain import Scalar, grouped
from gridrun.core.study import Metric
from gridrun.report.ranking import Seeds, mean_of, over_seeds, winners
from gridrun.report.sections.classification import ClassifierRecord, Classifiers
from gridrun.report.sections.classification.words import SAMPLES
from gridrun.report.table import Entry, Heading, ReportTable, by_columns, headed
from gridrun.report.words import axis_texts

# The terminal shows every sample's figures for this many settings at most.
_FEW = 4
_EXTERNAL = "external_unbalanced"
_CUT_OFF = (
    "Accuracy is at a probability of one half on the fitted scale. Majority is the accuracy of "
    "always guessing the larger class."
)
_SHIFTED = (
    "Shifted accuracy and Brier score use probabilities moved to the sample's prevalence: one "
    "half if it is balanced, else the population's."
)
# By their columns of the results.
_FIGURES = {
    "n": Heading("Rows"),
    "prevalence": Heading("Positive", ".1%"),
    KS.name: Heading(KS.label, KS.format),
    AUC.name: Heading(AUC.label, AUC.format),
    "auc_low": Heading("From", ".1%", ("AUC, 95% interval",)),
    "auc_high": Heading("To", ".1%", ("AUC, 95% interval",)),
    ACCURACY.name: Heading("Fitted", ".1%", ("Accuracy",)),
    "accuracy_shifted": Heading("Shifted", ".1%", ("Accuracy",)),
    "majority_accuracy": Heading("Majority", ".1%", ("Accuracy",)),
    BRIER.name: Heading(BRIER.label),
}

Settings = Sequence[Seeds[ClassifierDetails]]


def comparison_tables(cells: Classifiers, swept: Sequence[str]) -> Iterator[ReportTable]:
    settings, by_algo = over_seeds(cells), grouped(cells, lambda cell: cell.axes["algo"])
    # An axis that only follows the algorithm, as its default preprocessing does, names nothing.
    telling = {axis for own in by_algo for axis in differing_axes(own, swept)} | {"algo"}
    axes = [axis for axis in differing_axes(cells, swept) if axis in telling - {"seed"}] or ["algo"]
    counts = sorted(set(map(len, settings)))
    seeds = " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))
    notes = [f"Mean ± standard deviation over {seeds} seeds."] if counts[-1] > 1 else []
    yield _comparison(cells, settings, axes, notes)
    yield _by_sample(settings, axes if len(settings) > 1 else [], notes)


def _mean(seeds: Seeds[Any], column: str, sample: str | None = None) -> Entry:
    return Entry(*mean_of(seeds, column, sample) or (None, None))


def _comparison(
    cells: Classifiers, settings: Settings, axes: list[str], notes: list[str]
) -> ReportTable:
    columns: dict[Heading, Sequence[Entry | Scalar]] = {
        Heading(axis): [axis_texts(seeds[0], [axis])[0] for seeds in settings] for axis in axes
    }
    features = Heading("Features", ".1f" if len(settings[0]) > 1 else ".0f")
    columns[features] = [_mean(seeds, "features") for seeds in settings]
    for metric in (AUC, KS, BRIER):
        best = winners(cells, metric)
        entries = [replace(_mean(seeds, metric.name), best=seeds[0] in best) for seeds in settings]
        columns[Heading(metric.label, metric.format, ("Held-out rows",))] = entries
    if any(cell.details.external_target for cell in cells):
        entries = [_mean(seeds, AUC.name, _EXTERNAL) for seeds in settings]
        columns[Heading(AUC.label, AUC.format, ("External",))] = entries
    note = (
        "The held-out rows are at their natural prevalence, and the same for cells with one seed "
        "and one test share."
    )
    table = by_columns("classifiers", "Classifiers compared", columns, note, *notes)
    return replace(table, stubs=len(axes), headline=len(settings) > 1)


def _by_sample(settings: Settings, axes: list[str], notes: list[str]) -> ReportTable:
    metrics = (KS, ACCURACY, AUC, Metric("majority_accuracy", "Majority"))
    rows: list[list[Entry | Scalar]] = []
    for seeds in settings:
        for sample in seeds[0].details.samples:
            size = _mean(seeds, "n", sample.sample).value
            entries = (_mean(seeds, metric.name, sample.sample) for metric in metrics)
            rows.append([*axis_texts(seeds[0], axes), SAMPLES[sample.rows_of], size, *entries])
    headings = headed(*axes, "Sample", "Rows", format=",.0f")
    headings += headed(*(metric.label for metric in metrics), format=".1%")
    title, notes = "KS, accuracy and AUC by sample", [_CUT_OFF, *notes]
    table = ReportTable("performance", title, headings, rows, notes, len(axes) + 1)
    return replace(table, headline=len(settings) <= _FEW, unfolded=True)


def performance_tables(cell: ClassifierRecord) -> Iterator[ReportTable]:
    """Yield one cell's figures by sample, by group and by fold, and its unseen answers."""
    details = cell.details
    rows: list[list[Scalar]] = [
        [SAMPLES[sample.rows_of], *(cell.value(column, sample.sample) for column in _FIGURES)]
        for sample in details.samples
    ]
    targets = {"Positive": details.target, "In the external sample": details.external_target}
    known = ((who, target) for who, target in targets.items() if target)
    notes = [f"{who}: {t}, in {t.positives:,} of {t.rows:,} rows." for who, t in known]
    notes += [_CUT_OFF, _SHIFTED, "The interval is DeLong's."]
    headings = [Heading("Sample"), *_FIGURES.values()]
    yield ReportTable("samples", "Performance by sample", headings, rows, notes, unfolded=True)
    yield _errors(details.errors)

    headings = headed("Fold", "Rows", "Features", "KS", "AUC", format=".1%")
    rows = [[at, f.rows, len(f.features), f.ks, f.auc] for at, f in enumerate(details.folds, 1)]
    note = "Grouping, selection and fit are all repeated without each fold."
    yield ReportTable("folds", "Cross-validation", headings, rows, [note])

    rows = [[line.sample, line.feature, line.rows] for line in details.unseen]
    title = "Answers that no development row gave"
    yield ReportTable("unseen", title, headed("Sample", "Feature", "Rows"), rows, stubs=2)


def _errors(lines: Sequence[GroupErrors]) -> ReportTable:
    rates = partial(headed, format=".1%")
    headings = headed("Column", "Group", "Rows") + rates("Observed", "Predicted", over="Positive")
    headings += rates("Accuracy") + rates("Positives", "Negatives", over="Rate of false")
    headings += rates("AUC")
    rows: list[list[Scalar]] = []
    for line in lines:
        errors = line.accuracy, line.false_positive_rate, line.false_negative_rate, line.auc
        rows.append([line.feature, line.group, line.rows, line.share, line.predicted, *errors])
    note = (
        "On the held-out rows. Errors are at a probability of one half on the fitted scale; "
        "the predicted share is the mean population probability. A rate on under five rows "
        "is left empty."
    )
    return ReportTable("errors", "Errors within groups", headings, rows, [note], 2)
