"""The errors that a user can mend, and the checks of settings that raise them."""

import math
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from gridrun.core.words import first_few


class GridrunError(Exception):
    """A mistake that one message explains: the file, key or column, the value, the way out."""

    def __str__(self) -> str:
        return without_long_prefix(super().__str__())


class ConfigError(GridrunError):
    """A mistake in the command or in a YAML file."""


class DataError(GridrunError):
    """Data that cannot be read, or cannot be used as the config asks."""


class StorageError(GridrunError):
    """A folder that cannot be written, or is not what it should be."""


class Skipped(GridrunError):
    """A cell whose parts cannot work together. The message is its `reason` in the results."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, with a leading space, or nothing.

    >>> suggest("kmean", ["birch", "kmeans"])
    ' Did you mean "kmeans"?'
    """
    by_folded = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.strip().casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""


def without_long_prefix(text: str) -> str:
    """Take from a text the prefix that Windows needs before long paths, and people do not."""
    return text.replace("\\\\?\\UNC", "\\").replace("\\\\?\\", "")


class BadValue(ConfigError, ValueError):
    """Its message starts with the key. It is a ValueError too, as scikit-learn expects."""


def bad_value(key: str, value: object, expected: str, hint: str = "") -> BadValue:
    """Return the error for a value that is not what its key expects."""
    if value is None:
        return BadValue(f"{key} is missing: give {expected}.")
    return BadValue(f'{key} must be {expected}, not "{value}".{hint}')


def require(holds: bool, key: str, value: object, expected: str, hint: str = "") -> None:
    if not holds:
        raise bad_value(key, value, expected, hint)


def is_number(value: object, kind: type = Real) -> bool:
    """Say whether a value is a number. YAML's true and false are not."""
    return isinstance(value, kind) and not isinstance(value, bool)


def check_choice(key: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise bad_value(key, value, f"one of {', '.join(choices)}", suggest(str(value), choices))
    return value


def check_whole(key: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    holds = is_number(value, Integral) and least <= value <= most
    require(holds, key, value, f"a whole number{_span(least, most)}")
    return int(value)


def check_between(key: str, value: Any, low: float, high: float) -> float:
    holds = is_number(value) and low <= value <= high and math.isfinite(value)
    require(holds, key, value, f"a number{_span(low, high)}")
    return float(value)


def check_positive(key: str, value: Any) -> None:
    require(is_number(value) and value > 0, key, value, "a number over 0")


def check_flag(key: str, value: object) -> bool:
    require(isinstance(value, bool), key, value, "true or false")
    return bool(value)


def check_keys(key: str, node: Any, known: Collection[str]) -> None:
    require(isinstance(node, Mapping), key, node, f"a mapping with the keys {', '.join(known)}")
    for name in map(str, node):
        if name not in known:
            hint = suggest(name, known) or f" Its keys are {first_few(list(known), 40)}."
            raise BadValue(f'{key} has no key "{name}".{hint}')


def _span(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low} to {high}"
    return f" of {low} or more" if low > -math.inf else ""
