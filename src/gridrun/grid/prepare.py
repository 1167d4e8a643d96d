"""Between the plan and the launch: each cell's key, the tables, and the last checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gridrun.cell import Json
from gridrun.grid import code
from gridrun.grid.checks import STUDIES, check_cells, preload
from gridrun.grid.inputs import Source, cell_key, read_source
from gridrun.grid.orders import Assignment
from gridrun.grid.plan import Plan, PlannedCell
from gridrun.grid.steps import steps_of
from gridrun.processes import FORKS, Call


@dataclass(frozen=True)
class Prepared:
    """A dataset, ready for its cells."""

    summary: Json
    schema: Json
    # Written only if some cell is to run.
    table_file: Path
    # The bytes that each such cell needs, on a dry run.
    memory: dict[str, int]


def assign_keys(plan: Plan, sources: dict[str, Source]) -> dict[str, Assignment]:
    """Return each cell with its key, by name."""
    modules: dict[tuple[str, ...], dict[str, str]] = {}
    assignments = {}
    for planned in plan.cells:
        steps = steps_of(planned.cell)
        named = code.step_targets(steps)
        if named not in modules:
            modules[named] = code.users_modules(steps)
        key = cell_key(planned, sources[planned.dataset], modules[named])
        assignments[planned.name] = Assignment(
            planned.name, key, planned.cell, planned.config, modules[named]
        )
    return assignments


def prepare(
    plan: Plan, name: str, source: Source, to_run: Sequence[PlannedCell], table_file: Path
) -> Prepared:
    """Read a dataset and check the cells that will run on it, unless the cache has them all."""
    cells = {planned.name: planned.cell for planned in to_run if planned.dataset == name}
    identity = ["dataset", name, source.identity(source.external), source.external]
    if not cells and (known := plan.cache.recall(identity)):
        return Prepared(known["summary"], known["schema"], table_file, {})
    steps = [step for cell in cells.values() for step in steps_of(cell)]
    # In a child, so that reading and importing overlap and the reader's memory is given back.
    with Call(f"reading {name}", read_source, source, table_file) as reading:
        if FORKS:
            preload(steps, *{STUDIES[cell.task] for cell in cells.values()})
        read = reading.result()
    arguments = (list(cells.values()), table_file, code.users_modules(steps), plan.settings.dry_run)
    with Call(f"checking the cells of {name}", check_cells, *arguments) as checking:
        memory = checking.result()
    plan.cache.keep(identity, read)
    return Prepared(
        read["summary"], read["schema"], table_file, dict(zip(cells, memory, strict=True))
    )
