"""Fingerprints of the code that a cell's results depend on: ours, Python and the libraries."""

import functools
import os
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from gridrun.store.cache import digest, file_digest

_PACKAGE = Path(__file__).resolve().parents[1]
# These only show results, so rewording them should not empty the cache.
_PRESENTATION = ("report/", "cli/", "api.py")


def installed_libraries() -> dict[str, str]:
    """Return the version of every installed library, read from the names of their folders."""
    versions: dict[str, str] = {}
    for entry in sys.path:
        with suppress(OSError):
            for name in sorted(os.listdir(entry or ".")):  # noqa: PTH208
                if name.endswith(".dist-info"):
                    library, _, version = name.removesuffix(".dist-info").rpartition("-")
                    versions.setdefault(library.lower().replace("_", "-"), version)
    return versions


@functools.cache
def source_digests() -> dict[str, str]:
    """Fingerprint each file of gridrun's source, as this process first saw it."""
    files = sorted(_PACKAGE.rglob("*.py"))
    return {file.relative_to(_PACKAGE).as_posix(): file_digest(file) for file in files}


@functools.cache
def environment_digest() -> str:
    """Fingerprint gridrun's computing code, Python and the libraries."""
    libraries = sorted(installed_libraries().items())
    computing = [item for item in source_digests().items() if not item[0].startswith(_PRESENTATION)]
    return digest([computing, sys.version, sysconfig.get_platform(), libraries])
