"""Tables whose every value is an answer, and the same with codes for no answer planted."""

import numpy as np
import pandas as pd

CODED_SCALES = [
    (1, 5, (9,)),
    (1, 4, (7, 8, 9)),
    (1, 5, (-1, -2)),
    (1, 7, (-9, -8)),
    (1, 7, (99,)),
    (0, 10, (77, 88, 99)),
    (0, 10, (-99,)),
    (-2, 2, (-99, 999)),
    (1, 2, (8, 9)),
]
CLEAN_COLUMNS = {
    "income": lambda random, rows: random.lognormal(7.5, 1.3, rows).round(),
    "wealth": lambda random, rows: (1000 * random.pareto(1.5, rows)).round(2),
    "percent": lambda random, rows: (100 * random.beta(5, 1.5, rows)).round(),
    "age": lambda random, rows: (18 + random.gamma(4, 7, rows)).round().clip(max=99),
    "children": lambda random, rows: random.poisson(1.8, rows),
    "absences": lambda random, rows: random.negative_binomial(1, 0.15, rows),
    "change": lambda random, rows: random.normal(2, 3, rows).round(),
    "celsius": lambda random, rows: random.normal(14, 7, rows).round(),
    "z": lambda random, rows: random.normal(0, 1, rows).round(2),
    "sign": lambda random, rows: random.choice([-1, 1], rows),
    "grade": lambda random, rows: random.choice([4, 8], rows),
    "minutes": lambda random, rows: random.choice([0, 15, 30, 60, 90], rows),
}


def ratings(random, rows, items, low, high, prefix="q"):
    """Items of one trait, each with its own difficulty."""
    trait = random.normal(size=(rows, 1)) + random.normal(0, 0.4, items)
    places = 0.5 + 0.2 * (trait + random.normal(size=(rows, items)))
    answers = np.clip(np.round(low + places * (high - low)), low, high)
    return pd.DataFrame(answers.astype(int)).add_prefix(prefix)


def clean_table(random, rows):
    scales = {"a": (1, 5), "b": (1, 9), "c": (0, 10), "d": (-1, 1), "e": (-3, 3)}
    batteries = [ratings(random, rows, 5, *ends, prefix) for prefix, ends in scales.items()]
    others = pd.DataFrame({name: draw(random, rows) for name, draw in CLEAN_COLUMNS.items()})
    return pd.concat([*batteries, others], axis="columns")


def with_codes(frame, codes, random, share=0.04):
    """Return a table with codes in some cells, and the same with gaps in them."""
    is_gap = random.random(frame.shape) < share
    return frame.mask(is_gap, random.choice(codes, frame.shape)), frame.mask(is_gap)
