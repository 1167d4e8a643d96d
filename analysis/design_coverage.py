"""How often the outcomes' 95% intervals hold the truth, in simulated two-stage samples.

python analysis/design_coverage.py [SAMPLES]
"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import hadamard
from threadpoolctl import threadpool_limits

from gridrun.data.design import SampleDesign
from gridrun.data.table import Table
from gridrun.survey.outcomes import Background, Comparison

STRATA, SCHOOLS, PUPILS, DRAWN, VALUES = 60, 150, 40, 15, 5


def population(rng):
    """Schools differ in level and in their mix of groups. Better ones are drawn more often."""
    shape = (STRATA, SCHOOLS, PUPILS)
    level = rng.normal(size=(STRATA, SCHOOLS, 1)) + rng.normal(size=(STRATA, 1, 1)) / 2
    home = 0.5 * level + rng.normal(size=shape)
    group = np.digitize(0.4 * level + 0.3 * home + rng.logistic(size=shape), [-0.6, 1.0])
    mean = 500 + 45 * level + 15 * home + 12 * group
    true = mean + rng.normal(0, 70, shape)
    # What the test tells of a pupil. Plausible values are drawn around it.
    known = mean + 0.85 * (true - mean + rng.normal(0, 70 * np.sqrt(0.15 / 0.85), shape))
    passed = rng.logistic(size=shape) < 0.7 * level + 0.4 * group - 1
    chance = np.exp(0.3 * level[..., 0])
    columns = {"group": group, "home": home, "true": true, "known": known, "passed": passed}
    return columns, chance / chance.sum(axis=1, keepdims=True)


def sample(rng, columns, chance):
    """Draw two schools a stratum, and some pupils of each."""
    stratum = np.arange(STRATA).repeat(2)
    school = np.concatenate([rng.choice(SCHOOLS, 2, p=own) for own in chance])
    pupil = rng.random((len(school), PUPILS)).argsort(axis=1)[:, :DRAWN]
    rows = {
        name: own[stratum[:, None], school[:, None], pupil].ravel() for name, own in columns.items()
    }
    return pd.DataFrame(rows), (1 / chance[stratum, school]).repeat(DRAWN)


def designs(weights):
    unit = np.arange(2 * STRATA).repeat(DRAWN)
    sign, zone = 2.0 * (unit % 2) - 1, unit // 2
    zones = sparse.csr_array((sign, (np.arange(len(unit)), zone)))
    fay = 0.5 * sign[:, None] * hadamard(64)[1 + zone]
    return {
        "strata and schools": SampleDesign(weights, unit, np.arange(2 * STRATA) // 2),
        "jackknife": SampleDesign(weights, unit, None, zones),
        "Fay": SampleDesign(weights, unit, None, fay, 4 / 64),
        "ignored": SampleDesign(),
    }


def outcomes(frame, design, values):
    passed = pd.Categorical(np.where(frame["passed"], "yes", "no"))
    typed = pd.DataFrame({"score": values[0], "passed": passed, "home": frame["home"]})
    plausible = {"score": pd.DataFrame(np.transpose(values))}
    table = Table(
        typed, (), (), ("score", "passed"), design=design, adjust=("home",), plausible=plausible
    )
    return Comparison(Background(table, typed.index), frame["group"].to_numpy(), 3).outcomes()[0]


def intervals(found):
    """Return each kind of figure's estimates and intervals. Pairs' intervals hold together."""
    score, passed = found.columns
    cells = {
        "shares": found.shares,
        "means": score.lines[0].cells,
        "answers' shares": passed.lines[1].cells,
        "prevalences": passed.prevalence[1].cells[1:],
    }
    figures = {name: [(c.value, c.low, c.high) for c in own] for name, own in cells.items()}
    figures["odds ratios"] = [(own.ratio, own.low, own.high) for own in found.membership]
    for name, pairs in {"all pairs": score.pairs, "all adjusted pairs": score.adjusted}.items():
        figures[name] = [(own.difference, own.low, own.high) for own in pairs]
    return {name: np.array(own) for name, own in figures.items()}


def coverage(samples, seed=0):
    rng = np.random.default_rng(seed)
    columns, chance = population(rng)
    everyone = pd.DataFrame({name: own.ravel() for name, own in columns.items()})
    truth = intervals(outcomes(everyone, SampleDesign(), [everyone["true"]]))
    held = defaultdict(lambda: defaultdict(list))
    for _ in range(samples):
        frame, weights = sample(rng, columns, chance)
        values = frame["known"].to_numpy() + rng.normal(0, 70 * np.sqrt(0.15), (VALUES, len(frame)))
        for name, design in designs(weights).items():
            for kind, found in intervals(outcomes(frame, design, values)).items():
                inside = (found[:, 1] <= truth[kind][:, 0]) & (truth[kind][:, 0] <= found[:, 2])
                held[name][kind].append(inside.all() if "pairs" in kind else inside.mean())
    return pd.DataFrame(
        {name: {kind: np.mean(own) for kind, own in kinds.items()} for name, kinds in held.items()}
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        print(coverage(int(sys.argv[1]) if sys.argv[1:] else 2000).round(3).to_string())
