"""BIRCH's first phase: rows go one by one into a tree of subclusters.

The rules are those of scikit-learn's `Birch`. A row costs one product and one sum at each level,
since all else about a subcluster follows from that product.
"""

import numpy as np

from gridrun.core.arrays import (
    TIE,
    Floats,
    RowWeights,
    distance_factors,
    first_least,
    or_ones,
    squared_norms,
)

_MOST_PIECES = 16


class _Node:
    """Subclusters. A line of `entries` is one's sum S, then -|S|²/2n less a slope to settle ties.

    The line's product with a row and a 1, over n, is then largest for the row's nearest centre.
    """

    def __init__(self, capacity: int, width: int, slope: float) -> None:
        self.slope = slope
        self.all_entries, self.all_shares = np.zeros((capacity, width + 1)), np.ones(capacity)
        self.next_leaf: _Node | None = None
        self.hold(np.empty((0, width)), [], [], [])

    def hold(
        self, sums: Floats, counts: list[float], squares: list[float], children: list["_Node"]
    ) -> None:
        """Replace the subclusters. A leaf has their rows' `squares`, any other node `children`."""
        self.counts, self.squares, self.children = counts, squares, children
        self.entries, self.shares = self.all_entries[: len(sums)], self.all_shares[: len(sums)]
        sizes, norms = np.array(counts, dtype=float), squared_norms(sums)
        self.norms: list[float] = norms.tolist()
        self.entries[:, :-1], self.shares[:] = sums, 1 / sizes
        self.entries[:, -1] = -norms / (2 * sizes) - sizes * np.arange(len(sums)) * self.slope

    def append(self, row: Floats, square: float, weight: float) -> None:
        position = len(self.counts)
        self.all_entries[position], self.all_shares[position] = weight * row, 1 / weight
        self.all_entries[position, -1] = -weight * (square / 2 + position * self.slope)
        self.entries = self.all_entries[: position + 1]
        self.shares = self.all_shares[: position + 1]
        self.counts.append(weight)
        self.squares.append(weight * square)
        self.norms.append(weight * weight * square)

    def centres(self) -> Floats:
        centres: Floats = self.entries[:, :-1] * self.shares[:, None]
        return centres

    def empty_like(self) -> "_Node":
        return _Node(len(self.all_entries), self.all_entries.shape[1] - 1, self.slope)

    def split(self) -> "_Node":
        """Keep the subclusters nearer to one of the two farthest apart, and return the rest."""
        left, right = distance_factors(self.centres())
        apart = left @ right.T
        one, other = divmod(int(first_least(-apart.ravel())), len(apart))
        stays = apart[one] < apart[other] - TIE * apart[one, other]
        stays[one] = True
        sums, lists = self.entries[:, :-1].copy(), (self.counts, self.squares, self.children)
        sibling = self.empty_like()
        for node, side in ((self, stays), (sibling, ~stays)):
            kept = np.flatnonzero(side).tolist()
            node.hold(sums[side], *([own[i] for i in kept] if own else [] for own in lists))  # type: ignore[arg-type]
        self.next_leaf, sibling.next_leaf = sibling, self.next_leaf
        return sibling

    def adopt(self, position: int, child: "_Node", sibling: "_Node") -> None:
        """Put the halves of a split node at its position and at the end."""
        sums = self.entries[:, :-1]
        halves = [node.entries[:, :-1].sum(axis=0) for node in (child, sibling)]
        sums = np.vstack([sums[:position], halves[0], sums[position + 1 :], halves[1]])
        counts, children = self.counts, self.children
        counts[position : position + 1] = [sum(child.counts)]
        children[position : position + 1] = [child]
        self.hold(sums, [*counts, sum(sibling.counts)], [], [*children, sibling])


def subcluster_centres(
    points: Floats,
    threshold: float,
    branching: int,
    weights: RowWeights = None,
    most: float = np.inf,
) -> Floats | None:
    """Insert centred points in order, and return the leaves' centres in scikit-learn's order.

    A heavy row goes in piece by piece, as its copies would: all at once it might fit nowhere.
    Give up, with None, once there are over `most` subclusters.
    """
    squares, weights = squared_norms(points), or_ones(weights, len(points))
    pieces = np.ceil(weights).clip(max=_MOST_PIECES).astype(np.intp)
    first, *order = np.repeat(np.arange(len(points)), pieces).tolist()
    amounts, its_squares = (weights / pieces.clip(1)).tolist(), squares.tolist()
    rows = np.column_stack([points, np.ones(len(points))])
    slope = TIE / 100 * float(np.average(squares, weights=weights))
    root = first_leaf = _Node(branching + 1, points.shape[1], slope)
    root.append(rows[first], its_squares[first], amounts[first])
    widest, subclusters = threshold**2 * (1 + TIE), 1
    for at in order:
        path, is_new = _insert(root, rows[at], its_squares[at], amounts[at], widest)
        if (subclusters := subclusters + is_new) > most:
            return None
        node = path.pop()[0]
        while len(node.counts) > branching:
            if not path:
                root = node.empty_like()
                path.append((root, 0))
            parent, position = path.pop()
            parent.adopt(position, node, node.split())
            node = parent
    leaves = [first_leaf]
    while following := leaves[-1].next_leaf:
        leaves.append(following)
    return np.vstack([leaf.centres() for leaf in leaves])


def _insert(
    node: _Node, row: Floats, square: float, weight: float, widest: float
) -> tuple[list[tuple[_Node, int]], bool]:
    """Add a row to the nearest subcluster of each level.

    Return the way down, and whether the row began a subcluster.
    """
    path, amount = [], row if weight == 1 else weight * row
    while True:
        products = node.entries.dot(row)
        nearest = int((products * node.shares).argmax())
        path.append((node, nearest))
        entry, count = node.entries[nearest], node.counts[nearest] + weight
        added = 2 * (products.item(nearest) - entry.item(-1)) + weight * square
        norm = node.norms[nearest] + weight * added
        if not node.children:
            squares = node.squares[nearest] + weight * square
            if (squares - norm / count) / count > widest + node.slope:
                node.append(row, square, weight)
                return path, True
            node.squares[nearest] = squares
        entry += amount
        entry[-1] = -norm / (2 * count) - count * nearest * node.slope
        node.counts[nearest], node.norms[nearest], node.shares[nearest] = count, norm, 1 / count
        if not node.children:
            return path, False
        node = node.children[nearest]
