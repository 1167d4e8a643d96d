"""Latent class and latent profile analysis, as scikit-learn estimators."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from gridrun.clustering.latent.items import posteriors, terms
from gridrun.clustering.latent.model import ClassModel
from gridrun.clustering.latent.search import best_fit
from gridrun.core.arrays import Floats, Labels, RowWeights, blocks, or_ones, row_keys
from gridrun.core.errors import DataError, check_choice, check_whole
from gridrun.core.words import first_few
from gridrun.data.table import kind_of
from gridrun.preprocessing.coding import encode, learn_and_encode
from gridrun.preprocessing.selection import typed_frame
from gridrun.preprocessing.weights import weighted_rows

# So many rows' terms are made at a time.
_BLOCK = 8192


@dataclass(eq=False, repr=False)
class LatentClasses(ClusterMixin, BaseEstimator):
    """Latent class analysis: within a class, the items are independent and categorical.

    A gap leaves its item out of that row's likelihood. A quantity with over 20 values is cut at its
    deciles. Classes are numbered by falling share. Once fitted, `weights_` has those shares,
    `answer_probabilities_` a column for each answer of each of the `columns_`,
    `probabilities_` each row's probability of each class, and `log_likelihoods_` each row's own.

    >>> answers = [[1, 1, 1]] * 30 + [[2, 2, 2]] * 10 + [[1, 2, 1], [2, 2, 1]]
    >>> LatentClasses(2, random_state=0).fit(answers).predict([[1, 1, 1], [2, np.nan, 2]])
    array([0, 1])
    """

    n_components: int = 3
    n_init: int = 128
    max_iter: int = 1000
    random_state: Any = None

    def check_parameters(self) -> None:
        for name in ("n_components", "n_init", "max_iter"):
            check_whole(name, getattr(self, name))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self.check_parameters()
        given, random = typed_frame(self, X), check_random_state(self.random_state)
        answers, rows = weighted_rows(given, sample_weight)
        codes = self._learn_items(answers, rows)
        # In sorted order, so that the order of the rows cannot matter.
        firsts, pattern = _sorted_patterns(codes)
        table, weights = self._terms(codes[firsts]), np.bincount(pattern, rows).astype(float)
        k, starts = self.n_components, self.n_init
        found = best_fit(self._model, table, weights, k, starts, self.max_iter, random)
        self._keep(found.parameters[np.argsort(-found.parameters[:, -1], kind="stable")])
        self.n_iter_, self.converged_ = found.cycles, found.converged
        self.found_again_ = found.found_again
        is_whole = len(answers) == len(given)
        joints = self._joints_of(table)[pattern] if is_whole else self._log_joints(given)
        self.probabilities_, self.log_likelihoods_ = posteriors(joints)
        self.labels_ = self.probabilities_.argmax(axis=1)
        self.notes_ = list(self._notes())
        return self

    def predict(self, X: Any) -> Labels:
        labels: Labels = self.predict_proba(X).argmax(axis=1)
        return labels

    def predict_proba(self, X: Any) -> Floats:
        return posteriors(self._log_joints(X))[0]

    def score_samples(self, X: Any) -> Floats:
        """Return each row's log-likelihood."""
        return posteriors(self._log_joints(X))[1]

    def score(self, X: Any, y: Any = None) -> float:
        return float(self.score_samples(X).mean())

    def bic(self, X: Any) -> float:
        return float(-2 * self.score_samples(X).sum() + self.n_parameters_ * np.log(len(X)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _is_normal(self, answers: "pd.Series[Any]") -> bool:
        return False

    @property
    def _has_equal_variances(self) -> bool:
        return True

    def _learn_items(self, answers: pd.DataFrame, rows: RowWeights) -> Floats:
        """Learn how each column is read, and return the rows' codes."""
        answers = answers.loc[:, answers.notna().any()]
        if not answers.shape[1]:
            raise DataError("No row has any answer.")
        is_normal = np.array([self._is_normal(own) for _, own in answers.items()])
        named, answered = learn_and_encode(answers.loc[:, ~is_normal], "keep", None, "banded", rows)
        normal, values = learn_and_encode(answers.loc[:, is_normal], "keep", None, "stated", rows)
        self.columns_ = named + normal
        weights = or_ones(rows, len(answers))[:, None] * ~np.isnan(values)
        shares = weights / weights.sum(axis=0)
        self.centres_ = np.nansum(values * shares, axis=0)
        self.scales_ = np.sqrt(np.nansum((values - self.centres_) ** 2 * shares, axis=0))
        widths = np.array([column.width for column in named], dtype=np.intp)
        self._model = ClassModel(widths, len(normal), self._has_equal_variances)
        return np.hstack([answered, values])

    def _terms(self, codes: Floats) -> Floats:
        shape = len(codes), self._model.answers + 3 * self._model.normals + 1
        # Indicators need only a byte each, and a large table is most of a fit's memory.
        table = np.empty(shape, np.float64 if self._model.normals else np.uint8)
        for part in blocks(len(codes), _BLOCK):
            table[part] = terms(self.columns_, codes[part], self.centres_, self.scales_)
        return table

    def _log_joints(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._joints_of(
            self._terms(encode(self.columns_, typed_frame(self, X, reset=False)))
        )

    def _joints_of(self, table: Floats) -> Floats:
        parts = (table[own].astype(float, copy=False) for own in blocks(len(table), _BLOCK))
        return np.concatenate([part @ self.coefficients_.T for part in parts])

    def _keep(self, parameters: Floats) -> None:
        """Set the fitted attributes, in the answers' own units."""
        model, normal = self._model, self.columns_[len(self._model.widths) :]
        self.answer_probabilities_, means, variances, shares = model.unpacked(parameters)
        spans = np.array([column.span for column in normal])
        # An ordered answer's position counts from 1.
        lows = np.array([column.low + column.is_text for column in normal])
        self.means_ = lows + (self.centres_ + means * self.scales_) * spans
        self.variances_, self.weights_ = variances * (self.scales_ * spans) ** 2, shares.ravel()
        self.coefficients_ = model.coefficients(parameters)
        answered = slice(model.answers, model.answers + model.normals)
        self.coefficients_[:, answered] -= np.log(self.scales_ * spans)
        self.n_parameters_ = model.free_parameters(len(parameters))
        collapsed = zip(normal, model.collapsed(parameters), strict=True)
        self.collapsed_ = [str(column.name) for column, has_collapsed in collapsed if has_collapsed]

    def _notes(self) -> Iterator[str]:
        model = self._model
        if banded := [str(column.name) for column in self.columns_ if column.cuts]:
            yield f"Cut at their deciles: {first_few(banded, 8)}. algo=lpa takes them whole."
        if model.normals and len(model.widths):
            named = first_few([str(own.name) for own in self.columns_[: len(model.widths)]], 8)
            yield f"Modelled as categories, since they have no order or only two values: {named}."
        if not self.converged_:
            yield f"The fit had not converged after {self.max_iter} cycles. Raise algo.max_iter."
        elif not self.found_again_:
            yield "Only one start found the best fit, so there may be a better. Raise algo.n_init."

    @property
    def is_identified_(self) -> bool:
        """False if it has more parameters than the patterns of answers can settle."""
        model = self._model
        patterns = np.prod(model.widths, dtype=float)
        return bool(model.normals or self.n_parameters_ < patterns)


def _sorted_patterns(codes: Floats) -> tuple[Labels, Labels]:
    """Return the first row with each pattern of answers, and each row's pattern."""
    keys = row_keys(np.nan_to_num(codes, nan=-2.0))
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


@dataclass(eq=False, repr=False)
class LatentProfiles(LatentClasses):
    """Latent profile analysis: within a class, the items are independent and normal.

    `variances` is "equal" across the classes, or "varying". A column with no order, or with only
    two values, stays categorical. Once fitted, `means_` and `variances_` are in the answers' own
    units. If every start collapsed onto single values, `collapsed_` names their columns.
    """

    variances: str = "equal"

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice("variances", self.variances, ("equal", "varying"))

    def _is_normal(self, answers: "pd.Series[Any]") -> bool:
        return kind_of(answers) in ("numeric", "ordinal") and answers.nunique() > 2

    @property
    def _has_equal_variances(self) -> bool:
        return self.variances == "equal"
