"""The user's own code: which modules a step runs, and getting them to a worker as they are now."""

import ast
import importlib
import importlib.util
import pickle
import pkgutil
import re
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import Any

from gridrun.core.cell import Cell
from gridrun.core.errors import ConfigError
from gridrun.core.plain import map_texts
from gridrun.core.step import Step
from gridrun.core.study import StudyKind, register, study_kind, study_kinds
from gridrun.store.cache import digest, file_digest

_LIBRARY_FOLDERS = ("site-packages", "dist-packages")
DOTTED_NAME = re.compile(r"[^\W\d]\w*([.:]\w+)+")

# In a worker, the user's modules that it reads from their source.
_from_source: set[str] = set()


@contextmanager
def importable_from(folder: Path) -> Iterator[None]:
    """Let `_target_` name a module in a folder, whichever way gridrun was started."""
    sys.path.append(str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def library_names(names: Sequence[str]) -> list[str]:
    """Return the names that are not of the user's own code, which only a worker may run."""
    own = users_modules(names)
    return [name for name in names if top_module(name) not in own]


def import_quietly(names: Iterable[str]) -> None:
    """Import what some targets name. Building their steps reports what is wrong with them."""
    for name in names:
        with suppress(Exception):
            pkgutil.resolve_name(name)


def dotted_names(steps: Iterable[Step]) -> tuple[str, ...]:
    """Return every text of some steps that could name code: a `_target_`, or a parameter."""
    texts: list[str] = []
    map_texts([dict(step.config) for step in steps], texts.append)
    return tuple(filter(DOTTED_NAME.fullmatch, dict.fromkeys(texts)))


def code_names(cells: Sequence[Cell]) -> tuple[str, ...]:
    runners = dict.fromkeys(study_kind(cell.task).runner for cell in cells)
    return (*runners, *dotted_names(step for cell in cells for step in cell.steps))


def top_module(name: str) -> str:
    return re.split("[.:]", name)[0]


def users_modules(names: Iterable[str]) -> dict[str, str]:
    """Fingerprint the user's top-level modules among some names, and those that they import.

    Nothing is imported, since that would run the user's code in the sweep's own process.
    """
    waiting = list(map(top_module, names))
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
    found = ([place] if place.is_file() else sorted(place.rglob("*.py")) for place in own)
    return [file for files in found for file in files]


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


@dataclass(frozen=True)
class UsersCode:
    """What a worker needs to run the user's own code as it is now."""

    modules: Sequence[str]
    # What was defined in a script or a notebook, pickled by name; or why it could not be.
    from_main: Mapping[str, bytes | str]
    studies: Sequence[StudyKind]

    @classmethod
    def of(cls, names: Sequence[str]) -> "UsersCode":
        in_main = (re.split("[.:]", name)[1] for name in names if top_module(name) == "__main__")
        defined = vars(sys.modules["__main__"])
        pickled = {name: _pickled(defined[name]) for name in in_main if name in defined}
        modules = [name for name in users_modules(names) if name != "__main__"]
        return cls(modules, pickled, list(study_kinds().values()))

    def install(self) -> None:
        """Make it what this worker imports. A fork may have an older version of a module."""
        for kind in self.studies:
            register(kind)
        if new := set(self.modules) - _from_source:
            if not _from_source:
                sys.meta_path.insert(0, _SourceFinder())
            _from_source.update(new)
            for name in [name for name in sys.modules if top_module(name) in new]:
                del sys.modules[name]
        defined = vars(sys.modules["__main__"])
        for name, pickled in self.from_main.items():
            if name in defined:
                continue
            if isinstance(pickled, str):
                raise ConfigError(
                    f"__main__.{name} cannot be sent to a worker ({pickled}). Put it in a module."
                )
            defined[name] = pickle.loads(pickled)


def _pickled(value: object) -> bytes | str:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        return str(error)


class _SourceLoader(SourceFileLoader):
    """Ignores bytecode, which is trusted by size and second: a quick edit changes neither."""

    def get_code(self, fullname: str) -> Any:
        return self.source_to_code(self.get_data(self.path), self.path)


class _SourceFinder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if top_module(name) in _from_source else None
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SourceLoader(name, spec.origin)
        return spec
