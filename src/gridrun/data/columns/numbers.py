"""Numbers as people write them: decimal commas, thousands marks, currency and percent signs."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gridrun.core.arrays import Floats
from gridrun.data.columns.codes import text_bytes

_OTHER_MARK = {".": ",", ",": "."}
_UNITS = r"^(R\$|US\$|S/|[$€£¥]) ?| ?[%€]$"
_EXPONENT = r"^[+-]?\d+(\.\d+)?[eE][+-]?\d+$"
_PROOF = {
    mark: re.compile(rf"-?(\d+[{mark}](\d\d?|\d{{4,}})|(0|\d+[{other}]\d{{3}})[{mark}]\d+)")
    for mark, other in _OTHER_MARK.items()
}


@dataclass(frozen=True)
class Decimal:
    """What is known of a file's decimal mark."""

    stated: str | None = None
    # The mark that the file's first rows prove, which settles a column like 1,234.
    seen: str | None = None
    # The setting that states it, for messages.
    key: str = "dataset.read.decimal"


def mark_seen(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that some cells can only be read with, unless others disagree."""
    distinct = {cell.strip() for cell in set(cells)}
    marks = [mark for mark, proof in _PROOF.items() if any(map(proof.fullmatch, distinct))]
    return marks[0] if len(marks) == 1 else None


def parse_numbers(texts: pa.Array, decimal: Decimal) -> tuple[Floats, str | None]:
    """Return each text's number or NaN, and a text that reads in two ways if there is one."""
    content = text_bytes(texts)
    if b"." not in content or (decimal.stated or decimal.seen) == ".":
        with suppress(pa.ArrowInvalid):
            return _floats(texts), None
    if not re.search(r"\d", content.decode(errors="ignore")):
        return np.full(len(texts), np.nan), None
    plain = texts
    if not content.isascii():
        plain = pc.replace_substring(pc.utf8_normalize(plain, "NFKC"), "−", "-")
    plain = pc.replace_substring_regex(plain, _UNITS, "")
    if decimal.stated:
        return _read_with(plain, decimal.stated), None
    point, comma = _read_with(plain, "."), _read_with(plain, ",")
    lead = int(np.isnan(comma).sum() - np.isnan(point).sum())
    differ = np.abs(point - comma) > 0
    if lead or decimal.seen or not differ.any():
        return (comma if lead < 0 or (lead == 0 and decimal.seen == ",") else point), None
    # 1.234 is a decimal unless whole numbers beside it are far larger, as in 987 and 1.234.
    whole = point[~differ & ~np.isnan(point)]
    doubtful = b"," in content or (whole.size > 0 and whole.max() > 5 * point[differ].max())
    return point, texts[int(differ.argmax())].as_py() if doubtful else None


def _floats(texts: pa.Array) -> Floats:
    return np.asarray(pc.cast(texts, pa.float64()).to_numpy(zero_copy_only=False))


def _read_with(texts: pa.Array, mark: str) -> Floats:
    group = f"[{_OTHER_MARK[mark]} ']"
    whole = rf"(\d+|[1-9]\d?\d?({group}\d\d\d)+)"
    form = rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"
    bare = pc.replace_substring(pc.replace_substring_regex(texts, group, ""), mark, ".")
    numbers = pc.if_else(pc.match_substring_regex(texts, form), bare, None)
    # A workbook's true numbers come in this form, whatever mark its text cells use.
    exact = pc.match_substring_regex(texts, f"{_EXPONENT}|^[+-]?(?i:inf|infinity)$")
    return _floats(pc.if_else(exact, texts, numbers))
