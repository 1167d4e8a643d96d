"""Which id, of those that repeat, stands for the schools or people that the rows belong to."""

import re

import numpy as np
import pandas as pd

from gridrun.core.arrays import Labels
from gridrun.data.columns.raw import RawColumn, RawColumns
from gridrun.data.text import fold

# Fewer cannot be split into development and test rows.
FEWEST_GROUPS = 5

# Widest first. Numbers that start again in each school repeat too, so the name has to decide.
_GROUPS_BY_WIDTH = (
    re.compile(r"sch|escuela|escola|[eé]cole|colegio|cent(er|re|ro)|site|hospital|village"),
    re.compile(r"class|teach|turma|aula|house|hh|famil|hogar"),
)
# These tell parts of a study apart, and no one wants to predict for new ones.
_NO_GROUP = re.compile(r"cnt|country|pa[ií]s|book|form|wave|year|grade|pop|strat|survey|collector")


def repeated_id(ids: list[str], columns: RawColumns) -> str | None:
    """Return the id of the widest groups, if any id repeats."""
    sizes = {}
    for name in ids:
        counts = (columns[name].whole or columns[name]).counts
        if len(counts) >= FEWEST_GROUPS and counts.max() > 1 and not _NO_GROUP.search(fold(name)):
            sizes[name] = len(counts)
    return min(sizes, key=lambda name: (_narrowness(name), sizes[name]), default=None)


def _narrowness(name: str) -> int:
    found = (at for at, pattern in enumerate(_GROUPS_BY_WIDTH) if pattern.search(fold(name)))
    return next(found, len(_GROUPS_BY_WIDTH))


def group_numbers(column: RawColumn) -> Labels:
    """Number a column's values as they appear. A row with a gap is a group by itself."""
    column = column.whole or column
    spellings = pd.factorize(np.array(column.keys, dtype=object))[0]
    values = column.spread(spellings, -1)
    return pd.factorize(np.where(values < 0, -1 - np.arange(len(values)), values))[0]
