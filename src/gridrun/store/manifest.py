"""manifest.json, which lists a sweep's cells and data, and gives the format of its folder."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from gridrun.core.errors import StorageError
from gridrun.core.plain import Json, Scalar
from gridrun.data.summary import DataSummary
from gridrun.store.files import DAMAGE, read_json
from gridrun.store.migrations import migrate_manifest

FORMAT = 2


class ListedFile(Struct):
    name: str
    sha256: str


class ListedDataset(Struct):
    config: Json
    files: dict[str, ListedFile]
    summary: DataSummary


class ListedCell(Struct):
    name: str
    key: str
    task: str
    axes: dict[str, Scalar]
    dataset: str
    space: str
    config: Json


class Manifest(Struct):
    """What was run, on which data, with which versions."""

    format: int
    command: str
    versions: dict[str, str]
    code: dict[str, str]
    git_commit: str | None
    axes: list[str]
    # The axes that took more than one value.
    swept: list[str]
    datasets: dict[str, ListedDataset]
    cells: list[ListedCell]
    language: str = "en"


def read_manifest(folder: Path) -> Manifest:
    """Return a folder's manifest, or say why it is not a sweep's folder."""
    file = folder / "manifest.json"
    if not file.is_file():
        problem = "has no manifest.json" if folder.is_dir() else "is not a folder"
        raise StorageError(f"{folder} {problem}. Name the folder that a sweep wrote.")
    stored = read_json(file)
    version = stored.get("format") if isinstance(stored, dict) else None
    if version not in range(1, FORMAT + 1):
        raise StorageError(
            f"{folder} has format {version}, and this gridrun reads up to format {FORMAT}. "
            "If a later gridrun wrote it, upgrade."
        )
    try:
        for cell in stored["cells"]:
            # A name becomes part of the paths that `report` writes.
            if not re.fullmatch(r"\w[\w.-]*", cell["name"]):
                raise StorageError(f'{file} has a cell named "{cell["name"]}".')
        return msgspec.convert(migrate_manifest(stored), Manifest)
    except DAMAGE as error:
        raise StorageError(f"{file} is damaged ({error!r}). Run into a new folder.") from None
