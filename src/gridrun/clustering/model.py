"""A clustering as the plain data that `predict` reads."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from gridrun.clustering.gower_rows import GowerDistance
from gridrun.clustering.indices import Scatter, cluster_means
from gridrun.clustering.predict import best_scores
from gridrun.clustering.solution import Clustering, Space
from gridrun.core.arrays import NOISE, Floats, Labels, first_least, squared_norms
from gridrun.core.plain import Json
from gridrun.core.step import Step
from gridrun.preprocessing.coding import design, encode
from gridrun.preprocessing.representations import Representation, saved_rule
from gridrun.preprocessing.steps import as_matrix, min_max, takes_answers


class Modeller:
    """Writes the models of one space's clusterings."""

    def __init__(self, space: Space, step: Step, given: Mapping[str, Any], most_gaps: int) -> None:
        gaps = space.answers.isna().to_numpy().sum(axis=1)
        self._common = {
            "features": list(space.answers.columns),
            # A row with no answer at all is refused, unless such rows were clustered.
            "most_gaps": max(min(most_gaps, space.answers.shape[1] - 1), int(gaps.max())),
        }
        self._points, self._stand_in = space.points, False
        self._rule: Callable[[Floats], Json] | None = None
        if isinstance(space.transformer, GowerDistance):
            return
        if isinstance(space.transformer, Representation):
            self._rule = space.transformer.rule
            return
        # A user's transformer has no plain form, unless it proves to be linear.
        scaler = min_max(given)
        scaled = scaler.fit_transform(space.answers, None, space.weights)
        linear = None if takes_answers(step) else _linear_form(space, scaled)
        if linear is None:
            self._points, self._stand_in, self._rule = scaled, True, scaler.rule
        else:
            origin, scaler.axes_ = linear
            self._rule = lambda centres: scaler.rule(centres - origin)

    def model(self, clustering: Clustering, scatter: Scatter) -> Json:
        labels, algorithm = clustering.labels, clustering.estimators["algo"]
        if hasattr(algorithm, "answer_probabilities_"):
            return self._common | _latent_classes(clustering)
        if self._rule is None:
            kind, (rule, nearest, own) = "medoid", self._by_medoids(clustering, scatter)
        elif hasattr(algorithm, "matches_"):
            kind, (rule, nearest, own) = "mode", self._by_modes(clustering)
        else:
            centres, own = self._centres(clustering, scatter)
            kind, rule = "centre", self._rule(centres)
            nearest = best_scores(self._points @ centres.T, squared_norms(centres) / 2)
        clusters = np.argsort(clustering.own_numbers) if own else np.arange(labels.max() + 1)
        agreement = float(np.mean((clusters[nearest] == labels)[labels != NOISE]))
        exact = own and agreement == 1
        notes = [] if exact else [self._caution(clustering, kind, agreement)]
        found = {"rule": rule, "clusters": clusters + 1, "exact": exact, "agreement": agreement}
        return self._common | found | {"notes": notes}

    def _centres(self, clustering: Clustering, scatter: Scatter) -> tuple[Floats, bool]:
        """Return the centres to assign by, and whether they are the algorithm's own."""
        algorithm = clustering.estimators["algo"]
        if self._stand_in or scatter.means is None:
            return cluster_means(self._points, clustering.labels, clustering.space.weights), False
        if (medoids := own_medoids(clustering)) is not None:
            return self._points[medoids], True
        centres = getattr(algorithm, "cluster_centers_", ())
        if np.shape(centres) == scatter.means.shape and _numbers_from_zero(clustering):
            return np.asarray(centres, dtype=float), True
        return scatter.means, False

    def _by_medoids(self, clustering: Clustering, scatter: Scatter) -> tuple[Json, Labels, bool]:
        own = own_medoids(clustering)
        medoids = scatter.medoids if own is None else own
        rule = clustering.space.transformer.medoid_rule(medoids)
        return rule, first_least(self._points[:, medoids]), own is not None

    def _by_modes(self, clustering: Clustering) -> tuple[Json, Labels, bool]:
        """Score each mode by the weight of the answers that a row shares with it."""
        algorithm = clustering.estimators["algo"]
        columns, modes = algorithm.columns_, algorithm.matches_
        codes = encode(columns, clustering.space.answers)
        offsets = np.zeros(len(modes))
        rule = saved_rule("design", columns, directions=modes, offsets=offsets)
        nearest = best_scores(design(columns, codes) @ modes.T, offsets)
        return rule, nearest, _numbers_from_zero(clustering)

    def _caution(self, clustering: Clustering, kind: str, agreement: float) -> str:
        cell = clustering.cell
        name = cell.preprocessing.name
        where = f" under minmax, as {name} cannot be saved" if self._stand_in else ""
        noise = " No row is called noise." if NOISE in clustering.labels else ""
        return (
            f"This is an approximation of {cell.algo.name}: each row goes to its nearest {kind}"
            f"{where}. That gives {np.floor(agreement * 1000) / 10:g}% of the fitted rows their "
            f"own cluster.{noise}"
        )


def _latent_classes(clustering: Clustering) -> Json:
    model, order = clustering.estimators["algo"], clustering.own_numbers
    parts = {"centres": model.centres_, "scales": model.scales_}
    rule = saved_rule("classes", model.columns_, coefficients=model.coefficients_[order], **parts)
    clusters = np.arange(1, len(order) + 1)
    return {"rule": rule, "clusters": clusters, "exact": True, "agreement": 1.0, "notes": []}


def own_medoids(clustering: Clustering) -> Labels | None:
    """Return the rows that the algorithm chose as medoids, in its own order, if it did."""
    medoids = getattr(clustering.estimators["algo"], "medoid_indices_", ())
    if np.shape(medoids) == (clustering.labels.max() + 1,) and _numbers_from_zero(clustering):
        return np.asarray(medoids, dtype=np.intp)
    return None


def _numbers_from_zero(clustering: Clustering) -> bool:
    """Say whether the algorithm's own labels can index its centres."""
    own = np.asarray(getattr(clustering.estimators["algo"], "labels_", ()))
    fits = own.shape == clustering.labels.shape and own.dtype.kind in "iu"
    return bool(fits and own.max() == clustering.labels.max())


def _linear_form(space: Space, scaled: Floats) -> tuple[Floats, Floats] | None:
    """Return the origin and the matrix with which a transformer's output follows from its input."""
    width = scaled.shape[1]
    # A transformer is free to have no `transform`, or to refuse made-up rows.
    with suppress(Exception), np.errstate(all="ignore"):
        probes = as_matrix(space.transformer.transform(np.eye(width + 1, width, -1)))
        origin, axes = probes[0], probes[1:] - probes[0]
        error = np.abs(scaled @ axes + origin - space.points).max()
        if space.form == "features" and error <= 1e-9 * np.abs(space.points).max():
            return origin, axes
    return None
