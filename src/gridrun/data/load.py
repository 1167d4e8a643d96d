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
from gridrun.data.summary import note_guesses, summarise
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
        missing=Missing(**known.missing),
        **known.reversals(features),
    )


def _load_main(spec: DatasetSpec, files: SampleFiles, plan: Plan) -> tuple[Table, Schema, Json]:
    questions = read_questions(spec.questions, plan.header)
    roles = Roles(plan, spec.features is not None, files.log)
    sieves = files.sieves(plan.header)
    needed = behind([*plan.wanted, *files.tested_late(sieves)], plan.derive)
    needed += [item for name in plan.reverse if name in needed for item in plan.scale_of(name)]
    rows = files.read(needed, plan.na, sieves, lambda columns: roles.derive(columns, set(needed)))
    roles.settle(rows.columns, spec.target)
    note_guesses(roles, files.log)
    schema = Schema(
        features=roles.features,
        ids=[name for name in roles.ids if name not in roles.typed],
        typings=roles.typings,
        derive=plan.derive,
        na={name: [*each.meta.gaps, *plan.na.get(name, ())] for name, each in rows.columns.items()},
        labels={name: column.meta.labels for name, column in rows.columns.items()},
        questions={
            name: text
            for name in roles.typed
            if (text := questions.get(name) or rows.columns[name].meta.question)
        },
        missing=asdict(Missing(**spec.missing)),
    )
    table = _table(rows, schema, roles)
    return table, schema, summarise(spec, table, roles, files)


def _table(rows: Rows, schema: Schema, roles: Roles) -> Table:
    plan, features = roles.plan, set(schema.features)
    if not any(plan.weights.get(name, 1) for name in features):
        raise DataError("dataset.weights gives every feature a weight of 0. Raise at least one.")
    ids = _or_row_numbers(list(schema.ids), rows, plan.header)
    scales = {name: tuple(filter(features.__contains__, its)) for name, its in plan.scales.items()}
    return Table(
        frame=schema.frame(rows, ids, roles.typed),
        features=tuple(schema.features),
        ids=tuple(ids),
        describe=tuple(roles.describe),
        target=roles.target,
        questions=schema.questions,
        weights={name: weight for name, weight in plan.weights.items() if name in features},
        scales={name: items for name, items in scales.items() if items},
        missing=Missing(**schema.missing),
        **schema.reversals(roles.typed),
    )


def _or_row_numbers(ids: list[str], rows: Rows, header: Header) -> list[str]:
    """Without an id, a result for some of a file's rows could not be put back beside them."""
    skipped = rows.places[-1] + 1 > len(rows.places)
    return [ROW] if not ids and skipped and ROW not in header.names else ids


def _load_external(files: SampleFiles, table: Table, schema: Schema, plan: Plan) -> Table:
    header = Header([*files.names, *plan.derive], files.file)
    has = set(header.names)
    required = [*table.features, *([table.target.column] if table.target else [])]
    sieves = files.sieves(header)
    late = files.tested_late(sieves)
    for name in behind([*required, *late], plan.derive):
        header.one(name, "dataset.external needs the columns of the first file")
    optional = [name for name in table.describe if has.issuperset(behind([name], plan.derive))]
    ids = [name for name in schema.ids if name in has and name not in plan.derive]
    wanted = [*required, *optional, *late]
    rows = files.read(
        [*ids, *behind(wanted, plan.derive)],
        {**plan.na, **schema.na},
        sieves,
        lambda columns: schema.derive_into(columns, wanted),
    )
    for name in set(table.describe) - set(wanted):
        gaps = np.full(len(rows.places), -1, dtype=np.int8)
        rows.columns[name] = Column(name, files.file, gaps, pa.array([], pa.string()))
    typed = [str(name) for name in table.frame if name not in table.ids]
    return replace(table, frame=schema.frame(rows, ids, typed), ids=tuple(ids))
