"""The tables of how well the classifiers do: side by side, and one by one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gridrun.classification import ACCURACY, AUC, BRIER, KS
from gridrun.classification.results import ClassifierDetails, Difference
from gridrun.core.cell import differing_axes
from gridrun.core.plain import Scalar, grouped
from gridrun.core.study import Metric
from gridrun.report.sections.classification import ClassifierRecord, Classifiers
from gridrun.report.sections.classification.words import (
    SAMPLES,
    grouping_words,
    interval_words,
    model_words,
    rule_words,
)
from gridrun.report.table import Entry, Heading, ReportTable, by_columns, headed, p_entry
from gridrun.report.words import axis_texts, hidden_words
from gridrun.store.ranking import Seeds, mean_of, over_seeds, winners

# The terminal shows every sample's figures for this many settings at most.
_FEW = 4
_TEST, _EXTERNAL = "test_population", "external_unbalanced"
_IN_THE_MODEL = {"seed", "preprocessing", "selection"}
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
    "calibration_slope": Heading("Slope", ".2f", ("Calibration",)),
    "calibration_intercept": Heading("Intercept", ".2f", ("Calibration",)),
}
_AT_CUT_OFF = {
    "flagged": "Flagged",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive among the flagged",
}

Settings = Sequence[Seeds[ClassifierDetails]]


def comparison_tables(
    cells: Classifiers, swept: Sequence[str], differences: Sequence[Difference]
) -> Iterator[ReportTable]:
    settings, by_algo = over_seeds(cells), grouped(cells, lambda cell: cell.axes["algo"])
    # An axis that only follows the algorithm names nothing, and the model's column has these two.
    telling = {axis for own in by_algo for axis in differing_axes(own, swept)} | {"algo"}
    axes = [axis for axis in differing_axes(cells, swept) if axis in telling - _IN_THE_MODEL] or [
        "algo"
    ]
    counts = sorted(set(map(len, settings)))
    seeds = " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))
    notes = [f"Mean ± standard deviation over {seeds} seeds."] if counts[-1] > 1 else []
    yield _comparison(cells, settings, axes, notes)
    yield _differences(differences, cells, axes, is_seeded=counts[-1] > 1)
    yield _by_sample(settings, axes if len(settings) > 1 else [], notes)


def _mean(seeds: Seeds[Any], column: str, sample: str | None = None) -> Entry:
    return Entry(*mean_of(seeds, column, sample) or (None, None))


def _comparison(
    cells: Classifiers, settings: Settings, axes: list[str], notes: list[str]
) -> ReportTable:
    columns: dict[Heading, Sequence[Entry | Scalar]] = {
        Heading(axis): [axis_texts(seeds[0], [axis])[0] for seeds in settings] for axis in axes
    }
    columns[Heading("Model")] = [model_words(seeds[0]) for seeds in settings]
    features = Heading("Features", ".1f" if len(settings[0]) > 1 else ".0f")
    columns[features] = [_mean(seeds, "features") for seeds in settings]
    ranked_on = cells[0].ranked_sample
    shown = [(metric, _TEST, "Held-out rows") for metric in (AUC, KS, BRIER)]
    shown[:0] = [(AUC, ranked_on, "Validation")] if ranked_on == "validation" else []
    for metric, sample, over in shown:
        best = winners(cells, metric) if sample == ranked_on else []
        means = ((_mean(seeds, metric.name, sample), seeds[0]) for seeds in settings)
        entries = [replace(mean, best=first in best) for mean, first in means]
        columns[Heading(metric.label, metric.format, (over,))] = entries
    if any(cell.details.external_target for cell in cells):
        entries = [_mean(seeds, AUC.name, _EXTERNAL) for seeds in settings]
        columns[Heading(AUC.label, AUC.format, ("External",))] = entries
    note = (
        "The held-out rows are at their natural prevalence, and the same for cells with one seed "
        "and one test share."
    )
    note += " The validation rows alone choose the best." if ranked_on == "validation" else ""
    table = by_columns("classifiers", "Classifiers compared", columns, note, *notes)
    return replace(table, stubs=len(axes) + 1, headline=len(settings) > 1)


def _differences(
    lines: Sequence[Difference], cells: Classifiers, axes: list[str], is_seeded: bool
) -> ReportTable:
    names = {
        cell.name: ", ".join(map(str, filter(None, [*axis_texts(cell, axes), model_words(cell)])))
        for cell in cells
    }
    rows: list[list[Entry | Scalar]] = []
    for line in lines:
        pair = SAMPLES[line.sample], names[line.cell], names[line.other]
        rows.append([*pair, line.difference, line.low, line.high, p_entry(line.p)])
    headings = headed("Sample", "Model", "Against")
    headings += [*headed("Difference", "95% from", "95% to", format="+.1%"), Heading("p")]
    note = (
        "The chosen model, and the best readable one, against the others on the same rows, by "
        f"DeLong's paired method{grouping_words(cells[0].details)}. The p-values are not "
        "corrected for their number."
    )
    notes = [note, *(["The figures are the first seed's."] if is_seeded else [])]
    return ReportTable("differences", "Differences in AUC", headings, rows, notes, 3, unfolded=True)


def _by_sample(settings: Settings, axes: list[str], notes: list[str]) -> ReportTable:
    metrics = (KS, ACCURACY, AUC, Metric("majority_accuracy", "Majority"))
    rows: list[list[Entry | Scalar]] = []
    for seeds in settings:
        for sample in seeds[0].details.samples:
            size = _mean(seeds, "n", sample.sample).value
            entries = (_mean(seeds, metric.name, sample.sample) for metric in metrics)
            model = *axis_texts(seeds[0], axes), model_words(seeds[0])
            rows.append([*model, SAMPLES[sample.rows_of], size, *entries])
    headings = headed(*axes, "Model", "Sample", "Rows", format=",.0f")
    headings += headed(*(metric.label for metric in metrics), format=".1%")
    title, notes = "KS, accuracy and AUC by sample", [_CUT_OFF, *notes]
    table = ReportTable("performance", title, headings, rows, notes, len(axes) + 2)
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
    notes += [_CUT_OFF, _SHIFTED, f"The interval is {interval_words(cell)}."]
    headings = [Heading("Sample"), *_FIGURES.values()]
    yield ReportTable("samples", "Performance by sample", headings, rows, notes, unfolded=True)
    yield _decisions(cell)
    yield _errors(details)
    rows = [[name, value] for name, value in details.chosen.items()]
    yield ReportTable("chosen", "What the search chose", headed("Parameter", "Value"), rows)

    headings = headed("Fold", "Rows", "Features", "KS", "AUC", format=".1%")
    rows = [[at, f.rows, len(f.features), f.ks, f.auc] for at, f in enumerate(details.folds, 1)]
    note = "Grouping, selection and fit are all repeated without each fold."
    yield ReportTable("folds", "The validation's folds", headings, rows, [note])

    rows = [[line.sample, line.feature, line.rows] for line in details.unseen]
    title = "Answers that no development row gave"
    yield ReportTable("unseen", title, headed("Sample", "Feature", "Rows"), rows, stubs=2)


def _decisions(cell: ClassifierRecord) -> ReportTable:
    rows: list[list[Scalar]] = [
        [SAMPLES[sample.rows_of], *(cell.value(column, sample.sample) for column in _AT_CUT_OFF)]
        for sample in cell.details.samples
        if cell.value("flagged", sample.sample) is not None
    ]
    note = (
        f"A row is flagged {rule_words(cell.details.decision)}. Sensitivity is the share of the "
        "positives that are flagged, and specificity that of the negatives that are not."
    )
    headings = headed("Sample", *_AT_CUT_OFF.values(), format=".1%")
    return ReportTable("decisions", "Who is flagged", headings, rows, [note], unfolded=True)


def _errors(details: ClassifierDetails) -> ReportTable:
    rates = partial(headed, format=".1%")
    headings = headed("Sample", "Column", "Group", "Rows")
    headings += rates("Observed", "Predicted", over="Positive") + rates("Flagged", "Accuracy")
    headings += rates("Positives", "Negatives", over="Rate of false")
    for wrong in ("positives", "negatives"):
        headings += rates("From", "To", over=f"False {wrong}, 95%")
    headings += rates("AUC")
    rows: list[list[Scalar]] = []
    for line in details.errors:
        who = line.sample, line.feature, line.group, line.rows, line.share, line.predicted
        errors = line.flagged, line.accuracy, line.false_positive_rate, line.false_negative_rate
        intervals = (line.false_positive_interval, line.false_negative_interval)
        ends = (end for interval in intervals for end in interval or (None, None))
        rows.append([*who, *errors, *ends, line.auc])
    note = (
        f"A row is flagged {rule_words(details.decision)}. The predicted share is the mean "
        f"population probability. Intervals are Wilson's{grouping_words(details)}. "
        + hidden_words()
    )
    return ReportTable("errors", "Errors within groups", headings, rows, [note], 3)
