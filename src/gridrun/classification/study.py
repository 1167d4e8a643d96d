"""Runs the cells that classify."""

import io
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from gridrun.classification.compare import PAIRED_SAMPLES, deviations_file
from gridrun.classification.decision import Threshold
from gridrun.classification.describe import details_of, hide_small_counts, model_of
from gridrun.classification.fit import Classification, Labelled
from gridrun.classification.grouping.levels import Grouper
from gridrun.classification.logistic.coefficients import coefficients_file
from gridrun.classification.outcome import Outcome, outcome_in
from gridrun.classification.pipeline import matrix_bytes
from gridrun.classification.results import ClassifierDetails
from gridrun.classification.sampling import Sampling
from gridrun.classification.stepwise import Stepwise
from gridrun.core.cell import Cell
from gridrun.core.errors import ConfigError, DataError, Skipped
from gridrun.core.result import File, Result, own_statistics
from gridrun.core.study import Study
from gridrun.data.table import Table, Target
from gridrun.preprocessing.steps import check_parameters, is_built_in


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
        outcome = outcome_in(self.table, self.target)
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
        outcome = outcome_in(self.table.external, self.target)
        if outcome.score is None and not outcome.positive.any():
            own = set(self.table.frame[name].unique())
            if new := sorted(set(column.dropna().unique()) - own):
                raise DataError(
                    f'The external data have no row where {outcome.rule}, and have "{new[0]}", '
                    "which the main data do not. Spell the target alike in both files."
                )
        return outcome

    def _planned(self, cell: Cell) -> Classification:
        """Return a cell's classification, with nothing fitted yet."""
        sampling, external = Sampling.from_config(cell.options.get("sampling", {})), None
        threshold = Threshold.parse(cell.options.get("threshold", "prevalence"))
        if self.table.external and self.external_outcome:
            external = Labelled.of(self.table.external, self.external_outcome, sampling)
        own = Labelled.of(self.table, self.outcome, sampling)
        return Classification(cell, sampling, threshold, own, external)

    def check(self, cell: Cell) -> None:
        own = self._planned(cell).own
        if own.groups and (count := len(np.unique(own.groups.numbers[own.outcome.rows]))) < 3:
            raise DataError(
                f'"{own.groups.column}" has only {count} value(s), so its groups cannot be split '
                "into development, validation and test rows. Choose another sampling.groups."
            )
        preprocessing = cell.preprocessing.build(given=self.table.parameters)
        if isinstance(preprocessing, Grouper):
            preprocessing.check(own.answers)
        selector = cell.selection and cell.selection.build(given=self.table.parameters)
        if isinstance(selector, Stepwise):
            selector.check_parameters()
        for step in (cell.preprocessing, cell.selection, cell.algo):
            if step is not None and is_built_in(step):
                check_parameters(step, k=2)

    def memory(self, cell: Cell) -> int:
        planned, rows = self._planned(cell), len(self.outcome.rows)
        fitted, answers = min(rows, planned.sampling.size or rows), planned.own.answers
        if cell.preprocessing.facts.output != "groups":
            return 100 * rows + matrix_bytes(answers, fitted)
        frame = "groups" in cell.algo.facts.input
        return 100 * rows + fitted * answers.shape[1] * (4 if frame else 48)

    def fit(self, cell: Cell) -> Classification:
        planned = self._planned(cell)
        if self.outcome.further and planned.sampling.balance == "undersample":
            raise Skipped("no rows are balanced for every plausible value: use sampling=weighted")
        return planned.fitted()

    def finish(self, fit: Classification) -> Result[ClassifierDetails]:
        pipeline, details = fit.pipeline, details_of(fit)
        metrics = {step.name: step.build() for step in fit.cell.metrics}
        how = len(pipeline.used), fit.sampling.interval, metrics
        rows = [sample.row(*how) for sample in fit.samples.values()]
        statistics = own_statistics(pipeline.estimators["algo"], rows[0])
        details.statistics, rows = list(statistics), [row | statistics for row in rows]
        files: dict[str, File] = {"test_rows.csv": self._test_rows(fit)}
        if details.coefficients is not None:
            files["coefficients.csv"] = coefficients_file(pipeline, details.coefficients)
        hide_small_counts(details)
        for name in filter(fit.samples.__contains__, PAIRED_SAMPLES):
            if (deviations := fit.samples[name].auc.deviations) is not None:
                np.save(stream := io.BytesIO(), deviations.astype("<f4"))
                files[deviations_file(name)] = stream.getvalue()
        return Result(rows, details, files, model_of(fit), fit.seconds)

    def _test_rows(self, fit: Classification) -> pd.DataFrame:
        sample = fit.held_out
        ids = self.table.frame[list(self.table.ids)].take(sample.rows)
        scored = {
            "outcome": sample.outcome.astype(np.intp),
            "probability": expit(sample.scores + fit.shift),
            "predicted": fit.scale.flags(sample.scores).astype(np.intp),
        }
        if not self.table.ids:
            ids = ids.assign(row=sample.rows + 1)
        return pd.concat([ids, pd.DataFrame(scored, index=ids.index)], axis="columns")
