"""The classifiers' part of a report: which tables and figures it has, and its methods."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar

from gridrun.classification import AUC
from gridrun.classification.results import ClassifierDetails, Difference, Differences
from gridrun.core.plain import Json, grouped
from gridrun.data.summary import DataSummary
from gridrun.report.document import Block, Paragraph
from gridrun.report.figures.chart import Chart
from gridrun.report.sections.classification import ClassifierRecord, Classifiers, findings
from gridrun.report.sections.classification.calculator import calculator_page
from gridrun.report.sections.classification.figures import auc, curves, odds, positives
from gridrun.report.sections.classification.tables.model import model_tables
from gridrun.report.sections.classification.tables.performance import (
    comparison_tables,
    performance_tables,
)
from gridrun.report.sections.classification.tables.selection import selection_tables
from gridrun.report.sections.classification.words import WORDINGS, interval_words
from gridrun.report.sections.methods import options_used, parameters_used, selection_used
from gridrun.report.sections.study import Answer, StudyReport
from gridrun.report.table import Heading, ReportTable
from gridrun.report.words import alternatives, series
from gridrun.store.ranking import Seeds

_BALANCES = {
    "none": "used as they were",
    "undersample": "balanced by undersampling the larger class",
    "weights": "weighted so that the classes counted equally",
}


class ClassifierReport(StudyReport[ClassifierDetails]):
    title, short_title = "The classifiers", "Classifiers"
    wordings = WORDINGS
    terms: ClassVar = {
        "Held-out rows": "Rows set aside for testing. The model is made from the others, the "
        "development rows.",
        "Validation rows": "Development rows, each scored by a fit that did not see it. They "
        "choose among the models, so that the held-out rows choose nothing.",
        "Calibration": "The slope is 1 and the intercept 0 where probabilities can be taken at "
        "their word. A slope under 1 is too sure of itself, and an intercept under 0 too high.",
        "AUC": "The chance that a positive row scores above a negative one: 50% is guessing, 100% "
        "is perfect.",
        "KS": "The widest gap, at any cut-off, between the shares of positives and of negatives "
        "above it.",
        "Odds ratio": "How many times the odds of a positive are those in the reference group.",
        "Brier score": "The mean squared error of the probabilities. Lower is better.",
    }
    # Classifiers of one space are still different models, each with tables of its own.
    leading_axes = ("algo",)

    @cached_property
    def _calculators(self) -> dict[str, str]:
        pages = {cell.name: calculator_page(self.folder, cell) for cell in self.described}
        return {f"cells/{name}/calculator.html": page for name, page in pages.items() if page}

    @cached_property
    def _differences(self) -> list[Difference]:
        return self.folder.compared(Differences).differences

    def tables(self) -> Iterator[ReportTable]:
        return comparison_tables(self.cells, self.folder.manifest.swept, self._differences)

    def cell_tables(self, cell: ClassifierRecord) -> Iterator[ReportTable]:
        # The terminal shows the first model of each kind that can be read.
        logistic = [other for other in self.described if other.details.coefficients is not None]
        trees = [other for other in self.described if other.details.rules is not None]
        yield from performance_tables(cell)
        yield from model_tables(cell.details, leading=cell in (*logistic[:1], *trees[:1]))
        yield from selection_tables(cell.details)

    def charts(self, in_full: bool) -> Iterator[Chart]:
        return auc.charts(self.cells)

    def cell_charts(self, cell: ClassifierRecord) -> list[Chart]:
        return [*curves.charts(cell), *odds.charts(cell.details), *positives.charts(cell.details)]

    def cell_warnings(self, cell: ClassifierRecord) -> list[str]:
        return self.notes(cell)

    def closing(self, drawn: Classifiers) -> list[Block]:
        note = "calculator.html, beside this file, turns one person's answers into a probability."
        return [Paragraph([note], "note")] if self._calculators else []

    def pages(self) -> dict[str, str]:
        """Return each described model's calculator, and the best one's at the top of the folder."""
        best = next(iter(self._calculators.values()), None)
        return self._calculators | {"calculator.html": best} if best else {}

    def overview(self) -> dict[Heading, str]:
        return {Heading("Held-out AUC", AUC.format): AUC.name}

    def finding(self, ranked: Sequence[Seeds[ClassifierDetails]]) -> tuple[str, Iterator[Answer]]:
        other = self.folder.datasets[ranked[0][0].dataset].external
        external = other.name if other else "the external sample"
        return findings.headline(ranked), findings.answers(ranked, self._differences, external)

    def methods(self) -> Iterator[str]:
        for first, *_ in grouped(self.cells, lambda cell: cell.dataset):
            yield from _outcome(first, self.folder.datasets[first.dataset])
        yield from _sampling([cell.config["sampling"] for cell in self.cells])
        yield from _sizes(self.cells)
        yield f"The features were given as {options_used(self.cells, 'preprocessing')}."
        yield from selection_used(self.cells)
        yield f"The outcome was modelled by {options_used(self.cells, 'algo')}."
        yield from _judging(self.cells)
        if self._differences:
            yield "Differences in AUC were tested by DeLong's paired method."


def _outcome(cell: ClassifierRecord, data: DataSummary) -> Iterator[str]:
    target, stated = cell.details.target, cell.config["dataset"].get("target")
    quantile = stated.get("quantile") if isinstance(stated, dict) and target.is_score else None
    rule = (
        f"its top {100 * (1 - quantile):.4g}%; " if quantile and not stated.get("threshold") else ""
    )
    yield f"The outcome was whether {target} ({rule}{target.positives:,} of {target.rows:,} rows)."
    if (other := cell.details.external_target) and data.external:
        cut = f", whose own cut was that {other}" if str(other) != str(target) else ""
        yield f"The external sample was {data.external.name}, with {other.rows:,} rows{cut}."


def _sizes(cells: Classifiers) -> Iterator[str]:
    fitted, tested = (
        alternatives(f"{rows:,.0f}" for cell in cells if (rows := cell.value("n", sample)))
        for sample in ("development", None)
    )
    if fitted and tested:
        yield f"Models were fitted to {fitted} rows, and tested on {tested}."
    yield f"In full, the sampling had {'; '.join(parameters_used(cells, 'sampling'))}."


def _judging(cells: Classifiers) -> Iterator[str]:
    details = [cell.details for cell in cells]
    if any(own.penalty for own in details):
        yield (
            "Shrunk logistic models had a ridge penalty, chosen unless it was stated by "
            "approximate leave-one-out likelihood, on columns scaled as Gelman (2008) advises."
        )
    if columns := series(own.grouped.column for own in details if own.grouped):
        yield f"Rows with the same {columns} were kept on one side of every split."
    yield "Every step was fitted on the development rows alone."
    ways = ("one split" if len(own.folds) == 1 else f"{len(own.folds)} folds" for own in details)
    if cells[0].ranked_sample == "validation":
        yield f"Models were ranked by their AUC in {alternatives(ways)} of those rows."
    has_external = any(own.external_target for own in details)
    yield (
        "They were scored by the area under the ROC curve (DeLong et al., 1988), "
        "whose 95% interval was "
        f"{alternatives(map(interval_words, cells))}, the Kolmogorov-Smirnov statistic and "
        f"accuracy{', and were also applied to an external sample' if has_external else ''}."
    )
    rules = alternatives(cell.config["threshold"] for cell in cells)
    yield f"Rows were flagged by the rule threshold = {rules}."


def _sampling(samplings: Sequence[Json]) -> Iterator[str]:
    def used(key: str) -> list[float]:
        return [sampling[key] for sampling in samplings if sampling.get(key)]

    if held := alternatives(f"{100 * share:.3g}%" for share in used("test_share")):
        how = ", stratified by the outcome" if len(used("stratify")) == len(samplings) else ""
        yield f"Of the rows, {held} were held out for testing{how}."
    ways = (
        _BALANCES[sampling["balance"]]
        + (f" (a sample of at most {sampling['size']:,} rows)" if sampling.get("size") else "")
        for sampling in samplings
    )
    yield f"The development rows were {alternatives(ways)}."
