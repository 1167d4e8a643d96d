"""Typed results as dicts and arrays, with codes in the report's words, to compare with pandas."""

import numpy as np
from msgspec import Struct

from gridrun.classification.results import Coefficient, Condition
from gridrun.core.result import Note, RowsLeft
from gridrun.data.summary import LeftOut
from gridrun.report.sections.classification.words import WORDINGS, condition_words
from gridrun.report.sections.clustering.report import ClusteringReport
from gridrun.report.words import note_words, step_words

_WORDINGS = WORDINGS | ClusteringReport.wordings


def plain(value, arrays=False):
    """With `arrays`, lists of numbers become NumPy's."""
    if isinstance(value, RowsLeft):
        return {"step": step_words(value), "rows": value.rows}
    if isinstance(value, LeftOut):
        return {"name": value.name, "why": value.reason}
    if isinstance(value, Note) and value.code in _WORDINGS:
        return note_words(value, _WORDINGS)
    if isinstance(value, Condition):
        return condition_words(value, {})
    if isinstance(value, Struct):
        fields = {name: plain(getattr(value, name), arrays) for name in value.__struct_fields__}
        return fields | fields["fitted"] if isinstance(value, Coefficient) else fields
    if not isinstance(value, list):
        return value
    items = [plain(item, arrays) for item in value]
    are_numbers = items and all(isinstance(item, int | float | np.ndarray) for item in items)
    is_even = are_numbers and len(set(map(np.shape, items))) == 1
    return np.array(items) if arrays and is_even else items
