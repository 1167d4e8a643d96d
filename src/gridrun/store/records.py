"""A cell's record: the files of cells/CELL/, which appear all at once."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from gridrun.core.plain import Json
from gridrun.core.result import Exact, Result
from gridrun.store.checksums import CHECKSUMS, changed_files, checksums_file, read_checksums
from gridrun.store.files import encoded, json_bytes, partial_name, writing
from gridrun.store.folder import Status

Files = dict[str, bytes]

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def outcome_files(status: Status, reason: str) -> Files:
    return {"record.json": json_bytes({"status": status, "reason": reason})}


def result_files(result: Result[Any], task: str, schema: Json) -> Files:
    # Arrow is slow to import, and a sweep that is all cached writes no columns.
    from gridrun.store.columns import frame_csv

    record = {"status": "ok", "reason": "", "rows": result.rows, "seconds": result.seconds}
    files = {"record.json": json_bytes(record), "details.json": json_bytes(result.details)}
    if result.model is not None:
        files["model.json"] = json_bytes({"task": task, "schema": schema, "model": result.model})
    for name, content in result.files.items():
        if isinstance(content, Exact):
            files[name] = encoded(name, frame_csv(content.columns, is_exact=True))
        else:
            files[name] = (
                content if isinstance(content, bytes) else encoded(name, frame_csv(content))
            )
    return files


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
