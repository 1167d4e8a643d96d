import subprocess
import sys
from pathlib import Path

import pytest

from gridrun.core.errors import ConfigError
from gridrun.data.spec import DatasetSpec


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"feature": ["a"]}, 'no key "feature". Did you mean "features"'),
        ({"read": {"seperator": ";"}}, 'dataset.read has no key "seperator"'),
        ({"read": {"header": 0}}, "dataset.read.header must be a whole number of 1 or more"),
        ({"read": {"encoding": "klingon"}}, "dataset.read.encoding must be"),
        ({"read": {"sep": ";;"}}, "dataset.read.sep must be one character"),
        ({"path": None}, "dataset.path"),
        ({"url": "https://example.org/a.csv"}, "dataset.sha256 is missing"),
        ({"join": [{"path": "b.csv"}]}, "dataset.join.0.keys is missing"),
        ({"keep": "a"}, "dataset.keep must be a mapping"),
        ({"keep": {"a": {"min": "x"}}}, "dataset.keep.a.min must be a number"),
        ({"ordinal": {"a": ["Low", "low"]}}, "two or more different answers"),
        ({"weights": {"a": -1}}, "dataset.weights.a must be a number of 0 or more"),
        ({"derive": {"x": {"eval": "1"}}}, 'dataset.derive.x has no key "eval"'),
        ({"derive": {"x": {"ratio": ["a"]}}}, "two columns"),
        ({"missing": {"fill": "mean"}}, "dataset.missing.fill must be one of"),
        ({"missing": {"max_row_share": 10}}, "from 0 to 1"),
        ({"target": {"column": "a", "quantile": 75}}, "between 0 and 1"),
        ({"positive": "x"}, "needs dataset.target"),
    ],
)
def test_a_mistake_names_its_key(keys, message):
    with pytest.raises(ConfigError, match=message):
        DatasetSpec.from_config({"path": "a.csv"} | keys, "a")


def test_lone_values_numbers_and_booleans_are_taken_as_meant():
    keys = {"path": "~/a.csv", "features": 2024, "na": [False, 9.0, None], "id": "n"}
    spec = DatasetSpec.from_config(keys, "a")
    assert (spec.features, spec.ids, spec.na) == (("2024",), ("n",), {"*": ("No", "9")})
    assert spec.sample.file.path == Path.home() / "a.csv"


def test_checking_a_config_and_finding_its_files_imports_no_pandas():
    code = (
        "import sys, gridrun.data.spec.locate; sys.exit(bool({'numpy', 'pandas'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
