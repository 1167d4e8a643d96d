import numpy as np
import pytest
from group_cases import FAINT_GROUPS, GROUPS, NO_GROUPS, framed
from simulations import continuum, groups

import gridrun
from gridrun.clustering.enumeration import classes_by_fit
from gridrun.clustering.evidence import weigh_evidence
from gridrun.preprocessing.group_counts import CodedAnswers


def evidence(frame):
    return weigh_evidence(CodedAnswers(frame), dict.fromkeys(frame, 1.0))


def recommended(frame, *overrides, **keywords):
    """Return the recommended lines of a sweep, and what its verdict says."""
    done = gridrun.sweep(*overrides, dataset=frame, report=False, jobs=1, **keywords)
    said = (done.path / "tables/verdict.md").read_text("utf-8")
    return done.results[done.results["recommended"]], said


@pytest.mark.parametrize("name", NO_GROUPS)
def test_no_continuum_is_called_separated(name):
    verdicts = {evidence(NO_GROUPS[name](np.random.default_rng(s))).verdict for s in range(3)}
    assert verdicts == {"none" if name.startswith("noise") else "structure"}


def test_planted_groups_are_separated_at_their_k():
    right = []
    for k, make in GROUPS.values():
        found = (evidence(make(np.random.default_rng(seed))) for seed in range(4))
        right += [own.verdict == "separated" and own.best().k == k for own in found]
    assert np.mean(right) >= 0.95


@pytest.mark.parametrize("seed", range(10))
def test_a_small_group_is_never_no_evidence(seed):
    assert evidence(FAINT_GROUPS["a group of 2%"][1](np.random.default_rng(seed))).verdict != "none"


@pytest.mark.parametrize("name", ["3 groups, with sex in two columns", "4 classes, nominal items"])
def test_the_columns_order_and_names_change_no_figure(name):
    rng = np.random.default_rng(0)
    frame = GROUPS[name][1](rng)
    assert evidence(
        frame[rng.permutation(frame.columns)].set_axis(frame.columns, axis=1)
    ) == evidence(frame)


def test_four_levels_get_four_clusters_although_the_silhouette_likes_two(project):
    frame = framed(groups(np.random.default_rng(0), 600, 20, 4, 6, ordered=True)[0])
    done = gridrun.sweep(dataset=frame, algo=["kmeans", "birch"], k=range(2, 7), jobs=1)
    results = done.results
    assert results["k"][results["silhouette_gower"].idxmax()] == 2
    [chosen] = results[results["recommended"]].itertuples()
    assert (chosen.k, chosen.evidence) == (4, "separated")
    assert chosen.silhouette_gower == results["silhouette_gower"][results["k"] == 4].max()
    assert "gives 4 clusters" in (done.path / "report.html").read_text("utf-8")
    chosen, said = recommended(frame, k=[2, 3])
    assert "points to 4: try k=4" in said


def test_criteria_that_disagree_are_named(project):
    frame = framed(groups(np.random.default_rng(0), 120, 30, 3, 5)[0])
    chosen, said = recommended(frame, algo="lca", k=range(1, 5))
    assert chosen["k"].tolist() == [3]
    assert "disagree: the lowest BIC for latent class analysis points to 1" in said


@pytest.mark.parametrize("loading", [0, 0.7])
def test_with_no_groups_any_k_is_a_convenience(project, loading):
    _, said = recommended(framed(continuum(np.random.default_rng(0), 400, 10, loading)), k=[2, 3])
    assert "any k is a convenience" in said


def test_a_split_of_a_few_outliers_is_never_recommended(project):
    points = np.random.default_rng(0).normal(size=(400, 4))
    points[:3] += 12
    points[3:200, 0] += 2
    frame, options = framed(points), {"algo": "agglomerative", "k": [2, 3]}
    chosen, _ = recommended(frame, "algo.linkage=single,ward", **options)
    assert chosen[["algo.linkage", "k"]].to_numpy().tolist() == [["ward", 3]]
    chosen, said = recommended(frame, "algo.linkage=single", **options)
    assert chosen.empty
    assert "No cell is recommended" in said


def test_the_elbow_gives_way_to_a_small_or_blurred_class():
    fits = {k: {"bic": bic} for k, bic in enumerate([1000, 800, 650, 550, 540], 1)}
    assert classes_by_fit(fits) == (4, "elbow")
    fits[4]["smallest_share"] = 0.02
    assert classes_by_fit(fits) == (3, "elbow")
    fits[3]["entropy"] = 0.5
    assert classes_by_fit(fits) == (2, "elbow")
