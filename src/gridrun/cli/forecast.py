"""What `dry_run=true` prints."""

from gridrun.cli.terminal import say, show_tables
from gridrun.core.cell import Scalar
from gridrun.core.system.memory import in_words
from gridrun.core.words import counted
from gridrun.report.table import Heading, ReportTable
from gridrun.run.sweeper import Forecast
from gridrun.run.workers.bundles import shared_fit


def show_forecast(forecast: Forecast) -> None:
    """List the cells: which are cached, skipped or shared, and the memory that each needs."""
    bundles = {c.name: number for number, bundle in enumerate(forecast.bundles, 1) for c in bundle}
    first_with: dict[object, str] = {}
    rows: list[list[Scalar]] = []
    for cell in forecast.plan.cells:
        if cell.name not in bundles:
            rows.append([cell.name, f"skipped: {cell.skip}" if cell.skip else "cached", None, None])
            continue
        is_first = first_with.setdefault(shared_fit(cell), cell.name) == cell.name
        action = "to run" if is_first else "to run on a shared tree"
        rows.append([cell.name, action, bundles[cell.name], in_words(forecast.memory[cell.name])])
    headings = [Heading(label) for label in ("Cell", "Plan", "Bundle", "Memory")]
    notes = ["The cells of a bundle share a process, a representation and one pass of scoring."]
    show_tables([ReportTable("plan", "Dry run", headings, rows, notes if bundles else [])])
    for name, summary in forecast.summaries.items():
        say(f"{name}: {counted(summary['steps'][-1]['rows'], 'row')}.")
    skipped = sum(bool(cell.skip) for cell in forecast.plan.cells)
    cached = len(rows) - skipped - len(bundles)
    say(
        f"{counted(len(rows), 'cell')}: {len(bundles):,} to run, "
        f"{cached:,} cached, {skipped:,} skipped."
    )
    if bundles:
        needs = sorted(max(forecast.memory[c.name] for c in bundle) for bundle in forecast.bundles)
        peak = in_words(sum(needs[-forecast.jobs :]))
        say(f"Expected memory: about {peak} with jobs={forecast.jobs}, beside Python's own.")
