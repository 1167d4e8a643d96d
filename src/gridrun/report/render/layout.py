"""Fitting text and tables to a width, in whichever whole units a renderer measures."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from gridrun.report.render.entries import Shown, number_columns, one_line, shown_rows, spans
from gridrun.report.table import ReportTable

Measure = Callable[[str], int]

# Widths in characters to which text is wrapped: the first two to keep a table in fewer parts, and
# the last only if it would not fit at all.
_NARROW, _NARROWER, _NARROWEST = 24, 15, 6
_PIECE = re.compile(r"[^ _/]*[ _/]+|[^ _/]+")


def wrap(text: str, width: float, measure: Callable[[str], float]) -> list[str]:
    """Break text at spaces, and a word that is too long for a line wherever it must.

    >>> wrap("a long_name and unbreakable", 6, len)
    ['a', 'long_', 'name', 'and', 'unbrea', 'kable']
    """
    text = one_line(text)
    if measure(text) <= width:
        return [text]
    lines = [""]
    for word in re.findall(r"[^ ]+ *", text):
        for piece in _pieces(word, width, measure):
            if lines[-1] and measure((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def _pieces(word: str, width: float, measure: Callable[[str], float]) -> Iterator[str]:
    if measure(word.rstrip()) <= width:
        yield word
        return
    for piece in _PIECE.findall(word):
        while measure(piece.rstrip()) > width and len(piece.rstrip()) > 1:
            count = next(n for n in range(2, len(piece) + 1) if measure(piece[:n]) > width) - 1
            yield piece[:count]
            piece = piece[count:]
        yield piece


@dataclass(frozen=True)
class Medium:
    """Where a table is shown."""

    room: int
    # Between columns.
    gap: int
    measure: Measure
    # Measures an entry, with its mark if it is a best value. It is told if its column has one.
    measure_entry: Callable[[Shown, bool], int]

    def total(self, widths: Sequence[int]) -> int:
        """Return the width of columns that stand side by side."""
        return sum(widths) + self.gap * (len(widths) - 1)


@dataclass(frozen=True)
class TablePart:
    """Columns of a table that fit side by side."""

    table: ReportTable
    # With every stub written out.
    rows: list[list[Shown]]
    widths: list[int]


def fit(table: ReportTable, medium: Medium) -> list[TablePart]:
    """Return a table in as few parts as fit. Numbers never wrap."""
    needs = _Needs(table, medium)

    def split(characters: int) -> list[ReportTable]:
        widths = [width + medium.gap for width in needs.least(characters)]
        return _side_by_side(table, widths, medium.room + medium.gap)

    def overflows(characters: int) -> bool:
        widths = needs.least(characters)
        widest = [*widths[: table.stubs], max(widths[table.stubs :], default=-medium.gap)]
        return medium.total(widest) > medium.room

    fitting = [n for n in (_NARROW, _NARROWER) if not overflows(n)] or [_NARROWEST]
    characters, parts = min(((n, split(n)) for n in fitting), key=lambda pair: len(pair[1]))
    if len(parts) == 1:
        return [TablePart(table, needs.rows, needs.widths(characters))]
    # A heading that spanned many columns may need more room over a few.
    return [fitted for part in parts for fitted in fit(part, medium)]


def _side_by_side(table: ReportTable, widths: Sequence[int], room: int) -> list[ReportTable]:
    """Split a table that is too wide, between groups of columns where they fit, repeating stubs."""
    stubs = list(range(table.stubs))
    room -= sum(widths[: table.stubs])
    rest = range(table.stubs, len(table.headings))
    parts: list[list[int]] = [[]]
    for over, run in groupby(rest, key=lambda column: table.headings[column].over[:1]):
        group = list(run)
        whole = over and sum(widths[column] for column in group) <= room
        # A part with no grouped column, such as one with no cluster, would say nothing by itself.
        is_lead_in = parts[-1] and not any(table.headings[column].over for column in parts[-1])
        whole = whole and not (is_lead_in and sum(widths[at] for at in parts[-1] + group) > room)
        for unit in [group] if whole else [[column] for column in group]:
            if parts[-1] and sum(widths[column] for column in parts[-1] + unit) > room:
                parts.append([])
            parts[-1] += unit
    return [
        replace(
            table,
            headings=[table.headings[column] for column in stubs + part],
            rows=[[row[column] for column in stubs + part] for row in table.rows],
        )
        for part in parts
    ]


class _Needs:
    """The widths that a table's columns want."""

    def __init__(self, table: ReportTable, medium: Medium) -> None:
        self.rows = rows = shown_rows(table)
        self._table, self._medium, self._character = table, medium, medium.measure("0")
        self._numbers = number_columns(rows, len(table.headings))
        self._entries, self._usual = [], []
        for at in range(len(table.headings)):
            column = [row[at] for row in rows]
            marked = any(one.best for one in column)
            widths = sorted(medium.measure_entry(one, marked) for one in column) or [0]
            self._entries.append(widths[-1])
            self._usual.append(widths[len(widths) * 9 // 10])

    def least(self, characters: int) -> list[int]:
        """Return the widths with text squeezed, and headings broken between their words."""
        narrow = characters * self._character
        # A long text gets a third more, or it would take many lines.
        widths = [
            width if is_number else min(width, narrow * 4 // 3 if width > 5 * narrow else narrow)
            for width, is_number in zip(self._entries, self._numbers, strict=True)
        ]

        def longest_word(label: str) -> int:
            return min(max(map(self._medium.measure, label.split()), default=0), narrow)

        return self._under_headings(widths, longest_word)

    def widths(self, characters: int) -> list[int]:
        """Share out the room that is spare: to most entries, to the longest, to the headings."""
        widths = self._grown(self._grown(self.least(characters), self._usual), self._entries)
        return self._grown(widths, self._under_headings(widths, self._medium.measure))

    def _under_headings(self, widths: Sequence[int], need: Measure) -> list[int]:
        labels = (one_line(heading.label) for heading in self._table.headings)
        widened = [max(width, need(label)) for width, label in zip(widths, labels, strict=True)]
        for level in reversed(spans(self._table.headings)):
            end = 0
            for label, span in level:
                end += span
                lacking = need(one_line(label)) - self._medium.total(widened[end - span : end])
                widened[end - 1] += max(0, lacking)
        return widened

    def _grown(self, widths: Sequence[int], wanted: Sequence[int]) -> list[int]:
        """Widen columns towards what they want. Those that lack least are satisfied first."""
        grown, spare = list(widths), max(0, self._medium.room - self._medium.total(widths))
        lacking = sorted((want - widths[at], at) for at, want in enumerate(wanted))
        lacking = [pair for pair in lacking if pair[0] > 0]
        for place, (lack, at) in enumerate(lacking):
            share = spare // (len(lacking) - place)
            grown[at] = wanted[at] if lack <= share else grown[at] + share
            spare -= min(lack, share)
        return grown
