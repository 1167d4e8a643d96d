"""Recognise the columns that are no answers: ids, timestamps, free text, constants.

The rules are tried from the top down, and the first that holds decides. To add a guess, write a
test of a column and put it in the list for its sort of column.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from gridrun.core.plain import Item
from gridrun.core.privacy import SMALLEST_GROUP
from gridrun.data.columns.raw import RawColumn
from gridrun.data.inference.design import is_design, is_plausible_value
from gridrun.data.inference.kinds import fully_labelled
from gridrun.data.readers.tools import bare
from gridrun.data.text import answer_key, fold

MOST_LEVELS = 200
# A scale has no more points than this, so a column with more can be a code or a name.
_SCALE_POINTS = 12
_SAMPLE = 400

_ID_WORD = re.compile(
    r"u?u?id|ident(ifier|ificador|ificação|ificación)|inscri[cç][aã]o|matr[ií]cula|dni|cpf|ssn|rut"
    r"|id(stud|class|school|teach|cntry|book)\w*|\w*(stu|student|pupil|sch|school|class|case|user"
    r"|resp|response|respondent|participant|subject|person)id|(school|student|class)id\w{1,2}"
)
_SCHOOL_OR_CLASS = "school|class(room)?|escuela|colegio|escola|turma|ecole|classe|schule|klasse"
_PERSON_OR_HOME = "teacher|student|pupil|respondent|participant|alumno|aluno|household|family"
# "School" can also mean the years that were spent there, and "class" a grade from 0 to 13.
_MOST_YEARS, _MOST_GRADES = 30, 14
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
GROUP_ID = Finding("id", is_id=True, personal=False)
TIMESTAMP = Finding("timestamp")
FREE_TEXT = Finding("free_text")
TOO_MANY_ANSWERS = Finding("too_many_answers")
TOOL_RECORD = Finding("tool_record", personal=False)
DESIGN = Finding("design", personal=False)
PLAUSIBLE_VALUE = Finding("plausible_value", personal=False)


def may_be_id(name: str) -> bool:
    """Say whether a column's name is reason to read it, and see if it is an id."""
    return _is_named_id(name) or _is_named_unit(name)


def write_ins(columns: Iterable[RawColumn]) -> dict[str, set[str]]:
    """Find the answers in one person's own words, as an "Other" box leaves among set answers."""
    plain = [column for column in columns if not column.meta.labels]
    uses: Counter[str] = Counter()
    for column in plain:
        uses.update({answer_key(answer): count for answer, count in column.answer_counts.items()})

    def is_own(answer: str, column: RawColumn) -> bool:
        return uses[answer_key(answer)] == 1 and _is_wordy(answer, column)

    return {c.name: {answer for answer in c.answer_counts if is_own(answer, c)} for c in plain}


def _is_named_id(name: str) -> bool:
    return _has_word(name, _ID_WORD)


def _is_named_unit(name: str, units: str = f"{_SCHOOL_OR_CLASS}|{_PERSON_OR_HOME}") -> bool:
    """Only the whole of a name counts, as "classNR" does. "Pupils" or "class size" is a count."""
    pattern = rf"(cod?|code|codigo)?({units})(no|nr|num|number|code)?"
    return re.fullmatch(pattern, bare(name)) is not None


def _is_wordy(answer: str, column: RawColumn) -> bool:
    words = [word for word in answer.split() if word[0].isalpha()]
    return len(words) > 3 or "@" in answer or (len(words) > 1 and len(column.codes) >= 100)


def _has_word(name: str, pattern: re.Pattern[str]) -> bool:
    words = re.findall(r"[^\W\d_]+", fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)))
    # A longer header is a question, in which any of these words can turn up.
    return len(words) <= 5 and any(map(pattern.fullmatch, words))


class _Numbers:
    """The tests of a column that holds numbers."""

    def __init__(self, column: RawColumn) -> None:
        self.column, numbers = column, column.numbers
        finite = numbers[np.isfinite(numbers)]
        self.others = numbers.size - finite.size
        ends = (finite.min(), finite.max()) if finite.size else (np.nan, np.nan)
        self.low, self.high = map(float, ends)
        self.are_counts = bool(self.low >= 0 and (finite == np.floor(finite)).all())
        self.filled = int(column.counts.sum())
        self.distinct = len(np.unique(finite)) + self.others if self.are_counts else 0

    def is_id_of_only_row(self) -> bool:
        is_only_row = len(self.column.codes) == 1 and self.is_constant()
        return is_only_row and _is_named_id(self.column.name)

    def is_constant(self) -> bool:
        return self.low == self.high and not self.others

    def is_date(self) -> bool:
        """Days since 1900, as spreadsheets count them; dates like 20240131; or Unix seconds."""
        is_in_range = 25_000 < self.low <= self.high < 55_000 or self.low > 19_000_000
        return is_in_range and _has_word(self.column.name, _TIME_WORD)

    def has_fractions_or_signs(self) -> bool:
        return not self.are_counts

    def is_named_id(self) -> bool:
        varies = self.distinct > _SCALE_POINTS or self.distinct == self.filled or self.low > 99
        return varies and _is_named_id(self.column.name)

    def numbers_its_units(self) -> bool:
        is_named = _is_named_unit(self.column.name)
        are_codes = self.high > _MOST_YEARS or self.column.comes_in_runs
        return is_named and are_codes and (self.distinct > _MOST_GRADES or self.low > 99)

    def is_named_code(self) -> bool:
        is_unique = self.distinct == self.filled > _SCALE_POINTS
        return is_unique and _has_word(self.column.name, _CODE_WORD)

    def is_long_or_dense_code(self) -> bool:
        return self.is_named_code() and (self.low > 999 or self.high - self.low < 2 * self.filled)

    def repeats_too_seldom(self) -> bool:
        """Measurements in this range would repeat by chance far more often than these do."""
        span, filled = self.high - self.low + 1, self.filled
        by_chance, repeats = filled + span * np.expm1(-filled / span), filled - self.distinct
        same_length = len(str(int(self.low))) == len(str(int(self.high)))
        long_codes = self.low >= 1e6 and same_length and filled >= 10
        return bool(repeats <= filled / 10 and (long_codes or by_chance >= max(5, 4 * repeats)))

    def counts_the_rows(self) -> bool:
        """The numbers rise from row to row: by steps of one, or for a long way."""
        if len(self.column.values) != len(self.column.codes) or len(self.column.codes) < 6:
            return False
        steps = np.diff(self.column.spread(self.column.numbers, np.nan))
        return bool((steps > 0).all() and (len(steps) >= 20 or np.median(steps) == 1))


class _Texts:
    """The tests of a column that holds text."""

    def __init__(self, column: RawColumn) -> None:
        self.name, self.rows, self.filled = column.name, len(column.codes), column.counts.sum()
        self.sample = [fold(text) for text in column.values[:_SAMPLE].to_pylist()]
        # Joining the spellings of an answer is slow, and matters only where the answers are few.
        has_many = len(self.sample) == _SAMPLE
        self.counts = column.counts if has_many else np.array(list(column.answer_counts.values()))
        self.distinct, self.single = len(self.counts), int((self.counts == 1).sum())
        self.words = sum(len(text.split()) for text in self.sample) / len(self.sample)

    def mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(1 for text in self.sample if test(text)) > len(self.sample)

    def is_named_id_or_person(self) -> bool:
        varies = self.distinct > _SCALE_POINTS or 2 * self.distinct > self.filled
        is_person = _has_word(self.name, _NAME_WORD) and not _has_word(self.name, _PLACE_WORD)
        return varies and (_is_named_id(self.name) or is_person) and self.words <= 5

    def names_schools_or_classes(self) -> bool:
        return _is_named_unit(self.name, _SCHOOL_OR_CLASS) and self.distinct > _MOST_GRADES

    def differs_in_every_row(self) -> bool:
        return bool(self.distinct >= 0.95 * self.filled >= 0.85 * self.rows > 5)

    def is_prose_in_every_row(self) -> bool:
        are_sentences = self.mostly(lambda text: text.endswith((".", "!", "?")))
        is_prose = self.words > 4 or are_sentences or _has_word(self.name, _COMMENT_WORD)
        return is_prose and self.differs_in_every_row()

    def has_many_lone_answers(self) -> bool:
        single, filled = self.single, self.filled
        mostly = 2 * single > filled and self.rows >= 20
        often = single >= 10 and 2 * single > self.distinct and 10 * single > filled
        return bool(mostly or often)

    def is_sparse_write_in(self) -> bool:
        is_rare = self.single >= 2 and self.counts.max() < SMALLEST_GROUP
        return bool(is_rare and 2 * self.filled < self.rows)

    def is_named_comment(self) -> bool:
        return _has_word(self.name, _COMMENT_WORD) and self.words >= 3

    def has_too_many_answers(self) -> bool:
        rare = self.counts[self.counts < SMALLEST_GROUP].sum()
        return bool(self.distinct > MOST_LEVELS or (self.distinct > 30 and 2 * rare > self.filled))


def _is_record(column: RawColumn) -> bool:
    """A tool's ids and dates are left to the rules that know them as such."""
    is_dated = _TIME.fullmatch(str(column.values[0].as_py()).casefold()) is not None
    is_id = re.fullmatch("_?((respon(se|dent))?id|uuid)", bare(column.name)) is not None
    return column.meta.hint == "record" and not is_dated and not is_id


def _is_labelled(column: RawColumn) -> bool:
    return fully_labelled(column) and len(column.values) <= MOST_LEVELS


def _labels_each_row(column: RawColumn) -> bool:
    most_answers = max(_SCALE_POINTS, 0.9 * column.counts.sum())
    return _is_labelled(column) and len(column.answer_counts) > most_answers


# Each rule is a test, and what a column that passes it is. None is an answer.
Rules = list[tuple[Callable[[Item], bool], Finding | None]]

_BY_WHAT_THE_FILE_SAYS: Rules[RawColumn] = [
    (lambda column: not len(column.values), EMPTY),
    (is_design, DESIGN),
    (_is_record, TOOL_RECORD),
    (is_plausible_value, PLAUSIBLE_VALUE),
    (_labels_each_row, ID),
    (lambda column: _is_labelled(column) and len(column.answer_counts) == 1, CONSTANT),
    (_is_labelled, None),
    (lambda column: column.meta.hint == "time", TIMESTAMP),
]
_FOR_NUMBERS: Rules[_Numbers] = [
    (_Numbers.is_id_of_only_row, ID),
    (_Numbers.is_constant, CONSTANT),
    (_Numbers.is_date, TIMESTAMP),
    (_Numbers.has_fractions_or_signs, None),
    (_Numbers.is_named_id, ID),
    (_Numbers.numbers_its_units, ID),
    (_Numbers.is_long_or_dense_code, ID),
    (_Numbers.is_named_code, None),
    (_Numbers.repeats_too_seldom, ID),
    (_Numbers.counts_the_rows, ID),
]
_FOR_TEXTS: Rules[_Texts] = [
    (lambda texts: texts.mostly(_TIME.fullmatch), TIMESTAMP),
    (lambda texts: texts.distinct == 1 and texts.filled > 1, CONSTANT),
    (lambda texts: texts.distinct == 1, FREE_TEXT),
    (lambda texts: texts.mostly(_EMAIL.fullmatch), ID),
    (_Texts.is_named_id_or_person, ID),
    (_Texts.is_prose_in_every_row, FREE_TEXT),
    (_Texts.differs_in_every_row, ID),
    (_Texts.has_many_lone_answers, FREE_TEXT),
    (_Texts.is_sparse_write_in, FREE_TEXT),
    (_Texts.is_named_comment, FREE_TEXT),
    (_Texts.has_too_many_answers, TOO_MANY_ANSWERS),
    (_Texts.names_schools_or_classes, GROUP_ID),
]


def screen(column: RawColumn) -> Finding | None:
    """Return what a column is, unless it is an answer."""
    for holds, finding in _BY_WHAT_THE_FILE_SAYS:
        if holds(column):
            return finding
    if column.has_mostly_numbers:
        return _first_finding(_FOR_NUMBERS, _Numbers(column))
    return _first_finding(_FOR_TEXTS, _Texts(column))


def _first_finding(rules: Rules[Item], subject: Item) -> Finding | None:
    return next((finding for holds, finding in rules if holds(subject)), None)
