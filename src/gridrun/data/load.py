"""From a dataset's config to its typed table."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from os import PathLike, fspath
from typing import Any

import numpy as np
import pyarrow as pa

from gridrun.cell import Json
from gridrun.data.column import Column
from gridrun.data.derive import behind
from gridrun.data.files import File
from gridrun.data.gather import Rows, gather
from gridrun.data.log import Log
from gridrun.data.names import Header
from gridrun.data.plan import Plan, make_plan
from gridrun.data.questions import read_questions
from gridrun.data.readers.source import open_source
from gridrun.data.roles import Roles
from gridrun.data.sample import SampleFiles, respelt
from gridrun.data.schema import ROW, Schema
from gridrun.data.setting import Setting
from gridrun.data.sources import fetch, locate
from gridrun.data.spec import DatasetSpec
from gridrun.data.summary import describe_columns, note_guesses
from gridrun.data.table import Missing, Table
from gridrun.errors import DataError


@dataclass(frozen=True)
class Dataset:
    """A table, what can be shared about it, and how to clean another file in the same way."""

    table: Table
    summary: Json
    schema: Json


def load_dataset(spec: DatasetSpec, external: bool) -> Dataset:
    """Read, clean and type a dataset, and its external sample if `external` asks for it."""
    locate(spec, external)
    files = SampleFiles(spec, spec.sample)
    plan = make_plan(spec, files.names, files.file)
    other = SampleFiles(spec, spec.external, plan.header) if external and spec.external else None
    table, schema, summary = _load_main(spec, files, plan)
    if other:
        table = replace(table, external=_load_external(other, table, schema, plan))
        summary["external"] = {"name": other.file, "steps": other.log.steps}
        for kind in ("notes", "warnings"):
            summary[kind] += [
                line for line in getattr(other.log, kind) if line not in summary[kind]
            ]
    # Arrow would otherwise keep its blocks, and every worker that is forked would count them.
    pa.default_memory_pool().release_unused()
    return Dataset(table, summary, schema.to_json())


def load_new_rows(
    schema: Json,
    path: str | PathLike[str],
    features: Sequence[str] | None = None,
    read: Mapping[str, Any] | None = None,
) -> Table:
    """Clean a new file as a dataset was cleaned. Only wholly empty rows are passed over."""
    known = Schema.from_json(schema)
    features = list(known.features if features is None else features)
    if unknown := set(features) - set(known.features):
        raise DataError(f'The model needs "{min(unknown)}", which its dataset lacks. Run it again.')
    file = File.parse(Setting({"path": fspath(path), "read": read}, "dataset"))
    fetch(file)
    needed = [name for name in behind(features, known.derive) if name not in known.derive]
    source = respelt(open_source(file), Header([*needed, *known.ids], ""))
    header = Header(source.names, source.file)
    for name in needed:
        header.one(name, "the model needs it")
    ids = [name for name in known.ids if name in source.names]
    rows = gather(source, list(dict.fromkeys([*ids, *needed])), known.na, (), Log())
    known.derive_into(rows.columns, features)
    ids = _or_row_numbers(ids, rows, header)
    return Table(
        known.frame(rows, ids, features),
        tuple(features),
        tuple(ids),
        questions=known.questions,
        reversed=tuple(name for name in features if known.typings[name].mirror is not None),
        missing=Missing(**known.missing),
    )


def _load_main(spec: DatasetSpec, files: SampleFiles, plan: Plan) -> tuple[Table, Schema, Json]:
    questions = read_questions(spec.questions, plan.header)
    roles = Roles(plan, spec.features is not None, files.log)
    sieves = files.sieves(plan.header)
    own = set(files.sources[0].names)
    late = [name for sieve in sieves if not own.issuperset(sieve.columns) for name in sieve.columns]
    needed = behind([*plan.wanted, *late], plan.derive)
    needed += [item for name in plan.reverse if name in needed for item in plan.scale_of(name)]
    rows = files.read(needed, plan.na, sieves, lambda columns: roles.derive(columns, set(needed)))
    roles.settle(rows.columns)
    target = roles.target(spec.target) if spec.target else None
    note_guesses(roles, files.log)
    typed = list(
        dict.fromkeys([*roles.features, *roles.describe, *([target.column] if target else [])])
    )
    ids = _or_row_numbers([name for name in roles.ids if name not in typed], rows, plan.header)
    in_file = {name: column.meta.question for name, column in rows.columns.items()}
    questions = {name: text for name in typed if (text := questions.get(name) or in_file[name])}
    missing = Missing(**spec.missing)
    labels = {name: column.meta.labels for name, column in rows.columns.items()}
    schema = Schema(
        roles.features,
        roles.ids,
        roles.typings,
        plan.derive,
        plan.na,
        labels,
        questions,
        asdict(missing),
    )
    features = set(roles.features)
    scales = {
        scale: tuple(i for i in items if i in features) for scale, items in plan.scales.items()
    }
    table = Table(
        frame=schema.frame(rows, ids, typed),
        features=tuple(roles.features),
        ids=tuple(ids),
        describe=tuple(roles.describe),
        target=target,
        questions=questions,
        weights={name: weight for name, weight in plan.weights.items() if name in features},
        scales={scale: items for scale, items in scales.items() if items},
        reversed=tuple(name for name in plan.reverse if name in typed),
        missing=missing,
    )
    _check(table)
    return table, schema, _summary(spec, table, roles, files)


def _or_row_numbers(ids: list[str], rows: Rows, header: Header) -> list[str]:
    """Without an id, a result for some of a file's rows could not be put back beside them."""
    skipped = rows.places[-1] + 1 > len(rows.places)
    return [ROW] if not ids and skipped and ROW not in header.names else ids


def _check(table: Table) -> None:
    if not any(table.weights.get(name, 1) for name in table.features):
        raise DataError("dataset.weights gives every feature a weight of 0. Raise at least one.")


def _summary(spec: DatasetSpec, table: Table, roles: Roles, files: SampleFiles) -> Json:
    return {
        # A name may be the path that the user typed.
        "name": spec.name.replace("\\", "/").rpartition("/")[2],
        "synthetic": spec.demo is not None,
        "files": [source.file for source in files.sources] if spec.sample.file else [],
        "steps": files.log.steps,
        "columns": describe_columns(table, roles),
        "left_out": [
            {"name": name, "why": roles.left_out[name]}
            for name in roles.plan.header.names
            if name in roles.left_out
        ],
        "notes": files.log.notes,
        "warnings": files.log.warnings,
    }


def _load_external(files: SampleFiles, table: Table, schema: Schema, plan: Plan) -> Table:
    header = Header([*files.names, *plan.derive], files.file)
    has = set(header.names)
    required = [*table.features, *([table.target.column] if table.target else [])]
    sieves = files.sieves(header)
    late = [
        n
        for sieve in sieves
        if not set(files.sources[0].names) >= set(sieve.columns)
        for n in sieve.columns
    ]
    for name in behind([*required, *late], plan.derive):
        header.one(name, "dataset.external needs the columns of the first file")
    optional = [name for name in table.describe if has.issuperset(behind([name], plan.derive))]
    ids = [name for name in schema.ids if name in has and name not in plan.derive]
    wanted = [*required, *optional, *late]
    rows = files.read(
        [*ids, *behind(wanted, plan.derive)],
        plan.na,
        sieves,
        lambda columns: schema.derive_into(columns, wanted),
    )
    for name in set(table.describe) - set(wanted):
        gaps = np.full(len(rows.places), -1, dtype=np.int8)
        rows.columns[name] = Column(name, files.file, gaps, pa.array([], pa.string()))
    typed = [str(name) for name in table.frame if name not in table.ids]
    return replace(table, frame=schema.frame(rows, ids, typed), ids=tuple(ids))
