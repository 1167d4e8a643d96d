"""The shipped ENEM experiments and the scripts around them, on the real samples."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ANALYSIS = Path(__file__).parents[2] / "analysis"


@pytest.fixture
def sweep(gridrun, data_dir, tmp_path):
    def run(*arguments, files="sample"):
        paths = [data_dir / "enem" / f"{files}_{year}.csv" for year in (2018, 2017)]
        data = [f"dataset.path={paths[0]}", f"dataset.external.path={paths[1]}"]
        gridrun(*arguments, *data, "out=sweep", "cache=false", "report=false")
        cells = sorted(tmp_path.glob("sweep/cells/*/coefficients.csv"))
        return pd.read_csv(tmp_path / "sweep/results.csv"), pd.read_csv(cells[0])

    return run


def test_twenty_seeds_reach_the_papers_figures_and_agree_with_r(sweep, reference_dir):
    results, _ = sweep("experiment=enem2018", "sampling=balanced", "seed=range(20)")
    by_sample, in_r = results.groupby("sample"), pd.read_csv(reference_dir / "enem_seeds.csv")
    assert by_sample["auc"].median()["external_unbalanced"] >= 0.78
    assert by_sample["ks"].median()["external_unbalanced"] >= 0.46
    means = by_sample["auc"].mean()
    assert means["external_unbalanced"] == pytest.approx(in_r["all2017_auc"].mean(), abs=0.015)
    assert means["test"] == pytest.approx(in_r["test_auc"].mean(), abs=0.05)
    assert by_sample["n"].mean()[["development", "test"]].tolist() == [500, 124]


def test_the_command_gives_rs_model_on_all_the_rows(sweep, reference_dir):
    settings = ["sampling=unbalanced", "sampling.test_share=0", "preprocessing.ordered=false"]
    results, found = sweep("experiment=enem2018", *settings)
    expected = pd.read_csv(reference_dir / "enem_recipe_final.csv")
    both = expected.merge(found, "outer", ["feature", "group"])
    np.testing.assert_allclose(both["coefficient_x"], both["coefficient_y"], atol=1e-6)
    assert results["n"].tolist() == [1246, 1246, 0, 0, 662, 1323]


@pytest.mark.parametrize(
    ("files", "columns"),
    [
        ("sample", {"NU_IDADE", "SG_UF_RESIDENCIA"}),
        ("rerelease_head", {"TP_FAIXA_ETARIA", "SG_UF_ESC"}),
    ],
)
def test_the_papers_groups_fit_both_layouts(sweep, files, columns):
    results, coefficients = sweep("experiment=enem2018_published", files=files)
    assert set(results["features"]) == {9}
    assert columns < set(coefficients["feature"])
    assert not coefficients["feature"].str.contains("NOTA|score").any()


def test_the_baseline_does_the_same_steps(data_dir, reference_dir):
    baseline = runpy.run_path(str(ANALYSIS / "enem_baseline.py"))
    answers, high = baseline["load"](data_dir / "enem/sample_2018.csv", sep=",", encoding="utf-8")
    assert (answers.shape, high.sum()) == ((1246, 89), 312)
    expected = pd.read_csv(reference_dir / "enem_recipe_final.csv").dropna(subset="se")
    # The whole search is slow, so it starts two moves before the end of R's.
    left = ["Q001", "Q002", "Q018", "Q023", "Q024", "TP_SEXO", "Q021", "TP_LOCALIZACAO_ESC"]
    model, _ = baseline["develop"](answers[[*left, *expected["feature"][1:]]], high)
    np.testing.assert_allclose(
        sorted(model["coefficient"]), sorted(expected["coefficient"]), atol=1e-6
    )


def test_generated_files_are_read_as_ineps_and_never_overwrite(data_dir, gridrun, tmp_path):
    command = [sys.executable, ANALYSIS / "enem_generate.py", tmp_path, "--rows=8000"]
    subprocess.run(command, check=True)
    assert b"exists" in subprocess.run(command, capture_output=True, check=False).stderr
    rows = pd.read_csv(tmp_path / "enem/MICRODADOS_ENEM_2018.csv", sep=";", encoding="latin-1")
    assert rows.shape == (8000, 137)
    assert rows.loc[:, "Q001":"Q027"].duplicated().mean() < 0.01
    settings = ["out=sweep", "cache=false", "report=false"]
    gridrun("experiment=enem2018", *settings, env={"GRIDRUN_DATA": str(tmp_path)})
    assert pd.read_csv(tmp_path / "sweep/results.csv")["auc"].between(0.6, 0.9).all()
