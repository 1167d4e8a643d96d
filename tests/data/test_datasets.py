"""The datasets that come with gridrun, and real files."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from typed_results import plain

from gridrun.data.load import load_dataset
from gridrun.data.readers.demo import planted_groups
from gridrun.preprocessing.representations import MinMax

# With no address, a test that lacks a file fails and downloads nothing.
OFFLINE = {"url": None, "questions": {"url": None}}


def test_the_demo_has_groups_and_a_score_to_be_found(shipped):
    spec = shipped("demo")
    dataset = load_dataset(spec, True)
    table, later = dataset.table, dataset.table.external
    scaler = MinMax().fit(table.frame[list(table.features)])
    points, later_points = (scaler.transform(t.frame[list(t.features)]) for t in (table, later))
    labels = KMeans(3, n_init=10, random_state=0).fit_predict(points)
    assert adjusted_rand_score(planted_groups(spec.demo), labels) > 0.9
    high, later_high = (t.frame["score"] > t.frame["score"].quantile(0.75) for t in (table, later))
    model = LogisticRegression().fit(points, high)
    assert roc_auc_score(later_high, model.decision_function(later_points)) > 0.8
    assert plain(dataset.summary)["synthetic"]
    assert set(table.frame["pupil"]).isdisjoint(later.frame["pupil"])


def test_the_demo_follows_its_seed_and_size(shipped):
    def frame(**demo):
        return load_dataset(shipped("demo", demo=demo), False).table.frame

    assert frame(rows=50).equals(frame(rows=50))
    assert len(frame(rows=50)) == 50
    assert not frame(seed=1).equals(frame())


def test_a_path_leaves_nothing_of_the_demo(shipped, save, survey):
    dataset = load_dataset(shipped("demo", path=str(save(survey))), True)
    assert (plain(dataset.summary)["name"], plain(dataset.summary)["synthetic"]) == (
        "survey.csv",
        False,
    )
    assert (dataset.table.target, dataset.table.external) == (None, None)
    assert list(dataset.table.frame) == list(survey)


def test_erce_is_the_authors_table_from_any_of_its_sources(shipped, data_dir):
    folder = data_dir / "erce2019"
    table = load_dataset(shipped("erce2019", **OFFLINE), False).table
    expected = pd.read_csv(folder / "peru_grade3.csv", dtype="str").drop(columns="COUNTRY")
    pd.testing.assert_frame_equal(table.frame.astype("str"), expected)
    assert table.questions == dict(pd.read_csv(folder / "peru_grade3_questions.csv").to_numpy())
    assert table.complete_enough().sum() == 3266
    join = {"path": str(folder / "families_all_countries.sav"), "keys": ["COUNTRY", "IDSTUD"]}
    for spec in (
        shipped("erce2019", path=str(folder / "peru_grade3.csv"), **OFFLINE),
        shipped("erce2019_unesco", path=str(folder / "students_peru.csv"), join=[join]),
    ):
        pd.testing.assert_frame_equal(load_dataset(spec, False).table.frame, table.frame)


def test_enem_matches_the_counts_from_r(shipped, data_dir, reference_dir):
    first, second = (str(data_dir / "enem" / f"sample_{year}.csv") for year in (2018, 2017))
    dataset = load_dataset(shipped("enem2018", path=first, external={"path": second}), True)
    reference = pd.read_csv(reference_dir / "enem_counts.csv", index_col=0)
    for year, table, summary in (
        ("y2018", dataset.table, plain(dataset.summary)),
        ("y2017", dataset.table.external, plain(dataset.summary)["external"]),
    ):
        assert [step["rows"] for step in summary["steps"]] == reference[year][:6].tolist()
        quartiles = table.frame["score"].quantile([0.25, 0.75])
        np.testing.assert_allclose(quartiles, reference[year][["q1", "q3"]], rtol=0, atol=1e-9)
    features = list(dataset.table.features)
    assert len(features) == 89
    assert features[10::49] == ["IN_BAIXA_VISAO", "IN_NOME_SOCIAL"]
    numeric = dataset.table.frame[features].select_dtypes("number")
    assert list(numeric) == ["NU_IDADE", "Q005", "INCOME_PER_CAPITA"]


def test_enem_reads_the_later_layout(shipped, data_dir):
    first, second = (str(data_dir / "enem" / f"rerelease_head_{y}.csv") for y in (2018, 2017))
    table = load_dataset(shipped("enem2018", path=first, external={"path": second}), True).table
    assert table.features[:3] == ("SG_UF_ESC", "TP_FAIXA_ETARIA", "TP_SEXO")
    assert list(table.external.frame) == list(table.frame)


def test_a_layout_swaps_and_drops_names(load):
    layouts = [{"has": "band", "instead": {"age": "band"}, "without": "town"}]
    keys = {"features": ["age", "town", "q"], "nominal": "age", "layouts": layouts}
    table = load({"band": [1, 2] * 4, "q": [3, 4] * 4}, **keys).table
    assert table.features == ("band", "q")
    assert table.frame["band"].dtype == "category"


@pytest.mark.parametrize(
    ("name", "rows", "features"),
    [
        ("wiki4HE", 913, 53),
        ("sasr", 725, 63),
        ("turkiye", 5820, 33),
        ("student-por", 649, 33),
        ("dropout", 4424, 37),
    ],
)
def test_real_surveys_load_as_pandas_reads_them(load, data_dir, name, rows, features):
    path = data_dir / "surveys" / f"{name}.csv"
    table = load(path, na="?").table
    assert (len(table.frame), len(table.features)) == (rows, features)
    expected = pd.read_csv(path, sep=None, engine="python", na_values="?", encoding="utf-8-sig")
    expected = expected.dropna(how="all").rename(columns=str.strip).reset_index(drop=True)
    frame = table.frame[list(table.features)].astype(object)
    pd.testing.assert_frame_equal(frame, expected.astype(object), check_dtype=False)
