"""From a resolved config to a cell's steps, and what their facts say about their pairing."""

import pkgutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any, get_args

from gridrun.config.keys import value_at
from gridrun.core.cell import Cell
from gridrun.core.errors import ConfigError, check_keys, require
from gridrun.core.plain import Json, grouped, substituted
from gridrun.core.step import Facts, Form, K, Step
from gridrun.core.study import study_kind, study_kinds
from gridrun.data.spec import NO_COLUMN, DatasetSpec

_FORM_IN_WORDS = {"answers": "the answers as they are", "groups": "groups of answers"}


def make_step(group: str, name: str, node: Any) -> Step:
    """Split an option's config into what builds it and the facts about it."""
    where = f"{group}={name}"
    if not isinstance(node, dict) or not isinstance(node.get("_target_"), str):
        raise ConfigError(
            f"{where} does not say what to build. Add a line such as "
            f'"_target_: sklearn.cluster.KMeans" to conf/{group}/{name}.yaml.'
        )
    config = {key: value for key, value in node.items() if key != "gridrun"}
    if group == "metric":
        config.setdefault("_partial_", True)
    return Step(group, name, config, read_facts(node, where))


def read_facts(node: Json, where: str) -> Facts:
    """Check and read an option's `gridrun:` block."""
    block = node.get("gridrun") or {}
    check_keys(f"gridrun in {where}", block, [field.name for field in fields(Facts)])
    # scikit-learn's way of asking for distances.
    facts: Json = {"input": ("distances",)} if node.get("metric") == "precomputed" else {}
    facts |= block
    for key, value in block.items():
        if key in ("input", "tasks", "given"):
            facts[key] = tuple(value) if isinstance(value, list) else (value,)
    stated = Facts(**facts)
    if set(stated.tasks) - set(study_kinds()):
        # A kind of study of the user's own is registered by the module of its algorithm.
        with suppress(ImportError, AttributeError, ValueError):
            pkgutil.resolve_name(str(node.get("_target_")))
    for key, values, allowed in (
        ("input", stated.input, get_args(Form)),
        ("output", (stated.output,), get_args(Form)),
        ("tasks", stated.tasks, tuple(study_kinds())),
        ("better", (stated.better,), ("higher", "lower")),
    ):
        for value in values:
            require(value in allowed, f"gridrun.{key} in {where}", value, " or ".join(allowed))
    return stated


def make_cell(config: Json, axes: Json, task: str) -> Cell:
    """Build a cell from its resolved config, and its axes, which name its options."""
    selection = config["selection"]
    cell = Cell(
        task=task,
        preprocessing=make_step("preprocessing", axes["preprocessing"], config["preprocessing"]),
        algo=make_step("algo", axes["algo"], config["algo"]),
        selection=make_step("selection", axes["selection"], selection) if selection else None,
        k=config.get("k"),
        seed=config.get("seed", 0),
        metrics=tuple(make_step("metric", *item) for item in config.get("metrics", {}).items()),
        options={section: config[section] for section in study_kind(task).sections},
        config=config if config.get("k") == "auto" else substituted(config, {K: config.get("k")}),
        axes=axes,
    )
    return replace(cell, skip=_reason_to_skip(cell))


def dataset_spec(config: Json, name: str, cells: Iterable[Cell]) -> DatasetSpec:
    """Check a dataset's config, and add the columns by which its cells group the rows."""
    keys = ((key, cell) for cell in cells for key in study_kind(cell.task).column_keys)
    named = ((value_at(cell.config, key), key) for key, cell in keys)
    groups = {str(column): key for column, key in named if column not in NO_COLUMN}
    return replace(DatasetSpec.from_config(config, name), groups=groups)


def dataset_specs(cells: Iterable[Cell]) -> dict[str, DatasetSpec]:
    """Return the dataset of each of some cells, by its name."""
    return {
        own[0].dataset: dataset_spec(own[0].config["dataset"], own[0].dataset, own)
        for own in grouped(cells, lambda cell: cell.dataset)
    }


def _reason_to_skip(cell: Cell) -> str:
    """Say why a cell's options cannot work together, or nothing."""
    for step in cell.steps:
        if not step.facts.serves(cell.task):
            own = f"{step.group}={step.name} is for {step.facts.tasks[0]}"
            return f"{own}, and {cell.algo.name} is for {cell.task}"
    given, taken = cell.preprocessing.facts.output, cell.algo.facts.input
    # Answers are at hand beside any features, and a classifier's groups can be made features.
    also = {"features": "answers", "groups": "features"}.get(given)
    if given in taken or also in taken:
        return ""
    needed, given_words = (_FORM_IN_WORDS.get(form, form) for form in (taken[0], given))
    return f"{cell.algo.name} takes {needed}, and {cell.preprocessing.name} gives {given_words}"
