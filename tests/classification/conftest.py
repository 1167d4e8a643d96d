from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit
from typed_results import plain

from gridrun.classification.study import ClassificationStudy
from gridrun.core.cell import Cell
from gridrun.core.step import Facts, Step
from gridrun.data.table import Table, Target

CONF = Path(__file__).parents[2] / "conf"


@pytest.fixture(scope="session")
def shipped():
    """Read one of the shipped YAML files."""
    return lambda group, name: yaml.safe_load((CONF / group / f"{name}.yaml").read_bytes())


@pytest.fixture(scope="session")
def cell(shipped):
    """Make a cell. An option is a shipped name, (name, changes), or a user's own config."""

    def step(group, option, seed):
        name, changes = option if isinstance(option, tuple) else (option, {})
        name, config = (
            ("own", dict(name)) if isinstance(name, dict) else (name, shipped(group, name))
        )
        facts = Facts(**config.pop("gridrun", {}))
        config = {key: seed if value == "${seed}" else value for key, value in config.items()}
        return Step(group, name, config | changes, facts)

    def make(
        algo="logistic",
        preprocessing="risk_bands",
        selection="stepwise",
        sampling="unbalanced",
        seed=0,
        metrics=(),
        **changes,
    ):
        return Cell(
            "classification",
            step("preprocessing", preprocessing, seed),
            step("algo", algo, seed),
            selection and step("selection", selection, seed),
            seed=seed,
            metrics=metrics,
            options={"sampling": shipped("sampling", sampling) | changes},
        )

    return make


@pytest.fixture(scope="session")
def run():
    """Run a cell on a table, and return its fit and its result."""

    def run_cell(table, cell):
        study = ClassificationStudy(table, 1)
        study.check(cell)
        fit = study.fit(cell)
        result = study.finish(fit)
        result.details = plain(result.details)
        return fit, result

    return run_cell


@pytest.fixture(scope="session")
def pupils():
    """Draw a table with every kind of column, gaps, and about a quarter who pass."""

    def draw(rows=2000, seed=0, external=None):
        rng = np.random.default_rng(seed)
        school, books = rng.choice(3, rows, p=[0.6, 0.3, 0.1]), rng.integers(0, 4, rows)
        hours, tutor = rng.gamma(3, 1, rows).round(2), rng.random(rows) < 0.3
        frame = pd.DataFrame(
            {
                "school": pd.Categorical.from_codes(school, ["state", "private", "town"]),
                "books": pd.Categorical.from_codes(books, ["none", "few", "some", "many"], True),
                "hours": hours,
                "age": 15.0 + rng.poisson(1.2, rows),
                "tutor": pd.array(tutor, dtype="boolean"),
                "colour": pd.Categorical(rng.choice(["red", "green", "blue"], rows)),
            }
        )
        features = tuple(frame)
        frame = frame.mask(rng.random(frame.shape) < 0.02)
        odds = -3.9 + 1.5 * (school == 1) + 0.5 * books + 0.35 * hours + 0.8 * tutor
        frame["passed"] = pd.Categorical(np.where(rng.random(rows) < expit(odds), "yes", "no"))
        frame["sex"] = pd.Categorical(rng.choice(["boy", "girl"], rows))
        frame["id"] = [f"P{number:05}" for number in range(rows)]
        return Table(frame, features, ("id",), ("sex",), Target("passed", "yes"), external=external)

    return draw


@pytest.fixture(scope="session")
def groups():
    """Draw a frame of correlated groups, and an outcome that depends on some of them."""

    def draw(seed, rows=300, features=7, strength=0.5):
        rng = np.random.default_rng(seed)
        latent, odds, columns = rng.normal(size=rows), np.zeros(rows), {}
        for feature in range(features):
            size = rng.integers(2, 5)
            ranks = (latent * rng.uniform(0, 3) + rng.normal(size=rows)).argsort().argsort()
            codes = (size * (ranks / rows) ** 1.3).astype(int)
            odds += rng.normal(0, strength * rng.integers(2), size)[codes]
            columns[f"f{feature}"] = pd.Categorical.from_codes(codes, list("abcd")[:size])
        return pd.DataFrame(columns), rng.random(rows) < expit(odds - odds.mean())

    return draw
