"""`gridrun report DIR`: rebuild a sweep's tables, figures and page from its folder alone."""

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
    flags = parser.parse_intermixed_args(arguments)
    path = flags.folder.expanduser()
    names = [Path(name).name for name in (*flags.cells, *flags.cell)]
    document, kept = rebuild_report(path, names)
    show_tables(document.headlines)
    show_kept(kept)
    say(f"Report: {short(path / 'report.html')}", "bold")
    return 0
