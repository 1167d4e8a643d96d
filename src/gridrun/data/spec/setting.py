"""One value of a config, with its dotted key for messages, read as the type that it should be."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from gridrun.core import errors
from gridrun.data.text import number_text

Names = tuple[str, ...]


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
        return isinstance(self.value, Mapping)

    def wrong(self, expected: str) -> errors.ConfigError:
        """Return the error for a value that is not what it should be."""
        return errors.bad_value(self.key, self.value, expected)

    def section(self, keys: Collection[str], short_for: str | None = None) -> "Setting":
        """Check that it is a mapping with known keys. A lone value can stand for one of them."""
        if self and not self.is_mapping and short_for:
            return Setting({short_for: self.value}, self.key)
        errors.check_keys(self.key, self.value if self else {}, keys)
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
        return self.text() if self else None

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self.each())

    def number(self, low: float = -math.inf, high: float = math.inf) -> float:
        return errors.check_between(self.key, self.value, low, high)

    def whole(self, low: int) -> int | None:
        return errors.check_whole(self.key, self.value, low) if self else None

    def flag(self) -> bool:
        return bool(self) and errors.check_flag(self.key, self.value)

    def choice(self, options: Collection[str]) -> str:
        return errors.check_choice(self.key, self.text(), options)
