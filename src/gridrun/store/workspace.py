"""Taking a folder for a sweep, without harm to anything that is there."""

import os
import shutil
import socket
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil

from gridrun.errors import StorageError
from gridrun.store.files import ignore_in_git, read_json, writing
from gridrun.store.folder import COMPARISONS, read_manifest

_WORKSPACE = ".work-"
_GENERATED = (".md", ".csv", ".tex", ".svg", ".pdf")


@contextmanager
def sweep_folder(out: Path | None, keys: Collection[str]) -> Iterator[tuple[Path, Path]]:
    """Yield a sweep's folder, and a workspace in it that lasts as long as the sweep.

    A folder that holds a sweep is taken only if the key of each of its results is among `keys`.
    """
    with writing(out or Path("outputs")):
        is_new = out is None or not out.exists()
        folder = _new_folder() if out is None else _given_folder(out, keys)
        workspace = folder / "cells" / f"{_WORKSPACE}{socket.gethostname()}-{os.getpid()}"
        workspace.mkdir(parents=True, exist_ok=True)
    try:
        _check_alone(folder, workspace)
        with writing(folder):
            ignore_in_git(folder)
        yield folder.resolve(), workspace.resolve()
    finally:
        shutil.rmtree(workspace, ignore_errors=True)
        if not (folder / "manifest.json").exists():
            with suppress(OSError):
                (folder / "cells").rmdir()
                (folder / ".gitignore").unlink()
                if is_new:
                    folder.rmdir()


def _new_folder() -> Path:
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    Path("outputs").mkdir(exist_ok=True)
    for number in count(1):
        folder = Path("outputs", stamp if number == 1 else f"{stamp}_{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _given_folder(out: Path, keys: Collection[str]) -> Path:
    way_out = "Give another out=, or leave it out for a new folder."
    if out.is_file():
        raise StorageError(f"out={out} is a file. {way_out}")
    if (out / "manifest.json").exists():
        others = [cell for cell in read_manifest(out)["cells"] if cell["key"] not in keys]
        if any(_has_result(out, cell["name"]) for cell in others) or not (out / "cells").is_dir():
            raise StorageError(
                f"out={out} holds a sweep with other cells, data or code, whose results "
                f"would be lost. {way_out}"
            )
    elif out.exists():
        contents = [*out.iterdir(), *out.glob("cells/*")]
        if any(path != out / "cells" and not path.name.startswith(".") for path in contents):
            raise StorageError(f"out={out} is not empty, and is not a sweep's folder. {way_out}")
    return out


def _has_result(folder: Path, cell: str) -> bool:
    record = folder / "cells" / cell / "record.json"
    return record.is_file() and read_json(record)["status"] == "ok"


def _check_alone(folder: Path, workspace: Path) -> None:
    for other in workspace.parent.glob(f"{_WORKSPACE}*"):
        if other == workspace:
            continue
        host, _, process = other.name.rpartition("-")
        if host != workspace.name.rpartition("-")[0] or _is_running(int(process)):
            raise StorageError(
                f"Another sweep is writing to {folder}. Give another out=, or if that sweep "
                f"is no longer running, remove {other}."
            )
        shutil.rmtree(other, ignore_errors=True)


def _is_running(process: int) -> bool:
    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def clear_for_rerun(folder: Path, reusable: Mapping[str, str]) -> None:
    """Remove what an earlier run made, but for the results that `reusable` has by name and key."""
    if not (folder / "manifest.json").exists():
        return
    with writing(folder):
        for cell in read_manifest(folder)["cells"]:
            name, path = cell["name"], folder / "cells" / cell["name"]
            is_kept = reusable.get(name) == cell["key"] and _has_result(folder, name)
            if path.exists() and not is_kept:
                shutil.rmtree(path)
        for partial in folder.glob("cells/.partial-*"):
            shutil.rmtree(partial)
        for file in (*folder.glob("tables/**/*"), *folder.glob("figures/**/*")):
            if file.suffix in _GENERATED and file.is_file():
                file.unlink()
        for name in ("results.csv", "report.html", "calculator.html", COMPARISONS):
            (folder / name).unlink(missing_ok=True)
