"""Turn a value for each row into distinct values and a small code for each row."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Codes = NDArray[np.signedinteger[Any]]
_PROBE = 2000


def code_type(values: int) -> np.dtype[Any]:
    """Return the smallest integer type for codes of so many values, and -1."""
    return np.min_scalar_type(-values - 2)


def text_bytes(texts: pa.Array) -> bytes:
    """Return all of an array's text in one piece, to be searched at once."""
    return bytes(texts.buffers()[2].to_pybytes()) if len(texts) else b""


def to_codes(cells: pa.Array) -> tuple[Codes, pa.Array]:
    """Return each cell's place among the values, or -1 for a null, and the values."""
    if len(cells) > _PROBE:
        if pa.types.is_binary(cells.type) and (found := _one_byte_codes(cells)):
            return found
        if _are_measurements(cells[:_PROBE]):
            # They hardly repeat, so looking for repeats would cost much and save nothing.
            values = cells.fill_null(np.nan if pa.types.is_floating(cells.type) else "")
            return np.arange(len(cells), dtype=code_type(len(cells))), values
    encoded = cells.dictionary_encode()
    indices = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return indices.to_numpy().astype(code_type(len(encoded.dictionary))), encoded.dictionary


def _one_byte_codes(cells: pa.Array) -> tuple[Codes, pa.Array] | None:
    """Most of a survey is single digits and letters, which need no hashing."""
    _, offsets, content = cells.buffers()
    ends = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    if ends[-1] - ends[0] != len(cells) or (ends[1:] == ends[:-1]).any():
        return None
    rest = letters = content[ends[0] : ends[-1]].to_pybytes()
    seen = bytearray()
    while rest:
        if len(seen) == 100:
            return None
        seen.append(rest[0])
        rest = rest.translate(None, rest[:1])
    codes = letters.translate(bytes.maketrans(seen, bytes(range(len(seen)))))
    return np.frombuffer(codes, np.int8), pa.array([bytes([each]) for each in seen], pa.binary())


def _are_measurements(cells: pa.Array) -> bool:
    if pa.types.is_integer(cells.type) or len(cells.unique()) < 0.9 * len(cells):
        return False
    if pa.types.is_floating(cells.type):
        return bool(pc.not_equal(cells, pc.floor(cells)).true_count > len(cells) / 2)
    return bool(pc.match_substring_regex(cells, r"^-?\d+[.,]\d*[1-9]").true_count > len(cells) / 2)
