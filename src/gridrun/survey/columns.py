"""A table's columns as numbers to estimate from: quantities, answers' indicators, covariates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gridrun.core.arrays import Floats, Labels, Positions
from gridrun.core.privacy import is_describable
from gridrun.data.table import Table, kind_of
from gridrun.survey.estimates import indicators

MOST_ANSWERS = 30


@dataclass(frozen=True, eq=False)
class Variable:
    """A column, with an array for each of its plausible values, or only one."""

    name: str
    question: str
    # The answers that may be named. One more code stands for all others. None for a quantity.
    answers: list[str] | None
    # Quantities, with NaN for a gap; or codes, with -1.
    copies: list[Floats] | list[Labels]
    is_ordinal: bool = False

    @classmethod
    def of(cls, table: Table, name: str, rows: Positions) -> "Variable":
        columns, question = (
            [own.take(rows) for own in table.values_of(name)],
            table.questions.get(name, ""),
        )
        if (kind := kind_of(columns[0])) == "numeric":
            return cls(name, question, None, [own.to_numpy(np.float64) for own in columns])
        if kind == "asymmetric":
            columns = [own.map({False: "no", True: "yes"}).astype("category") for own in columns]
        counts = columns[0].value_counts(sort=False)
        common = counts[is_describable(counts)].nlargest(MOST_ANSWERS).index
        named = pd.Index([answer for answer in counts.index if answer in common], dtype=object)
        codes = []
        for own in columns:
            places = named.get_indexer(own.cat.categories.astype(object))
            codes.append(np.append(np.where(places < 0, len(named), places), -1)[own.cat.codes])
        words = table.answers.get(name, {})
        answers = [words.get(answer, answer) for answer in named]
        return cls(name, question, answers, codes, kind == "ordinal")

    @cached_property
    def matrices(self) -> list[Floats]:
        """For each copy: the quantity, or an indicator of each answer that is named."""
        if self.answers is None:
            return [np.asarray(own, dtype=np.float64)[:, None] for own in self.copies]
        return [indicators(np.asarray(own, np.intp), len(self.answers)) for own in self.copies]

    @cached_property
    def codes(self) -> Labels:
        """The first copy's codes, for counting rows. A quantity with two values has two."""
        first = self.copies[0]
        if self.answers is not None:
            return np.asarray(first, np.intp)
        known = ~np.isnan(first)
        low, high = (first[known].min(), first[known].max()) if known.any() else (0, 0)
        is_binary = np.isin(first[known], (low, high)).all()
        return np.where(known, (first > low) & is_binary, -1)

    @property
    def levels(self) -> int:
        """How many codes there can be."""
        return 2 if self.answers is None else len(self.answers) + 1


@dataclass(frozen=True)
class Term:
    """A column of a matrix of covariates: a quantity, or an answer against a reference."""

    variable: Variable
    answer: int | None = None
    reference: int | None = None


class Covariates:
    """Some variables as the columns of a regression. Rare answers go with the reference."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = variables
        self.copies = max((len(own.copies) for own in variables), default=1)
        self.terms = [term for variable in variables for term in _terms(variable)]

    def matrix(self, copy: int) -> Floats:
        """Return the columns for one plausible value, with NaN for gaps."""
        parts = ((term.variable.matrices, term.answer or 0) for term in self.terms)
        return np.column_stack([own[copy % len(own)][:, column] for own, column in parts])


def _terms(variable: Variable) -> list[Term]:
    if variable.answers is None:
        return [Term(variable)]
    if len(variable.answers) < 2:
        return []
    reference = 0 if variable.is_ordinal else int(np.nansum(variable.matrices[0], axis=0).argmax())
    return [Term(variable, at, reference) for at in range(len(variable.answers)) if at != reference]
