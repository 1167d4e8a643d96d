"""`gridrun [-m] key=value ...`: run a grid."""

import argparse
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gridrun.cli.main import Parser
from gridrun.cli.streams import print_document
from gridrun.config.options import Options
from gridrun.core.words import counted

if TYPE_CHECKING:
    from gridrun.run.draft import SweepEnd

_FOR_HYDRA = {"--hydra-help", "--info", "-i", "--shell-completion", "-sc"}


def run(arguments: Sequence[str]) -> int:
    """Run a grid, or answer a question about it."""
    if _FOR_HYDRA.intersection(arguments):
        from gridrun.config.hydra_api import answer_as_hydra

        answer_as_hydra(Options(), arguments)
        return 0
    flags = _parser().parse_intermixed_args(arguments)
    options = Options(flags.config_dir)
    if flags.help or flags.version:
        from gridrun.cli.help import help_text, version

        print(help_text(options) if flags.help else version())
        return 0
    if flags.cfg:
        from gridrun.cli.forecast import config_text

        print_document(config_text(flags.overrides, options, flags.cfg, flags.package))
        return 0
    return _sweep(flags.overrides, options, flags.multirun)


def _parser() -> argparse.ArgumentParser:
    parser = Parser("gridrun", add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--config-dir", "-cd", action="append", default=[])
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--help", "-h", action="store_true")
    parser.add_argument("--version", action="store_true")
    # Hydra's habits. Every run is a grid, and --cfg always resolves.
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--run", "-r", "--resolve", action="store_true")
    return parser


def _sweep(overrides: Sequence[str], options: Options, multirun: bool) -> int:
    from gridrun.cli.terminal import progress_bar
    from gridrun.run.sweeper import forecast_sweep, planned_sweep, run_sweep

    with planned_sweep(overrides, options, multirun) as plan:
        if plan.settings.dry_run:
            from gridrun.cli.forecast import show_forecast

            show_forecast(forecast_sweep(plan))
            return 0
        outcome = run_sweep(plan, progress_bar)
    show_outcome(outcome)
    if outcome.stopped:
        return 128 + outcome.stopped.signal_number
    failed = any(cell.status == "failed" for cell in outcome.folder.cells)
    return int(failed or not outcome.is_published)


def show_outcome(outcome: "SweepEnd") -> None:
    from gridrun.cli.terminal import say, short, show_kept, show_tables
    from gridrun.run.aggregate import NOT_RUN
    from gridrun.store.checksums import read_checksums

    folder = outcome.folder
    show_tables(outcome.document.headlines)
    for warning in outcome.document.warnings:
        say(f"Warning: {warning}", "bold yellow")
    statuses = Counter("not run" if c.reason == NOT_RUN else c.status for c in folder.cells)
    parts = [f"{number:,} {status}" for status, number in statuses.items()]
    parts += [f"{outcome.cached:,} from the cache"] if outcome.cached else []
    say(f"{counted(len(folder.cells), 'cell')}: {', '.join(parts)}.")
    if outcome.is_published:
        if tracebacks := sorted(folder.path.glob("cells/*/traceback.txt")):
            say(f"Traceback: {short(tracebacks[0])}")
        show_kept(outcome.kept)
        say(f"Results: {short(folder.path)}", "bold")
        for label, name in (("Report", "report.html"), ("Calculator", "calculator.html")):
            if name in read_checksums(folder.path):
                say(f"{label}: {short(folder.path / name)}")
    else:
        say(f"{short(folder.path)} keeps its earlier results, since these are not whole.", "bold")
    if outcome.stopped:
        say("Stopped early. Run the same command again to resume from the cache.", "bold yellow")
