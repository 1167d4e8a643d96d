"""Runs clustering cells on one set of rows, and keeps the work that they share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from time import perf_counter
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from gridrun.clustering.clusterer import Algorithm, Clustered, check_collapse, check_count
from gridrun.clustering.describe.explain import Explainer, explain_settings
from gridrun.clustering.enumeration import classes_by_fit
from gridrun.clustering.hierarchy import linkage_of, suggest_k
from gridrun.clustering.indices import scatter
from gridrun.clustering.labels import LabelSheet
from gridrun.clustering.likelihood import is_mixture
from gridrun.clustering.model import Modeller
from gridrun.clustering.results import ClusteringDetails, Evidence
from gridrun.clustering.silhouette import GowerSilhouettes, sampled_silhouettes, silhouettes
from gridrun.clustering.solution import Clustering, Space, represent
from gridrun.clustering.usable_rows import UsableRows
from gridrun.core.arrays import NOISE, by_size, taken
from gridrun.core.cell import Cell
from gridrun.core.errors import Skipped, check_choice
from gridrun.core.plain import Scalar, grouped
from gridrun.core.result import Note, Result, RowsLeft, own_statistics
from gridrun.core.step import K, Step
from gridrun.data.table import ANY_ANSWER, Table
from gridrun.preprocessing.steps import OnMinMax, check_parameters, is_built_in, takes_answers
from gridrun.preprocessing.weights import metric_weights, weights_argument

# A selection needs two spaces at once: all the features, and the kept ones.
SPACES_KEPT = 2
TREES_KEPT = 2
MOST_CLASSES = 10
# With more rows, the Euclidean silhouette is estimated from a sample.
MOST_ROWS_EXACT = 20_000

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass
class _Shared:
    """What the cells of one space have in common."""

    trees: dict[str, Clustered] = field(default_factory=dict)
    suggested: tuple[int, float] | None = None
    modeller: Modeller | None = None


class Runs:
    """Does the work of a `Study`, on the rows of a table that have few enough gaps."""

    def __init__(self, table: Table, threads: int) -> None:
        self.table, self.threads = table, threads
        self._explainer = Explainer(self.table)
        self.rows = UsableRows(table)
        self._spaces: dict[Any, Space] = {}
        self._shared: WeakKeyDictionary[Space, _Shared] = WeakKeyDictionary()
        self._silhouettes: WeakKeyDictionary[Clustering, dict[str, float]] = WeakKeyDictionary()

    def check(self, cell: Cell) -> None:
        self.rows.check(k := cell.k if isinstance(cell.k, int) else 2)
        for step in (cell.preprocessing, cell.selection, cell.algo):
            if step is not None and is_built_in(step):
                check_parameters(step, k)
        explain_settings(cell)
        check_choice("silhouette", cell.options.get("silhouette", "auto"), ("auto", "exact"))

    def fit(self, cell: Cell) -> Clustering:
        self.check(cell)
        space = self._space(cell, self.table.features)
        k: int | None
        if cell.k in (1, "auto") and is_mixture(cell.algo.build(k=2, given=self.table.parameters)):
            whole = self._cluster(cell, space, 1, 0.0)
            whole = self._best_mixture(whole) if cell.k == "auto" else whole
            k = int(whole.labels.max()) + 1
        elif cell.k == 1:
            raise Skipped(f"k=1 is for models such as lca. {cell.algo.name} needs 2 or more.")
        else:
            k, seconds = self._suggested_k(cell, space) if cell.k == "auto" else (cell.k, 0.0)
            whole = self._cluster(cell, space, k, seconds)
        if cell.selection is None or k == 1:
            return whole
        selector = cell.selection.build(k=k, given=self.table.parameters)
        if not takes_answers(cell.selection):
            selector = OnMinMax(selector, self.table.missing.fill, self.table.weights)
        started, clustered = perf_counter(), whole.labels != NOISE
        extra = weights_argument(selector, taken(space.weights, clustered))
        selector.fit(space.answers[clustered], whole.labels[clustered], **extra)
        kept = tuple(space.answers.columns[selector.get_support()])
        if not kept:
            raise Skipped(f"{cell.selection.name} kept no feature.")
        seconds = whole.seconds + perf_counter() - started
        refitted = self._cluster(cell, self._space(cell, kept), k, seconds)
        estimators = {**refitted.estimators, "selection": selector}
        is_weighted = space.weights is None or extra
        unweighted = (*refitted.unweighted, *([] if is_weighted else [cell.selection.name]))
        return replace(
            refitted, estimators=estimators, before_selection=whole, unweighted=unweighted
        )

    def share(self, fits: Sequence[Clustering]) -> None:
        fits = [fit for fit in fits if fit not in self._silhouettes]
        on_gower = self._gower([fit.labels for fit in fits], self.threads) if fits else []
        gower = dict(zip(fits, on_gower, strict=True))
        for own in grouped(fits, lambda fit: (fit.space, _is_sampled(fit))):
            space, labelings = own[0].space, [fit.labels for fit in own]
            if _is_sampled(own[0]):
                found = sampled_silhouettes(space.points, labelings, space.weights)
                columns = [{"silhouette": mean, "silhouette_se": se} for mean, se in found]
            else:
                options = space.form == "distances", self.threads, space.weights
                columns = [
                    {"silhouette": x} for x in silhouettes(space.points, labelings, *options)
                ]
            for fit, figures in zip(own, columns, strict=True):
                self._silhouettes[fit] = figures | {"silhouette_gower": gower[fit]}

    def evidence(self) -> Evidence:
        return self._explainer.evidence if self.rows.mask.any() else Evidence("untested", 0)

    def finish(self, fit: Clustering, evidence: Evidence) -> Result[ClusteringDetails]:
        self.share([fit])
        space, labels = fit.space, fit.labels
        spread = scatter(space.points, labels, space.form == "distances", space.weights)
        details, files = self._explainer.explain(fit, spread, evidence)
        row: dict[str, Scalar] = {
            "n": len(labels),
            "clusters": len(spread.sizes),
            "davies_bouldin": spread.davies_bouldin,
            "calinski_harabasz": spread.calinski_harabasz,
            **self._silhouettes[fit],
        }
        if details.noise or fit.cell.k is None:
            row["noise"] = details.noise
        row |= {metric.name: self._measure(metric, fit) for metric in fit.cell.metrics}
        row |= _further_columns(fit, details)
        statistics = own_statistics(fit.estimators["algo"], row)
        if fit.model_fit:
            # A user's metric may have the name of one of these.
            figures = fit.model_fit.statistics.items()
            statistics = {name: value for name, value in figures if name not in row} | statistics
        details.statistics, details.notes = list(statistics), list(_notes(fit, details.noise))
        missing = self.table.missing
        step = "any_answer" if missing.max_row_share == ANY_ANSWER else "few_gaps"
        step = "no_gaps" if missing.fill == "drop" else step
        details.steps = [RowsLeft(step, len(labels), f"{missing.max_row_share * 100:g}%")]
        files = {"labels.csv": self._sheet.of(fit, spread.distances), **files}
        model = self._modeller(fit).model(fit, spread)
        return Result([row | statistics], details, files, model, fit.seconds)

    def release(self) -> None:
        self._spaces.clear()
        self._explainer.release()

    @cached_property
    def _gower(self) -> GowerSilhouettes:
        return GowerSilhouettes(*self.rows.coded, self.rows.weights)

    @cached_property
    def _sheet(self) -> LabelSheet:
        return LabelSheet(self.table, self.rows.mask)

    def _space(self, cell: Cell, features: tuple[str, ...]) -> Space:
        step = cell.preprocessing
        # A user's transformer may have ${k} among its parameters.
        k = cell.k if K in step.key else None
        if k == "auto":
            raise Skipped(f"k=auto is chosen after {step.name}, which needs k itself.")

        def make() -> Space:
            space = represent(
                step, self.table.parameters, k, self.rows.answers[list(features)], self.rows.weights
            )
            self._shared[space] = _Shared()
            return space

        return _recall(self._spaces, (step.key, features, k), make, SPACES_KEPT)

    def _algorithm(self, cell: Cell) -> Algorithm:
        return Algorithm(cell.algo, self.table.parameters, self.threads)

    def _tree(self, cell: Cell, space: Space) -> Clustered:
        # Always grown for the same k, so that it cannot matter which cell came first.
        grow = partial(self._algorithm(cell).run, space, 2)
        return _recall(self._shared[space].trees, cell.algo.key, grow, TREES_KEPT)

    def _best_mixture(self, one_class: Clustering) -> Clustering:
        """Add classes until BIC has risen twice, and return the fit that its criteria point to."""
        fits, figures = {1: one_class}, {1: one_class.statistics}
        for k in range(2, self.rows.distinct(MOST_CLASSES) + 1):
            with suppress(Skipped):
                fit = self._cluster(one_class.cell, one_class.space, k, 0.0)
                if getattr(fit.estimators["algo"], "is_identified_", True):
                    fits[k], figures[k] = fit, fit.statistics
            if min(figures, key=lambda k: figures[k]["bic"]) <= k - 2:
                break
        seconds = sum(fit.seconds for fit in fits.values())
        return replace(fits[classes_by_fit(figures)[0]], seconds=seconds)

    def _suggested_k(self, cell: Cell, space: Space) -> tuple[int, float]:
        """Return the k of Ward's jump, and the seconds that it adds to the cell's own."""
        algo = cell.algo
        if is_built_in(algo) and algo.facts.hierarchy and algo.config.get("linkage") == "ward":
            return suggest_k(self._tree(cell, space).estimator.linkage_), 0.0
        shared, started = self._shared[space], perf_counter()
        if shared.suggested is None:
            linkage = linkage_of(
                space.points, "ward", space.form == "distances", self.threads, space.weights
            )
            shared.suggested = suggest_k(linkage), perf_counter() - started
        return shared.suggested

    def _cluster(self, cell: Cell, space: Space, k: int | None, earlier: float) -> Clustering:
        algorithm = self._algorithm(cell)
        if cell.algo.facts.hierarchy and k is not None:
            run = algorithm.cut(self._tree(cell, space), k)
        else:
            run = algorithm.run(space, k)
        labels = by_size(run.labels, space.weights)
        heeded = {cell.preprocessing.name: space.is_weighted, cell.algo.name: run.is_weighted}
        check_collapse(cell.algo.name, run.estimator)
        check_count(cell.algo.name, labels, run.linkage, k)
        return Clustering(
            cell=cell,
            space=space,
            labels=labels,
            own_numbers=run.labels[[np.argmax(labels == at) for at in range(labels.max() + 1)]],
            estimators={"preprocessing": space.transformer, "algo": run.estimator},
            refit=partial(algorithm.labels, k),
            linkage=run.linkage,
            seconds=earlier + space.seconds + run.seconds,
            warnings=run.warnings,
            model_fit=algorithm.model_fit(run, space),
            unweighted=tuple(name for name, is_weighted in heeded.items() if not is_weighted),
        )

    def _measure(self, metric: Step, fit: Clustering) -> float:
        """Apply a user's metric to a copy of the clustered rows."""
        rows, distances = np.flatnonzero(fit.labels != NOISE), fit.space.form == "distances"
        if fit.space.form not in metric.facts.input:
            return np.nan
        points = fit.space.points[np.ix_(rows, rows) if distances else rows]
        function = metric.build(k=int(fit.labels.max()) + 1, given=self.table.parameters)
        extra = metric.facts.on_distances if distances else {}
        weighted = metric_weights(function, taken(fit.space.weights, rows))
        return float(function(points, fit.labels[rows], **extra, **weighted))

    def _modeller(self, fit: Clustering) -> Modeller:
        shared, missing = self._shared[fit.space], self.table.missing
        if shared.modeller is None:
            most_gaps = missing.most_gaps(len(self.table.features))
            step, given = fit.cell.preprocessing, self.table.parameters
            shared.modeller = Modeller(fit.space, step, given, most_gaps)
        return shared.modeller


def _is_sampled(fit: Clustering) -> bool:
    is_large = len(fit.labels) > MOST_ROWS_EXACT and fit.space.form == "features"
    return is_large and fit.cell.options.get("silhouette") != "exact"


def _notes(fit: Clustering, noise: int) -> Iterator[Note | str]:
    yield from fit.warnings
    weights, metrics = fit.space.weights, fit.cell.metrics if fit.space.weights is not None else ()
    unweighted = (metric.name for metric in metrics if not metric_weights(metric.build(), weights))
    yield from (Note("unweighted", [name]) for name in (*fit.unweighted, *unweighted))
    if noise:
        yield Note("noise", [noise])
    yield from getattr(fit.estimators["algo"], "notes_", ())
    if fit.before_selection is not None:
        earlier = getattr(fit.before_selection.estimators["algo"], "notes_", ())
        yield from (Note("before_selection", [note]) for note in earlier)


def _further_columns(fit: Clustering, details: ClusteringDetails) -> dict[str, Scalar]:
    row: dict[str, Scalar] = {"evidence": details.evidence.verdict}
    fits = filter(None, (fit, fit.before_selection))
    ends = [getattr(each.estimators["algo"], "converged_", None) for each in fits]
    if None not in ends:
        row["converged"] = all(ends)
    if details.schedule and details.schedule.jump:
        row["jump_k"] = details.schedule.jump.k
    if details.stability:
        row["jaccard_min"] = min(details.stability.jaccard)
    if details.order:
        row["order_agreement"] = details.order.median
    return row


def _recall(kept: dict[Key, Value], key: Key, make: Callable[[], Value], most: int) -> Value:
    """Return what is kept under a key, or make it in the place of what was used longest ago."""
    if key not in kept and len(kept) >= most:
        del kept[next(iter(kept))]
    kept[key] = kept.pop(key) if key in kept else make()
    return kept[key]
