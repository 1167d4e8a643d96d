"""Fit a cell's selection, preprocessing and classifier. Nothing here sees a held-out row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from gridrun.classification.bands import RiskBands
from gridrun.classification.evaluation.rules import is_tree
from gridrun.classification.fixed import FixedGroups
from gridrun.classification.grouping.encoders import Encoder, Groups, Points
from gridrun.classification.grouping.levels import Grouper
from gridrun.classification.logistic import Logistic
from gridrun.classification.logistic.likelihood import Unsettled
from gridrun.classification.logistic.terms import terms_of
from gridrun.classification.sampling import folds_of
from gridrun.classification.stepwise import Stepwise
from gridrun.core.arrays import Flags, Floats, Labels, Positions, RowWeights, blocks
from gridrun.core.cell import Cell
from gridrun.core.errors import Skipped
from gridrun.core.plain import Json
from gridrun.core.result import Note
from gridrun.core.step import Step
from gridrun.core.system.memory import require_memory
from gridrun.data.table import Table, kind_of
from gridrun.preprocessing.coding import as_text
from gridrun.preprocessing.steps import OnMinMax, as_matrix, min_max, takes_answers
from gridrun.preprocessing.weights import last_step, weights_argument

# Rows scored at a time, so that a wide matrix is never built for a whole table.
BLOCK_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Pipeline:
    """A fitted classifier, from typed answers to log odds."""

    encoder: Encoder
    # By config group. "bands" are those that stepwise chose on, if the preprocessing has none.
    estimators: Mapping[str, Any]
    # The log odds of a positive among the rows as they were fitted, weights and all.
    fitted_odds: float
    notes: list[Note | str]

    @property
    def classifier(self) -> Any:
        """The fitted classifier. Of a search, such as GridSearchCV, the one that it chose."""
        fitted = self.estimators["algo"]
        return getattr(fitted, "best_estimator_", fitted)

    @property
    def chosen(self) -> dict[str, str]:
        """The parameters that any search among its steps settled on."""
        searches = (last_step(estimator)[0] for estimator in self.estimators.values())
        found = (getattr(search, "best_params_", {}).items() for search in searches)
        return {name: as_text(value) for own in found for name, value in own}

    @cached_property
    def used(self) -> list[str]:
        """The features that the scores depend on: a tree may ask about few of those it is given."""
        features, inputs = self.encoder.features, self.encoder.inputs()
        if is_tree(self.classifier) and inputs:
            columns = self.classifier.tree_.feature
            asked = {inputs[column].feature for column in columns if column >= 0}
            if asked <= set(features):
                return [feature for feature in features if feature in asked]
        return features

    def scores(self, frame: pd.DataFrame, rows: Positions) -> Floats:
        """Return the log odds of some rows, on the fitted scale."""
        answers, scores = frame[self.encoder.features], np.empty(len(rows))
        as_codes = isinstance(self.encoder, Groups) and self.encoder.as_frame
        size = BLOCK_ROWS * (8 if as_codes else 1)
        for block in blocks(len(rows), size):
            data = self.encoder.transform(answers.take(rows[block]))
            if isinstance(self.classifier, Logistic):
                scores[block] = self.classifier.decision_function(data)
            else:
                scores[block] = logit(self.classifier.predict_proba(data)[:, 1])
        return scores


def matrix_bytes(answers: pd.DataFrame, rows: int) -> int:
    """Return the memory of a fit on numbers: a matrix, its scaled copy and the classifier's."""
    nominal = (column for _, column in answers.items() if kind_of(column) == "nominal")
    return 26 * rows * (answers.shape[1] + sum(len(c.cat.categories) - 1 for c in nominal))


def _without_unused_levels(answers: pd.DataFrame) -> pd.DataFrame:
    """A nominal column's dtype would tell an estimator of answers that only held-out rows give."""
    answers = answers.copy(deep=False)
    for name, dtype in answers.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered:
            codes = answers[name].cat.codes + np.intp(1)
            rows = np.bincount(codes, minlength=len(dtype.categories) + 1)
            if not rows[1:].all():
                answers[name] = answers[name].cat.set_categories(dtype.categories[rows[1:] > 0])
    return answers


def _class_weight(classifier: Any) -> Any:
    """Return how a classifier, or one that it wraps, weights the classes itself."""
    parameters = classifier.get_params() if hasattr(classifier, "get_params") else {}
    found = (v for name, v in parameters.items() if name.rpartition("__")[2] == "class_weight")
    return next(filter(None, found), None)


class Fitting:
    """One fit on some development rows of a table, which may come in `groups`."""

    def __init__(
        self,
        cell: Cell,
        table: Table,
        outcome: Flags,
        weights: RowWeights,
        groups: Labels | None,
        sampled: RowWeights,
    ) -> None:
        """`weights` are those of the fit, and `sampled` those of the rows' design alone."""
        if outcome.all() or not outcome.any():
            raise Skipped("the development rows have only one class")
        self.cell, self.weights, self.groups, self.sampled = cell, weights, groups, sampled
        self.balances = cell.options.get("sampling", {}).get("balance") == "weights"
        self.given, self.words = table.parameters, table.answers
        self.outcome = outcome.astype(np.intp)
        self.notes: list[Note | str] = []
        steps = filter(None, (cell.preprocessing, cell.selection, cell.algo))
        self.estimators = {step.group: self._build(step) for step in steps}

    def _build(self, step: Step) -> Any:
        estimator = step.build(given=self.given)
        if hasattr(estimator, "get_params"):
            unset = (name for name, value in estimator.get_params().items() if value is None)
            unseeded = [name for name in unset if name.rpartition("__")[2] == "random_state"]
            estimator.set_params(**dict.fromkeys(unseeded, self.cell.seed))
        return estimator

    def _fit(self, estimator: Any, data: Any) -> Any:
        last, prefix = last_step(estimator)
        # Balancing the classes is for the steps that model the outcome.
        is_model = not isinstance(estimator, SelectorMixin)
        given = self._weighted(estimator, self.weights if is_model else self.sampled)
        if self.groups is not None:
            self._keep_groups_together(last, self.groups)
            given |= {f"{prefix}groups": self.groups} if has_fit_parameter(last, "groups") else {}
        estimator.fit(data, self.outcome, **given)
        self.notes += getattr(estimator, "notes_", [])
        return estimator

    def _weighted(self, estimator: Any, weights: RowWeights) -> Json:
        """Return what hands weights to a step, and note it if a design's cannot be."""
        given = weights_argument(estimator, weights)
        if self.sampled is not None and not given:
            self.notes.append(Note("unweighted", [type(estimator).__name__]))
        return given

    def _keep_groups_together(self, estimator: Any, groups: Labels) -> None:
        """Hand the folds to an estimator that cross-validates, unless it has a splitter."""
        parameters = estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}
        if "cv" in parameters and isinstance(count := parameters["cv"] or 5, int):
            rows = np.arange(len(groups))
            folds = folds_of(rows, self.outcome == 1, count, self.cell.seed, groups)
            estimator.set_params(cv=[(rows[~fold], rows[fold]) for fold in folds])

    def run(
        self, answers: pd.DataFrame, further: Sequence[tuple[Flags, RowWeights]] = ()
    ) -> Pipeline:
        """Fit every step. `further` has the outcomes and weights by any other plausible values."""
        classifier, name = self.estimators["algo"], self.cell.algo.name
        if self.balances:
            if not weights_argument(classifier, self.weights):
                raise Skipped(f"{name} takes no sample weights: use sampling=balanced")
            # Some classifiers multiply the two weightings, and others balance the weighted rows.
            if _class_weight(classifier):
                raise Skipped(f"{name} has its own class_weight: use sampling=unbalanced")
        encoder, data = self._encode(self._select(_without_unused_levels(answers)))
        if not data.shape[1]:
            self.notes.append(Note("no_feature"))
            classifier, encoder = Logistic(), Groups([], as_frame=True)
            data = encoder.transform(answers)
        is_calibrated = not hasattr(classifier, "predict_proba")
        classifier = self._calibrated(classifier) if is_calibrated else classifier
        try:
            self.estimators["algo"] = self._fit(classifier, data)
            if further and isinstance(classifier, Logistic):
                classifier.pool(data, further, self.groups)
            elif further:
                self.notes.append(Note("first_value", [name]))
        except Unsettled as error:
            raise Skipped(str(error)) from error
        chosen = None if is_calibrated else getattr(classifier, "best_estimator_", classifier)
        return Pipeline(encoder, self.estimators, self._fitted_odds(chosen), self.notes)

    def _fitted_odds(self, classifier: Any) -> float:
        weights = np.ones(len(self.outcome)) if self.weights is None else self.weights
        if by_class := _class_weight(classifier):
            by_class = "balanced" if isinstance(by_class, str) else by_class
            weights = weights * compute_sample_weight(by_class, self.outcome)
        return float(logit(np.average(self.outcome, weights=weights)))

    def _calibrated(self, classifier: Any) -> Any:
        from sklearn.calibration import CalibratedClassifierCV

        name, folds = self.cell.algo.name, min(5, int(np.bincount(self.outcome).min()))
        if not hasattr(classifier, "decision_function"):
            raise Skipped(f"{name} has neither predict_proba nor decision_function")
        if self.weights is not None and last_step(classifier)[1]:
            raise Skipped(f"{name} cannot be both weighted and calibrated: use sampling=balanced")
        if folds < 2:
            raise Skipped(f"{name} needs two development rows of each class for probabilities")
        self.notes.append(Note("calibrated", [name]))
        return CalibratedClassifierCV(classifier, cv=folds, ensemble=False)

    def _select(self, answers: pd.DataFrame) -> pd.DataFrame:
        """Apply a selection that comes before the preprocessing."""
        selector = self.estimators.get("selection")
        if selector is None:
            return answers
        if not isinstance(selector, Stepwise):
            if isinstance(self.estimators["preprocessing"], FixedGroups):
                raise Skipped("stated groups name their features: use selection=none or stepwise")
            if self.cell.selection and not takes_answers(self.cell.selection):
                selector = self.estimators["selection"] = OnMinMax(selector, self.given["fill"])
            kept = answers.loc[:, np.asarray(self._fit(selector, answers).get_support())]
            if isinstance(bands := self.estimators["preprocessing"], RiskBands) and bands.reference:
                bands.reference = {f: answer for f, answer in bands.reference.items() if f in kept}
            return kept
        if isinstance(self.estimators["preprocessing"], Grouper):
            return answers
        self.estimators["bands"] = bands = self._fit(RiskBands(**selector.bands or {}), answers)
        self.notes.append(Note("chosen_on_bands", [self.cell.preprocessing.name]))
        return answers[list(self._fit(selector, bands.transform(answers)).get_feature_names_out())]

    def _encode(self, answers: pd.DataFrame) -> tuple[Encoder, Any]:
        preprocessing, step = self.estimators["preprocessing"], self.cell.preprocessing
        if isinstance(preprocessing, Grouper) and len(answers.columns):
            groups = self._groups(preprocessing, answers)
            return groups, groups.transform(answers)
        if takes_answers(self.cell.algo) or not len(answers.columns):
            del self.estimators["preprocessing"]
            return Points(answers, [], 0, self.words), answers
        if step.facts.output != "features":
            raise Skipped(f"{self.cell.algo.name} cannot use what {step.name} gives")
        steps = [preprocessing] if takes_answers(step) else [min_max(self.given), preprocessing]
        require_memory(
            matrix_bytes(answers, len(answers)),
            f"Fitting {self.cell.algo.name} on {len(answers):,} rows",
            "Fit on a sample, with sampling.size=200000 or sampling=balanced.",
        )
        points: Any = answers
        for each in steps:
            given = self._weighted(each, self.sampled)
            points = as_matrix(each.fit_transform(points, self.outcome, **given))
        return Points(answers, steps, points.shape[1], self.words), points

    def _groups(self, grouper: Grouper, answers: pd.DataFrame) -> Groups:
        groups = self._fit(grouper, answers).transform(answers)
        groupings = {
            own.feature: replace(own, levels=own.levels.worded(self.words.get(own.feature, {})))
            for own in grouper.groupings_
        }
        selector = self.estimators.get("selection")
        if isinstance(selector, Stepwise):
            terms = self._fit(selector, groups).terms_
        else:
            terms = terms_of(groups)
        final = [groupings[term.feature].as_in(term) for term in terms]
        return Groups(final, as_frame=bool({"groups", "answers"} & set(self.cell.algo.facts.input)))
