"""The beliefs study's steps on wiki4HE, against R and PSPP."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from typed_results import plain

from gridrun.clustering.algorithms.quick_cluster import KMeansSPSS, starting_cases
from gridrun.clustering.compare import adjusted_rand
from gridrun.clustering.describe.scales import Ratings
from gridrun.clustering.describe.schedule import Schedule
from gridrun.clustering.hierarchy import cut_tree, jump_ratios, linkage_of
from gridrun.clustering.indices import cluster_means
from gridrun.preprocessing.group_counts import CodedAnswers
from gridrun.preprocessing.selection import Anova


@pytest.fixture(scope="module")
def expected(reference_dir):
    return lambda name, **options: pd.read_csv(reference_dir / f"wiki_{name}.csv", **options)


@pytest.fixture(scope="module")
def answers(data_dir):
    frame = pd.read_csv(data_dir / "surveys" / "wiki4HE.csv", sep=";", na_values="?")
    return frame.loc[:, "PU1":].dropna().astype(float)


@pytest.fixture(scope="module")
def untied(answers):
    i, j = np.indices(answers.shape) + 1
    shift = (i * i * j + 7919 * i * j * j) % 10007 / 10007 * 1e-4
    return linkage_of((answers.to_numpy() - 1) / 4 + shift)


def test_alpha_and_the_item_against_its_scale(answers, expected):
    scales = answers.columns.groupby(answers.columns.str.rstrip("0123456789"))
    found = plain(Ratings(CodedAnswers(answers), list(answers), scales).reliability)["scales"]
    alpha = expected("alpha", index_col="scale").rename({"all": "All items"})
    table = pd.DataFrame(found).fillna({"scale": "All items"}).set_index("scale").loc[alpha.index]
    assert_array_equal(table["items"], alpha["items"])
    assert_allclose(table[["alpha", "mean"]], alpha[["alpha", "mean_raw_units"]], 0, 1e-12)
    (against,) = table["against"].sum()
    assert against["item"] == "Qu4"
    assert against["alpha"] == pytest.approx(alpha.loc["Qu", "alpha_qu4_reversed"], abs=1e-12)
    flipped = CodedAnswers(answers.assign(Qu4=6 - answers["Qu4"]))
    found = pd.DataFrame(plain(Ratings(flipped, list(answers), scales).reliability)["scales"])
    found = found.fillna({"scale": "All items"}).set_index("scale").loc[alpha.index]
    assert_allclose(found["alpha"], alpha["alpha_qu4_reversed"], 0, 1e-12)


def test_ward_schedule_jump_and_members(untied, expected):
    schedule = expected("ward_schedule").query("input == 'untied'").drop(columns="input")
    found = Schedule(untied, ward=True).table.tail(12)
    assert list(found) == list(schedule)
    assert_allclose(found, schedule, rtol=1e-9)
    by_k = expected("ward_k").query("input == 'untied'")
    assert_allclose([jump_ratios(untied)[k] for k in by_k["k"]], by_k["ratio"], rtol=1e-9)
    for k, sizes in zip(by_k["k"], by_k["sizes"], strict=True):
        assert " ".join(map(str, np.bincount(cut_tree(untied, k)))) == sizes
    for k in (2, 3, 4):
        assert_array_equal(cut_tree(untied, k) + 1, expected("labels")[f"ward_untied_{k}"])


@pytest.mark.parametrize(
    "name", ["all43", "kept20", "all43_3_iterations", "all43_ward_start", "kept20_warm_start"]
)
def test_quick_cluster(name, answers, untied, expected):
    run, labels = expected("kmeans_runs", index_col="run").loc[name], expected("labels")
    centres = expected("kmeans_centres", index_col="item").query("run == @name")
    raw = answers[centres.index]
    points = (raw.to_numpy() - 1) / 4
    start = {"all43_ward_start": cut_tree(untied, 3), "kept20_warm_start": labels["all43"] - 1}
    if name in start:
        init = cluster_means(points, np.asarray(start[name]))
    else:
        init = "spss"
        assert " ".join(map(str, starting_cases(points, 3) + 1)) == run["starting_cases"]
    fitted = KMeansSPSS(3, init, max_iter=3 if "3_iter" in name else 10).fit(points)
    assert_array_equal(fitted.labels_ + 1, labels[name])
    assert_array_equal(fitted.predict(points), fitted.labels_)
    assert (fitted.n_iter_, fitted.converged_) == (run["iterations"], run["converged"])
    assert bool(fitted.notes_) != run["converged"]
    agreement = adjusted_rand(fitted.labels_, labels["all43"])
    assert agreement == pytest.approx(run["ari_with_all43"], abs=1e-9)

    means, coded = cluster_means(points, fitted.labels_), CodedAnswers(raw)
    tally = coded.counts_by(fitted.labels_)
    assert_allclose(means.T, centres.filter(like="rescaled"), 0, 1e-12)
    assert_allclose(tally.means.T, centres.filter(like="raw"), 0, 1e-12)
    assert_allclose(pdist(means), run.filter(like="distance").astype(float), 0, 1e-9)
    assert tally.within.sum() == pytest.approx(run["within_ss"], abs=1e-9)
    rating, names = Ratings(coded, list(raw), {}).rate(
        tally, np.ones(raw.shape[1], bool), "all_items"
    )
    assert " ".join(names) == run["names"]
    assert " ".join(f"{x:.6f}" for x in rating.mean_answer) == run["mean_answer"]
    if name in ("all43", "kept20"):
        assert adjusted_rand(fitted.labels_, expected("pspp")[name]) == 1
    if name == "kept20":
        distances = np.linalg.norm(points - means[fitted.labels_], axis=1)
        assert_allclose(distances, labels["kept20_distance"], 0, 1e-12)


def test_anova_and_its_selection(answers, expected):
    anova, labels = expected("anova"), expected("labels")["all43"].to_numpy() - 1
    found = CodedAnswers(answers).counts_by(labels).anova()
    for column in ("cluster_ms", "cluster_df", "error_ms", "error_df", "F"):
        assert_allclose(found[column.lower()], anova[column], rtol=1e-9)
    assert_allclose(found["p"], anova["p"], rtol=1e-6)
    assert_array_equal(Anova().fit(answers, labels).get_support(), anova["kept"])
