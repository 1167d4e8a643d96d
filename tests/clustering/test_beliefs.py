"""The beliefs recipe and the verdicts, through the real command."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gridrun.clustering.compare import adjusted_rand


def table(folder, name, cell=""):
    (path,) = (folder / "tables").glob(f"*{cell}/{name}.csv" if cell else f"{name}.csv")
    return pd.read_csv(path)


def cell_file(folder, cell, name):
    (path,) = (folder / "cells").glob(f"*{cell}/{name}")
    return pd.read_csv(path)


def said(done):
    return " ".join(done.stdout.split())


@pytest.fixture(scope="module")
def demo(gridrun_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("beliefs")
    done = gridrun_in(folder, "experiment=beliefs", "out=out", "report=false", "cache=false")
    return folder / "out", said(done)


def test_the_recipe_runs_on_the_demo_data(demo):
    folder, printed = demo
    results = pd.read_csv(folder / "results.csv")
    assert list(results["status"]) == ["ok"] * 7
    assert list(results.query("k == 'auto'")["clusters"]) == [3, 3]
    assert "separated groups" in printed
    assert table(folder, "schedule", "agglomerative-k2")["Stage"].max() == results["n"][0] - 1
    assert len(cell_file(folder, "agglomerative-k2", "schedule.csv")) == results["n"][0] - 1
    assert list(table(folder, "reliability")["Items"]) == [12, 4, 4, 4]


def test_a_reversed_item_is_quoted_as_it_was_answered(demo):
    profile = cell_file(demo[0], "minmax-kmeans_spss-k3", "profile.csv").filter(
        regex="column|answer|cluster"
    )
    shares = profile.set_index(["column", "answer"])
    keen = shares.loc["enjoy_1", "Strongly agree"].idxmax()
    # enjoy_4 is "School bores me": the keenest disagree with it, and score high on it.
    assert shares.loc[("enjoy_4", "Strongly disagree"), keen] > 0.2
    assert shares.loc[("enjoy_4", "Strongly agree"), keen] < 0.05
    assert profile.query("column == 'enjoy_4' and answer.isna()")[keen].item() > 3.5


def test_the_recipe_matches_r_on_wiki4he(gridrun, tmp_path, data_dir, reference_dir):
    done = gridrun(
        "experiment=beliefs",
        f"dataset={data_dir / 'surveys' / 'wiki4HE.csv'}",
        "dataset.na=?",
        "dataset.features=[PU*,PEU*,ENJ*,Qu*,Vis*,Im*,SA*,Use?,Pf*,JR*,BI*,Inc*,Exp*]",
        "dataset.scales.Qu=Qu*",
        "profile.names=all_items",
        *("out=out", "report=false", "cache=false"),
    )
    out, cell = tmp_path / "out", "anova-kmeans_spss-k3"
    labels, anova, alpha, runs, centres = (
        pd.read_csv(reference_dir / f"wiki_{name}.csv", index_col=0)
        for name in ("labels", "anova", "alpha", "kmeans_runs", "kmeans_centres")
    )
    for name, run in [("minmax-kmeans_spss-k3", "all43"), (cell, "kept20")]:
        found = cell_file(out, name, "labels.csv").dropna()
        assert list(found["row"]) == list(labels.index)
        assert adjusted_rand(found["cluster"], labels[run]) == 1
    assert_allclose(found["distance"], labels["kept20_distance"], rtol=1e-9)
    assert_allclose(table(out, "anova", cell)["F"], anova["F"], rtol=1e-9)
    assert list(table(out, "anova", cell)["Kept"] == "yes") == list(anova["kept"])
    assert_allclose(table(out, "reliability")["Alpha"], alpha["alpha"][["all", "Qu"]], rtol=1e-9)
    # Our clusters are numbered by size: R's first, third and second.
    assert list(table(out, "clusters", cell)["Name"]) == ["hybrid", "undecided", "hybrid"]
    profile = cell_file(out, cell, "profile.csv").query("statistic == 'mean'").set_index("column")
    kept = centres.loc["kept20"].set_index("item")[["raw_1", "raw_3", "raw_2"]]
    assert_allclose(profile.loc[kept.index].filter(like="cluster_"), kept, rtol=1e-9)
    between = table(out, "centre_distances", cell).iloc[:, 1:4].to_numpy()[np.triu_indices(3, 1)]
    expected = runs.loc["kept20", ["distance_1_3", "distance_1_2", "distance_2_3"]]
    assert_allclose(between, expected.astype(float), rtol=1e-9)
    agreement = runs.loc["kept20", "ari_with_all43"]
    assert f"index {agreement:.3f}" in table(out, "solutions", cell)["notes"][0]
    results = pd.read_csv(out / "results.csv").query("algo == 'agglomerative'")
    assert set(results["jump_k"]) == {2}
    assert results["order_agreement"].max() < 0.6
    assert "Qu4 runs against" in said(done)


@pytest.mark.parametrize("shuffled", [False, True])
def test_planted_groups_are_found_and_their_shuffle_is_not(gridrun, tmp_path, likert, shuffled):
    frame, _ = likert(0, groups=4)
    rng = np.random.default_rng(0)
    (frame.apply(rng.permutation) if shuffled else frame).to_csv(tmp_path / "s.csv", index=False)
    arguments = ["dataset=s.csv", "algo=kmeans,agglomerative", "k=2,3,4,5,6", "report=false"]
    arguments += [] if shuffled else ["stability.resamples=20"]
    printed, out = said(gridrun("-m", *arguments, "out=out", "cache=false")), tmp_path / "out"
    assert ("There is no evidence of clusters" in printed) == shuffled
    if not shuffled:
        assert table(out, "tree", "agglomerative-k6*")["Parent"].nunique() == 5
        assert table(out, "verdict").loc[0, ["Evidence", "k"]].tolist() == ["separated groups", 4]
        assert list(table(out, "clusters", "kmeans-k4*")["Stability"]) == ["stable"] * 4
        assert pd.read_csv(out / "results.csv").query("k == 6")["jaccard_min"].max() < 0.75


def test_a_large_sweep_with_awkward_cells_is_tabled(gridrun, tmp_path):
    done = gridrun(
        "-m",
        "algo=kmeans_spss,agglomerative,hdbscan",
        "algo.linkage=single",
        "algo.max_iter=1",
        "selection=none,info_gain",
        "selection.max_features=5",
        "k=2,3,4,20",
        *("out=out", "report=false", "cache=false"),
    )
    out = tmp_path / "out"
    assert "had not converged" in said(done)
    finished = (pd.read_csv(out / "results.csv")["status"] == "ok").sum()
    assert 12 < len(table(out, "agreement_by_cell")) <= finished
    assert table(out, "agreement")["Cells"].sum() == len(table(out, "agreement_by_cell"))
