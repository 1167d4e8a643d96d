"""Saving rows as a new file, in the format of its suffix."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import pandas as pd

from gridrun.core.errors import StorageError
from gridrun.data.writers import TEXT_SUFFIXES, Sheet, check_suffix, writer_of
from gridrun.store.files import csv_field, encoded, partial_name, writing

_NEGATIVE_NUMBER = re.compile(r"-[\d.,]+")


def require_new(path: Path) -> None:
    """Refuse, before any work is done, a name that is taken or has no known format."""
    if path.exists() or path.is_symlink():
        raise StorageError(f"{path} already exists, and is left as it is. Give another name.")
    check_suffix(path)


def save_rows(sheet: Sheet, path: Path, separator: str | None = None) -> None:
    partial = partial_name(path).with_suffix(suffix := path.suffix.lower())
    with writing(path, "Free some space, or give another name."):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if suffix in TEXT_SUFFIXES:
                text = _delimited(sheet.frame, "\t" if suffix == ".tsv" else separator or ",")
                partial.write_bytes(encoded(path.name.lower(), text))
            else:
                writer_of(path)(sheet, partial)
            require_new(path)
            partial.rename(path)
        finally:
            partial.unlink(missing_ok=True)


def _delimited(frame: pd.DataFrame, separator: str) -> str:
    columns = (
        [_field(value) for value in own.astype(object).where(own.notna(), None)]
        for _, own in frame.items()
    )
    writer = csv.writer(stream := io.StringIO(), delimiter=separator, lineterminator="\n")
    writer.writerow(map(_field, frame.columns))
    writer.writerows(zip(*columns, strict=True))
    return stream.getvalue()


def _field(value: Any) -> str:
    """The user's own numbers keep every digit, which gridrun's results do not need."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str) and _NEGATIVE_NUMBER.fullmatch(value):
        return value
    return csv_field(value)
