"""Trying each option once, in a child, so that a mistake stops the sweep before it starts."""

import functools
import inspect
import pickle
import pkgutil
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridrun.core.cell import Cell
from gridrun.core.errors import ConfigError, GridrunError, suggest
from gridrun.core.step import Step
from gridrun.core.study import Study, study_kind, study_kinds
from gridrun.core.system.processes import Child, can_fork
from gridrun.run import fingerprints
from gridrun.run.users_code import (
    UsersCode,
    dotted_names,
    import_quietly,
    library_names,
    users_modules,
)
from gridrun.store.cache import Cache

if TYPE_CHECKING:
    from gridrun.data.table import Table

_WAYS_TO_FIT = ("fit", "fit_predict", "fit_transform")


def make_study(task: str, table: "Table", threads: int) -> Study[Any]:
    """Return a task's study of a table, importing only that task's code."""
    study: Study[Any] = pkgutil.resolve_name(study_kind(task).runner)(table, threads)
    return study


@functools.lru_cache(maxsize=1)
def open_study(task: str, table_file: Path, threads: int) -> Study[Any]:
    """Return a task's study of a table that this sweep pickled.

    A worker keeps its last one, since its next bundle is likely to need the same coded answers.
    """
    with table_file.open("rb") as stream:
        return make_study(task, pickle.load(stream), threads)


def task_of(algo: Step, cache: Cache) -> str:
    """Return the kind of study of an algorithm that does not state it."""
    names = dotted_names([algo])

    def ask() -> str:
        fork = can_fork()
        if fork:
            import_quietly(["sklearn.base", *library_names(names)])
        with Child(fork=fork) as child:
            child.start(_estimator_type, algo, UsersCode.of(names))
            return str(child.result(f"building algo={algo.name}"))

    identity = ["type", algo.key, users_modules(names), fingerprints.environment_digest()]
    found, kinds = cache.remember(identity, ask), study_kinds()
    # A class that is none of scikit-learn's types is of the first kind.
    return next((name for name in kinds if kinds[name].estimator_type == found), next(iter(kinds)))


def _estimator_type(algo: Step, users_code: UsersCode) -> str | None:
    from sklearn.utils import get_tags

    users_code.install()
    estimator = _built(algo, k=2)
    return get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None


def check_cells(cells: Sequence[Cell], table_file: Path, users_code: UsersCode) -> list[int]:
    """Build each distinct step and check each cell. Return the bytes that each needs."""
    users_code.install()
    steps = {(step.group, step.key): (step, cell) for cell in cells for step in cell.steps}
    for step, cell in steps.values():
        _built(step, cell.k if isinstance(cell.k, int) else 2)
    tasks = dict.fromkeys(cell.task for cell in cells)
    studies = {task: open_study(task, table_file, 1) for task in tasks}
    for cell in cells:
        # Running it records the skip.
        with suppress(*cell.reasons_to_skip):
            studies[cell.task].check(cell)
    return [studies[cell.task].memory(cell) for cell in cells]


def _built(step: Step, k: int) -> Any:
    where = f"{step.group}={step.name}"
    try:
        _check_parameter_names(dict(step.config), where)
        built = step.build(k=k)
        # scikit-learn checks values only in `fit`, by this method.
        if hasattr(built, "_parameter_constraints"):
            built._validate_params()
    except GridrunError:
        raise
    except Exception as error:
        raise ConfigError(f"{where} cannot be built: {type(error).__name__}: {error}") from None
    if step.group != "metric" and not any(hasattr(built, name) for name in _WAYS_TO_FIT):
        raise ConfigError(f"{where}: {step.config['_target_']} has no fit method.")
    return built


def _check_parameter_names(node: Any, where: str) -> None:
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            _check_parameter_names(child, where)
    if not isinstance(node, dict) or "_target_" not in node:
        return
    name = node["_target_"]
    target = _target(name, where)
    try:
        parameters = inspect.signature(target).parameters
    except ValueError:
        # Python's own classes, such as the tuples of a Pipeline, state no parameters.
        return
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    for key in node:
        if key not in parameters and not re.fullmatch(r"_(target|args|partial|convert)_", key):
            raise ConfigError(
                f'{where}: {name} has no parameter "{key}".{suggest(key, parameters)}'
            )


def _target(name: str, where: str) -> Any:
    module, _, attribute = name.rpartition(".")
    try:
        return pkgutil.resolve_name(name)
    except AttributeError:
        # An error inside the module looks like a missing name, until it is imported by itself.
        nearest = suggest(attribute, dir(__import__(module, fromlist=["_"])))
        raise ConfigError(f'{where}: {module} has no "{attribute}" (_target_).{nearest}') from None
