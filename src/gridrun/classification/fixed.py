"""Groups that the user states, as a published model does."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from gridrun.classification.grouping.levels import GAP, NO_GROUP, Grouper, Grouping, Levels
from gridrun.core.errors import ConfigError, check_choice, check_keys, is_number, require, suggest
from gridrun.core.privacy import SMALLEST_GROUP
from gridrun.data.table import kind_of
from gridrun.preprocessing.coding import as_text

# Stands for every answer that no other group lists.
REST = "rest"
# A column's levels, and the codes that each stated answer covers.
_Placed = tuple[Levels, list[list[int]]]


def matching(answer: object, names: Iterable[str]) -> list[str]:
    """Return the levels that an answer typed in YAML means, which reads No and Yes as booleans."""
    spellings = {as_text(answer).strip().casefold(), str(answer).casefold()}
    return [name for name in names if name.casefold() in spellings]


class FixedGroups(Grouper):
    """Group the features in `columns` as stated there, and leave out the others.

    A column's entry has `groups`, from a name to a list of answers (None is a gap), a range
    `{min, max}` that includes its ends, or "rest". It may have `reference`, a group's name, and
    `instead_of`, another column that it stands in for where the data lack that one. Gaps that no
    group lists form their own. A group with under five rows joins the largest.
    """

    def __init__(self, columns: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        self.columns = columns

    def check(self, answers: pd.DataFrame) -> None:
        """Raise for groups that cannot be used on these answers."""
        for feature, entry in self._entries(list(answers.columns)).items():
            _Statement(feature, entry).grouping(answers[feature])

    def fit(self, X: pd.DataFrame, y: Any = None, sample_weight: Any = None) -> Self:
        self.groupings_, self.notes_ = [], []
        for feature, entry in self._entries(list(X.columns)).items():
            statement = _Statement(feature, entry)
            self.groupings_.append(statement.grouping(X[feature]))
            self.notes_ += statement.notes
        return self

    def _entries(self, features: Sequence[str]) -> dict[str, Mapping[str, Any]]:
        if not self.columns or not isinstance(self.columns, Mapping):
            raise ConfigError("preprocessing.columns must give the groups of at least one column.")
        for name, entry in self.columns.items():
            keys = ("groups", "reference", "instead_of")
            check_keys(f"preprocessing.columns.{name}", entry, keys)
        present = {name: entry for name, entry in self.columns.items() if name in features}
        used = {name: e for name, e in present.items() if e.get("instead_of") not in present}
        replaced = [entry.get("instead_of") for entry in used.values()]
        for name, entry in self.columns.items():
            if name not in present and name not in replaced and "instead_of" not in entry:
                raise ConfigError(
                    f'preprocessing.columns has "{name}", which is not a feature of the dataset.'
                    f"{suggest(str(name), features)}"
                )
        return used


class _Statement:
    def __init__(self, feature: str, entry: Mapping[str, Any]) -> None:
        self.feature, self.key = feature, f"preprocessing.columns.{feature}"
        groups = entry.get("groups")
        if not isinstance(groups, Mapping) or not groups:
            raise ConfigError(f"{self.key}.groups must map each group's name to its answers.")
        self.names = [as_text(name) for name in groups]
        self.reference = as_text(entry["reference"]) if "reference" in entry else None
        if self.reference is not None:
            check_choice(f"{self.key}.reference", self.reference, self.names)
        stated = list(enumerate(groups.values()))
        self.rest = [group for group, answers in stated if answers == REST]
        if len(self.rest) > 1:
            raise ConfigError(f'{self.key}: only one group can be "{REST}".')
        given = ((group, answers) for group, answers in stated if answers != REST)
        lists = ((group, a if isinstance(a, list | tuple) else [a]) for group, a in given)
        self.listed = [(answer, group) for group, answers in lists for answer in answers]
        self.notes: list[str] = []

    def grouping(self, column: "pd.Series[Any]") -> Grouping:
        answers = [answer for answer, _ in self.listed if answer is not None]
        read = self._ranges if kind_of(column) == "numeric" else self._answers
        levels, members = read(answers, column)
        rows = levels.count(levels.codes(column))
        group_of = np.full(len(rows), NO_GROUP)
        found = iter(members)
        for answer, group in self.listed:
            codes = [levels.gap] if answer is None else next(found)
            if not np.isin(group_of[codes], (NO_GROUP, group)).all():
                raise ConfigError(f'{self.key}: "{answer}" overlaps another group.')
            group_of[codes] = group
        shown = np.array(levels.public(rows.tolist()), dtype=bool)
        public = tuple((shown | (group_of[: levels.gap] != NO_GROUP)).tolist())
        names = self._complete(group_of, rows, levels, public)
        sizes, groups = tuple(rows.tolist()), tuple(group_of.tolist())
        grouping = Grouping(self.feature, levels, sizes, groups, public, names)
        return grouping if self.reference is None else grouping.led_by(names.index(self.reference))

    def _complete(
        self, group_of: Any, rows: Any, levels: Levels, public: Sequence[bool]
    ) -> tuple[str, ...]:
        """Place the answers that no group lists, and empty the groups that are too small."""
        names = list(self.names)
        if rows[levels.gap] and group_of[levels.gap] == NO_GROUP:
            group_of[levels.gap] = len(names)
            names.append(GAP)
        unlisted = (group_of == NO_GROUP) & (np.arange(len(rows)) != levels.gap)
        if self.rest:
            group_of[unlisted] = self.rest[0]
        elif rows[unlisted].any():
            words = levels.in_words(np.flatnonzero(unlisted & (rows > 0)).tolist(), public)
            raise ConfigError(
                f'{self.key}: no group has {words}. List them, or make one group "{REST}".'
            )
        for group, name in enumerate(names):
            if rows[group_of == group].sum() < SMALLEST_GROUP:
                group_of[group_of == group] = NO_GROUP
                self.notes.append(
                    f'{self.feature}: the group "{name}" has under {SMALLEST_GROUP} rows, and '
                    "joins the largest."
                )
        return tuple(names)

    def _answers(self, answers: Sequence[Any], column: "pd.Series[Any]") -> _Placed:
        seen = Levels.of(column)
        names, members = list(seen.names), []
        for answer in answers:
            if isinstance(answer, Mapping):
                raise ConfigError(f"{self.key}: a range needs a numeric column. List the answers.")
            if not matching(answer, names):
                names.append(as_text(answer))
                self.notes.append(f'{self.feature}: no development row gives "{names[-1]}".')
            members.append([names.index(name) for name in matching(answer, names)])
        return Levels(seen.reading, tuple(names)), members

    def _ranges(self, answers: Sequence[Any], column: "pd.Series[Any]") -> _Placed:
        spans = []
        for answer in answers:
            ends = answer if isinstance(answer, Mapping) else {"min": answer, "max": answer}
            check_keys(self.key, ends, ("min", "max"))
            for end in ends.values():
                require(is_number(end), f"A value of {self.key}", end, "a number")
            spans.append((np.nextafter(ends.get("min", -np.inf), -np.inf), ends.get("max", np.inf)))
        levels = Levels.between(end for span in spans for end in span if np.isfinite(end))
        tops = np.array([*levels.cuts, np.inf])
        return levels, [np.flatnonzero((tops > a) & (tops <= b)).tolist() for a, b in spans]
