"""`gridrun diff A B`: compare two sweeps."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gridrun.cli.main import command_parser
from gridrun.cli.streams import print_document
from gridrun.cli.terminal import say, show_tables
from gridrun.core.errors import ConfigError
from gridrun.report.diff import Tolerance, compare
from gridrun.report.render.text import to_markdown
from gridrun.report.table import ReportTable
from gridrun.run.saved.agreement import label_agreement
from gridrun.store.folder import SweepFolder, open_folder

TERMINAL_ROWS = 40


def run(arguments: Sequence[str]) -> int:
    """Return 1 if the sweeps differ."""
    parser = command_parser("diff")
    parser.add_argument("a", type=Path, metavar="A", help="a sweep's folder")
    parser.add_argument("b", type=Path, metavar="B", help="the sweep to compare with it")
    for name, kind in (("rtol", "relative"), ("atol", "absolute")):
        usual = getattr(Tolerance, name)
        about = f"{kind} tolerance ({usual:g})"
        parser.add_argument(f"--{name}", type=float, default=usual, help=about)
    parser.add_argument("--markdown", action="store_true", help="print every line, as Markdown")
    flags = parser.parse_args(arguments)
    if not (flags.rtol >= 0 and flags.atol >= 0):
        raise ConfigError("--rtol and --atol must be numbers from 0.")
    a, b = (open_folder(path.expanduser()) for path in (flags.a, flags.b))
    return show_difference(a, b, Tolerance(flags.rtol, flags.atol), flags.markdown)


def show_difference(a: SweepFolder, b: SweepFolder, tolerance: Tolerance, as_markdown: bool) -> int:
    difference = compare(a, b, tolerance, label_agreement)
    if as_markdown:
        parts = [f"{difference.summary}\n", *map(to_markdown, difference.tables)]
        print_document("".join(f"{part}\n" for part in parts))
    else:
        show_tables(map(_shortened, difference.tables))
        say(difference.summary, "bold")
    return int(difference.differs)


def _shortened(table: ReportTable) -> ReportTable:
    if (more := len(table.rows) - TERMINAL_ROWS) <= 0:
        return table
    note = f"--markdown lists {more:,} more."
    return replace(table, rows=table.rows[:TERMINAL_ROWS], notes=[note])
