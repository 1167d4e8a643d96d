"""`gridrun report DIR`: rebuild a sweep's tables, figures and page from its folder alone."""

import csv
from collections.abc import Sequence
from pathlib import Path

from gridrun.cli.main import command_parser
from gridrun.cli.terminal import say, short, show_kept, show_tables
from gridrun.run.saved.rebuild import rebuild_report


def run(arguments: Sequence[str]) -> int:
    """Describe the leading cells, and any that are named."""
    parser = command_parser("report")
    parser.add_argument("folder", type=Path, help="a sweep's folder")
    parser.add_argument("cells", nargs="*", metavar="CELL", help="further cells to describe")
    parser.add_argument("--cell", action="append", default=[], help="the same as a CELL")
    parser.add_argument(
        "--names",
        nargs="+",
        metavar="A,B",
        help="your names for the clusters of CELL, or of the recommended cell, the largest first",
    )
    flags = parser.parse_intermixed_args(arguments)
    path = flags.folder.expanduser()
    cells = [Path(name).name for name in (*flags.cells, *flags.cell)]
    # One argument is a list, in which a name with a comma needs double quotes.
    names = flags.names
    if names and len(names) == 1:
        names = [name.strip() for name in next(csv.reader(names, skipinitialspace=True), [])]
    document, kept = rebuild_report(path, cells, names)
    show_tables(document.headlines)
    show_kept(kept)
    say(f"Report: {short(path / 'report.html')}", "bold")
    say(f"For Word and Excel: {short(path / 'report.docx')}, {short(path / 'tables.xlsx')}")
    return 0
