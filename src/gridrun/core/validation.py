"""Checks of the values that users give to settings and parameters."""

import math
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any

from gridrun.core.errors import ConfigError, suggest
from gridrun.core.words import first_few


class BadValue(ConfigError, ValueError):
    """Its message starts with the key. It is a ValueError too, as scikit-learn expects."""


def bad_value(key: str, value: object, expected: str, hint: str = "") -> BadValue:
    """Return the error for a value that is not what its key expects."""
    if value is None:
        return BadValue(f"{key} is missing: give {expected}.")
    return BadValue(f'{key} must be {expected}, not "{value}".{hint}')


def require(holds: bool, key: str, value: object, expected: str, hint: str = "") -> None:
    """Raise unless a value is what its key expects."""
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
