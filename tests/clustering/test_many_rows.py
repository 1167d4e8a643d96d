import numpy as np
import pandas as pd
import pytest

from gridrun.clustering import runs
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


def test_a_long_tree_says_how_far_it_has_come(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    token = progress.listener.set((said := []).append)
    Agglomerative().fit(np.random.default_rng(0).normal(size=(3000, 20)))
    progress.listener.reset(token)
    assert said[0].startswith("Growing the tree: 8%, about ")
