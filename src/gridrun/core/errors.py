"""The errors that a user can mend, and the help that goes with them."""

from collections.abc import Iterable
from difflib import get_close_matches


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
