"""A classifier's codes in words."""

from collections.abc import Mapping

from msgspec.structs import replace

from gridrun.classification.results import ClassifierDetails, Coefficient, Condition, Decision, Wald
from gridrun.core.words import per_step
from gridrun.report.sections.classification import ClassifierRecord
from gridrun.report.words import asked, option_words, raised

SAMPLES = {
    "development": "development",
    "validation": "validation",
    "test": "test",
    "out_of_fold": "test (cross-validated)",
    "test_population": "test, natural prevalence",
    "external_balanced": "external, balanced",
    "external_unbalanced": "external, unbalanced",
}
# For a coefficient that is no plain estimate.
STATUSES = {"reference": "reference", "redundant": "redundant", "separated": "penalised"}
_PLAIN = "on all features"
_UNSEEN = "Answers in the scored rows that no development row gave: {:,}."
WORDINGS = {
    "no_feature": "No feature was kept, so every row gets the same probability.",
    "calibrated": "{} gives no probabilities: a sigmoid of its decision values, cross-validated "
    "within the development rows, stands in for them.",
    "chosen_on_bands": "Stepwise chose the features on their risk bands, and {} then took their "
    "answers as given.",
    "unseen": _UNSEEN,
    "unseen_grouped": f"{_UNSEEN} Each joined its feature's largest group, or its neighbour's if "
    "it has an order.",
    "separation": "Separation in {}: some answers go with one class only, so maximum likelihood "
    "has no finite estimate. Those coefficients are penalised, and marked. Check that the feature "
    "is not a consequence of the outcome.",
    "shrunk": "There are too few rows for so many coefficients, so they are shrunk towards 0, by "
    "an amount chosen within the development rows, and have no p-values. algo.penalty=0 gives "
    "maximum likelihood.",
    "chosen": "The search within the development rows chose {}.",
    "units": "The sample's units ({}; {:,} of them) each stay on one side of every split.",
    "plausible": "The figures are pooled over the target's {} plausible values. The curves, and "
    "the tables of errors and of positives, use the first.",
    "first_value": "{} was fitted to the first plausible value. Only logistic regression pools.",
    "repeated_id": '"{}" repeats, so each of its {:,} groups of rows stays on one side of every '
    "split, and the intervals allow for them. sampling.groups=none takes the rows one by one.",
    **{
        f"one_class_in_{code}": f"The {words} sample lacks one class or both, so it has no KS "
        "and no AUC."
        for code, words in SAMPLES.items()
    },
}


def model_words(cell: ClassifierRecord) -> str:
    """Say which model a cell is, where its algorithm's name does not."""
    details = cell.details
    steps = [
        str(cell.axes[group]) for group in ("preprocessing", "selection") if cell.config[group]
    ]
    if steps == ["minmax"] and details.coefficients is None:
        return _PLAIN
    if steps == ["minmax"]:
        return "shrunk" if details.penalty else "ordinary"
    return ", ".join([*steps, *(["shrunk"] if details.penalty else [])]).replace("_", " ")


def full_name(cell: ClassifierRecord) -> str:
    """Name a cell's model in a sentence."""
    kind = model_words(cell)
    return option_words(cell, "algo") + ("" if kind == _PLAIN else f" ({kind})")


def rule_words(decision: Decision) -> str:
    """Say who is flagged, to follow "flagged"."""
    if decision.rule == "fitted_half":
        return "from a probability of one half on the fitted scale"
    rows = "validation" if decision.by_validation else "development"
    why = {
        "prevalence": ", the share of positives",
        "top": f", which is the top {100 * (decision.share or 0):.3g}% of the {rows} rows",
        "recall": f", which finds {100 * (decision.share or 0):.3g}% of the {rows} rows' positives",
    }
    return f"from a probability of {decision.probability:.1%}{why.get(decision.rule, '')}"


def interval_words(cell: ClassifierRecord) -> str:
    """Name the method of a cell's AUC intervals."""
    is_plain = cell.config["sampling"]["interval"] == "delong"
    words = "DeLong's" if is_plain else "a score interval (Newcombe, 2006) on DeLong's variance"
    return words + grouping_words(cell.details)


def grouping_words(details: ClassifierDetails) -> str:
    return f", allowing for the groups of {details.grouped.column}" if details.grouped else ""


def condition_words(condition: Condition | str, questions: Mapping[str, str]) -> str:
    if isinstance(condition, str):
        return condition
    feature = asked(condition.feature, questions.get(condition.feature))
    answers = condition.answers
    if condition.kind == "range":
        ends = ((">", condition.above), ("≤", condition.up_to))
        bounds = (f"{sign} {end:.5g}" for sign, end in ends if end is not None)
        return f"{feature} {' and '.join(bounds)}"
    if condition.kind == "levels":
        return f"{feature} is {' to '.join(answers) or 'not answered'}"
    words = answers[0] if answers else "a rare answer"
    verb = "is not" if condition.kind == "is_not" else "is"
    return f"{feature} {verb} {{{words}}}" if ", " in words else f"{feature} {verb} {words}"


def as_shown(line: Coefficient) -> Coefficient:
    """Return a wide quantity's line for a step at which its odds ratio can be read."""
    if line.step == 1:
        return line

    def stepped(wald: Wald) -> Wald:
        ratios = {name: getattr(wald, name) for name in ("odds_ratio", "low", "high")}
        return replace(wald, **{name: raised(own, line.step) for name, own in ratios.items()})

    label, held_out = per_step(line.step), line.held_out and stepped(line.held_out)
    return replace(line, group=label, answers=label, fitted=stepped(line.fitted), held_out=held_out)
