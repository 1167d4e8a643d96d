"""Rows as an SPSS or a Stata file, with their labels and their codes for no answer."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from gridrun.core.errors import DataError
from gridrun.data.writers import Sheet

_RESERVED = "all and by eq ge gt le lt ne not or to with byte double float if in int long using"


def write_spss(sheet: Sheet, path: Path) -> None:
    sheet = _with_numbered_gaps(sheet)
    names = _valid_names(sheet.frame.columns, r"[^\W\d_][\w.@#$]*(?<!\.)", 64)
    missing = {names[name]: codes for name, codes in sheet.missing.items()}
    options = {"missing_ranges": missing, "compress": path.suffix.lower() == ".zsav"}
    _write(pyreadstat.write_sav, sheet, names, sheet.labels, path, options)


def write_stata(sheet: Sheet, path: Path) -> None:
    """Stata labels only whole numbers, and its only codes for no answer are letters."""
    names = _valid_names(sheet.frame.columns, r"[^\W\d]\w*", 32)
    letters = {name: own for name, own in sheet.missing.items() if _are_letters(own)}
    labels = {
        name: {
            code if isinstance(code, str) else int(code): label
            for code, label in own.items()
            if (code in letters.get(name, ()) if isinstance(code, str) else code % 1 == 0)
        }
        for name, own in sheet.labels.items()
    }
    options = {"missing_user_values": {names[name]: own for name, own in letters.items()}}
    _write(pyreadstat.write_dta, sheet, names, labels, path, options)


def _write(
    write: Any,
    sheet: Sheet,
    names: dict[str, str],
    labels: dict[str, Any],
    path: Path,
    options: Any,
) -> None:
    frame = sheet.frame.rename(columns=names)
    for name, column in frame.items():
        if pd.api.types.is_string_dtype(column) and column.dtype != object:
            frame[name] = column.fillna("")
        elif (
            isinstance(column.dtype, pd.api.extensions.ExtensionDtype)
            and column.dtype.kind in "iub"
        ):
            frame[name] = column.astype(float)
    # A name that had to change is kept as the column's label.
    texts = [
        sheet.questions.get(old) or (old if old != new else None) for old, new in names.items()
    ]
    by_name = {names[name]: own for name, own in labels.items() if own}
    try:
        write(
            frame,
            path,
            column_labels=texts,
            variable_value_labels=by_name,
            **sheet.native | options,
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise DataError(
            f"The rows cannot be saved as {path.suffix} ({error}). Use .csv or .xlsx."
        ) from None


def _are_letters(codes: list[Any]) -> bool:
    return all(isinstance(code, str) for code in codes)


def _with_numbered_gaps(sheet: Sheet) -> Sheet:
    """Give Stata's gaps .a to .z numbers below all the answers, since SPSS has no such letters."""
    frame, labels, missing = sheet.frame.copy(deep=False), dict(sheet.labels), dict(sheet.missing)
    for name, letters in sheet.missing.items():
        if _are_letters(letters):
            lowest = min(pd.to_numeric(frame[name], errors="coerce").min(), 0) // 1 - 100
            first = -100 if pd.isna(lowest) else lowest
            numbers = {letter: first - at for at, letter in enumerate(sorted(letters), 1)}
            frame[name] = (
                frame[name].map(lambda value, by=numbers: by.get(value, value)).astype(float)
            )
            own = {letter: f".{letter}" for letter in letters} | sheet.labels.get(name, {})
            labels[name] = {
                numbers.get(code, code): text
                for code, text in own.items()
                if code in numbers or not isinstance(code, str)
            }
            missing[name] = [{"lo": min(numbers.values()), "hi": max(numbers.values())}]
    return Sheet(frame, sheet.questions, labels, missing, sheet.native)


def _valid_names(names: Iterable[str], valid: str, longest: int) -> dict[str, str]:
    """Return a name that the format allows for each column, the same one wherever it can be."""
    found: dict[str, str] = {}
    taken = set(_RESERVED.split())
    for name in names:
        # Signs such as ½ and ² count as letters in a pattern, but not in these files.
        new = "".join(" " if own.isnumeric() and not own.isascii() else own for own in name)
        new = new if re.fullmatch(valid, new) else re.sub(r"\W+", "_", new).strip("_")
        new = new if re.fullmatch(valid, new) else f"v{new}"
        stem, number = new.encode()[: longest - 5].decode(errors="ignore"), 1
        while new.lower() in taken or len(new.encode()) > longest:
            new, number = f"{stem}_{number}", number + 1
        taken.add(new.lower())
        found[name] = new
    return found
