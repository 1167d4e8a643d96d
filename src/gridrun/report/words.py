"""Codes, cells and options in a reader's words."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from gridrun.core.cell import differing_axes
from gridrun.core.plain import Scalar
from gridrun.core.privacy import too_few
from gridrun.core.result import Note, RowsLeft
from gridrun.store.folder import Record, Records

_STEPS = {
    "not_empty": "not empty",
    "not_totals": "not a row of totals",
    "not_previews": "not a preview, a test or spam",
    "join": "join {}",
    "keep": "keep {}",
    "weighted": "{} is over 0",
    "group": "{}",
    "no_gaps": "no gaps",
    "any_answer": "an answer to any feature",
    "few_gaps": "at most {} of the features missing",
    "target_known": "{} is known",
    "inside_fences": "{} is inside the fences",
}
# Any study may have these.
_NOTES = {
    "unweighted": "{} takes no weights, so it ran without. Its results are described with them."
}


def step_words(step: RowsLeft) -> str:
    """Name a step that can drop rows. One whose code has no wording goes by its code."""
    return _STEPS[step.step].format(step.about) if step.step in _STEPS else step.step


def note_words(note: Note | str, wordings: Mapping[str, str]) -> str:
    """Put a note into words, unless it came in an estimator's own."""
    return note if isinstance(note, str) else {**_NOTES, **wordings}[note.code].format(*note.values)


def option_words(cell: Record, group: str) -> str:
    """Name a cell's preprocessing, selection or algorithm: by its label, or else by its class."""
    return option_fact(cell, group, "label") or str(
        (cell.config.get(group) or {}).get("_target_", "")
    )


def option_fact(cell: Record, group: str, name: str) -> str:
    """Return an option's `label` or `cite`, as its parameters have it."""
    node = cell.config.get(group) or {}
    facts = node.get("gridrun") or {}
    for parameter, by_value in (facts.get("variants") or {}).items():
        facts = facts | by_value.get(str(node.get(parameter)), {})
    return str(facts.get(name) or "")


def axis_label(axis: str) -> str:
    return {"algo": "Algorithm", "k": "k"}.get(axis, axis if "." in axis else axis.capitalize())


def axis_texts(cell: Record, axes: Iterable[str]) -> list[Scalar]:
    """Return a cell's values on some axes as text, which no table aligns as numbers."""
    return [None if cell.axes[axis] is None else str(cell.axes[axis]) for axis in axes]


def setting_name(cell: Record, among: Records) -> str:
    """Name a cell by its algorithm, and by what else tells it from others, apart from its seed."""
    same_algo = [other for other in among if other.axes["algo"] == cell.axes["algo"]]
    telling = {"algo", *differing_axes(among, ["dataset"]), *differing_axes(same_algo, cell.axes)}
    return ", ".join(
        f"{axis.rpartition('.')[2]}={value}" if "." in axis or axis == "k" else str(value)
        for axis, value in cell.axes.items()
        if axis in telling - {"seed"} and value is not None
    )


def asked(name: str, question: str | None) -> str:
    """Name a column in a sentence, by its question if it has one."""
    return f"“{question}” ({name})" if question and question != name else name


def alternatives(values: Iterable[object]) -> str:
    """Join distinct values with "or"."""
    texts = (str(value).lower() if isinstance(value, bool) else str(value) for value in values)
    return " or ".join(dict.fromkeys(texts))


def series(items: Iterable[object], most: int = 12) -> str:
    """Join distinct things as a sentence does.

    >>> series("aab"), series("abc"), series("abcd", 2)
    ('a and b', 'a, b and c', 'a, b and 2 more')
    """
    words = list(dict.fromkeys(map(str, items)))
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sentence(text: str) -> str:
    """Start with a capital, unless with the dotted name of a class."""
    return text if re.match(r"\w+\.\w", text) else text[:1].upper() + text[1:]


def number_list(numbers: Sequence[int]) -> str:
    """List rising numbers, and a long run of them by its ends.

    >>> number_list([2, 3, 4, 5]), number_list([2, 5])
    ('2 to 5', '2, 5')
    """
    if len(numbers) > 3 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"{numbers[0]} to {numbers[-1]}"
    return ", ".join(map(str, numbers))


def column_label(name: str, question: str) -> str:
    """Name a column by its question too, where it has one."""
    return f"{name}: {question}" if question and question != name else name


def mean_or_share(answer: str | None, value: float | None) -> str:
    """Show an answer's share as a percentage, and a mean to about three digits.

    >>> mean_or_share("Yes", 0.5), mean_or_share(None, 3.14159), mean_or_share(None, 12345.6)
    ('50%', '3.14', '12,346')
    """
    if value is None:
        return "–"
    if answer is not None:
        return f"{value:.0%}"
    size = abs(value)
    if size >= 1e6 or 0 < size < 0.1:
        return f"{value:.2g}"
    return format(value, ".2f" if size < 10 else ".1f" if size < 100 else ",.0f")


def digits_for(errors: Iterable[float]) -> str:
    """Return a format that shows two digits of the smallest of some standard errors.

    >>> digits_for([3.13, 5.2]), digits_for([0.017]), digits_for([1200.0])
    (',.1f', ',.3f', ',.0f')
    """
    decimals = 1 - math.floor(math.log10(min(errors, default=0.1)))
    return f",.{min(max(decimals, 0), 6)}f"


def raised(ratio: float | None, step: float) -> float | None:
    """Return the odds ratio for so many units, from that for one. None if it is past any float."""
    with suppress(OverflowError):
        return None if ratio is None else float(ratio**step)
    return None


def p_words(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def hidden_words() -> str:
    return f"A figure is left out if it rests on {too_few()}, or would give such a count away."
