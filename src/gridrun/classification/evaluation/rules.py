"""A decision tree as one rule a leaf, in the answers' own words."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scipy.special import expit, logit

from gridrun.classification.grouping.encoders import Input
from gridrun.core.cell import SMALLEST_GROUP, Json

MOST_RULES = 256
# For each input that a path has asked about, the range (above, up to] that it leaves.
Ranges = Mapping[int, tuple[float, float]]


def is_tree(classifier: object) -> bool:
    # By module, since importing sklearn.tree would slow every cell that has no tree.
    return type(classifier).__module__.startswith("sklearn.tree.")


def rules_of(classifier: Any, inputs: Sequence[Input], shift: float) -> list[Json]:
    """Return the largest leaves by falling population probability, and none of the very small."""
    tree = classifier.tree_
    leaves = [leaf for leaf in _leaves(tree) if tree.n_node_samples[leaf[0]] >= SMALLEST_GROUP]
    leaves.sort(key=lambda leaf: -tree.n_node_samples[leaf[0]])
    rules = [
        {
            "conditions": [
                _condition(inputs[column], inputs, *ends) for column, ends in ranges.items()
            ],
            "rows": int(tree.n_node_samples[node]),
            "probability": float(expit(logit(tree.value[node, 0, 1]) + shift)),
        }
        for node, ranges in leaves[:MOST_RULES]
    ]
    return sorted(rules, key=lambda rule: -round(rule["probability"], 9))


def _leaves(tree: Any) -> Iterator[tuple[int, Ranges]]:
    pending: list[tuple[int, Ranges]] = [(0, {})]
    while pending:
        node, ranges = pending.pop()
        if tree.children_left[node] < 0:
            yield node, ranges
            continue
        column, cut = int(tree.feature[node]), float(tree.threshold[node])
        above, up_to = ranges.get(column, (-math.inf, math.inf))
        pending.append((tree.children_right[node], {**ranges, column: (cut, up_to)}))
        pending.append((tree.children_left[node], {**ranges, column: (above, cut)}))


def _condition(column: Input, inputs: Sequence[Input], above: float, up_to: float) -> str:
    low, high = (column.low + column.unit * end for end in (above, up_to))
    if column.is_indicator:
        others = [i for i in inputs if i.feature == column.feature and i is not column]
        is_denied = up_to < math.inf
        # Of two answers, "not this one" reads better as the other.
        if is_denied and len(others) == 1 and others[0].is_indicator:
            column, is_denied = others[0], False
        words = "a rare answer" if column.words is None else column.words
        listed = "{" + words + "}" if ", " in words else words
        return f"{column.feature} is {'not ' * is_denied}{listed}"
    if column.levels:
        # Half-way between two levels may be an unused one: either side is true of the fit.
        inside = [name for at, name in enumerate(column.levels) if low < at - 1e-6 <= high]
        span = " to ".join(dict.fromkeys(inside[:1] + inside[-1:]))
        return f"{column.feature} is {span or 'not answered'}"
    ends = [f"> {low:.5g}"] * (above > -math.inf) + [f"≤ {high:.5g}"] * (up_to < math.inf)
    return f"{column.feature} {' and '.join(ends)}"
