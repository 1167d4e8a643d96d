"""A generated school questionnaire, so that every command works with no file."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gridrun.data.columns.numbers import Decimal
from gridrun.data.columns.raw import Meta
from gridrun.data.readers.source import Source, check_size
from gridrun.data.spec import Demo

AGREEMENT = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
QUESTIONS = {
    "enjoy_1": "I look forward to lessons.",
    "enjoy_2": "I like finding out new things.",
    "enjoy_3": "I read for fun.",
    "enjoy_4": "School bores me.",
    "support_1": "Someone at home asks about my day.",
    "support_2": "Someone at home helps with my homework.",
    "support_3": "I have a quiet place to study.",
    "support_4": "My family comes to school meetings.",
    "belong_1": "I have friends in my class.",
    "belong_2": "My teachers listen to me.",
    "belong_3": "I feel safe at school.",
    "belong_4": "I join in at break time.",
    "books": "How many books are there in your home?",
    "school_type": "What kind of school do you go to?",
    "travel": "How do you get to school?",
    "internet": "Is there internet in your home?",
    "homework_hours": "How many hours a week do you spend on homework?",
    "gender": "Are you a girl or a boy?",
    "score": "Score in the end-of-year test",
}
# The groups: thriving, keen but unsupported, and detached.
_SHARES = (0.42, 0.33, 0.25)
_SCALE_MEANS = {"enjoy": (4.2, 4.0, 1.9), "support": (4.2, 1.9, 3.1), "belong": (4.1, 3.3, 2.0)}
_CHOICES = {
    "books": {
        "0-10": (0.08, 0.45, 0.25),
        "11-25": (0.22, 0.35, 0.35),
        "26-100": (0.40, 0.15, 0.30),
        "Over 100": (0.30, 0.05, 0.10),
    },
    "school_type": {"Public": (0.7, 0.92, 0.85), "Private": (0.3, 0.08, 0.15)},
    "travel": {"Walk": (0.55, 0.75, 0.65), "Bus": (0.2, 0.2, 0.25), "Car": (0.25, 0.05, 0.1)},
    "internet": {"Yes": (0.95, 0.6, 0.85), "No": (0.05, 0.4, 0.15)},
    "gender": {"Girl": (0.52, 0.54, 0.42), "Boy": (0.48, 0.46, 0.58)},
}
_HOMEWORK_HOURS = (6.0, 4.5, 2.5)
_GAP_SHARE = 0.008


def planted_groups(demo: Demo, second_year: bool = False) -> NDArray[np.intp]:
    return np.random.default_rng([demo.seed, second_year, 0]).choice(3, demo.rows, p=_SHARES)


def demo_source(demo: Demo, second_year: bool) -> Source:
    check_size("the demo", demo.rows, len(QUESTIONS) + 1, cell_bytes=40)
    random = np.random.default_rng([demo.seed, second_year, 1])
    group = planted_groups(demo, second_year)
    answers = _answers(group, random)
    answers["score"] = _score(answers, random)
    texts = {name: AGREEMENT for name in answers if name.partition("_")[0] in _SCALE_MEANS}
    options = texts | {name: tuple(choices) for name, choices in _CHOICES.items()}
    first_id = (1 + second_year) * 10 ** len(str(demo.rows))
    columns = {"pupil": pa.array(first_id + np.arange(demo.rows))}
    for name in QUESTIONS:
        gaps = random.random(demo.rows) < (0 if name in ("gender", "score") else _GAP_SHARE)
        cells = pa.array(answers[name], mask=gaps)
        columns[name] = pa.array(options[name]).take(cells) if name in options else cells

    def batches(positions: Sequence[int]) -> Iterator[list[pa.Array]]:
        yield [list(columns.values())[at] for at in positions]

    meta = {name: Meta(question) for name, question in QUESTIONS.items()}
    return Source("the demo", list(columns), batches, meta, Decimal("."))


def _answers(group: NDArray[np.intp], random: np.random.Generator) -> dict[str, NDArray[Any]]:
    """Draw each answer as its place among the options, or as a number."""
    answers = {}
    for scale, means in _SCALE_MEANS.items():
        trait = random.normal(np.take(means, group), 0.35)
        for item in range(1, 5):
            ratings = random.normal(trait, 0.65).round().clip(1, 5)
            answers[f"{scale}_{item}"] = ratings.astype(int) - 1
    answers["enjoy_4"] = 4 - answers["enjoy_4"]
    for name, choices in _CHOICES.items():
        bounds = np.cumsum(list(choices.values()), axis=0)[:-1, group]
        answers[name] = (random.random(len(group)) > bounds).sum(axis=0)
    answers["homework_hours"] = random.gamma(6, np.take(_HOMEWORK_HOURS, group) / 6).round(1)
    return answers


def _score(answers: dict[str, NDArray[Any]], random: np.random.Generator) -> NDArray[Any]:
    expected = (
        370
        + 22 * answers["books"]
        + 55 * answers["school_type"]
        - 35 * answers["internet"]
        + 7 * answers["homework_hours"]
        + 13 * answers["enjoy_1"]
        + 10 * answers["support_3"]
    )
    return np.asarray(random.normal(expected, 42).round(1))
