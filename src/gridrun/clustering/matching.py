"""Matching the clusters that one setting finds in the groups of `by`, by their centres."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING

import numpy as np

from gridrun.clustering.results import ClusteringDetails, Match, MatchedClusters
from gridrun.core.arrays import Floats, Labels
from gridrun.core.cell import GROUP
from gridrun.core.plain import grouped
from gridrun.core.privacy import is_describable

if TYPE_CHECKING:
    from gridrun.store.folder import CellRecord

MOST_KINDS = 12
_MARKS, _ROUNDS = 3, 5
# A feature, and an answer to it, or None for its mean.
Line = tuple[str, str | None]


def matched_across_groups(
    cells: Sequence["CellRecord[ClusteringDetails]"],
) -> Iterator[MatchedClusters]:
    """Match each setting's first seed, where two groups or more have a result."""
    in_groups = (cell for cell in cells if cell.axes.get(GROUP) is not None)
    for own in grouped(in_groups, lambda cell: repr({**cell.axes, GROUP: None, "seed": None})):
        own = [cell for cell in own if cell.axes["seed"] == own[0].axes["seed"]]
        own = [cell for cell in own if is_describable(cell.details.sizes[0])]
        if len(own) > 1 and (found := _matched(list(map(_with_whole_profile, own)))):
            yield MatchedClusters([cell.name for cell in own], *found)


def _with_whole_profile(cell: "CellRecord[ClusteringDetails]") -> ClusteringDetails:
    """Put back the figures that are not for sharing, which are often the most telling."""
    details = deepcopy(cell.details)
    names = ["all", *(f"cluster_{at + 1}" for at in range(len(details.sizes)))]
    overall, *by_cluster = (
        [float(text) if text else None for text in cell.column("profile.csv", name) or ()]
        for name in names
    )
    details.profile.lines.overall = overall
    details.profile.lines.values = list(map(list, zip(*by_cluster, strict=True)))
    return details


def _matched(
    groups: list[ClusteringDetails],
) -> tuple[list[list[Match | None]], list[list[tuple[str, str | None, float]]]] | None:
    lines, centres = _centres(groups)
    if not lines:
        return None
    kinds = max(centres, key=len)
    for _ in range(_ROUNDS):
        places = [_nearest_kinds(own, kinds) for own in centres]
        sums, counts = np.zeros_like(kinds), np.zeros(len(kinds))
        for own, place in zip(centres, places, strict=True):
            sums[place] += own
            counts[place] += 1
        kinds = sums / counts[:, None]
    matches: list[list[Match | None]] = [[None] * len(kinds) for _ in groups]
    for line, details, own, place in zip(matches, groups, centres, places, strict=True):
        for cluster, (centre, kind) in enumerate(zip(own, place.tolist(), strict=True)):
            others = sums[kind] - centre
            size = float(np.linalg.norm(centre) * np.linalg.norm(others))
            likeness = float(centre @ others) / size if counts[kind] > 1 and size else None
            line[kind] = Match(cluster + 1, details.shares[cluster], likeness)
    leading = np.argsort(-np.abs(kinds).round(6), axis=1, kind="stable")[:, :_MARKS]
    marks = [
        [(lines[at][0], lines[at][1], float(kind[at])) for at in own]
        for kind, own in zip(kinds, leading, strict=True)
    ]
    return matches, marks


def _nearest_kinds(centres: Floats, kinds: Floats) -> Labels:
    """Give each centre a kind of its own, so that the squared distances add up to least."""
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(((centres[:, None] - kinds) ** 2).sum(axis=2))[1])


def _centres(groups: list[ClusteringDetails]) -> tuple[list[Line], list[Floats]]:
    """Return the centres on what all groups have, in sds from their own group's average."""
    found = [dict(_differences(details)) for details in groups]
    lines = [line for line in found[0] if all(line in own for own in found)]
    spreads = np.sqrt([np.mean([own[line][1] for own in found]) for line in lines])
    spreads[spreads == 0] = np.inf
    return lines, [np.array([own[line][0] for line in lines]).T / spreads for own in found]


def _differences(details: ClusteringDetails) -> Iterator[tuple[Line, tuple[Floats, float]]]:
    """Yield each feature's mean, or its answers' shares, less the average, with its variance."""
    profile, lines = details.profile, details.profile.lines
    count = min(sum(map(is_describable, details.sizes)), MOST_KINDS)
    figures = zip(lines.column, lines.answer, lines.overall, lines.values, strict=True)
    for own in grouped(figures, lambda figure: figure[0]):
        at, has_mean = own[0][0], own[0][1] is None
        shares = np.array([overall or 0.0 for _, _, overall, _ in own])
        variance = (profile.spread[at] or 0.0) ** 2 if has_mean else float(shares @ (1 - shares))
        for _, answer, overall, values in own[:1] if has_mean else own:
            if profile.roles[at] != "describe" and overall is not None:
                gaps = np.nan_to_num(np.array(values[:count], dtype=float) - overall)
                yield (profile.columns[at], answer), (gaps, variance)
