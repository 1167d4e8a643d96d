"""New rows for a saved model: read and cleaned as its dataset was, and checked against it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from gridrun.core.arrays import Flags
from gridrun.core.errors import DataError
from gridrun.core.words import counted, listed
from gridrun.data.columns.raw import RawColumn
from gridrun.data.inference.kinds import Typing
from gridrun.data.readers.gather import RawRows, gather
from gridrun.data.readers.sample import respelt
from gridrun.data.readers.source import open_source
from gridrun.data.schema import Schema, or_row_numbers
from gridrun.data.spec.files import File
from gridrun.data.spec.locate import fetch, reader_of
from gridrun.data.spec.names import Header
from gridrun.data.spec.setting import Setting
from gridrun.data.summary import Log
from gridrun.data.table import Table
from gridrun.data.text import PLAIN_NUMBER
from gridrun.data.transform.derive import behind

# With fewer answers than this, a column of unknown ones may be chance.
_ENOUGH_TO_JUDGE = 5


@dataclass(frozen=True)
class NewRows:
    """A file's rows as a model's table."""

    table: Table
    # The rows with an answer that the model cannot read, which should get no prediction.
    unreadable: Flags
    warnings: list[str]
    # The columns that were asked for beside the model's, as the file has them.
    kept: pd.DataFrame


def load_new_rows(
    schema: Mapping[str, Any],
    path: str | PathLike[str],
    features: Sequence[str] | None = None,
    read: Mapping[str, Any] | None = None,
    keep: Sequence[str] = (),
) -> NewRows:
    """Clean a new file as a dataset was cleaned. Only wholly empty rows are passed over."""
    known = Schema.from_json(dict(schema))
    features = list(known.features if features is None else features)
    if unknown := set(features) - set(known.features):
        raise DataError(f'The model needs "{min(unknown)}", which its dataset lacks. Run it again.')
    own = dict(read or {})
    fetch(file := _file(path, own))
    remembered = dict(known.read) if reader_of(file.path) == known.reader else {}
    if "sheet" in remembered and _has_one_sheet(file):
        del remembered["sheet"]
    # A file that the model's settings do not fit may have been saved by another program. It is
    # then read as any file is, but never from another sheet than the model's.
    least = {key: value for key, value in remembered.items() if key == "sheet"} | own
    try:
        return _load(known, _file(path, remembered | own), features, keep)
    except DataError:
        if least == remembered | own:
            raise
    new = _load(known, _file(path, least), features, keep)
    settings = ", ".join(f"{key}={remembered[key]}" for key in remembered if key not in least)
    warning = f"{file.path.name} is not saved as the model's file was, so {settings} is not used."
    return replace(new, warnings=[warning, *new.warnings])


def _file(path: str | PathLike[str], read: Mapping[str, Any]) -> File:
    return File.parse(Setting({"path": fspath(path), "read": read}, "dataset"))


def _has_one_sheet(file: File) -> bool:
    from gridrun.data.readers.workbook import sheet_count

    return reader_of(file.path) == "workbook" and sheet_count(file) == 1


def _load(known: Schema, file: File, features: list[str], keep: Sequence[str]) -> NewRows:
    needed = [name for name in behind(features, known.derive) if name not in known.derive]
    source = respelt(open_source(file), Header([*needed, *known.ids], ""))
    if source.decimal.seen is None and reader_of(file.path) == known.reader:
        source = replace(source, decimal=replace(source.decimal, seen=known.decimal))
    header = Header(source.names, source.file)
    for name in needed:
        header.one(name, "the model needs it")
    ids = [name for name in known.ids if name in source.names]
    # A comma parts names, unless a column's own name has it.
    names = (name for text in keep for name in ([text] if header.get(text) else text.split(",")))
    keep = header.match(names, "--keep")
    rows = gather(source, list(dict.fromkeys([*ids, *needed, *keep])), known.na, (), Log())
    kept = pd.DataFrame({name: _as_given(rows.columns[name]) for name in keep})
    marks = known.derive_into(rows.columns, features)
    ids = or_row_numbers(ids, rows, header.names)
    table = Table(
        known.frame(rows, ids, features),
        tuple(features),
        tuple(ids),
        questions=known.questions,
        missing=known.missing,
        **known.reversals(features),
    )
    unreadable, warnings = _unreadable(known, rows, table)
    if found := [mark for mark in marks if mark.rows]:
        values, columns = {m.label: 0 for m in found}, {m.column: 0 for m in found}
        warnings.append(f"{listed(values)} in {listed(columns)}: taken for no answer.")
    return NewRows(table, unreadable, warnings, kept)


def _as_given(column: RawColumn) -> Any:
    column = column.whole or column
    shown = column.answers if column.meta.labels else column.as_written
    return pd.array(column.spread(np.array(shown, dtype=object), None), dtype="str")


def _unreadable(known: Schema, rows: RawRows, table: Table) -> tuple[Flags, list[str]]:
    """Mark the rows that the model cannot read, and say why, a column at a time."""
    unreadable, warnings = np.zeros(len(rows.places), dtype=bool), []
    for name in behind(table.features, known.derive):
        column, typing = rows.columns[name], known.typings.get(name)
        if name in known.limits:
            low, high = known.limits[name]
            strange = (column.numbers < low) | (column.numbers > high)
            why = "far outside the numbers that the model was fitted on"
        elif typing and typing.kind == "nominal" and not typing.is_box:
            strange = _in_another_coding(column, typing)
            why = f"where the model knows {listed(typing.levels, 3)}"
        else:
            continue
        if (marked := column.spread(strange, False)).any():
            answers = dict.fromkeys(column.answers[at] for at in np.flatnonzero(strange))
            warnings.append(
                f"{column.title} has {listed(answers, 3)}, {why}. No prediction for "
                f"{counted(int(marked.sum()), 'row')}: correct those answers, or empty them."
            )
            unreadable |= marked
    blank = table.frame[list(table.features)].isna().to_numpy().all(axis=1)
    if table.features and blank.any():
        warnings.append(f"No prediction for {counted(int(blank.sum()), 'row')} with no answers.")
        unreadable |= blank
    return unreadable, warnings


def _in_another_coding(column: RawColumn, typing: Typing) -> Flags:
    """Mark the unknown values that are no new category, but the old ones written another way."""
    unknown = np.array(typing.places(column)[0], dtype=int) >= len(typing.levels)
    if column.counts[unknown].sum() > max(column.counts.sum() / 2, _ENOUGH_TO_JUDGE - 1):
        return unknown
    known_sorts = {bool(PLAIN_NUMBER.fullmatch(level)) for level in typing.levels}
    is_new_sort = [bool(PLAIN_NUMBER.fullmatch(text)) not in known_sorts for text in column.answers]
    return np.asarray(unknown & np.array(is_new_sort, dtype=bool))
