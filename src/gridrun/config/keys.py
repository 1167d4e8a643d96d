"""Dotted keys in plain configs: finding, setting and suggesting them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from gridrun.core.plain import Json

# A dataset's `target: G3` is short for `target: {column: G3}`, to which other keys can be added.
_SHORT_FOR = {"target": "column", "external": "path", "questions": "path"}
_FILE_KEY = re.compile(
    r"dataset(\.questions|(\.external)?(\.join(\.\d+)?)?)(\.path(\.\d+)?|\.save_as|\.url)?"
)


def has_key(config: Any, key: str) -> bool:
    """Say whether a dotted key exists. Any key of a dataset may be set, so all of them do."""
    if key.startswith("dataset."):
        return True
    for part in key.split("."):
        if isinstance(config, Mapping) and part in config:
            config = config[part]
        elif isinstance(config, list) and part.isdigit() and int(part) < len(config):
            config = config[int(part)]
        else:
            return False
    return True


def value_at(config: Any, key: str) -> Any:
    """Return the value of a dotted key, or None if there is no such key."""
    for part in key.split("."):
        config = config.get(part) if isinstance(config, Mapping) else None
    return config


def with_value(config: Any, key: str, value: Any, *, delete: bool = False) -> Any:
    """Return a copy with a dotted key set. As in Hydra, a mapping is merged into a mapping."""
    head, _, rest = key.partition(".")
    if isinstance(config, list) and head.isdigit() and int(head) < len(config):
        items = {str(position): item for position, item in enumerate(config)}
        return list(with_value(items, key, value, delete=delete).values())
    if config is None and head == "0":
        return with_value([None], key, value, delete=delete)
    copy = dict(config) if isinstance(config, Mapping) else {}
    if rest:
        inner = copy.get(head)
        if head in _SHORT_FOR and isinstance(inner, str | int):
            inner = {_SHORT_FOR[head]: inner}
        copy[head] = with_value(inner, rest, value, delete=delete)
    elif delete:
        copy.pop(head, None)
    else:
        copy[head] = _merged(copy.get(head), value)
    return copy


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return {**old, **{name: _merged(old.get(name), value) for name, value in new.items()}}
    return new


def all_keys(config: Json, prefix: str = "") -> Iterator[str]:
    for name, value in config.items():
        yield f"{prefix}{name}"
        if isinstance(value, dict):
            yield from all_keys(value, f"{prefix}{name}.")


def names_a_file(key: str) -> bool:
    """Say whether a dotted key holds a data file's place. A column may be called "path" too.

    >>> names_a_file("dataset.join.0.path"), names_a_file("dataset.keep.path")
    (True, False)
    """
    return _FILE_KEY.fullmatch(key) is not None


def with_file_names(node: Any, key: str) -> Any:
    """Return the value of a dataset's key for sharing: each file by its name, with no folder."""
    if isinstance(node, dict):
        return {name: with_file_names(value, f"{key}.{name}") for name, value in node.items()}
    if isinstance(node, list):
        return [with_file_names(value, f"{key}.{at}") for at, value in enumerate(node)]
    if not isinstance(node, str) or not names_a_file(key):
        return node
    return re.split(r"[/\\]", node.partition("?")[0] if key.endswith(".url") else node)[-1]


def file_places(node: Any, key: str) -> Iterator[str]:
    """Yield each path or address in the value of a dataset's key."""
    if isinstance(node, str) and names_a_file(key):
        yield node
    elif isinstance(node, dict | list):
        for name, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield from file_places(value, f"{key}.{name}")
