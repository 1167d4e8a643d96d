"""CSV and TSV files, plain or in a .gz or .zip, streamed so that their size does not matter."""

import codecs
import csv
import gzip
import io
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, cast

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gridrun.core.errors import DataError
from gridrun.core.privacy import is_describable
from gridrun.core.words import counted, listed
from gridrun.data.columns.codes import text_bytes
from gridrun.data.readers.header import HEAD_ROWS, Head, is_unnamed, read_head
from gridrun.data.readers.source import Source, reading
from gridrun.data.spec.files import File

# Arrow parses twice as fast in blocks that fit the processor's cache; we then work on many at once.
BLOCK_BYTES = 1 << 19
BLOCKS_IN_A_BATCH = 64
_SAMPLE_BYTES = 8 << 20
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
# In these, a separator's byte is never part of another character, so bytes can be split.
_ASCII_COMPATIBLE = ("utf-8", "ascii", "cp125", "iso8859", "mac-")
_NO_SEPARATOR = "\x1f"
csv.field_size_limit(max(csv.field_size_limit(), _SAMPLE_BYTES))


def open_file(file: File) -> Source:
    """Settle the encoding, the separator and the header from the top of the file."""
    name, read = file.path.name, file.read
    with reading(file, "a text table"):
        with _open_bytes(file) as stream:
            sample = stream.read(_SAMPLE_BYTES)
        encoding = codecs.lookup(read.encoding or _encoding(sample, file)).name
        text = sample[: 1 << 20].decode(encoding, errors="replace").removeprefix("\ufeff")
        sep = read.sep or _separator(text)
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
        rows, ends = [], []
        for row in islice(reader, HEAD_ROWS + (read.header or 0) + (read.skip or 0)):
            rows.append(row)
            ends.append(reader.line_num)
    if rows and rows[0] and rows[0][0].startswith("sep="):
        rows[0] = []
    head = read_head(rows, file)
    lines_above = ends[min(head.start, len(ends)) - 1]
    table = _Text(file, encoding, sep, head, lines_above, f'{sep} "' in text)
    if "\ufffd" in "".join(head.names) and "\ufffd".encode() not in sample:
        raise table.undecodable()
    if not read.sep and (rival := _rival(sep, rows[head.start - 1 :])):
        raise DataError(
            f"The columns of {name} cannot be told apart, or its rows are ragged. Name the "
            f"separator, as in {read.key}.sep={rival}."
        )
    separator = f"{_SEPARATORS.get(sep, repr(sep))} as separator"
    parts = "one column" if sep == _NO_SEPARATOR else separator
    notes = [f"{name} is read as {encoding}, with {parts}.", *head.notes]
    if encoding == "cp1252" and not read.encoding and (words := _accented(head, rows)):
        notes.append(
            f"{name} has such words as {listed(words, 4)}. If they are garbled, name its encoding, "
            f"as in {read.key}.encoding=cp1250 (or cp1251, gbk)."
        )
    source = Source(name, head.names, table.batches, head.meta, head.decimal, notes, table.decode)
    return replace(source, separator=None if sep == _NO_SEPARATOR else sep)


def _encoding(sample: bytes, file: File) -> str:
    from charset_normalizer import from_bytes

    if len(sample) == _SAMPLE_BYTES and (end := sample.rfind(b"\n")) > 0:
        # Cut between characters, of one byte or of two.
        sample = sample[: end + end % 2]
    match = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None:
        raise DataError(
            f"{file.path.name} is not text in UTF-8, UTF-16 or Latin-1. Check that its suffix "
            f"fits its format, or name its encoding with {file.read.key}.encoding."
        )
    return match.encoding


def _accented(head: Head, rows: list[list[str]]) -> list[str]:
    """Return the names, and the answers that many gave, in which a wrong encoding would show."""
    answers = Counter(cell for row in rows[head.start :] for cell in set(row))
    common = (cell for cell, count in answers.items() if is_describable(count))
    return [text for text in (*head.names, *common) if not text.isascii()]


def _separator(text: str) -> str:
    from clevercsv import Detector

    lines = text.replace("\0", "").splitlines()[:30]
    # Long lines need fewer of themselves to show the pattern, and the search is slow.
    sample = "\n".join(lines[: max(8, 3000 * len(lines) // max(1, sum(map(len, lines))))])
    dialect = Detector().detect(sample, delimiters=list(_SEPARATORS))
    return str((dialect and dialect.delimiter) or _NO_SEPARATOR)


def _rival(sep: str, rows: list[list[str]]) -> str | None:
    """Return another separator that the header and the rows all have, inside their cells."""
    lines = ["".join(row) for row in rows if any(row)]
    for mark, name in reversed(_SEPARATORS.items()) if lines else ():
        counts = [line.count(mark) for line in lines]
        if sep == _NO_SEPARATOR and counts[0] and 2 * counts.count(0) < len(counts):
            return name
        if sep == "," != mark and len(counts) > 2 and counts[0] and len(set(counts)) == 1:
            return name
    return None


def _open_bytes(file: File) -> IO[bytes]:
    suffix = file.path.suffix.lower()
    if suffix == ".gz":
        return cast(IO[bytes], gzip.open(file.path))
    if suffix != ".zip":
        return file.path.open("rb")
    with zipfile.ZipFile(file.path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        endings = file.read.member.lower() if file.read.member else (".csv", ".tsv")
        tables = [name for name in names if name.lower().endswith(endings)]
        tables = tables or [name for name in names if len(names) == 1 and name.endswith(".txt")]
        if len(tables) != 1:
            raise DataError(
                f"{file.path.name} holds {listed(tables or names) or 'nothing'}. Name one CSV or "
                f"TSV file in it with {file.read.key}.member, or unpack it."
            )
        return archive.open(tables[0])


@dataclass(frozen=True)
class _Text:
    """A text file whose format is settled."""

    file: File
    encoding: str
    sep: str
    head: Head
    lines_above: int
    # Whether spaces come between separators and quotes, which Arrow does not allow for.
    padded: bool

    @property
    def _as_bytes(self) -> bool:
        return self.encoding.startswith(_ASCII_COMPATIBLE)

    def batches(self, positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        """Read with Arrow, and row by row from the first block that is not regular."""
        # A quote left open in the last column swallows rows without making any of them ragged.
        wanted = list(dict.fromkeys([*positions, len(self.head.names) - 1]))
        with reading(self.file, "a text table"):
            try:
                for batch in self._blocks(wanted):
                    for at, cells in zip(wanted, batch, strict=True):
                        self._check_quotes(at, cells)
                    yield batch[: len(positions)]
            except UnicodeError as error:
                raise self.undecodable() from error

    def decode(self, values: pa.Array) -> pa.Array:
        """Turn distinct values into text."""
        try:
            plain = text_bytes(values).isascii()
            if plain or not self._as_bytes or self.encoding.startswith("utf-8"):
                return values.cast(pa.string())
            return pa.array([value.decode(self.encoding) for value in values.to_pylist()])
        except (UnicodeError, pa.ArrowInvalid) as error:
            raise self.undecodable() from error

    def undecodable(self) -> DataError:
        """Return the error for bytes that are not in the encoding."""
        return DataError(
            f"{self.file.path.name} is not all in {self.encoding}. Name its encoding, as in "
            f"{self.file.read.key}.encoding=latin-1."
        )

    def _blocks(self, positions: list[int]) -> Iterator[list[pa.Array]]:
        done = 0
        if not self.padded:
            try:
                for batch in self._arrow_batches(positions):
                    done += batch.num_rows
                    yield batch.columns
            except pa.ArrowInvalid:
                pass
            else:
                return
        rows = islice(self._rows(), done, None)
        encoding = "latin-1" if self._as_bytes else "utf-8"
        while block := list(islice(rows, 1 + 500_000 // len(self.head.names))):
            columns = ([row[at].encode(encoding) for row in block] for at in positions)
            yield [pa.array(cells, pa.binary()) for cells in columns]

    def _arrow_batches(self, positions: list[int]) -> Iterator[pa.RecordBatch]:
        wanted = [str(at) for at in positions]
        with _open_bytes(self.file) as stream, ThreadPoolExecutor(1) as parser:
            blocks = pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=[str(at) for at in range(len(self.head.names))],
                    skip_rows=self.lines_above,
                    block_size=BLOCK_BYTES,
                    encoding="utf8" if self._as_bytes else self.encoding,
                ),
                pyarrow.csv.ParseOptions(delimiter=self.sep, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    include_columns=wanted, column_types=dict.fromkeys(wanted, pa.binary())
                ),
            )

            def parse() -> pa.RecordBatch | None:
                some = list(islice(blocks, BLOCKS_IN_A_BATCH))
                return pa.concat_batches(some) if some else None

            # The next batch is parsed while the caller works on this one.
            coming = parser.submit(parse)
            while (batch := coming.result()) is not None:
                coming = parser.submit(parse)
                yield batch

    def _rows(self) -> Iterator[list[str]]:
        """Yield rows of the header's width. Only blank cells may be spare or lacking."""
        names = self.head.names
        width = len(names)
        named = max((at for at, name in enumerate(names, 1) if not is_unnamed(name)), default=0)
        # Latin-1 carries any byte through, to be decoded with the rest.
        encoding = "latin-1" if self._as_bytes else self.encoding
        with io.TextIOWrapper(_open_bytes(self.file), encoding, newline="") as stream:
            lines = islice(stream, self.lines_above, None)
            reader = csv.reader(lines, delimiter=self.sep, skipinitialspace=True)
            for row in filter(None, reader):
                if len(row) != width:
                    if "".join(row if len(row) < named else row[width:]).strip(" \t\x1a"):
                        raise self._ragged(self.lines_above + reader.line_num, len(row))
                    row = row[:width] + [""] * width if len(row) >= named else [""] * width
                yield row

    def _ragged(self, line: int, fields: int) -> DataError:
        key = self.file.read.key
        return DataError(
            f"Line {line:,} of {self.file.path.name} has {counted(fields, 'field')}, but the "
            f"header has {len(self.head.names):,}. Mend that line (text with a separator in it "
            f"needs quotes around it), or set {key}.sep or {key}.header."
        )

    def _check_quotes(self, at: int, cells: pa.Array) -> None:
        width = len(self.head.names)
        if width == 1 or b"\n" not in text_bytes(cells):
            return
        for cell in cells.filter(pc.match_substring(cells, "\n")).to_pylist():
            lines = cell.splitlines()[1:]
            rows = sum(line.count(self.sep.encode()) >= width - 1 for line in lines)
            # Prose has commas too, but a space follows them.
            if 2 * rows > len(lines) and 2 * cell.count(b", ") < cell.count(self.sep.encode()):
                raise DataError(
                    f'A quotation mark in column "{self.head.names[at]}" of {self.file.path.name} '
                    f"is not closed, and swallows the rows after it. Close or remove the one "
                    f"before {listed([cell.splitlines()[0].decode(errors='replace')])}."
                )
