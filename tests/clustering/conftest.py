from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from gridrun.core.cell import Cell
from gridrun.core.step import Facts, K, Step
from gridrun.data.table import Table

CONF = Path(__file__).parents[2] / "conf"


@pytest.fixture(scope="session")
def option():
    """Read a shipped option, with some of its parameters changed."""

    def read(group, name, **parameters):
        config = yaml.safe_load((CONF / group / f"{name}.yaml").read_text(encoding="utf-8"))
        facts = config.pop("gridrun", {})
        facts = {key: tuple(v) if isinstance(v, list) else v for key, v in facts.items()}
        resolved = {"${k}": K, "${seed}": 0}
        config = {key: resolved.get(str(value), value) for key, value in config.items()}
        return Step(group, name, config | parameters, Facts(**facts))

    return read


@pytest.fixture(scope="session")
def cell(option):
    """Make a clustering cell from options' names, or from steps."""

    def make(preprocessing="minmax", algo="kmeans", k=3, selection=None, **rest):
        given = {"preprocessing": preprocessing, "algo": algo, "selection": selection}
        steps = {g: option(g, step) if isinstance(step, str) else step for g, step in given.items()}
        return Cell("clustering", k=k, **steps, **rest)

    return make


@pytest.fixture(scope="session")
def mixed_frame():
    """Draw typed answers: every kind but asymmetric, a constant column and duplicate rows."""

    def draw(seed, rows=60, gaps=0.0, continuous=1):
        rng = np.random.default_rng(seed)
        columns = {"constant": np.full(rows, 7.0), "age": rng.integers(8, 13, rows).astype(float)}
        for number in range(rng.integers(1, 4)):
            levels = ["Nada", "Poco", "Bastante", "Mucho"]
            columns[f"item{number}"] = pd.Categorical(rng.choice(levels, rows), levels, True)
            places = ["north", "south", "east", "west"][: rng.integers(2, 5)]
            columns[f"place{number}"] = pd.Categorical(rng.choice(places, rows))
        columns |= {f"score{number}": rng.normal(500, 100, rows) for number in range(continuous)}
        frame = pd.DataFrame(columns)
        frame = frame.mask(rng.random(frame.shape) < gaps)
        return frame.iloc[[*range(rows - 4), 0, 0, 1, 2]].reset_index(drop=True)

    return draw


@pytest.fixture(scope="session")
def planted():
    """Three groups of 70, 50 and 30 pupils, a few gaps, and a last row too empty to be used."""
    rng = np.random.default_rng(0)
    group = rng.permutation(np.repeat([0, 1, 2], [70, 50, 30]))
    levels = ["never", "seldom", "sometimes", "often", "always"]
    columns = {}
    for item in range(12):
        typical = np.where(group == item % 3, 3.6, 0.6)
        codes = (typical + rng.normal(0, 0.6, 150)).round().clip(0, 4).astype(int)
        codes[item] = -1
        columns[f"q{item}"] = pd.Categorical.from_codes([*codes, -1], levels, ordered=True)
    columns["sex"] = pd.Categorical(rng.choice(["boy", "girl"], 151))
    columns["hours"] = rng.gamma(4, 2, 151)
    frame = pd.DataFrame({"id": [f"P{n:03}" for n in range(151)], **columns, "group": [*group, 0]})
    return Table(frame, features=tuple(columns), ids=("id",))


@pytest.fixture(scope="session")
def likert():
    """Draw five-point answers about one of `groups` centres, with a common factor if loaded."""

    def draw(seed, rows=300, items=12, groups=1, loading=0.0):
        rng = np.random.default_rng(seed)
        group = rng.integers(groups, size=rows)
        centres = np.where(np.arange(items) % groups == group[:, None], 1.4, -1.2) * (groups > 1)
        noise = loading * rng.normal(size=(rows, 1))
        noise = noise + np.sqrt(1 - loading**2) * rng.normal(size=(rows, items))
        answers = np.digitize(centres + noise * (0.6 if groups > 1 else 1), [-1.5, -0.5, 0.5, 1.5])
        return pd.DataFrame(answers + 1.0).add_prefix("q"), group

    return draw
