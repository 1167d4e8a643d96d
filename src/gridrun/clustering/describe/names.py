"""Names for clusters: each its own, and saying what sets it apart."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gridrun.clustering.results import NOTABLE
from gridrun.core.arrays import Flags, Floats
from gridrun.core.questions import without_stems
from gridrun.preprocessing.group_counts import CodedAnswers, CodedColumn, falling_order

# Clusters differ only in level where so much of their difference is shared by all the items.
ONE_LEVEL = 0.8
_LONGEST_QUESTION, _MOST_MARKS = 28, 3
_LEVELS = {
    2: ("high", "low"),
    3: ("high", "middle", "low"),
    4: ("highest", "high", "low", "lowest"),
    5: ("highest", "high", "middle", "low", "lowest"),
}


@dataclass(frozen=True)
class Namer:
    coded: CodedAnswers
    questions: Mapping[str, str]
    scales: Mapping[str, Sequence[str]]
    reversed_items: Sequence[str]

    def names(
        self, deviations: Floats, answers: Sequence[str | None], used: Flags, ratings: Flags
    ) -> list[str]:
        """Name the lines of `Profiler.deviations`, by the columns that were `used`."""
        coded, deviations = self.coded, deviations * used[self.coded.owner]
        # Scales and levels go by the items as they are scored, and not as they were asked.
        scored = deviations[:, coded.starts] * np.where(
            np.isin(coded.names, self.reversed_items), -1, 1
        )
        members = {name: np.isin(coded.names, own) & used for name, own in self.scales.items()}
        by_scale = {name: scored[:, own].mean(axis=1) for name, own in members.items() if own.any()}
        if len(scored) in _LEVELS and (items := ratings & used).sum() > 1:
            level = scored[:, items].mean(axis=1)
            if items.sum() * (level @ level) > ONE_LEVEL * (deviations**2).sum():
                return [
                    f"{_LEVELS[len(level)][at]} overall" for at in falling_order(level).argsort()
                ]
        marks = []
        for at, line in enumerate(deviations):
            sizes = {name: round(abs(own[at]), 6) for name, own in by_scale.items()}
            scales = [
                name for name in sorted(sizes, key=lambda n: -sizes[n]) if sizes[name] > NOTABLE
            ]
            # An item would only repeat its scale.
            said = sum((members[name] for name in scales), np.zeros(len(used))) > 0
            others = self._marks(line * ~said[coded.owner], answers, np.abs(line).max() / 3)
            marks.append([*(_high_or_low(by_scale[name][at], name) for name in scales), *others])
        return _distinct(marks)

    def _marks(self, deviations: Floats, answers: Sequence[str | None], least: float) -> list[str]:
        """List what sets a cluster apart, the most first. An answer must be commoner in it."""
        texts, found = without_stems(self.questions)[0], {}
        sizes = np.where([answer is None for answer in answers], np.abs(deviations), deviations)
        for slot in falling_order(sizes)[: 4 * _MOST_MARKS]:
            column = self.coded.columns[self.coded.owner[slot]]
            text = texts.get(column.name, "").strip("….?: ")
            text = text if 0 < len(text) <= _LONGEST_QUESTION else column.name
            if sizes[slot] > max(NOTABLE, least) and column.name not in found:
                answer = answers[slot] or self._one_of_two(column, deviations[slot])
                found[column.name] = (
                    f"{text}: {answer}" if answer else _high_or_low(deviations[slot], text)
                )
        return list(found.values())

    def _one_of_two(self, column: CodedColumn, deviation: float) -> str | None:
        """With only two answers, a name such as "high gender" would say nothing."""
        has_two = len(column.levels) == 2 and column.name not in self.reversed_items
        return column.levels[int(deviation > 0)] if has_two else None


def _high_or_low(deviation: float, what: str) -> str:
    return f"{'high' if deviation > 0 else 'low'} {what}"


def _distinct(marks: Sequence[Sequence[str]]) -> list[str]:
    """Give each cluster two marks, a third where another has the same, and else a letter."""
    counts = Counter(frozenset(own[:2]) for own in marks)
    lengths = (_MOST_MARKS if counts[frozenset(own[:2])] > 1 else 2 for own in marks)
    return _lettered(
        [", ".join(own[:n]) or "average" for own, n in zip(marks, lengths, strict=True)]
    )


def _lettered(names: Sequence[str]) -> list[str]:
    """Tell equal names apart.

    >>> _lettered(["low", "high", "low"])
    ['low A', 'high', 'low B']
    """
    return [
        f"{name} {_letter(names[:at].count(name))}" if names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]


def _letter(number: int) -> str:
    return chr(ord("A") + number) if number < 26 else str(number + 1)
