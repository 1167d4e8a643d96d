"""The tables that show one classifier: its coefficients or its rules, and its groups."""

from collections.abc import Iterator

from gridrun.core.cell import Json, Scalar
from gridrun.report.table import Entry, Heading, ReportTable
from gridrun.store.folder import CellRecord

# A longer model is left to the files.
_MOST_HEADLINE_ROWS = 30
_STATUS_WORDS = {"reference": "reference", "redundant": "redundant", "separated": "penalised"}
_STATUS_NOTES = {
    "redundant": "Redundant: the other columns determine this one, so it has no coefficient.",
    "separated": (
        "Penalised: the rows are separated, so maximum likelihood has no finite estimate. The "
        "value shown is held finite by a weak prior, log-F(1, 1): trust its sign, not its size."
    ),
}


def model_tables(cell: CellRecord, *, leading: bool) -> Iterator[ReportTable]:
    """Yield a cell's tables. The terminal shows the `leading` cell's model."""
    if "coefficients" in cell.details:
        yield _coefficients(cell)
        yield _odds_ratios(cell, leading=leading)
    if "rules" in cell.details:
        yield _rules(cell, leading=leading)
    if any(profile["groups"] for profile in cell.details["profiles"]):
        yield _profiles(cell)


def p_entry(p: float | None) -> Entry:
    return Entry(p, format=".1e" if p is not None and p < 0.001 else None)


def _group(line: Json) -> str:
    mark = f" ({_STATUS_WORDS[line['status']]})" if line["status"] in _STATUS_WORDS else ""
    return f"{line['group']}{mark}"


def _estimate(line: Json, *names: str) -> list[Entry | Scalar]:
    if line.get("status") == "redundant":
        return [None] * len(names)
    return [p_entry(line.get(name)) if name == "p" else line.get(name) for name in names]


def _model_notes(cell: CellRecord) -> list[str]:
    statuses = {line["status"] for line in cell.details["coefficients"]}
    notes = [note for status, note in _STATUS_NOTES.items() if status in statuses]
    if withheld := cell.details["withheld"]:
        notes.append(
            f"Left out, as they rest on under five rows: {withheld:,} of the model's lines. "
            "The cell's coefficients.csv has them all."
        )
    return notes


def _validity_note(cell: CellRecord) -> list[str]:
    if not cell.details["tuned"]:
        return []
    return [
        "The development rows also chose the groups and features, so their p-values are not tests "
        "and their intervals are too narrow. Those of the refit on the held-out rows are valid."
    ]


def _coefficients(cell: CellRecord) -> ReportTable:
    lines = cell.details["coefficients"]
    figures = {
        "coefficient": ("Coefficient", ".3f"),
        "se": ("SE", ".3f"),
        "p": ("p", ".3f"),
        "odds_ratio": ("Odds ratio", ".3g"),
        "low": ("95% from", ".3g"),
        "high": ("95% to", ".3g"),
    }
    fitted, again = ("Development rows",), ("Refitted on the held-out rows",)
    headings = [
        *map(Heading, ("Feature", "Group", "Answers")),
        Heading("Rows", over=fitted),
        Heading("Positive", ".1%", fitted),
        *(Heading(*figure, over) for over in (fitted, again) for figure in figures.values()),
    ]
    rows = [
        [
            *(line["feature"], _group(line), line["answers"], line["rows"], line["share"]),
            *_estimate(line, *figures),
            *_estimate(line["held_out"] or {}, *figures),
        ]
        for line in lines
    ]
    notes = _validity_note(cell) + _model_notes(cell)
    if any(line["status"] == "intercept" and line["group"] for line in lines):
        notes.append(
            "The first intercept is the fitted sample's. The second is moved to the population's "
            f"prevalence of {cell.details['prevalence']:.1%}: use it for probabilities."
        )
    if cell.details["sampling"]["balance"] == "weights":
        notes.append("Standard errors on the weighted rows are sandwich estimates.")
    notes.append("The refit is empty where the held-out rows are too few or of one class.")
    title = "Coefficients by group"
    return ReportTable("coefficients", title, headings, rows, notes, 2, cell.name)


def _with_interval(refit: Json | None) -> str | None:
    if refit is None or refit["high"] is None:
        return None
    return "{odds_ratio:.3g} ({low:.3g}–{high:.3g})".format(**refit)


def _odds_ratios(cell: CellRecord, *, leading: bool) -> ReportTable:
    lines = [line for line in cell.details["coefficients"] if line["status"] != "intercept"]
    wordings = cell.details["questions"]
    headings = [*map(Heading, ("Feature", "Answers")), Heading("Odds ratio", ".3g")]
    headings.append(Heading("Held out (95%)"))
    rows = [
        [
            wordings.get(line["feature"], line["feature"]),
            # A band's name does not say who is in it, as a stated group's does.
            _group(line | {"group": line["answers"]} if "bands" in cell.details else line),
            *_estimate(line, "odds_ratio"),
            _with_interval(line["held_out"]),
        ]
        for line in lines
    ]
    notes = _model_notes(cell) if cell.details["features"] else ["No feature was kept."]
    title = f"Odds that {cell.details['target']['rule']}"
    headline = leading and len(rows) <= _MOST_HEADLINE_ROWS
    return ReportTable("odds_ratios", title, headings, rows, notes, 2, cell.name, headline)


def _rules(cell: CellRecord, *, leading: bool) -> ReportTable:
    rows = [
        [" and ".join(rule["conditions"]) or "always", rule["rows"], rule["probability"]]
        for rule in cell.details["rules"]
    ]
    notes = [
        "Rows are development rows, with gaps filled as the preprocessing fills them. The "
        "probability is the population's."
    ]
    if hidden := cell.details["leaves"] - len(rows):
        notes.append(f"The {hidden:,} smallest leaves are left out.")
    headings = [Heading("If"), Heading("Rows"), Heading("Probability", ".1%")]
    title = f"Rules for whether {cell.details['target']['rule']}"
    headline = leading and len(rows) <= _MOST_HEADLINE_ROWS
    return ReportTable("rules", title, headings, rows, notes, 1, cell.name, headline)


def _profiles(cell: CellRecord) -> ReportTable:
    target = cell.details["target"]
    columns = {"group": Heading("Answers"), "rows": Heading("Rows")}
    columns["share"] = Heading("Positive", ".1%")
    if target["has_score"]:
        columns["mean_score"] = Heading(f"Mean {target['column']}", ".4g")
    rows = [
        [profile["feature"], profile["by"], *(group[column] for column in columns)]
        for profile in cell.details["profiles"]
        for group in profile["groups"]
    ]
    headings = [Heading("Column"), Heading("By"), *columns.values()]
    notes = ["Over all the rows that were not held out, at their natural prevalence."]
    title = "Positives by the model's groups and by answer"
    return ReportTable("positives", title, headings, rows, notes, 3, cell.name)
