import numpy as np
import pandas as pd
import pytest
from estimators import check_conventions
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from gridrun.clustering.gower_rows import GowerDistance, GowerNominalRows, GowerRows
from gridrun.core.errors import DataError
from gridrun.preprocessing.representations import (
    Correspondence,
    MinMax,
    OneHot,
    PrincipalComponents,
    ZScore,
    principal_axes,
)
from gridrun.preprocessing.text import Text

seeds = st.integers(0, 10_000)
FILLING = [
    MinMax,
    ZScore,
    OneHot,
    PrincipalComponents,
    Correspondence,
    Text,
    GowerRows,
    GowerNominalRows,
]


def ordinal(answers, levels=("Nada", "Poco", "Mucho")):
    return pd.Categorical(answers, levels, ordered=True)


@pytest.mark.parametrize("kind", [*FILLING, GowerDistance])
def test_scikit_learns_conventions(kind):
    differ = dict.fromkeys([GowerRows, GowerNominalRows, GowerDistance], "it has a column a row")
    differ[Correspondence] = "on so few rows its axes tie, and can be turned freely"
    check_conventions(kind(), differ.get(kind, ""))


@given(seeds)
def test_minmax_and_zscore_are_scikit_learns_scalers(mixed_frame, seed):
    frame = mixed_frame(seed)
    ordered = frame.filter(regex="^(?!place)")
    numbers = ordered.apply(lambda c: c.cat.codes if c.dtype == "category" else c)
    dummies = pd.get_dummies(frame.filter(like="place")) / np.sqrt(2)
    expected = np.hstack([MinMaxScaler().fit_transform(numbers), dummies])
    np.testing.assert_allclose(pdist(MinMax().fit_transform(frame)), pdist(expected), atol=1e-12)
    expected = StandardScaler().fit_transform(numbers)
    np.testing.assert_allclose(ZScore().fit_transform(ordered), expected, atol=1e-12)
    assert ZScore().fit_transform(frame[["place0"]]).var(axis=0).sum() == pytest.approx(1)


@pytest.mark.parametrize("kind", FILLING)
def test_a_weight_of_two_is_the_column_twice(mixed_frame, kind):
    frame = mixed_frame(1)
    weighted = kind(weights={"item0": 2, "place0": 2}).fit_transform(frame)
    doubled = kind().fit_transform(frame.assign(a=frame["item0"], b=frame["place0"]))
    np.testing.assert_allclose(pdist(weighted), pdist(doubled), atol=1e-10)


@pytest.mark.parametrize(
    ("answers", "fill", "expected"),
    [
        (
            ordinal(["Mucho", "Poco", "Nada", "Poco", "Mucho", None]),
            "mode",
            [1, 0.5, 0, 0.5, 1, 0.5],
        ),
        (ordinal(["Nada", "Mucho", None]), "zero", [1 / 3, 1, 0]),
        (ordinal(["2", "1", None], ["0", "1", "2"]), "zero", [1, 0.5, 0]),
        (ordinal(["Poco", "Mucho", None]), "drop", [0, 1, 0]),
        ([0, 0, 2, 10, None], "mode", [0, 0, 0.2, 1, 0.1]),
        ([5, 10, None], "zero", [0.5, 1, 0]),
        (pd.array([True, False, None], "boolean"), "mode", [1, 0, 0]),
        ([np.nan, np.nan], "mode", [0, 0]),
    ],
)
def test_gaps_in_an_ordered_column(answers, fill, expected):
    found = MinMax(fill).fit_transform(pd.DataFrame({"q": answers}))
    assert found.ravel().tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("answers", "fill", "from_the_gap"),
    [
        (pd.Categorical([None, "b", "a"], ["b", "a"]), "mode", [1, 0]),
        (pd.Categorical([None, "b", "a"]), "zero", [1, 1]),
        (pd.Categorical([None, "b", "a"]), "level", [1, 1]),
        (ordinal([None, "Nada", "Mucho"]), "level", [1, 1]),
    ],
)
def test_how_far_a_gap_is_from_the_answers(answers, fill, from_the_gap):
    distances = pdist(MinMax(fill).fit_transform(pd.DataFrame({"q": answers})))
    assert distances.tolist() == pytest.approx([*from_the_gap, 1])


@pytest.mark.parametrize("fill", ["mode", "zero", "level", "drop"])
@pytest.mark.parametrize("kind", FILLING)
def test_new_rows_may_have_gaps_unseen_levels_and_other_orders(mixed_frame, kind, fill):
    frame = mixed_frame(2, gaps=0.05).assign(
        age=[9.0, 10.0] * 30, blank=pd.Categorical([None] * 60)
    )
    transformer = kind(fill=fill)
    points = transformer.fit_transform(frame)
    new = frame.iloc[::-1, ::-1].copy()
    new["place0"] = pd.Categorical(new["place0"], ["moon", *new["place0"].cat.categories[::-1]])
    np.testing.assert_allclose(transformer.transform(new), points[::-1], atol=1e-12)
    new["place0"], new["age"], new["score0"], new["blank"] = "moon", np.nan, 1e4, "yes"
    assert np.isfinite(transformer.transform(new)).all()
    with pytest.raises(DataError, match='no column "age"'):
        transformer.transform(new.drop(columns="age"))


def test_unordered_text_is_ordered_only_on_request():
    frame = pd.DataFrame({"q": pd.Categorical(["Nada", "Poco", "Mucho"])})
    assert np.ptp(pdist(GowerRows().fit_transform(frame))) < 1e-12
    coded = GowerRows().fit_transform(pd.DataFrame({"q": [1.0, 2.0, 0.0]}))
    for answers in (frame, pd.DataFrame({"q": ordinal(frame["q"])})):
        alphabetical = GowerRows("alphabetical").fit_transform(answers)
        np.testing.assert_allclose(pdist(alphabetical), pdist(coded))


@given(seeds, st.sampled_from([2, 0.8]), st.sampled_from([8, 60]))
def test_principal_components(mixed_frame, seed, keep, rows):
    frame = mixed_frame(seed, rows, continuous=5)
    expected = PCA(keep).fit_transform(MinMax().fit_transform(frame))
    found = PrincipalComponents(keep).fit_transform(frame)
    np.testing.assert_allclose(abs(found), abs(expected), atol=1e-8)


@given(seeds)
def test_correspondence_analysis_is_the_svd_of_standardised_residuals(mixed_frame, seed):
    frame = mixed_frame(seed, continuous=0)
    shares = pd.get_dummies(frame.astype(str)).to_numpy(float) / frame.size
    rows, columns = shares.sum(axis=1, keepdims=True), shares.sum(axis=0)
    left, values, _ = np.linalg.svd((shares - rows * columns) / np.sqrt(rows * columns))
    expected = left[:, :3] * values[:3] / np.sqrt(rows)
    np.testing.assert_allclose(
        abs(Correspondence(3).fit_transform(frame)), abs(expected), atol=1e-8
    )


@pytest.mark.parametrize("levels", [4, 120])
def test_axes_of_equal_variance_are_kept_together(levels):
    frame = pd.DataFrame({"q": pd.Categorical([f"a{n}" for n in range(levels)] * 5)})
    assert Correspondence(2).fit_transform(frame).shape[1] == levels - 1


@pytest.mark.parametrize("equals", [2, 3, 5])
def test_no_axis_of_equal_variance_is_missed_among_many_columns(equals):
    rng = np.random.default_rng(equals)
    cloud = rng.normal(size=(700, 400))
    axes = np.linalg.qr(cloud - cloud.mean(axis=0))[0]
    lengths = np.r_[9.0, [6.0] * equals, rng.uniform(1, 5, 399 - equals)]
    turned = axes * lengths @ np.linalg.qr(rng.normal(size=(400, 400)))[0]
    np.testing.assert_allclose(principal_axes(turned, 2)[2] * 700, lengths[: 1 + equals] ** 2)


def test_a_few_components_of_many_columns():
    numbers = np.random.default_rng(0).normal(size=(200, 150))
    expected = PCA(2, svd_solver="full").fit_transform(MinMaxScaler().fit_transform(numbers))
    found = PrincipalComponents(2).fit_transform(numbers)
    np.testing.assert_allclose(abs(found), abs(expected), atol=1e-8)


def test_one_hot_cuts_a_quantity_with_many_values_at_its_deciles(mixed_frame):
    frame = mixed_frame(3, rows=200)
    expected = pd.get_dummies(pd.qcut(frame["score0"], 10))
    np.testing.assert_array_equal(OneHot().fit_transform(frame[["score0"]]), expected)
    np.testing.assert_array_equal(
        OneHot().fit_transform(frame[["age"]]), pd.get_dummies(frame["age"])
    )


@given(seeds, st.sampled_from(["answers", "paper"]))
def test_text_is_scikit_learns_tf_idf(mixed_frame, seed, tokens):
    frame = mixed_frame(seed, continuous=0)
    questions = {"item0": "¿Te gusta leer, en casa?", "place0": "Vives en (zona) ", "age": "Edad"}
    words = frame.map(lambda answer: f"{answer:g}" if isinstance(answer, float) else answer)
    sentences = [
        " ".join(
            f"{questions.get(name, name) if tokens == 'paper' else name}{answer}".replace(" ", "")
            for name, answer in row.items()
        )
        for _, row in words.iterrows()
    ]
    expected = TfidfVectorizer().fit_transform(sentences).toarray()
    found = Text(tokens, questions).fit_transform(frame)
    assert found.shape == expected.shape
    np.testing.assert_allclose(pdist(found), pdist(expected), atol=1e-12)


def test_an_infinite_value_is_named():
    with pytest.raises(DataError, match='"ratio" has an infinite value'):
        MinMax().fit(pd.DataFrame({"ratio": [1.0, np.inf]}))
