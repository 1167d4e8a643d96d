"""Checks of the settings that users type."""

import math
from collections.abc import Collection, Mapping
from numbers import Integral, Real

from gridrun.errors import ConfigError, suggest


def require_choice(key: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(choices)
        raise ConfigError(f'{key} is "{value}", not one of {listed}.{suggest(str(value), choices)}')


def require_number(
    key: str, value: object, low: float, high: float = math.inf, *, whole: bool = False
) -> None:
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= float(str(value)) <= high):
        span = f" of at least {low}" if high == math.inf else f" from {low} to {high}"
        wanted = f"a {'whole ' * whole}number{span * math.isfinite(low)}"
        raise ConfigError(f'{key} is "{value}". Give {wanted}.')


def require_keys(key: str, node: object, known: Collection[str]) -> None:
    if not isinstance(node, Mapping):
        raise ConfigError(f"{key} must be a mapping, with keys among {', '.join(known)}.")
    for name in node:
        if name not in known:
            raise ConfigError(f'{key} has no key "{name}".{suggest(str(name), known)}')


def require_flag(key: str, value: object) -> None:
    if not isinstance(value, bool):
        raise ConfigError(f'{key} is "{value}". Give true or false.')
