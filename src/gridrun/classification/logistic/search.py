"""Stepwise search over whole features, along the path that R's `step` takes.

R fits every possible move. Here a move is fitted only if a proven lower bound on its deviance
leaves it a chance of being the best, which is true of one or two moves a step.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import xlog1py

from gridrun.classification.logistic.likelihood import Basis, Iterate, maximise, solve
from gridrun.core.arrays import REDUNDANT, Floats, Positions, independent

# Criteria closer than this are equal, and the earlier move wins.
_TIE = 1e-6
# The bounds hold at the exact optimum. This much is given away for the computed one.
_SLACK = 1e-3


@dataclass(frozen=True)
class Move:
    """A line of the path. The first has no feature."""

    feature: str | None
    added: bool
    rank: int
    deviance: float
    criterion: float


@dataclass(frozen=True)
class _Model:
    features: tuple[str, ...]
    # Its parameters within the scope, without the redundant ones.
    parameters: Positions


class _Neighbourhood:
    """What a fitted model says about the deviance of the models one move away."""

    def __init__(self, scope: Basis, model: _Model, point: Iterate) -> None:
        self.scope, self.point, self.own = scope, point, model.parameters
        self.values = scope.read(point.coefficients)
        self.information = scope.gather(point.information)
        self.gradient = scope.gather(point.gradient)
        self.covariance = solve(self.information[np.ix_(self.own, self.own)], np.eye(len(self.own)))

    def _newton_step(self, other: Positions) -> Floats:
        """The change of parameters to the other model's optimum, were the deviance quadratic."""
        step = np.zeros(len(self.values))
        member = np.zeros((2, len(step)), dtype=bool)
        member[0, self.own] = member[1, other] = True
        gone, new = ~member[1, self.own], np.flatnonzero(member[1] & ~member[0])
        if not len(new):
            across = self.covariance[:, gone]
            step[self.own] = -across @ solve(across[gone], self.values[self.own[gone]])
        elif not gone.any():
            across = self.information[np.ix_(self.own, new)]
            explained = self.covariance @ across
            left = self.information[np.ix_(new, new)] - across.T @ explained
            step[new] = solve(left, self.gradient[new])
            step[self.own] = -explained @ step[new]
        else:
            target = self.information[other] @ self.values + self.gradient[other]
            step[other] = solve(self.information[np.ix_(other, other)], target)
            step -= self.values
        return step

    def floors(self, other: _Model) -> Iterator[float]:
        """Yield lower bounds on the other model's deviance: a cheap one, then a tight one.

        Any probabilities that meet a model's score equations bound its deviance from below (the
        dual problem). Those of a Newton step, p + p(1 − p)·shift, do. The cheap bound is the worst
        case of that one over all shifts of the same reach.
        """
        step = self._newton_step(other.parameters)
        statistic = float(step @ self.information @ step)
        design, change = self.point.likelihood.design, self.scope.spread(step)
        reach = max(design.reach(change), 1e-4)
        base = self.point.deviance - _SLACK
        adding = len(other.parameters) > len(self.own)
        if not adding:
            yield base + 2 * statistic * (np.expm1(-reach) + reach) / reach**2
        elif reach < 1:
            yield base - 2 * statistic * ((1 - reach) * np.log1p(-reach) + reach) / reach**2
        else:
            yield 0.0

        shift, p = design.times(change), self.point.probability
        up, down = shift * (1 - p), -shift * p
        # After a removal, any part of the step meets the score equations. An addition needs all.
        part = 0.99 / max(0.99, -up.min(), -down.min())
        if part == 1 or not adding:
            up, down = part * up, part * down
            divergence = xlog1py(p * (1 + up), up) + xlog1py((1 - p) * (1 + down), down)
            gain = 0.0 if adding else part * statistic
            yield base + 2 * (gain - float(self.point.likelihood.totals @ divergence))


class StepwiseSearch:
    """Both ways from the full model. `terms` gives each feature's parameters within `scope`."""

    def __init__(
        self, scope: Basis, terms: Mapping[str, Positions], near: Iterate, penalty: float
    ) -> None:
        self.scope, self.terms, self.penalty = scope, terms, penalty
        self._gram = scope.gather(near.likelihood.gram)
        scale = np.sqrt(np.diag(self._gram))
        values, vectors = np.linalg.eigh(self._gram / scale / scale[:, None])
        # Only the parameters in some linear dependence can ever be redundant.
        self._entangled = (np.abs(vectors[:, values < 100 * REDUNDANT]) > 1e-7).any(axis=1)
        self._redundant: dict[bytes, Positions] = {}
        self._deviances: dict[frozenset[str], float] = {}
        self.model = self._model(tuple(terms))
        self.point = self._fit(self.model, near)
        self.path = [self._line(None, added=False)]

    def run(self) -> "StepwiseSearch":
        """Move until no move lowers the criterion."""
        while move := self._idle_feature() or self._best_move():
            before = set(self.model.features)
            self.model, self.point = move
            (feature,) = before.symmetric_difference(self.model.features)
            self.path.append(self._line(feature, added=feature not in before))
        return self

    def _line(self, feature: str | None, *, added: bool) -> Move:
        rank, deviance = len(self.model.parameters), self.point.deviance
        return Move(feature, added, rank, deviance, deviance + self.penalty * rank)

    def _model(self, features: tuple[str, ...]) -> _Model:
        parameters = np.concatenate([[0], *(self.terms[feature] for feature in features)])
        suspects = parameters[self._entangled[parameters]]
        if not len(suspects):
            return _Model(features, parameters)
        if (key := suspects.tobytes()) not in self._redundant:
            if len(self._redundant) > 4 * len(self.terms):
                self._redundant.clear()
            self._redundant[key] = suspects[~independent(self._gram[np.ix_(suspects, suspects)])]
        return _Model(features, parameters[~np.isin(parameters, self._redundant[key])])

    def _toggled(self, feature: str) -> _Model:
        others = tuple(name for name in self.model.features if name != feature)
        return self._model(others if feature in self.model.features else (*others, feature))

    def _fit(self, model: _Model, near: Iterate) -> Iterate:
        point = maximise(self.scope.only(model.parameters), near)
        self._deviances[frozenset(model.features)] = point.deviance
        return point

    def _idle_feature(self) -> tuple[_Model, Iterate] | None:
        """Remove the last feature that adds no rank."""
        for feature in reversed(self.model.features):
            if self._entangled[self.terms[feature]].all():
                model = self._toggled(feature)
                if len(model.parameters) == len(self.model.parameters):
                    return model, self._fit(model, self.point)
        return None

    def _nested_floor(self, model: _Model) -> float:
        """No model fits better than one that contains it."""
        features = frozenset(model.features)
        return max(deviance for seen, deviance in self._deviances.items() if features <= seen)

    def _best_move(self) -> tuple[_Model, Iterate] | None:
        around = _Neighbourhood(self.scope, self.model, self.point)
        outside = [feature for feature in self.terms if feature not in self.model.features]
        moves = []
        for position, feature in enumerate([*self.model.features, *outside]):
            model = self._toggled(feature)
            if len(model.parameters) != len(self.model.parameters):
                floors = around.floors(model)
                cost = self.penalty * len(model.parameters)
                moves.append((next(floors) + cost, position, cost, model, floors))

        # Staying put comes before every move.
        best, best_position, chosen = self.path[-1].criterion, -1, None

        def beats(criterion: float, position: int) -> bool:
            return criterion < best + (_TIE if position < best_position else -_TIE)

        for floor, position, cost, model, floors in sorted(moves, key=lambda move: move[:2]):
            if (
                beats(floor, position)
                and beats(self._nested_floor(model) + cost, position)
                and all(beats(tighter + cost, position) for tighter in floors)
            ):
                point = self._fit(model, self.point)
                if beats(point.deviance + cost, position):
                    best, best_position, chosen = point.deviance + cost, position, (model, point)
        return chosen
