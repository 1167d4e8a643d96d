"""`gridrun export CELL FILE`: the user's own file, with a cell's result for each row."""

from collections.abc import Sequence
from pathlib import Path

from gridrun.cli.main import command_parser
from gridrun.cli.terminal import say, short
from gridrun.run.saved.export import export_cell


def run(arguments: Sequence[str]) -> int:
    parser = command_parser("export")
    parser.add_argument("cell", type=Path, help="a folder under a sweep's cells/")
    parser.add_argument("file", type=Path, help="a new .sav, .dta, .xlsx, .csv or .parquet file")
    about = "where a data file is now, if it has moved"
    parser.add_argument(
        "--data", type=Path, action="append", default=[], metavar="FILE", help=about
    )
    flags = parser.parse_args(arguments)
    out, data = flags.file.expanduser(), [file.expanduser() for file in flags.data]
    added, filled, rows = export_cell(flags.cell.expanduser(), out, data)
    say(f"Added {', '.join(added)}, for {filled:,} of {rows:,} rows.")
    say(f"Saved: {short(out)}", "bold")
    return 0
