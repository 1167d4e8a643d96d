"""From a dataset's config to its typed table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from gridrun.core.arrays import Flags
from gridrun.core.errors import DataError
from gridrun.core.plain import Json
from gridrun.core.words import listed
from gridrun.data.columns.raw import RawColumn
from gridrun.data.describe import note_guesses, summarise
from gridrun.data.inference.groups import group_numbers
from gridrun.data.inference.kinds import possible_range
from gridrun.data.inference.no_answer import Mark
from gridrun.data.inference.patchy import limit_for, patchy_features
from gridrun.data.inference.roles import Roles
from gridrun.data.inference.tick_boxes import Multiple
from gridrun.data.readers.gather import RawRows
from gridrun.data.readers.questions import read_questions
from gridrun.data.readers.sample import SampleFiles
from gridrun.data.schema import Schema, or_row_numbers
from gridrun.data.spec import DatasetSpec, Names
from gridrun.data.spec.columns import ColumnPlan, plan_columns
from gridrun.data.spec.locate import locate, reader_of
from gridrun.data.spec.names import Header
from gridrun.data.summary import DataSummary, ExternalSummary
from gridrun.data.table import Missing, RowGroups, Table
from gridrun.data.text import answer_key
from gridrun.data.transform.derive import behind


@dataclass(frozen=True)
class Dataset:
    """A table, what can be shared about it, and how to clean another file in the same way."""

    table: Table
    summary: DataSummary
    schema: Json
    # What was guessed, for `gridrun init` to write down.
    marks: list[Mark]
    multiple: list[Multiple]


def load_dataset(spec: DatasetSpec, external: bool) -> Dataset:
    """Read, clean and type a dataset, and its external sample if `external` asks for it."""
    locate(spec, external)
    files = SampleFiles(spec, spec.sample)
    plan = plan_columns(spec, files.names, files.file)
    other = SampleFiles(spec, spec.external, plan.header) if external and spec.external else None
    table, schema, summary, roles = _load_main(spec, files, plan)
    if other:
        table = replace(table, external=_load_external(other, table, schema, plan))
        summary.external = ExternalSummary(other.file, other.log.steps)
        summary.notes += [line for line in other.log.notes if line not in summary.notes]
        summary.warnings += [line for line in other.log.warnings if line not in summary.warnings]
    # Arrow would otherwise keep its blocks, and every worker that is forked would count them.
    pa.default_memory_pool().release_unused()
    return Dataset(table, summary, schema.to_json(), roles.marks, roles.multiple)


def _load_main(
    spec: DatasetSpec, files: SampleFiles, plan: ColumnPlan
) -> tuple[Table, Schema, DataSummary, Roles]:
    questions = read_questions(spec.questions, plan.header)
    roles = Roles(plan, spec.features is not None, files.log)
    sieves = files.sieves(plan.header)
    needed = behind([*plan.wanted, *files.tested_late(sieves)], plan.derive)
    needed += [item for name in plan.reverse if name in needed for item in plan.scale_of(name)]
    positive = (spec.target or {}).get("positive")
    rows = files.read(needed, plan.na, sieves, lambda own: roles.derive(own, set(needed), positive))
    roles.settle(rows.columns, spec.target)
    missing, patchy = _settle_gaps(spec, roles, ~files.broke_off(rows))
    note_guesses(roles, files.log)
    na = {name: [*each.meta.gaps, *plan.na.get(name, ())] for name, each in rows.columns.items()}
    marks = [mark for mark in roles.marks if mark.why != "doubtful"]
    for mark in marks:
        na[mark.column].append(mark.value)
    texts = {name: questions.get(name) or rows.columns[name].meta.question for name in roles.typed}
    numeric = (name for name, typing in roles.typings.items() if typing.kind == "numeric")
    schema = Schema(
        features=roles.features,
        ids=[name for name in roles.ids if name not in roles.typed],
        typings=roles.typings,
        derive=roles.derivations,
        na=na,
        labels={name: column.meta.labels for name, column in rows.columns.items()},
        questions={name: text for name, text in texts.items() if text},
        missing=missing,
        searched=roles.searched,
        codes=sorted({answer_key(mark.value) for mark in marks if mark.why != "wild"}),
        decimal=files.sources[0].decimal.seen,
        limits={name: ends for name in numeric if (ends := possible_range(rows.columns[name]))},
    )
    if file := spec.sample.file:
        schema = replace(schema, reader=reader_of(file.path), read=file.read.stated())
    table = replace(_table(rows, schema, roles), patchy=patchy)
    return table, schema, summarise(spec, table, roles, files), roles


def _settle_gaps(spec: DatasetSpec, roles: Roles, finished: Flags) -> tuple[Missing, Names]:
    """Return the rule for gaps, and the features that only classifiers use."""
    missing, notes = Missing(**spec.missing), roles.log.notes
    if spec.features is not None or not finished.any():
        return missing, ()
    gaps = {name: roles.gaps(name)[finished] for name in roles.features}
    if patchy := patchy_features(gaps, missing):
        notes.append(
            f"Too few were asked {listed(patchy)}, so clusterings leave these questions out, and "
            "keep the people. dataset.features names the ones to use."
        )
    if not spec.missing:
        missing = limit_for({name: gaps[name] for name in gaps if name not in patchy}, missing)
        if missing != Missing():
            notes.append(
                f"Most rows have many gaps, so a row may lack {missing.max_row_share:.0%} of the "
                "features. dataset.missing.max_row_share sets another limit."
            )
    if roles.target:
        return missing, tuple(patchy)
    roles.features = [name for name in roles.features if name not in patchy]
    roles.left_out |= dict.fromkeys(patchy, "patchy")
    return missing, ()


def _table(rows: RawRows, schema: Schema, roles: Roles) -> Table:
    plan, features = roles.plan, set(schema.features)
    if not any(roles.weights.get(name, 1) for name in features):
        raise DataError("dataset.weights gives every feature a weight of 0. Raise at least one.")
    ids = or_row_numbers(list(schema.ids), rows, plan.header.names)
    scales = {name: tuple(filter(features.__contains__, its)) for name, its in plan.scales.items()}
    groups, repeated_id = roles.groups()
    return Table(
        frame=schema.frame(rows, ids, roles.typed),
        features=tuple(schema.features),
        ids=tuple(ids),
        describe=tuple(roles.describe),
        target=roles.target,
        questions=schema.questions,
        weights={name: weight for name, weight in roles.weights.items() if name in features},
        scales={name: items for name, items in scales.items() if items},
        missing=schema.missing,
        groups=_row_groups(groups, rows),
        repeated_id=repeated_id,
        answers=plan.answers,
        **schema.reversals(roles.typed),
    )


def _row_groups(columns: Mapping[str, str], rows: RawRows) -> dict[str, RowGroups]:
    return {
        key: RowGroups(name, group_numbers(rows.columns[name])) for key, name in columns.items()
    }


def _load_external(files: SampleFiles, table: Table, schema: Schema, plan: ColumnPlan) -> Table:
    header = Header([*files.names, *schema.derive], files.file)
    has = set(header.names)
    required = [*table.features, *([table.target.column] if table.target else [])]
    sieves = files.sieves(header)
    late = files.tested_late(sieves)
    for name in behind([*required, *late], schema.derive):
        header.one(name, "dataset.external needs the columns of the first file")
    optional = [name for name in table.describe if has.issuperset(behind([name], schema.derive))]
    ids = [name for name in schema.ids if name in has and name not in schema.derive]
    groups = {key: own.column for key, own in table.groups.items() if own.column in has}
    wanted = [*required, *optional, *late, *groups.values()]
    names, na = [*ids, *behind(wanted, schema.derive)], {**plan.na, **schema.na}
    rows = files.read(names, na, sieves, lambda columns: schema.derive_into(columns, wanted))
    for name in set(table.describe) - set(wanted):
        gaps = np.full(len(rows.places), -1, dtype=np.int8)
        rows.columns[name] = RawColumn(name, files.file, gaps, pa.array([], pa.string()))
    typed = [str(name) for name in table.frame if name not in table.ids]
    frame = schema.frame(rows, ids, typed)
    return replace(table, frame=frame, ids=tuple(ids), groups=_row_groups(groups, rows))
