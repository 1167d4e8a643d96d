"""All that is needed to clean another file as the first was cleaned, as plain JSON data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gridrun.core.errors import DataError
from gridrun.core.plain import Json
from gridrun.core.system.memory import require_memory
from gridrun.data.columns.codes import text_bytes
from gridrun.data.columns.raw import RawColumn
from gridrun.data.inference.kinds import Typing
from gridrun.data.readers.gather import RawRows
from gridrun.data.readers.source import FEWER
from gridrun.data.spec import OPERATIONS, Derive
from gridrun.data.transform.derive import add_derived, behind

# The id that rows get when they have none, and the table lacks some of the file's rows.
ROW = "row"


@dataclass(frozen=True)
class Schema:
    """Column names, kinds and levels. It holds no rows."""

    features: Sequence[str]
    ids: Sequence[str]
    typings: Mapping[str, Typing]
    derive: Mapping[str, Derive]
    na: Mapping[str, Sequence[str]]
    labels: Mapping[str, Mapping[str, str]]
    questions: Mapping[str, str]
    missing: Mapping[str, Any]
    # The reader of its file, and the settings that the user stated for it.
    reader: str | None = None
    read: Mapping[str, Any] = field(default_factory=dict)
    # The decimal mark that its file proved to have.
    decimal: str | None = None
    # For each quantity, the numbers outside which an answer cannot be one.
    limits: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def to_json(self) -> Json:
        """Write it out, with only what the features need."""
        needed = behind(self.features, self.derive)

        def only(by_column: Mapping[str, Any]) -> Json:
            return {name: by_column[name] for name in needed if by_column.get(name)}

        # Pairs, since order matters in these and a JSON writer may sort keys.
        return {
            "features": list(self.features),
            "ids": list(self.ids),
            "columns": {
                name: {**vars(typing), "levels": list(typing.levels)}
                for name, typing in only(self.typings).items()
            },
            "derive": [
                [name, {**asdict(rule), "inputs": list(rule.inputs)}]
                for name, rule in self.derive.items()
                if name in needed
            ],
            "na": only(self.na),
            "labels": {name: list(map(list, by.items())) for name, by in only(self.labels).items()},
            "questions": only(self.questions),
            "missing": dict(self.missing),
            "reader": self.reader,
            "read": dict(self.read),
            "decimal": self.decimal,
            "limits": only(self.limits),
        }

    @classmethod
    def from_json(cls, data: Json) -> "Schema":
        """Read what `to_json` wrote, which may since have been changed."""
        try:
            schema = cls(
                features=[str(name) for name in data["features"]],
                ids=[str(name) for name in data["ids"]],
                typings={name: Typing(**each) for name, each in data["columns"].items()},
                derive={name: Derive(**rule) for name, rule in data["derive"]},
                na={name: [str(mark) for mark in marks] for name, marks in data["na"].items()},
                labels={name: dict(pairs) for name, pairs in data["labels"].items()},
                questions=dict(data["questions"]),
                missing={key: data["missing"][key] for key in ("max_row_share", "fill")},
                reader=data.get("reader"),
                read=dict(data.get("read", {})),
                decimal=data.get("decimal"),
                limits={
                    name: (float(low), float(high))
                    for name, (low, high) in data.get("limits", {}).items()
                },
            )
            schema._check()
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise DataError(
                "The model's description of its columns is damaged. Run the sweep again."
            ) from error
        return schema

    def derive_into(self, columns: dict[str, RawColumn], names: Iterable[str]) -> None:
        """Label another file's columns as the first file's were, and derive some from them."""
        for name, column in columns.items():
            columns[name] = column.labelled(self.labels.get(name, {}))
        needed = set(behind(names, self.derive))
        rules = {name: rule for name, rule in self.derive.items() if name in needed}
        add_derived(columns, rules, self.typings.__getitem__)

    def frame(self, rows: RawRows, ids: Sequence[str], names: Sequence[str]) -> pd.DataFrame:
        """Build the typed frame."""
        size = sum(8 if self.typings[name].kind == "numeric" else 1 for name in names)
        require_memory(size * len(rows.places), "The typed table", FEWER)
        arrays = {
            name: _id_texts(rows.columns[name].whole or rows.columns[name])
            if name in rows.columns
            else _row_numbers(rows)
            for name in ids
        }
        arrays |= {name: self.typings[name].apply(rows.columns[name]) for name in names}
        return pd.DataFrame(arrays, index=pd.RangeIndex(len(rows.places)), copy=False)

    def reversals(self, names: Iterable[str]) -> Json:
        """Return a table's fields that say which of its columns are reversed."""
        mirrored = {
            name: self.typings[name] for name in names if self.typings[name].mirror is not None
        }
        return {
            "reversed": tuple(mirrored),
            "mirrors": {
                name: each.mirror for name, each in mirrored.items() if each.kind == "numeric"
            },
        }

    def _check(self) -> None:
        computed = [rule for rule in self.derive.values() if rule.computes]
        for name in [*self.features, *(name for rule in computed for name in rule.inputs)]:
            typing = self.typings[name]
            sound = typing.kind in ("nominal", "ordinal", "numeric", "asymmetric")
            if not sound or len({level.strip() for level in typing.levels}) < len(typing.levels):
                raise ValueError(name)
            if typing.kind != "numeric" and typing.mirror not in (None, len(typing.levels) - 1):
                raise ValueError(name)
            float(typing.mirror or 0)
        for name, rule in self.derive.items():
            later = list(self.derive)[list(self.derive).index(name) :]
            if rule.operation not in OPERATIONS or not rule.inputs or set(rule.inputs) & set(later):
                raise ValueError(name)


def or_row_numbers(ids: list[str], rows: RawRows, names: Sequence[str]) -> list[str]:
    """Without an id, a result for some of a file's rows could not be put back beside them."""
    skipped = rows.places[-1] + 1 > len(rows.places)
    return [ROW] if not ids and skipped and ROW not in names else ids


def _id_texts(column: RawColumn) -> Any:
    if pa.types.is_floating(column.values.type):
        values = pa.array(column.texts, pa.string())
    elif b"." in text_bytes(column.values):
        values = pc.replace_substring_regex(column.values, r"^(\d+)\.0$", r"\1")
    else:
        values = column.values
    return pd.array(values.take(pa.array(column.codes, mask=column.codes < 0)), dtype="str")


def _row_numbers(rows: RawRows) -> Any:
    return pd.array(pa.array(rows.places + 1).cast(pa.string()), dtype="str")
