"""One value of a config, with its dotted key for messages, read as the type that it should be."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from gridrun.core.errors import ConfigError, suggest
from gridrun.data.text import number_text


@dataclass(frozen=True)
class Setting:
    """A value from YAML or the command line. Null, like an absent key, is false."""

    value: Any
    key: str

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, name: str) -> "Setting":
        return Setting((self.value or {}).get(name), f"{self.key}.{name}")

    @property
    def is_mapping(self) -> bool:
        """Whether it has keys of its own."""
        return isinstance(self.value, Mapping)

    def wrong(self, expected: str) -> ConfigError:
        """Return the error for a value that is not what it should be."""
        if not self:
            return ConfigError(f"{self.key} is missing: give {expected}.")
        return ConfigError(f"{self.key} must be {expected}, not {self.value!r}.")

    def section(self, keys: Collection[str], short_for: str | None = None) -> "Setting":
        """Check that it is a mapping with known keys. A lone value can stand for one of them."""
        if self and not self.is_mapping:
            if short_for is None:
                raise self.wrong(f"a mapping with the keys {', '.join(keys)}")
            return Setting({short_for: self.value}, self.key)
        for name in map(str, self.value or ()):
            if name not in keys:
                help_ = suggest(name, keys) or f" Its keys are {', '.join(keys)}."
                raise ConfigError(f'{self.key} has no key "{name}".{help_}')
        return self

    def entries(self, example: str) -> dict[str, "Setting"]:
        """Read a mapping whose keys the user chooses."""
        if self and not self.is_mapping:
            raise self.wrong(f"a mapping such as {example}")
        names = {Setting(name, self.key).text(): item for name, item in (self.value or {}).items()}
        return {name: Setting(item, f"{self.key}.{name}") for name, item in names.items()}

    def each(self) -> list["Setting"]:
        """Read a list, or a lone value as a list of one."""
        if not isinstance(self.value, list | tuple):
            return [self] if self else []
        items = (Setting(item, f"{self.key}.{at}") for at, item in enumerate(self.value))
        return [item for item in items if item]

    def text(self) -> str:
        """Read a name or an answer, which YAML may have taken for a number or a boolean."""
        if isinstance(self.value, bool):
            return "Yes" if self.value else "No"
        if isinstance(self.value, float):
            return number_text(self.value)
        if not self or isinstance(self.value, Mapping | list | tuple):
            raise self.wrong("one name or value")
        return str(self.value)

    def optional_text(self) -> str | None:
        """Read text that may be absent."""
        return self.text() if self else None

    def texts(self) -> tuple[str, ...]:
        """Read a list of names or answers."""
        return tuple(item.text() for item in self.each())

    def number(self, low: float = -math.inf, high: float = math.inf) -> float:
        """Read a finite number within bounds."""
        if type(self.value) in (int, float) and low <= self.value <= high and self.value < math.inf:
            return float(self.value)
        bounds = f" from {low:g} to {high:g}" if high < math.inf else f" of {low:g} or more"
        raise self.wrong("a number" + (bounds if low > -math.inf else ""))

    def whole(self, low: int) -> int:
        """Read a whole number."""
        if type(self.value) is not int or self.value < low:
            raise self.wrong(f"a whole number of {low} or more")
        return self.value

    def flag(self) -> bool:
        """Read true or false."""
        if self and not isinstance(self.value, bool):
            raise self.wrong("true or false")
        return bool(self.value)

    def choice(self, options: Collection[str]) -> str:
        """Read one of a few words."""
        if self.text() not in options:
            raise self.wrong("one of " + ", ".join(f'"{option}"' for option in options))
        return self.text()
