"""Cells and their options in a reader's words."""

import re
from collections.abc import Iterable, Sequence

from gridrun.core.cell import Scalar
from gridrun.store.folder import CellRecord

# By class, not by option: a user's file may take a built-in option's name.
_WORDS = {
    "gridrun.classification.bands.RiskBands": "answers merged into bands of risk",
    "gridrun.classification.fixed.FixedGroups": "answers in groups stated beforehand",
    "gridrun.classification.logistic.Logistic": "logistic regression",
    "gridrun.classification.stepwise.Stepwise": "stepwise selection",
    "gridrun.clustering.algorithms.birch.Birch": "BIRCH",
    "gridrun.clustering.algorithms.hdbscan.HDBSCAN": "HDBSCAN",
    "gridrun.clustering.gower_rows.GowerDistance": "Gower distances",
    "gridrun.clustering.gower_rows.GowerNominalRows": "rows of the Gower matrix of nominal answers",
    "gridrun.clustering.gower_rows.GowerRows": "rows of the Gower matrix of numbered answers",
    "gridrun.clustering.hierarchy.Agglomerative": "agglomerative clustering",
    "gridrun.clustering.algorithms.kmeans.KMeans": "K-means",
    "gridrun.clustering.algorithms.kmedoids.KMedoids": "K-medoids",
    "gridrun.clustering.algorithms.kmodes.KModes": "K-modes",
    "gridrun.clustering.algorithms.mixture.Mixture": "a Gaussian mixture",
    "gridrun.clustering.algorithms.quick_cluster.KMeansSPSS": "SPSS-style K-means",
    "gridrun.preprocessing.representations.Correspondence": "multiple correspondence coordinates",
    "gridrun.preprocessing.representations.MinMax": "answers scaled to 0–1",
    "gridrun.preprocessing.representations.OneHot": "an indicator for each answer",
    "gridrun.preprocessing.representations.PrincipalComponents": "principal components",
    "gridrun.preprocessing.representations.ZScore": "standardised answers",
    "gridrun.preprocessing.selection.Anova": "one-way ANOVA",
    "gridrun.preprocessing.selection.GainRatio": "gain ratio",
    "gridrun.preprocessing.selection.InfoGain": "information gain",
    "gridrun.preprocessing.text.Text": "TF-IDF weights of questions and answers",
    "sklearn.ensemble.HistGradientBoostingClassifier": "gradient-boosted trees",
    "sklearn.tree.DecisionTreeClassifier": "a decision tree",
}


def option_words(cell: CellRecord, group: str) -> str:
    """Name a cell's preprocessing, selection or algorithm. A user's own goes by its class."""
    target = str((cell.config.get(group) or {}).get("_target_", ""))
    return _WORDS.get(target, target)


def reads_answers(cell: CellRecord) -> bool:
    """Say whether a cell's algorithm takes the answers themselves, whatever the preprocessing."""
    return (cell.config["algo"].get("gridrun") or {}).get("input") in ("answers", ["answers"])


def recipe(cell: CellRecord) -> str:
    """Describe a cell in a sentence."""
    algo, prepared, selection = (
        option_words(cell, g) for g in ("algo", "preprocessing", "selection")
    )
    scored = "the answers, scored on " * (reads_answers(cell) and cell.task == "clustering")
    settings = [
        f"; {axis} = {value}"
        for axis, value in cell.axes.items()
        if value is not None and (axis in ("k", "sampling") or "." in axis)
    ]
    chosen = f", with features chosen by {selection}" * bool(selection)
    return sentence(f"{algo} on {scored}{prepared}{chosen}{''.join(settings)}.")


def setting_name(cell: CellRecord, among: Sequence[CellRecord]) -> str:
    """Name a cell by its algorithm, and by what else tells it from others, apart from its seed."""
    same = [other for other in among if other.axes["algo"] == cell.axes["algo"]]
    parts = [
        f"{axis.rpartition('.')[2]}={value}" if "." in axis or axis == "k" else str(value)
        for axis, value in cell.axes.items()
        if axis != "seed" and value is not None
        if axis == "algo"
        or any(other.axes[axis] != value for other in (among if axis == "dataset" else same))
    ]
    return ", ".join(parts)


def held_out(cell: CellRecord) -> dict[str, Scalar]:
    """Return a classifier's results on the sample that ranks it."""
    return sample_row(cell, "test_population")


def sample_row(cell: CellRecord, sample: str) -> dict[str, Scalar]:
    """Return a classifier's results on a sample, or nothing if it has no such sample."""
    return next((row for row in cell.rows if row["sample"] == sample), {})


def series(items: Iterable[object], most: int = 12) -> str:
    """Join distinct things as a sentence does.

    >>> series("aab"), series("abc"), series("abcd", 2)
    ('a and b', 'a, b and c', 'a, b and 2 more')
    """
    words = list(dict.fromkeys(map(str, items)))
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sentence(text: str) -> str:
    """Start with a capital, unless with the dotted name of a class."""
    return text if re.match(r"\w+\.\w", text) else text[:1].upper() + text[1:]
