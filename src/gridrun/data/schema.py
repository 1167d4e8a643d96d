"""All that is needed to clean another file as the first was cleaned, as plain JSON data."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gridrun.core.errors import DataError
from gridrun.core.plain import Json
from gridrun.core.system.memory import require_memory
from gridrun.data.columns.codes import text_bytes
from gridrun.data.columns.raw import RawColumn, RawColumns
from gridrun.data.inference.kinds import Typing
from gridrun.data.inference.no_answer import Mark, blank_in_another_file
from gridrun.data.readers.gather import RawRows
from gridrun.data.readers.source import FEWER
from gridrun.data.spec import OPERATIONS, Derivations
from gridrun.data.table import Missing
from gridrun.data.transform.derive import add_derived, behind

# The id that rows get when their own do not tell them apart.
ROW = "row"


@dataclass(frozen=True)
class Schema:
    """Column names, kinds and levels. It holds no rows."""

    features: Sequence[str]
    ids: Sequence[str]
    typings: Mapping[str, Typing]
    derive: Derivations
    na: Mapping[str, Sequence[str]]
    labels: Mapping[str, Mapping[str, str]]
    questions: Mapping[str, str]
    missing: Missing
    # The reader of its file, and the settings that the user stated for it.
    reader: str | None = None
    read: Mapping[str, Any] = field(default_factory=dict)
    # The decimal mark that its file proved to have.
    decimal: str | None = None
    # For each quantity, the numbers outside which an answer cannot be one.
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    # The columns in which codes for no answer were looked for, and the codes that were found.
    searched: Sequence[str] = ()
    codes: Sequence[str] = ()

    def to_json(self) -> Json:
        """Write it out, with only what the features need."""
        needed = behind(self.features, self.derive)

        def only(by_column: Mapping[str, Any]) -> Json:
            return {name: by_column[name] for name in needed if by_column.get(name)}

        kept = {
            name: only(getattr(self, name)) for name in ("na", "questions", "limits", "typings")
        }
        data: Json = json.loads(msgspec.json.encode(vars(self) | kept))
        data["columns"] = data.pop("typings")
        # Pairs, since order matters in these and a JSON writer may sort keys.
        data["derive"] = [[name, rule] for name, rule in data["derive"].items() if name in needed]
        data["labels"] = {
            name: list(map(list, by.items())) for name, by in only(self.labels).items()
        }
        return data

    @classmethod
    def from_json(cls, data: Json) -> "Schema":
        """Read what `to_json` wrote, which may since have been changed."""
        try:
            labels = {name: dict(pairs) for name, pairs in data["labels"].items()}
            parts = {"typings": data["columns"], "derive": dict(data["derive"]), "labels": labels}
            schema = msgspec.convert(data | parts, cls)
            schema._check()
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise DataError(
                "The model's description of its columns is damaged. Run the sweep again."
            ) from error
        return schema

    def derive_into(self, columns: RawColumns, names: Iterable[str]) -> list[Mark]:
        """Clean another file's columns as the first file's were, and derive some from them.

        Return what was taken for no answer, beyond what `na` names.
        """
        for name, column in columns.items():
            columns[name] = column.labelled(self.labels.get(name, {}))
        searched = (name for name in self.searched if name in columns and name in self.typings)
        typings = {name: self.typings[name] for name in searched}
        marks = blank_in_another_file(columns, typings, self.limits, self.codes)
        needed = set(behind(names, self.derive))
        rules = {name: rule for name, rule in self.derive.items() if name in needed}
        add_derived(columns, rules, self.typings.__getitem__)
        return marks

    def frame(self, rows: RawRows, ids: Sequence[str], names: Sequence[str]) -> pd.DataFrame:
        size = sum(8 if self.typings[name].kind == "numeric" else 1 for name in names)
        require_memory(size * len(rows.places), "The typed table", FEWER)
        arrays = {name: _id_texts(rows.columns.get(name), rows) for name in ids}
        arrays |= {name: self.typings[name].apply(rows.columns[name]) for name in names}
        return pd.DataFrame(arrays, index=pd.RangeIndex(len(rows.places)), copy=False)

    def reversals(self, names: Iterable[str]) -> Json:
        """Return a table's fields that say which of its columns are reversed."""
        mirrored = [name for name in names if self.typings[name].mirror is not None]
        mirrors = {n: self.typings[n].mirror for n in mirrored if self.typings[n].kind == "numeric"}
        return {"reversed": tuple(mirrored), "mirrors": mirrors}

    def _check(self) -> None:
        computed = [rule for rule in self.derive.values() if rule.computes]
        for name in [*self.features, *(name for rule in computed for name in rule.inputs)]:
            typing = self.typings[name]
            if len({level.strip() for level in typing.levels}) < len(typing.levels):
                raise ValueError(name)
            if typing.kind != "numeric" and typing.mirror not in (None, len(typing.levels) - 1):
                raise ValueError(name)
        for name, rule in self.derive.items():
            later = list(self.derive)[list(self.derive).index(name) :]
            if (
                rule.operation not in (*OPERATIONS, "option")
                or not rule.inputs
                or set(rule.inputs) & set(later)
            ):
                raise ValueError(name)


def or_row_numbers(
    ids: list[str], rows: RawRows, names: Sequence[str], is_parted: bool = False
) -> list[str]:
    """Add the rows' numbers where results could not otherwise be put back beside the rows."""
    is_needed = is_parted or rows.places[-1] + 1 > len(rows.places)
    if ids:
        whole = (rows.columns[name].whole or rows.columns[name] for name in ids)
        codes = pd.DataFrame({column.name: column.codes for column in whole})
        is_needed = codes.duplicated().any()
    name = next(name for name in (ROW, *(f"{ROW}_{n}" for n in range(2, 99))) if name not in names)
    return [*ids, name] if is_needed else ids


def _id_texts(column: RawColumn | None, rows: RawRows) -> Any:
    if column is None:
        return pd.array(pa.array(rows.places + 1).cast(pa.string()), dtype="str")
    column = column.whole or column
    if pa.types.is_floating(column.values.type):
        values = pa.array(column.texts, pa.string())
    elif b"." in text_bytes(column.values):
        values = pc.replace_substring_regex(column.values, r"^(\d+)\.0$", r"\1")
    else:
        values = column.values
    return pd.array(values.take(pa.array(column.codes, mask=column.codes < 0)), dtype="str")
