"""Choose and regroup features: stepwise, merging, stepwise again, Cramér's V, merging again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.special import xlogy
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gridrun.classification.logistic.likelihood import (
    Basis,
    Estimate,
    Likelihood,
    estimate,
    maximise,
    wald_p,
)
from gridrun.classification.logistic.search import StepwiseSearch
from gridrun.classification.logistic.terms import (
    Group,
    Term,
    basis_of,
    design_of,
    terms_of,
    two_classes,
    without_attrs,
)
from gridrun.classification.results import Collinearity, EstimateStatus, Merge, PathStep, Removal
from gridrun.core.arrays import Flags, Floats, RowWeights, as_weights, independent
from gridrun.core.errors import check_between, check_choice, check_whole
from gridrun.core.result import Note

# A deviance under this is that of a model which separates the classes completely.
_EXACT_FIT = 0.01
# What screening leaves: rows of the rarer class for each coefficient.
_ROWS_A_COEFFICIENT = 5


def _expected(table: Floats) -> Floats:
    return np.asarray(np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum())


def cramers_v(table: Floats) -> float:
    """Return Cramér's V of a cross-table, with no continuity correction."""
    expected = _expected(table)
    chi2 = ((table - expected) ** 2 / expected).sum()
    return float(np.sqrt(chi2 / table.sum() / (min(table.shape) - 1)))


def likelihood_ratio(table: Floats) -> float:
    return 2 * float(xlogy(table, table / _expected(table)).sum())


@dataclass(eq=False, repr=False)
class Stepwise(TransformerMixin, BaseEstimator):
    """Select among a frame of groups for a logistic model, and merge the groups that do not differ.

    `criterion` is "aic" or "bic". Groups merge until every Wald p is under `alpha`, and no two
    features keep a Cramér's V over `max_cramers_v`; None turns either off. Groups that lie along
    an ordered column merge only with their neighbours. After `fit`, `terms_` has what is left, and
    `path_`, `merges_`, `cramer_` and `removed_` have a record a decision.
    """

    criterion: str = "aic"
    alpha: float | None = 0.01
    max_cramers_v: float | None = None
    # The settings of the `RiskBands` on which a cell chooses, if its preprocessing makes no groups.
    bands: Mapping[str, Any] | None = None
    # With more, it starts from the features that are strongest alone. A fit costs their square.
    max_coefficients: int | None = 200

    def check_parameters(self) -> None:
        check_choice("selection.criterion", self.criterion, ("aic", "bic"))
        if self.max_coefficients is not None:
            check_whole("selection.max_coefficients", self.max_coefficients)
        for name in ("alpha", "max_cramers_v"):
            if getattr(self, name) is not None:
                check_between(f"selection.{name}", getattr(self, name), 0, 1)

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        self.check_parameters()
        terms, outcome, weights = terms_of(X), two_classes(y), as_weights(sample_weight)
        if weakest := _weakest(terms, without_attrs(X), outcome, weights, self.max_coefficients):
            # The groups are numbered across the terms, so those that stay are numbered again.
            terms = terms_of(X.drop(columns=[own.feature for own in weakest]))
        likelihood = Likelihood(*design_of(terms, X), outcome, weights)
        run = _Run([term for term in terms if len(term.groups) > 1], likelihood, len(X))
        if weakest:
            run.removed += weakest
            run.notes.append(
                f"The features have over {self.max_coefficients} coefficients, so stepwise started "
                "from those that are strongest alone. selection.max_coefficients sets the limit."
            )
        run.screen()
        run.search("stepwise", self.criterion)
        if self.alpha is not None:
            run.regroup("regrouping", self.alpha)
            run.search("second stepwise", self.criterion)
        if self.max_cramers_v is not None:
            run.drop_collinear(self.max_cramers_v)
        if self.alpha is not None:
            run.regroup("final regrouping", self.alpha)
        self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        self.terms_, self.path_, self.merges_ = run.terms, run.path, run.merges
        self.cramer_, self.removed_, self.notes_ = run.cramer, run.removed, run.notes
        return self

    def get_support(self) -> Flags:
        return np.isin(self.feature_names_in_, self.get_feature_names_out())

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        return np.array([term.feature for term in self.terms_], dtype=object)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self)
        columns = {}
        for term in self.terms_:
            codes, names = term.codes(X[term.feature]), pd.Index([g.name for g in term.groups])
            columns[term.feature] = pd.Categorical.from_codes(codes, names, term.first_is_reference)
        return pd.DataFrame(columns, index=X.index)


def _weakest(
    terms: list[Term], groups: pd.DataFrame, outcome: Flags, weights: RowWeights, most: int | None
) -> list[Removal]:
    """Return the features that must go, for the others to have at most so many coefficients."""
    terms = [term for term in terms if len(term.groups) > 1]
    if most is None or sum(len(term.groups) - 1 for term in terms) <= most:
        return []
    strength = {}
    for term in terms:
        cells = 2 * term.codes(groups[term.feature]).astype(np.intp) + outcome
        table = np.bincount(cells, weights, 2 * len(term.groups)).reshape(-1, 2)
        strength[term.feature] = likelihood_ratio(table[table.any(axis=1)].astype(float))
    return list(_screened_out(terms, strength, most))


def _screened_out(
    terms: list[Term], strength: Mapping[str, float], room: float
) -> Iterator[Removal]:
    ranked = sorted(terms, key=lambda term: round(2 * len(term.groups) - strength[term.feature], 6))
    coefficients = np.cumsum([len(term.groups) - 1 for term in ranked])
    for term in ranked[max(1, int((coefficients <= room).sum())) :]:
        yield Removal(term.feature, "screening", Note("lr_chi2"), strength[term.feature])


def _pairs_to_test(term: Term) -> list[tuple[Group, Group]]:
    """Pair each group with its reference, or along an ordered column with its neighbour."""
    if not (line := term.in_line):
        return [(group, term.reference) for group in term.contrasts]
    # A gap has no place in the order, and is compared with the largest group that has one.
    anchor = max(line, key=lambda group: group.rows)
    gaps = [(group, anchor) for group in term.groups if group not in line]
    return [(upper, lower) for lower, upper in pairwise(line)] + gaps


class _Run:
    """The terms as the steps change them. Each fit starts from the one before, on one design."""

    def __init__(self, terms: list[Term], likelihood: Likelihood, rows: int) -> None:
        self.terms, self.likelihood, self.rows = terms, likelihood, rows
        self.width = likelihood.design.width
        self.point = likelihood.start()
        self.path: list[PathStep] = []
        self.merges: list[Merge] = []
        self.cramer: list[Collinearity] = []
        self.removed: list[Removal] = []
        self.notes: list[str] = []

    def _remove(self, removal: Removal) -> None:
        self.terms = [term for term in self.terms if term.feature != removal.feature]
        self.removed.append(removal)

    def _groups(self, term: Term) -> Basis:
        return Basis([group.columns for group in term.groups], self.width)

    def _strengths(self) -> dict[str, float]:
        """Each feature's likelihood-ratio χ², taken alone."""
        counts = self.likelihood
        positives, totals = counts.design.sums(counts.positives), np.diag(counts.gram)
        by_class = (positives, (totals - positives).clip(0))
        return {
            term.feature: likelihood_ratio(np.array([*map(self._groups(term).gather, by_class)]))
            for term in self.terms
        }

    def screen(self) -> None:
        """Keep only the strongest features, if so many fit every row exactly.

        From a deviance of 0 the criterion only counts coefficients, and so removes first the
        features with most groups, which are the best.
        """
        counts, basis = self.likelihood, basis_of(self.terms, self.width)
        positives = counts.positives.sum()
        room = min(positives, counts.size - positives) / _ROWS_A_COEFFICIENT
        if len(basis.parts) - 1 <= room:
            return
        basis = basis.only(np.flatnonzero(independent(basis.gather(counts.gram))))
        if maximise(basis, self.point).deviance > _EXACT_FIT:
            return
        weakest = list(_screened_out(self.terms, self._strengths(), room))
        for removal in weakest:
            self._remove(removal)
        self.point = counts.origin()
        if weakest:
            self.notes.append(
                "All the features together fit every development row exactly, so stepwise "
                "started from those that are strongest alone."
            )

    def search(self, step: str, criterion: str) -> None:
        ends = np.cumsum([1, *(len(term.groups) - 1 for term in self.terms)])
        spans = {term.feature: np.arange(*ends[i : i + 2]) for i, term in enumerate(self.terms)}
        penalty = 2.0 if criterion == "aic" else float(np.log(self.likelihood.size))
        search = StepwiseSearch(basis_of(self.terms, self.width), spans, self.point, penalty).run()
        self.point = search.point
        changes: dict[str, float] = {}
        for before, move in zip([search.path[0], *search.path], search.path, strict=False):
            if move.feature is not None:
                changes.pop(move.feature, None)
                if not move.added:
                    same = move.rank == before.rank
                    changes[move.feature] = 0.0 if same else move.criterion - before.criterion
            kind: Literal["add", "remove"] = "add" if move.added else "remove"
            figures = move.feature, self.rows - move.rank, move.deviance, move.criterion
            self.path.append(PathStep(step, "start" if move.feature is None else kind, *figures))
        for feature, change in changes.items():
            self._remove(Removal(feature, step, Note(f"change_in_{criterion}"), change))

    def regroup(self, step: str, alpha: float) -> None:
        penalised = None
        while self.terms:
            contrasts = [(term, group) for term in self.terms for group in term.contrasts]
            basis = basis_of(self.terms, self.width)
            useful = independent(basis.gather(self.likelihood.gram))
            if not useful.all():
                term, group = contrasts[int(useful.argmin()) - 1]
                into = term.reference
                if group in (line := term.in_line) and into in line:
                    into = line[
                        line.index(group) + (1 if line.index(into) > line.index(group) else -1)
                    ]
                self._merge(step, term, group, into, "redundant")
                continue
            fit = estimate(basis, self.point, penalised)
            self.point, penalised = fit.maximum, fit.point
            if not self._merge_weakest(step, contrasts, fit, alpha):
                return

    def _merge_weakest(
        self, step: str, contrasts: Sequence[tuple[Term, Group]], fit: Estimate, alpha: float
    ) -> bool:
        # The parameter of each group. A reference has the last one, which is added here as 0.
        at = {(term.feature, group): i for i, (term, group) in enumerate(contrasts, 1)}
        values, diverged = np.append(fit.values, 0.0), np.append(fit.separated, False)
        covariance = np.pad(fit.covariance, (0, 1))
        pairs = [(term, *pair) for term in self.terms for pair in _pairs_to_test(term)]
        one = np.array([at.get((term.feature, group), -1) for term, group, _ in pairs])
        other = np.array([at.get((term.feature, group), -1) for term, _, group in pairs])
        gaps, separated = values[one] - values[other], diverged[one] | diverged[other]
        se = np.sqrt(covariance[one, one] + covariance[other, other] - 2 * covariance[one, other])
        p = wald_p(gaps, se)
        # A diverged coefficient has a Wald p of 1 and goes first, but only if its penalised p
        # agrees: else the very best predictors would be merged away.
        worst = int(np.argmax(np.where(p >= alpha, p.round(9) + separated, -1)))
        if p[worst] < alpha:
            return False
        term, group, into = pairs[worst]
        if group not in term.in_line:
            peers = (peer for peer in (term.reference, *term.contrasts) if peer is not group)
            away = {
                g: abs(values[at.get((term.feature, g), -1)] - values[one[worst]]) for g in peers
            }
            into = min(away, key=lambda peer: round(away[peer], 9))
        status: EstimateStatus = "separated" if separated[worst] else "estimated"
        self._merge(step, term, group, into, status, gaps[worst], se[worst], p[worst])
        return True

    def _merge(
        self, step: str, term: Term, group: Group, into: Group, status: EstimateStatus, *wald: float
    ) -> None:
        self.merges.append(merge := Merge(step, term.feature, group.name, into.name, status, *wald))
        if len(term.groups) > 2:
            self.terms[self.terms.index(term)] = term.merged(group, into)
        elif status == "redundant":
            self._remove(Removal(term.feature, step, Note("added_rank"), 0.0))
        else:
            self._remove(Removal(term.feature, step, Note("wald_p"), merge.p))

    def drop_collinear(self, limit: float) -> None:
        counts, strength = self.likelihood, self._strengths()
        groups = {term.feature: self._groups(term) for term in self.terms}
        kept: list[str] = []
        for feature in sorted(strength, key=lambda name: -round(strength[name], 6)):
            lines = [counts.gram[list(part)].sum(axis=0) for part in groups[feature].parts]
            tables = {other: np.array([*map(groups[other].gather, lines)]) for other in kept}
            v = {other: cramers_v(table) for other, table in tables.items()}
            against = max(v, key=lambda name: round(v[name], 12), default=None)
            largest = None if against is None else v[against]
            is_kept = largest is None or round(largest, 12) <= limit
            if is_kept:
                kept.append(feature)
            else:
                self._remove(Removal(feature, "collinearity", Note("cramers_v"), largest, against))
            self.cramer.append(Collinearity(feature, strength[feature], largest, against, is_kept))
