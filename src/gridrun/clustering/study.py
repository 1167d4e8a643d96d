"""The study of one table's clusterings: which rows each cell gets."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from gridrun.clustering.results import ClusteringDetails
from gridrun.clustering.runs import Runs
from gridrun.clustering.solution import Clustering
from gridrun.core.cell import Cell
from gridrun.core.plain import grouped
from gridrun.core.result import Result
from gridrun.core.study import Study
from gridrun.data.table import ANY_ANSWER, Table


class ClusteringStudy(Study[Clustering]):
    table: Table

    def __init__(self, table: Table, threads: int = 1) -> None:
        super().__init__(table.without_patchy(), threads)
        self._usual = Runs(self.table, threads)
        self._used: set[Runs] = set()

    def check(self, cell: Cell) -> None:
        self._runs(cell).check(cell)

    def memory(self, cell: Cell) -> int:
        return self._runs(cell).rows.memory(cell)

    def fit(self, cell: Cell) -> Clustering:
        return self._runs(cell).fit(cell)

    def share(self, fits: Sequence[Clustering]) -> None:
        for own in grouped(fits, lambda fit: self._runs(fit.cell)):
            self._runs(own[0].cell).share(own)

    def finish(self, fit: Clustering) -> Result[ClusteringDetails]:
        runs = self._runs(fit.cell)
        # The verdict is the dataset's, so every cell must give the same one.
        return runs.finish(fit, self._usual.evidence())

    def release(self) -> None:
        for runs in self._used:
            runs.release()

    def _runs(self, cell: Cell) -> Runs:
        runs = self._with_any_answer if cell.algo.facts.keeps_gaps else self._usual
        self._used.add(runs)
        return runs

    @cached_property
    def _with_any_answer(self) -> Runs:
        """A model that skips gaps needs no limit on them, unless the user set one."""
        missing = self.table.missing
        table = replace(self.table, missing=replace(missing, max_row_share=ANY_ANSWER))
        if missing.is_limited or table.complete_enough().equals(self.table.complete_enough()):
            return self._usual
        return Runs(table, self.threads)
