"""BIRCH's first phase: rows go one by one into a tree of subclusters.

The rules are those of scikit-learn's `Birch`. A row costs one product and one sum at each level,
since all else about a subcluster follows from that product.
"""

import numpy as np

from gridrun.core.arrays import TIE, Floats, distance_factors, first_least, squared_norms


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
        self, sums: Floats, counts: list[int], squares: list[float], children: list["_Node"]
    ) -> None:
        """Replace the subclusters. A leaf has their rows' `squares`, any other node `children`."""
        self.counts, self.squares, self.children = counts, squares, children
        self.entries, self.shares = self.all_entries[: len(sums)], self.all_shares[: len(sums)]
        sizes, norms = np.array(counts, dtype=float), squared_norms(sums)
        self.norms: list[float] = norms.tolist()
        self.entries[:, :-1], self.shares[:] = sums, 1 / sizes
        self.entries[:, -1] = -norms / (2 * sizes) - sizes * np.arange(len(sums)) * self.slope

    def append(self, row: Floats, square: float) -> None:
        position = len(self.counts)
        self.all_entries[position], self.all_shares[position] = row, 1.0
        self.all_entries[position, -1] = -square / 2 - position * self.slope
        self.entries = self.all_entries[: position + 1]
        self.shares = self.all_shares[: position + 1]
        self.counts.append(1)
        self.squares.append(square)
        self.norms.append(square)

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


def subcluster_centres(points: Floats, threshold: float, branching: int) -> Floats:
    """Insert centred points in order, and return the leaves' centres in scikit-learn's order."""
    squares = squared_norms(points)
    rows = np.column_stack([points, np.ones(len(points))])
    root = first_leaf = _Node(branching + 1, points.shape[1], TIE / 100 * float(squares.mean()))
    root.append(rows[0], float(squares[0]))
    widest = threshold**2 * (1 + TIE)
    for row, square in zip(rows[1:], squares[1:].tolist(), strict=True):
        path = _insert(root, row, square, widest)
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


def _insert(node: _Node, row: Floats, square: float, widest: float) -> list[tuple[_Node, int]]:
    """Add a row to the nearest subcluster of each level, and return the way down."""
    path = []
    while True:
        products = node.entries.dot(row)
        nearest = int((products * node.shares).argmax())
        path.append((node, nearest))
        entry, count = node.entries[nearest], node.counts[nearest] + 1
        norm = node.norms[nearest] + 2 * (products.item(nearest) - entry.item(-1)) + square
        if not node.children:
            squares = node.squares[nearest] + square
            if (squares - norm / count) / count > widest + node.slope:
                node.append(row, square)
                return path
            node.squares[nearest] = squares
        entry += row
        entry[-1] = -norm / (2 * count) - count * nearest * node.slope
        node.counts[nearest], node.norms[nearest], node.shares[nearest] = count, norm, 1 / count
        if not node.children:
            return path
        node = node.children[nearest]
