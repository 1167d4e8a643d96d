"""Results kept by the content that decides them, so that running again is how one resumes."""

import hashlib
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from gridrun.store.files import ignore_in_git, json_bytes, long_path, replace_file, writing

T = TypeVar("T")

_ENTRY = re.compile(r"[0-9a-f]{64}\.zip|\.partial-[0-9a-f]{12}")
_WAY_OUT = "Free some space, point GRIDRUN_CACHE at another folder, or give cache=false."


def digest(value: Any) -> str:
    """Fingerprint plain data."""
    return hashlib.sha256(json.dumps(value, default=repr).encode()).hexdigest()


def key_in_group(key: str, group: str) -> str:
    """Return a cell's key within a group of `by`, from which `key_of_whole` can tell the cell."""
    return key_of_whole(key) + digest(group)[: len(key) // 2]


def key_of_whole(key: str) -> str:
    """Return what a cell's key has in common with those of the same cell in any group."""
    return key[: len(key) // 2]


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@dataclass(frozen=True)
class Cache:
    """A folder of zip files, one for each key. Each appears whole, so sweeps can share it."""

    folder: Path
    reads: bool = True
    writes: bool = True

    @classmethod
    def default(cls, *, reads: bool = True, writes: bool = True) -> "Cache":
        """Return the cache at $GRIDRUN_CACHE, or else in the working directory."""
        folder = Path(os.environ.get("GRIDRUN_CACHE") or ".gridrun-cache")
        folder = long_path(folder.expanduser())
        if (folder / ".gitignore").is_file() and not ignore_in_git(folder):
            # The entries hold ids, and the user's own rules may let git see them.
            folder /= ".gridrun-cache"
        return cls(folder, reads, reads and writes)

    def get(self, key: str) -> dict[str, bytes] | None:
        """Return the files kept under a key. A damaged entry fails its checksum, and is a miss."""
        if not self.reads:
            return None
        try:
            with zipfile.ZipFile(self.folder / f"{key}.zip") as entry:
                files = {name: entry.read(name) for name in entry.namelist()}
                return files if entry.comment == _seal(files) else None
        except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
            return None

    def put(self, key: str, files: Mapping[str, bytes]) -> None:
        if not self.writes:
            return
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as entry:
            entry.comment = _seal(files)
            for name, data in files.items():
                entry.writestr(name, data)
        with writing(self.folder, _WAY_OUT):
            ignore_in_git(self.folder)
            try:
                replace_file(self.folder / f"{key}.zip", content.getvalue())
            except PermissionError:
                # Windows replaces no file that another sweep is reading, and that one will do.
                if self.get(key) is None:
                    raise

    def recall(self, identity: Any) -> Any | None:
        files = self.get(digest(identity))
        return json.loads(files["value.json"]) if files else None

    def keep(self, identity: Any, value: Any) -> None:
        self.put(digest(identity), {"value.json": json_bytes(value)})

    def remember(self, identity: Any, compute: Callable[[], T]) -> T:
        """Return the plain data kept for an identity, computing and keeping it if need be."""
        value: T | None = self.recall(identity)
        if value is None:
            self.keep(identity, value := compute())
        return value

    def entries(self) -> list[Path]:
        """Return the cache's own files, and no others that share its folder."""
        return [file for file in self.folder.glob("*") if _ENTRY.fullmatch(file.name)]

    def clear(self) -> None:
        with writing(self.folder, "Check its permissions."):
            for file in self.entries():
                file.unlink(missing_ok=True)


def _seal(files: Mapping[str, bytes]) -> bytes:
    """Checksums cover each file's bytes; this covers the list of files."""
    return digest(list(files)).encode()
