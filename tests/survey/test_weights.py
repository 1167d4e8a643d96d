"""Whole-number weights give what repeating the rows gives, and equal weights change nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from gridrun.classification.study import ClassificationStudy
from gridrun.clustering.describe.stability import resampled_rows
from gridrun.clustering.study import ClusteringStudy
from gridrun.config.options import Options
from gridrun.core.arrays import quantiles
from gridrun.core.privacy import privacy_of
from gridrun.core.result import Note
from gridrun.data.design import SampleDesign
from gridrun.data.table import Table, Target
from gridrun.run.plan import make_plan

INDICES = ["davies_bouldin", "silhouette", "calinski_harabasz", "silhouette_gower"]
REPRESENTATIONS = ["minmax", "zscore", "onehot", "pca", "mca", "text"]
REPRESENTATIONS += ["gower_numeric", "gower_nominal"]
CLUSTERINGS = [
    *(f"preprocessing={name}" for name in REPRESENTATIONS),
    *(f"algo={name}" for name in ("birch", "kmodes")),
    *(f"algo=agglomerative algo.linkage={name}" for name in ("ward", "complete", "single")),
    *(f"algo=gmm algo.covariance_type={name}" for name in ("diag", "spherical", "tied", "full")),
    "algo=agglomerative algo.linkage=complete preprocessing=gower_distance",
    "k=auto",
]


def cell_of(words):
    return make_plan(words.split(), Options()).cells[0]


def pupils(seed, rows=150):
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=rows)
    items = (rng.uniform(1, 5, (3, 10))[group] + rng.normal(size=(rows, 10))).round().clip(1, 5)
    frame = pd.DataFrame(items).add_prefix("q").assign(hours=rng.gamma(2 + group).round(3))
    frame["school"] = pd.Categorical(np.where(rng.random(rows) < 0.2 + group / 4, "town", "farm"))
    features = tuple(frame)
    frame = frame.mask(rng.random(frame.shape) < 0.01)
    frame["score"] = rng.normal(500 + 30 * group, 40).round(1)
    table = Table(frame, features, describe=("score",), target=Target("score", quantile=0.7))
    return table, rng.integers(1, 4, rows)


def weighted(table, weights):
    return replace(table, design=SampleDesign(np.asarray(weights, dtype=float)))


def clustered(table, cell, smallest_group=1):
    study = ClusteringStudy(table)
    # Small counts are hidden by rows, of which the repeated table has more.
    with privacy_of(smallest_group):
        return study.finish(study.fit(cell))


def descriptions(details):
    alpha = details.reliability.scales[0]
    profile = dict(zip(details.profile.columns, details.profile.values, strict=True))
    effects = sorted(details.profile.effect)
    return np.r_[
        alpha.alpha, alpha.mean, details.shares, effects, np.ravel(sorted(profile.values()))
    ]


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("options", CLUSTERINGS)
def test_a_clustering_on_weights_is_that_of_repeated_rows(options, seed):
    (table, copies), cell = pupils(seed), cell_of(options)
    rows = np.repeat(table.frame.index, copies)
    # The scale of the weights is of no account.
    found, expected = (
        clustered(weighted(table, 2.5 * copies), cell),
        clustered(table.take(rows), cell),
    )
    assert [found.rows[0][name] for name in INDICES] == pytest.approx(
        [expected.rows[0][name] for name in INDICES], rel=1e-6
    )
    assert found.details.notes == expected.details.notes
    if min(found.details.sizes) >= 5:
        labels = [
            own.files["labels.csv"]["cluster"].fillna(-1).to_numpy() for own in (found, expected)
        ]
        assert list(labels[0][rows]) == list(labels[1])
        np.testing.assert_allclose(
            descriptions(found.details), descriptions(expected.details), rtol=1e-7
        )


@pytest.mark.parametrize("options", ["algo=kmeans", "algo=birch", "algo=kmedoids selection=anova"])
def test_equal_weights_change_nothing(options):
    table, cell = pupils(2)[0], cell_of(options)
    found, expected = clustered(weighted(table, np.full(150, 41.7)), cell), clustered(table, cell)
    assert (found.rows, found.details.notes) == (expected.rows, expected.details.notes)
    assert found.files["labels.csv"].equals(expected.files["labels.csv"])
    np.testing.assert_allclose(descriptions(found.details), descriptions(expected.details))


def test_fractional_weights_give_each_cell_the_same_silhouette_in_any_company():
    table = weighted(pupils(3, 700)[0], np.random.default_rng(0).lognormal(size=700))
    study, cells = ClusteringStudy(table), [cell_of(f"k={k}") for k in (2, 3, 4, 5)]
    study.share(fits := [study.fit(cell) for cell in cells])
    assert [study.finish(fit).rows for fit in fits] == [clustered(table, own).rows for own in cells]


@pytest.mark.parametrize(
    "options", ["algo=kmedoids", "algo=kmeans_spss", "algo=agglomerative algo.linkage=average"]
)
def test_a_step_that_takes_no_weights_says_so_and_is_described_with_them(options):
    (table, copies), cell = pupils(4), cell_of(options)
    table = table.take(np.flatnonzero(table.frame.notna().all(axis=1)))
    result = clustered(weighted(table, copies := copies[: len(table.frame)]), cell)
    assert Note("unweighted", [cell.algo.name]) in result.details.notes
    labels = result.files["labels.csv"]["cluster"].to_numpy(int)
    assert result.details.shares == pytest.approx(np.bincount(labels, copies)[1:] / copies.sum())


def test_a_users_estimator_gets_the_weights():
    table, copies = pupils(5)
    cell = cell_of("algo._target_=sklearn.cluster.KMeans")
    fit = ClusteringStudy(weighted(table, copies)).fit(cell)
    assert fit.unweighted == ()
    first = fit.labels == 0
    centre = np.average(fit.space.points[first], axis=0, weights=fit.space.weights[first])
    assert fit.estimators["algo"].cluster_centers_[fit.own_numbers[0]] == pytest.approx(centre)


def test_suppression_counts_rows_and_never_weights():
    table, _ = pupils(6, 60)
    table.frame.loc[:2, list(table.features[:11])] = 60.0
    for heavy in (1000, 0.001):
        weights = np.where(table.frame.index < 3, heavy, 1)
        details = clustered(
            weighted(table, weights),
            cell_of("algo=agglomerative algo.linkage=single k=2"),
            smallest_group=5,
        ).details
        assert details.sizes[1] == 3
        assert len(details.outcomes.shares) == 1
        assert np.isnan([values[1] for values in details.profile.values]).all()
        assert np.isfinite([values[0] for values in details.profile.values]).all()


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(1, 4)), min_size=1), st.floats(0, 1))
def test_quantiles_are_those_of_repeated_values(pairs, share):
    values, copies = np.transpose(pairs)
    expected = np.quantile(values.repeat(copies), share)
    assert quantiles(values * 1.0, share, copies * 1.0) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        "algo=logistic algo.penalty=0",
        "algo=logistic algo.penalty=0 preprocessing=pca sampling=weighted",
        "algo=tree algo.min_samples_leaf=1 algo.max_depth=2",
    ],
)
def test_a_classifier_on_weights_is_that_of_repeated_rows(options):
    (table, copies), cell = pupils(7, 400), cell_of(f"{options} sampling.test_share=0")
    results = []
    for own in (weighted(table, copies), table.take(np.repeat(table.frame.index, copies))):
        study = ClassificationStudy(own)
        results.append(study.finish(study.fit(cell)))
    found, expected = results
    assert found.details.target.threshold == expected.details.target.threshold
    same = [
        "auc",
        "ks",
        "accuracy",
        "brier",
        "prevalence",
        "cutoff",
        "sensitivity",
        "calibration_slope",
    ]
    assert [found.rows[0][name] for name in same] == pytest.approx(
        [expected.rows[0][name] for name in same]
    )


def test_the_held_out_auc_is_scikit_learns_weighted_one():
    table, weights = pupils(8, 600)[0], np.random.default_rng(0).lognormal(size=600)
    study = ClassificationStudy(weighted(table, weights))
    result = study.finish(study.fit(cell_of("algo=boosting")))
    tested = result.files["test_rows.csv"]
    scores = tested["probability"].round(12)
    expected = roc_auc_score(tested["outcome"], scores, sample_weight=weights[tested["row"] - 1])
    assert result.rows[3]["auc"] == pytest.approx(expected)


def test_the_bootstrap_draws_whole_units():
    units = np.arange(200) // 10 * 3
    for rows in resampled_rows(200, 20, 0, units):
        assert set(np.bincount(units[rows])) == {0, 10}
