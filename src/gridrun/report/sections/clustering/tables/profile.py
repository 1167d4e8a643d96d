"""The tables that say who one cell's clusters are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gridrun.clustering.results import DISSOLVED, DOUBTFUL, STABLE, ClusteringDetails, Profile
from gridrun.core.plain import Scalar
from gridrun.core.privacy import is_describable, too_few
from gridrun.report.sections.clustering import words
from gridrun.report.table import Entry, Heading, ReportTable, by_columns, column_heading, headed
from gridrun.report.words import column_label, hidden_words

_NAMING = {
    "mean": "A name goes by the mean answer to {0.items} items on {0.low:g} to {0.high:g}: high "
    "in the top three eighths of the scale, low in the bottom three eighths.",
    "all_items": "A name goes by {0.items} items on {0.low:g} to {0.high:g}: high if every item's "
    "mean is in the top three eighths of the scale, undecided if none is, else hybrid.",
}
_BRIEF_ROWS = 50
_ROLES = {"feature": "", "not_selected": " (not selected)", "describe": " (describe)"}


def profile_tables(details: ClusteringDetails, notes: Sequence[str]) -> Iterator[ReportTable]:
    """Yield the clusters' sizes, profile, answers, scale means and distances."""
    yield _clusters(details, notes)
    if not (labels := words.cluster_labels(details, words.MOST_COLUMNS, word="")):
        return
    yield from (_profile(details, labels), _answers(details.profile, labels))
    rows: list[list[Scalar]]
    if scales := details.scale_means:
        lines = zip(scales.scales, scales.overall, scales.values, strict=True)
        rows = [[scale, overall, *values[: len(labels)]] for scale, overall, values in lines]
        headings = headed("Scale", "All", format=".2f")
        headings += headed(*labels, format=".2f", over="Cluster")
        yield ReportTable("scale_means", "Scale means", headings, rows)
    between = zip(labels, details.centres.distances, strict=False)
    rows = [[label, *line[: len(labels)]] for label, line in between]
    headings = [Heading("Cluster"), *headed(*labels, over="Cluster")]
    note = f"Between the clusters' {details.centres.kind}, in the units of the preprocessing."
    yield ReportTable("centre_distances", "Distances between centres", headings, rows, [note])


def brief_tables(details: ClusteringDetails) -> Iterator[ReportTable]:
    """Yield the clusters' sizes, and the top of their profile."""
    yield replace(_clusters(details, ()), notes=[])
    if labels := words.cluster_labels(details, words.MOST_COLUMNS, word=""):
        table = _profile(details, labels)
        more = [f"Only the first {_BRIEF_ROWS} lines."] if table.rows[_BRIEF_ROWS:] else []
        yield replace(table, rows=table.rows[:_BRIEF_ROWS], notes=[*table.notes[1:], *more])


def who_table(details: ClusteringDetails) -> ReportTable:
    labels = words.cluster_labels(details, words.MOST_COLUMNS, word="") if details.sizes[1:] else []
    rows: list[list[Scalar]] = [
        [label, details.sizes[at], details.shares[at], words.apart_words(details.profile, at)]
        for at, label in enumerate(labels)
    ]
    headings = headed("Cluster", "Rows", "Share", "What sets it apart", format=".0%")
    return ReportTable(
        "who", "Who the clusters are", headings, rows, words.led_by_background(details)
    )


def measured(answer: str | None, value: float | None) -> Entry:
    """Show a mean as a number, and an answer's share as a percentage."""
    return Entry(value, format=".2f" if answer is None else ".0%")


def _clusters(details: ClusteringDetails, said: Sequence[str]) -> ReportTable:
    sizes = details.sizes
    columns: dict[Heading, Sequence[Scalar]] = {
        Heading("Cluster"): range(1, len(sizes) + 1),
        Heading("Rows"): sizes,
        Heading("Share", ".1%"): details.shares,
        Heading("Mean distance to centre"): details.centres.mean_distance,
    }
    notes = [words.evidence_sentence(details.evidence), *said]
    if rating := details.rating:
        columns[Heading("Mean answer", ".2f")] = rating.mean_answer
        if rating.rule in _NAMING and not details.has_given_names:
            notes.append(_NAMING[rating.rule].format(rating))
    if details.names:
        columns[Heading("Name")] = details.names
    if stability := details.stability:
        columns[Heading("Jaccard", ".2f")] = stability.jaccard
        columns[Heading("Dissolved", ".0%")] = stability.dissolved
        columns[Heading("Stability")] = stability.verdicts
        selection = " The selection is not made afresh in each." if details.solutions else ""
        notes.append(
            f"Jaccard is the mean over {stability.resamples} bootstrap samples: stable from "
            f"{STABLE}, unstable under {DOUBTFUL}. A cluster dissolves in a sample where it is "
            f"{DISSOLVED} or less.{selection}"
        )
    notes += words.order_sentences(details)
    if not is_describable(min(sizes)):
        notes.append(f"A cluster of {too_few()} is not described.")
    return replace(by_columns("clusters", "Clusters", columns, *notes), unfolded=True)


def _profile(details: ClusteringDetails, labels: Sequence[str]) -> ReportTable:
    profile, lines = details.profile, details.profile.lines
    overall = dict(zip(zip(lines.column, lines.answer, strict=True), lines.overall, strict=True))
    rows: list[list[Entry | Scalar]] = []
    for at, answer in enumerate(profile.answer):
        if (at, answer) in overall:
            label = column_label(profile.columns[at], profile.questions[at])
            label += _ROLES[profile.roles[at]]
            mean = f"mean ({units})" if (units := words.units_words(profile, at)) else "mean"
            values = [overall[at, answer], *profile.values[at][: len(labels)]]
            measure = mean if answer is None else f'share of "{answer}"'
            entries = (measured(answer, value) for value in values)
            rows.append([label, measure, profile.effect[at], *entries])
    headings = [column_heading(), *headed("Measure", "Effect", "All", format=".2f")]
    headings += headed(*labels, over="Cluster")
    notes = [
        "The means are the centres in the answers' own units. A nominal column shows the answer "
        "that differs most. Effect is the share of a column's variation that lies between the "
        "clusters. Gaps are skipped, and columns marked describe were not clustered on."
    ]
    if details.noise or not is_describable(min(details.sizes)):
        notes.append(f"All leaves out noise, and clusters of {too_few()}.")
    if any(None in own for own in profile.values):
        notes.append(hidden_words())
    if len(labels) < len(details.sizes):
        notes.append(f"Only the {len(labels)} largest clusters are shown.")
    return ReportTable("profile", "Profile, by effect size", headings, rows, notes)


def _answers(profile: Profile, labels: Sequence[str]) -> ReportTable:
    own = profile.lines
    lines = zip(own.column, own.answer, own.overall, own.values, strict=True)
    rows: list[list[Scalar]] = [
        [profile.columns[at], answer, overall, *values[: len(labels)]]
        for at, answer, overall, values in lines
        if answer is not None
    ]
    headings = [column_heading(), *headed("Answer", "All", format=".0%")]
    headings += headed(*labels, format=".0%", over="Cluster")
    note = f"Shares of those who answered. {hidden_words()}"
    return ReportTable("answers", "Answers by cluster", headings, rows, [note], 2)
