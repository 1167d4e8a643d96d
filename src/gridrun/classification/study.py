"""Runs the cells that classify."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from gridrun.classification.bands import RiskBands
from gridrun.classification.evaluation import breakdowns
from gridrun.classification.evaluation.rules import is_tree, rules_of
from gridrun.classification.evaluation.scores import RankedScores, ScoredSample
from gridrun.classification.grouping.encoders import Groups
from gridrun.classification.grouping.levels import Grouper
from gridrun.classification.logistic import Logistic
from gridrun.classification.logistic.coefficients import coefficient_lines, coefficients_file
from gridrun.classification.logistic.effects import effects_of
from gridrun.classification.outcome import Outcome, outcome_of
from gridrun.classification.pipeline import Fitting, Pipeline, matrix_bytes
from gridrun.classification.predict import saved_model
from gridrun.classification.results import ClassifierDetails, Fold, Removal, Unseen
from gridrun.classification.sampling import Sampling, Split, draw, shuffled
from gridrun.classification.stepwise import Stepwise
from gridrun.core.arrays import Floats, Positions
from gridrun.core.cell import Cell
from gridrun.core.errors import ConfigError, DataError
from gridrun.core.plain import Json
from gridrun.core.privacy import shareable
from gridrun.core.result import Note, Result, own_statistics
from gridrun.core.study import Study
from gridrun.data.table import Table, Target
from gridrun.preprocessing.steps import check_parameters, is_built_in


@dataclass(frozen=True, eq=False)
class Classification:
    """One cell's fitted classifier, and the rows behind it."""

    cell: Cell
    sampling: Sampling
    split: Split
    pipeline: Pipeline
    # The share of positives among all rows that were not held out.
    prevalence: float
    # Under cross-validation: each development row's score from the folds without it.
    out_of_fold: Floats | None
    folds: list[Fold]
    seconds: float

    @property
    def estimators(self) -> Mapping[str, Any]:
        return self.pipeline.estimators

    @property
    def shift(self) -> float:
        """What moves the fitted log odds to the population's."""
        return round(float(logit(self.prevalence)) - self.pipeline.fitted_odds, 12)

    def sample(
        self, name: str, rows_of: str, scores: Floats, outcome: Any, balanced: bool
    ) -> ScoredSample:
        shift = -self.pipeline.fitted_odds if balanced else self.shift
        return ScoredSample(name, rows_of, scores, outcome, balanced, shift)


class ClassificationStudy(Study[Classification]):
    table: Table

    def __init__(self, table: Table, threads: int = 1) -> None:
        # Reversal means nothing to a classifier, and its groups should quote real answers.
        super().__init__(table.as_answered(), threads)
        if table.missing.fill == "draw":
            # Rows that pile up do a classifier no harm, and chance would be noise in its scores.
            self.table = replace(self.table, missing=replace(table.missing, fill="mode"))

    @cached_property
    def target(self) -> Target:
        if self.table.target is None:
            raise ConfigError(
                "A classifier needs an outcome. Name its column: dataset.target=COLUMN"
            )
        return self.table.target

    @cached_property
    def outcome(self) -> Outcome:
        outcome = outcome_of(self.table.frame[self.target.column], self.target)
        if outcome.rule.positives in (0, len(outcome.rows)):
            raise DataError(
                f"The target has one class: {outcome.rule} in {outcome.rule.positives:,} of the "
                f"{len(outcome.rows):,} rows that have it. Check dataset.target and dataset.keep."
            )
        return outcome

    @cached_property
    def external_outcome(self) -> Outcome | None:
        if self.table.external is None:
            return None
        name = self.target.column
        column = self.table.external.frame[name]
        outcome = outcome_of(column, self.target)
        if outcome.score is None and not outcome.positive.any():
            own = set(self.table.frame[name].unique())
            if new := sorted(set(column.dropna().unique()) - own):
                raise DataError(
                    f'The external data have no row where {outcome.rule}, and have "{new[0]}", '
                    "which the main data do not. Spell the target alike in both files."
                )
        return outcome

    @cached_property
    def answers(self) -> pd.DataFrame:
        return self.table.frame[[f for f in self.table.features if f != self.target.column]]

    def check(self, cell: Cell) -> None:
        _ = self.outcome, self.external_outcome, _sampling(cell)
        preprocessing = cell.preprocessing.build(given=self.table.parameters)
        if isinstance(preprocessing, Grouper):
            preprocessing.check(self.answers)
        selector = cell.selection and cell.selection.build(given=self.table.parameters)
        if isinstance(selector, Stepwise):
            selector.check_parameters()
        for step in (cell.preprocessing, cell.selection):
            if step is not None and is_built_in(step):
                check_parameters(step, k=2)

    def memory(self, cell: Cell) -> int:
        sampling, rows = _sampling(cell), len(self.outcome.rows)
        fitted = min(rows, sampling.size or rows)
        if cell.preprocessing.facts.output != "groups":
            return 100 * rows + matrix_bytes(self.answers, fitted)
        frame = "groups" in cell.algo.facts.input
        return 100 * rows + fitted * self.answers.shape[1] * (4 if frame else 48)

    def fit(self, cell: Cell) -> Classification:
        started, sampling, positive = perf_counter(), _sampling(cell), self.outcome.positive
        split = sampling.split(self.outcome.rows, positive, cell.seed)
        pipeline = self._fit_rows(cell, sampling, split.development)
        out_of_fold, folds = None, []
        if sampling.folds:
            out_of_fold = np.empty(len(split.development))
            for fold in sampling.cross_validation(split.development, positive, cell.seed):
                rows = split.development[fold]
                partial = self._fit_rows(cell, sampling, split.development[~fold])
                out_of_fold[fold] = partial.scores(self.answers, rows)
                ranking = RankedScores.of(out_of_fold[fold], positive[rows])
                folds.append(Fold(len(rows), ranking.ks(), ranking.auc()[0], partial.used))
        figures = float(positive[split.pool].mean()), out_of_fold, folds, perf_counter() - started
        return Classification(cell, sampling, split, pipeline, *figures)

    def _fit_rows(self, cell: Cell, sampling: Sampling, rows: Positions) -> Pipeline:
        outcome = self.outcome.positive[rows]
        weights = sampling.weights(outcome)
        return Fitting(cell, outcome, weights, self.table.parameters).run(self.answers.take(rows))

    def finish(self, fit: Classification) -> Result[ClassifierDetails]:
        pipeline, split = fit.pipeline, fit.split
        held_out = pipeline.scores(self.answers, split.held_out)
        samples = [*self._own_samples(fit, held_out), *self._external_samples(fit)]
        metrics = {step.name: step.build() for step in fit.cell.metrics}
        rows = [sample.row(len(pipeline.used), metrics) for sample in samples]
        details = self._details(fit, samples, held_out)
        statistics = own_statistics(pipeline.classifier, rows[0])
        details.statistics, rows = list(statistics), [row | statistics for row in rows]
        files = {"test_rows.csv": self._test_rows(split.held_out, held_out + fit.shift)}
        if isinstance(pipeline.classifier, Logistic):
            fitted = self._rows_of(pipeline, split.development)
            tested = self._rows_of(pipeline, split.held_out)
            lines = coefficient_lines(pipeline, fitted, tested, fit.shift)
            details.coefficients = lines
            details.withheld = len(lines) - len(shareable(details).coefficients or ())
            separated = dict.fromkeys(line.feature for line in lines if line.status == "separated")
            details.notes += [Note("separation", [", ".join(separated)])] if separated else []
            files["coefficients.csv"] = coefficients_file(pipeline, lines)
        elif is_tree(pipeline.classifier) and pipeline.encoder.inputs():
            details.leaves = int(pipeline.classifier.get_n_leaves())
            details.rules = rules_of(pipeline.classifier, pipeline.encoder.inputs(), fit.shift)
        return Result(rows, details, files, self._model(fit), fit.seconds)

    def _rows_of(self, pipeline: Pipeline, rows: Positions) -> tuple[pd.DataFrame, Any]:
        return self.answers[pipeline.encoder.features].take(rows), self.outcome.positive[rows]

    def _own_samples(self, fit: Classification, held_out: Floats) -> Iterator[ScoredSample]:
        split, positive = fit.split, self.outcome.positive
        balanced = fit.sampling.balance == "undersample"
        rows, scores = split.development, fit.pipeline.scores(self.answers, split.development)
        yield fit.sample("development", "development", scores, positive[rows], balanced)
        if fit.out_of_fold is None:
            rows_of, rows = "test", split.test
            scores = held_out[np.searchsorted(split.held_out, rows)]
        else:
            rows_of, rows, scores = "out_of_fold", split.development, fit.out_of_fold
        yield fit.sample("test", rows_of, scores, positive[rows], balanced)
        if len(split.held_out) or balanced:
            rows_of, rows, scores = "test_population", split.held_out, held_out
        yield fit.sample("test_population", rows_of, scores, positive[rows], False)

    def _external_samples(self, fit: Classification) -> Iterator[ScoredSample]:
        if self.table.external is None or self.external_outcome is None:
            return
        rows, positive = self.external_outcome.rows, self.external_outcome.positive
        scores = fit.pipeline.scores(self.table.external.frame, rows)
        even = draw(shuffled(rows, fit.cell.seed), positive, fit.sampling.size, balanced=True)
        some = scores[np.searchsorted(rows, even)]
        yield fit.sample("external_balanced", "external_balanced", some, positive[even], True)
        name = "external_unbalanced"
        yield fit.sample(name, name, scores, positive[rows], False)

    def _test_rows(self, rows: Positions, scores: Floats) -> pd.DataFrame:
        ids = self.table.frame[list(self.table.ids)].take(rows)
        outcome = self.outcome.positive[rows].astype(np.intp)
        scored = {"outcome": outcome, "probability": expit(scores)}
        if not self.table.ids:
            ids = ids.assign(row=rows + 1)
        return pd.concat([ids, pd.DataFrame(scored, index=ids.index)], axis="columns")

    def _details(
        self, fit: Classification, samples: list[ScoredSample], held_out: Floats
    ) -> ClassifierDetails:
        pipeline, split, outcome = fit.pipeline, fit.split, self.outcome
        describe = [name for name in self.table.describe if name != self.target.column]
        shown = self.table.frame[list(dict.fromkeys([*pipeline.encoder.features, *describe]))]
        score = None if outcome.score is None else outcome.score[split.pool]
        pool, held = shown.take(split.pool), shown[describe].take(split.held_out)
        positive = outcome.positive
        profiles = breakdowns.profiles(pipeline, pool, describe, positive[split.pool], score)
        errors = breakdowns.errors_by_group(held, held_out, positive[split.held_out], fit.shift)
        unseen = list(self._unseen(fit))
        one_class = (sample.rows_of for sample in samples if not sample.ranking.has_both_classes)
        notes = [*pipeline.notes, *(Note(f"one_class_in_{name}") for name in one_class)]
        if count := sum(entry.rows for entry in unseen):
            is_grouped = isinstance(pipeline.encoder, Groups)
            notes.append(Note("unseen_grouped" if is_grouped else "unseen", [count]))
        is_banded = isinstance(pipeline.estimators.get("preprocessing"), RiskBands)
        details = ClassifierDetails(
            steps=outcome.steps,
            notes=notes,
            target=outcome.rule,
            external_target=self.external_outcome.rule if self.external_outcome else None,
            prevalence=fit.prevalence,
            balance=fit.sampling.balance,
            samples=[sample.summary() for sample in samples],
            tuned=fit.cell.selection is not None or is_banded,
            candidates=self.answers.shape[1],
            features=pipeline.used,
            questions={name: text for name, text in self.table.questions.items() if name in shown},
            profiles=list(profiles),
            errors=list(errors),
            unseen=unseen,
            folds=fit.folds,
        )
        _add_decisions(details, pipeline.estimators, list(self.answers.columns))
        return details

    def _unseen(self, fit: Classification) -> Iterator[Unseen]:
        parts = {"test": (self.table, fit.split.held_out)}
        if self.table.external is not None and self.external_outcome is not None:
            parts["external"] = (self.table.external, self.external_outcome.rows)
        encoder = fit.pipeline.encoder
        for sample, (table, rows) in parts.items():
            for feature, unseen in encoder.unseen(table.frame[encoder.features].take(rows)).items():
                if unseen.any():
                    yield Unseen(sample, feature, int(unseen.sum()))

    def _model(self, fit: Classification) -> Json | None:
        model, split = saved_model(fit.pipeline, fit.shift), fit.split
        if model is None:
            return None
        if "logistic" in model:
            model["effects"] = effects_of(fit.pipeline, self.answers, split.pool, split.development)
        note = (
            f"The probability is that {self.outcome.rule}, in a population where "
            f"{fit.prevalence:.1%} do. `predicted` is 1 where it is at least one half."
        )
        return model | {"notes": [note]}


def _add_decisions(details: ClassifierDetails, fitted: Mapping[str, Any], names: list[str]) -> None:
    """Record the banding and the selection, and why each feature was removed."""
    selector, bands = fitted.get("selection"), fitted.get("bands", fitted.get("preprocessing"))
    if selector is not None and not isinstance(selector, Stepwise):
        scores = getattr(selector, "scores_", np.full(len(names), np.nan))
        for at in np.flatnonzero(~np.asarray(selector.get_support())):
            details.removed.append(Removal(names[at], "selection", Note("score"), scores[at]))
    if isinstance(bands, RiskBands) and hasattr(bands, "units_"):
        details.ratio = bands.ratio
        details.bands = [unit for own in bands.units_.values() if len(own) > 1 for unit in own]
        details.removed += bands.removals()
    if isinstance(selector, Stepwise):
        details.criterion, details.path = selector.criterion, selector.path_
        details.merges, details.cramer = selector.merges_, selector.cramer_
        details.removed += selector.removed_


def _sampling(cell: Cell) -> Sampling:
    return Sampling.from_config(cell.options.get("sampling", {}))
