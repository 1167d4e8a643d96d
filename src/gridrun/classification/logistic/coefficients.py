"""A logistic model's coefficients, beside the same model refitted on the held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, cast

import numpy as np
import pandas as pd

from gridrun.classification.grouping.encoders import Groups, Input
from gridrun.classification.logistic import Logistic
from gridrun.classification.logistic.likelihood import Unsettled
from gridrun.classification.logistic.sampled import Outcomes, StandardErrors, standard_errors
from gridrun.classification.pipeline import Pipeline
from gridrun.classification.results import Coefficient, EstimateStatus, Wald
from gridrun.core.arrays import Flags, Floats
from gridrun.core.privacy import is_describable
from gridrun.data.design import SampleDesign
from gridrun.survey.variance import critical_value, two_sided_p

INTERCEPT = "(intercept)"


@dataclass(frozen=True, eq=False)
class KnownRows:
    """Some rows' answers and outcomes, and how they were drawn."""

    answers: pd.DataFrame
    outcomes: Outcomes
    design: SampleDesign
    # Whether that is a survey's own design, with enough of its units left to follow it.
    is_whole: bool

    @property
    def outcome(self) -> Flags:
        return self.outcomes[0][0]

    def errors(self, model: Logistic, data: Any) -> StandardErrors:
        return standard_errors(model, data, self.outcomes, self.design, self.is_whole)

    def fitted(self, data: Any) -> Logistic:
        model = Logistic().fit(data, *self.outcomes[0])
        if self.outcomes[1:]:
            model.pool(data, self.outcomes[1:])
        return model


def _wald(coefficient: float, se: float, df: int | None) -> Wald:
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        ratio = np.exp(coefficient)
        low, high = np.exp(coefficient + critical_value(df) * np.array([-se, se]))
        return Wald(coefficient, se, two_sided_p(np.divide(coefficient, se), df), ratio, low, high)


def coefficient_lines(
    pipeline: Pipeline, development: KnownRows, held_out: KnownRows, shift: float
) -> list[Coefficient]:
    """Return a line for the intercept and for each input, in the answers' own units."""
    model, inputs, outcome = pipeline.classifier, pipeline.encoder.inputs(), development.outcome
    data = pipeline.encoder.transform(development.answers)
    counts, statuses = list(_counts(data, inputs, outcome)), _statuses(model, inputs)
    errors = development.errors(model, data)
    units = np.array([1.0, *(about.unit for about in inputs)])
    values, ses = np.r_[model.intercept_, model.coef_[0]] / units, errors.values / units
    if model.penalty_:
        _set_references(model, inputs, [rows or 0 for rows, _ in counts], values, statuses)
    try:
        again = _refit(pipeline, inputs, held_out)
    except Unsettled:
        again = {}
    fitted = _wald(values[0], ses[0], errors.df)
    lines = [Coefficient(len(outcome), INTERCEPT, "", "", "intercept", outcome.mean(), fitted)]
    if shift:
        moved = _wald(values[0] + shift, ses[0], errors.df)
        lines.append(Coefficient(None, INTERCEPT, "population", "", "intercept", None, moved))
    for column, (about, (rows, positives)) in enumerate(zip(inputs, counts, strict=True)):
        status, share = statuses[column], positives / rows if rows else None
        fitted = _wald(values[column + 1], ses[column + 1], errors.df)
        refitted = again.get(column) if status in ("estimated", "separated") else None
        names = about.feature, about.label, about.words
        lines.append(Coefficient(rows, *names, status, share, fitted, refitted, about.step))
    return lines


def _answer_columns(inputs: list[Input]) -> Iterator[list[int]]:
    """Yield the columns of each feature that has one for each of its answers."""
    for _, run in groupby(range(len(inputs)), key=lambda column: inputs[column].feature):
        if len(columns := list(run)) > 1 and all(inputs[c].is_indicator for c in columns):
            yield columns


def _set_references(
    model: Logistic,
    inputs: list[Input],
    rows: list[int],
    values: Floats,
    statuses: list[EstimateStatus],
) -> None:
    """A shrunk fit has a coefficient for every answer: restate each against a reference."""
    stated = {term.feature: term.reference.columns[0] - 1 for term in model.terms_ or ()}
    for columns in _answer_columns(inputs):
        reference = stated.get(inputs[columns[0]].feature, max(columns, key=rows.__getitem__))
        own, statuses[reference] = values[reference + 1], "reference"
        values[0] += own * (1 - sum(inputs[column].low for column in columns))
        values[np.add(columns, 1)] -= own


def _statuses(model: Logistic, inputs: list[Input]) -> list[EstimateStatus]:
    """Where each of a feature's answers has a column, the one that is implied is its reference."""
    statuses = [cast(EstimateStatus, str(status)) for status in model.status_]
    for columns in _answer_columns(inputs):
        implied = [column for column in columns if statuses[column] in ("reference", "redundant")]
        if len(implied) == 1 and not model.penalty_:
            statuses[implied[0]] = "reference"
    return statuses


def _counts(data: Any, inputs: list[Input], outcome: Flags) -> Iterator[tuple[int | None, int]]:
    """Yield the rows and the positives of each indicator.

    Any other column has none, unless so few rows differ from the rest that it describes them.
    """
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
    model, outcome = pipeline.classifier, held_out.outcome
    fitted = np.flatnonzero(np.isin(model.status_, ("estimated", "separated")))
    if any(own.all() or not own.any() for own, _ in held_out.outcomes) or not len(fitted):
        return {}
    data = pipeline.encoder.transform(held_out.answers)
    sizes = [rows for rows, _ in _counts(data, inputs, outcome)]
    if model.terms_ is None:
        data, columns = data[:, fitted], fitted.tolist()
        again = held_out.fitted(data)
    else:
        for term in model.terms_:
            order = list(dict.fromkeys(group.name for group in (term.reference, *term.groups)))
            data[term.feature] = data[term.feature].cat.reorder_categories(order, ordered=True)
        again = held_out.fitted(data)
        position = {(about.feature, about.label): column for column, about in enumerate(inputs)}
        columns = [position[t.feature, g.name] for t in again.terms_ or () for g in t.groups]
    # Where the held-out rows lack a feature's reference, its coefficients would mean other things.
    unanchored = {
        about.feature
        for about, status, rows in zip(inputs, model.status_, sizes, strict=True)
        if status in ("reference", "redundant") and rows == 0
    }
    errors = held_out.errors(again, data)
    figures = zip(columns, again.coef_[0], errors.values[1:], again.status_, strict=True)
    return {
        column: _wald(value / inputs[column].unit, se / inputs[column].unit, errors.df)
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
        named = [
            replace(own, public=(True,) * len(own.public), levels=own.levels.worded({}))
            for own in pipeline.encoder.groupings
        ]
        words = [about.words for about in Groups(named, as_frame=True).inputs()]
        flat["answers"] = [""] * (len(lines) - len(words)) + words
    return flat
