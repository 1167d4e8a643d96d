"""Cells that list the options which a person ticked, such as "Rake, Spade" or "1,3"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from gridrun.core.privacy import SMALLEST_GROUP
from gridrun.data.text import answer_key, tidy

SEPARATORS = (";", "|", ",")
# Stands for the options that people wrote in themselves.
OTHER = "(other)"
MOST_OPTIONS = 60
_CODE_LIST = re.compile(r"[1-9]\d?(,[1-9]\d?)*")


def parts_of(cell: str, separator: str) -> list[str]:
    return [part for part in map(tidy, cell.split(separator)) if part]


def ticked(cell: str, separator: str, options: Sequence[str]) -> set[str]:
    """Return the options that a cell lists. An option may have the separator in it.

    >>> sorted(ticked("Rake, Pots, pans, my own", ",", ["Rake", "Spade", "Pots, pans"]))
    ['(other)', 'Pots, pans', 'Rake']
    """
    known = {tuple(map(answer_key, parts_of(option, separator))): option for option in options}
    parts, found = tuple(map(answer_key, parts_of(cell, separator))), set()
    while parts:
        length = next((n for n in range(len(parts), 0, -1) if parts[:n] in known), 1)
        found.add(known.get(parts[:length], OTHER))
        parts = parts[length:]
    return found


def options_in(cells: Mapping[str, int], separator: str) -> list[str]:
    """Return the options of some cells, given with their rows, and OTHER if there are more."""
    spelling: dict[str, str] = {}
    lists = {
        cell: [spelling.setdefault(answer_key(part), part) for part in parts_of(cell, separator)]
        for cell in sorted(cells, key=lambda cell: (-cells[cell], cell))
    }
    after, before = defaultdict(set), defaultdict(set)
    for parts in lists.values():
        for first, second in pairwise(["", *parts, ""]):
            after[first].add(second)
            before[second].add(first)
    rows: Counter[str] = Counter()
    lists_with: Counter[str] = Counter()
    for cell, parts in lists.items():
        options = parts[:1]
        for first, second in pairwise(parts):
            # Two parts that never come apart are one option with a comma in it.
            if separator == "," and after[first] == {second} and before[second] == {first}:
                options[-1] += f", {second}"
            else:
                options.append(second)
        rows.update(dict.fromkeys(options, cells[cell]))
        lists_with.update(set(options))
    offered = [
        option for option in rows if lists_with[option] > 2 or rows[option] >= SMALLEST_GROUP
    ]
    in_order = sorted(
        offered, key=lambda option: (int(option) if option.isdecimal() else 0, option)
    )
    return [*in_order, OTHER] if len(offered) < len(rows) else in_order


def separator_of(cells: Mapping[str, int]) -> str | None:
    """Return the separator with which some cells list options, if they do."""
    if all(re.fullmatch(r"[\d.,' +-]+", cell) for cell in cells):
        return "," if are_lists_of_codes(cells) else None
    found = (mark for mark in SEPARATORS if any(mark in cell for cell in cells))
    return next((mark for mark in found if _are_lists(cells, mark)), None)


def are_lists_of_codes(cells: Iterable[str]) -> bool:
    """Tell lists such as 1,3 from numbers with a decimal comma.

    >>> are_lists_of_codes("1 2 3 1,2 2,3".split()), are_lists_of_codes("1 2 5 1,5 2,5".split())
    (True, False)
    """
    distinct = set(cells)
    if not all(map(_CODE_LIST.fullmatch, distinct)):
        return False
    lists = [list(map(int, cell.split(","))) for cell in distinct]
    if any(len(codes) > 2 for codes in lists):
        return True
    pairs = [codes for codes in lists if len(codes) == 2]
    # Halves and quarters rise too, but their decimals are few, or never stand alone.
    are_options = all(low < high and str(high) in distinct for low, high in pairs)
    return are_options and len({high for _, high in pairs}) > 1


def _are_lists(cells: Mapping[str, int], separator: str) -> bool:
    options = options_in(cells, separator)
    offered = [option for option in options if option != OTHER]
    if not 1 < len(offered) <= MOST_OPTIONS:
        return False
    lists = {cell: ticked(cell, separator, offered) for cell in cells}
    unlisted = sum(cells[cell] for cell, own in lists.items() if OTHER in own)
    # In "Yes, often" and "Lima, Peru" each part keeps its place. An option can also come first.
    firsts = {answer_key(parts[0]) for cell in cells if (parts := parts_of(cell, separator))}
    later = {
        answer_key(part)
        for cell, own in lists.items()
        if len(own - {OTHER}) > 1
        for part in parts_of(cell, separator)[1:]
    }
    moving = sum(answer_key(parts_of(option, separator)[0]) in firsts & later for option in offered)
    return 3 * unlisted < sum(cells.values()) and 3 * moving >= len(offered)
