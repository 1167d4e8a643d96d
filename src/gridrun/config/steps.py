"""From a resolved config to a cell's steps, and what their facts say about their pairing."""

from dataclasses import fields
from typing import Any, get_args

from gridrun.core.cell import Cell, Json
from gridrun.core.errors import ConfigError, suggest
from gridrun.core.step import Facts, Form, Step, Task
from gridrun.core.validation import require

# The config sections that each task reads.
SECTIONS: dict[Task, tuple[str, ...]] = {
    "clustering": ("stability", "profile"),
    "classification": ("sampling",),
}
_FORM_IN_WORDS = {
    "answers": "the answers as they are",
    "features": "features",
    "distances": "distances",
    "groups": "groups of answers",
}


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
    require(isinstance(block, dict), f"gridrun in {where}", block, "a mapping")
    known = [field.name for field in fields(Facts)]
    # scikit-learn's way of asking for distances.
    facts: Json = {"input": ("distances",)} if node.get("metric") == "precomputed" else {}
    facts |= block
    for key, value in block.items():
        if key not in known:
            raise ConfigError(f'{where} has an unknown fact "gridrun.{key}".{suggest(key, known)}')
        if key in ("input", "tasks", "given"):
            facts[key] = tuple(value) if isinstance(value, list) else (value,)
    stated = Facts(**facts)
    for key, values, allowed in (
        ("input", stated.input, get_args(Form)),
        ("output", (stated.output,), get_args(Form)),
        ("tasks", stated.tasks, get_args(Task)),
        ("better", (stated.better,), ("higher", "lower")),
    ):
        for value in values:
            require(value in allowed, f"gridrun.{key} in {where}", value, " or ".join(allowed))
    return stated


def make_cell(config: Json, names: Json, task: Task) -> Cell:
    """Build a cell from its resolved config and the names of its options."""
    selection = config["selection"]
    return Cell(
        task=task,
        preprocessing=make_step("preprocessing", names["preprocessing"], config["preprocessing"]),
        algo=make_step("algo", names["algo"], config["algo"]),
        selection=make_step("selection", names["selection"], selection) if selection else None,
        k=config.get("k"),
        seed=config.get("seed", 0),
        metrics=tuple(make_step("metric", *item) for item in config.get("metrics", {}).items()),
        options={section: config[section] for section in SECTIONS[task]},
    )


def steps_of(cell: Cell) -> list[Step]:
    """Return every step that a cell builds."""
    return [step for step in (cell.preprocessing, cell.selection, cell.algo, *cell.metrics) if step]


def reason_to_skip(cell: Cell) -> str:
    """Say why a cell's options cannot work together, or nothing."""
    for step in steps_of(cell):
        if cell.task not in step.facts.tasks:
            return (
                f"{step.group}={step.name} is for {step.facts.tasks[0]}, "
                f"and {cell.algo.name} is for {cell.task}"
            )
    given, taken = cell.preprocessing.facts.output, cell.algo.facts.input
    # Answers are at hand beside any features, and a classifier's groups can be made features.
    also = {"features": "answers", "groups": "features"}.get(given)
    if given in taken or also in taken:
        return ""
    return (
        f"{cell.algo.name} takes {_FORM_IN_WORDS[taken[0]]}, "
        f"and {cell.preprocessing.name} gives {_FORM_IN_WORDS[given]}"
    )
