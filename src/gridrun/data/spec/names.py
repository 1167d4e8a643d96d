"""Match the column names and globs of a config to a file's columns."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from gridrun.core.errors import DataError, suggest
from gridrun.core.words import listed
from gridrun.data.spec import Layout
from gridrun.data.text import fold

_WILDCARDS = frozenset("*?[")


class Header:
    """A table's column names. Letter case and stray spaces do not matter."""

    def __init__(self, names: Iterable[str], file: str, layouts: Sequence[Layout] = ()) -> None:
        self.names = list(dict.fromkeys(names))
        self.file = file
        self._exact = set(self.names)
        self._folded = {fold(name): name for name in reversed(self.names)}
        self._instead: dict[str, str] = {}
        self.layout = next((layout for layout in layouts if self.get(layout.has)), None)
        if self.layout:
            self._instead = {fold(old): new for old, new in self.layout.instead.items()}
        self._without = {fold(name) for name in self.layout.without} if self.layout else set()

    def get(self, name: str) -> str | None:
        """Return the column that a name stands for, if there is one."""
        name = self._instead.get(fold(name), name)
        return name if name in self._exact else self._folded.get(fold(name))

    def one(self, name: str, key: str) -> str:
        """Return the column that a name stands for, or raise."""
        found = self.get(name)
        if found is None:
            help_ = suggest(name, self.names) or f" It has {listed(self.names, 8)}."
            raise DataError(f'{self.file} has no column "{name}" ({key}).{help_}')
        return found

    def match(self, patterns: Iterable[str], key: str) -> list[str]:
        """Return the columns of names and globs, in their order. Each must match something."""
        found: list[str] = []
        for pattern in patterns:
            if fold(pattern) not in self._without:
                found += self._glob(pattern) or [self.one(pattern, key)]
        return [name for name in dict.fromkeys(found) if fold(name) not in self._without]

    def matching(self, pattern: str) -> list[str]:
        """Return the columns of a name or a glob, which may be none."""
        return self._glob(pattern) or list(filter(None, [self.get(pattern)]))

    def spelt_out(self, patterns: Iterable[str]) -> set[str]:
        """Return the columns that are named in full, and not just caught by a glob."""
        return {name for name in map(self.get, patterns) if name is not None}

    def _glob(self, pattern: str) -> list[str]:
        if self.get(pattern) is not None or not _WILDCARDS.intersection(fold(pattern)):
            return []
        # Google Forms puts brackets in its headers, so they are first taken as they stand.
        for glob in dict.fromkeys([pattern.replace("[", "[[]"), pattern]):
            found = [name for name in self.names if fnmatchcase(fold(name), fold(glob))]
            # "Use*" takes Use1 and use2, but not USERWIKI unless nothing matches as it is typed.
            families = {_family(name) for name in found if fnmatchcase(name, glob)}
            if found:
                return [name for name in found if not families or _family(name) in families]
        return []


def _family(name: str) -> str:
    return re.sub(r"\d+", "0", fold(name))
