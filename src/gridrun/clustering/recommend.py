"""The one clustering to recommend: first a k, and then the best method at that k."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from gridrun.clustering.enumeration import classes_by_fit
from gridrun.clustering.results import ClusteringDetails, sets_few_apart
from gridrun.core.plain import grouped
from gridrun.store.folder import CellRecord
from gridrun.store.ranking import Seeds, leaves_out_rows, mean_of

Setting = Seeds[ClusteringDetails]
# separated, overlapping: where the data beat one continuum most. bic, elbow: a model's own fit.
Criterion = Literal["separated", "overlapping", "bic", "elbow"]


@dataclass(frozen=True)
class Pointer:
    """A criterion's k, which may not have been tried. A model's has its first cell."""

    criterion: Criterion
    k: int
    cell: CellRecord[ClusteringDetails] | None = None


@dataclass(frozen=True)
class Recommendation:
    # The best setting first.
    ranked: list[Setting]
    # What each criterion says. The first decides; with none, k is a convenience.
    pointers: list[Pointer]
    tried: list[int]

    @property
    def has_winner(self) -> bool:
        return not is_useless(self.ranked[0][0].details)


def ranker(settings: Sequence[Setting]) -> tuple[list[Setting], bool]:
    found = recommend(settings)
    return found.ranked, found.has_winner


def recommend(settings: Sequence[Setting]) -> Recommendation:
    """`settings` are one dataset's, in the order of their Gower silhouettes."""
    flaws = [_flaws(seeds) for seeds in settings]
    tried, evidence = sorted(set(map(_clusters, settings))), settings[0][0].details.evidence
    pointers = _pointers(settings)
    gains = {own.k: own.gain for own in evidence.by_k}

    def distance(k: int) -> tuple[float, ...]:
        if evidence.former_grounds:
            # A folder of format 1 keeps the order that it had.
            return ()
        if not pointers:
            return (k,)
        gain = 0.0 if pointers[0].cell else gains.get(k, -1.0)
        return k != pointers[0].k, -gain, abs(k - pointers[0].k), k

    places = sorted(
        range(len(settings)), key=lambda at: (flaws[at], distance(_clusters(settings[at])))
    )
    return Recommendation([settings[at] for at in places], pointers, tried)


def is_useless(details: ClusteringDetails) -> bool:
    """Say whether a cell only sets a few rows apart, or is a model that the data cannot settle."""
    only_outliers = len(details.sizes) > 1 and sets_few_apart(details.sizes[1], sum(details.sizes))
    return only_outliers or bool(details.classes and not details.classes.is_identified)


def _flaws(seeds: Setting) -> tuple[bool, bool, bool]:
    details = seeds[0].details
    has_outliers = sets_few_apart(min(details.sizes), sum(details.sizes))
    return is_useless(details), any(map(leaves_out_rows, seeds)), has_outliers


def _clusters(seeds: Setting) -> int:
    return len(seeds[0].details.sizes)


def _pointers(settings: Sequence[Setting]) -> list[Pointer]:
    """List the criteria, the one most often right first."""
    evidence, models = settings[0][0].details.evidence, list(model_pointers(settings))
    by_continuum = []
    if best := evidence.best():
        by_continuum = [Pointer("separated" if best.is_separated else "overlapping", best.k)]
    only_models = all(seeds[0].details.classes for seeds in settings)

    # With few rows BIC merges classes, even where a gap lies between them.
    least = best.k if best and best.is_separated else 2

    def precedence(pointer: Pointer) -> tuple[bool, bool, bool]:
        is_plain_minimum = only_models and pointer.criterion == "bic" and pointer.k >= least
        kind = pointer.criterion
        return not is_plain_minimum, kind != "separated", kind == "overlapping"

    return sorted([*by_continuum, *models], key=precedence)


def models_by_k(settings: Sequence[Setting]) -> list[dict[int, Setting]]:
    """Group the settings of each mixture model: those that differ only in k."""
    fitted = (seeds for seeds in settings if seeds[0].details.classes)
    methods = grouped(fitted, lambda seeds: repr({**seeds[0].axes, "k": None, "seed": None}))
    return [{_clusters(seeds): seeds for seeds in sorted(own, key=_clusters)} for own in methods]


def model_pointers(settings: Sequence[Setting]) -> Iterator[Pointer]:
    """Yield the k that each model's own fit points to, if it had a choice."""
    for by_k in models_by_k(settings):
        names = "bic", "entropy", "smallest_share"
        fits = {
            k: {name: found[0] for name in names if (found := mean_of(seeds, name))}
            for k, seeds in by_k.items()
            if not is_useless(seeds[0].details)
        }
        if len(fits) > 1:
            k, criterion = classes_by_fit(fits)
            yield Pointer(criterion, k, by_k[k][0])
