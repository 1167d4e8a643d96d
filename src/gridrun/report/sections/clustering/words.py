"""What a sweep's clusterings come to, in words."""

from collections.abc import Sequence

from gridrun.core.cell import Json

EVIDENCE_LABELS = {
    "none": "no evidence of clusters",
    "structure": "structure, but no gaps",
    "separated": "separated groups",
    "untested": "not tested",
}


def evidence_sentence(evidence: Json) -> str:
    """Say whether the data hold clusters, and on what grounds."""
    if evidence["verdict"] == "untested":
        return "There are too few rows or varying features to test for evidence of clusters."
    grounds = (
        f"On {evidence['rows']:,} rows, K-means explains {evidence['explained']:.1%} of the "
        f"variance, and {evidence['shuffled']:.1%} with the columns shuffled independently; their "
        f"squared covariances are {evidence['covariation']:.1f} times those of the shuffles."
    )
    if evidence["verdict"] == "none":
        return (
            f"There is no evidence of clusters. {grounds} Any algorithm cuts noise into groups, "
            "and can do so stably."
        )
    if evidence["verdict"] == "structure":
        return (
            "The answers go together, but no gap between groups was found: the clusters may be "
            f"overlapping groups, or slices of one continuum. {grounds}"
        )
    gap = evidence["gap"]
    return (
        f"The data hold separated groups: {gap['midway']:,} rows lie midway between neighbouring "
        f"centres, against {gap['at_centres']:,} at the thinner of them. {grounds}"
    )


def order_sentence(details: Json) -> str | None:
    """Say how far a cell's clusters depend on the order of the rows, if that is known or likely."""
    if order := details.get("order"):
        rows = f"a sample of {order['rows']:,} rows" if order["sampled"] else "all the rows"
        return (
            f"Over {order['shuffles']} shuffles of {rows}, the method agrees with itself at a "
            f"median adjusted Rand index of {order['median']:.2f} (least {order['least']:.2f})."
        )
    if tied := details.get("schedule", {}).get("tied_merges"):
        return (
            f"{tied:,} merges tie in cost, so another order of the rows may give other clusters. "
            "That was not measured: set stability.shuffles=20."
        )
    return None


def either_of(ks: Sequence[int]) -> str:
    """Name the winners of a vote.

    >>> either([2, 3])
    '2 or 3'
    """
    return " or ".join(map(str, ks))


def number_list(numbers: Sequence[int]) -> str:
    """List rising numbers, and a long run of them by its ends.

    >>> listed([2, 3, 4, 5]), listed([2, 5])
    ('2 to 5', '2, 5')
    """
    if len(numbers) > 3 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"{numbers[0]} to {numbers[-1]}"
    return ", ".join(map(str, numbers))
