"""`gridrun report DIR`: rebuild a sweep's tables, figures and page from its folder alone."""

from collections.abc import Sequence
from pathlib import Path

from gridrun.cli.main import command_parser
from gridrun.cli.terminal import say, short, show_tables
from gridrun.errors import StorageError
from gridrun.grid.aggregate import aggregate
from gridrun.report.build import write_outputs
from gridrun.store.cache import Cache
from gridrun.store.folder import open_folder, read_manifest


def run(arguments: Sequence[str]) -> int:
    """Describe the leading cells, and any that are named."""
    parser = command_parser("report")
    parser.add_argument("folder", type=Path, help="a sweep's folder")
    parser.add_argument("cells", nargs="*", metavar="CELL", help="further cells to describe")
    parser.add_argument("--cell", action="append", default=[], help="the same as a CELL")
    flags = parser.parse_intermixed_args(arguments)
    path, cache = flags.folder.expanduser(), Cache.default(reads=False)
    read_manifest(path)
    if not (path / "cells").is_dir():
        raise StorageError(f"{path} has no cells/, from which the tables are made. Run the sweep.")
    # A sweep that was killed has its records and no results.
    folder = open_folder(path) if (path / "results.csv").exists() else aggregate(path, cache)
    named = [folder.cell(Path(name).name) for name in (*flags.cells, *flags.cell)]
    for cell in named:
        if cell.status != "ok":
            raise StorageError(
                f"{cell.name} has nothing to draw; it is {cell.status}: {cell.reason}"
            )
    for cell in folder.cells:
        if cell.status == "ok" and not (cell.path / "details.json").is_file():
            raise StorageError(f"{cell.path} is missing or incomplete. Run the sweep again.")
    try:
        tables = write_outputs(folder, page=True, cache=cache, also=named, pdf=True)
    except KeyError as error:
        raise StorageError(f"{path} is damaged: its cells lack {error}. Run it again.") from None
    show_tables(table for table in tables if table.headline)
    say(f"Report: {short(path / 'report.html')}", "bold")
    return 0
