"""The tables of mixture models: their fit at each k, and one cell's classes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gridrun.clustering import FIT
from gridrun.clustering.recommend import Setting, model_pointers, models_by_k
from gridrun.clustering.results import Classes
from gridrun.core.cell import differing_axes
from gridrun.core.plain import Scalar
from gridrun.report.table import Entry, Heading, ReportTable, column_heading, headed
from gridrun.report.words import axis_label, axis_texts, column_label, hidden_words, series
from gridrun.store.ranking import mean_of

_FOUND_AGAIN = {True: "yes", False: "no", None: None}


def fit_table(settings: Sequence[Setting], swept: Sequence[str]) -> ReportTable:
    """The usual enumeration: a line for each model and number of classes."""
    models = models_by_k(settings)
    firsts = [seeds[0] for by_k in models for seeds in by_k.values()]
    axes = [axis for axis in differing_axes(firsts, swept) if axis not in ("k", "seed")] or ["algo"]
    pointers = list(model_pointers(settings))
    chosen = {pointer.cell.name for pointer in pointers if pointer.cell}
    rows: list[list[Entry | Scalar]] = []
    for k, seeds in (pair for by_k in models for pair in by_k.items()):
        cell, classes = seeds[0], seeds[0].details.classes
        figures = [Entry(*mean_of(seeds, metric.name) or (None, None)) for metric in FIT]
        figures = [replace(own, sd=own.sd if own.sd and own.sd > 5e-4 else None) for own in figures]
        again = _FOUND_AGAIN[classes.found_again if classes else None]
        rows.append([*axis_texts(cell, axes), Entry(k, best=cell.name in chosen), *figures, again])
    headings = headed(*map(axis_label, axes), "Classes")
    headings += [*(Heading(metric.label, metric.format) for metric in FIT), Heading("Found again")]
    notes = [
        "Lower is better for AIC and the BICs, within one model. Entropy is 1 where every row's "
        "class is certain. Found again: a second start reached the same likelihood."
    ]
    if pointers:
        notes.append("The mark is at the lowest BIC.")
    if any(pointer.criterion == "elbow" for pointer in pointers):
        notes[-1] += (
            " Where BIC falls up to the last k, it is at the elbow, or before it if a class there "
            "has under 5% or the entropy is under 0.6."
        )
    if loose := series(
        c.name for c in firsts if (own := c.details.classes) and not own.is_identified
    ):
        notes.append(f"More parameters than the patterns of answers can settle: {loose}.")
    return ReportTable(
        "fit", "Fit by number of classes", headings, rows, notes, len(axes) + 1, headline=True
    )


def class_tables(classes: Classes, labels: Sequence[str]) -> Iterator[ReportTable]:
    count = len(labels)
    rows: list[list[Entry | Scalar]] = [["(all)", "share", *classes.shares[:count]]]
    for item in classes.items:
        for measure, values in zip(item.measures, item.values, strict=True):
            rows.append([column_label(item.column, item.question), measure, *values[:count]])
    headings = [column_heading(), Heading("Answer")]
    headings += headed(*labels, over="Class")
    note = (
        "The model's own estimates: each answer's probability, or a normal item's mean and "
        f"variance. {hidden_words()}"
    )
    yield ReportTable("classes", "Answers by class", headings, rows, [note], 2)
    rows = [[label, *own[:count]] for label, own in zip(labels, classes.posteriors, strict=False)]
    headings = [Heading("Assigned to"), *headed(*labels, over="Mean probability of class")]
    note = "On the diagonal, 0.8 or more is usually taken for a class that is told apart well."
    yield ReportTable("posteriors", "Average posterior probabilities", headings, rows, [note])
