"""SPSS, Stata and SAS files, with their question texts, value labels and missing codes."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyreadstat

from gridrun.core.words import listed
from gridrun.data.columns.numbers import Decimal
from gridrun.data.columns.raw import Meta
from gridrun.data.inference.no_answer_words import codes_for_no_answer
from gridrun.data.readers.source import Source, check_size, reading
from gridrun.data.spec.files import File
from gridrun.data.text import answer_key, tidy

# Bounds what the library holds as Python objects at one time.
BLOCK_CELLS = 20_000_000
# Stata cannot mark a number as missing, so such codes have only their label to tell them by.
_ALWAYS_A_GAP = re.compile(
    r"not answered|no answer|no response|missing|refused|refusal|omitted|not administered"
    r"|no responde|no contesta|sin respuesta|omitido|não respondeu|sem resposta"
)
_SPECIAL_CODE = re.compile(r"-\d+|0|[789]|9*[6-9]{2}")
_MOST_ORDERED_LEVELS = 12
_FORMATS = {
    **dict.fromkeys((".sav", ".zsav"), (pyreadstat.read_sav, "an SPSS file")),
    ".por": (pyreadstat.read_por, "an SPSS portable file"),
    ".dta": (pyreadstat.read_dta, "a Stata file"),
    ".sas7bdat": (pyreadstat.read_sas7bdat, "a SAS file"),
    ".xpt": (pyreadstat.read_xport, "a SAS transport file"),
}


def open_file(file: File) -> Source:
    """Read the file's dictionary; its rows wait until the columns are chosen."""
    name, suffix = file.path.name, file.path.suffix.lower()
    reader, kind = _FORMATS[suffix]
    # The library takes iconv's names for encodings.
    stated = file.read.encoding and codecs.lookup(file.read.encoding).name.replace("iso", "iso-")
    encoding = {"encoding": stated} if stated and suffix != ".por" else {}

    def read(**options: Any) -> Any:
        with reading(file, kind):
            return reader(file.path, output_format="dict", **encoding, **options)

    has_missing_codes = {} if suffix in (".por", ".xpt") else {"user_missing": True}
    _, about = read(metadataonly=True, **has_missing_codes)
    names = about.column_names
    check_size(name, about.number_rows or 0, 1)

    def batches(positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        wanted = [names[at] for at in positions]
        step, offset = BLOCK_CELLS // len(wanted), 0
        while about.number_rows is None or offset < about.number_rows:
            cells, _ = read(usecols=wanted, row_offset=offset, row_limit=step)
            stored_as = about.readstat_variable_types
            yield [_array(cells[column], stored_as[column]) for column in wanted]
            if len(cells[wanted[0]]) < step:
                return
            offset += step

    meta = with_hints({column: _meta(column, about) for column in names}, about.variable_measure)
    notes = []
    if gaps := [column for column in names if set(meta[column].gaps) & set(meta[column].labels)]:
        notes.append(f'{name}: codes labelled "not answered" or so are gaps in {listed(gaps)}.')
    decimal = Decimal(file.read.decimal, key=f"{file.read.key}.decimal")
    return Source(name, names, batches, meta, decimal, notes)


def _array(cells: Any, stored_as: str) -> pa.Array:
    array = pa.array(cells, from_pandas=True)
    if stored_as == "string" or pa.types.is_temporal(array.type):
        return array.cast(pa.string())
    return array.cast(pa.float64(), safe=False)


def _meta(column: str, about: Any) -> Meta:
    spans = [(span["lo"], span["hi"]) for span in about.missing_ranges.get(column, [])]
    text = about.readstat_variable_types[column] == "string"
    coded = about.variable_value_labels.get(column, {})
    # The library blanks user-missing codes, but they are listed for files saved without them.
    gaps = [str(end) for span in spans for end in span if text or abs(end) < 1e15]
    labels = {}
    # In a column of numbers, a letter is one of Stata's own gaps, .a to .z.
    for code in sorted(code for code in coded if isinstance(code, str) == text):
        key, label = answer_key(str(code)), tidy(coded[code])
        if any(low <= code <= high for low, high in spans):
            gaps.append(key)
        elif label:
            labels[key] = label
            gaps += [key] if _ALWAYS_A_GAP.fullmatch(answer_key(label)) else []
    question = tidy(about.column_names_to_labels.get(column) or "") or None
    each = Meta(question, labels, gaps=tuple(dict.fromkeys(gaps)))
    return replace(each, hint="nominal") if text and labels else each


def with_hints(meta: dict[str, Meta], measures: dict[str, str]) -> dict[str, Meta]:
    """Say which labelled columns their codes put in order."""
    coded = {column: each for column, each in meta.items() if _answer_codes(each) and not each.hint}
    # SPSS and its converters mark every labelled column nominal until someone says otherwise.
    unset = all(measures.get(column) == "nominal" for column in coded)
    sharing = Counter(tuple(each.labels.items()) for each in coded.values())
    for column, each in coded.items():
        measure = measures.get(column)
        battery = unset and sharing[tuple(each.labels.items())] >= 3
        ordered = measure == "ordinal" or ((measure != "nominal" or battery) and _is_a_scale(each))
        meta[column] = replace(each, hint="ordinal" if ordered else "nominal")
    return meta


def _answer_codes(meta: Meta) -> list[str]:
    no_answers = {*meta.gaps, *codes_for_no_answer(meta.labels)}
    return [code for code in meta.labels if code not in no_answers]


def _is_a_scale(meta: Meta) -> bool:
    """Tell 1, 2, 3 from a long list of places, and from 1, 2, 3, 8 where 8 is "other"."""
    codes = _answer_codes(meta)
    if not 3 <= len(codes) <= _MOST_ORDERED_LEVELS:
        return len(codes) == 2
    steps = [float(high) - float(low) for low, high in pairwise(codes)]
    ends = ((codes[0], steps[0]), (codes[-1], steps[-1]))
    special = any(_SPECIAL_CODE.fullmatch(code) and step > min(steps) for code, step in ends)
    return not special and max(steps) <= 5 * min(steps)
