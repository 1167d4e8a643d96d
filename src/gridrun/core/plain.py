"""Plain data, as configs and JSON files hold it, and a few ways to walk it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeVar

Scalar = str | int | float | bool | None
Json = dict[str, Any]
Item = TypeVar("Item")


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Group items in the order in which each key first appears."""
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def map_texts(node: Any, change: Callable[[str], Any]) -> Any:
    """Return a copy of a config with each text in it changed."""
    if isinstance(node, dict):
        return {name: map_texts(value, change) for name, value in node.items()}
    if isinstance(node, list):
        return [map_texts(value, change) for value in node]
    return change(node) if isinstance(node, str) else node


def substituted(node: Any, replacements: Mapping[str, Any]) -> Any:
    """Return a copy in which each text that is a key of `replacements` is replaced."""
    return map_texts(node, lambda text: replacements.get(text, text))
