"""Names for cells, datasets and spaces, which stay the same from sweep to sweep."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gridrun.config.experiment import GridPoint
from gridrun.config.keys import names_a_file, with_file_names
from gridrun.config.options import AXES
from gridrun.core.cell import GROUP, Cell
from gridrun.core.plain import Scalar
from gridrun.store.cache import digest, key_in_group

# Leaves room for the folders above, within the 260 characters that Explorer and Excel can open.
LONGEST_NAME = 80


def named(cells: Sequence[Cell], axes: Sequence[str]) -> list[Cell]:
    """Give the cells their names, datasets and spaces, and only the axes that the results show."""
    values = _axis_values([cell.axes for cell in cells], axes)
    configs = [json.dumps(cell.config["dataset"]) for cell in cells]
    datasets = _distinct_labels([_label(row, ["dataset"]) for row in values], configs)
    placed = []
    for cell, name, row, dataset in zip(cells, _cell_names(values), values, datasets, strict=True):
        space = f"{dataset}, {_label(row, ['preprocessing', 'selection'])}"
        placed.append(replace(cell, name=name, axes=row, dataset=dataset, space=space))
    return placed


def in_groups(cells: Sequence[Cell], groups: Mapping[str, Mapping[str, str]]) -> list[Cell]:
    """Repeat each cell for each group of its dataset. `groups` names those, by their answers."""
    repeated = [
        replace(
            cell,
            axes={**cell.axes, GROUP: answer},
            dataset=dataset,
            space=dataset + cell.space.removeprefix(cell.dataset),
            key=cell.key if answer is None else key_in_group(cell.key, answer),
        )
        for cell in cells
        for answer, dataset in groups.get(cell.dataset, {None: cell.dataset}).items()
    ]
    names = _cell_names([cell.axes for cell in repeated])
    return [replace(cell, name=name) for cell, name in zip(repeated, names, strict=True)]


def _axis_values(points: Sequence[GridPoint], axes: Sequence[str]) -> list[dict[str, Scalar]]:
    """Return each point's values on `axes` as the results show them: a file by its name."""
    shown: list[dict[str, Scalar]] = [{} for _ in points]
    for axis in axes:
        values = [point[axis] for point in points]
        if axis != "dataset" and names_a_file(axis):
            values = [Path(value) if isinstance(value, str) else value for value in values]
            values = [with_file_names(value, axis) for value in values]
        names = _file_names(value for value in values if isinstance(value, Path))
        for row, value in zip(shown, values, strict=True):
            row[axis] = names[value] if isinstance(value, Path) else _scalar(value)
    return shown


def _file_names(files: Iterable[Path]) -> dict[Path, str]:
    """Name files by as little of their paths as tells them apart."""
    paths = list(dict.fromkeys(files))
    for names in (
        [path.name.partition(".")[0] or path.name for path in paths],
        [path.name for path in paths],
        [f"{path.parent.name}/{path.name}" for path in paths],
    ):
        if len(set(names)) == len(paths):
            return dict(zip(paths, names, strict=True))
    return {path: f"{path.name} ({number})" for number, path in enumerate(paths, 1)}


def _scalar(value: Any) -> Scalar:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return value  # type: ignore[no-any-return]


def _label(axes: Mapping[str, Scalar], groups: Sequence[str]) -> str:
    """Describe a cell's choice within some groups, as in "demo, size=300, minmax"."""
    return ", ".join(
        str(value) if key in groups else f"{key.partition('.')[2]}={value}"
        for group in groups
        for key, value in axes.items()
        if key.partition(".")[0] == group and value not in (None, "none")
    )


def _distinct_labels(labels: Sequence[str], identities: Sequence[str]) -> list[str]:
    """Number the labels that stand for more than one thing."""
    meanings: dict[str, dict[str, int]] = {}
    for name, identity in zip(labels, identities, strict=True):
        numbers = meanings.setdefault(name, {})
        numbers.setdefault(identity, len(numbers) + 1)
    return [
        name if len(meanings[name]) == 1 else f"{name} ({meanings[name][identity]})"
        for name, identity in zip(labels, identities, strict=True)
    ]


def _cell_names(cells: Sequence[Mapping[str, Scalar]]) -> list[str]:
    """Return a folder name for each cell, as in "demo-minmax-kmeans-k3-seed0"."""
    names = ["-".join(_parts(axes)) for axes in cells]
    # Some file systems ignore case.
    counts = Counter(name.casefold() for name in names)
    return [
        name
        if counts[name.casefold()] == 1 and len(name) <= LONGEST_NAME
        else f"{name[: LONGEST_NAME - 9]}-{digest([axes, cells[:position].count(axes)])[:8]}"
        for position, (name, axes) in enumerate(zip(names, cells, strict=True))
    ]


def _parts(axes: Mapping[str, Scalar]) -> Iterable[str]:
    for key, value in axes.items():
        if value is None or (key, value) == ("selection", "none"):
            continue
        if key in ("k", "seed"):
            yield f"{key}{value}"
        else:
            yield slug(str(value) if key in (*AXES, GROUP) else f"{key.rpartition('.')[2]}_{value}")


def slug(text: str) -> str:
    """Return text in the letters that any file system and shell take."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.-]+", "_", letters).strip("_.-") or "data"
