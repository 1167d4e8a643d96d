"""Trying each option once, in a child, so that a mistake stops the sweep before it starts."""

import inspect
import pickle
import pkgutil
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridrun.config.steps import steps_of
from gridrun.core.cell import Cell, Study
from gridrun.core.errors import ConfigError, GridrunError, Skipped, suggest
from gridrun.core.step import Step, Task
from gridrun.core.system.processes import Child, can_fork
from gridrun.run import fingerprints
from gridrun.run.users_code import UsersCode, import_quietly, library_targets, users_modules
from gridrun.store.cache import Cache

if TYPE_CHECKING:
    from gridrun.data.table import Table

STUDIES: dict[Task, str] = {
    "clustering": "gridrun.clustering.study.ClusteringStudy",
    "classification": "gridrun.classification.study.ClassificationStudy",
}
_WAYS_TO_FIT = ("fit", "fit_predict", "fit_transform")


def make_study(task: Task, table: "Table", threads: int) -> Study[Any]:
    """Return a task's study of a table, importing only that task's code."""
    study: Study[Any] = pkgutil.resolve_name(STUDIES[task])(table, threads)
    return study


def open_study(task: Task, table_file: Path, threads: int) -> Study[Any]:
    """Return a task's study of a table that this sweep pickled."""
    with table_file.open("rb") as stream:
        return make_study(task, pickle.load(stream), threads)


def task_of(algo: Step, cache: Cache) -> Task:
    """Say whether an algorithm that does not state it clusters or classifies."""
    modules = users_modules([algo])

    def ask() -> Task:
        fork = can_fork()
        if fork:
            import_quietly(["sklearn.base", *library_targets([algo])])
        with Child(fork=fork) as child:
            child.start(_task_of, algo, UsersCode.of([algo]))
            return child.result(f"building algo={algo.name}")  # type: ignore[no-any-return]

    return cache.remember(["task", algo.key, modules, fingerprints.environment_digest()], ask)


def _task_of(algo: Step, users_code: UsersCode) -> Task:
    from sklearn.base import is_classifier

    users_code.install()
    estimator = _built(algo, k=2)
    classifies = hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    return "classification" if classifies else "clustering"


def check_cells(cells: Sequence[Cell], table_file: Path, users_code: UsersCode) -> list[int]:
    """Build each distinct step and check each cell. Return the bytes that each needs."""
    users_code.install()
    steps = {(step.group, step.key): (step, cell) for cell in cells for step in steps_of(cell)}
    for step, cell in steps.values():
        _built(step, cell.k if isinstance(cell.k, int) else 2)
    tasks = dict.fromkeys(cell.task for cell in cells)
    studies = {task: open_study(task, table_file, 1) for task in tasks}
    for cell in cells:
        # Running it records the skip.
        with suppress(Skipped):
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
    for child in (
        node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    ):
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
