"""Checks of the values that users give to settings and parameters."""

import math
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any

from gridrun.core.errors import ConfigError, suggest


class BadValue(ConfigError, ValueError):
    """Its message starts with the key. It is a ValueError too, as scikit-learn expects."""


def require(holds: bool, key: str, value: object, expected: str, hint: str = "") -> None:
    """Raise unless a value is what its key expects."""
    if not holds:
        raise BadValue(f'{key} must be {expected}, not "{value}".{hint}')


def is_number(value: object, kind: type = Real) -> bool:
    """Say whether a value is a number. YAML's true and false are not."""
    return isinstance(value, kind) and not isinstance(value, bool)


def check_choice(key: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        require(False, key, value, f"one of {', '.join(choices)}", suggest(str(value), choices))


def check_whole(key: str, value: Any, least: int = 1, most: float = math.inf) -> None:
    span = f"from {least}" if most == math.inf else f"from {least} to {most}"
    require(
        is_number(value, Integral) and least <= value <= most, key, value, f"a whole number {span}"
    )


def check_positive(key: str, value: Any) -> None:
    require(is_number(value) and value > 0, key, value, "a number over 0")


def check_between(key: str, value: Any, low: float, high: float) -> None:
    require(is_number(value) and low <= value <= high, key, value, f"a number from {low} to {high}")


def check_flag(key: str, value: object) -> None:
    require(isinstance(value, bool), key, value, "true or false")


def check_keys(key: str, node: Any, known: Collection[str]) -> None:
    require(isinstance(node, Mapping), key, node, f"a mapping with keys among {', '.join(known)}")
    for name in node:
        if name not in known:
            raise BadValue(f'{key} has no key "{name}".{suggest(str(name), known)}')
