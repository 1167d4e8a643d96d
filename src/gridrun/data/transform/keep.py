"""`keep`: conditions on rows, applied a block at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from gridrun.core.arrays import Flags
from gridrun.core.errors import DataError
from gridrun.core.privacy import is_describable
from gridrun.core.words import counted, listed
from gridrun.data.columns.quantities import quantities, without_gap_marks
from gridrun.data.columns.raw import RawColumn
from gridrun.data.spec import Keep
from gridrun.data.summary import Log
from gridrun.data.text import number_text


@dataclass
class Sieve:
    """A condition on some columns, with a count of what it has seen."""

    rule: Keep
    columns: Sequence[str]
    passed: int = 0
    _found: set[str] = field(default_factory=set)
    _examples: list[str] = field(default_factory=list)

    def sift(self, column_of: Callable[[str], RawColumn], alive: Flags) -> Flags:
        """Narrow down the rows that are still in."""
        for name in self.columns:
            column = column_of(name)
            self._examples = self._examples or sorted(column.answer_counts)
            alive = alive & self._passes(column, alive)
        self.passed += int(alive.sum())
        return alive

    def report(self, file: str, log: Log) -> None:
        """Log the rows left, or raise if there are none."""
        if not self.passed:
            raise DataError(
                f"No row of {file} is left after dataset.keep.{self.rule.column}. Loosen it: the "
                f"column has {listed(self._examples, 8) or 'no values in the rows before it'}."
            )
        stated = {*(self.rule.among or ()), *self.rule.outside}
        if unfound := len(stated - self._found):
            log.warnings.append(
                f"dataset.keep.{self.rule.column} names {counted(unfound, 'value')} that no row of "
                f"{file} has. Check the spelling."
            )
        log.step("keep", self.passed, self.rule.column + self._condition())

    def _passes(self, column: RawColumn, alive: Flags) -> Flags:
        rule = self.rule
        for value in {*(rule.among or ()), *rule.outside} - self._found:
            if column.find([value]).any():
                self._found.add(value)
        wanted = ~column.find(rule.outside) if rule.among is None else column.find(rule.among)
        passes: Flags = column.spread(wanted, False) & alive
        if rule.low is not None or rule.high is not None:
            numbers = quantities(without_gap_marks(column.take(passes)))
            low = -math.inf if rule.low is None else rule.low
            high = math.inf if rule.high is None else rule.high
            passes[np.flatnonzero(passes)] = (low <= numbers) & (numbers <= high)
        return passes

    def _condition(self) -> str:
        rule = self.rule
        # Lists of values can be lists of people, so only one that many rows share is shown.
        if rule.among and len(rule.among) == 1 and is_describable(self.passed):
            return f" = {rule.among[0]}"
        bounds = ((" from ", rule.low), (" up to ", rule.high))
        return "".join(word + number_text(bound) for word, bound in bounds if bound is not None)
