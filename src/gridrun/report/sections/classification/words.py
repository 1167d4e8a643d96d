"""A classifier's codes in words."""

from gridrun.classification.results import Condition

SAMPLES = {
    "development": "development",
    "test": "test",
    "out_of_fold": "test (cross-validated)",
    "test_population": "test, natural prevalence",
    "external_balanced": "external, balanced",
    "external_unbalanced": "external, unbalanced",
}
# For a coefficient that is no plain estimate.
STATUSES = {"reference": "reference", "redundant": "redundant", "separated": "penalised"}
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
    **{
        f"one_class_in_{code}": f"The {words} sample lacks one class or both, so it has no KS "
        "and no AUC."
        for code, words in SAMPLES.items()
    },
}


def condition_words(condition: Condition | str) -> str:
    if isinstance(condition, str):
        return condition
    feature, answers = condition.feature, condition.answers
    if condition.kind == "range":
        ends = ((">", condition.above), ("≤", condition.up_to))
        bounds = (f"{sign} {end:.5g}" for sign, end in ends if end is not None)
        return f"{feature} {' and '.join(bounds)}"
    if condition.kind == "levels":
        return f"{feature} is {' to '.join(answers) or 'not answered'}"
    words = answers[0] if answers else "a rare answer"
    verb = "is not" if condition.kind == "is_not" else "is"
    return f"{feature} {verb} {{{words}}}" if ", " in words else f"{feature} {verb} {words}"
