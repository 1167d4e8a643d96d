"""An open data file, whatever its format."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module

import pyarrow as pa

from gridrun.core.errors import DataError, GridrunError
from gridrun.core.system.memory import in_words, require_memory
from gridrun.data.columns.numbers import Decimal
from gridrun.data.columns.raw import Meta
from gridrun.data.readers.tools import record_test
from gridrun.data.spec.files import File
from gridrun.data.spec.locate import READERS

MOST_ROWS = 100_000_000
MOST_COLUMNS = 20_000
FEWER = "Name fewer columns in dataset.features, or fewer rows in dataset.keep."


@dataclass(frozen=True)
class Source:
    """A file's column names, and its rows on demand."""

    file: str
    names: Sequence[str]
    # Yields the columns at some positions, a block of rows at a time: text, bytes or float64.
    batches: Callable[[Sequence[int]], Iterator[list[pa.Array]]]
    meta: Mapping[str, Meta] = field(default_factory=dict)
    decimal: Decimal = field(default_factory=Decimal)
    # What was settled about the format without being told.
    notes: Sequence[str] = ()
    # Turns bytes into text. Only the distinct values of the kept rows go through it.
    decode: Callable[[pa.Array], pa.Array] = lambda values: values
    read_key: str = "dataset.read"
    # What parts the columns of a text file.
    separator: str | None = None


def open_source(file: File) -> Source:
    name, suffix = file.path.name, file.path.suffix.lower()
    if suffix not in READERS:
        raise DataError(f"{name} is of no known format. Save it as one of {', '.join(READERS)}.")
    if file.path.stat().st_size == 0:
        raise DataError(f"{name} is empty. Export it again.")
    source: Source = import_module(f"{__package__}.{READERS[suffix]}").open_file(file)
    check_size(name, 0, len(source.names))
    is_record, meta = record_test(source.names), dict(source.meta)
    for column in source.names:
        own = meta.get(column, Meta())
        # Older exports of Qualtrics say what a column is only in its text.
        if is_record(column) or ("-" in (own.question or "") and is_record(own.question or "")):
            meta[column] = replace(own, hint="record")
    return replace(source, meta=meta, read_key=file.read.key)


def check_size(file: str, rows: int, columns: int, cell_bytes: int = 1) -> None:
    """Refuse a table that is past the stated limits, or too large for the free memory."""
    size = max(rows, 1000) * columns * cell_bytes
    if rows > MOST_ROWS or columns > MOST_COLUMNS:
        has = f"{rows:,} rows" if rows > MOST_ROWS else f"{columns:,} columns"
        need = in_words(size) + ("" if rows else " for each thousand rows")
        raise DataError(
            f"{file} has {has}, and would need at least {need}. The limits are {MOST_ROWS:,} "
            f"rows and {MOST_COLUMNS:,} columns: save a part of it, with a row for each person."
        )
    require_memory(size, f"Reading {file}", FEWER)


@contextmanager
def reading(file: File, kind: str) -> Iterator[None]:
    """Turn a library's complaint about a damaged file into a message."""
    try:
        yield
    except (GridrunError, MemoryError):
        raise
    except Exception as error:
        # Each library has errors of its own, and a damaged file can raise any of them.
        cause = " ".join(str(error).split())[:200].rstrip(".")
        if isinstance(error, UnicodeError) or "encoding" in cause:
            raise DataError(
                f"{file.path.name} has text that is not in the encoding that it is read with. "
                f"Name the right one, as in {file.read.key}.encoding=latin-1"
            ) from error
        raise DataError(
            f"{file.path.name} cannot be read as {kind} ({cause}). Check that its suffix fits "
            "its format and that it has no password, or export it again."
        ) from error
