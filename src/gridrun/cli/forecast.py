"""What `--cfg` and `dry_run=true` print, in place of running a grid."""

from collections import ChainMap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from gridrun.cli.terminal import say, show_tables
from gridrun.config import hydra_api
from gridrun.config.options import Options
from gridrun.core.errors import ConfigError, suggest
from gridrun.core.plain import Scalar
from gridrun.core.system.memory import in_words
from gridrun.core.words import counted
from gridrun.report.table import ReportTable, headed
from gridrun.run.plan import make_plan
from gridrun.run.sweeper import Forecast
from gridrun.run.users_code import importable_from
from gridrun.run.workers.bundles import shared_fit


def show_forecast(forecast: Forecast) -> None:
    """List the cells: which are cached, skipped or shared, and the memory that each needs."""
    plan = forecast.plan
    bundles = {c.name: number for number, bundle in enumerate(forecast.bundles, 1) for c in bundle}
    memory = ChainMap(*(data.memory for data in forecast.datasets.values()))
    first_with: dict[object, str] = {}
    rows: list[list[Scalar]] = []
    for cell in plan.cells:
        if cell.name not in bundles:
            rows.append([cell.name, f"skipped: {cell.skip}" if cell.skip else "cached", None, None])
            continue
        is_first = first_with.setdefault(shared_fit(cell), cell.name) == cell.name
        action = "to run" if is_first else "to run on a shared tree"
        rows.append([cell.name, action, bundles[cell.name], in_words(memory[cell.name])])
    headings = headed("Cell", "Plan", "Bundle", "Memory")
    notes = ["The cells of a bundle share a process, a representation and one pass of scoring."]
    show_tables([ReportTable("plan", "Dry run", headings, rows, notes if bundles else [])])
    for name, data in forecast.datasets.items():
        say(f"{name}: {counted(data.summary.steps[-1].rows, 'row')}.")
    skipped = sum(bool(cell.skip) for cell in plan.cells)
    cached = len(rows) - skipped - len(bundles)
    counts = f"{len(bundles):,} to run, {cached:,} cached, {skipped:,} skipped"
    say(f"{counted(len(rows), 'cell')}: {counts}.")
    if bundles:
        needs = sorted(max(memory[c.name] for c in bundle) for bundle in forecast.bundles)
        peak = in_words(sum(needs[-forecast.jobs :]))
        say(f"Expected memory: about {peak} with jobs={forecast.jobs}, beside Python's own.")


def config_text(arguments: Sequence[str], options: Options, part: str, package: str | None) -> str:
    """Return each cell's resolved config as a YAML document, and Hydra's own if asked."""
    with importable_from(Path.cwd()):
        plan = make_plan(arguments, options)
    documents: dict[str, Any] = {}
    if part != "job":
        documents["Hydra"] = {"hydra": hydra_api.own_config(plan.hydra)}
    if part != "hydra":
        documents |= {cell.name: cell.config for cell in plan.cells}
    for key in package.split(".") if package else ():
        known = [name for node in documents.values() if isinstance(node, dict) for name in node]
        if key not in known:
            raise ConfigError(f'There is no key "{key}" (--package).{suggest(key, known)}')
        documents = {name: node[key] for name, node in documents.items() if key in node}
    return "---\n".join(
        f"# {name}\n{yaml.safe_dump(node, allow_unicode=True, sort_keys=False)}"
        for name, node in documents.items()
    )
