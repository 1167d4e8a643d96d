"""Rows as an Excel workbook, or as Parquet."""

import math
from datetime import date
from pathlib import Path

from xlsxwriter import Workbook

from gridrun.core.errors import DataError
from gridrun.data.writers import Sheet

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_OPTIONS = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}


def write_workbook(sheet: Sheet, path: Path) -> None:
    """Write the rows, and on a second sheet any questions, labels and codes for no answer."""
    frame = sheet.frame.astype(object).where(sheet.frame.notna(), None)
    if len(frame) > _MOST_ROWS or frame.shape[1] > _MOST_COLUMNS:
        raise DataError(
            f"Excel cannot hold {len(frame):,} rows of {frame.shape[1]:,} columns. Use .csv."
        )
    with Workbook(path, _OPTIONS) as book:
        data, when = (
            book.add_worksheet("Data"),
            book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        )
        data.write_row(0, 0, list(frame.columns), book.add_format({"bold": True}))
        data.freeze_panes(1, 0)
        for line, row in enumerate(frame.itertuples(index=False, name=None), 1):
            for at, value in enumerate(row):
                if isinstance(value, date):
                    data.write_datetime(line, at, value, when)
                elif isinstance(value, int | float) and math.isfinite(value):
                    data.write_number(line, at, value)
                elif value is not None and data.write_string(line, at, str(value)):
                    raise DataError(
                        f"Excel cannot hold a text of over {_LONGEST_TEXT:,} characters. Use .csv."
                    )
        if codebook := _codebook(sheet):
            labels = book.add_worksheet("Labels")
            for line, entry in enumerate(codebook):
                for at, value in enumerate(entry):
                    (labels.write_string if isinstance(value, str) else labels.write)(
                        line, at, value
                    )


def _codebook(sheet: Sheet) -> list[list[object]]:
    lines: list[list[object]] = [["column", "code", "label"]]
    for name in sheet.frame.columns:
        lines += [[name, None, sheet.questions[name]]] if name in sheet.questions else []
        lines += [[name, *pair] for pair in sheet.labels.get(name, {}).items()]
        for code in sheet.missing.get(name, ()):
            ends = dict.fromkeys(code.values()) if isinstance(code, dict) else [code]
            lines.append([name, " to ".join(map(str, ends)), "(counts as no answer)"])
    return lines if lines[1:] else []


def write_parquet(sheet: Sheet, path: Path) -> None:
    # Stata's lettered gaps make a column of numbers and text, which Parquet cannot hold.
    mixed = (name for name, own in sheet.frame.items() if own.dropna().map(type).nunique() > 1)
    sheet.frame.astype(dict.fromkeys(mixed, "str")).to_parquet(path, index=False)
