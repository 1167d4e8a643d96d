"""The chosen classifier of a dataset, and how sure that is, for the top of the page."""

from collections.abc import Iterator, Sequence

from gridrun.classification.results import ClassifierDetails, Difference
from gridrun.core.words import counted
from gridrun.report.sections.classification import ClassifierRecord
from gridrun.report.sections.classification.words import full_name, rule_words
from gridrun.report.sections.study import Answer, runner_up, winner_words, with_spread
from gridrun.report.words import asked, sentence, series
from gridrun.store.ranking import Seeds, mean_of, mean_score

Ranked = Sequence[Seeds[ClassifierDetails]]
_TEST, _EXTERNAL = "test_population", "external_unbalanced"


def beats_chance(seeds: Seeds[ClassifierDetails]) -> bool:
    """Say whether the held-out rows' interval lies above 50%, on average over the seeds.

    Seeds split the same rows again, so many of them are no surer than one.
    """
    return (low := mean_of(seeds, "auc_low")) is not None and low[0] > 0.5


def _is_tested(ranked: Ranked) -> bool:
    """With no rows held out, cross-validation can test one model, but not the best of several."""
    samples = {sample.sample: sample.rows_of for sample in ranked[0][0].details.samples}
    return len(ranked) == 1 or samples[_TEST] == _TEST


def headline(ranked: Ranked) -> str:
    seeds, best = ranked[0], ranked[0][0]
    rule, method = best.details.target, winner_words(ranked, "models")
    if (found := mean_of(seeds, "auc")) is None or not _is_tested(ranked):
        return sentence(
            f"{method} was fitted to predict whether {rule}. It cannot be judged: it has no "
            "held-out rows of both classes."
        )
    if not best.details.features:
        return sentence(f"{method} kept no feature: nothing was found to predict whether {rule}.")
    (auc, sd), rows = found, f"{best.value('n'):,} held-out rows"
    if not beats_chance(seeds):
        return sentence(f"{method} is no surer than a guess at whether {rule}, on {rows}.")
    measure = "an AUC" if sd is None else "a mean AUC"
    return sentence(f"{method} predicts whether {rule} with {measure} of {auc:.1%} on {rows}.")


def answers(ranked: Ranked, differences: Sequence[Difference], external: str) -> Iterator[Answer]:
    """`external` names the external sample."""
    seeds, best = ranked[0], ranked[0][0]
    if not (features := best.details.features):
        return
    first = "For the first seed, the" if len(seeds) > 1 else "The"
    if (low := best.value("auc_low")) is not None:
        text = f"The AUC is {with_spread(seeds, '.1%', _TEST)}. {first} 95% interval is "
        guessing = ", which takes in the 50% of guessing." if low <= 0.5 else "; guessing gets 50%."
        yield "How sure?", text + _interval(best) + guessing
    if len(ranked) > 1 and mean_score(seeds):
        yield "And the others?", _rivals(ranked, differences)
    if cost := _cost_of_reading(ranked, differences, external):
        yield "What does a readable model cost?", cost
    if flagged := _flagged(best):
        yield "Who is flagged?", f"{first} model flags rows {flagged}"
    if (accuracy := best.value("accuracy_shifted")) is not None:
        text = f"{first} model is right about {accuracy:.1%} of the held-out rows, if it names the "
        text += "likelier class of each. Always guessing the larger class gets "
        yield "How often right?", f"{text}{best.value('majority_accuracy'):.1%}."
    if best.value("auc_low", _EXTERNAL) is not None:
        text = f"{first} AUC on the {best.value('n', _EXTERNAL):,} rows of {external} is "
        text += f"{best.value('auc', _EXTERNAL):.1%} ({_interval(best, _EXTERNAL)})."
        yield "On other data?", text
    questions = (asked(name, best.details.questions.get(name)) for name in features)
    names = "; ".join(questions) if len(features) <= 10 else series(features, 8)
    count = f"{len(features):,} of {counted(best.details.candidates, 'candidate feature')}"
    yield "From what?", f"{count}: {names}. What goes with an outcome need not cause it."


def _rivals(ranked: Ranked, differences: Sequence[Difference]) -> str:
    best = ranked[0][0]
    text = f"It was chosen by its AUC of {with_spread(ranked[0], '.1%')} on the "
    text += "validation rows." if best.ranked_sample != _TEST else "held-out rows themselves."
    text += runner_up(ranked, ".1%")
    own = [line for line in differences if (line.cell, line.sample) == (best.name, _TEST)]
    if own:
        ahead = sum((line.low or 0) > 0 for line in own)
        behind = sum((line.high or 0) < 0 for line in own)
        others = counted(len(own), "other")
        if ahead or behind:
            text += f" On the held-out rows it is surely ahead of {ahead} of the {others}"
            text += f", and surely behind {behind}." if behind else "."
        else:
            text += f" On the held-out rows it cannot be told from the {others}."
    return text


def _cost_of_reading(ranked: Ranked, differences: Sequence[Difference], external: str) -> str:
    cells = [seeds[0] for seeds in ranked]
    readables = [cell for cell in cells if cell.details.is_readable]
    if len(cells) == 1 or not readables:
        return ""
    readable, text = readables[0], "The best readable model is "
    if readable is cells[0]:
        shortest = min(readables, key=_length)
        if _length(shortest) == _length(readable):
            return "Nothing: the chosen model can be read."
        readable, text = shortest, "Nothing: the chosen model can be read. The shortest is "
    text += f"{full_name(readable)}, with {counted(_length(readable), 'feature')}."
    where = {_TEST: "the held-out rows", _EXTERNAL: external}
    gaps = [
        f"{_points(line)} on {where[line.sample]}"
        for line in differences
        if (line.cell, line.other) == (cells[0].name, readable.name)
    ]
    return f"{text} Its AUC is {', and '.join(gaps)}." if gaps else text


def _length(cell: ClassifierRecord) -> int:
    return len(cell.details.features)


def _points(line: Difference) -> str:
    """Say how far the other cell is below or above."""
    sign = 1 if line.difference >= 0 else -1
    low, high = sorted(100 * sign * (end or 0) for end in (line.low, line.high))
    size = f"{100 * abs(line.difference):.1f} points {'lower' if sign > 0 else 'higher'}"
    return f"{size} (95% interval {low:.1f} to {high:.1f})"


def _flagged(cell: ClassifierRecord) -> str:
    flagged, found, right = map(cell.value, ("flagged", "sensitivity", "ppv"))
    if flagged is None or found is None:
        return ""
    text = f"{rule_words(cell.details.decision)}. That is {flagged:.0%} of the held-out rows, and "
    text += f"{found:.0%} of their positives"
    return f"{text}; {right:.0%} of the flagged are positives." if right is not None else f"{text}."


def _interval(cell: ClassifierRecord, sample: str | None = None) -> str:
    return f"{cell.value('auc_low', sample):.1%} to {cell.value('auc_high', sample):.1%}"
