"""Rating scales: their reliability, and where a cluster stands on them."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from gridrun.clustering import results
from gridrun.clustering.describe.rating_range import RatingRange
from gridrun.clustering.results import Rating, Reliability, ScaleAlpha, ScaleMeans
from gridrun.core.arrays import TIE, Flags, Floats, RowWeights, taken
from gridrun.core.privacy import is_describable, is_small_count, masked
from gridrun.preprocessing.group_counts import CodedAnswers, GroupCounts, ratio

NAMING_RULES = ("distinct", "mean", "all_items")
# Shares of the way up the scale: 3.5 and 2.5 on 1..5.
HIGH, LOW = 5 / 8, 3 / 8
# With fewer items, one answer throughout is no sign of carelessness.
FEWEST_FOR_STRAIGHT_LINE = 5


def covariances(items: Floats, weights: RowWeights = None) -> Floats:
    """Return the items' covariances, from complete rows."""
    # Less the first row, an item that never varies is exactly 0.
    return np.atleast_2d(np.cov(items - items[0], rowvar=False, bias=True, aweights=weights))


def cronbach_alpha(covariances: Floats) -> float:
    """Return raw alpha, or NaN where it is undefined."""
    count, own = len(covariances), covariances.trace()
    if count < 2 or covariances.sum() <= TIE * own:
        return np.nan
    return float(count / (count - 1) * (1 - own / covariances.sum()))


def item_rest_correlations(covariances: Floats) -> Floats:
    """Return each item's correlation with the sum of the others."""
    own = covariances.diagonal()
    with_rest = covariances.sum(axis=1) - own
    rest = covariances.sum() - 2 * with_rest - own
    return ratio(with_rest, np.sqrt(own * np.where(rest > TIE * own.sum(), rest, 0)))


class Ratings:
    """The features that share the table's commonest rating scale, and its declared scales."""

    def __init__(
        self,
        coded: CodedAnswers,
        features: Collection[str],
        scales: Mapping[str, Sequence[str]],
        reversed_items: Collection[str] = (),
        mirrors: Mapping[str, float] | None = None,
    ) -> None:
        self._coded, self._reversed, self._mirrors = coded, reversed_items, mirrors or {}
        members = {name: np.isin(coded.names, items) for name, items in scales.items()}
        members = {name: items & ~coded.nominal for name, items in members.items()}
        self._scales = {name: items for name, items in members.items() if items.any()}
        self._members = np.array(list(self._scales.values()), bool).reshape(-1, len(coded.names))
        self._declared = declared = self._members.sum(axis=0) > 0
        is_feature = np.isin(coded.names, list(features))
        rated = RatingRange(list(compress(coded.columns, is_feature)))
        self.low, self.high = rated.low, rated.high
        self.items = is_feature & [
            rated.holds(column, known, column.name in reversed_items)
            for column, known in zip(coded.columns, declared, strict=True)
        ]
        self._all = (self.items & self._dominate(is_feature)) | (declared & is_feature)
        self._left_out = list(compress(coded.names, is_feature & ~self._all))

    @cached_property
    def reliability(self) -> Reliability | None:
        """Alpha overall and by scale, the items that run against theirs, and straight-liners."""
        if self._all.sum() < 2:
            return None
        scales = [self._scale(name, items) for name, items in self._scales.items()]
        overall = self._scale(None, self._all)
        # An item with a scale of its own is judged against that one alone. The others were never
        # said to belong together, so only a correlation beyond chance counts against them.
        declared = set(np.array(self._coded.names)[self._declared])
        loose = (item for item in overall.against if item.item not in declared)
        overall.against = [item for item in loose if item.r * overall.rows**0.5 < -2]
        return Reliability([overall, *scales], self._left_out, self._straight_liners())

    def scale_means(self, counts: GroupCounts) -> ScaleMeans | None:
        if not self._scales:
            return None
        means, overall = (_mean_over(each, self._members) for each in (counts, counts.total))
        return ScaleMeans(list(self._scales), means.T.tolist(), overall[0].tolist())

    def rate(
        self, counts: GroupCounts, used: Flags, rule: str
    ) -> tuple[Rating | None, list[str | None]]:
        """Return the clusters' mean answers and their names, if most columns are ratings."""
        if not self._dominate(used):
            return None, []
        items = self.items & used
        means = _mean_over(counts, items[None])[:, 0]
        names = [
            None if np.isnan(mean) else self._name(mean, item_means, rule)
            for mean, item_means in zip(means, counts.means[:, items], strict=True)
        ]
        columns = list(compress(self._coded.names, items))
        return Rating(rule, self.low, self.high, len(columns), columns, means.tolist()), names

    def _dominate(self, columns: Flags) -> bool:
        return bool(2 * (self.items & columns).sum() >= max(columns.sum(), 1))

    def _name(self, mean: float, item_means: Floats, rule: str) -> str:
        positions = ((np.append(item_means, mean) - self.low) / (self.high - self.low)).round(9)
        if rule != "all_items":
            return "high" if positions[-1] >= HIGH else "low" if positions[-1] <= LOW else "middle"
        high = positions[np.isfinite(positions)] >= HIGH
        return "high" if high.all() else "hybrid" if high.any() else "undecided"

    def _values(self, items: Flags) -> tuple[list[str], Floats]:
        columns = [self._coded.columns[at] for at in np.flatnonzero(items)]
        values = np.array([column.values for column in columns]).T
        return [column.name for column in columns], values

    def _scale(self, name: str | None, items: Flags) -> ScaleAlpha:
        names, values = self._values(items)
        complete = ~np.isnan(values).any(axis=1)
        values, weights = values[complete], taken(self._coded.weights, complete)
        if not is_describable(len(values)):
            return ScaleAlpha(name, len(names), len(values))
        matrix = covariances(values, weights)
        against, correlations = [], item_rest_correlations(matrix)
        for at in np.flatnonzero(correlations < -1e-9):
            signs = np.where(np.arange(len(names)) == at, -1, 1)
            if_reversed = cronbach_alpha(matrix * np.outer(signs, signs))
            against.append(results.ContraryItem(names[at], correlations[at], if_reversed))
        alpha, mean = cronbach_alpha(matrix), np.average(values, 0, weights).mean()
        return ScaleAlpha(name, len(names), len(values), against, alpha, float(mean))

    def _straight_liners(self) -> results.StraightLiners | None:
        """Count the rows that ticked one box throughout, before any item was reversed."""
        if self.items.sum() < FEWEST_FOR_STRAIGHT_LINE:
            return None
        names, values = self._values(self.items)
        mirrors = np.array([self._mirrors.get(name, self.low + self.high) for name in names])
        ticked = np.where(np.isin(names, list(self._reversed)), mirrors - values, values)
        enough = np.isfinite(ticked).sum(axis=1) >= FEWEST_FOR_STRAIGHT_LINE
        same = np.fmin.reduce(ticked, axis=1) == np.fmax.reduce(ticked, axis=1)
        count = int((enough & same).sum())
        shown = None if is_small_count(count) else count
        return results.StraightLiners(shown, len(ticked), len(names))


def _mean_over(counts: GroupCounts, members: Flags) -> Floats:
    """Return each group's mean answer to each set of items."""
    answered = masked(counts.answered, counts.rows_answered, 0)
    return ratio(np.nan_to_num(counts.means * answered) @ members.T, answered @ members.T)
