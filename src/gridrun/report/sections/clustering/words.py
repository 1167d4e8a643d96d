"""What a clustering comes to, in words."""

from collections import Counter
from collections.abc import Iterable, Iterator

from gridrun.clustering.results import NOTABLE, ClusteringDetails, Evidence, Profile
from gridrun.core.privacy import is_describable, too_few
from gridrun.report.sections.questions import Wording
from gridrun.report.words import asked, mean_or_share, sentence

EVIDENCE_LABELS = {
    "none": "no evidence of clusters",
    "structure": "structure, but no gaps",
    "separated": "separated groups",
    "untested": "not tested",
}
# Clusters come by falling size, and only the largest get a column.
MOST_COLUMNS = 12


def evidence_sentence(evidence: Evidence, with_rows: bool = True) -> str:
    """Say whether the data hold groups, and on what grounds. No figure in it is a cell's."""
    if evidence.verdict == "untested":
        return "There are too few rows or varying features to test for evidence of clusters."
    if evidence.former_grounds:
        return f"{sentence(EVIDENCE_LABELS[evidence.verdict])}. {evidence.former_grounds}"
    rows = f" on {evidence.rows:,} rows," if with_rows else ""
    best, test = evidence.best(), f"In a test of the data themselves,{rows}"
    if evidence.verdict == "none":
        return (
            f"There is no evidence of clusters. {test} the answers go together no more than "
            "shuffled ones do. Any algorithm cuts noise into groups, and can do so stably."
        )
    continuum = "one continuum with the same items and correlations (Hennig and Lin, 2015)"
    if best is None:
        return (
            f"The answers go together, but show no groups. {test} they cluster no more tightly "
            f"than {continuum}, so any clusters are slices of it."
        )
    grounds = f"{test} they cluster more tightly than {continuum}"
    if best.is_separated:
        return f"The data hold separated groups. {grounds}, and the rows thin out between them."
    return (
        f"The answers go together, but no gap between groups was found. {grounds}, as overlapping "
        "groups would, and also a trait that is skewed or flat."
    )


def order_sentences(details: ClusteringDetails) -> Iterator[str]:
    """Say how far a cell's clusters depend on the order of the rows, if that is known or likely."""
    if order := details.order:
        rows = f"a sample of {order.rows:,} rows" if order.sampled else "all the rows"
        yield (
            f"Over {order.shuffles} shuffles of {rows}, the method agrees with itself at a "
            f"median adjusted Rand index of {order.median:.2f} (least {order.least:.2f})."
        )
    elif details.schedule and (tied := details.schedule.tied_merges):
        yield (
            f"{tied:,} merges tie in cost, so another order of the rows may give other clusters. "
            "That was not measured: set stability.shuffles=20."
        )


def cluster_labels(details: ClusteringDetails, most: int, word: str = "Cluster ") -> list[str]:
    """Name the largest clusters, as far as they may be described."""
    sizes = filter(is_describable, details.sizes[:most])
    names = details.names or [None] * most
    return [
        f"{word}{at} ({name})" if name else f"{word}{at}"
        for at, (_, name) in enumerate(zip(sizes, names, strict=False), 1)
    ]


def cluster_name(details: ClusteringDetails, number: int, word: str = "cluster ") -> str:
    """Name a cluster by its number from 1, and by the user's name for it, if there is one."""
    given = f" ({details.names[number - 1]})" if details.has_given_names else ""
    return f"{word}{number}{given}"


def key_words(details: ClusteringDetails) -> list[str]:
    """Give the user's names in a note, for a table or a figure that has only numbers."""
    named = (f"{at} is {name}" for at, name in enumerate(details.names, 1))
    return [f"Cluster {', '.join(named)}."] if details.has_given_names else []


def apart_words(profile: Profile, cluster: int, most: int = 2) -> str:
    """Say on which features a cluster, counted from 0, is farthest from all the rows."""
    lines = profile.lines
    overall = dict(zip(zip(lines.column, lines.answer, strict=True), lines.overall, strict=True))
    features = (at for at, role in enumerate(profile.roles) if role == "feature")
    sizes = {at: z for at in features if (z := profile.z[at][cluster]) and abs(z) >= NOTABLE}
    texts = []
    for at in sorted(sizes, key=lambda at: -abs(sizes[at]))[:most]:
        answer, value = profile.answer[at], profile.values[at][cluster]
        name, usual = asked(profile.columns[at], profile.questions[at]), overall.get((at, answer))
        figures = mean_or_share(answer, value)
        figures += "" if usual is None else f" against {mean_or_share(answer, usual)} overall"
        figures += ", reversed" if profile.reversed[at] else ""
        if answer is not None:
            texts.append(f"“{answer}” to {name}: {figures}")
        elif ends := profile.ends[at]:
            texts.append(f"nearer “{ends[sizes[at] > 0][1]}” on {name}: {figures}")
        else:
            texts.append(f"{'higher' if sizes[at] > 0 else 'lower'} on {name}: {figures}")
    return "; ".join(texts) or "near the average on every feature"


def wording_of(profile: Profile) -> Wording:
    return Wording(dict(sorted(zip(profile.columns, profile.questions, strict=True))))


def clusters_left_out(details: ClusteringDetails, shown: int) -> str:
    """Say which clusters a figure lacks, as a sentence to append to its caption."""
    if shown == len(details.sizes):
        return ""
    if not is_describable(details.sizes[shown]):
        return f" Clusters of {too_few()} are not described."
    return f" Only the {shown} largest of {len(details.sizes):,} clusters are shown."


def units_words(profile: Profile, at: int) -> str:
    """Say how to read a column's mean, where its numbers do not."""
    if ends := profile.ends[at]:
        return " … ".join(f"{point:g} = {words}" for point, words in ends)
    return "reversed" if profile.reversed[at] else ""


def usual_units(profile: Profile, columns: Iterable[int]) -> str:
    """Return the way to read a mean that several columns share, to be said only once."""
    worded = Counter(units_words(profile, at) for at in columns if profile.ends[at])
    return next((units for units, count in worded.most_common(1) if count > 1), "")


def led_by_background(details: ClusteringDetails) -> list[str]:
    """Say so if one column, such as sex, decides the clusters of a table of rating items."""
    profile, items = details.profile, details.rating.columns if details.rating else ()
    columns = zip(profile.columns, profile.roles, profile.effect, strict=True)
    effects = {name: effect or 0.0 for name, role, effect in columns if role == "feature"}
    first = max(effects, key=effects.__getitem__, default="")
    if not items or first in items or effects[first] < 0.5:
        return []
    return [
        f"“{first}” is no rating item, yet it sets the clusters apart more than any does. If it is "
        "background, list it in dataset.describe: the clusters are then compared on it instead."
    ]
