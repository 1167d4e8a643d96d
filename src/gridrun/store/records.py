"""A cell's record: the files of cells/CELL/, which appear all at once."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from gridrun.adapter import Task
from gridrun.cell import Json, Result
from gridrun.store.files import csv_field, csv_lines, json_bytes, partial_name, writing
from gridrun.store.folder import Status

if TYPE_CHECKING:
    import pandas as pd

Files = dict[str, bytes]

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def outcome_files(status: Status, reason: str) -> Files:
    """Return the record of a cell that has no result."""
    return {"record.json": json_bytes({"status": status, "reason": reason})}


def result_files(result: Result, task: Task, schema: Json) -> Files:
    """Return the record of a cell that has a result."""
    record = {"status": "ok", "reason": "", "rows": result.rows, "seconds": result.seconds}
    files = {"record.json": json_bytes(record), "details.json": json_bytes(result.details)}
    if result.model is not None:
        files["model.json"] = json_bytes({"task": task, "schema": schema, "model": result.model})
    return files | {name: frame_csv(frame).encode() for name, frame in result.files.items()}


def frame_csv(frame: "pd.DataFrame") -> str:
    """Return a frame as CSV, with numbers to ten digits and text that is no formula."""
    columns = [_fields(column) for _, column in frame.items()]
    header = [csv_field(str(name)) for name in frame.columns]
    return csv_lines([header, *zip(*columns, strict=True)])


def _fields(column: "pd.Series[Any]") -> list[str]:
    if column.dtype.kind == "f":
        numbers = column.to_numpy(float, na_value=float("nan")).tolist()
        return ["" if number != number else f"{number:.10g}" for number in numbers]
    codes, values = column.factorize()
    # A gap's code is -1.
    distinct: list[Any] = values.tolist()
    fields = [*map(csv_field, distinct), ""]
    return [fields[code] for code in codes.tolist()]


def write_cell(folder: Path, name: str, config: Json, files: Files) -> None:
    """Write a cell's folder, with its config."""
    path = folder / "cells" / name
    partial = partial_name(path)
    text = yaml.dump(config, Dumper=_DUMPER, allow_unicode=True, sort_keys=False, encoding="utf-8")
    try:
        with writing(path):
            partial.mkdir()
            for file, content in (files | {"config.yaml": text}).items():
                (partial / file).write_bytes(content)
            partial.rename(path)
    except BaseException:
        shutil.rmtree(partial, ignore_errors=True)
        raise
