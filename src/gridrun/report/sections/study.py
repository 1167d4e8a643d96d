"""What a kind of study gives its report. The defaults make a whole, if plain, report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Generic

from gridrun.core.cell import GROUP
from gridrun.core.plain import grouped
from gridrun.core.result import DetailsT
from gridrun.core.study import StudyKind
from gridrun.core.words import counted
from gridrun.report.document import Block, Figures
from gridrun.report.figures.chart import Chart
from gridrun.report.sections.data import synthetic_datasets
from gridrun.report.sections.methods import options_used
from gridrun.report.table import Heading, ReportTable
from gridrun.report.words import axis_texts, note_words, option_words, sentence, setting_name
from gridrun.store import ranking
from gridrun.store.folder import CellRecord, Record, Records, SweepFolder
from gridrun.store.ranking import Seeds, mean_score, ranked_settings

MOST_LEADING = 6
# A question, and its answer.
Answer = tuple[str, str]


class StudyReport(Generic[DetailsT]):
    """The tables, figures and sentences of one kind's cells."""

    title, short_title = "", ""
    # The wording of each code of its notes, and the terms to explain.
    wordings: ClassVar[Mapping[str, str]] = {}
    terms: ClassVar[Mapping[str, str]] = {}
    # The axes on which its leading cells should differ, in a sweep too large to describe whole.
    leading_axes: ClassVar[Sequence[str]] = ()

    def __init__(self, folder: SweepFolder, kind: StudyKind, asked_for: Records) -> None:
        self.folder, self.kind = folder, kind
        self.cells: list[CellRecord[DetailsT]] = folder.finished(kind.name)
        self.leading = self._leading()
        chosen = (*self.leading, *(cell for cell in asked_for if cell.task == kind.name))
        self.described = list({cell.name: cell for cell in chosen}.values())
        self.asked_for = [cell for cell in asked_for if cell.task == kind.name]
        best = [own[0] for own in grouped(self.leading, lambda cell: cell.dataset)]
        self.chosen = list({cell.name: cell for cell in (*best, *self.asked_for)}.values())

    def tables(self) -> Iterable[ReportTable]:
        """Return the tables that compare the cells. Any without rows is left out."""
        metrics = ranking.metrics_of(self.cells)
        headings = [Heading("Cell"), *(Heading(metric.label, metric.format) for metric in metrics)]
        rows = [[cell.name, *(cell.value(m.name) for m in metrics)] for cell in self.cells]
        name = self.kind.name
        return [ReportTable(name, sentence(name), headings, rows, headline=True)]

    def tabled(self) -> list[CellRecord[DetailsT]]:
        """Return the cells that get tables of their own."""
        return self.described

    def cell_tables(self, cell: CellRecord[DetailsT]) -> Iterable[ReportTable]:
        """Return one cell's tables, the chief one first."""
        return ()

    def in_brief(self) -> list[CellRecord[DetailsT]]:
        """Return the further cells of which only the page shows a little."""
        return []

    def brief_tables(self, cell: CellRecord[DetailsT]) -> Iterable[ReportTable]:
        return ()

    def charts(self, in_full: bool) -> Iterable[Chart]:
        """Return the figures that compare the cells."""
        return ()

    def cell_charts(self, cell: CellRecord[DetailsT]) -> Iterable[Chart]:
        """Return one cell's figures."""
        return ()

    def cell_warnings(self, cell: CellRecord[DetailsT]) -> Iterable[str]:
        """Return what to say above a cell's tables."""
        return ()

    def unfolded(self, drawn: Sequence[CellRecord[DetailsT]]) -> list[CellRecord[DetailsT]]:
        """Return the cells whose parts start unfolded: the best, and those that were asked for."""
        return [self.leading[0], *self.asked_for]

    def closing(self, drawn: Sequence[CellRecord[DetailsT]]) -> Iterable[Block]:
        """Return what follows its tables. `drawn` are the cells with figures in their own parts."""
        return ()

    def pages(self) -> Mapping[str, str]:
        """Return pages that stand by themselves, by their paths in the folder."""
        return {}

    def overview(self) -> Mapping[Heading, str]:
        """Return its columns in the table of every cell, each with its column of the results."""
        metric = self.kind.ranked_by
        return {Heading(metric.label, metric.format): metric.name}

    def finding(self, ranked: Sequence[Seeds[DetailsT]]) -> tuple[str, Iterable[Answer]]:
        """Return the headline and the answers for a dataset's settings, which come best first."""
        metric, method = self.kind.ranked_by, winner_words(ranked, "settings")
        score = with_spread(ranked[0], metric.format) if mean_score(ranked[0]) else "undefined"
        return sentence(f"{method} was run, and its {metric.label} is {score}."), ()

    def methods(self) -> Iterable[str]:
        """Return its sentences of the methods."""
        return [f"The rows were analysed by {options_used(self.cells, 'algo')}."]

    def input_words(self, cell: Record) -> str:
        """Name what a cell's algorithm was given."""
        return option_words(cell, "preprocessing")

    def recipe(self, cell: Record) -> str:
        """Describe a cell in a sentence."""
        text = f"{option_words(cell, 'algo')} on {self.input_words(cell)}"
        if selection := option_words(cell, "selection"):
            text += f", with features chosen by {selection}"
        for axis, value in cell.axes.items():
            if value is not None and (axis in ("k", "sampling", GROUP) or "." in axis):
                text += f"; {axis} = {value}"
        return sentence(f"{text}.")

    def notes(self, cell: CellRecord[DetailsT]) -> list[str]:
        return [note_words(note, self.wordings) for note in cell.details.notes]

    def figures(self, charts: Iterable[Chart], cell: Record | None = None) -> Figures:
        """Place some charts as a cell's or the sweep's, and mark those of synthetic data."""
        synthetic, is_all = synthetic_datasets(self.folder, cell)
        footnote = f"Synthetic data: {synthetic}" if synthetic else ""
        footnote = "Synthetic data" if is_all else footnote
        name = cell.name if cell else None
        return Figures([replace(chart, cell=name, footnote=footnote) for chart in charts])

    def _leading(self) -> list[CellRecord[DetailsT]]:
        # The first seed stands for the others: the best of several would be the luckiest.
        ranked = [seeds[0] for seeds in ranked_settings(self.cells)]
        if len(ranked) <= ranking.FEW_CELLS:
            return ranked
        kinds = grouped(ranked, lambda cell: (cell.space, *axis_texts(cell, self.leading_axes)))
        datasets = grouped(ranked, lambda cell: cell.dataset)
        chosen = {cells[0].name for cells in (*kinds[:MOST_LEADING], *datasets)}
        return [cell for cell in ranked if cell.name in chosen]


def winner_words(ranked: Sequence[Seeds[Any]], noun: str) -> str:
    """Name the best setting's algorithm, and say among how many it is the best."""
    algo = option_words(ranked[0][0], "algo")
    is_contest = len(ranked) > 1 and mean_score(ranked[0])
    return f"the best of {len(ranked):,} {noun}, {algo}," if is_contest else algo


def with_spread(seeds: Seeds[Any], spec: str, sample: str | None = None) -> str:
    """Give the figure that ranks a setting, or the same on a sample, with its spread over seeds."""
    mean, sd = mean_score(seeds, sample) or (0.0, None)
    spread = "" if sd is None else f" ± {sd:{spec}} (mean ± sd over {len(seeds)} seeds)"
    return f"{mean:{spec}}{spread}"


def runner_up(ranked: Sequence[Seeds[Any]], spec: str) -> str:
    """Name the best setting that scores differently, and count those that tie with the first."""
    scored = [(found[0], seeds[0]) for seeds in ranked if (found := mean_score(seeds))]
    others = [pair for pair in scored if abs(pair[0] - scored[0][0]) > 1e-9]
    ties = len(scored) - len(others) - 1
    text = f" It ties with {counted(ties, 'other setting')}." if ties else ""
    if others:
        value, cell = others[0]
        name = setting_name(cell, [seeds[0] for seeds in ranked])
        text += f" The next best ({name}) has {value:{spec}}"
        text += ", but leaves rows out as noise." if ranking.leaves_out_rows(cell) else "."
    return text
