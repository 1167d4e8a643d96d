"""The record of which files gridrun wrote, by which it knows them from edited and foreign ones.

A sweep's folder has one, and so has each cell's, since cells are written one at a time.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gridrun.core.errors import StorageError
from gridrun.store.cache import file_digest
from gridrun.store.files import json_bytes, read_json

CHECKSUMS = "checksums.json"


def checksums_file(checksums: Mapping[str, str]) -> bytes:
    return json_bytes(dict(sorted(checksums.items())), indent=1)


def read_checksums(folder: Path) -> dict[str, str]:
    """Return the checksum of each file that gridrun wrote, by its path within the folder."""
    # With no record that can be read, no file is known to be ours, so none is touched.
    with suppress(StorageError):
        if isinstance(recorded := read_json(folder / CHECKSUMS), dict):
            # The folder may have come from someone else.
            return {name: checksum for name, checksum in recorded.items() if _is_inside(name)}
    return {}


def is_unchanged(file: Path, checksum: str | None) -> bool:
    """Say whether a file is there, and is as it was written."""
    return checksum is not None and file.is_file() and file_digest(file) == checksum


def changed_files(folder: Path) -> list[Path]:
    """Return the files of a folder's record that have since been edited or removed."""
    recorded = read_checksums(folder).items()
    return [folder / name for name, sha in recorded if not is_unchanged(folder / name, sha)]


def require_unchanged(folder: Path, *names: str) -> None:
    """Raise if any of a cell's files, or of those named, is not as it was written."""
    for name, checksum in read_checksums(folder).items():
        if (not names or name in names) and not is_unchanged(file := folder / name, checksum):
            state = "has been edited since gridrun wrote it" if file.exists() else "is missing"
            raise StorageError(
                f"{file} {state}. Run the sweep again with the same out= to restore it."
            )


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts
