"""`join`: add another file's columns to the rows with equal keys. No row is lost or multiplied."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gridrun.core.errors import DataError
from gridrun.core.words import counted, listed
from gridrun.data.columns.raw import RawColumn
from gridrun.data.summary import Log
from gridrun.data.text import answer_key

Places = NDArray[np.intp]
_Codes = dict[str, list[str]]


def match_rows(left: Sequence[RawColumn], right: Sequence[RawColumn], key: str, log: Log) -> Places:
    """Return each left row's place among the right rows, or -1."""
    size, file, names = len(left[0].codes), right[0].file, listed(each.name for each in left)
    combined = np.zeros(size + len(right[0].codes), dtype=np.intp)
    complete = np.ones(len(combined), dtype=bool)
    for ours, theirs in zip(left, right, strict=True):
        codes = _shared_codes(ours, theirs)
        complete &= codes >= 0
        combined = pd.factorize(combined * (len(theirs.values) + 1) + codes + 1)[0]
    ours_of, theirs_of = combined[:size], combined[size:]
    usable = np.flatnonzero(complete[size:])
    partners = np.bincount(theirs_of[usable], minlength=len(combined))[ours_of]
    if (partners > 1).any():
        row = int(partners.argmax())
        raise DataError(
            f"The keys {names} repeat in {file}: {listed(_shown(left, row))} is in "
            f"{partners[row]:,} rows, and joining would turn {size:,} rows into "
            f"{np.maximum(partners, 1).sum():,}. Add the column that tells them apart to "
            f"{key}.keys, or remove the repeats."
        )
    if not partners.any():
        raise DataError(
            f"No row of {left[0].file} matches one of {file} on {names} ({key}.keys). The first "
            f"has keys like {listed(_shown(left, 0))}, and the second {listed(_shown(right, 0))}."
        )
    place = np.full(len(combined), -1, dtype=np.intp)
    place[theirs_of[usable]] = usable
    _report(place[ours_of], len(theirs_of), file, log)
    return place[ours_of]


def _report(matches: Places, available: int, file: str, log: Log) -> None:
    matched = matches[matches >= 0]
    uses = np.bincount(matched, minlength=available)
    log.step("join", len(matches), file)
    if len(matched) < len(matches):
        log.warnings.append(
            f"{len(matches) - len(matched):,} of {len(matches):,} rows have no match in {file}, "
            "so its columns are gaps for them."
        )
    if shared := int(uses[uses > 1].sum()):
        log.notes.append(f"{shared:,} rows repeat their keys, and so share a row of {file}.")
    if unused := int((uses == 0).sum()):
        log.notes.append(f"{counted(unused, 'row')} of {file} matched nothing and went unused.")


def _shared_codes(left: RawColumn, right: RawColumn) -> Places:
    """Number the left rows and then the right rows alike where their values are the same."""
    number = {key: at for at, key in enumerate(right.keys)}
    by_label: _Codes = {}
    for code, label in right.meta.labels.items():
        by_label.setdefault(answer_key(label), []).append(code)
    ours = [number.get(_partner(left, key, right, by_label, number), -1) for key in left.keys]
    theirs = [number[key] for key in right.keys]
    return np.concatenate([left.spread(ours, -1), right.spread(theirs, -1)])


def _partner(
    left: RawColumn, key: str, right: RawColumn, by_label: _Codes, known: dict[str, int]
) -> str:
    """Return the right column's key for a left value: by label where the codes differ."""
    label = left.meta.labels.get(key)
    if label is None and key in known:
        return key
    word = key if label is None else answer_key(label)
    codes = by_label.get(word, [])
    if key in codes or (not codes and key in known):
        return key
    twins = [code for code, other in left.meta.labels.items() if other == label]
    if len(codes) > 1 or (len(twins) > 1 and (codes or word in known)):
        owner, shared = (right, codes) if len(codes) > 1 else (left, twins)
        raise DataError(
            f'{owner.title} gives the label "{owner.meta.labels[shared[0]]}" to the codes '
            f"{listed(map(owner.spelt, shared))}, so rows cannot be joined by that label. Put the "
            "codes in both files, or leave those rows out with dataset.keep."
        )
    return codes[0] if codes else word


def _shown(columns: Sequence[RawColumn], row: int) -> list[str]:
    return [each.texts[each.codes[row]] if each.codes[row] >= 0 else "" for each in columns]
