"""What a fitted classifier's tables, figures and calculator are made from."""

from collections.abc import Iterator, Mapping
from copy import copy
from itertools import compress
from typing import Any

import numpy as np

from gridrun.classification.bands import RiskBands
from gridrun.classification.evaluation import breakdowns
from gridrun.classification.evaluation.rules import is_tree, rules_of
from gridrun.classification.evaluation.scores import ScoredSample
from gridrun.classification.fit import Classification
from gridrun.classification.grouping.encoders import Groups
from gridrun.classification.logistic import Logistic
from gridrun.classification.logistic.coefficients import KnownRows, coefficient_lines
from gridrun.classification.logistic.effects import effects_of
from gridrun.classification.logistic.sampled import Outcomes
from gridrun.classification.predict import most_unknown, saved_model
from gridrun.classification.results import ClassifierDetails, Grouped, GroupErrors, Removal, Unseen
from gridrun.classification.stepwise import Stepwise
from gridrun.core.arrays import Positions, taken
from gridrun.core.plain import Json, grouped
from gridrun.core.privacy import hidden_shares, shareable
from gridrun.core.result import Note
from gridrun.data.table import UNITS, Table
from gridrun.preprocessing.weights import metric_weights


def details_of(fit: Classification) -> ClassifierDetails:
    pipeline, pool, table, outcome = fit.pipeline, fit.split.pool, fit.own.table, fit.own.outcome
    describe = [name for name in table.describe if name != outcome.rule.column]
    shown = list(dict.fromkeys([*pipeline.encoder.features, *describe]))
    known = outcome.positive[pool], None if outcome.score is None else outcome.score[pool]
    answers = table.frame[shown].take(pool)
    profiles = breakdowns.profiles(
        pipeline, answers, describe, *known, taken(fit.own.weights, pool), table.answers
    )
    is_banded = isinstance(pipeline.estimators.get("preprocessing"), RiskBands)
    asked = (*shown, outcome.rule.column)
    details = ClassifierDetails(
        steps=outcome.steps,
        target=outcome.rule,
        external_target=fit.external.outcome.rule if fit.external else None,
        prevalence=fit.prevalence,
        balance=fit.sampling.balance,
        samples=[sample.summary() for sample in fit.samples.values()],
        tuned=fit.cell.selection is not None or is_banded,
        candidates=sum(own.nunique(dropna=False) > 1 for _, own in fit.own.answers.items()),
        features=pipeline.used,
        questions={name: text for name, text in table.questions.items() if name in asked},
        profiles=list(profiles),
        errors=list(_errors(fit, describe)),
        unseen=list(_unseen(fit)),
        folds=fit.validation.folds,
        chosen=pipeline.chosen,
        decision=fit.decision,
    )
    if groups := fit.own.groups:
        details.grouped = Grouped(groups.column, len(np.unique(groups.numbers[outcome.rows])))
    _add_decisions(details, pipeline.estimators, list(fit.own.answers.columns))
    _add_model(details, fit)
    details.notes = [*pipeline.notes, *_notes(details, fit)]
    return details


def hide_small_counts(details: ClassifierDetails) -> None:
    """Take out of a model's lines the shares of positives that would tell of too few rows."""
    counted = (line for line in details.coefficients or () if line.rows and line.share is not None)
    for lines in grouped(counted, lambda line: line.feature):
        rows = [line.rows or 0 for line in lines]
        positives = [round((line.share or 0) * (line.rows or 0)) for line in lines]
        for line in compress(lines, hidden_shares(rows, positives)):
            line.share = None
    details.bands = list(map(copy, details.bands))
    for units in grouped(details.bands, lambda unit: unit.feature):
        rows, positives = [own.rows for own in units], [own.positives or 0 for own in units]
        for unit in compress(units, hidden_shares(rows, positives)):
            unit.positives = unit.relative_risk = unit.credit_ratio = None


def _scored_tables(fit: Classification) -> Iterator[tuple[str, Table, ScoredSample]]:
    """Yield the samples that no fit has seen, each with its name and its table."""
    yield "test", fit.own.table, fit.held_out
    if fit.external:
        yield "external", fit.external.table, fit.samples["external_unbalanced"]


def _errors(fit: Classification, describe: list[str]) -> Iterator[GroupErrors]:
    for name, table, sample in _scored_tables(fit):
        described = table.frame[describe].take(sample.rows).dropna(axis="columns", how="all")
        yield from breakdowns.errors_by_group(sample, name, described, table.answers)


def _unseen(fit: Classification) -> Iterator[Unseen]:
    encoder = fit.pipeline.encoder
    for name, table, sample in _scored_tables(fit):
        answers = table.frame[encoder.features].take(sample.rows)
        for feature, unseen in encoder.unseen(answers).items():
            if unseen.any():
                yield Unseen(name, feature, int(unseen.sum()))


def _add_model(details: ClassifierDetails, fit: Classification) -> None:
    pipeline, own, split = fit.pipeline, fit.own, fit.split

    def known(rows: Positions, outcomes: Outcomes, is_whole: bool) -> KnownRows:
        answers = own.answers[pipeline.encoder.features].take(rows)
        return KnownRows(answers, outcomes, own.design_of(rows), is_whole)

    if isinstance(pipeline.classifier, Logistic):
        has_own_groups = own.groups not in (None, own.table.groups.get(UNITS))
        details.follows_design = not own.table.design.is_simple and not has_own_groups
        rows = split.development
        fitted = known(rows, fit.weighted_outcomes(rows), details.follows_design)
        weights = taken(own.weights, split.held_out)
        outcomes = [(outcome, weights) for outcome in own.outcomes_of(split.held_out)]
        lines = coefficient_lines(
            pipeline, fitted, known(split.held_out, outcomes, False), fit.shift
        )
        details.coefficients, details.penalty = lines, pipeline.classifier.penalty_
        details.withheld = len(lines) - len(shareable(details).coefficients or ())
    elif is_tree(pipeline.classifier) and pipeline.encoder.inputs():
        details.leaves = int(pipeline.classifier.get_n_leaves())
        details.rules = rules_of(pipeline.classifier, pipeline.encoder.inputs(), fit.shift)


def _notes(details: ClassifierDetails, fit: Classification) -> Iterator[Note]:
    for sample in fit.samples.values():
        if not sample.ranking.has_both_classes:
            yield Note(f"one_class_in_{sample.rows_of}")
    if count := sum(entry.rows for entry in details.unseen):
        is_grouped = isinstance(fit.pipeline.encoder, Groups)
        yield Note("unseen_grouped" if is_grouped else "unseen", [count])
    lines = details.coefficients or ()
    if separated := dict.fromkeys(line.feature for line in lines if line.status == "separated"):
        yield Note("separation", [", ".join(separated)])
    if details.penalty and fit.pipeline.classifier.penalty == "auto":
        yield Note("shrunk")
    if details.chosen:
        yield Note("chosen", [", ".join(map(" = ".join, details.chosen.items()))])
    if details.grouped and fit.sampling.groups == "auto":
        code = "units" if fit.own.table.usual_groups == UNITS else "repeated_id"
        yield Note(code, [details.grouped.column, details.grouped.groups])
    if further := fit.own.outcome.further:
        yield Note("plausible", [len(further) + 1])
    weights = fit.own.weights
    for metric in fit.cell.metrics if weights is not None else ():
        if not metric_weights(metric.build(), weights):
            yield Note("unweighted", [metric.name])


def _add_decisions(details: ClassifierDetails, fitted: Mapping[str, Any], names: list[str]) -> None:
    """Record the banding and the selection, and why each feature was removed."""
    selector, bands = fitted.get("selection"), fitted.get("bands", fitted.get("preprocessing"))
    if selector is not None and not isinstance(selector, Stepwise):
        scores = getattr(selector, "scores_", np.full(len(names), np.nan))
        for at in np.flatnonzero(~np.asarray(selector.get_support())):
            details.removed.append(Removal(names[at], "selection", Note("score"), scores[at]))
    if isinstance(bands, RiskBands) and hasattr(bands, "units_"):
        details.ratio = bands.ratio
        details.bands = [unit for own in bands.units_.values() if len(own) > 1 for unit in own]
        details.removed += bands.removals()
    if isinstance(selector, Stepwise):
        details.criterion, details.path = selector.criterion, selector.path_
        details.merges, details.cramer = selector.merges_, selector.cramer_
        details.removed += selector.removed_


def model_of(fit: Classification) -> Json | None:
    """Return what `predict` and the calculator need."""
    model, split, answers = saved_model(fit.pipeline, fit.scale), fit.split, fit.own.answers
    if model is None:
        return None
    if "logistic" in model:
        model["effects"] = effects_of(fit.pipeline, answers, split.pool, split.development)
    note = (
        f"The probability is that {fit.own.outcome.rule}, in a population where "
        f"{fit.prevalence:.1%} do. `predicted` is 1 where it is at least {fit.scale.cutoff:.1%}."
    )
    fitted = answers[model["features"]].take(split.development)
    return model | {"most_unknown": most_unknown(fitted), "notes": [note]}
