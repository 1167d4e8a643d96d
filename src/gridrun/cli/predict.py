"""`gridrun predict CELL FILE`: apply a cell's model to new rows."""

import sys
from collections.abc import Sequence
from pathlib import Path

from gridrun.cli.main import command_parser
from gridrun.cli.streams import print_document
from gridrun.data.writers import Sheet
from gridrun.report.render.entries import one_line
from gridrun.run.saved.predict import predict_file
from gridrun.run.saved.writing import require_new, save_rows
from gridrun.store.columns import frame_csv
from gridrun.store.files import write_file

_READ_KEYS = {"sep": str, "decimal": str, "encoding": str, "sheet": str, "header": int, "skip": int}


def run(arguments: Sequence[str]) -> int:
    """Print CSV, with a line for each row of the file."""
    parser = command_parser("predict")
    parser.add_argument("cell", type=Path, help="a folder under a sweep's cells/")
    parser.add_argument("file", type=Path, help="new rows, with the columns that the model uses")
    parser.add_argument("--out", "-o", type=Path, help="a new file, such as .csv, .xlsx or .sav")
    parser.add_argument(
        "--keep", nargs="+", action="extend", default=[], metavar="COLUMN", help="columns to copy"
    )
    for key, kind in _READ_KEYS.items():
        parser.add_argument(f"--{key}", type=kind, help=f"as dataset.read.{key}, for this file")
    flags = parser.parse_args(arguments)
    if flags.out:
        require_new(flags.out)
    read = {key: value for key in _READ_KEYS if (value := getattr(flags, key)) is not None}
    prediction = predict_file(flags.cell.expanduser(), flags.file.expanduser(), read, flags.keep)
    for note in (*prediction.notes, *prediction.warnings):
        print(one_line(str(note)), file=sys.stderr)
    if flags.out and flags.out.suffix.lower() == ".csv":
        write_file(flags.out, frame_csv(prediction.rows))
    elif flags.out:
        save_rows(Sheet(prediction.rows), flags.out)
    else:
        print_document(frame_csv(prediction.rows))
    return 0
