"""Tables with and without groups, by name. Each takes a NumPy Generator, and gives a frame."""

import numpy as np
import pandas as pd
from scipy.special import softmax
from simulations import BELL, CEILING, FLAT, YES_NO, answers, continuum, groups


def framed(values):
    return pd.DataFrame(values, dtype=float).add_prefix("Q")


def as_words(frame):
    """Answers as text, which has no order."""
    words = dict(enumerate("ECADB", 1))
    return frame.apply(lambda column: column.map(words).astype("category"))


def on_traits(rng, traits, items, loading, shares=BELL):
    """Each item measures one of some traits, whatever their distribution."""
    traits = (traits - traits.mean(axis=0)) / traits.std(axis=0)
    own = rng.standard_normal((len(traits), items)) * np.sqrt(1 - loading**2)
    return framed(answers(loading * traits[:, np.arange(items) % traits.shape[1]] + own, shares))


def with_straight_liners(rng, frame, share):
    lazy = rng.random(len(frame)) < share
    frame[lazy] = rng.choice([1.0, 3.0, 5.0], (lazy.sum(), 1)).repeat(frame.shape[1], axis=1)
    return frame


def with_sex_twice(rng, frame):
    girl = rng.random(len(frame)) < 0.5
    return frame.assign(sex=pd.Categorical(np.where(girl, "F", "M")), girl=girl * 1.0)


def with_filter(rng, frame):
    """A question whose no makes the next three 0."""
    works = rng.random(len(frame)) < 0.4
    later = {f"job{at}": works * rng.integers(1, 6, len(frame)) * 1.0 for at in range(3)}
    return frame.assign(works=works * 1.0, **later)


def with_gaps(rng, frame, share):
    return frame.mask(rng.random(frame.shape) < share)


def choices(rng, chances):
    """Draw nominal answers from their probabilities, by row, item and answer."""
    drawn = (rng.random((*chances.shape[:2], 1)) > chances.cumsum(axis=-1)).sum(axis=-1)
    return as_words(framed(drawn + 1))


def nominal_trait(rng, rows, items):
    slopes, trait = rng.normal(size=(items, 4)), rng.standard_normal((rows, 1, 1))
    return choices(rng, softmax(trait * slopes, axis=-1))


def nominal_classes(rng, rows, items, k):
    """Each class has a favourite answer to each item, which it gives 70% of the time."""
    chances = 0.1 + 0.6 * np.eye(4)[rng.integers(4, size=(k, items))]
    return choices(rng, chances[rng.integers(k, size=rows)])


def blobs(rng, rows, columns, k, apart):
    centres = np.linalg.qr(rng.standard_normal((columns, k)))[0].T * apart / np.sqrt(2)
    return framed(centres[rng.integers(k, size=rows)] + rng.standard_normal((rows, columns)))


def planted(*arguments, **options):
    return lambda rng: framed(groups(rng, *arguments, **options)[0])


def one_trait(*arguments):
    return lambda rng: framed(continuum(rng, *arguments))


NO_GROUPS = {
    "noise": one_trait(600, 20, 0),
    "noise, with sex in two columns": lambda r: with_sex_twice(r, one_trait(1000, 20, 0)(r)),
    "noise, with a filter question": lambda r: with_filter(r, one_trait(1000, 20, 0)(r)),
    "one trait": one_trait(3000, 20, 0.7),
    "one trait, 100 rows": one_trait(100, 10, 0.8),
    "one trait, 3 items": one_trait(2000, 3, 0.9),
    "one trait, yes/no items": one_trait(1000, 20, 0.9, YES_NO),
    "one trait, flat items": one_trait(3000, 20, 0.9, FLAT),
    "one trait, items at a ceiling": one_trait(3000, 20, 0.85, CEILING),
    "one trait, answers as text": lambda r: as_words(one_trait(1000, 15, 0.85)(r)),
    "one trait, nominal items": lambda r: nominal_trait(r, 1000, 15),
    "one trait, 5% gaps": lambda r: with_gaps(r, one_trait(1000, 20, 0.8)(r), 0.05),
    "one trait, 10% straight-liners": lambda r: with_straight_liners(
        r, one_trait(2000, 20, 0.6)(r), 0.1
    ),
    "four traits": lambda r: on_traits(r, r.standard_normal((2000, 4)), 24, 0.8),
    "a skewed trait": lambda r: on_traits(r, r.exponential(size=(2000, 1)), 20, 0.8),
    "a heavy-tailed trait": lambda r: on_traits(r, r.standard_t(4, (2000, 1)), 20, 0.8),
    "a flat trait": lambda r: on_traits(r, r.random((2000, 1)), 20, 0.8),
    "skewed quantities": lambda r: framed(
        np.exp(r.normal(size=(1000, 1)) + r.normal(size=(1000, 6)) / 2)
    ),
}

# Each with its number of groups.
GROUPS = {
    "3 groups 4 sd apart, 3,000 rows": (3, planted(3000, 20, 3, 4)),
    "3 groups 5 sd apart, 600 rows": (3, planted(600, 20, 3, 5)),
    "3 groups 5 sd apart, 150 rows": (3, planted(150, 20, 3, 5)),
    "2 groups": (2, planted(600, 20, 2, 5)),
    "6 groups": (6, planted(1500, 30, 6, 6)),
    "3 levels of one trait": (3, planted(1000, 20, 3, 5, ordered=True)),
    "4 levels of one trait": (4, planted(1000, 20, 4, 5, ordered=True)),
    "groups of 70, 20 and 10%": (3, planted(1500, 20, 3, 5, [0.7, 0.2, 0.1])),
    "3 groups, 10% straight-liners": (
        3,
        lambda r: with_straight_liners(r, planted(1000, 20, 3, 5)(r), 0.1),
    ),
    "3 groups, with sex in two columns": (
        3,
        lambda r: with_sex_twice(r, planted(1000, 20, 3, 5)(r)),
    ),
    "3 groups, answers as text": (3, lambda r: as_words(planted(1000, 20, 3, 5)(r))),
    "4 classes, nominal items": (4, lambda r: nominal_classes(r, 1000, 16, 4)),
    "2 groups in 4 quantities": (2, lambda r: blobs(r, 300, 4, 2, 6)),
}

# Groups that are not expected to be called separated.
FAINT_GROUPS = {
    "3 groups 3 sd apart": (3, planted(1000, 20, 3, 3)),
    "4 levels 4 sd apart": (4, planted(1000, 20, 4, 4, ordered=True)),
    "4 levels 3 sd apart": (4, planted(1000, 20, 4, 3, ordered=True)),
    "a group of 2%": (2, planted(5000, 20, 2, 6, [0.98, 0.02])),
}
