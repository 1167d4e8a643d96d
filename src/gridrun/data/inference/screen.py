"""Recognise the columns that are no answers: ids, timestamps, free text, constants."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gridrun.core.cell import SMALLEST_GROUP
from gridrun.data.columns.quantities import mostly_numbers
from gridrun.data.columns.raw import RawColumn
from gridrun.data.inference.kinds import fully_labelled
from gridrun.data.text import answer_key, fold

MOST_LEVELS = 200
# A scale has no more points than this, so a column with more can be a code or a name.
_SCALE_POINTS = 12
_SAMPLE = 400

_ID_WORD = re.compile(
    r"u?u?id|ident(ifier|ificador|ificação|ificación)|inscri[cç][aã]o|matr[ií]cula|dni|cpf|ssn|rut"
    r"|id(stud|class|school|teach|cntry|book)\w*|\w*(stu|student|pupil|sch|school|class|case|user"
    r"|resp|response|respondent|participant|subject|person)id"
)
_CODE_WORD = re.compile(
    r"code|c[oó]digo|cod|co|no|nr|num|number|n[uú]mero|index|row|unnamed|key|phone|tel[eé]fon[eo]"
    r"|zip|postcode|student|pupil|respondent|participant|subject|case|record|roll"
)
_NAME_WORD = re.compile(
    r"(first|last|sur|full|user|fore)?names?|nombres?|nome|sobrenome|apellidos?|nom|prénom|initials"
    r"|student|pupil|respondent|participant|alumn[oa]|estudiante|alun[oa]|address|direcci[oó]n"
)
_PLACE_WORD = re.compile(r"school|country|region|state|city|district|course|escuela|escola")
_COMMENT_WORD = re.compile(r"comments?|coment[aá]rios?|feedback|remarks?|notes?|observa\w+|specify")
_TIME_WORD = re.compile(r"timestamp|date|datetime|time|fecha|data|dob|submitted|created|started")
_MONTH = (
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|ene|abr|ago|dic|fev|set|out|dez)[a-z]*\.?"
)
_TIME = re.compile(
    r"(\w{3,9},? )?(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)"
    rf"|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(,?[ t].*)?|\d\d?:\d\d:\d\d.*"
)
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")


@dataclass(frozen=True)
class Finding:
    """Why a column is no feature by default."""

    why: str
    is_id: bool = False
    # Whether its values say something about single people.
    personal: bool = True


EMPTY = Finding("empty", personal=False)
CONSTANT = Finding("constant", personal=False)
ID = Finding("id", is_id=True)
TIMESTAMP = Finding("timestamp")
FREE_TEXT = Finding("free text")


def named_like_id(name: str) -> bool:
    """Say whether a column's name alone marks it as an id."""
    return _has_word(name, _ID_WORD)


def screen(column: RawColumn) -> Finding | None:
    """Return what a column is, unless it is an answer."""
    if not len(column.values):
        return EMPTY
    if column.meta.hint == "record":
        return Finding("the survey tool's own record", personal=False)
    if fully_labelled(column) and len(column.values) <= MOST_LEVELS:
        if len(column.tally) > max(_SCALE_POINTS, 0.9 * column.counts.sum()):
            return ID
        return CONSTANT if len(column.tally) == 1 else None
    if column.meta.hint == "time":
        return TIMESTAMP
    return _screen_numbers(column) if mostly_numbers(column) else _screen_text(column)


def write_ins(columns: Iterable[RawColumn]) -> dict[str, set[str]]:
    """Find the answers in one person's own words, as an "Other" box leaves among set answers."""
    plain = [column for column in columns if not column.meta.labels]
    uses: Counter[str] = Counter()
    for column in plain:
        uses.update({answer_key(answer): count for answer, count in column.tally.items()})
    return {
        column.name: {
            answer
            for answer in column.tally
            if uses[answer_key(answer)] == 1 and _is_wordy(answer, column)
        }
        for column in plain
    }


def _is_wordy(answer: str, column: RawColumn) -> bool:
    words = [word for word in answer.split() if word[0].isalpha()]
    return len(words) > 3 or "@" in answer or (len(words) > 1 and len(column.codes) >= 100)


def _has_word(name: str, pattern: re.Pattern[str]) -> bool:
    words = re.findall(r"[^\W\d_]+", fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)))
    # A longer header is a question, in which any of these words can turn up.
    return len(words) <= 5 and any(map(pattern.fullmatch, words))


def _screen_numbers(column: RawColumn) -> Finding | None:
    numbers = column.numbers
    finite = numbers[np.isfinite(numbers)]
    if not finite.size:
        return None
    low, high = float(finite.min()), float(finite.max())
    if low == high and finite.size == numbers.size:
        return ID if len(column.codes) == 1 and named_like_id(column.name) else CONSTANT
    # Days since 1900, as spreadsheets count them, dates like 20240131, or seconds since 1970.
    if _has_word(column.name, _TIME_WORD) and (25_000 < low <= high < 55_000 or low > 19_000_000):
        return TIMESTAMP
    if low < 0 or (finite != np.floor(finite)).any():
        return None
    filled = int(column.counts.sum())
    distinct = len(np.unique(finite)) + numbers.size - finite.size
    if named_like_id(column.name) and (distinct > _SCALE_POINTS or distinct == filled or low > 99):
        return ID
    if _has_word(column.name, _CODE_WORD) and distinct == filled and filled > _SCALE_POINTS:
        return ID if low > 999 or high - low < 2 * filled else None
    return ID if _too_unique(distinct, filled, low, high) or _counts_rows(column) else None


def _too_unique(distinct: int, filled: int, low: float, high: float) -> bool:
    """Measurements in this range would repeat by chance far more often than these do."""
    span = high - low + 1
    by_chance = filled + span * np.expm1(-filled / span)
    repeats = filled - distinct
    long_codes = low >= 1e6 and len(str(int(low))) == len(str(int(high))) and filled >= 10
    return bool(repeats <= filled / 10 and (long_codes or by_chance >= max(5, 4 * repeats)))


def _counts_rows(column: RawColumn) -> bool:
    """Recognise numbers that rise from row to row: by equal steps, or for a long way."""
    if len(column.values) != len(column.codes) or len(column.codes) < 6:
        return False
    steps = np.diff(column.spread(column.numbers, np.nan))
    return bool((steps > 0).all() and (len(steps) >= 20 or np.median(steps) == 1))


def _screen_text(column: RawColumn) -> Finding | None:
    name, rows, filled = column.name, len(column.codes), int(column.counts.sum())
    sample = [fold(text) for text in column.values[:_SAMPLE].to_pylist()]
    if 2 * sum(1 for text in sample if _TIME.fullmatch(text)) > len(sample):
        return TIMESTAMP
    many = len(sample) == _SAMPLE
    counts = column.counts if many else np.array(list(column.tally.values()))
    distinct, single = len(counts), int((counts == 1).sum())
    if distinct == 1:
        return CONSTANT if filled > 1 else FREE_TEXT
    if 2 * sum(1 for text in sample if _EMAIL.fullmatch(text)) > len(sample):
        return ID
    words = sum(len(text.split()) for text in sample) / len(sample)
    varied = distinct > _SCALE_POINTS or 2 * distinct > filled
    personal = _has_word(name, _NAME_WORD) and not _has_word(name, _PLACE_WORD)
    if varied and (named_like_id(name) or personal) and words <= 5:
        return ID
    if distinct >= 0.95 * filled >= 0.85 * rows > 5:
        sentences = sum(text[-1] in ".!?" for text in sample if text) > len(sample) / 2
        return FREE_TEXT if words > 4 or sentences or _has_word(name, _COMMENT_WORD) else ID
    mostly_single = 2 * single > filled and rows >= 20
    often_single = single >= 10 and 2 * single > distinct and 10 * single > filled
    sparse = single >= 2 and counts.max() < SMALLEST_GROUP and 2 * filled < rows
    if mostly_single or often_single or sparse or (_has_word(name, _COMMENT_WORD) and words >= 3):
        return FREE_TEXT
    rare = counts[counts < SMALLEST_GROUP].sum()
    if distinct > MOST_LEVELS or (distinct > 30 and 2 * rare > filled):
        return Finding("too many different answers")
    return None
