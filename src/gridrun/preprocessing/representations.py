"""Typed answers as points: scaled columns, indicators and their principal axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.linalg.blas import dsymv
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from gridrun.core.arrays import TIE, Floats, RowWeights, squared_norms
from gridrun.core.errors import check_positive, check_whole
from gridrun.core.plain import Json
from gridrun.preprocessing.coding import Coding, Reading, design, encode, learn_and_encode
from gridrun.preprocessing.weights import weighted_rows


class Representation(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer of typed frames. `fill` and `weights` are as in a dataset's YAML."""

    def __init__(self, fill: str = "mode", weights: Mapping[str, float] | None = None) -> None:
        self.fill = fill
        self.weights = weights

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self._fit(X, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Floats:
        codes = self._fit(X, sample_weight)
        is_whole = sample_weight is None or np.asarray(sample_weight).all()
        return self._represent(codes) if is_whole else self.transform(X)

    def _fit(self, X: Any, sample_weight: Any) -> Floats:
        """Learn from the rows that have a weight, and return their codes."""
        self.check_parameters()
        frame, rows = weighted_rows(self._frame(X, reset=True), sample_weight)
        codes = self._learn_codes(frame, rows)
        self._learn(codes, rows)
        return codes

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._represent(encode(self.columns_, self._frame(X, reset=False)))

    def check_parameters(self) -> None:
        """Raise ValueError for a parameter that no data could make right."""

    def rule(self, centres: Floats) -> Json:
        """Return, as plain data, what `predict` needs to find a row's nearest centre."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _reading(self) -> Reading:
        return "stated"

    def _learn(self, codes: Floats, rows: RowWeights) -> None:
        raise NotImplementedError

    def _represent(self, codes: Floats) -> Floats:
        raise NotImplementedError

    def _learn_codes(self, frame: pd.DataFrame, rows: RowWeights) -> Floats:
        self.columns_, codes = learn_and_encode(
            frame, self.fill, self.weights, self._reading(), rows
        )
        return codes

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            matrix = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")
            return pd.DataFrame(matrix, columns=None if reset else [c.name for c in self.columns_])
        if reset:
            if X.empty:
                raise ValueError(f"Cannot fit {len(X)} rows of {X.shape[1]} columns.")
            self.n_features_in_ = X.shape[1]
        return X

    def _spread(self, values: Any) -> Floats:
        """Repeat a value for each column over that column's part of the design."""
        return np.repeat(np.asarray(values, dtype=float), [c.width for c in self.columns_])

    def _root_weights(self) -> Floats:
        # In a squared distance, a weight of 2 then counts as the column given twice.
        return self._spread(np.sqrt([column.weight for column in self.columns_]))


class Affine(Representation):
    """A representation of the form `(design * scale_ - mean_) @ axes_`."""

    scale_: Floats
    mean_: Floats | None = None
    axes_: Floats | None = None

    def saved(self) -> Json:
        """Return it as plain data, from which `restored` makes it again."""
        arrays = {"scale": self.scale_, "mean": self.mean_, "axes": self.axes_}
        lists = {name: None if array is None else array.tolist() for name, array in arrays.items()}
        return {"columns": list(map(vars, self.columns_)), **lists}

    @classmethod
    def restored(cls, saved: Json) -> "Affine":
        """Return a representation that transforms as the saved one did."""
        affine = cls()
        affine.columns_ = [Coding(**column) for column in saved["columns"]]
        affine.scale_ = np.array(saved["scale"], float)
        affine.mean_, affine.axes_ = (
            None if saved[name] is None else np.array(saved[name], float)
            for name in ("mean", "axes")
        )
        return affine

    def rule(self, centres: Floats) -> Json:
        directions = centres if self.axes_ is None else centres @ self.axes_.T
        offsets = squared_norms(centres) / 2
        if self.mean_ is not None:
            offsets += directions @ self.mean_
        directions = directions * self.scale_
        return saved_rule("design", self.columns_, directions=directions, offsets=offsets)

    def _represent(self, codes: Floats) -> Floats:
        points = design(self.columns_, codes)
        points *= self.scale_
        if self.mean_ is not None:
            points -= self.mean_
        return points if self.axes_ is None else points @ self.axes_


class MinMax(Affine):
    """Ordered columns on 0..1 and the others as indicators / √2: no column counts for over 1."""

    def _learn(self, codes: Floats, rows: RowWeights) -> None:
        # From the middle of its scale, a gap that is a level is then 1 away from either end.
        squares = [
            [1.0, 0.75][: column.width] if column.ordered else [0.5] * column.width
            for column in self.columns_
        ]
        self.scale_ = np.sqrt(np.concatenate(squares)) * self._root_weights()


class ZScore(Affine):
    """Every column with mean 0 and variance 1. A nominal column's indicators share that 1."""

    def _learn(self, codes: Floats, rows: RowWeights) -> None:
        matrix = design(self.columns_, codes)
        owner = self._spread(range(len(self.columns_))).astype(np.intp)
        mean = np.average(matrix, axis=0, weights=rows)
        variances = np.average((matrix - mean) ** 2, axis=0, weights=rows)
        deviation = np.sqrt(np.bincount(owner, variances))[owner]
        self.scale_ = self._root_weights() / np.where(deviation > 0, deviation, 1.0)
        self.mean_ = mean * self.scale_


class OneHot(Affine):
    """A 0/1 column for every answer. A quantity with many values is cut at its deciles."""

    def _reading(self) -> Reading:
        return "banded"

    def _learn(self, codes: Floats, rows: RowWeights) -> None:
        self.scale_ = self._root_weights()


@dataclass(eq=False, repr=False)
class PrincipalComponents(MinMax):
    """The first principal components of `MinMax`: a number of them, or a share of the variance."""

    n_components: float = 0.8
    fill: str = "mode"
    weights: Mapping[str, float] | None = None

    def check_parameters(self) -> None:
        _check_components(self.n_components)

    def _learn(self, codes: Floats, rows: RowWeights) -> None:
        super()._learn(codes, rows)
        matrix = design(self.columns_, codes) * self.scale_
        self.mean_, self.axes_, self.variances_ = principal_axes(matrix, self.n_components, rows)


@dataclass(eq=False, repr=False)
class Correspondence(OneHot):
    """Multiple correspondence analysis: the rows' principal coordinates."""

    n_components: float = 5
    fill: str = "mode"
    weights: Mapping[str, float] | None = None

    def check_parameters(self) -> None:
        _check_components(self.n_components)

    def _learn(self, codes: Floats, rows: RowWeights) -> None:
        matrix = design(self.columns_, codes)
        masses = np.average(matrix, axis=0, weights=rows) * sum(c.weight for c in self.columns_)
        self.scale_ = self._root_weights() / np.sqrt(np.where(masses > 0, masses, np.inf))
        matrix *= self.scale_
        self.mean_, self.axes_, self.variances_ = principal_axes(matrix, self.n_components, rows)


def saved_rule(basis: str, columns: Sequence[Coding], **parts: Any) -> Json:
    """Return the `rule` of a model. `predict` reads each basis in its own way."""
    return {"basis": basis, "columns": [vars(column) for column in columns], **parts}


def principal_axes(
    matrix: Floats, keep: float, rows: RowWeights = None
) -> tuple[Floats, Floats, Floats]:
    """Return the mean, the leading axes as columns, and the variance along each.

    `keep` is a number of axes, or under 1 the share of the variance that they must reach.
    """
    mean = np.average(matrix, axis=0, weights=rows)
    centred = matrix - mean
    if rows is not None:
        centred *= np.sqrt(rows / rows.mean())[:, None]
    wide = centred.shape[1] > len(centred)
    squares, vectors = _leading(centred @ centred.T if wide else centred.T @ centred, keep)
    count = _axes_to_keep(squares, keep)
    axes = vectors[:, :count]
    if wide:
        axes = centred.T @ axes / np.sqrt(np.where(squares[:count] > 0, squares[:count], 1.0))
    # Signs are arbitrary: the first of an axis's largest loadings is made positive.
    leading = (np.abs(axes) >= np.abs(axes).max(axis=0) * (1 - 1e-6)).argmax(axis=0)
    return mean, axes * np.sign(axes[leading, range(count)]), squares[:count] / len(matrix)


def _leading(products: Floats, keep: float) -> tuple[Floats, Floats]:
    """Return enough eigenvalues, falling, and their vectors to settle which axes to keep."""
    size = len(products)
    if 1 <= keep < size / 50:
        # One more shows whether the last has equals.
        squares, vectors = _lanczos(products, int(keep) + 1)
        if len(squares) > keep and _axes_to_keep(squares[::-1], keep) <= keep:
            return squares[::-1], vectors[:, ::-1]
    squares, vectors = np.linalg.eigh(products)
    return squares[::-1], vectors[:, ::-1]


def _lanczos(products: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues, rising, and their vectors; or none, if that fails."""
    operator = LinearOperator(products.shape, partial(dsymv, 1.0, products.T), dtype=float)
    start = np.random.default_rng(0).normal(size=len(products))
    try:
        squares, vectors = eigsh(operator, count, which="LA", v0=start)
    except ArpackError:
        return np.empty(0), np.empty((0, 0))
    return squares, vectors


def _check_components(keep: float) -> None:
    check_positive("n_components", keep)
    if keep > 1:
        check_whole("n_components", keep)


def _axes_to_keep(squares: Floats, keep: float) -> int:
    noise = TIE * squares[0]
    if keep < 1:
        keep = 1 + int((squares.cumsum() < keep * squares.sum() - noise).sum())
    # Axes of equal variance have no order, so they are kept or left together.
    last = squares[min(int(keep), len(squares)) - 1]
    return max(1, int(np.count_nonzero(squares > max(last - noise, noise))))
