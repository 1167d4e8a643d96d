"""Splitting a table's rows and fitting one cell on them, with its validation and its cut-off."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from time import perf_counter
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit

from gridrun.classification.decision import Threshold
from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.classification.evaluation.scores import Scale, ScoredSample
from gridrun.classification.outcome import Outcome
from gridrun.classification.pipeline import Fitting, Pipeline
from gridrun.classification.results import Decision
from gridrun.classification.sampling import Sampling, Split, balancing, draw, shuffled
from gridrun.classification.validation import Validation, Validator
from gridrun.core.arrays import Flags, Floats, Labels, Positions, RowWeights, as_rows, taken
from gridrun.core.cell import Cell
from gridrun.data.design import SampleDesign
from gridrun.data.spec import NO_COLUMN
from gridrun.data.table import UNITS, RowGroups, Table

# A model whose AUC on its own rows is this far over that in validation flatters them.
_FLATTERED = 0.03


@dataclass(frozen=True, eq=False)
class Labelled:
    """A table, its rows' outcomes, and the groups that a cell keeps together."""

    table: Table
    outcome: Outcome
    groups: RowGroups | None

    @classmethod
    def of(cls, table: Table, outcome: Outcome, sampling: Sampling) -> "Labelled":
        name = table.usual_groups if sampling.groups == "auto" else sampling.groups
        return cls(table, outcome, None if name in NO_COLUMN else table.groups.get(str(name)))

    @property
    def group_numbers(self) -> Labels | None:
        return self.groups.numbers if self.groups else None

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The features. The groups are none: no test row has one that a fit has seen."""
        barred = (self.outcome.rule.column, self.groups and self.groups.column)
        return self.table.frame[[name for name in self.table.features if name not in barred]]

    @cached_property
    def weights(self) -> RowWeights:
        return as_rows(self.table.design.weights)

    def design_of(self, rows: Positions) -> SampleDesign:
        """Return some rows' design: the table's, unless the cell keeps other groups together."""
        design, weights = self.table.design, taken(self.weights, rows)
        if self.groups and self.groups is not self.table.groups.get(UNITS):
            return SampleDesign.of_groups(self.groups.numbers[rows], weights)
        return replace(design.take(rows), weights=weights)

    def outcomes_of(self, rows: Positions) -> list[Flags]:
        """Return some rows' outcomes, by each plausible value."""
        return [own[rows] for own in (self.outcome.positive, *self.outcome.further)]

    def share_positive(self, rows: Positions) -> float:
        return float(np.average(self.outcome.positive[rows], weights=taken(self.weights, rows)))


@dataclass(eq=False)
class Classification:
    """One cell's classifier, and the rows behind it. Each part is made when it is first read."""

    cell: Cell
    sampling: Sampling
    threshold: Threshold
    own: Labelled
    external: Labelled | None
    seconds: float = 0.0

    def fitted(self) -> Self:
        """Fit the model and its validation now, and time that."""
        started = perf_counter()
        _ = self.pipeline, self.validation
        self.seconds = perf_counter() - started
        return self

    @property
    def estimators(self) -> Mapping[str, Any]:
        return self.pipeline.estimators

    @cached_property
    def split(self) -> Split:
        outcome, groups = self.own.outcome, self.own.group_numbers
        return self.sampling.split(outcome.rows, outcome.positive, self.cell.seed, groups)

    def weighted_outcomes(self, rows: Positions) -> list[tuple[Flags, RowWeights]]:
        """Return some rows' outcomes by each plausible value, and their weights in a fit."""
        sampled = taken(self.own.weights, rows)
        return [(own, self.sampling.weights(own, sampled)) for own in self.own.outcomes_of(rows)]

    def fit_rows(self, rows: Positions) -> Pipeline:
        own, (first, *further) = self.own, self.weighted_outcomes(rows)
        groups = own.groups.numbers[rows] if own.groups else None
        fitting = Fitting(self.cell, own.table, *first, groups, taken(own.weights, rows))
        return fitting.run(own.answers.take(rows), further)

    @cached_property
    def pipeline(self) -> Pipeline:
        return self.fit_rows(self.split.development)

    @cached_property
    def validation(self) -> Validation:
        own, rows = self.own, self.split.development
        validator = Validator(
            self.fit_rows,
            own.answers,
            own.outcome.positive,
            own.weights,
            own.group_numbers,
            self.cell.seed,
        )
        return validator.run(rows, self.pipeline.fitted_odds, self.sampling.folds)

    @cached_property
    def prevalence(self) -> float:
        """The share of positives among all the rows that were not held out."""
        return self.own.share_positive(self.split.pool)

    @property
    def shift(self) -> float:
        """What moves the fitted log odds to the population's."""
        return round(float(logit(self.prevalence)) - self.pipeline.fitted_odds, 12)

    @cached_property
    def development_scores(self) -> Floats:
        return self.pipeline.scores(self.own.answers, self.split.development)

    @cached_property
    def decision(self) -> Decision:
        """Fix the cut-off on the development rows."""
        rule, share = self.threshold.rule, self.threshold.share
        if rule in ("prevalence", "probability"):
            return Decision(rule, share, self.prevalence if rule == "prevalence" else share)
        validated = self._ranked(self.validation.rows, self.validation.scores)
        fitted = self._ranked(self.split.development, self.development_scores)
        if fitted.auc() > validated.auc() + _FLATTERED:
            return Decision(rule, share, self.threshold.cutoff(validated), by_validation=True)
        if len(pool := self.split.pool) > fitted.size:
            scores = self.pipeline.scores(self.own.answers, pool) + self.shift
            fitted = RankedScores.of(
                scores, self.own.outcome.positive[pool], taken(self.own.weights, pool)
            )
        return Decision(rule, share, self.threshold.cutoff(fitted))

    def _ranked(self, rows: Positions, scores: Floats) -> RankedScores:
        """Rank some development rows so that they stand for the population."""
        outcome, weights = self.own.outcome.positive[rows], taken(self.own.weights, rows)
        if self.sampling.balance == "undersample" and len(rows):
            weights = balancing(outcome, weights) * np.where(
                outcome, self.prevalence, 1 - self.prevalence
            )
        return RankedScores.of(scores + self.shift, outcome, weights)

    @cached_property
    def scale(self) -> Scale:
        return Scale(self.pipeline.fitted_odds, self.shift, self.decision.probability)

    @cached_property
    def held_out(self) -> ScoredSample:
        rows, name = self.split.held_out, "test_population"
        return self._sample(
            self.own, name, name, rows, self.pipeline.scores(self.own.answers, rows)
        )

    @cached_property
    def samples(self) -> dict[str, ScoredSample]:
        """The scored samples, by name, in the order of the results."""
        return {sample.name: sample for sample in (*self._own_samples(), *self._external_samples())}

    def _sample(
        self, of: Labelled, name: str, rows_of: str, rows: Positions, scores: Floats
    ) -> ScoredSample:
        is_balanced = self.sampling.balance == "undersample"
        if name in ("test_population", "external_balanced", "external_unbalanced"):
            is_balanced = name == "external_balanced"
        outcomes, design = of.outcomes_of(rows), of.design_of(rows)
        if is_balanced and design.weights is not None and 0 < outcomes[0].sum() < len(rows):
            design = replace(design, weights=balancing(outcomes[0], design.weights))
        return ScoredSample(name, rows_of, rows, scores, outcomes, design, is_balanced, self.scale)

    def _own_samples(self) -> Iterator[ScoredSample]:
        own, split = self.own, self.split
        validated = self.validation.rows, self.validation.scores
        fitted = split.development, self.development_scores
        yield self._sample(own, "development", "development", *fitted)
        yield self._sample(own, "validation", "validation", *validated)
        if self.sampling.folds:
            yield self._sample(own, "test", "out_of_fold", *validated)
        else:
            scores = self.held_out.scores[np.searchsorted(split.held_out, split.test)]
            yield self._sample(own, "test", "test", split.test, scores)
        if (
            self.sampling.folds
            and not len(split.held_out)
            and self.sampling.balance != "undersample"
        ):
            yield self._sample(own, "test_population", "out_of_fold", *validated)
        else:
            yield self.held_out

    def _external_samples(self) -> Iterator[ScoredSample]:
        if (other := self.external) is None:
            return
        rows, positive = other.outcome.rows, other.outcome.positive
        scores = self.pipeline.scores(other.table.frame, rows)
        even = draw(shuffled(rows, self.cell.seed), positive, self.sampling.size, balanced=True)
        some = scores[np.searchsorted(rows, even)]
        yield self._sample(other, "external_balanced", "external_balanced", even, some)
        yield self._sample(other, "external_unbalanced", "external_unbalanced", rows, scores)
