"""The tables that show one classifier: its coefficients or its rules, and its groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gridrun.classification.results import ClassifierDetails, Coefficient, Rule, Wald
from gridrun.core.plain import Scalar
from gridrun.core.privacy import too_few
from gridrun.report.sections.classification.words import STATUSES, as_shown, condition_words
from gridrun.report.table import Entry, Heading, ReportTable, column_heading, headed, p_entry
from gridrun.report.words import hidden_words

# A longer model is left to the files.
_MOST_HEADLINE_ROWS = 30
_STATUS_NOTES = {
    "redundant": "Redundant: the other columns determine this one, so it has no coefficient.",
    "separated": (
        "Penalised: the rows are separated, so maximum likelihood has no finite estimate. The "
        "value shown is held finite by a weak prior, log-F(1, 1): trust its sign, not its size."
    ),
}


def model_tables(details: ClassifierDetails, *, leading: bool) -> Iterator[ReportTable]:
    """Yield a cell's tables. The terminal shows the `leading` cell's model."""
    if details.coefficients is not None:
        yield _coefficients(details, details.coefficients)
        model = _odds_ratios(details, details.coefficients)
    else:
        model = _rules(details, details.rules or [])
    yield replace(model, headline=leading and len(model.rows) <= _MOST_HEADLINE_ROWS, unfolded=True)
    yield _profiles(details)


def _marked(group: str | None, line: Coefficient) -> str:
    return f"{group} ({STATUSES[line.status]})" if line.status in STATUSES else f"{group}"


def _figures(wald: Wald | None) -> list[Entry | Scalar]:
    if wald is None:
        return [None] * 6
    return [wald.coefficient, wald.se, p_entry(wald.p), wald.odds_ratio, wald.low, wald.high]


def _model_notes(details: ClassifierDetails, lines: Sequence[Coefficient]) -> list[str]:
    statuses = {line.status for line in lines}
    notes = [note for status, note in _STATUS_NOTES.items() if status in statuses]
    if details.penalty:
        notes.append(
            f"Shrunk towards 0 by a ridge penalty of {details.penalty:.3g}, so the coefficients "
            "have no standard errors, and understate the effects."
        )
    if details.withheld:
        notes.append(
            f"Left out, as they rest on {too_few()}: {details.withheld:,} of the model's "
            "lines. The cell's coefficients.csv has them all."
        )
    return notes


def _coefficients(details: ClassifierDetails, lines: Sequence[Coefficient]) -> ReportTable:
    headings = headed("Feature", "Group", "Answers")
    headings += headed("Rows", "Positive", format=".1%", over="Development rows")
    for over in ("Development rows", "Refitted on the held-out rows"):
        headings += headed("Coefficient", "SE", "p", over=over)
        headings += headed("Odds ratio", "95% from", "95% to", format=".3g", over=over)
    rows: list[list[Entry | Scalar]] = []
    for line in lines:
        about = line.feature, _marked(line.group, line), line.answers, line.rows, line.share
        fitted = None if line.status == "redundant" else line.fitted
        rows.append([*about, *_figures(fitted), *_figures(line.held_out)])
    notes = _model_notes(details, lines)
    if details.tuned and not details.penalty:
        notes[:0] = [
            "The development rows also chose the groups and features, so their p-values are not "
            "tests and their intervals are too narrow. Those of the refit on the held-out rows are "
            "valid."
        ]
    if any(line.status == "intercept" and line.group for line in lines):
        notes.append(
            "The first intercept is the fitted sample's. The second is moved to the population's "
            f"prevalence of {details.prevalence:.1%}: use it for probabilities."
        )
    if details.follows_design:
        notes.append("The development rows' standard errors follow the sample's design.")
    elif details.grouped:
        notes.append(
            f"Standard errors allow for the groups of {details.grouped.column}, by the jackknife "
            "or, for many groups, the sandwich. Intervals and p-values are Student's."
        )
    elif details.balance == "weights":
        notes.append("Standard errors on the weighted rows are sandwich estimates.")
    notes.append("The refit is empty where the held-out rows are too few or of one class.")
    return ReportTable("coefficients", "Coefficients by group", headings, rows, notes, 2)


def _odds_ratios(details: ClassifierDetails, lines: Sequence[Coefficient]) -> ReportTable:
    rows: list[list[Scalar]] = []
    # Where the development rows also chose the model, only the held-out rows' intervals are valid.
    is_valid = not details.tuned and not details.penalty
    for line in (as_shown(line) for line in lines if line.status != "intercept"):
        # A band's name does not say who is in it, as a stated group's does.
        group = _marked(line.answers if details.ratio else line.group, line)
        question = details.questions.get(line.feature, line.feature)
        ratio = None if line.status == "redundant" else line.fitted.odds_ratio
        interval, again = _interval(line.fitted), _interval(line.held_out)
        if line.held_out and again:
            again = f"{line.held_out.odds_ratio:.3g} ({again})"
        rows.append([question, group, ratio, *([interval] if is_valid else []), again])
    labels = ("Odds ratio", *(["95% interval"] if is_valid else []), "Held out (95%)")
    headings = headed("Feature", "Answers", *labels, format=".3g")
    notes = _model_notes(details, lines)
    return ReportTable("odds_ratios", f"Odds that {details.target}", headings, rows, notes, 2)


def _interval(wald: Wald | None) -> str | None:
    return None if wald is None or wald.high is None else f"{wald.low:.3g}–{wald.high:.3g}"


def _rules(details: ClassifierDetails, rules: Sequence[Rule]) -> ReportTable:
    rows: list[list[Scalar]] = []
    for rule in rules:
        conditions = (condition_words(own, details.questions) for own in rule.conditions)
        bound = rule.bound and f"{rule.bound} {rule.probability:.1%}"
        rows.append([" and ".join(conditions) or "always", rule.rows, bound or rule.probability])
    notes = [
        "Rows are development rows, with gaps filled as the preprocessing fills them. The "
        "probability is the population's."
    ]
    if any(rule.bound for rule in rules):
        notes.append(f"A bound stands where the exact figure would tell of {too_few()}.")
    if hidden := details.leaves - len(rows):
        notes.append(f"The {hidden:,} smallest leaves are left out.")
    headings = headed("If", "Rows", "Probability", format=".1%")
    return ReportTable("rules", f"Rules for whether {details.target}", headings, rows, notes)


def _profiles(details: ClassifierDetails) -> ReportTable:
    headings = [column_heading(), *headed("By", "Answers", "Rows", "Positive", format=".1%")]
    headings += [Heading(f"Mean {details.target.column}", ".4g")] if details.target.is_score else []
    rows = [
        (own.feature, own.by, g.group, g.rows, g.share, g.mean_score)[: len(headings)]
        for own in details.profiles
        for g in own.groups
    ]
    note = "Over all the rows that were not held out, at their natural prevalence."
    note += f" {hidden_words()}" if any(row[4] is None for row in rows) else ""
    title = "Positives by the model's groups and by answer"
    return ReportTable("positives", title, headings, rows, [note], 3)
