"""The tables that show how one classifier's groups and features were chosen."""

from collections.abc import Iterator, Mapping, Sequence

from gridrun.core.cell import Json
from gridrun.report.sections.classification.tables.model import p_entry
from gridrun.report.table import Heading, ReportTable
from gridrun.store.folder import CellRecord

_RATIOS = {"risk": "relative risk", "credit": "credit ratio"}
_SAMPLES = {"none": "unbalanced", "undersample": "balanced", "weights": "weighted"}


def selection_tables(cell: CellRecord) -> Iterator[ReportTable]:
    """Yield a table for each record that the cell has."""
    details = cell.details
    for key, table in {
        "removed": _removed,
        "bands": _bands,
        "path": _path,
        "merges": _merges,
        "cramer": _cramer,
    }.items():
        if details.get(key):
            yield table(cell, details[key])


def _table(
    cell: CellRecord,
    name: str,
    title: str,
    lines: Sequence[Json],
    columns: Mapping[str, Heading],
    note: str,
    stubs: int = 1,
) -> ReportTable:
    rows = [[line.get(column) for column in columns] for line in lines]
    return ReportTable(name, title, list(columns.values()), rows, [note], stubs, cell.name)


def _removed(cell: CellRecord, lines: Sequence[Json]) -> ReportTable:
    columns = {
        "feature": Heading("Feature"),
        "step": Heading("Step"),
        "measure": Heading("Figure"),
        "value": Heading("Value", ".3g"),
        "against": Heading("With"),
    }
    kept = f"{len(lines)} of {cell.details['candidates']} candidates were removed."
    note = f"{kept} Banding removes a feature whose levels all fall in one band."
    title = "Features removed"
    return _table(cell, "removed", title, lines, columns, note if "bands" in cell.details else kept)


def _bands(cell: CellRecord, lines: Sequence[Json]) -> ReportTable:
    columns = {
        "feature": Heading("Feature"),
        "answers": Heading("Answers"),
        "rows": Heading("Rows"),
        "positives": Heading("Positives"),
        "relative_risk": Heading("Relative risk", ".2f"),
        "credit_ratio": Heading("Credit ratio", ".2f"),
        "band": Heading("Band"),
    }
    sample = _SAMPLES[cell.details["sampling"]["balance"]]
    note = (
        f"Banded by {_RATIOS[cell.details['ratio']]} on the {sample} development sample. Relative "
        "risk, P(yes | answer) / P(yes | any other), moves with prevalence; the credit ratio is "
        "P(answer | yes) / P(answer | no). An empty ratio is infinite."
    )
    return _table(cell, "relative_risks", "Relative risks and bands", lines, columns, note, 2)


def _path(cell: CellRecord, lines: Sequence[Json]) -> ReportTable:
    columns = {
        "step": Heading("Step"),
        "move": Heading("Move"),
        "feature": Heading("Feature"),
        "residual_df": Heading("Residual df"),
        "deviance": Heading("Deviance", ",.2f"),
        "criterion": Heading(cell.details["criterion"], ",.2f"),
    }
    note = "Both ways from the full model. A feature that adds no rank goes first."
    return _table(cell, "stepwise", "Stepwise path", lines, columns, note, 3)


def _merges(cell: CellRecord, lines: Sequence[Json]) -> ReportTable:
    columns = {
        "step": Heading("Step"),
        "feature": Heading("Feature"),
        "group": Heading("Group"),
        "into": Heading("Merged with"),
        "coefficient": Heading("Coefficient"),
        "se": Heading("SE"),
        "p": Heading("p"),
    }
    note = (
        "Figures are those just before the merge. A separated or redundant group has no estimate "
        "by maximum likelihood."
    )
    shown = [
        line | {"p": p_entry(line["p"])}
        if line["status"] == "estimated"
        else line
        | {
            "group": f"{line['group']} ({line['status']})",
            "coefficient": None,
            "se": None,
            "p": None,
        }
        for line in lines
    ]
    return _table(cell, "merges", "Groups merged", shown, columns, note, 3)


def _cramer(cell: CellRecord, lines: Sequence[Json]) -> ReportTable:
    columns = {
        "feature": Heading("Feature"),
        "lr_chi2": Heading("Likelihood ratio", ",.1f"),
        "max_v": Heading("Largest V"),
        "against": Heading("With"),
        "kept": Heading("Kept"),
    }
    note = "By falling one-feature likelihood ratio, each against the features already kept."
    shown = [line | {"kept": "yes" if line["kept"] else "no"} for line in lines]
    return _table(cell, "collinearity", "Cramér's V", shown, columns, note)
