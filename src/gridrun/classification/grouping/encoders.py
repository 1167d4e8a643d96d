"""Fitted ways from typed answers to what a classifier takes, and what each input column means."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from gridrun.classification.grouping.levels import GAP, Grouping, Levels, frame_of_groups
from gridrun.classification.logistic.design import indicators
from gridrun.core.arrays import Flags, Floats
from gridrun.core.plain import Json
from gridrun.core.privacy import is_describable
from gridrun.core.words import readable_step
from gridrun.data.table import AnswerWords, kind_of
from gridrun.preprocessing.coding import Coding, as_text
from gridrun.preprocessing.representations import Affine
from gridrun.preprocessing.steps import as_matrix


@dataclass(frozen=True)
class Input:
    """A column of a classifier's matrix. The answer in its own units is `low + unit * value`."""

    feature: str
    # An indicator's answer or group, or what one unit of any other column is.
    label: str
    # The same, fit for sharing. None for an answer that too few rows gave.
    words: str | None
    is_indicator: bool = False
    low: float = 0.0
    unit: float = 1.0
    # An ordinal answer's levels: its units are their positions.
    levels: Sequence[str] = ()
    # How many units its odds ratio is shown for.
    step: float = 1.0


class Encoder(Protocol):
    @property
    def features(self) -> list[str]:
        """The columns that it reads."""

    def transform(self, answers: pd.DataFrame) -> Any: ...

    def inputs(self) -> list[Input]: ...

    def unseen(self, answers: pd.DataFrame) -> dict[str, Flags]:
        """For each feature, mark the rows whose answer no row of the fit gave."""

    def saved(self) -> Json | None:
        """Return plain data for `restored`, or None if there is no such form."""


@dataclass(frozen=True)
class Groups:
    """Groups, as a frame or as an indicator for each."""

    groupings: Sequence[Grouping]
    as_frame: bool

    @property
    def features(self) -> list[str]:
        return [grouping.feature for grouping in self.groupings]

    def transform(self, answers: pd.DataFrame) -> Any:
        if self.as_frame:
            return frame_of_groups(self.groupings, answers)
        codes = [grouping.codes(answers[grouping.feature]) for grouping in self.groupings]
        sizes = [len(grouping.names) for grouping in self.groupings]
        return indicators(codes, sizes) if codes else np.empty((len(answers), 0))

    def inputs(self) -> list[Input]:
        return [
            Input(grouping.feature, name, grouping.in_words([group]), is_indicator=True)
            for grouping in self.groupings
            for group, name in enumerate(grouping.names)
        ]

    def unseen(self, answers: pd.DataFrame) -> dict[str, Flags]:
        return {g.feature: g.unseen(answers[g.feature]) for g in self.groupings}

    def saved(self) -> Json:
        return {"groupings": [asdict(grouping) for grouping in self.groupings]}


class Points:
    """A chain of fitted transformers. With none, the answers as they are."""

    def __init__(
        self, answers: pd.DataFrame, steps: Sequence[Any], width: int, words: AnswerWords
    ) -> None:
        self.features = list(answers.columns)
        self.steps, self.width, self.words = steps, width, words
        self._rows = {
            str(name): {as_text(answer): n for answer, n in column.value_counts().items() if n}
            for name, column in answers.items()
            if kind_of(column) != "numeric"
        }
        self.affine = steps[0] if len(steps) == 1 and isinstance(steps[0], Affine) else None

    def transform(self, answers: pd.DataFrame) -> Any:
        points = answers[self.features]
        for step in self.steps:
            points = step.transform(points)
        return as_matrix(points) if self.steps else points

    def inputs(self) -> list[Input]:
        affine = self.affine
        if affine is None or affine.axes_ is not None:
            names = (f"component {number}" for number in range(1, self.width + 1))
            return [Input(name, "per unit", "per unit") for name in names]
        means = np.zeros(self.width) if affine.mean_ is None else affine.mean_
        parts = [(column, part) for column in affine.columns_ for part in range(column.width)]
        return [
            self._input(column, part, float(scale) or math.inf, float(mean))
            for (column, part), scale, mean in zip(parts, affine.scale_, means, strict=True)
        ]

    def _input(self, column: Coding, part: int, scale: float, mean: float) -> Input:
        if column.gap_level and part == column.width - 1:
            return Input(column.name, GAP, GAP, True, mean / scale, 1 / scale)
        if column.ordered:
            levels = ("no", "yes") if column.asymmetric else tuple(map(as_text, column.levels))
            label = "yes" if column.asymmetric else "per step" if levels else "per unit"
            unit = (column.span or 1.0) / scale
            low, step = column.low + mean * unit, 1.0 if levels else readable_step(column.span)
            return Input(column.name, label, label, False, low, unit, levels, step)
        label = as_text((Levels.between(column.cuts).names if column.cuts else column.levels)[part])
        rare = column.is_text and not is_describable(self._rows[column.name].get(label, 0))
        words = self.words.get(column.name, {}).get(label, label)
        return Input(column.name, label, None if rare else words, True, mean / scale, 1 / scale)

    def unseen(self, answers: pd.DataFrame) -> dict[str, Flags]:
        known = {name: Levels("nominal", tuple(rows)) for name, rows in self._rows.items()}
        return {name: levels.codes(answers[name]) > levels.gap for name, levels in known.items()}

    def saved(self) -> Json | None:
        return None if self.affine is None else self.affine.saved()


def restored(saved: Json, answers: pd.DataFrame) -> tuple[Floats, Any]:
    """Return the matrix that a saved encoder gives, and each row's count of unseen answers."""
    if "groupings" in saved:
        groupings = [Grouping(**g | {"levels": Levels(**g["levels"])}) for g in saved["groupings"]]
        groups = Groups(groupings, as_frame=False)
        return groups.transform(answers), sum(groups.unseen(answers).values(), 0)
    affine = Affine.restored(saved)
    unordered = (column for column in affine.columns_ if not column.ordered)
    return affine.transform(answers), sum((c.unseen(answers[c.name]) for c in unordered), 0)
