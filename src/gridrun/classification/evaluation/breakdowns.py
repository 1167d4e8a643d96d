"""What a fit found, as plain data that is fit for sharing."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gridrun.classification.bands import RiskBands, units_of
from gridrun.classification.evaluation.scores import RankedScores
from gridrun.classification.grouping.encoders import Groups
from gridrun.classification.grouping.levels import Levels
from gridrun.classification.outcome import Outcome
from gridrun.classification.pipeline import Pipeline
from gridrun.classification.stepwise import Stepwise
from gridrun.core.arrays import Flags, Floats, Positions
from gridrun.core.cell import SMALLEST_GROUP, Json
from gridrun.data.table import Target

MOST_PARTS = 40
MOST_PROFILES = 20


def _parts(column: "pd.Series[Any]", bins: int) -> tuple[list[str], Positions, bool]:
    """Part the rows by their answer, each part large enough to describe.

    Rare answers join other rows: left out, they could be worked out from the totals.
    """
    levels = Levels.of(column, bins=bins)
    codes = levels.codes(column)
    rows = levels.count(codes)
    ordered = levels.reading != "nominal"
    least = max(SMALLEST_GROUP, np.sort(rows)[-MOST_PARTS - 1] + 1 if len(rows) > MOST_PARTS else 0)
    units = units_of(rows, least, in_order=ordered)
    part = np.zeros(len(rows), dtype=np.intp)
    for position, unit in enumerate(units):
        part[unit] = position
    public = [ordered or n >= least for n in rows]
    return [levels.in_words(unit, public) for unit in units], part[codes], ordered


def _profile(
    names: Sequence[str], part: Positions, outcome: Flags, score: Floats | None
) -> list[Json]:
    rows, positives, sums = (np.bincount(part, w, len(names)) for w in (None, outcome, score))
    return [
        {
            "group": name,
            "rows": int(rows[i]),
            "share": positives[i] / rows[i],
            "mean_score": None if score is None else sums[i] / rows[i],
        }
        for i, name in enumerate(names)
        if rows[i] >= SMALLEST_GROUP
    ]


def profiles(
    pipeline: Pipeline,
    answers: pd.DataFrame,
    describe: Sequence[str],
    outcome: Flags,
    score: Floats | None,
) -> Iterator[Json]:
    """Yield the share of positives and the mean score, by the model's groups and by answer."""
    encoder, features = pipeline.encoder, pipeline.used[:MOST_PROFILES]
    for grouping in encoder.groupings if isinstance(encoder, Groups) else ():
        if grouping.feature not in pipeline.used:
            continue
        names = [grouping.in_words([group]) for group in range(len(grouping.names))]
        groups = _profile(names, grouping.codes(answers[grouping.feature]), outcome, score)
        yield {"feature": grouping.feature, "by": "group", "ordered": False, "groups": groups}
    for feature in dict.fromkeys([*features, *describe]):
        names, part, ordered = _parts(answers[feature], bins=10)
        groups = _profile(names, part, outcome, score)
        yield {"feature": feature, "by": "answer", "ordered": ordered, "groups": groups}


def errors_by_group(
    described: pd.DataFrame, scores: Floats, outcome: Flags, shift: float
) -> Iterator[Json]:
    """Yield how the model does within each group of each column, at the fitted cut-off."""
    if len(described) < SMALLEST_GROUP:
        return
    for feature, column in described.items():
        names, part, _ = _parts(column, bins=4)
        for position, name in enumerate(names):
            ranking = RankedScores.of(scores[part == position], outcome[part == position])
            classes = ranking.negatives.sum(), ranking.positives.sum()
            false_positives, false_negatives = (
                wrong / rows if rows >= SMALLEST_GROUP else None
                for wrong, rows in zip(ranking.errors(), classes, strict=True)
            )
            yield {
                "feature": feature,
                "group": name,
                "rows": ranking.size,
                "share": ranking.prevalence,
                "predicted": ranking.mean_probability(shift),
                "accuracy": ranking.accuracy(),
                "false_positive_rate": false_positives,
                "false_negative_rate": false_negatives,
                "auc": ranking.auc()[0] if min(classes) >= SMALLEST_GROUP else None,
            }


def decisions(pipeline: Pipeline, candidates: Sequence[str]) -> Json:
    """Return the record of the banding and the selection, and why each feature was removed."""
    selector = pipeline.estimators.get("selection")
    bands = pipeline.estimators.get("bands", pipeline.estimators.get("preprocessing"))
    record: Json = {}
    removed: list[Json] = []
    if selector is not None and not isinstance(selector, Stepwise):
        dropped = np.flatnonzero(~np.asarray(selector.get_support())).tolist()
        scores = getattr(selector, "scores_", np.full(len(candidates), np.nan))
        removed += [
            {"feature": candidates[i], "step": "selection", "measure": "score", "value": scores[i]}
            for i in dropped
        ]
    if isinstance(bands, RiskBands) and hasattr(bands, "units_"):
        record["ratio"] = bands.ratio
        record["bands"] = [
            {"feature": feature} | {k: v for k, v in vars(unit).items() if k != "levels"}
            for feature, units in bands.units_.items()
            if len(units) > 1
            for unit in units
        ]
        removed += _unbanded(bands)
    if isinstance(selector, Stepwise):
        record |= {"path": selector.path_, "merges": selector.merges_, "cramer": selector.cramer_}
        record["criterion"] = selector.criterion.upper()
        removed += selector.removed_
    return record | {"removed": removed}


def _unbanded(bands: RiskBands) -> Iterator[Json]:
    kept = set(bands.get_feature_names_out())
    for feature, units in bands.units_.items():
        if feature in kept:
            continue
        ratios = np.array(
            [u.relative_risk if bands.ratio == "risk" else u.credit_ratio for u in units]
        )
        figure = (
            {"measure": f"levels with {bands.min_rows} rows", "value": 1}
            if len(units) == 1
            else {"measure": "ratio farthest from 1", "value": ratios[np.abs(ratios - 1).argmax()]}
        )
        yield {"feature": feature, "step": "banding"} | figure


def target_summary(target: Target, outcome: Outcome) -> Json:
    return {
        "column": target.column,
        "rule": outcome.rule,
        "threshold": outcome.threshold,
        "fences": outcome.fences,
        "has_score": outcome.score is not None,
        "rows": len(outcome.rows),
        "positives": outcome.class_sizes[1],
    }


def unseen_notes(pipeline: Pipeline, unseen: Sequence[Json]) -> list[str]:
    if not unseen:
        return []
    fate = ""
    if isinstance(pipeline.encoder, Groups):
        fate = " Each joined its feature's largest group, or its neighbour's if it has an order."
    count = sum(entry["rows"] for entry in unseen)
    return [f"Answers in the scored rows that no development row gave: {count:,}.{fate}"]


def coefficient_notes(lines: Sequence[Json]) -> list[str]:
    separated = list(dict.fromkeys(n["feature"] for n in lines if n["status"] == "separated"))
    if not separated:
        return []
    return [
        f"Separation in {', '.join(separated)}: some answers go with one class only, so maximum "
        "likelihood has no finite estimate. Those coefficients are penalised, and marked. "
        "Check that the feature is not a consequence of the outcome."
    ]
