"""A user's file with every row and column as it was saved, to be written out again."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyreadstat

from gridrun.data.readers.source import Source, reading
from gridrun.data.readers.stack import FILE
from gridrun.data.spec.files import File
from gridrun.data.writers import Sheet

_FAMILIES = {".sav": pyreadstat.read_sav, ".zsav": pyreadstat.read_sav, ".dta": pyreadstat.read_dta}
# A leading zero or a sixteenth digit would be lost from a number, so such text stays text.
_NUMBER = r"-?(?:0|[1-9]\d{{0,14}})(?:{}\d+)?(?:[eE][-+]?\d+)?"
# As the reader of workbooks writes a fraction in a column that has text too.
_MARKED_FRACTION = r"^-?\d\.\d{16}e[-+]\d+$"


def whole_sheet(
    files: Sequence[File], sources: Sequence[Source], suffix: str, as_text: bool
) -> Sheet:
    """Return the files below each other, for writing with a suffix. The demo has no file.

    With `as_text`, text that holds numbers is left as it was typed.
    """
    sheets = [
        _labelled(files[at], source, suffix)
        if files and files[at].path.suffix.lower() in _FAMILIES
        else _plain(source, as_text)
        for at, source in enumerate(sources)
    ]
    if len(sheets) == 1:
        return sheets[0]
    frames = (
        own.frame.assign(**{FILE: source.file}) for own, source in zip(sheets, sources, strict=True)
    )
    whole = Sheet(pd.concat(frames, ignore_index=True))
    for own in reversed(sheets):
        whole.questions |= own.questions
        whole.missing |= own.missing
        whole.labels |= {name: whole.labels.get(name, {}) | own.labels[name] for name in own.labels}
    return whole


def _labelled(file: File, source: Source, suffix: str) -> Sheet:
    read = _FAMILIES[file.path.suffix.lower()]
    is_same = _FAMILIES.get(suffix) is read
    options = {"user_missing": True, "disable_datetime_conversion": is_same}
    with reading(file, "a labelled file"):
        frame, about = read(file.path, encoding=file.read.encoding, **options)
    # Stacked files may spell a name in several ways.
    names = dict(zip(about.column_names, source.names, strict=True))
    native: dict[str, Any] = {}
    if is_same:
        native = {
            "variable_format": about.original_variable_types,
            "file_label": about.file_label or "",
        }
    if is_same and read is pyreadstat.read_sav:
        native |= {"variable_measure": about.variable_measure, "note": about.notes}
        native["variable_display_width"] = about.variable_display_width
    parts = (
        about.column_names_to_labels,
        about.variable_value_labels,
        about.missing_ranges | about.missing_user_values,
    )
    questions, labels, missing = (
        {names[name]: own for name, own in part.items() if own} for part in parts
    )
    return Sheet(frame.rename(columns=names), questions, labels, missing, native)


def _plain(source: Source, as_text: bool) -> Sheet:
    blocks = list(source.batches(range(len(source.names))))
    mark = re.escape(source.decimal.stated or source.decimal.seen or ".")
    sheet, seen = Sheet(pd.DataFrame()), Counter[str]()
    columns = {}
    for at, given in enumerate(source.names):
        seen[given] += 1
        name = given if seen[given] == 1 else f"{given} ({seen[given]})"
        column = pa.chunked_array([source.decode(block[at]) for block in blocks]).to_pandas()
        columns[name] = _typed(column, mark, as_text) if column.dtype == "str" else column
        if (meta := source.meta.get(given)) and meta.question:
            sheet.questions[name] = meta.question
        if meta and meta.labels and columns[name].dtype.kind == "f":
            sheet.labels[name] = {float(code): text for code, text in meta.labels.items()}
    sheet.frame = pd.DataFrame(columns)
    return sheet


def _typed(texts: "pd.Series[str]", mark: str, as_text: bool) -> "pd.Series[Any]":
    if (is_marked := texts.str.contains(_MARKED_FRACTION)).any():
        texts = texts.mask(is_marked, texts[is_marked].map(lambda text: repr(float(text))))
    texts = texts.mask(texts == "")
    if as_text or not texts.dropna().str.fullmatch(_NUMBER.format(mark)).all():
        return texts
    return texts.str.replace(",", ".").astype("float64[pyarrow]").astype(float)
