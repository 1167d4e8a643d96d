"""Why two sweeps might differ, as far as their manifests show."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gridrun.core.plain import Scalar
from gridrun.store.folder import Record, SweepFolder

HASH_DIGITS = 12


def causes(
    a: SweepFolder, b: SweepFolder, pairs: Sequence[tuple[Record, Record]]
) -> list[list[Scalar]]:
    """List each data file, config key, version and piece of code that changed."""
    found = [
        ("data", *change)
        for names in dict.fromkeys((before.dataset, after.dataset) for before, after in pairs)
        for change in _changes(_files(a, names[0]), _files(b, names[1]))
    ]
    found += [("config", *change) for x, y in pairs for change in _changes(x.config, y.config)]
    found += [("version", *change) for change in _changes(a.manifest.versions, b.manifest.versions)]
    found += [("code", *change) for change in _changes(_code(a), _code(b))]
    return [list(cause) for cause in dict.fromkeys(found)]


def _files(folder: SweepFolder, dataset: str) -> dict[str, str]:
    files = folder.manifest.datasets[dataset].files
    return {
        f"dataset.{key}": f"{file.name} (sha256 {file.sha256[:HASH_DIGITS]})"
        for key, file in files.items()
    }


def _code(folder: SweepFolder) -> dict[str, str]:
    return {name: hashed[:HASH_DIGITS] for name, hashed in folder.manifest.code.items()}


def _changes(
    before: Mapping[str, Any], after: Mapping[str, Any], prefix: str = ""
) -> Iterator[tuple[str, str, str]]:
    for key in {**before, **after}:
        first, second = before.get(key), after.get(key)
        if isinstance(first, Mapping) and isinstance(second, Mapping):
            yield from _changes(first, second, f"{prefix}{key}.")
        elif first != second:
            yield f"{prefix}{key}", _text(first), _text(second)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
