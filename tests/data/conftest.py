from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from omegaconf import OmegaConf
from typed_results import plain

from gridrun.data.load import load_dataset
from gridrun.data.spec import DatasetSpec

CONF = Path(__file__).parents[2] / "conf" / "dataset"


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or columns to a file."""

    def write(content, name="survey.csv"):
        path = tmp_path / name
        if isinstance(content, dict | pd.DataFrame):
            content = pd.DataFrame(content).to_csv(index=False, lineterminator="\n")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load(save):
    """Load a path, or content that is first saved as a CSV file."""

    def read(source, **keys):
        path = source if isinstance(source, Path) else save(source)
        spec = DatasetSpec.from_config({"path": str(path), **keys}, "survey")
        dataset = load_dataset(spec, True)
        return replace(dataset, summary=plain(dataset.summary))

    return read


@pytest.fixture
def shipped():
    """The settings of one of the datasets that come with gridrun."""

    def spec(name, **keys):
        config = OmegaConf.merge(OmegaConf.load(CONF / f"{name}.yaml"), keys)
        return DatasetSpec.from_config(OmegaConf.to_container(config, resolve=True), name)

    return spec


@pytest.fixture
def survey():
    """A clean table with an id, accents, a comma in an answer, a gap and decimals."""
    random, rows = np.random.default_rng(0), 60
    frame = pd.DataFrame(
        {
            "id": np.arange(1001, 1001 + rows),
            "Región": random.choice(["Norte", "São Paulo", "Sur, este"], rows),
            "pets": random.choice(["None", "NA", "Some"], rows),
            "rating": random.integers(1, 6, rows),
            "income": random.normal(2500, 900, rows).round(2),
            "change": random.normal(0, 3, rows).round(3),
        }
    )
    frame.loc[3, "income"] = np.nan
    return frame
