"""A kind of study is added in one file: the one that docs/contributing.md shows."""

import re
from pathlib import Path

import pandas as pd
import pytest

MANUAL = (Path(__file__).parents[1] / "docs/contributing.md").read_text(encoding="utf-8")


@pytest.fixture
def toy(project, survey):
    for name, text in re.findall(r"`([\w/.]+)`\n\n```(?:yaml|python)\n(.*?)```", MANUAL, re.S):
        project(name, text)
    frame = pd.read_csv(survey)
    frame["side"] = ["Rareside"] * 3 + ["Commonside"] * 117
    frame.to_csv(survey, index=False)
    return frame


@pytest.mark.usefixtures("either_start")
def test_a_third_study_gets_results_a_table_and_a_section(toy, gridrun, every_file, tmp_path):
    grid = ("dataset=survey.csv", "dataset.describe=side", "algo=averages,kmeans", "jobs=2")
    printed = gridrun(*grid, "out=o").stdout
    results = pd.read_csv(tmp_path / "o/results.csv").set_index("algo")
    assert list(results["status"]) == ["ok", "ok"]
    assert results.loc["averages", "spread"] == pytest.approx(toy.filter(like="q").mean().std())
    assert "Spread of the means" in printed
    table = pd.read_csv(tmp_path / "o/tables/means.csv")
    assert list(table["Spread of the means"]) == [results.loc["averages", "spread"]]
    page = (tmp_path / "o/report.html").read_text(encoding="utf-8")
    assert '<section id="means">' in page
    assert "The rows were analysed by plain averages." in page

    # The study never mentions the privacy rule, and its group of three is left out all the same.
    groups = pd.read_csv(tmp_path / "o/tables/survey-minmax-averages/groups.csv")
    assert list(groups["Group"]) == ["Commonside"]
    assert not any(
        b"Rareside" in content
        for name, content in every_file(tmp_path / "o").items()
        if "kmeans" not in name
    )
    assert "2 from the cache" in gridrun(*grid, "out=again").stdout
    assert 'no kind of study "means"' in gridrun("report", "o", status=2).stderr
