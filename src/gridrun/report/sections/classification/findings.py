"""The best classifier of a dataset, and how sure that is, for the top of the page."""

from collections.abc import Iterator, Sequence

from gridrun.classification.results import ClassifierDetails
from gridrun.core.words import counted
from gridrun.report.ranking import Seeds, mean_score
from gridrun.report.sections.study import Answer, runner_up, winner_words, with_spread
from gridrun.report.words import asked, sentence, series
from gridrun.store.folder import Record


def headline(ranked: Sequence[Seeds[ClassifierDetails]]) -> str:
    best = ranked[0][0]
    rule, method = best.details.target, winner_words(ranked, "models")
    if (found := mean_score(ranked[0])) is None:
        return sentence(
            f"{method} was fitted to predict whether {rule}. It cannot be judged: it has no "
            "held-out rows of both classes."
        )
    if not best.details.features:
        return sentence(f"{method} kept no feature: nothing was found to predict whether {rule}.")
    (auc, sd), low, rows = found, best.value("auc_low"), f"{best.value('n'):,} held-out rows"
    if sd is None and low is not None and low <= 0.5:
        return sentence(f"{method} is no surer than a guess at whether {rule}, on {rows}.")
    measure = "an AUC" if sd is None else "a mean AUC"
    return sentence(f"{method} predicts whether {rule} with {measure} of {auc:.1%} on {rows}.")


def answers(ranked: Sequence[Seeds[ClassifierDetails]]) -> Iterator[Answer]:
    seeds, best = ranked[0], ranked[0][0]
    if not (features := best.details.features):
        return
    first = "For the first seed, the" if len(seeds) > 1 else "The"
    if (low := best.value("auc_low")) is not None:
        text = f"The AUC is {with_spread(seeds, '.1%')}. {first} 95% interval (DeLong's) is "
        guessing = ", which takes in the 50% of guessing." if low <= 0.5 else "; guessing gets 50%."
        yield "How sure?", text + _interval(best) + guessing
        if rivals := _rivals(ranked, low):
            yield "And the others?", rivals
    if (accuracy := best.value("accuracy_shifted")) is not None:
        text = f"{first} model is right about {accuracy:.1%} of the held-out rows, saying yes from "
        text += "a probability of one half. Always guessing the larger class gets "
        yield "How often right?", f"{text}{best.value('majority_accuracy'):.1%}."
    if best.value("auc_low", other := "external_unbalanced") is not None:
        text = f"{first} AUC on the external sample of {best.value('n', other):,} rows is "
        yield "On other data?", f"{text}{best.value('auc', other):.1%} ({_interval(best, other)})."
    questions = (asked(name, best.details.questions.get(name)) for name in features)
    names = "; ".join(questions) if len(features) <= 10 else series(features, 8)
    count = f"{len(features):,} of {counted(best.details.candidates, 'candidate feature')}"
    yield "From what?", f"{count}: {names}. What predicts an outcome need not cause it."


def _rivals(ranked: Sequence[Seeds[ClassifierDetails]], low: float) -> str:
    others = [found[0] for seeds in ranked[1:] if (found := mean_score(seeds))]
    text = runner_up(ranked, ".1%").strip()
    if close := sum(value >= low for value in others):
        text += (
            f" {counted(close, 'other model')} scored within that interval, so other rows could "
            "change the order, and the winner's figure is a little flattered."
        )
    return text


def _interval(cell: Record, sample: str | None = None) -> str:
    return f"{cell.value('auc_low', sample):.1%} to {cell.value('auc_high', sample):.1%}"
