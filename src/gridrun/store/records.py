"""A cell's record: the files of cells/CELL/, which appear all at once."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from gridrun.core.plain import Json, Scalar
from gridrun.core.result import Columns, Exact, Result
from gridrun.store.checksums import CHECKSUMS, changed_files, checksums_file, read_checksums
from gridrun.store.files import csv_field, csv_lines, encoded, json_bytes, partial_name, writing
from gridrun.store.folder import Status

Files = dict[str, bytes]

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def outcome_files(status: Status, reason: str) -> Files:
    return {"record.json": json_bytes({"status": status, "reason": reason})}


def result_files(result: Result[Any], task: str, schema: Json) -> Files:
    record = {"status": "ok", "reason": "", "rows": result.rows, "seconds": result.seconds}
    files = {"record.json": json_bytes(record), "details.json": json_bytes(result.details)}
    if result.model is not None:
        files["model.json"] = json_bytes({"task": task, "schema": schema, "model": result.model})
    for name, content in result.files.items():
        if isinstance(content, Exact):
            files[name] = encoded(name, frame_csv(content.columns, digits=17))
        else:
            files[name] = (
                content if isinstance(content, bytes) else encoded(name, frame_csv(content))
            )
    return files


def frame_csv(frame: Columns, digits: int = 10) -> str:
    """Return columns as CSV, with numbers to so many digits and text that is no formula."""
    columns = {str(name): _fields(column, digits) for name, column in frame.items()}
    return csv_lines([list(map(csv_field, columns)), *zip(*columns.values(), strict=True)])


def _fields(column: Any, digits: int) -> list[str]:
    values = column.tolist()
    if column.dtype.kind == "f":
        spec = f".{digits}g"
        return [format(x, spec) if type(x) is float and x == x else "" for x in values]
    if column.dtype.kind in "iu":
        return [str(x) if type(x) is int else "" for x in values]
    # pandas' own gaps are none of these types.
    fields = {value: csv_field(value) for value in set(values) if isinstance(value, Scalar)}
    return [fields.get(value, "") for value in values]


def write_cell(path: Path, config: Json, files: Mapping[str, bytes]) -> None:
    partial = partial_name(path)
    text = yaml.dump(config, Dumper=_DUMPER, allow_unicode=True, sort_keys=False, encoding="utf-8")
    files = {**files, "config.yaml": text}
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    try:
        with writing(path):
            partial.mkdir(parents=True)
            for name, content in (files | {CHECKSUMS: checksums_file(checksums)}).items():
                (partial / name).write_bytes(content)
            partial.rename(path)
    except BaseException:
        shutil.rmtree(partial, ignore_errors=True)
        raise


def read_cell(path: Path) -> Files | None:
    """Return a cell's record, if every file of it is known to be as it was written."""
    names = read_checksums(path)
    if "record.json" not in names or changed_files(path):
        return None
    return {name: (path / name).read_bytes() for name in names}
