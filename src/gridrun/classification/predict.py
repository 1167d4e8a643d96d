"""A fitted model as plain data, and its probabilities for new rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from gridrun.classification.decision import is_flagged
from gridrun.classification.evaluation.rules import is_tree
from gridrun.classification.evaluation.scores import Scale
from gridrun.classification.grouping.encoders import restored
from gridrun.classification.logistic import Logistic
from gridrun.classification.pipeline import BLOCK_ROWS, Pipeline
from gridrun.core.arrays import Floats, blocks
from gridrun.core.errors import StorageError
from gridrun.core.plain import Json
from gridrun.data.table import Table

_LEAF = -1


def saved_model(pipeline: Pipeline, scale: Scale) -> Json | None:
    """Return what `predict` needs, or None for a model that has no such form."""
    encoder, classifier = pipeline.encoder.saved(), _saved_classifier(pipeline.classifier)
    if encoder is None or classifier is None:
        return None
    reading = {"shift": scale.shift, "cutoff": scale.cutoff}
    return {"features": pipeline.encoder.features, "encoder": encoder, **reading, **classifier}


def _saved_classifier(classifier: Any) -> Json | None:
    if isinstance(classifier, Logistic):
        intercept, coefficients = float(classifier.intercept_[0]), classifier.coef_[0].tolist()
        return {"logistic": {"intercept": intercept, "coefficients": coefficients}}
    if is_tree(classifier):
        tree = classifier.tree_
        nodes = {"left": tree.children_left, "right": tree.children_right, "input": tree.feature}
        nodes |= {"threshold": tree.threshold, "probability": tree.value[:, 0, 1]}
        return {"tree": {name: values.tolist() for name, values in nodes.items()}}
    if type(classifier).__name__ == "HistGradientBoostingClassifier":
        if classifier.is_categorical_ is not None:
            return None
        # scikit-learn has no public way to its boosted trees. A test holds these to its scores.
        trees = [_boosted_tree(predictor.nodes) for (predictor,) in classifier._predictors]
        return {"boosting": {"intercept": classifier._baseline_prediction.item(), "trees": trees}}
    return None


def _boosted_tree(nodes: Any) -> Json:
    left = np.where(nodes["is_leaf"], _LEAF, nodes["left"].astype(np.intp))
    parts = {"left": left, "right": nodes["right"], "input": nodes["feature_idx"]}
    parts |= {"threshold": nodes["num_threshold"], "log_odds": nodes["value"]}
    return {name: values.tolist() for name, values in parts.items()}


def predict(model: Json, table: Table) -> pd.DataFrame:
    """Return each row's probability in the population, whatever sample the model was fitted on.

    A row gets none if gaps and unseen answers leave more of it unknown than the model allows.
    """
    scores, unseen = np.empty(len(table.frame)), np.zeros(len(table.frame), dtype=np.intp)
    frame = table.as_answered().frame
    try:
        for block in blocks(len(scores), BLOCK_ROWS):
            points, unseen[block] = restored(model["encoder"], frame.iloc[block])
            scores[block] = _log_odds(model, points) + float(model["shift"])
        if np.isnan(scores).any():
            raise ValueError("a number is missing")
        gaps = frame[model["features"]].isna().to_numpy().sum(axis=1)
        refused = gaps + unseen > model["most_unknown"]
        flagged = is_flagged(scores, float(model["cutoff"])).astype(np.int64)
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise StorageError(
            f"model.json is not a classifier as gridrun writes it ({error}). Run the cell again."
        ) from error
    probability = np.where(refused, np.nan, expit(scores))
    columns = {"probability": probability, "predicted": pd.arrays.IntegerArray(flagged, refused)}
    return pd.DataFrame(columns | {"unseen_answers": unseen, "gaps": gaps})


def most_unknown(answers: pd.DataFrame) -> int:
    """Return how many answers a new row may lack: half, or as many as fitted rows often do."""
    gaps = answers.isna().to_numpy().sum(axis=1)
    return max(answers.shape[1] // 2, int(np.quantile(gaps, 0.99)))


def _log_odds(model: Json, points: Floats) -> Floats:
    if "logistic" in model:
        coefficients = np.array(model["logistic"]["coefficients"], dtype=np.float64)
        return np.asarray(points @ coefficients + float(model["logistic"]["intercept"]))
    if "boosting" in model:
        leaves = (_leaf_values(tree, "log_odds", points) for tree in model["boosting"]["trees"])
        return sum(leaves, np.full(len(points), float(model["boosting"]["intercept"])))
    # scikit-learn's single trees compare in single precision.
    return np.asarray(logit(_leaf_values(model["tree"], "probability", points.astype(np.float32))))


def _leaf_values(saved: Json, name: str, points: Any) -> Floats:
    """Send the rows down a tree, and return a figure of the leaf that each reaches."""
    values = np.empty(len(points))
    pending = [(0, np.arange(len(points)))]
    while pending:
        node, rows = pending.pop()
        left, right = saved["left"][node], saved["right"][node]
        if left == _LEAF:
            values[rows] = saved[name][node]
        elif min(left, right) <= node:
            raise ValueError("its tree has a loop")
        elif len(rows):
            goes_left = points[:, saved["input"][node]][rows] <= np.float64(
                saved["threshold"][node]
            )
            pending += [(left, rows[goes_left]), (right, rows[~goes_left])]
    return values
