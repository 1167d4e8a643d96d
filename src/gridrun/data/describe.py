"""Summarising a loaded table, with the guesses that were made about it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gridrun.core.plain import grouped
from gridrun.core.words import listed
from gridrun.data.columns.quantities import GAP_MARKS
from gridrun.data.columns.raw import RawColumn
from gridrun.data.inference.kinds import Typing, fully_labelled
from gridrun.data.inference.no_answer import Mark
from gridrun.data.inference.ratings import rating_ends
from gridrun.data.inference.roles import Roles
from gridrun.data.inference.sampling import summary_of
from gridrun.data.readers.sample import SampleFiles
from gridrun.data.spec import DatasetSpec
from gridrun.data.summary import DataSummary, LeftOut, Log, NoAnswer, UsedColumn
from gridrun.data.table import Table, kind_of
from gridrun.data.text import answer_key
from gridrun.data.transform.derive import behind

_MOST_DOUBTS = 12
_BATTERY = 5


def summarise(spec: DatasetSpec, table: Table, roles: Roles, files: SampleFiles) -> DataSummary:
    left_out = (name for name in roles.plan.header.names if name in roles.left_out)
    return DataSummary(
        # A name may be the path that the user typed.
        name=spec.name.replace("\\", "/").rpartition("/")[2],
        synthetic=spec.demo is not None,
        files=[source.file for source in (*files.parts, *files.sources[1:])]
        if spec.sample.file
        else [],
        steps=files.log.steps,
        columns=list(_columns(table, roles)),
        left_out=[LeftOut(name, roles.left_out[name]) for name in left_out],
        notes=files.log.notes,
        warnings=files.log.warnings,
        no_answers=[_shared(mark) for mark in _marks_in_use(roles) if mark.why != "doubtful"],
        title=spec.title,
        unit=spec.unit,
        smallest_group=spec.smallest_group,
        design=summary_of(roles.plan.design, table.design) if roles.plan.design else None,
        plausible={name: list(own.columns) for name, own in table.plausible.items()},
    )


def _marks_in_use(roles: Roles) -> list[Mark]:
    used = {*behind(roles.typed, roles.derivations), *roles.plan.plausible_values}
    return [mark for mark in roles.marks if mark.rows and mark.column in used]


def _shared(mark: Mark) -> NoAnswer:
    is_code = answer_key(mark.label) != answer_key(mark.value)
    value = f"{mark.label} ({mark.value})" if is_code else mark.value
    return NoAnswer(mark.column, None if mark.why == "wild" else value, mark.rows)


def _columns(table: Table, roles: Roles) -> Iterator[UsedColumn]:
    role_of = (
        dict.fromkeys(table.features, "feature")
        | dict.fromkeys(table.adjust, "adjust")
        | dict.fromkeys(table.describe, "describe")
        | dict.fromkeys([table.target.column] if table.target else [], "target")
        | dict.fromkeys(table.ids, "id")
        | dict.fromkeys(filter(None, [roles.plan.by]), "by")
    )
    scale_of = {item: scale for scale, items in table.scales.items() for item in items}
    for name in map(str, table.frame):
        typing = roles.typings.get(name) if name not in table.ids else None
        yield UsedColumn(
            name=name,
            kind=kind_of(table.frame[name]) if typing else "id",
            role=role_of[name],
            question=table.questions.get(name),
            levels=len(typing.levels) if typing and typing.levels else None,
            order=list(typing.levels) if typing and _is_a_scale(typing) else None,
            gaps=int(np.count_nonzero(pd.isna(table.frame[name].array))),
            scale=scale_of.get(name),
            reversed=name in table.reversed,
            stated=name in roles.plan.stated,
        )


def _is_a_scale(typing: Typing) -> bool:
    """Say whether its levels may be listed. Those of a long scale could be single people's."""
    return typing.kind == "ordinal" and len(typing.levels) <= 12


def note_guesses(roles: Roles, log: Log) -> None:
    """Tell the user what was settled without being stated, and which key would change it."""
    found: dict[str, list[str]] = {note: [] for note in _NOTES}
    if inside := [name for name in roles.features if _gap_inside(roles.columns[name])]:
        log.warnings.append(
            f"dataset.na makes gaps of numbers amid the other values of {listed(inside)}. "
            'To mark gaps in some columns only, write na: {"Q*": [9]}.'
        )
    if not (roles.plan.design and roles.plan.design.weight) and (weights := roles.likely_weights()):
        log.notes.append(
            f"The results are unweighted, but {listed(weights, 3)} may be a sampling weight. "
            f'To use one, give "dataset.design.weight={weights[0]}".'
        )
    doubtful = [mark for mark in _marks_in_use(roles) if mark.why == "doubtful"]
    for own in grouped(doubtful, lambda mark: mark.column)[:_MOST_DOUBTS]:
        log.notes.append(
            f'"{own[0].column}" has {", ".join(mark.value for mark in own)} apart from its other '
            "values. If that means no answer, list it for that column in dataset.na."
        )
    for question in roles.multiple:
        found["multiple" if question.options else "boxes"].append(question.columns[0])
    for name in (name for name in roles.features if not roles.typings[name].is_box):
        for note in _guesses(name, roles):
            found[note].append(name)
    found["codes"] = _outside_batteries(found["codes"], roles)
    log.notes += [_NOTES[note].format(listed(own, 4)) for note, own in found.items() if own]


def _outside_batteries(names: list[str], roles: Roles) -> list[str]:
    """Many columns with one range are ratings, and no codes for categories."""
    ends = {name: rating_ends(roles.columns[name].numbers) for name in names}
    uses = Counter(ends.values())
    return [name for name in names if not ends[name] or uses[ends[name]] < _BATTERY]


def _gap_inside(column: RawColumn) -> bool:
    kept = column.numbers[~np.isnan(column.numbers)]
    if (
        not column.stated_gaps
        or column.whole is None
        or column.meta.labels
        or column.whole.meta.labels
        or not kept.size
    ):
        return False
    gone = np.setdiff1d(column.whole.numbers, kept)
    return bool(((kept.min() < gone) & (gone < kept.max())).any())


_NOTES = {
    "text": "Answers with no stated order are nominal in {}. dataset.ordinal puts them in order.",
    "multiple": "Each option is a yes/no feature, and together they weigh as one question, in {}. "
    "dataset.nominal would take each list as one answer.",
    "boxes": "The tick boxes that start at {} weigh together as one question. dataset.weights "
    "can give each its own weight.",
    "coded": "The file's own codes order the answers in {}. dataset.nominal undoes that.",
    "codes": "Whole numbers count as quantities in {}. If they are codes for categories, "
    "list them in dataset.nominal.",
    "partly": "Only some values have labels in {}, so all count as numbers. If a labelled code "
    "means no answer, list it in dataset.na.",
    "gaps": "NA and its like are taken for gaps among the numbers in {}.",
    "answers": "NA or the like is taken for an answer in {}. dataset.na makes it a gap.",
    "spellings": "Spellings that differ only in case, spaces or a full stop are one answer in {}.",
}


def _guesses(name: str, roles: Roles) -> list[str]:
    column, typing = roles.columns[name], roles.typings[name]
    guessed = name not in roles.plan.stated and name not in roles.plan.derive
    if typing.kind == "numeric":
        numbers = column.numbers
        few = guessed and 2 < len(numbers) <= 50 and not (numbers > np.floor(numbers)).any()
        applies = {
            "codes": few and not roles.plan.scale_of(name),
            "partly": guessed and bool(column.meta.labels),
            "gaps": bool(np.isnan(numbers).any()),
        }
    else:
        applies = {
            "text": guessed and typing.kind == "nominal" and len(typing.levels) > 2,
            "coded": guessed and typing.kind == "ordinal" and fully_labelled(column),
            "answers": guessed and not GAP_MARKS.isdisjoint(map(answer_key, typing.levels)),
            "spellings": len(set(column.texts)) > len(set(column.keys)),
        }
    return [note for note, holds in applies.items() if holds]
