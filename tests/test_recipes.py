"""The three studies, against the tables in outputs/reference/.

Only GRIDRUN_REWRITE_REFERENCE=1 rewrites those tables.
"""

import os
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

from gridrun.report.diff import FROM_RESULTS

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "outputs" / "reference"
RECIPES = {
    "erce2019": ["experiment=erce2019"],
    "enem2018": [
        "experiment=enem2018",
        "dataset.path={data}/enem/sample_2018.csv",
        "dataset.external.path={data}/enem/sample_2017.csv",
    ],
    "beliefs": ["experiment=beliefs"],
}
# Beside what `diff` reads, each paper's own tables are kept as Markdown.
PAPERS_TABLES = {
    "erce2019": ["tables/table1.md"],
    "enem2018": ["tables/performance.md", "tables/*/coefficients.md"],
    "beliefs": [
        "tables/reliability.md",
        "tables/demo-minmax-agglomerative-k3/schedule.md",
        "tables/demo-minmax-kmeans_spss-k3/anova.md",
        "tables/demo-minmax-anova-kmeans_spss-k3/profile.md",
    ],
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_gives_its_reference_tables(recipe, request, gridrun, tmp_path):
    data = request.getfixturevalue("data_dir") if recipe != "beliefs" else None
    gridrun(*(part.format(data=data) for part in RECIPES[recipe]), "report=false", "out=o")
    if os.environ.get("GRIDRUN_REWRITE_REFERENCE"):
        shutil.rmtree(REFERENCE / recipe, ignore_errors=True)
        kept = ["results.csv", "manifest.json", "tables/**/*.csv", *PAPERS_TABLES[recipe]]
        for file in (file for pattern in kept for file in (tmp_path / "o").glob(pattern)):
            if file.name not in FROM_RESULTS:
                copy = REFERENCE / recipe / file.relative_to(tmp_path / "o")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
    assert "No difference" in gridrun("diff", REFERENCE / recipe, "o").stdout


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_reference_folder_holds_nothing_about_a_person_or_a_machine(recipe):
    folder = REFERENCE / recipe
    assert {path.name for path in folder.iterdir()} == {"results.csv", "manifest.json", "tables"}
    manifest = (folder / "manifest.json").read_text(encoding="utf-8")
    assert '"/' not in manifest
    assert "=/" not in manifest


def test_the_erce_reference_matches_the_published_table():
    compare = runpy.run_path(str(ROOT / "analysis/erce_compare.py"))["beside_published"]
    results = pd.read_csv(REFERENCE / "erce2019/results.csv")
    assert list(results["n"]) == [3266] * 36
    table = compare(results)
    assert len(table) == 108
    assert table["within"].all()


def test_the_erce_recipe_takes_other_ks(data_dir, gridrun, tmp_path):
    gridrun("experiment=erce2019", "k=6,7,8,9", "report=false", "out=o")
    results = pd.read_csv(tmp_path / "o/results.csv")
    assert list(results["clusters"]) == [6, 7, 8, 9] * 9
