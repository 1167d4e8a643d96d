"""Runs a clusterer on a space, whichever of scikit-learn's conventions it follows."""

import warnings
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np

from gridrun.clustering.hierarchy import cut_tree
from gridrun.clustering.likelihood import ModelFit, is_mixture, model_fit
from gridrun.clustering.solution import Space
from gridrun.core.arrays import NOISE, Floats, Labels, by_size
from gridrun.core.errors import ConfigError, Skipped
from gridrun.core.plain import Json
from gridrun.core.step import Step
from gridrun.core.system.memory import require_memory
from gridrun.core.words import counted, first_few
from gridrun.preprocessing.steps import is_built_in, takes_answers
from gridrun.preprocessing.weights import weights_argument


@dataclass(frozen=True)
class Clustered:
    """A fitted clusterer, with its labels as it numbers them."""

    estimator: Any
    labels: Any
    warnings: tuple[str, ...]
    seconds: float
    # False if the rows have weights, and it took no heed of them.
    is_weighted: bool = True

    @property
    def linkage(self) -> Floats | None:
        """Its tree over the rows, if it has one in SciPy's form."""
        linkage: Any = getattr(self.estimator, "linkage_", ())
        return np.asarray(linkage) if np.shape(linkage) == (len(self.labels) - 1, 4) else None


@dataclass(frozen=True)
class Algorithm:
    """An `algo` option on one table."""

    step: Step
    given: Mapping[str, Any]
    threads: int = 1

    def run(self, space: Space, k: int | None) -> Clustered:
        estimator, data = self._build(space, k), self._input(space)
        started, extra = perf_counter(), weights_argument(estimator, space.weights)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for category in (DeprecationWarning, FutureWarning):
                warnings.simplefilter("ignore", category)
            labels = self._fit(estimator, data, extra)
        said = dict.fromkeys(f"{self.step.name} warns: {warning.message}" for warning in caught)
        heeds = space.weights is None or (
            bool(extra) and getattr(estimator, "heeds_weights_", True)
        )
        return Clustered(estimator, labels, tuple(said), perf_counter() - started, heeds)

    def labels(self, k: int | None, space: Space) -> Labels:
        """Fit afresh, and number the clusters by size."""
        return by_size(self.run(space, k).labels, space.weights)

    def model_fit(self, run: Clustered, space: Space) -> ModelFit | None:
        if not is_mixture(run.estimator):
            return None
        return model_fit(run.estimator, self._input(space), space.weights)

    def cut(self, tree: Clustered, k: int) -> Clustered:
        """Return a fitted hierarchy as it would be had it been asked for k clusters."""
        started, estimator = perf_counter(), copy(tree.estimator)
        if hasattr(estimator, "cut"):
            labels = np.asarray(estimator.cut(k))
        elif hasattr(estimator, "linkage_"):
            labels = cut_tree(np.asarray(estimator.linkage_), k)
        else:
            raise ConfigError(
                f"algo={self.step.name} has gridrun.hierarchy set, but once fitted it has neither "
                "a cut(k) method nor a linkage_ matrix. Remove that setting."
            )
        if hasattr(estimator, "n_clusters"):
            estimator.n_clusters = k
        estimator.labels_ = labels
        seconds = tree.seconds + perf_counter() - started
        return replace(tree, estimator=estimator, labels=labels, seconds=seconds)

    def _build(self, space: Space, k: int | None) -> Any:
        facts = self.step.facts
        accepted = facts.input + (("features",) if takes_answers(self.step) else ())
        if space.form not in accepted:
            raise Skipped(f"{self.step.name} takes {' or '.join(facts.input)}, not {space.form}.")
        extra = facts.on_distances if space.form == "distances" else {}
        estimator = self.step.build(k=k, given=self.given, **extra)
        if is_built_in(self.step) and hasattr(estimator, "threads"):
            estimator.threads = self.threads
        return estimator

    def _input(self, space: Space) -> Any:
        if takes_answers(self.step) and space.form == "features":
            return space.answers.copy(deep=False)
        if is_built_in(self.step):
            return space.points
        # Others' estimators may write to their input, as scikit-learn's HDBSCAN does.
        purpose = f"A copy of the {space.form} for {self.step.name}"
        require_memory(space.points.nbytes, purpose, "Use fewer rows.")
        return space.points.copy()

    def _fit(self, estimator: Any, data: Any, extra: Json) -> Any:
        name = f"algo={self.step.name}"
        if hasattr(estimator, "fit_predict"):
            found = estimator.fit_predict(data, **extra)
        elif hasattr(estimator, "fit"):
            estimator.fit(data, **extra)
            found = getattr(estimator, "labels_", None)
            if found is None and hasattr(estimator, "predict"):
                found = estimator.predict(data)
        else:
            found = None
        if found is None:
            raise ConfigError(
                f"{name} gives no clusters. It needs fit_predict, or fit with labels_ or predict."
            )
        labels = np.asarray(found)
        if labels.shape not in ((len(data),), (len(data), 1)):
            raise ConfigError(f"{name} gave labels of shape {labels.shape} for {len(data)} rows.")
        return labels.ravel()


def check_collapse(name: str, estimator: object) -> None:
    if columns := getattr(estimator, "collapsed_", ()):
        raise Skipped(
            f"In every start of {name}, a class collapsed onto one value of "
            f"{first_few(list(columns), 3)}. Try fewer classes, equal variances, or algo=lca."
        )


def check_count(name: str, labels: Labels, linkage: Floats | None, k: int | None) -> None:
    """Refuse a result that would be scored, and tabled, as something that it is not."""
    found = int(labels.max()) + 1
    clusters = counted(found, "cluster")
    if k is not None and found < k:
        raise Skipped(f"{name} found {clusters} where {k} were asked for.")
    if found < min(k or 2, 2):
        noise = int((labels == NOISE).sum())
        raise Skipped(f"{name} found {clusters}, and called {noise} of {len(labels)} rows noise.")
    if linkage is not None and not linkage[1 - found :, 2].all():
        raise Skipped(f"{name} could make {clusters} only by parting rows that are equal here.")
