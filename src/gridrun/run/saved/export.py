"""A user's own file, with what a cell found about each of its rows."""

import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gridrun.core.errors import StorageError
from gridrun.core.study import study_kind
from gridrun.data.readers.sample import SampleFiles
from gridrun.data.readers.whole import whole_sheet
from gridrun.data.table import Table
from gridrun.data.writers import TEXT_SUFFIXES, Sheet
from gridrun.run.saved.predict import saved_model
from gridrun.run.saved.reload import reload_cell
from gridrun.run.saved.writing import require_new, save_rows
from gridrun.store.files import long_path
from gridrun.store.folder import Record, open_folder, read_table
from gridrun.store.migrations import migrate_model


def export_cell(cell: Path, out: Path, data: Sequence[Path] = ()) -> tuple[list[str], int, int]:
    """Write a new file. Return the columns added, the rows that have a result, and all the rows."""
    require_new(out)
    cell = long_path(cell)
    if cell.parent.name != "cells":
        saved_model(cell)
    folder = open_folder(cell.parent.parent)
    record = folder.cell(cell.name)
    _, spec, table = reload_cell(folder, record, data, with_external=False)
    found = _results(record, table).set_axis(np.asarray(table.places).tolist())
    sources, suffix = SampleFiles(spec, spec.sample).parts, out.suffix.lower()
    sheet = whole_sheet(spec.sample.files, sources, suffix, as_text=suffix in TEXT_SUFFIXES)
    added = _add(sheet, found, record)
    if suffix in TEXT_SUFFIXES and sources[0].decimal.seen == ",":
        for name in (name for name in added if sheet.frame[name].dtype.kind == "f"):
            sheet.frame[name] = sheet.frame[name].astype("str").str.replace(".", ",")
    save_rows(sheet, out, sources[0].separator)
    return added, int(found.iloc[:, 0].notna().sum()), len(sheet.frame)


def _results(record: Record, table: Table) -> pd.DataFrame:
    """Return a line for each row of the cell's table: its labels, or else its model's scores."""
    if file := record.file("labels.csv"):
        header, *lines = read_table(file, "cluster")
        if len(lines) != len(table.frame):
            raise StorageError(f"{file} does not fit the data as they are read now. Run it again.")
        labels = pd.DataFrame(lines, columns=header).loc[:, "cluster":]
        numbers = labels.mask(labels == "").astype(float).drop(columns="distance")
        return numbers.astype({"cluster": "Int64"})
    saved = saved_model(record.path)
    model = migrate_model(saved, record.path)["model"]
    predict = pkgutil.resolve_name(study_kind(record.task).predictor or "")
    scores: pd.DataFrame = predict(model, replace(table, external=None))
    return scores[["probability", "predicted"]].astype({"predicted": "Int64"})


def _add(sheet: Sheet, found: pd.DataFrame, record: Record) -> list[str]:
    """Add columns under names that the file does not have, and return those."""
    names = dict(enumerate(getattr(record.details, "names", ()), 1))
    labels = {number: name for number, name in names.items() if name}
    if labels:
        found.insert(1, "cluster_name", found["cluster"].map(labels).astype("str"))
    taken, mark = {str(name).lower() for name in sheet.frame.columns}, ""
    while any(f"{name}{mark}" in taken for name in found):
        mark = f"_{int(mark[1:] or 1) + 1}"
    found = found.add_suffix(mark).reindex(sheet.frame.index)
    sheet.frame = pd.concat([sheet.frame, found], axis="columns")
    sheet.questions |= {name: f"{name} from {record.name}"[:80] for name in found.columns}
    if labels:
        sheet.labels[found.columns[0]] = labels | ({0: "noise"} if record.value("noise") else {})
    return list(found.columns)
