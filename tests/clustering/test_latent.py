import numpy as np
import pandas as pd
import pytest
from erce_classes import ITEMS, grade_six
from estimators import check_conventions
from group_cases import framed, nominal_classes
from simulations import groups
from sklearn.mixture import GaussianMixture

import gridrun
from gridrun.clustering.latent import search
from gridrun.clustering.latent.estimators import LatentClasses, LatentProfiles
from gridrun.clustering.likelihood import model_fit

SCALES = ["INTMAT", "INSTMOT", "MATHEFF", "ANXMAT", "SCMAT"]


@pytest.fixture(scope="module")
def costa_rica(data_dir):
    pupils, _ = grade_six(data_dir)
    return pupils[pupils["COUNTRY"] == "CRI"]


@pytest.fixture(scope="module")
def attitudes(data_dir):
    return pd.read_csv(data_dir / "assessments/pisa2003_nld.csv")[SCALES].dropna()


def sweep(frame, *overrides, **keywords):
    return gridrun.sweep(*overrides, dataset=frame, **{"report": False, "jobs": 1} | keywords)


def cell_file(done, name, at=0):
    return pd.read_csv(done.path / "cells" / done.results["cell"][at] / name)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [LatentClasses, LatentProfiles])
def test_scikit_learns_conventions(kind):
    excused = {"check_clustering": "deciles have no order"} if kind is LatentClasses else {}
    check_conventions(kind(n_init=2, max_iter=20), "on 9 rows many fits are equal", **excused)


@pytest.mark.parametrize("seed", range(10))
def test_every_seed_reaches_polcas_and_mclusts_likelihoods(
    costa_rica, attitudes, reference_dir, seed
):
    for line in pd.read_csv(reference_dir / "lca_fit.csv").itertuples():
        model = LatentClasses(line.k, random_state=seed).fit(costa_rica[ITEMS])
        assert model.score_samples(costa_rica[ITEMS]).sum() == pytest.approx(line.loglik, abs=0.01)
        np.testing.assert_allclose(model.weights_, np.array(line.shares.split(), float), atol=1e-3)
        assigned = np.array(line.assigned.split(), int)
        np.testing.assert_allclose(np.bincount(model.labels_), assigned, atol=3)
    for line in pd.read_csv(reference_dir / "lpa_fit.csv").itertuples():
        variances = {"EEI": "equal", "VVI": "varying"}[line.model]
        model = LatentProfiles(line.k, variances=variances, random_state=seed).fit(attitudes)
        assert model.bic(attitudes) == pytest.approx(line.bic, abs=0.02)
        assert model.n_parameters_ == line.parameters


def test_a_sweep_gives_polcas_table_and_stepmixs_bch(costa_rica, reference_dir, project):
    frame = costa_rica[[*ITEMS, "VD3AO1", "MS3PP1"]].reset_index(drop=True)
    done = sweep(frame, "dataset.describe=[VD3AO1,MS3PP1]", algo="lca", k=range(1, 7))
    expected = pd.read_csv(reference_dir / "lca_fit.csv")
    for column, within in {
        "n": 0,
        "loglik": 0.01,
        "parameters": 0,
        "aic": 0.02,
        "bic": 0.02,
        "abic": 0.02,
        "entropy": 1e-3,
    }.items():
        np.testing.assert_allclose(done.results[column], expected[column], atol=within, rtol=0)
    assert done.results["k"][done.results["recommended"]].tolist() == [3]
    assert "BIC falls at every k tried" in (done.path / "tables/verdict.md").read_text("utf-8")
    found = cell_file(done, "classes.csv", 2).set_index(["column", "cluster", "measure"])["value"]
    chances = pd.read_csv(reference_dir / "lca_k3.csv", index_col=[0, 1])
    np.testing.assert_allclose(found.unstack().loc[chances.index], chances, atol=1e-3)
    outcomes = cell_file(done, "outcomes.csv", 2).set_index(["column", "cluster"])["estimate"]
    for line in pd.read_csv(reference_dir / "lca_bch_k3.csv").to_dict("records"):
        cluster = str(line["class"])
        assert outcomes[line["outcome"], cluster] == pytest.approx(line["bch_mean"], abs=1e-3)
        assert outcomes["(share)", cluster] == pytest.approx(line["share"], abs=1e-3)


def test_weighted_classes_are_stepmixs(costa_rica, reference_dir, project):
    frame = costa_rica[[*ITEMS, "WT"]].reset_index(drop=True)
    done = sweep(frame, "dataset.design.weight=WT", algo="lca", k=3)
    expected = pd.read_csv(reference_dir / "lca_weighted_k3.csv")
    assert done.results["loglik"][0] == pytest.approx(expected["value"][0], abs=0.01)
    found = cell_file(done, "classes.csv").set_index(["column", "cluster", "measure"])["value"]
    chances = expected.dropna().set_index(["what", "class", "answer"])["value"]
    np.testing.assert_allclose(found.loc[chances.index], chances, atol=1e-3)


def test_profiles_are_mclusts(attitudes, reference_dir):
    expected = pd.read_csv(reference_dir / "lpa_k3.csv", index_col="model")
    for name, variances in {"EEI": "equal", "VVI": "varying"}.items():
        model, own = (
            LatentProfiles(variances=variances, random_state=0).fit(attitudes),
            expected.loc[name],
        )
        np.testing.assert_allclose(model.means_.ravel(), own["mean"], atol=1e-3)
        np.testing.assert_allclose(model.variances_.ravel(), own["variance"], atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_varying_profiles_and_their_statistics_are_scikit_learns_mixture(seed):
    rng = np.random.default_rng(seed)
    points = (rng.normal(size=(400, 3)) + 3 * rng.integers(2, size=(400, 1))) * [1, 50, 0.01]
    ours = LatentProfiles(2, variances="varying", random_state=0).fit(points)
    theirs = GaussianMixture(2, covariance_type="diag", reg_covar=0, tol=1e-12, random_state=0)
    found, expected = (
        model_fit(own, points, None).statistics for own in (ours, theirs.fit(points))
    )
    assert found == pytest.approx(expected, rel=1e-5)
    assert (found["aic"], found["bic"]) == pytest.approx((theirs.aic(points), theirs.bic(points)))


@pytest.mark.parametrize("kind", [LatentClasses, LatentProfiles])
def test_whole_weights_are_repeated_rows_in_any_order(kind):
    rng = np.random.default_rng(0)
    frame = framed(groups(rng, 300, 6, 3, 4)[0]).mask(rng.random((300, 6)) < 0.1)
    copies = rng.integers(0, 4, 300)
    weighted = kind(n_init=8, random_state=0).fit(frame, sample_weight=copies)
    repeated = kind(n_init=8, random_state=0).fit(
        frame.loc[rng.permutation(frame.index.repeat(copies))]
    )
    np.testing.assert_allclose(weighted.probabilities_, repeated.predict_proba(frame), atol=1e-4)


def test_the_search_beats_single_starts_where_few_find_the_best():
    frame = framed(groups(np.random.default_rng(1), 700, 10, 6, 3.5)[0])
    found = [LatentClasses(6, random_state=seed).fit(frame) for seed in range(4)]
    best = max(model.score(frame) for model in found)
    assert [model.score(frame) for model in found] == pytest.approx([best] * 4, abs=1e-5)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "MOST_SHAKES", 0)
        singles = np.array(
            [LatentClasses(6, 1, random_state=s).fit(frame).score(frame) for s in range(40)]
        )
    assert singles.max() < best + 1e-5
    assert (singles > best - 1e-5).mean() <= 0.1


def test_many_rows_are_searched_on_a_sample_and_fitted_whole(monkeypatch):
    frame = nominal_classes(np.random.default_rng(0), 1500, 10, 3)
    whole = LatentClasses(n_init=16, random_state=0).fit(frame)
    monkeypatch.setattr(search, "SAMPLE_ROWS", 300)
    sampled = LatentClasses(n_init=16, random_state=0).fit(frame)
    assert sampled.score(frame) == pytest.approx(whole.score(frame), abs=1e-8)


@pytest.mark.parametrize("algo", ["lca", "lpa"])
def test_gaps_are_kept_and_predict_is_exact(algo, project):
    rng = np.random.default_rng(0)
    frame = framed(groups(rng, 400, 8, 3, 6)[0]).assign(sex=rng.choice(["F", "M"], 400))
    frame = frame.mask(rng.random(frame.shape) < 0.2)
    named = "dataset.features=['*']"
    done = sweep(frame, named, algo=[algo, "kmeans"], k=3)
    rows = done.results.set_index("algo")
    assert rows["n"][algo] == 400 > rows["n"]["kmeans"]
    assert rows["evidence"].nunique() == 1
    columns, cell = ["cluster", "p1", "p2", "p3"], rows["cell"][algo]
    labels = done.labels(cell)[columns].astype(float)
    np.testing.assert_allclose(done.predict(cell, frame)[columns].astype(float), labels, atol=1e-9)
    assert (labels[columns[1:]].to_numpy().argmax(axis=1) + 1 == labels["cluster"]).all()
    limited = sweep(frame, named, "dataset.missing.max_row_share=0.1", algo=algo, k=3)
    assert limited.results["n"][0] == rows["n"]["kmeans"]


def test_a_collapsed_or_unsettled_model_is_never_recommended(project):
    rng = np.random.default_rng(0)
    heaped = framed(np.where(rng.random((300, 1)) < 0.5, 0, rng.normal(9, 1, (300, 3))))
    results = sweep(heaped, "algo.variances=varying", algo="lpa", k=[1, 2]).results
    assert results["recommended"].tolist() == [True, False]
    assert "collapsed onto one value" in results["reason"][1]
    three_items = framed(rng.random((500, 3)) < rng.choice([0.1, 0.9], (500, 1)))
    assert not sweep(three_items, algo="lca", k=3).results["recommended"].any()


def test_users_mixtures_give_the_same_statistics_and_auto_follows_bic(project):
    project(
        "conf/algo/mine.yaml",
        "_target_: sklearn.mixture.GaussianMixture\nn_components: ${k}\nrandom_state: 0",
    )
    rng = np.random.default_rng(0)
    frame = framed(rng.normal(size=(900, 3)) + 9 * np.eye(3)[rng.integers(3, size=900)])
    done = sweep(frame, algo=["mine", "gmm", "lpa", "kmeans"], k=[1, "auto"])
    results = done.results.set_index(["k", "algo"])
    assert (results.loc["auto", "clusters"] == 3).all()
    assert results.loc["auto", "parameters"].dropna().to_dict() == {
        "gmm": 20,
        "lpa": 14,
        "mine": 29,
    }
    assert results.loc["1", "status"].to_dict() == {
        "gmm": "ok",
        "kmeans": "skipped",
        "lpa": "ok",
        "mine": "ok",
    }
    assert "p3" in done.labels(results.loc[("auto", "mine"), "cell"])
    assert len(done.tables["fit"]) == 6


def test_bch_undoes_the_blur_and_its_intervals_hold(project):
    """Classes that overlap differ by 10 in an outcome, which those assigned to them understate."""
    covered, gaps = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        small, age = rng.random(1500) < 0.35, rng.normal(size=1500)
        frame = framed(rng.random((1500, 6)) < np.where(small, 0.75, 0.25)[:, None])
        frame = frame.assign(score=10 * small + 3 * age + rng.normal(0, 8, 1500), age=age)
        done = sweep(frame, "dataset.describe=score", "dataset.adjust=age", algo="lca", k=2)
        [outcome] = done.details(done.results["cell"][0])["outcomes"]["columns"]
        pairs = outcome["pairs"][0], outcome["adjusted"][0]
        covered += [pair["low"] < -10 < pair["high"] for pair in pairs]
        by_label = frame["score"].groupby(done.labels(done.results["cell"][0])["cluster"]).mean()
        gaps.append([*(pair["difference"] for pair in pairs), by_label[1] - by_label[2]])
    corrected, adjusted, blurred = np.mean(gaps, axis=0)
    assert (corrected, adjusted) == pytest.approx((-10, -10), abs=0.5)
    assert blurred > -8.7
    assert np.mean(covered) >= 0.85


def test_a_rare_answer_is_not_given_away_by_the_classes(project):
    frame = nominal_classes(np.random.default_rng(0), 300, 8, 2)
    frame["harm"] = np.where(np.arange(300) < 2, "yes-harm", "no")
    done = sweep(frame, algo="lca", k=[1, 2], report=True)
    table = done.tables[f"{done.results['cell'][1]}/classes"]
    assert table[table["Column"] == "harm"].iloc[:, 2:].isna().all(axis=None)
    assert "yes-harm" not in (done.path / "report.html").read_text("utf-8")
    assert {path.stem for path in done.path.glob("figures/**/*.svg")} >= {"fit", "classes"}
