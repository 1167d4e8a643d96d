"""Taking a folder for a sweep, without harm to anything that is there."""

import os
import shutil
import socket
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from gridrun.core.errors import StorageError
from gridrun.core.system.processes import is_running
from gridrun.core.system.signals import signals_held
from gridrun.store.cache import key_of_whole
from gridrun.store.files import ignore_in_git, long_path, read_json, writing
from gridrun.store.manifest import read_manifest

_WORKSPACE = ".work-"

# A workspace is named for its process, so it cannot keep out that process's other threads.
_taken_here: set[Path] = set()
_taking = threading.Lock()


@contextmanager
def sweep_folder(out: Path | None, keys: Collection[str]) -> Iterator[tuple[Path, Path]]:
    """Yield a sweep's folder, and a workspace in it that lasts as long as the sweep.

    A folder that holds a sweep is taken only if the key of each of its results is among `keys`.
    """
    with writing(out or Path("outputs")):
        folder = long_path(_new_folder() if out is None else out)
        if out is not None:
            _check_usable(folder, out, keys)
        # What this sweep may make before it has a manifest, and takes away if it never does.
        paths = (folder / "cells/.gitignore", folder / ".gitignore", folder / "cells", folder)
        new = [path for path in paths if out is None or not path.exists()]
        (folder / "cells").mkdir(parents=True, exist_ok=True)
    with _taken(folder):
        try:
            with _workspace(folder) as workspace:
                with writing(folder):
                    if not ignore_in_git(folder):
                        ignore_in_git(folder / "cells")
                yield folder, workspace
        finally:
            if not (folder / "manifest.json").exists():
                _take_away(new)


@contextmanager
def workspace_in(folder: Path) -> Iterator[Path]:
    """Yield a workspace in a finished sweep's folder, which keeps other writers out."""
    with _taken(folder), _workspace(folder) as workspace:
        yield workspace


def finished_cells(folder: Path) -> dict[str, Path]:
    """Return the folder of each cell of an earlier sweep that has a result, by the cell's key."""
    if not (folder / "manifest.json").exists():
        return {}
    cells = {cell.key: folder / "cells" / cell.name for cell in read_manifest(folder).cells}
    return {key: path for key, path in cells.items() if _has_result(path)}


def _take_away(paths: list[Path]) -> None:
    for path in paths:
        remove = path.rmdir if path.is_dir() else path.unlink
        with suppress(OSError):
            remove()


def _new_folder() -> Path:
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    Path("outputs").mkdir(exist_ok=True)
    for number in count(1):
        folder = Path("outputs", stamp if number == 1 else f"{stamp}_{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _check_usable(folder: Path, out: Path, keys: Collection[str]) -> None:
    way_out = "Give another out=, or leave it out for a new folder."
    if folder.is_file():
        raise StorageError(f"out={out} is a file. {way_out}")
    if (folder / "manifest.json").exists():
        # A sweep's groups are not known until its data are read.
        lost = set(map(key_of_whole, finished_cells(folder))) - set(map(key_of_whole, keys))
        if lost or not (folder / "cells").is_dir():
            raise StorageError(
                f"out={out} holds a sweep with other cells, data or code, whose results "
                f"would be lost. {way_out}"
            )
    elif folder.exists():
        contents = [*folder.iterdir(), *folder.glob("cells/*")]
        if any(path != folder / "cells" and not path.name.startswith(".") for path in contents):
            raise StorageError(f"out={out} is not empty, and is not a sweep's folder. {way_out}")


def _has_result(cell: Path) -> bool:
    try:
        return bool(read_json(cell / "record.json")["status"] == "ok")
    except (StorageError, KeyError, TypeError):
        # Its other files may be all that is left of a result.
        return cell.is_dir()


@contextmanager
def _taken(folder: Path) -> Iterator[None]:
    with _taking:
        if folder in _taken_here:
            raise StorageError(f"Another sweep is writing to {folder}. Give another out=.")
        _taken_here.add(folder)
    try:
        yield
    finally:
        _taken_here.remove(folder)


@contextmanager
def _workspace(folder: Path) -> Iterator[Path]:
    # A folder that was shared without its cells/ must not gain an empty one.
    home = folder / "cells" if (folder / "cells").is_dir() else folder
    workspace = home / f"{_WORKSPACE}{socket.gethostname()}-{os.getpid()}"
    try:
        # A killed sweep may have had this process's number.
        shutil.rmtree(workspace, ignore_errors=True)
        with writing(folder):
            workspace.mkdir()
        _check_alone(folder, workspace)
        yield workspace
    finally:
        with signals_held():
            shutil.rmtree(workspace, ignore_errors=True)


def _check_alone(folder: Path, workspace: Path) -> None:
    for other in workspace.parent.glob(f"{_WORKSPACE}*"):
        if other == workspace:
            continue
        host, _, process = other.name.rpartition("-")
        if host != workspace.name.rpartition("-")[0] or is_running(int(process)):
            raise StorageError(
                f"Another sweep is writing to {folder}. Give another out=, or if that sweep "
                f"is no longer running, remove {other}."
            )
        shutil.rmtree(other, ignore_errors=True)
