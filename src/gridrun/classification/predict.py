"""A fitted model as plain data, and its probabilities for new rows."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from gridrun.classification.evaluation.rules import is_tree
from gridrun.classification.grouping.encoders import restored
from gridrun.classification.logistic import Logistic
from gridrun.classification.pipeline import BLOCK_ROWS, Pipeline
from gridrun.core.arrays import Floats, blocks
from gridrun.core.errors import StorageError
from gridrun.core.plain import Json
from gridrun.data.table import Table
from gridrun.preprocessing.coding import DECIMALS

_LEAF = -1


def saved_model(pipeline: Pipeline, shift: float) -> Json | None:
    """Return what `predict` needs. `shift` takes the fitted log odds to the population's."""
    classifier, encoder = pipeline.classifier, pipeline.encoder.saved()
    model = {"features": pipeline.encoder.features, "encoder": encoder, "shift": shift}
    if encoder is not None and isinstance(classifier, Logistic):
        intercept, coefficients = float(classifier.intercept_[0]), classifier.coef_[0].tolist()
        return model | {"logistic": {"intercept": intercept, "coefficients": coefficients}}
    if encoder is not None and is_tree(classifier):
        tree = classifier.tree_
        nodes = {"left": tree.children_left, "right": tree.children_right, "input": tree.feature}
        nodes |= {"threshold": tree.threshold, "probability": tree.value[:, 0, 1]}
        return model | {"tree": {name: values.tolist() for name, values in nodes.items()}}
    return None


def predict(model: Json, table: Table) -> pd.DataFrame:
    """Return each row's probability in the population, whatever sample the model was fitted on."""
    scores, unseen = np.empty(len(table.frame)), np.zeros(len(table.frame), dtype=np.intp)
    frame = table.as_answered().frame
    try:
        for block in blocks(len(scores), BLOCK_ROWS):
            points, unseen[block] = restored(model["encoder"], frame.iloc[block])
            scores[block] = _log_odds(model, points) + float(model["shift"])
        if np.isnan(scores).any():
            raise ValueError("a number is missing")
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise StorageError(
            f"model.json is not a classifier as gridrun writes it ({error}). Run the cell again."
        ) from error
    predicted = (scores.round(DECIMALS) >= 0).astype(np.intp)
    columns = {"probability": expit(scores), "predicted": predicted, "unseen_answers": unseen}
    return pd.DataFrame(columns)


def _log_odds(model: Json, points: Floats) -> Floats:
    if "logistic" in model:
        coefficients = np.array(model["logistic"]["coefficients"], dtype=np.float64)
        return np.asarray(points @ coefficients + float(model["logistic"]["intercept"]))
    tree = {name: np.array(values) for name, values in model["tree"].items()}
    # scikit-learn's trees compare in single precision.
    values = points.astype(np.float32)
    node = np.zeros(len(points), dtype=np.intp)
    while len(rows := np.flatnonzero(tree["left"][node] != _LEAF)):
        at = node[rows]
        goes_left = values[rows, tree["input"][at]] <= tree["threshold"][at]
        node[rows] = np.where(goes_left, tree["left"][at], tree["right"][at])
        if (node[rows] <= at).any():
            raise ValueError("its tree has a loop")
    return np.asarray(logit(tree["probability"][node].astype(np.float64)))
