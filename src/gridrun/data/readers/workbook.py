"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from gridrun.core.errors import DataError, suggest
from gridrun.core.system.memory import require_memory
from gridrun.core.words import listed
from gridrun.data.readers.header import HEAD_ROWS, read_head
from gridrun.data.readers.source import Source, reading
from gridrun.data.spec.files import File
from gridrun.data.text import fold, number_text

# A sheet is held whole, as a grid that reaches its farthest cell.
_CELL_BYTES = 100
_WAY_OUT = "Clear any stray cell far from the table, or save the sheet as CSV, which is streamed."


def open_file(file: File) -> Source:
    """Read the stated sheet, or else the first one of a fair size."""
    name = file.path.name
    with reading(file, "a workbook"):
        require_memory(_memory_needed(file), f"Reading {name}", _WAY_OUT)
        with CalamineWorkbook.from_path(file.path) as book:
            names = _candidates(book, file)
            sheets = [book.get_sheet_by_name(each, load_merged_cells=False) for each in names]
        sizes = [sheet.height * sheet.width for sheet in sheets]
        sheet = next(sheets[at] for at, size in enumerate(sizes) if 3 * size >= max(sizes))
        rows = sheet.to_python(skip_empty_area=False)
    top = rows[: HEAD_ROWS + (file.read.header or 0)]
    head = read_head([[_text(cell) for cell in row] for row in top], file)
    notes = head.notes
    if others := [each.name for each in sheets if each is not sheet and each.height]:
        notes.append(
            f'{name}: the sheet "{sheet.name}" is read, and not {listed(others)}. '
            f"{file.read.key}.sheet picks another."
        )

    def batches(positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        if columns := list(zip(*rows[head.start :], strict=True)):
            yield [_array(columns[at]) for at in positions]

    return Source(name, head.names, batches, head.meta, head.decimal, notes)


def sheet_count(file: File) -> int:
    with reading(file, "a workbook"), CalamineWorkbook.from_path(file.path) as book:
        return len(book.sheet_names)


def _candidates(book: CalamineWorkbook, file: File) -> list[str]:
    names, stated = book.sheet_names, file.read.sheet
    if stated is None:
        shown = [each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        return [each.name for each in shown] or names
    by_name = {str(at): name for at, name in enumerate(names, 1)} | {fold(n): n for n in names}
    if fold(stated) not in by_name:
        raise DataError(
            f'{file.path.name} has no sheet "{stated}" ({file.read.key}.sheet).'
            + (suggest(stated, names) or f" It has {listed(names)}.")
        )
    return [by_name[fold(stated)]]


def _memory_needed(file: File) -> int:
    """Estimate from an .xlsx file's index and its sheets' extents, with nothing unpacked."""
    if not zipfile.is_zipfile(file.path):
        return 0
    with zipfile.ZipFile(file.path) as archive:
        size = 3 * sum(part.file_size for part in archive.infolist())
        for part in archive.infolist():
            with archive.open(part) as stream:
                extent = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
            if _grid_bytes(extent) > 1e9 > part.file_size:
                # Formatting alone widens the stated extent; only cells with values count.
                extent = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)><[vif]', archive.read(part))
            size = max(size, _grid_bytes(extent))
    return size


def _grid_bytes(cells: list[tuple[bytes, bytes]]) -> int:
    letters = {column for column, _ in cells}
    widths = (sum((c - 64) * 26**at for at, c in enumerate(column[::-1])) for column in letters)
    return max(widths, default=0) * max((int(row) for _, row in cells), default=0) * _CELL_BYTES


def _array(cells: Sequence[Any]) -> pa.Array:
    types = set(map(type, cells))
    if types == {str}:
        return pa.array(cells, pa.string())
    if types <= {float, int, str} and not any(cell for cell in cells if type(cell) is str):
        return pa.array([None if cell == "" else float(cell) for cell in cells], pa.float64())
    # The exponent marks a true number, whose point is a decimal point in any locale.
    texts = [f"{cell:.16e}" if type(cell) is float and cell % 1 else _text(cell) for cell in cells]
    return pa.array(texts)


def _text(cell: Any) -> str:
    return number_text(cell) if type(cell) is float else str(cell)
