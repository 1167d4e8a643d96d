"""Selectors that keep the features on which some groups, or a yes/no outcome, differ most.

They read the typed frame: columns of any kind, each judged on the rows that answered it.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import xlogy
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from gridrun.core.arrays import Flags, Floats
from gridrun.core.errors import check_whole, is_number, require
from gridrun.preprocessing.group_counts import CodedAnswers, GroupCounts, falling_order, ratio
from gridrun.preprocessing.weights import weighted_rows


@dataclass(eq=False, repr=False)
class _Selector(SelectorMixin, BaseEstimator):
    """Keeps the features with p under `alpha`: at most the `max_features` that score highest."""

    max_features: int | None = 20
    alpha: float = 0.05

    def check_parameters(self) -> None:
        if self.max_features is not None:
            check_whole("max_features", self.max_features)
        is_level = is_number(self.alpha) and 0 < self.alpha <= 1
        require(is_level, "alpha", self.alpha, "over 0 and at most 1")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.check_parameters()
        answers, groups = typed_frame(self, X), pd.factorize(column_or_1d(y))[0]
        if len(groups) != len(answers):
            raise ValueError(f"There are {len(answers)} rows, but {len(groups)} labels.")
        coded = CodedAnswers(*weighted_rows(answers, sample_weight))
        self.scores_, self.pvalues_ = self._test(
            coded.counts_by(weighted_rows(groups, sample_weight)[0])
        )
        order = falling_order(self.scores_)
        self.support_ = np.zeros(len(order), dtype=bool)
        self.support_[order[self.pvalues_[order] < self.alpha][: self.max_features]] = True
        return self

    def transform(self, X: Any) -> Any:
        """Return the kept columns. A frame stays a frame, with its kinds."""
        if isinstance(X, pd.DataFrame):
            return typed_frame(self, X, reset=False).loc[:, self.get_support()]
        return super().transform(X)

    @abstractmethod
    def _test(self, counts: GroupCounts) -> tuple[Floats, Floats]:
        """Return each column's score and p."""

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags


class Anova(_Selector):
    """Scores by one-way F. A nominal column's F pools its indicators, and its p is Pearson's."""

    def _test(self, counts: GroupCounts) -> tuple[Floats, Floats]:
        anova = counts.anova()
        return anova["f"], anova["p"]


class InfoGain(_Selector):
    """Scores by the bits that a column tells of the group, with the G test's p.

    A quantity is cut at its deciles. As in C4.5, the gain is scaled by the share that answered.
    """

    def _test(self, counts: GroupCounts) -> tuple[Floats, Floats]:
        terms = xlogy(counts.by_answer, np.nan_to_num(ratio(counts.by_answer, counts.expected)))
        nats = np.maximum(counts.coded.by_column(terms.sum(axis=0)), 0.0)
        return nats / counts.sizes.sum() / np.log(2), counts.independence_p(2 * nats)


class GainRatio(InfoGain):
    """Scores by information gain over the column's own entropy, in which a gap is an answer."""

    def _test(self, counts: GroupCounts) -> tuple[Floats, Floats]:
        gain, p = super()._test(counts)
        rows = counts.sizes.sum()
        shares = counts.total.by_answer[0] / rows
        shares[counts.coded.starts] = 1 - counts.total.answered[0] / rows
        entropy = -counts.coded.by_column(xlogy(shares, shares)) / np.log(2)
        return np.nan_to_num(ratio(gain, entropy)), p


def typed_frame(estimator: Any, X: Any, reset: bool = True) -> pd.DataFrame:
    """Validate an estimator's input, and return it as a frame."""
    if isinstance(X, pd.DataFrame):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return X
    return pd.DataFrame(validate_data(estimator, X, reset=reset, ensure_all_finite="allow-nan"))
