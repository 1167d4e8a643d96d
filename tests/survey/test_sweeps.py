"""Designs, plausible values and `by`, from the command to the page."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import gridrun as library
from gridrun.core.errors import GridrunError

ROWS = 900
CENTRES = np.array([[1, 1, 1, 5, 5, 5], [5, 5, 1, 1, 3, 3], [3, 5, 5, 5, 1, 1]])
MIXES = {"Chile": [0.6, 0.3, 0.1], "Côte d'Ivoire": [0.1, 0.6, 0.3], "Denmark": [0.3, 0.1, 0.6]}
DESIGN = "dataset.design={weight: wgt, strata: region, psu: place}"


@pytest.fixture
def pupils():
    rng = np.random.default_rng(0)
    kind = np.concatenate([rng.choice(3, ROWS // 3, p=mix) for mix in MIXES.values()])
    frame = pd.DataFrame(rng.normal(CENTRES[kind], 0.7).round().clip(1, 5)).add_prefix("q")
    frame = frame.assign(nation=np.repeat(list(MIXES), ROWS // 3), place=frame.index // 15 % 6)
    frame = frame.assign(
        region=frame.index // 90, wgt=rng.uniform(50, 99, ROWS) * (1 + 4 * (kind == 2))
    )
    ability = rng.normal(480 + 25 * kind, 50)
    return frame.assign(**{f"PV{n}CIL": rng.normal(ability, 15) for n in range(1, 6)}), kind


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(frame, *overrides):
        frame.to_csv("pupils.csv", index=False)
        return library.sweep("dataset=pupils.csv", "jobs=1", "report=false", *overrides)

    return run


def notes_of(done):
    return " ".join(done.tables["data_kinds"]["notes"].dropna())


def page_of(done):
    return " ".join((done.path / "report.html").read_text(encoding="utf-8").split())


def test_the_page_says_how_it_is_weighted_and_what_was_found(pupils, sweep):
    keys = ("dataset.plausible.cil=PV*CIL", "dataset.describe=[cil]", "dataset.adjust=[nation]")
    done = sweep(pupils[0], DESIGN, *keys, "report=true")
    (cell,), page = done.cells, page_of(done)
    uses = done.tables["data_columns"].set_index("column")["use"]
    assert list(uses[uses == "feature"].index) == [f"q{n}" for n in range(6)]
    assert (
        "Weighted by wgt. Standard errors are by linearisation, allowing for the strata in" in page
    )
    assert "The clusters differ in cil (p &lt; 0.001). The mean is" in page
    assert "With nation held constant" in page
    assert (done.path / "figures" / cell / "outcomes.svg").is_file()
    # The third kind weighs most, so it comes first.
    assert set(done.labels(cell)["cluster"][pupils[1] == 2]) == {1}
    assert {f"{cell}/{name}" for name in ("outcomes", "outcome_differences", "membership")} <= set(
        done.tables
    )


def test_a_likely_weight_is_pointed_out_with_advice_that_works_and_is_not_applied(pupils, sweep):
    frame = pupils[0].rename(columns={"wgt": "sample_weight"}).drop(columns=["place", "region"])
    done = sweep(frame, "report=true")
    assert "The analysis was unweighted." in page_of(done)
    advice = notes_of(done).partition('To use one, give "')[2].partition('"')[0]
    assert "Weighted by sample_weight." in notes_of(sweep(frame, advice))


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        (
            {"TOTWGTS": "wgt", "JKZONES": "region", "JKREPS": "half"},
            "ICCS or ICILS. Weighted by TOTWGTS. Standard errors are from 10 jack",
        ),
        ({"totwgt": "wgt", "jkzone": "region", "jkrep": "half"}, "from 20 jackknife"),
        ({"WT": "wgt", "STRATA": "region", "IDSCHOOL": "place"}, "ERCE. Weighted by WT"),
        (
            {"W_FSTUWT": "wgt", "W_FSTR1": "wgt", "W_FSTR2": "wgt"},
            "Standard errors are by linearisation.",
        ),
    ],
)
def test_a_programmes_columns_get_its_design_unasked(pupils, sweep, columns, said):
    frame = pupils[0].assign(half=pupils[0]["place"] % 2)
    frame = frame.filter(like="q").assign(**{new: frame[old] for new, old in columns.items()})
    done = sweep(frame, "dataset.na=[9]")
    assert said in notes_of(done)
    assert "Weighted" not in notes_of(sweep(frame, "dataset.design=none"))
    assert "Weighted" not in notes_of(
        sweep(frame, "experiment=beliefs", "algo=kmeans_spss", "k=3", "selection=none")
    )


def test_rows_with_no_weight_are_counted_and_have_no_influence(pupils, sweep):
    frame = pupils[0].filter(regex="q|wgt")
    without = frame.assign(wgt=frame["wgt"].mask(frame.index < 10).mask(frame.index > 879, 0))
    found, expected = (sweep(own, "dataset.design.weight=wgt") for own in (without, frame[10:880]))
    assert found.tables["data_rows"].set_index("step")["dropped"]["wgt is over 0"] == 30
    assert found.results["silhouette"].equals(expected.results["silhouette"])
    assert list(found.labels(found.cells[0])["row"].astype(int)) == list(range(11, 881))


@pytest.mark.parametrize("column", ["region", "place"])
def test_a_gap_in_the_design_is_an_error_unless_the_row_has_no_weight(column, pupils, sweep):
    frame = pupils[0].assign(**{column: pupils[0][column].mask(pupils[0].index < 30)})
    with pytest.raises(GridrunError, match=f'"{column}".* design, is empty in 30 rows'):
        sweep(frame, DESIGN)
    done = sweep(frame.assign(wgt=frame["wgt"].mask(frame.index < 30)), DESIGN)
    assert list(done.results["n"]) == [ROWS - 30]


def test_a_design_that_can_give_no_standard_error_is_refused(pupils, sweep):
    with pytest.raises(GridrunError, match="no stratum has two units"):
        sweep(pupils[0].assign(place=pupils[0]["region"]), DESIGN)


def test_a_country_of_birth_does_not_split_the_schools(pupils, sweep):
    born = np.random.default_rng(0).choice(["Peru", "Chile", None], ROWS)
    plain, with_birth = (
        pd.read_csv(done.path / "cells" / done.cells[0] / "outcomes.csv")
        for frame in (pupils[0], pupils[0].assign(country=born))
        for done in [sweep(frame, DESIGN, "dataset.features=['q*']")]
    )
    assert plain.equals(with_birth)


def test_a_stratum_with_one_unit_is_reported(pupils, sweep):
    frame = pupils[0].assign(place=pupils[0]["place"].mask(pupils[0]["region"] == 3, 0))
    assert "In 1 stratum there is one unit, which is taken to have been" in notes_of(
        sweep(frame, DESIGN)
    )


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({"wgt": -1}, ["design.weight=wgt"], '"wgt".* is negative in 900 rows'),
        ({"wgt": 0}, ["design.weight=wgt"], "is never over 0"),
        ({}, ["design.weight=wgts"], r'no column "wgts" \(dataset.design\). Did you mean "wgt"'),
        ({}, ["design=pisa"], 'no column "W_FSTUWT"'),
        ({}, ["design=pissa"], 'Did you mean "pisa"'),
        ({}, ["design={weight: wgt, replicates: 'PV*'}"], "needs the factor"),
        ({}, ["design={weight: wgt, replicates: 'q*', factor: 1}"], "must be whole weights"),
        ({}, ["design={weight: wgt, zones: region}"], "needs both zones and halves"),
        ({}, ["design={weight: wgt, zones: region, halves: place}"], '"place".* must be 0 or 1'),
        (
            {"half": None},
            ["design={weight: wgt, zones: region, halves: half}"],
            "is empty or negative in 900",
        ),
        ({}, ["plausible.cil=PV1CIL"], "matches only"),
        ({}, ["plausible.nation=PV*"], "already has a column"),
        ({}, ["plausible.cil=PV*", "features=[cil,q1]"], "is no feature"),
        ({}, ["by=PV1CIL"], "have under 5 rows"),
    ],
)
def test_mistakes_are_named(pupils, sweep, change, keys, message):
    with pytest.raises(GridrunError, match=message):
        sweep(pupils[0].assign(**change), *(f"dataset.{key}" for key in keys))


def test_a_classifier_splits_by_unit_pools_its_target_and_weighs_external_rows(pupils, sweep):
    frame = pupils[0]
    frame.to_csv("later.csv", index=False)
    keys = (
        "dataset.plausible.cil=PV*CIL",
        "dataset.target.column=cil",
        "dataset.target.threshold=520",
    )
    done = sweep(
        frame,
        DESIGN,
        *keys,
        "dataset.external=later.csv",
        "algo=logistic,tree",
        "sampling=unbalanced,balanced",
    )
    assert list(done.results.drop_duplicates("cell")["status"]) == ["skipped", "ok"] * 2
    cell = done.results.query("status == 'ok'")["cell"].iloc[0]
    held = pd.read_csv(done.path / "cells" / cell / "test_rows.csv")["row"] - 1
    assert set(np.bincount(held // 15)) == {0, 15}
    external = done.results.query("sample == 'external_unbalanced'").iloc[0]
    expected = np.average(frame.filter(like="PV") >= 520, axis=0, weights=frame["wgt"]).mean()
    assert external["prevalence"] == pytest.approx(expected)
    assert not any("PV" in name for name in done.details(cell)["features"])
    assert "first plausible value" in " ".join(done.tables["notes"]["Note"])


def test_by_runs_each_group_and_matches_their_clusters(pupils, sweep, gridrun):
    frame, kind = pupils
    frame = frame.filter(regex="q|nation")
    done = sweep(frame, "by=nation", "k=2,3", "report=true", "out=o")
    assert list(done.results.query("recommended")[["group", "k"]].itertuples(index=False)) == [
        (name, 3) for name in MIXES
    ]
    table = done.tables["groups"].query("k == 3").set_index("Group")
    shares = table.filter(like="Share")
    # The kinds are in the order of the first group's clusters.
    np.testing.assert_allclose(shares, list(MIXES.values()), atol=0.06)
    assert table.filter(like="Likeness").min(axis=None) > 0.7
    cell = done.results.query("recommended")["cell"].iloc[1]
    labels = done.labels(cell)
    assert adjusted_rand_score(labels["cluster"], kind[labels["row"].astype(int) - 1]) > 0.95
    assert adjusted_rand_score(done.estimators(cell)["algo"].labels_, labels["cluster"]) == 1
    again = sweep(frame, "by=nation", "k=2,3,4", "out=o")
    assert again.timings["cached"].sum() == 6
    assert (
        "3 to run, 3 cached"
        in gridrun("dataset=pupils.csv", "by=nation", "k=3,5", "dry_run=true").stdout
    )


def test_by_reads_once_names_no_small_group_and_skips_one_that_will_not_do(
    pupils, sweep, monkeypatch, tmp_path
):
    from gridrun.data import load

    read = load.load_dataset
    monkeypatch.setattr(
        load,
        "load_dataset",
        lambda *given: ((tmp_path / "log").open("a").write("x"), read(*given))[1],
    )
    frame = pupils[0].filter(regex="q|nation")
    frame.loc[:1, "nation"], frame.loc[2:7, "nation"] = "Secretland", "Flatland"
    frame.iloc[2:8, :6] = 3.0
    done = sweep(frame, "by=nation", "report=true")
    assert (tmp_path / "log").read_text() == "x"
    assert dict(done.results[["group", "status"]].values) == dict.fromkeys(MIXES, "ok") | {
        "Flatland": "skipped"
    }
    assert "Secretland" not in page_of(done) + (done.path / "manifest.json").read_text("utf-8")


def test_a_groups_standard_errors_are_those_of_keeping_it(pupils, sweep):
    keys = (DESIGN, "dataset.features=[q*]", "dataset.describe=[PV1CIL]")
    runs = (
        sweep(pupils[0], *keys, "by=nation"),
        sweep(pupils[0], *keys, "dataset.keep.nation=Denmark"),
    )
    found, expected = (
        pd.read_csv(own.path / "cells" / own.cells[-1] / "outcomes.csv") for own in runs
    )
    pd.testing.assert_frame_equal(found, expected)
