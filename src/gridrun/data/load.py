"""From a dataset's config to its typed table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from gridrun.core.arrays import Flags
from gridrun.core.errors import DataError
from gridrun.core.plain import Json
from gridrun.core.words import listed
from gridrun.data.columns.raw import RawColumn
from gridrun.data.describe import note_guesses, summarise
from gridrun.data.design import SampleDesign
from gridrun.data.inference import sampling
from gridrun.data.inference.groups import group_numbers
from gridrun.data.inference.kinds import possible_range
from gridrun.data.inference.no_answer import Mark
from gridrun.data.inference.patchy import limit_for, patchy_features
from gridrun.data.inference.roles import Roles
from gridrun.data.inference.tick_boxes import Multiple
from gridrun.data.readers.gather import GapMarks, RawRows
from gridrun.data.readers.questions import read_questions
from gridrun.data.readers.sample import SampleFiles
from gridrun.data.schema import Schema, or_row_numbers
from gridrun.data.spec import DatasetSpec
from gridrun.data.spec.columns import ColumnPlan, plan_columns
from gridrun.data.spec.design import DesignColumns
from gridrun.data.spec.locate import locate, reader_of
from gridrun.data.spec.names import Header
from gridrun.data.spec.setting import Names
from gridrun.data.summary import DataSummary, ExternalSummary
from gridrun.data.table import UNITS, Missing, RowGroups, Table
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
        table = replace(table, external=_load_external(spec, other, table, schema, plan))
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
    needed += behind(_design_names(plan.design, plan.header), plan.derive)
    rows = files.read(needed, plan.na, sieves, lambda own: roles.derive(own, set(needed), positive))
    rows, design = _sampled(files, rows, plan.design, plan.header, plan.na)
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
    table = _with_design(_table(rows, schema, roles), design, plan.design)
    table = replace(table, patchy=patchy, smallest_group=spec.smallest_group, places=rows.places)
    return table, schema, summarise(spec, table, roles, files), roles


def _design_names(way: DesignColumns | None, header: Header) -> list[str]:
    return [*way.names, *sampling.country_column(way, header)] if way else []


def _sampled(
    files: SampleFiles, rows: RawRows, way: DesignColumns | None, header: Header, na: GapMarks
) -> tuple[RawRows, SampleDesign]:
    """Return the rows that have a weight, and their design."""
    if way is None:
        return rows, SampleDesign()
    whole, names = rows, [*way.strata, *way.psu, *sampling.country_column(way, header)]
    names = names or way.names[:1]
    if files.sample.keep and not way.replicates and not way.zones and set(names) <= {*files.names}:
        # The rows that `keep` left out still count among their stratum's units.
        whole = files.read_all(names, na)
    if way.weight and not (weighted := sampling.has_weight(way, rows.columns)).all():
        rows = rows.take(weighted)
        files.log.step("weighted", len(rows.places), way.weight)
    drawn = {name: whole.columns[name] for name in names}
    return rows, sampling.read_design(
        way, rows.columns, drawn, whole.places.searchsorted(rows.places)
    )


def _with_design(table: Table, design: SampleDesign, way: DesignColumns | None) -> Table:
    """Add a design. Its units, if it has any, are the groups that splits keep together."""
    if way is None or design.units is None or not (way.psu or design.swings is not None):
        return replace(table, design=design)
    units = RowGroups(way.psu[-1] if way.psu else "the sampling units", design.units)
    return replace(table, design=design, groups={**table.groups, UNITS: units}, usual_groups=UNITS)


def _plausible(rows: RawRows, schema: Schema, plan: ColumnPlan) -> dict[str, pd.DataFrame]:
    """Type each set's values as its first was."""
    used = (name for name in plan.plausible if name in schema.typings and name in rows.columns)
    return {
        name: pd.DataFrame(
            {own: schema.typings[name].apply(rows.columns[own]) for own in plan.plausible[name]}
        )
        for name in used
    }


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
                f"Many rows have gaps, so a row may lack {missing.max_row_share:.0%} of the "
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
    ids = or_row_numbers(list(schema.ids), rows, plan.header.names, is_parted=bool(plan.by))
    scales = {name: tuple(filter(features.__contains__, its)) for name, its in plan.scales.items()}
    groups, repeated = roles.groups()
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
        usual_groups=repeated,
        adjust=tuple(roles.adjust),
        plausible=_plausible(rows, schema, plan),
        answers=plan.answers,
        **schema.reversals(roles.typed),
    )


def _row_groups(columns: Mapping[str, str], rows: RawRows) -> dict[str, RowGroups]:
    return {
        key: RowGroups(name, group_numbers(rows.columns[name])) for key, name in columns.items()
    }


def _load_external(
    spec: DatasetSpec, files: SampleFiles, table: Table, schema: Schema, plan: ColumnPlan
) -> Table:
    header = Header([*files.names, *schema.derive], files.file)
    has = set(header.names)

    def sources(names: Iterable[str]) -> list[str]:
        return behind([own for name in names for own in plan.plausible.get(name, [name])], derive)

    derive, way = (
        schema.derive,
        sampling.design_columns(spec.design, header) if plan.design else None,
    )
    required = [*table.features, *filter(None, [plan.target, plan.by])]
    sieves = files.sieves(header)
    late = files.tested_late(sieves)
    for name in sources([*required, *late]):
        header.one(name, "dataset.external needs the columns of the first file")
    optional = [name for name in table.describe if has.issuperset(sources([name]))]
    ids = [name for name in schema.ids if name in has and name not in derive]
    groups = {key: own.column for key, own in table.groups.items() if own.column in has}
    wanted = [*required, *optional, *late, *groups.values(), *_design_names(way, header)]
    names, na = [*ids, *sources(wanted)], {**plan.na, **schema.na}
    rows = files.read(names, na, sieves, lambda columns: schema.derive_into(columns, wanted))
    rows, design = _sampled(files, rows, way, header, na)
    if plan.design and way is None:
        files.log.warnings.append(f"{files.file} lacks the design's columns, so it is unweighted.")
    plausible = _plausible(rows, schema, plan)
    for name in {*table.describe, *table.adjust} - set(wanted):
        gaps = np.full(len(rows.places), -1, dtype=np.int8)
        rows.columns[name] = RawColumn(name, files.file, gaps, pa.array([], pa.string()))
    frame = schema.frame(rows, ids, [str(name) for name in table.frame if name not in table.ids])
    own = replace(table, frame=frame, ids=tuple(ids), groups=_row_groups(groups, rows), places=None)
    return _with_design(replace(own, plausible=plausible), design, way)
