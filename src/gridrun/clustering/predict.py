"""Assigns new rows to a saved clustering, through the representation that it was fitted in."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gridrun.clustering.latent.items import posteriors, terms
from gridrun.core.arrays import TIE, Floats, Labels, blocks, first_least
from gridrun.core.errors import DataError
from gridrun.core.plain import Json
from gridrun.data.table import Table
from gridrun.preprocessing.coding import Coding, design, encode

ROWS = 8192


def predict(model: Json, table: Table) -> pd.DataFrame:
    """Return each row's `cluster`, and how many of its answers are `gaps` or `unseen` in the fit.

    A row gets no cluster if it has more gaps than a fitted row could have, or if unseen answers
    leave less than half of it known. A number far outside the fitted range, such as a code for a
    gap, counts as unseen but is used as it is.
    """
    try:
        return _assign(model, table.frame)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise DataError(f"The saved model is damaged ({error!r}). Run its cell again.") from error


def best_scores(products: Floats, offsets: Floats) -> Labels:
    """Return each row's nearest centre, from its products with them and their squared norms / 2."""
    scores = np.subtract(products.T, offsets[:, None], order="C")
    highest = scores.max(axis=0)
    tolerance = TIE / 100 * (np.abs(highest) + np.abs(offsets).max())
    best: Labels = (scores >= highest - tolerance).argmax(axis=0)
    return best


def _assign(model: Json, frame: pd.DataFrame) -> pd.DataFrame:
    rule = model["rule"]
    columns = [Coding(**column) for column in rule["columns"]]
    codes = encode(columns, frame)
    nearest, has_classes = np.zeros(len(frame), dtype=np.intp), rule["basis"] == "classes"
    chances = np.zeros((len(frame), len(model["clusters"]) if has_classes else 0))
    for part in blocks(len(frame), ROWS):
        if has_classes:
            chances[part] = _chances(rule, columns, codes[part])
            nearest[part] = chances[part].argmax(axis=1)
        else:
            nearest[part] = _nearest(rule, columns, codes[part])
    gaps = frame[[column.name for column in columns]].isna().to_numpy().sum(axis=1)
    unseen = sum(column.unseen(frame[column.name]) for column in columns)
    foreign = (unseen > 0) & (gaps + unseen > len(columns) / 2)
    refused = (gaps > model["most_gaps"]) | (nearest < 0) | foreign
    # Codes run from 0 to 1 over the fitted range.
    unseen += (abs(codes[:, [column.ordered for column in columns]] - 0.5) > 1).sum(axis=1)
    clusters = pd.arrays.IntegerArray(np.array(model["clusters"], np.int64)[nearest], refused)
    chances[refused] = np.nan
    by_class = {f"p{number}": own for number, own in enumerate(chances.T, 1)}
    return pd.DataFrame({"cluster": clusters, **by_class, "gaps": gaps, "unseen": unseen})


def _chances(rule: Json, columns: Sequence[Coding], codes: Floats) -> Floats:
    """Return each row's probability of each latent class."""
    centres, scales, lines = (
        np.array(rule[n], float) for n in ("centres", "scales", "coefficients")
    )
    if not np.isfinite(lines.sum()):
        raise ValueError("its classes are incomplete")
    return posteriors(terms(columns, codes, centres, scales) @ lines.T)[0]


def _nearest(rule: Json, columns: Sequence[Coding], codes: Floats) -> Labels:
    """Return the position of each row's centre, or -1 if it has a distance to none."""
    if rule["basis"] == "medoids":
        from gridrun.preprocessing.gower import gower_matrix

        distances = gower_matrix(columns, codes, np.array(rule["medoids"], dtype=float))
        unknown = np.isnan(distances)
        return np.where(unknown.all(axis=1), -1, first_least(np.where(unknown, np.inf, distances)))
    directions, offsets = (np.array(rule[part], dtype=float) for part in ("directions", "offsets"))
    if offsets.shape != directions.shape[:1] or not np.isfinite(directions.sum() + offsets.sum()):
        raise ValueError("its centres are incomplete")
    return best_scores(_products(rule, columns, codes, directions.T), offsets)


def _products(rule: Json, columns: Sequence[Coding], codes: Floats, directions: Floats) -> Floats:
    if rule["basis"] == "design":
        return design(columns, codes) @ directions
    if rule["basis"] == "gower_rows":
        from gridrun.preprocessing.gower import GowerLevels, gower_products

        levels = GowerLevels(columns, [np.array(values, dtype=float) for values in rule["values"]])
        return gower_products(levels, codes, directions)
    if rule["basis"] == "text":
        from scipy import sparse

        from gridrun.preprocessing.text import sentence_vectors

        saved, shape = rule["terms"], (sum(column.width for column in columns), len(directions))
        words = sparse.csr_array((saved["weight"], (saved["answer"], saved["term"])), shape=shape)
        return sentence_vectors(columns, codes, words) @ directions
    raise ValueError(f"it has the unknown basis {rule['basis']}")
