"""A mixture's classes: how surely rows belong to them, and what their members answer."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gridrun.clustering.indices import indicators
from gridrun.clustering.results import Classes, ClassItem
from gridrun.clustering.solution import Clustering
from gridrun.core.arrays import Floats, or_ones
from gridrun.core.privacy import hidden_cells, is_describable, masked
from gridrun.core.result import Exact, File
from gridrun.preprocessing.coding import Coding, as_text


def classes_of(fit: Clustering, questions: Mapping[str, str]) -> tuple[Classes, dict[str, File]]:
    """Return what may be shared, and a file with all of a latent class model's parameters."""
    model, probabilities = fit.estimators["algo"], fit.probabilities
    weights, members = or_ones(fit.space.weights, len(fit.labels)), indicators(fit.labels)
    sizes = members.sum(axis=1, keepdims=True)
    found = Classes(
        shares=(weights @ probabilities / weights.sum()).tolist(),
        posteriors=masked(
            members * weights @ probabilities / (members @ weights)[:, None], sizes
        ).tolist(),
        found_again=getattr(model, "found_again_", None),
        is_identified=getattr(model, "is_identified_", True),
    )
    if not hasattr(model, "answer_probabilities_"):
        return found, {}
    lines: list[tuple[str, str, int, Any]] = []
    for column, measures, values, hidden in _parameters(fit, model):
        name, hidden = str(column.name), hidden | ~is_describable(sizes)
        shown = np.where(hidden, np.nan, values).T.tolist()
        # An answer that no class may show is not named either.
        kept = np.flatnonzero(~hidden.all(axis=0)).tolist()
        named, shown = [measures[at] for at in kept], [shown[at] for at in kept]
        found.items.append(ClassItem(name, questions.get(name, ""), column.ordered, named, shown))
        lines += [(name, measures[at], k + 1, values[k, at]) for k, at in np.ndindex(values.shape)]
    table = pd.DataFrame(lines, columns=["column", "measure", "cluster", "value"])
    return found, {"classes.csv": Exact(table)}


def _parameters(fit: Clustering, model: Any) -> Iterator[tuple[Coding, list[str], Floats, Any]]:
    """Yield each item with its parameters' names, their values by class, and which to hide."""
    start, place, order = 0, 0, fit.own_numbers
    for column in model.columns_:
        answers = fit.space.answers[column.name]
        answered = answers.notna().to_numpy() @ fit.probabilities
        too_few = ~is_describable(answered)[:, None]
        if column.ordered:
            values = np.column_stack([model.means_[order, place], model.variances_[order, place]])
            yield column, ["mean", "variance"], values, too_few.repeat(2, axis=1)
            place += 1
            continue
        chances = model.answer_probabilities_[order, start : start + column.width]
        given = column.read(answers) == np.arange(column.width)[:, None]
        counts = np.rint(given @ fit.probabilities).T
        rare = ~is_describable(given.sum(axis=1))
        yield column, _answers(column), chances, hidden_cells(counts) | too_few | rare
        start += column.width


def _answers(column: Coding) -> list[str]:
    if not column.cuts:
        return [as_text(level) for level in column.levels]
    return [*(f"up to {cut:.4g}" for cut in column.cuts), f"over {column.cuts[-1]:.4g}"]


def corrected_members(fit: Clustering) -> Floats:
    """Return each row's part in each class, by Bolck, Croon and Hagenaars's correction.

    A row that is assigned to one class may belong to another, which blurs the classes' outcomes.
    These parts, some of them negative, undo that on average.
    """
    joint = fit.probabilities.T @ indicators(fit.labels, fit.space.weights).T
    assigned_given_true = joint / joint.sum(axis=1, keepdims=True)
    return np.asarray(np.linalg.pinv(assigned_given_true)[fit.labels])
