import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from gridrun.clustering import runs
from gridrun.clustering.algorithms import birch, kmeans
from gridrun.clustering.algorithms.kmedoids import KMedoids
from gridrun.clustering.algorithms.kmodes import KModes
from gridrun.clustering.hierarchy import Agglomerative
from gridrun.clustering.silhouette import sampled_silhouettes, silhouettes
from gridrun.clustering.study import ClusteringStudy
from gridrun.core import progress
from gridrun.data.table import Table


@pytest.mark.parametrize("is_weighted", [False, True])
def test_sampled_silhouettes_lie_within_their_errors_of_the_exact(is_weighted):
    errors = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        group = rng.choice(3, 2000, p=[0.7, 0.28, 0.02])
        points = rng.normal(size=(2000, 6)) + 2 * np.eye(6)[group]
        labelings = [group, np.where(rng.random(2000) < 0.1, -1, group > 0)]
        weights = rng.gamma(2, 1 + group) if is_weighted else None
        found, exact = (
            sampled_silhouettes(points, labelings, weights),
            silhouettes(points, labelings, weights=weights),
        )
        assert sampled_silhouettes(points, labelings[1:], weights) == found[1:]
        assert all(0 < se <= 0.002 for _, se in found)
        errors += [(mean - true) / se for (mean, se), true in zip(found, exact, strict=True)]
    assert np.abs(errors).max() < 3.5
    assert 0.4 < np.std(errors) < 1.6


def test_many_rows_are_sampled_unless_the_exact_is_asked_for(cell, likert, monkeypatch):
    frame = pd.DataFrame(likert(0, rows=900, groups=3)[0])
    monkeypatch.setattr(runs, "MOST_ROWS_EXACT", 800)
    study = ClusteringStudy(Table(frame, tuple(frame)))
    sampled, exact = (
        study.finish(study.fit(cell(options={"silhouette": own}))).rows[0]
        for own in ("auto", "exact")
    )
    assert "silhouette_se" not in exact
    assert 0 < abs(sampled["silhouette"] - exact["silhouette"]) < 4 * sampled["silhouette_se"]


@pytest.mark.parametrize(
    ("estimator", "start"),
    [
        (Agglomerative(), "Growing the tree: 8%, about "),
        (Agglomerative(linkage="average"), "Distances for the tree: "),
        (KMedoids(random_state=0), "K-medoids: 20%, about "),
    ],
)
def test_a_quadratic_step_says_how_far_it_has_come(estimator, start, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    token = progress.listener.set((said := []).append)
    estimator.fit(np.random.default_rng(0).normal(size=(3000, 20)))
    progress.listener.reset(token)
    assert any(line.startswith(start) for line in said)


def sorted_groups(seed, rows=3000):
    """Answers in order of their group, as a file that is sorted by country has them."""
    rng = np.random.default_rng(seed)
    group = np.sort(rng.choice(3, rows, p=[0.6, 0.3, 0.1]))
    latent = rng.normal(size=(3, 24))[group] + rng.normal(size=(rows, 24))
    return np.digitize(latent, [-1, 0, 1]).astype(float), group


@pytest.mark.parametrize("seed", range(3))
def test_birch_takes_a_sample_once_it_has_too_many_subclusters(seed, monkeypatch):
    answers, group = sorted_groups(seed)
    whole = birch.Birch(3).fit(answers)
    monkeypatch.setattr(birch, "MOST_SUBCLUSTERS", 500)
    sampled = birch.Birch(3).fit(answers)
    assert len(sampled.subcluster_centers_) <= 500 < len(whole.subcluster_centers_)
    assert sampled.notes_ and not whole.notes_
    assert adjusted_rand_score(group, sampled.labels_) >= adjusted_rand_score(group, whole.labels_)
    # A threshold of the user's is followed to the end.
    asked = birch.Birch(3, threshold=whole.threshold_).fit(answers)
    assert np.array_equal(asked.labels_, whole.labels_)


def test_kmodes_finds_nearly_as_good_modes_from_a_sample(monkeypatch):
    answers, _ = sorted_groups(0)
    whole = KModes(3, random_state=0).fit(answers)
    monkeypatch.setattr(kmeans, "SAMPLE_ROWS", 400)
    assert KModes(3, random_state=0).fit(answers).cost_ <= 1.005 * whole.cost_


def test_a_study_that_has_released_its_memory_gives_the_same_result(cell, likert):
    frame = pd.DataFrame(likert(0, rows=200, groups=3)[0])
    study = ClusteringStudy(Table(frame, tuple(frame)))
    first = study.fit(cell())
    rows, space = study.finish(first).rows, weakref.ref(first.space)
    del first
    study.release()
    gc.collect()
    assert space() is None
    assert study.finish(study.fit(cell())).rows == rows
