"""The tables that compare a sweep's classifiers."""

from collections.abc import Iterator, Sequence

from gridrun.core.cell import Scalar
from gridrun.report.ranking import mean_and_sd, over_seeds
from gridrun.report.sections.classification.tables.model import model_tables
from gridrun.report.sections.classification.tables.selection import selection_tables
from gridrun.report.table import Entry, Heading, ReportTable
from gridrun.store.folder import CellRecord, SweepFolder

RANKED_ON = "test_population"
# The terminal shows every sample's figures for this many settings at most.
_FEW = 4
_CUT_OFF = (
    "Accuracy is at a probability of one half on the fitted scale. Majority is the accuracy of "
    "always guessing the larger class."
)
_SHIFTED = (
    "Shifted accuracy and Brier score use probabilities moved to the sample's prevalence: one "
    "half if it is balanced, else the population's."
)

# The cells that differ only in their seed.
Runs = Sequence[CellRecord]


def classification_tables(folder: SweepFolder, cells: Sequence[CellRecord]) -> list[ReportTable]:
    """Return the tables of the whole sweep, then those of each of `cells`."""
    settings = over_seeds(folder.finished("classification"))
    if not settings:
        return []
    axes = _naming_axes(folder)
    tables = [_comparison(settings, axes), _performance(settings, axes)]
    shown = [cell for cell in cells if cell.task == "classification" and cell.status == "ok"]
    # The terminal shows the first model of each kind that can be read.
    kinds = ("coefficients", "rules")
    leading = [next((cell.name for cell in shown if kind in cell.details), None) for kind in kinds]
    for cell in shown:
        tables += [_cell_performance(cell), *_checks(cell)]
        tables += model_tables(cell, leading=cell.name in leading)
        tables += selection_tables(cell)
    return tables


def _naming_axes(folder: SweepFolder) -> list[str]:
    """The axes that tell the settings apart, without those that only follow the algorithm."""
    cells = folder.finished("classification")

    def distinct(*axes: str) -> int:
        return len({repr([cell.axes.get(axis) for axis in axes]) for cell in cells})

    varying = [axis for axis in folder.swept if axis != "seed" and distinct(axis) > 1]
    return [a for a in varying if a == "algo" or distinct("algo", a) > distinct("algo")] or ["algo"]


def _stubs(runs: Runs, axes: Sequence[str]) -> list[Scalar]:
    values = (runs[0].axes.get(axis) for axis in axes)
    return [None if value is None else str(value) for value in values]


def _figure(runs: Runs, sample: str, column: str) -> Entry:
    found = (row.get(column) for cell in runs for row in cell.rows if row["sample"] == sample)
    values = [float(value) for value in found if value is not None]
    return Entry(*mean_and_sd(values)) if values else Entry(None)


def _seeds_note(settings: Sequence[Runs]) -> list[str]:
    counts = sorted(set(map(len, settings)))
    seeds = " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))
    return [f"Mean ± standard deviation over {seeds} seeds."] * (counts[-1] > 1)


def _comparison(settings: Sequence[Runs], axes: Sequence[str]) -> ReportTable:
    held_out = ("Held-out rows",)
    # Each column's heading, sample and figure, and how the best value is found.
    columns = [
        (
            Heading("Features", ".1f" if len(settings[0]) > 1 else ".0f"),
            RANKED_ON,
            "features",
            None,
        ),
        (Heading("AUC", ".1%", held_out), RANKED_ON, "auc", max),
        (Heading("KS", ".1%", held_out), RANKED_ON, "ks", max),
        (Heading("Brier", ".3f", held_out), RANKED_ON, "brier", min),
    ]
    if any(row["sample"] == "external_unbalanced" for runs in settings for row in runs[0].rows):
        columns.append((Heading("AUC", ".1%", ("External",)), "external_unbalanced", "auc", None))
    rows: list[list[Entry | Scalar]] = [list(_stubs(runs, axes)) for runs in settings]
    for _, sample, column, best_of in columns:
        entries = [_figure(runs, sample, column) for runs in settings]
        for row, runs, entry in zip(rows, settings, entries, strict=True):
            rivals = [
                round(other.value, 9)
                for others, other in zip(settings, entries, strict=True)
                if others[0].dataset == runs[0].dataset and isinstance(other.value, float)
            ]
            best = False
            if best_of and len(rivals) > 1 and isinstance(entry.value, float):
                best = round(entry.value, 9) == best_of(rivals)
            row.append(Entry(entry.value, entry.sd, best))
    notes = [
        "The held-out rows are at their natural prevalence, and the same for cells with one seed "
        "and one test share.",
        *_seeds_note(settings),
    ]
    headings = [*map(Heading, axes), *(column[0] for column in columns)]
    title = "Classifiers compared"
    return ReportTable(
        "classifiers", title, headings, rows, notes, len(axes), headline=len(settings) > 1
    )


def _performance(settings: Sequence[Runs], axes: Sequence[str]) -> ReportTable:
    axes = axes if len(settings) > 1 else []
    figures = {"ks": "KS", "accuracy": "Accuracy", "auc": "AUC", "majority_accuracy": "Majority"}
    rows = [
        [
            *_stubs(runs, axes),
            sample["label"],
            Entry(_figure(runs, sample["sample"], "n").value),
            *(_figure(runs, sample["sample"], column) for column in figures),
        ]
        for runs in settings
        for sample in runs[0].details["samples"]
    ]
    headings = [*map(Heading, axes), Heading("Sample"), Heading("Rows", ",.0f")]
    return ReportTable(
        "performance",
        "KS, accuracy and AUC by sample",
        headings + [Heading(label, ".1%") for label in figures.values()],
        rows,
        [_CUT_OFF, *_seeds_note(settings)],
        stubs=len(axes) + 1,
        headline=len(settings) <= _FEW,
    )


def _cell_performance(cell: CellRecord) -> ReportTable:
    interval = ("AUC, 95% interval",)
    columns = {
        "n": Heading("Rows"),
        "prevalence": Heading("Positive", ".1%"),
        "ks": Heading("KS", ".1%"),
        "auc": Heading("AUC", ".1%"),
        "auc_low": Heading("From", ".1%", interval),
        "auc_high": Heading("To", ".1%", interval),
        "accuracy": Heading("Fitted", ".1%", ("Accuracy",)),
        "accuracy_shifted": Heading("Shifted", ".1%", ("Accuracy",)),
        "majority_accuracy": Heading("Majority", ".1%", ("Accuracy",)),
        "brier": Heading("Brier"),
    }
    by_sample = {row["sample"]: row for row in cell.rows}
    rows = [
        [sample["label"], *(by_sample[sample["sample"]].get(column) for column in columns)]
        for sample in cell.details["samples"]
    ]
    targets = {"Positive": "target", "In the external sample": "external_target"}
    notes = [
        f"{words}: {target['rule']}, in {target['positives']:,} of {target['rows']:,} rows."
        for words, key in targets.items()
        if (target := cell.details[key])
    ]
    notes += [_CUT_OFF, _SHIFTED, "The interval is DeLong's."]
    headings = [Heading("Sample"), *columns.values()]
    return ReportTable("samples", "Performance by sample", headings, rows, notes, cell=cell.name)


def _checks(cell: CellRecord) -> Iterator[ReportTable]:
    details = cell.details
    if details["errors"]:
        columns = {
            "feature": Heading("Column"),
            "group": Heading("Group"),
            "rows": Heading("Rows"),
            "share": Heading("Observed", ".1%", ("Positive",)),
            "predicted": Heading("Predicted", ".1%", ("Positive",)),
            "accuracy": Heading("Accuracy", ".1%"),
            "false_positive_rate": Heading("Positives", ".1%", ("Rate of false",)),
            "false_negative_rate": Heading("Negatives", ".1%", ("Rate of false",)),
            "auc": Heading("AUC", ".1%"),
        }
        notes = [
            "On the held-out rows. Errors are at a probability of one half on the fitted scale; "
            "the predicted share is the mean population probability. A rate on under five rows "
            "is left empty."
        ]
        rows = [[line[column] for column in columns] for line in details["errors"]]
        title = "Errors within groups"
        yield ReportTable("errors", title, list(columns.values()), rows, notes, 2, cell.name)
    if details["folds"]:
        headings = [*map(Heading, ("Fold", "Rows", "Features"))]
        headings += [Heading("KS", ".1%"), Heading("AUC", ".1%")]
        rows = [
            [number, fold["rows"], len(fold["features"]), fold["ks"], fold["auc"]]
            for number, fold in enumerate(details["folds"], 1)
        ]
        notes = ["Grouping, selection and fit are all repeated without each fold."]
        yield ReportTable("folds", "Cross-validation", headings, rows, notes, cell=cell.name)
    if details["unseen"]:
        headings = [*map(Heading, ("Sample", "Feature", "Rows"))]
        rows = [[line["sample"], line["feature"], line["rows"]] for line in details["unseen"]]
        title = "Answers that no development row gave"
        yield ReportTable("unseen", title, headings, rows, stubs=2, cell=cell.name)
