"""Parquet files, which is also how a data frame arrives."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gridrun.data.columns.numbers import Decimal
from gridrun.data.columns.raw import Meta
from gridrun.data.readers.header import column_names
from gridrun.data.readers.source import Source, check_size, reading
from gridrun.data.spec.files import File
from gridrun.data.text import answer_key, tidy

_KIND = "a Parquet file"


def open_file(file: File) -> Source:
    """Read the schema, and the levels of ordered categories."""
    name = file.path.name
    with reading(file, _KIND), file.path.open("rb") as stream:
        parquet = pq.ParquetFile(stream)
        schema = parquet.schema_arrow
        check_size(name, parquet.metadata.num_rows, 1)
        described = (schema.pandas_metadata or {}).get("columns", [])
        pandas = {each["field_name"]: each for each in described}
        names = column_names(schema.names)
        meta = {
            column: _meta(parquet, field, pandas.get(field.name, {}))
            for column, field in zip(names, schema, strict=True)
        }

    def batches(positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        wanted = [schema.names[at] for at in positions]
        with reading(file, _KIND), file.path.open("rb") as stream:
            rows = 1 + 8_000_000 // len(wanted)
            for batch in pq.ParquetFile(stream).iter_batches(rows, columns=wanted):
                yield [as_cells(batch.column(column)) for column in wanted]

    decimal = Decimal(file.read.decimal, key=f"{file.read.key}.decimal")
    return Source(name, names, batches, meta, decimal)


def _meta(parquet: pq.ParquetFile, field: pa.Field, pandas: dict[str, Any]) -> Meta:
    if pa.types.is_temporal(field.type) and not pa.types.is_duration(field.type):
        return Meta(hint="time")
    if pa.types.is_dictionary(field.type) and field.type.ordered:
        chunks = parquet.read([field.name]).column(0).chunks
        levels = [level for chunk in chunks for level in chunk.dictionary.to_pylist()]
        return Meta(labels={answer_key(str(v)): tidy(str(v)) for v in levels}, hint="ordinal")
    if pandas.get("pandas_type") == "categorical":
        # Parquet keeps categories that are numbers as plain numbers.
        return Meta(hint="ordinal" if (pandas["metadata"] or {}).get("ordered") else "nominal")
    return Meta()


def as_cells(cells: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return as_cells(cells.dictionary).take(cells.indices)
    kind = cells.type
    if pa.types.is_boolean(kind):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_duration(kind):
        return pa.array(cells.to_pandas().dt.total_seconds(), pa.float64())
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return pa.array([None if v is None else str(v) for v in cells.to_pylist()], pa.string())
    if pa.types.is_float32(kind):
        # By way of text, so that 0.1 stays 0.1.
        return cells.cast(pa.string()).cast(pa.float64())
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return cells.cast(pa.float64())
    # Whole numbers are told apart first and only then written out, since long ids outgrow floats.
    return cells if pa.types.is_integer(kind) else cells.cast(pa.string())
