"""A decision tree as one rule a leaf, in the answers' own units."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scipy.special import expit, logit

from gridrun.classification.grouping.encoders import Input
from gridrun.classification.results import Condition, Rule
from gridrun.core.privacy import is_small_count, smallest_group

MOST_RULES = 256
# For each input that a path has asked about, the range (above, up to] that it leaves.
Ranges = Mapping[int, tuple[float, float]]


def is_tree(classifier: object) -> bool:
    # By module, since importing sklearn.tree would slow every cell that has no tree.
    return type(classifier).__module__.startswith("sklearn.tree.")


def rules_of(classifier: Any, inputs: Sequence[Input], shift: float) -> list[Rule]:
    """Return the largest leaves, by falling population probability."""
    tree, rules = classifier.tree_, []
    leaves = sorted(_leaves(tree), key=lambda leaf: -tree.n_node_samples[leaf[0]])
    for node, ranges in leaves[:MOST_RULES]:
        conditions = (_condition(inputs[column], inputs, *ends) for column, ends in ranges.items())
        rows, share = int(tree.n_node_samples[node]), tree.value[node, 0, 1]
        rule = Rule(rows, [*conditions], 0.0)
        if is_small_count(round(share * rows)):
            rule.bound, share = "under", min(smallest_group() / rows, 1.0)
        elif is_small_count(round((1 - share) * rows)):
            rule.bound, share = "over", 1 - smallest_group() / rows
        rule.probability = float(expit(logit(share) + shift))
        rules.append(rule)
    return sorted(rules, key=lambda rule: -round(rule.probability, 9))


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


def _condition(column: Input, inputs: Sequence[Input], above: float, up_to: float) -> Condition:
    low, high = (column.low + column.unit * end for end in (above, up_to))
    if column.is_indicator:
        others = [i for i in inputs if i.feature == column.feature and i is not column]
        is_denied = up_to < math.inf
        # Of two answers, "not this one" reads better as the other.
        if is_denied and len(others) == 1 and others[0].is_indicator:
            column, is_denied = others[0], False
        answers = [] if column.words is None else [column.words]
        return Condition(column.feature, "is_not" if is_denied else "is", answers)
    if column.levels:
        # Half-way between two levels may be an unused one: either side is true of the fit.
        inside = [name for at, name in enumerate(column.levels) if low < at - 1e-6 <= high]
        return Condition(column.feature, "levels", list(dict.fromkeys(inside[:1] + inside[-1:])))
    ends = (low if above > -math.inf else None), (high if up_to < math.inf else None)
    return Condition(column.feature, "range", [], *ends)
