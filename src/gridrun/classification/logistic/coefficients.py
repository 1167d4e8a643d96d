"""A logistic model's coefficients, beside the same model refitted on the held-out rows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import cast

import numpy as np
import pandas as pd

from gridrun.classification.evaluation.scores import Z95
from gridrun.classification.grouping.encoders import Groups, Input
from gridrun.classification.logistic import Logistic
from gridrun.classification.logistic.likelihood import Unsettled, wald_p
from gridrun.classification.pipeline import Pipeline
from gridrun.classification.results import Coefficient, EstimateStatus, Wald
from gridrun.core.arrays import Flags
from gridrun.core.privacy import is_describable

INTERCEPT = "(intercept)"
# Some rows' answers, and their outcomes.
KnownRows = tuple[pd.DataFrame, Flags]


def _wald(coefficient: float, se: float) -> Wald:
    with np.errstate(over="ignore"):
        ratio, low, high = np.exp(coefficient + Z95 * np.array([0, -se, se]))
    p = float(wald_p(np.array(coefficient), np.array(se)))
    return Wald(coefficient, se, p, ratio, low, high)


def coefficient_lines(
    pipeline: Pipeline, development: KnownRows, held_out: KnownRows, shift: float
) -> list[Coefficient]:
    """Return a line for the intercept and for each input, in the answers' own units."""
    model, encoder = pipeline.classifier, pipeline.encoder
    inputs = encoder.inputs()
    counts, statuses = _counts(pipeline, inputs, development), _statuses(model, inputs)
    try:
        again = _refit(pipeline, inputs, held_out)
    except Unsettled:
        again = {}
    outcome, fitted = development[1], _wald(model.intercept_[0], model.intercept_se_)
    lines = [Coefficient(len(outcome), INTERCEPT, "", "", "intercept", outcome.mean(), fitted)]
    if shift:
        moved = _wald(model.intercept_[0] + shift, model.intercept_se_)
        lines.append(Coefficient(None, INTERCEPT, "population", "", "intercept", None, moved))
    for column, (about, (rows, positives)) in enumerate(zip(inputs, counts, strict=True)):
        status, share = statuses[column], positives / rows if rows else None
        fitted = _wald(model.coef_[0, column] / about.unit, model.se_[column] / about.unit)
        refitted = again.get(column) if status in ("estimated", "separated") else None
        names = about.feature, about.label, about.words
        lines.append(Coefficient(rows, *names, status, share, fitted, refitted))
    return lines


def _statuses(model: Logistic, inputs: list[Input]) -> list[EstimateStatus]:
    """Where each of a feature's answers has a column, the one that is implied is its reference."""
    statuses = [cast(EstimateStatus, str(status)) for status in model.status_]
    for _, run in groupby(range(len(inputs)), key=lambda column: inputs[column].feature):
        columns = list(run)
        implied = [column for column in columns if statuses[column] in ("reference", "redundant")]
        if len(implied) == 1 < len(columns) and all(inputs[c].is_indicator for c in columns):
            statuses[implied[0]] = "reference"
    return statuses


def _counts(
    pipeline: Pipeline, inputs: list[Input], rows: KnownRows
) -> Iterator[tuple[int | None, int]]:
    """Yield the rows and the positives of each indicator.

    Any other column has none, unless so few rows differ from the rest that it describes them.
    """
    answers, outcome = rows
    data = pipeline.encoder.transform(answers)
    if isinstance(data, pd.DataFrame):
        for _, column in data.items():
            codes, size = column.cat.codes.to_numpy(), len(column.cat.categories)
            totals, positives = (np.bincount(c, minlength=size) for c in (codes, codes[outcome]))
            yield from zip(totals.tolist(), positives.tolist(), strict=True)
        return
    for about, values in zip(inputs, data.T, strict=True):
        if about.is_indicator:
            chosen = about.low + about.unit * values > 0.5
        else:
            chosen = values != np.median(values)
        is_counted = about.is_indicator or (chosen.any() and not is_describable(chosen.sum()))
        yield int(chosen.sum()) if is_counted else None, int(outcome[chosen].sum())


def _refit(pipeline: Pipeline, inputs: list[Input], held_out: KnownRows) -> dict[int, Wald]:
    """Return the figures of the inputs that the held-out rows can estimate."""
    answers, outcome = held_out
    model = pipeline.classifier
    fitted = np.flatnonzero(np.isin(model.status_, ("estimated", "separated")))
    if outcome.all() or not outcome.any() or not len(fitted):
        return {}
    sizes = [rows for rows, _ in _counts(pipeline, inputs, held_out)]
    data = pipeline.encoder.transform(answers)
    if model.terms_ is None:
        again, columns = Logistic().fit(data[:, fitted], outcome), fitted.tolist()
    else:
        for term in model.terms_:
            order = list(dict.fromkeys(group.name for group in (term.reference, *term.groups)))
            data[term.feature] = data[term.feature].cat.reorder_categories(order, ordered=True)
        again = Logistic().fit(data, outcome)
        position = {(about.feature, about.label): column for column, about in enumerate(inputs)}
        columns = [position[t.feature, g.name] for t in again.terms_ or () for g in t.groups]
    # Where the held-out rows lack a feature's reference, its coefficients would mean other things.
    unanchored = {
        about.feature
        for about, status, rows in zip(inputs, model.status_, sizes, strict=True)
        if status in ("reference", "redundant") and rows == 0
    }
    figures = zip(columns, again.coef_[0], again.se_, again.status_, strict=True)
    return {
        column: _wald(value / inputs[column].unit, se / inputs[column].unit)
        for column, value, se, status in figures
        if status == "estimated" and inputs[column].feature not in unanchored
        if not sizes[column] or is_describable(sizes[column])
    }


def coefficients_file(pipeline: Pipeline, lines: list[Coefficient]) -> pd.DataFrame:
    """Return the lines as a flat table. It stays in the cell's folder, so it names every answer."""
    names = ("feature", "group", "answers", "status")
    flat = pd.DataFrame({name: [getattr(line, name) for line in lines] for name in names})
    for name in Wald.__struct_fields__:
        flat[name] = [getattr(line.fitted, name) for line in lines]
    flat["rows"] = pd.array([line.rows for line in lines], dtype="Int64")
    flat["share"] = np.array([line.share for line in lines], dtype=float)
    for name in Wald.__struct_fields__:
        flat[f"held_out_{name}"] = [getattr(line.held_out, name, np.nan) for line in lines]
    if isinstance(pipeline.encoder, Groups):
        named = [replace(g, public=(True,) * len(g.public)) for g in pipeline.encoder.groupings]
        words = [about.words for about in Groups(named, as_frame=True).inputs()]
        flat["answers"] = [""] * (len(lines) - len(words)) + words
    return flat
