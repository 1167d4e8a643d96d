"""Which code a cell's results depend on: ours, the libraries', and the user's own."""

import ast
import functools
import importlib
import importlib.util
import os
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from gridrun.adapter import Step
from gridrun.store.cache import digest, file_digest

_PACKAGE = Path(__file__).resolve().parents[1]
_LIBRARY_FOLDERS = ("site-packages", "dist-packages")


@contextmanager
def importable_from(folder: Path) -> Iterator[None]:
    """Let `_target_` name a module in a folder, whichever way gridrun was started."""
    sys.path.append(str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))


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
def source_digest() -> str:
    """Fingerprint gridrun's source, as this process first saw it."""
    files = sorted(_PACKAGE.rglob("*.py"))
    return digest([(file.relative_to(_PACKAGE).as_posix(), file_digest(file)) for file in files])


@functools.cache
def environment_digest() -> str:
    """Fingerprint gridrun, Python and the libraries, as this process first saw them."""
    libraries = sorted(installed_libraries().items())
    return digest([source_digest(), sys.version, sysconfig.get_platform(), libraries])


def targets(node: Any) -> Iterator[str]:
    """Yield every `_target_` in a config."""
    if isinstance(node, dict):
        if isinstance(target := node.get("_target_"), str):
            yield target
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from targets(child)


def step_targets(steps: Iterable[Step]) -> tuple[str, ...]:
    """Return each `_target_` of some steps, once."""
    return tuple(dict.fromkeys(name for step in steps for name in targets(dict(step.config))))


def users_modules(steps: Iterable[Step]) -> dict[str, str]:
    """Fingerprint the user's top-level modules that the steps name, and those that these import.

    Nothing is imported, since that would run the user's code in the sweep's own process.
    """
    waiting = [target.partition(".")[0] for target in step_targets(steps)]
    found: dict[str, str] = {}
    while waiting:
        name = waiting.pop()
        if name == "__main__":
            # Code typed in a notebook has no file, so nothing can show that it is unchanged.
            found[name] = uuid.uuid4().hex
        elif name not in found and (files := _own_files(name)):
            found[name] = digest([file_digest(file) for file in files])
            waiting += [imported for file in files for imported in _imports(file)]
    return found


def _own_files(module: str) -> list[Path]:
    """Return the source of a top-level module, unless it is ours, Python's or a library's."""
    if not module or module == "gridrun" or module in sys.stdlib_module_names:
        return []
    spec = PathFinder.find_spec(module)
    with suppress(ValueError):
        spec = spec or importlib.util.find_spec(module)
    if spec is None:
        return []
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    own = [place for place in places if place.parent.name not in _LIBRARY_FOLDERS and place.name]
    return [
        file
        for place in own
        for file in ([place] if place.is_file() else sorted(place.rglob("*.py")))
    ]


def _imports(file: Path) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def reload_on_import(modules: Iterable[str]) -> None:
    """Have this child import the user's modules from their source as it is now."""
    stale = set(modules) - {"__main__"}
    for name in [name for name in sys.modules if name.partition(".")[0] in stale]:
        del sys.modules[name]
    if stale:
        # Bytecode is trusted by size and second, which a quick edit can leave as they were.
        sys.meta_path.insert(0, _FromSource(stale))


class _FromSource:
    def __init__(self, modules: set[str]) -> None:
        self._modules = modules

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        spec = name.partition(".")[0] in self._modules and PathFinder.find_spec(name, path)
        if spec and spec.cached and spec.cached != spec.origin:
            with suppress(OSError):
                Path(spec.cached).unlink()
