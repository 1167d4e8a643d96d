"""What a clustering comes to, in words."""

from collections import Counter
from collections.abc import Iterable, Iterator

from gridrun.clustering.results import ClusteringDetails, Evidence, Profile
from gridrun.core.privacy import TOO_FEW, is_describable

EVIDENCE_LABELS = {
    "none": "no evidence of clusters",
    "structure": "structure, but no gaps",
    "separated": "separated groups",
    "untested": "not tested",
}
# Clusters come by falling size, and only the largest get a column.
MOST_COLUMNS = 12


def evidence_sentence(evidence: Evidence) -> str:
    """Say whether the data hold clusters, and on what grounds."""
    if evidence.verdict == "untested":
        return "There are too few rows or varying features to test for evidence of clusters."
    grounds = (
        f"On {evidence.rows:,} rows, K-means explains {evidence.explained:.1%} of the "
        f"variance, and {evidence.shuffled:.1%} with the columns shuffled independently; their "
        f"squared covariances are {evidence.covariation:.1f} times those of the shuffles."
    )
    if evidence.verdict == "separated" and (gap := evidence.gap):
        return (
            f"The data hold separated groups: {gap.midway:,} rows lie midway between neighbouring "
            f"centres, against {gap.at_centres:,} at the thinner of them. {grounds}"
        )
    if evidence.verdict == "structure":
        return (
            "The answers go together, but no gap between groups was found: the clusters may be "
            f"overlapping groups, or slices of one continuum. {grounds}"
        )
    return (
        f"There is no evidence of clusters. {grounds} Any algorithm cuts noise into groups, "
        "and can do so stably."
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


def clusters_left_out(details: ClusteringDetails, shown: int) -> str:
    """Say which clusters a figure lacks, as a sentence to append to its caption."""
    if shown == len(details.sizes):
        return ""
    if not is_describable(details.sizes[shown]):
        return f" Clusters of {TOO_FEW} are not described."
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
