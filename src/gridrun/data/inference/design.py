"""Columns that describe the sample or stand for one score several times, and are no answers."""

import re

import numpy as np

from gridrun.data.columns.raw import RawColumn
from gridrun.data.inference.ratings import rating_ends
from gridrun.data.text import fold

_STRATUM_OR_UNIT = re.compile(
    r"(v|var|sdmv|sub|exp|imp|orig|sampl\w+|design)?_?(strat(um|a)|psu)\d*(_?(id|code|var))?|strat|vstrat"
    r"|wvarstrr|sdmvstra|randunit|varunit|upm|upa|conglomerado|fpc|jk[cs]?(zone|rep)[a-z]?"
    r"|id(link|grader?|pop|strat[ei]|teach|tealin|cntry|book)|wgt(fac|adj)\d\w*"
)
_WEIGHT = re.compile(
    r"w_f\w+|w_sch\w+|w_nrasch\w+|(sen|tot|hou|mat|sci|sch|tch|rep|cnt|sr|psp|spf)w(gh?)?t\w*"
    r"|(d|p|an|i|f)weight|wtss\w*|wt(int|mec)\dyr|(per|hh)wt|pwgtp\d*|brr\d+|wsen|wtr\d+"
    r"|(\w*_)?(sampl\w*|survey|design|post_?strat\w*|rak\w*|rep\w*|pop\w*|senate)_?(weight|wgh?t)\w*"
    r"|(peso|poids|factor|fator)_?(de_)?(amostral|muestral|sondage|expans\w+)|fexp|pondera(tion|dor|ci[oó]n)"
    r"|\w*(hochrechnungs|gewichtungs)faktor|(design|personen)gewicht"
)
# Also the names of what a person weighs, so the numbers decide.
_PERHAPS_A_WEIGHT = re.compile(r"\w*(weight|wgh?t)\w*|(\w+_)?(wt|peso|poids|gewicht)(_\w+|\d*)|w")
# No group of people averages more, in kilograms or in pounds.
_HEAVIEST = 300
_PLAUSIBLE_VALUE = re.compile(r"pv_?\d+_?[a-z]{2}\w*|pv[a-z]{3,}\d+|[abp]s[mrs][a-z]{3}0[1-5]")


def is_design(column: RawColumn) -> bool:
    """Say whether a column is a sampling weight, a stratum, a sampling unit or a replicate."""
    return _STRATUM_OR_UNIT.fullmatch(_name(column)) is not None or is_weight(column)


def is_weight(column: RawColumn) -> bool:
    name = _name(column)
    is_plain = _WEIGHT.fullmatch(name) is not None
    if not (is_plain or _PERHAPS_A_WEIGHT.fullmatch(name)) or not column.has_mostly_numbers:
        return False
    return not rating_ends(column.numbers) and (is_plain or _has_sampling_weights(column))


def is_plausible_value(column: RawColumn) -> bool:
    # Items named PV1, PV2 are ratings of perceived value.
    return is_named_plausible(column.name) and not rating_ends(column.numbers)


def is_named_plausible(name: str) -> bool:
    return _PLAUSIBLE_VALUE.fullmatch(fold(name)) is not None


def _name(column: RawColumn) -> str:
    words = re.findall(r"[^\W_]+", fold(column.name))
    # A longer header is a question, in which any of these words can turn up.
    return "_".join(words) if len(words) <= 4 else ""


def _has_sampling_weights(column: RawColumn) -> bool:
    """They average 1, or are such numbers as no scales show for people."""
    finite = np.isfinite(column.numbers)
    numbers, rows = column.numbers[finite], column.counts[finite]
    if not rows.sum() or numbers.min() < 0:
        return False
    mean = np.average(numbers, weights=rows)
    spread = np.sqrt(np.average((numbers - mean) ** 2, weights=rows))

    def go_past(decimals: int) -> bool:
        return bool(np.average(abs(numbers - numbers.round(decimals)) > 1e-9, weights=rows) > 0.5)

    could_be_a_body = 2 < mean < _HEAVIEST and spread < 0.35 * mean
    # Grams have no decimals, and a file that is sorted by weight has runs too.
    is_too_heavy = mean > _HEAVIEST and go_past(0)
    steps = np.diff(column.spread(column.numbers, np.nan))
    is_by_school = column.comes_in_runs and min((steps > 0).sum(), (steps < 0).sum()) > 1
    is_fine = go_past(2) and not could_be_a_body
    return bool(0.9 < mean < 1.1 or is_fine or is_too_heavy or (is_by_school and go_past(0)))
