"""Checks of estimators' parameters, whose messages start with the parameter's name."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from gridrun.errors import suggest


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if value not in choices:
        known, nearest = ", ".join(choices), suggest(str(value), choices)
        raise ValueError(f'{name} must be one of {known}, not "{value}".{nearest}')


def check_whole(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of {least} or more, not {value}.")


def check_positive(name: str, value: Any) -> None:
    if not isinstance(value, Real) or not float(value) > 0:
        raise ValueError(f"{name} must be a number over 0, not {value}.")
