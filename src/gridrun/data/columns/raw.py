"""A column as read, before it has a kind: a small code for each row, and its distinct values."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gridrun.core.arrays import Flags, Floats
from gridrun.core.errors import DataError
from gridrun.core.words import listed
from gridrun.data.columns.codes import Codes, to_codes
from gridrun.data.columns.numbers import Decimal, parse_numbers
from gridrun.data.text import PLAIN_NUMBER, YAML_BOOLEANS, answer_key, number_text, tidy

# In `dataset.na`, stands for whatever text a column of numbers has.
ANY_TEXT = "(text)"
_EXACT_INTEGERS = 2.0**53
_BLANKS = pa.array(["", "#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"])


@dataclass(frozen=True)
class Meta:
    """What a file says about a column."""

    question: str | None = None
    # Each code's label, by the code's `answer_key`, in the codes' order.
    labels: Mapping[str, str] = field(default_factory=dict)
    hint: Literal["ordinal", "nominal", "time", "record"] | None = None
    # Codes that the file marks as no answer.
    gaps: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class RawColumn:
    """All cleaning is done on the distinct values, which are few, and never row by row."""

    name: str
    # The name of its file, for messages.
    file: str
    # Each row's place in `values`, or -1 for a gap.
    codes: Codes
    # Text or float64. Measurements, and spellings that differ by spaces, may come twice.
    values: pa.Array
    meta: Meta = Meta()
    decimal: Decimal = field(default_factory=Decimal)
    # The column before `na` made gaps in it, if it did. Pupil 99 keeps that id.
    whole: "RawColumn | None" = None
    # What `dataset.na` says of it, which advice on that key must keep.
    stated_gaps: Sequence[str] = ()

    @classmethod
    def encode(cls, name: str, file: str, cells: pa.Array) -> "RawColumn":
        return cls(name, file, *to_codes(cells))

    @property
    def title(self) -> str:
        """How a message names it."""
        return f'Column "{self.name}" of {self.file}'

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """The rows that have each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    @property
    def comes_in_runs(self) -> bool:
        """Whether neighbouring rows share a value by the dozen, as the pupils of a school do."""
        return 8 * int(np.count_nonzero(np.diff(self.codes))) < len(self.codes)

    @cached_property
    def parsed(self) -> tuple[Floats, str | None]:
        """Each value's number or NaN, and a value that reads in two ways if there is one."""
        if pa.types.is_floating(self.values.type):
            return self.values.to_numpy(), None
        return parse_numbers(self.values, self.decimal)

    @property
    def numbers(self) -> Floats:
        return self.parsed[0]

    @cached_property
    def texts(self) -> list[str]:
        """Each value as text, with numbers written in one way."""
        if pa.types.is_floating(self.values.type):
            return [number_text(number) for number in self.numbers.tolist()]
        texts = [tidy(text) for text in self.values.to_pylist()]
        commas = self.parsed[1] is None and not np.isnan(self.numbers).any()
        for at in np.flatnonzero(np.abs(self.numbers) < _EXACT_INTEGERS).tolist():
            text = texts[at].replace(",", ".") if commas else texts[at]
            if not text.isdigit() and PLAIN_NUMBER.fullmatch(text):
                texts[at] = number_text(self.numbers[at])
        return texts

    @cached_property
    def as_written(self) -> list[str]:
        """Each value as text, with no number respelt: "1,3" may be a list."""
        if pa.types.is_floating(self.values.type):
            return self.texts
        return [tidy(text) for text in self.values.to_pylist()]

    @cached_property
    def keys(self) -> list[str]:
        """What each value shares with its other spellings."""
        return [answer_key(text) for text in self.texts]

    @cached_property
    def labels(self) -> dict[str, str]:
        """The file's labels, told apart by their codes where two are the same."""
        uses = Counter(map(answer_key, self.meta.labels.values()))
        return {
            code: label if uses[answer_key(label)] == 1 else f"{label} ({self.spelt(code)})"
            for code, label in self.meta.labels.items()
        }

    @cached_property
    def answers(self) -> list[str]:
        """Each value as it is shown: its label, or else its commonest spelling."""
        spelling = {"true": "True", "false": "False"}
        uses = zip((-self.counts).tolist(), self.texts, self.keys, strict=True)
        for _, text, key in sorted(uses):
            spelling.setdefault(key, text)
        return [self.labels.get(key) or spelling[key] for key in self.keys]

    @cached_property
    def answer_counts(self) -> Counter[str]:
        counted_rows: Counter[str] = Counter()
        for answer, count in zip(self.answers, self.counts.tolist(), strict=True):
            counted_rows[answer] += count
        return counted_rows

    @cached_property
    def words(self) -> dict[int, str]:
        """The keys of the values that no float stands for, by place."""
        places = np.flatnonzero(~(np.abs(self.numbers) < _EXACT_INTEGERS))
        cells = self.values.take(places).to_pylist() if places.size else []
        return dict(zip(places.tolist(), (answer_key(str(cell)) for cell in cells), strict=True))

    @cached_property
    def has_mostly_numbers(self) -> bool:
        """Whether it is meant as a quantity, whatever text has strayed into it."""
        number = ~np.isnan(self.numbers)
        if number.all() or not number.any():
            return bool(number.any())
        rows, other = self.counts[number].sum(), self.counts[~number]
        words = (
            [self.words[at] for at in np.flatnonzero(~number).tolist()] if len(other) < 9 else []
        )
        if len(number) <= 12 and other.min() > 1 and words and all(map(_is_a_band, words)):
            return False
        # A file's own gap mark can outnumber the answers.
        one_mark = len(other) == 1 and (number.sum() >= 3 or not any(map(str.isalnum, words[0])))
        return bool(
            rows > other.sum() or one_mark or (number.sum() >= 5 and 2 * rows > other.sum())
        )

    def find(self, stated: Iterable[str], shared_labels: bool = False) -> Flags:
        """Mark the values that a config names: by value, by code or by label."""
        keys = {code for text in stated for code in self._meant(answer_key(text), shared_labels)}
        numbers = [float(key) for key in keys if PLAIN_NUMBER.fullmatch(key)]
        found = np.isin(self.numbers, [each for each in numbers if abs(each) < _EXACT_INTEGERS])
        found[[at for at, key in self.words.items() if key in keys]] = True
        if any(not PLAIN_NUMBER.fullmatch(key) and any(map(str.isdigit, key)) for key in keys):
            # Such as "10%", which is both a number and an answer.
            found |= np.array([key in keys for key in self.keys], dtype=bool)
        return found

    def spread(self, by_value: NDArray[Any] | Sequence[Any], gap: Any) -> NDArray[Any]:
        """Turn something known of each value into something known of each row."""
        known = np.asarray(by_value, dtype=None if len(by_value) else np.asarray(gap).dtype)
        return np.append(known, np.array(gap, dtype=known.dtype)).take(self.codes)

    def without(self, dropped: Flags) -> "RawColumn":
        """Turn some values into gaps."""
        if not dropped.any():
            return self
        places = np.where(dropped, -1, np.cumsum(~dropped) - 1).astype(self.codes.dtype)
        return replace(self, codes=self.spread(places, -1), values=self.values.filter(~dropped))

    def with_gaps(self, marks: Sequence[str]) -> "RawColumn":
        """Turn the answers that mean "no answer" into gaps, which are no levels either."""
        if not marks:
            return self
        gone = {code for mark in marks for code in self._meant(answer_key(mark), True)}
        found = self.find(marks, shared_labels=True)
        if ANY_TEXT in marks and self.has_mostly_numbers:
            found |= np.isnan(self.numbers)
        column = replace(self.without(found), whole=self.whole or self) if found.any() else self
        if gone.isdisjoint(self.meta.labels):
            return column
        labels = {code: label for code, label in self.meta.labels.items() if code not in gone}
        return replace(column, meta=replace(self.meta, labels=labels))

    def stripped(self) -> "RawColumn":
        """Drop the spaces around values. Blanks and a spreadsheet's errors are gaps."""
        if pa.types.is_floating(self.values.type):
            return self.without(np.isnan(self.numbers))
        values = pc.utf8_trim(self.values, " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff")
        blank = pc.is_in(values, _BLANKS).to_numpy(zero_copy_only=False)
        return replace(self, values=values).without(blank)

    def take(self, rows: NDArray[Any]) -> "RawColumn":
        """Select rows by mask or by position. Position -1 is a gap."""
        codes = self.codes if rows.dtype == bool else np.append(self.codes, np.int8(-1))
        column = replace(self, codes=codes[rows], whole=self.whole and self.whole.take(rows))
        return column.without(column.counts == 0)

    def labelled(self, labels: Mapping[str, str]) -> "RawColumn":
        """Apply another file's labels to a column that has only their codes, or only their text."""
        if self.meta.labels or not labels:
            return self
        column = replace(self, meta=replace(self.meta, labels=labels))
        codes = {answer_key(label): code for code, label in column.labels.items()}
        pairs = zip(self.texts, self.keys, strict=True)
        values = [text if key in labels else codes.get(key, text) for text, key in pairs]
        return replace(column, values=pa.array(values, pa.string()))

    def spelt(self, code: str) -> str:
        return self.texts[self.keys.index(code)] if code in self.keys else code.upper()

    def _meant(self, key: str, shared_labels: bool) -> list[str]:
        """Return the keys of the values that a stated answer stands for."""
        if key in self.meta.labels:
            return [key]
        for spelling in (key, *next((same for same in YAML_BOOLEANS if key in same), ())):
            codes = [
                code
                for code, label in self.meta.labels.items()
                if spelling in (answer_key(label), answer_key(self.labels[code]))
            ]
            if len(codes) > 1 and not shared_labels:
                raise DataError(
                    f'{self.title} gives the label "{self.meta.labels[codes[0]]}" to the codes '
                    f"{listed(map(self.spelt, codes))}. Name the code that you mean."
                )
            if codes or spelling in self.words.values():
                return codes or [spelling]
        return [key]


def _is_a_band(key: str) -> bool:
    """Recognise answers such as "3 or more", "4+" and "1-2"."""
    return any(map(str.isdigit, key)) and any(sign in key for sign in " +-–<>≤≥")


RawColumns = dict[str, RawColumn]
