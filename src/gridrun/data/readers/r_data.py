"""R's .rds and .RData files, with their factors and haven's labels."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import rdata

from gridrun.core.errors import DataError, suggest
from gridrun.core.words import listed
from gridrun.data.columns.numbers import Decimal
from gridrun.data.columns.raw import Meta
from gridrun.data.readers.header import column_names
from gridrun.data.readers.labelled import with_hints
from gridrun.data.readers.parquet import as_cells
from gridrun.data.readers.source import Source, reading
from gridrun.data.spec.files import File
from gridrun.data.text import answer_key, tidy

# A column's values and what its attributes say. A data frame is a dict of these.
Column = tuple[Any, Meta]


class _Frame(dict[str, Any]):
    """A data frame, as apart from any other list."""


def open_file(file: File) -> Source:
    """Read the file's only data frame, or the one that `read.member` names."""
    is_single = file.path.suffix.lower() == ".rds"
    with reading(file, "an R file"), warnings.catch_warnings(action="ignore"):
        read = rdata.read_rds if is_single else rdata.read_rda
        content = read(
            file.path, constructor_dict=_CLASSES, default_encoding=file.read.encoding or "utf-8"
        )
    frame = _chosen({"": content} if is_single else content, file)
    columns = [each if isinstance(each, tuple) else (each, Meta()) for each in frame.values()]
    names = column_names(list(map(str, frame)))

    def batches(positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        with reading(file, "an R file"):
            yield [as_cells(_array(columns[at][0])) for at in positions]

    meta = with_hints({name: meta for name, (_, meta) in zip(names, columns, strict=True)}, {})
    decimal = Decimal(file.read.decimal, key=f"{file.read.key}.decimal")
    return Source(file.path.name, names, batches, meta, decimal)


def _chosen(objects: Mapping[str, Any], file: File) -> _Frame:
    frames = {str(name): each for name, each in objects.items() if isinstance(each, _Frame)}
    if not frames:
        raise DataError(f"{file.path.name} holds no data frame. In R, save one with saveRDS().")
    wanted = file.read.member or (next(iter(frames)) if len(frames) == 1 else None)
    if wanted not in frames:
        hint = suggest(wanted or "", frames)
        raise DataError(
            f"{file.path.name} holds the data frames {listed(frames)}.{hint} Name one, as in "
            f"{file.read.key}.member={next(iter(frames))}"
        )
    return frames[wanted]


def _array(values: Any) -> pa.Array:
    if isinstance(values, np.ma.MaskedArray):
        return pa.array(values.data, mask=np.ma.getmaskarray(values))
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return pa.array(values, from_pandas=True)
    return pa.array([None if each is None else str(each) for each in values], pa.string())


def _question(attributes: Mapping[str, Any]) -> str | None:
    return tidy(str(attributes["label"][0])) if "label" in attributes else None


def _factor(codes: Any, attributes: Mapping[str, Any]) -> Column:
    levels = [tidy(str(level)) for level in attributes["levels"]]
    values = np.array([None, *levels], dtype=object)[np.ma.filled(codes, 0)]
    if "ordered" not in attributes["class"]:
        return values, Meta(_question(attributes))
    return values, Meta(_question(attributes), {answer_key(x): x for x in levels}, "ordinal")


def _labelled(values: Any, attributes: Mapping[str, Any]) -> Column:
    coded: Any = attributes.get("labels")
    names = coded.coords[coded.dims[0]].values if hasattr(coded, "dims") else ()
    pairs = sorted(zip(np.asarray(coded).tolist(), names, strict=True)) if len(names) else []
    labels = {answer_key(str(code)): tidy(str(label)) for code, label in pairs if code == code}
    gaps = [str(code) for code in attributes.get("na_values", ())]
    low, high = attributes.get("na_range", (np.inf, -np.inf))
    if values.dtype.kind in "if":
        gaps += [str(code) for code in np.unique(values[(values >= low) & (values <= high)])]
    return values, Meta(_question(attributes), labels, gaps=tuple(map(answer_key, gaps)))


def _time(values: Any, attributes: Mapping[str, Any]) -> Column:
    return values, Meta(_question(attributes), hint="time")


_CLASSES: dict[Any, Any] = {
    "data.frame": lambda columns, attributes: _Frame(columns),
    **dict.fromkeys(("factor", "ordered"), _factor),
    **dict.fromkeys(("haven_labelled", "haven_labelled_spss", "labelled"), _labelled),
    **dict.fromkeys(("Date", "POSIXct"), _time),
}
