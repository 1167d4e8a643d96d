"""What `dry_run=true` prints."""

from gridrun.cli.terminal import say, show_tables
from gridrun.core.plain import Scalar
from gridrun.core.system.memory import in_words
from gridrun.core.words import counted
from gridrun.report.table import ReportTable, headed
from gridrun.run.plan import Plan
from gridrun.run.sweeper import Forecast
from gridrun.run.workers.bundles import shared_fit


def show_forecast(plan: Plan, forecast: Forecast) -> None:
    """List the cells: which are cached, skipped or shared, and the memory that each needs."""
    bundles = {c.name: number for number, bundle in enumerate(forecast.bundles, 1) for c in bundle}
    memory = {
        name: size for data in forecast.datasets.values() for name, size in data.memory.items()
    }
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
    say(
        f"{counted(len(rows), 'cell')}: {len(bundles):,} to run, "
        f"{cached:,} cached, {skipped:,} skipped."
    )
    if bundles:
        needs = sorted(max(memory[c.name] for c in bundle) for bundle in forecast.bundles)
        peak = in_words(sum(needs[-forecast.jobs :]))
        say(f"Expected memory: about {peak} with jobs={forecast.jobs}, beside Python's own.")
