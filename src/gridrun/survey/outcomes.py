"""How some groups of a table's rows differ in its outcomes and background."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from gridrun.core.arrays import Flags, Floats, Labels, Positions, independent, or_ones
from gridrun.core.privacy import hidden_cells, is_describable
from gridrun.core.words import readable_step
from gridrun.data.design import SampleDesign
from gridrun.data.table import Table
from gridrun.survey import results, significance
from gridrun.survey.columns import Covariates, Variable
from gridrun.survey.estimates import Estimates, means
from gridrun.survey.regression import linear, multinomial
from gridrun.survey.results import Contrast, Estimate, Line, OddsRatio, Outcome, Outcomes
from gridrun.survey.variance import share_interval

# With more groups than this, there are too many pairs to read.
MOST_PAIRED = 12
SHARE = "(share)"


class Background:
    """The `describe` and `adjust` columns of some of a table's rows, and their design."""

    def __init__(self, table: Table, rows: Positions) -> None:
        self.design = table.design.take(rows)
        names = dict.fromkeys([*table.describe, *table.adjust])
        variables = {name: Variable.of(table, name, rows) for name in names}
        self.outcomes = [variables[name] for name in table.describe]
        self.adjust = [variables[name] for name in table.adjust]


@dataclass(frozen=True, eq=False)
class Comparison:
    """Groups from 0 to `count`. Rows with any other label stay in the design, with no influence."""

    background: Background
    labels: Labels
    count: int
    # Each row's part in each group, where its label may be wrong. Parts may be negative.
    corrected: Floats | None = None

    @cached_property
    def _design(self) -> SampleDesign:
        design = self.background.design
        # Rows that count in several groups need the variances of a weighted sample.
        needs_weights = self.corrected is not None and design.is_simple
        return replace(design, weights=np.ones(len(self.labels))) if needs_weights else design

    @cached_property
    def _inside(self) -> Flags:
        return (self.labels >= 0) & (self.labels < self.count)

    @cached_property
    def _members(self) -> Floats:
        """Each row's part in all the groups together, and in each."""
        if self.corrected is not None:
            return np.column_stack([np.ones(len(self.labels)), self.corrected[:, : self.count]])
        return np.column_stack([self._inside, self.labels[:, None] == np.arange(self.count)]) * 1.0

    def outcomes(self) -> tuple[Outcomes, list[tuple[str, Line]]]:
        """Return what may be shared, and each column's lines with no answer's share hidden."""
        sizes = np.bincount(self.labels[self._inside], minlength=self.count)
        found = means(self._design, self._members[:, :1], [self._members[:, 1:]])
        shares = _cells(found, sizes, np.full(self.count, sizes.sum()))
        columns, lines = [], [(SHARE, Line(None, [None, *shares]))]
        for variable in self.background.outcomes:
            outcome, whole = self._outcome(variable)
            columns.append(outcome)
            lines += [(variable.name, line) for line in whole]
        membership = list(self._membership())
        adjust = [variable.name for variable in self.background.adjust]
        return Outcomes(shares, columns, adjust, membership, self.corrected is not None), lines

    def _counts(self, variable: Variable) -> Labels:
        """Count the rows with each code: in all the groups together, and in each."""
        used = self._inside & (variable.codes >= 0)
        cells = self.labels[used] * variable.levels + variable.codes[used]
        table = np.bincount(cells, minlength=self.count * variable.levels).reshape(self.count, -1)
        return np.vstack([table.sum(axis=0), table])

    def _outcome(self, variable: Variable) -> tuple[Outcome, list[Line]]:
        counts, answers = self._counts(variable), variable.answers
        answered, hidden = counts.sum(axis=1, keepdims=True), hidden_cells(counts)
        names: list[str | None] = [None] if answers is None else [*answers]
        if answers is None:
            counts, hidden = answered, hidden.any(axis=1, keepdims=True)
        counts, too_few = counts[:, : len(names)], ~is_describable(answered)
        hidden = hidden[:, : len(names)] | too_few
        outcome = Outcome(
            variable.name, variable.question, len(variable.copies), [], None, [], [], []
        )
        if not names or too_few[0]:
            return outcome, []
        found = means(self._design, self._members, variable.matrices)
        totals = None if answers is None else np.broadcast_to(answered, counts.shape).ravel()
        cells = np.array(_cells(found, counts.ravel(), totals)).reshape(counts.shape)
        outcome.lines = _lines(names, cells, hidden)
        outcome.test = self._test(variable, found, np.flatnonzero(~too_few[1:, 0]))
        # Of two answers, one's differences are the other's with their signs turned.
        shown = list(enumerate(names))[1 if len(names) == 2 else 0 :]
        if pairs := _pairs(shown, hidden[1:]):
            outcome.pairs = _contrasts(found, pairs, len(names), offset=1)
            outcome.adjusted = self._adjusted(variable, pairs, len(names))
        if answers is not None:
            outcome.prevalence = self._prevalence(variable, names, counts, hidden)
        return outcome, _lines(names, cells, np.broadcast_to(too_few, counts.shape))

    def _test(
        self, variable: Variable, found: Estimates, groups: Positions
    ) -> results.OverallTest | None:
        """Test the groups that have enough answers."""
        design, width = self._design, variable.matrices[0].shape[1]
        labels = np.where(np.isin(self.labels, groups), self.labels, -1)
        if len(groups) < 2:
            return None
        if len(variable.copies) == 1 and variable.answers is not None and self.corrected is None:
            return significance.independence(design, labels, variable.codes)
        if len(variable.copies) == 1 and design.is_simple:
            return significance.anova(labels[labels >= 0], variable.matrices[0][labels >= 0, 0])
        steps = np.eye(self.count + 1)[groups[1:] + 1] - np.eye(self.count + 1)[groups[0] + 1]
        return significance.wald(found.combined(np.kron(steps, np.eye(width)[width > 1 :])))

    def _prevalence(
        self, variable: Variable, names: list[str | None], counts: Labels, hidden: Flags
    ) -> list[Line]:
        design, groups = (
            self._design,
            np.where(self._members[:, :1], self._members, np.nan),
        )
        each = [means(design, np.nan_to_num(own), [groups[:, 1:]]) for own in variable.matrices]
        totals = np.repeat(counts[0], self.count)
        cells = np.array(_cells(Estimates.pooled(each), counts[1:].T.ravel(), totals))
        whole = np.vstack([np.full(len(names), None), cells.reshape(len(names), -1).T])
        return _lines(names, whole, hidden)

    def _matrices(
        self, covariates: Covariates, copies: int, also: Any
    ) -> tuple[Positions, list[Floats]]:
        """Return the complete rows, and their centred covariates for each plausible value."""
        matrices = [covariates.matrix(copy) for copy in range(copies)]
        rows = np.flatnonzero(self._inside & also & ~np.isnan(np.hstack(matrices)).any(axis=1))
        return rows, [own[rows] - own[rows].sum(axis=0) / max(len(rows), 1) for own in matrices]

    def _adjusted(self, variable: Variable, pairs: "Pairs", width: int) -> list[Contrast]:
        """Regress the outcome, or each answer's indicator, on the groups and the covariates."""
        covariates = Covariates([own for own in self.background.adjust if own is not variable])
        if not covariates.terms:
            return []
        copies, known = max(covariates.copies, len(variable.copies)), variable.matrices
        rows, matrices = self._matrices(covariates, copies, ~np.isnan(np.hstack(known)).any(axis=1))
        members = self._members[rows, 1:]
        large = is_describable(np.bincount(self.labels[rows], minlength=self.count))
        pairs = [pair for pair in pairs if large[pair[2]] and large[pair[3]]]
        if not pairs:
            return []
        design, each = self._design.take(rows), []
        if self.corrected is not None:
            design, again, members = _row_for_each_group(design, members)
            rows, matrices = rows[again], [own[again] for own in matrices]
        for copy, own in enumerate(matrices):
            matrix = np.hstack([members, own])
            kept = independent(matrix.T @ matrix)
            fits = linear(design, matrix[:, kept], known[copy % len(known)][rows])
            groups = np.eye(len(kept))[: self.count, kept]
            each.append([fit.combined(groups) for fit in fits])
        by_answer = [Estimates.pooled(own) for own in zip(*each, strict=True)]
        return _contrasts(_side_by_side(by_answer), pairs, width, offset=0)

    def _membership(self) -> Iterator[OddsRatio]:
        covariates = Covariates(self.background.adjust)
        if not covariates.terms or not 1 < self.count <= MOST_PAIRED:
            return
        rows, matrices = self._matrices(covariates, covariates.copies, self._inside)
        members = self._members[rows, 1:]
        if not is_describable(np.bincount(self.labels[rows], minlength=self.count)).all():
            return
        matrices = [np.column_stack([np.ones(len(rows)), own]) for own in matrices]
        kept, design = independent(matrices[0].T @ matrices[0]), self._design.take(rows)
        fit = Estimates.pooled([multinomial(design, own[:, kept], members) for own in matrices])
        terms = [term for term, is_kept in zip(covariates.terms, kept[1:], strict=True) if is_kept]
        hidden = {own: hidden_cells(self._counts(own))[1:] for own in covariates.variables}
        margins, p, columns = stdtrit(fit.df, 0.975) * fit.se, _p(fit), matrices[0][:, kept]
        for at, (group, column) in enumerate(np.ndindex(self.count - 1, len(terms) + 1)):
            term = terms[column - 1] if column else None
            if term is None or np.isnan(fit.values[at]):
                continue
            codes = [0, 1] if term.answer is None else [term.answer, term.reference]
            if not hidden[term.variable][np.ix_([0, group + 1], codes)].any():
                names = term.variable.answers
                answer, other = (names[code or 0] if names else None for code in codes)
                step = 1.0 if names else readable_step(np.ptp(columns[:, column]))
                ratios = np.exp(step * (fit.values[at] + np.array([0, -1, 1]) * margins[at]))
                ratio, low, high = ratios.tolist()
                about = group + 2, term.variable.name, answer, other
                yield OddsRatio(*about, ratio, low, high, p[at], step)


# An answer's place and name, and two groups.
Pairs = list[tuple[int, str | None, int, int]]


def _pairs(answers: list[tuple[int, str | None]], hidden: Flags) -> Pairs:
    groups = range(len(hidden) if len(hidden) <= MOST_PAIRED else 0)
    return [
        (at, answer, first, second)
        for at, answer in answers
        for first, second in combinations(groups, 2)
        if not hidden[[first, second], at].any()
    ]


def _row_for_each_group(design: SampleDesign, parts: Floats) -> tuple[SampleDesign, Labels, Floats]:
    """Repeat each row in every group, weighted by its part there. Its copies stay one unit."""
    rows, count = parts.shape
    if design.units is None and design.swings is None:
        design = SampleDesign.of_groups(np.arange(rows), design.weights)
    again = np.arange(rows).repeat(count)
    weights = (or_ones(design.weights, rows)[:, None] * parts).ravel()
    return replace(design.take(again), weights=weights), again, np.tile(np.eye(count), (rows, 1))


def _side_by_side(by_answer: list[Estimates]) -> Estimates:
    """Order several answers' estimates group by group. No contrast spans two answers."""
    width, count = len(by_answer), len(by_answer[0].values)
    sampling = np.zeros((count * width, count * width))
    for at, own in enumerate(by_answer):
        sampling[at::width, at::width] = own.sampling
    values, df, between = (
        np.stack([getattr(own, name) for own in by_answer], axis=-1)
        for name in ("values", "sampling_df", "between")
    )
    return Estimates(values.ravel(), sampling, df.ravel(), between.reshape(len(between), -1))


def _contrasts(found: Estimates, pairs: Pairs, width: int, offset: int) -> list[Contrast]:
    """Return the pairs' differences, with Holm's p-values and Bonferroni's intervals."""
    lines = np.zeros((len(pairs), len(found.values)))
    for line, (at, _, first, second) in zip(lines, pairs, strict=True):
        line[[(first + offset) * width + at, (second + offset) * width + at]] = 1, -1
    gaps = found.combined(lines)
    margins = stdtrit(gaps.df, 1 - 0.025 / len(pairs)) * gaps.se
    figures = gaps.values, gaps.se, gaps.values - margins, gaps.values + margins
    table = np.column_stack([*figures, significance.holm(_p(gaps))]).tolist()
    return [
        Contrast(answer, first + 1, second + 1, *own)
        for (_, answer, first, second), own in zip(pairs, table, strict=True)
    ]


def _p(found: Estimates) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(2 * stdtr(found.df, -np.abs(found.values / found.se)))


def _cells(found: Estimates, rows: Labels, totals: Labels | None) -> list[Estimate]:
    """Add the intervals: Student's for means, and Wilson's for shares of so many `totals`."""
    cells, margins = [], stdtrit(found.df, 0.975) * found.se
    for at, (value, se, df) in enumerate(np.transpose([found.values, found.se, found.df]).tolist()):
        low, high = value - float(margins[at]), value + float(margins[at])
        if totals is not None and totals[at] and 0 <= value <= 1 and df > 0:
            is_inside = 1e-12 < value < 1 - 1e-12 and se != 0
            effective = value * (1 - value) / se**2 if is_inside else totals[at]
            low, high = share_interval(value, effective, df)
        cells.append(Estimate(int(rows[at]), value, se, low, high))
    return cells


def _lines(names: list[str | None], cells: Any, hidden: Flags) -> list[Line]:
    shown = cells.copy()
    shown[hidden] = None
    return [Line(name, own.tolist()) for name, own in zip(names, shown.T, strict=True)]
