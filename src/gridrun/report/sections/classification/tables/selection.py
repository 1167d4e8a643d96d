"""The tables that show how one classifier's groups and features were chosen."""

from collections.abc import Iterator, Sequence

import msgspec

from gridrun.classification.results import BandedUnit, ClassifierDetails, Merge
from gridrun.core.plain import Scalar
from gridrun.report.table import Entry, ReportTable, column_heading, headed, p_entry
from gridrun.report.words import note_words

_RATIOS = {"risk": "relative risk", "credit": "credit ratio"}
_BALANCES = {"none": "unbalanced", "undersample": "balanced", "weights": "weighted"}
_MEASURES = {
    "score": "score",
    "one_level": "only one answer has {} rows or more",
    "large_levels": "levels with {} rows",
    "farthest_ratio": "ratio farthest from 1",
    "lr_chi2": "likelihood ratio",
    "change_in_aic": "change in AIC",
    "change_in_bic": "change in BIC",
    "added_rank": "added rank",
    "wald_p": "Wald p",
    "cramers_v": "Cramér's V",
}


def selection_tables(details: ClassifierDetails) -> Iterator[ReportTable]:
    """Yield the removed features, the bands, the stepwise path, the merges and Cramér's V."""
    rows: list[list[Entry | Scalar]] = [
        [line.feature, line.step, note_words(line.measure, _MEASURES), line.value, line.against]
        for line in details.removed
    ]
    note = f"Of the {details.candidates:,} features that vary, {len(details.features):,} are left."
    note += " Banding removes a feature whose levels all fall in one band." if details.ratio else ""
    headings = [column_heading("Feature"), *headed("Step", "Figure", "Value", "With", format=".3g")]
    yield ReportTable("removed", "Features removed", headings, rows, [note])
    if details.ratio:
        yield _bands(details.bands, _RATIOS[details.ratio], _BALANCES[details.balance])

    rows = [list(msgspec.structs.astuple(step)) for step in details.path]
    labels = ("Step", "Move", "Feature", "Residual df", "Deviance", details.criterion.upper())
    note = "Both ways from the full model. A feature that adds no rank goes first."
    yield ReportTable("stepwise", "Stepwise path", headed(*labels, format=",.2f"), rows, [note], 3)
    yield _merges(details.merges)

    rows = [
        [c.feature, c.lr_chi2, c.max_v, c.against, "yes" if c.kept else "no"]
        for c in details.cramer
    ]
    headings = [column_heading("Feature"), *headed("Likelihood ratio", format=",.1f")]
    headings += headed("Largest V", "With", "Kept")
    note = "By falling one-feature likelihood ratio, each against the features already kept."
    yield ReportTable("collinearity", "Cramér's V", headings, rows, [note])


def _bands(units: Sequence[BandedUnit], ratio: str, sample: str) -> ReportTable:
    labels = ("Feature", "Answers", "Rows", "Positives", "Relative risk", "Credit ratio", "Band")
    rows = list(map(msgspec.structs.astuple, units))
    note = (
        f"Banded by {ratio} on the {sample} development sample. Relative risk, "
        "P(yes | answer) / P(yes | any other), moves with prevalence; the credit ratio is "
        "P(answer | yes) / P(answer | no). An empty ratio is infinite."
    )
    title = "Relative risks and bands"
    return ReportTable("relative_risks", title, headed(*labels, format=".2f"), rows, [note], 2)


def _merges(merges: Sequence[Merge]) -> ReportTable:
    rows: list[list[Entry | Scalar]] = [
        [m.step, m.feature, m.group, m.into, m.coefficient, m.se, p_entry(m.p)]
        if m.status == "estimated"
        else [m.step, m.feature, f"{m.group} ({m.status})", m.into, None, None, None]
        for m in merges
    ]
    note = (
        "Figures are those just before the merge. A separated or redundant group has no estimate "
        "by maximum likelihood."
    )
    headings = headed("Step", "Feature", "Group", "Merged with", "Coefficient", "SE", "p")
    return ReportTable("merges", "Groups merged", headings, rows, [note], 3)
