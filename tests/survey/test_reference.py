"""Design-based estimates on real samples, against R's survey and mitools."""

import functools

import numpy as np
import pandas as pd
import pytest

from gridrun.classification.evaluation.auc import Auc
from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.classification.logistic import Logistic
from gridrun.classification.logistic.sampled import standard_errors
from gridrun.data.load import load_dataset
from gridrun.data.spec import DatasetSpec
from gridrun.survey import significance
from gridrun.survey.estimates import indicators, means
from gridrun.survey.outcomes import Background, Comparison
from gridrun.survey.variance import replicated

LEVELS = {"I": 0, "II": 0, "III": 1, "IV": 1}
# Each study's group, items, covariates, score, and the cut of its plausible values.
STUDIES = {
    "pisa": ("ST19Q01", ["ST30Q01", "ST32Q02"], ["female", "ESCS"], "ESCS", 600),
    "timss": ("books", ["scsci", "likesc"], ["female", "migrant"], "books", 550),
    "erce": ("FFIT19", ["FFIT18_01", "FFIT17_05"], ["ISECF"], "ISECF", 1),
}
JACKKNIFE = {"weight": "TOTWGT", "zones": "JKZONE", "halves": "JKREP"}
DESIGNS = {
    ("pisa", "naive"): "none",
    ("pisa", "weights"): {"weight": "W_FSTUWT"},
    ("pisa", "strata_psu"): {"weight": "W_FSTUWT", "strata": "STRATUM", "psu": "SCHOOLID"},
    ("pisa", "fay"): "auto",
    ("timss", "naive"): "none",
    ("timss", "weights"): {"weight": "TOTWGT"},
    ("timss", "strata_psu"): {"weight": "TOTWGT", "strata": "JKZONE", "psu": "JKREP"},
    ("timss", "jk2_half"): JACKKNIFE | {"mirrored": False},
    ("timss", "jk2_full"): "auto",
    ("erce", "naive"): "none",
    ("erce", "weights"): {"weight": "WT"},
    ("erce", "strata_psu"): "auto",
}
GRADE_6 = "erce2019/grade6_socioemotional_all_countries.sav"
every_design = pytest.mark.parametrize(("study", "design"), DESIGNS)


def load(config):
    return load_dataset(DatasetSpec.from_config(config, "data"), False).table


@pytest.fixture(scope="module")
def table_of(data_dir):
    files = {
        "pisa": {
            "path": str(data_dir / "assessments/pisa2003_nld.csv"),
            "derive": {"female": {"recode": "ST03Q01", "to": {1: 1, 2: 0}}},
            "plausible": {"pv": "PV*MATH"},
        },
        "timss": {
            "path": str(data_dir / "assessments/timss2011_aut.csv"),
            "plausible": {"pv": "ASMMAT0*"},
        },
        "erce": {
            "path": str(data_dir / "erce2019/students_peru.csv"),
            "join": [
                {
                    "path": str(data_dir / "erce2019/families_all_countries.sav"),
                    "keys": ["COUNTRY", "IDSTUD"],
                }
            ],
            "derive": {f"high{n}": {"recode": f"MAT_L{n}", "to": LEVELS} for n in range(1, 6)},
            "plausible": {"pv": "high?"},
        },
    }

    @functools.cache
    def table(study, design):
        group, items, covariates, score, _ = STUDIES[study]
        features = list(dict.fromkeys([group, *covariates, score]))
        config = {
            "features": features,
            "describe": [*items, "pv"],
            "design": DESIGNS[study, design],
        }
        if design == "naive":
            config["plausible"] = None
            first = {"pisa": "PV1MATH", "timss": "ASMMAT01", "erce": "high1"}[study]
            config["derive"] = files[study].get("derive", {}) | {"pv": {"copy": first}}
        return load(files[study] | config | {"numeric": [*features, *items, "pv"]})

    return table


@pytest.fixture(scope="module")
def reference(reference_dir):
    def read(name, study, design):
        table = pd.read_csv(reference_dir / f"design_{name}.csv", dtype={"group": str})
        return table[(table["study"] == study) & (table["design"] == design)]

    return read


def groups_of(table, study):
    return pd.factorize(table.frame[STUDIES[study][0]], sort=True)[0]


@every_design
def test_shares_and_means(table_of, reference, study, design):
    table, expected = table_of(study, design), reference("means", study, design)
    groups, background = groups_of(table, study), Background(table, table.frame.index)
    by_group, _ = Comparison(background, groups, groups.max() + 1).outcomes()
    everyone, _ = Comparison(background, np.zeros_like(groups), 1).outcomes()
    cells = list(by_group.shares)
    for whole, own in zip(everyone.columns, by_group.columns, strict=True):
        cells += [whole.lines[0].cells[0], *own.lines[0].cells[1:]]
    assert [cell.rows for cell in cells] == list(expected["n"])
    found = [(cell.value, cell.se) for cell in cells]
    np.testing.assert_allclose(found, expected[["estimate", "se"]], rtol=1e-9)
    if design != "naive":
        members = np.column_stack(
            [np.ones(len(groups)), groups[:, None] == range(groups.max() + 1)]
        )
        values = background.outcomes[-1].matrices
        pooled, first = (means(table.design, members, own) for own in (values, values[:1]))
        between = (pooled.between**2).sum(axis=0)
        parts = [pooled.sampling.diagonal(), between / 1.2, np.sqrt(first.se**2 + between)]
        np.testing.assert_allclose(np.transpose(parts), expected.dropna().iloc[:, -3:], rtol=1e-9)


@every_design
def test_overall_tests(table_of, reference, study, design):
    table, expected = table_of(study, design), reference("tests", study, design)
    groups, tests = groups_of(table, study), []
    outcomes, _ = Comparison(
        Background(table, table.frame.index), groups, groups.max() + 1
    ).outcomes()
    for outcome in outcomes.columns[:2]:
        answers = pd.factorize(table.frame[outcome.column])[0]
        tests += [significance.independence(table.design, groups, answers), outcome.test]
    assert [test.kind for test in tests] == [name.rpartition("_")[0] for name in expected["test"]]
    found = np.array([(test.statistic, test.df1, test.df2, test.p) for test in tests], dtype=float)
    np.testing.assert_allclose(found[:, :3], expected[["statistic", "df1", "df2"]], rtol=1e-9)
    np.testing.assert_allclose(found[:, 3], expected["p"], rtol=1e-6)


@every_design
def test_logistic_regression(table_of, reference, study, design):
    table, expected = table_of(study, design), reference("glm", study, design)
    groups, (_, _, covariates, _, cut) = groups_of(table, study), STUDIES[study]
    matrix = np.column_stack([table.frame[covariates], indicators(groups, groups.max() + 1)[:, 1:]])
    rows = np.flatnonzero(~np.isnan(matrix).any(axis=1))
    own, matrix = table.design.take(rows), matrix[rows]
    outcomes = [(values.to_numpy()[rows] >= cut, own.weights) for values in table.values_of("pv")]
    for name, lines in expected.groupby("outcome"):
        used = outcomes if name == "pooled" else outcomes[:1]
        model = Logistic().fit(matrix, *used[0])
        model.pool(matrix, used[1:])
        errors = standard_errors(model, matrix, used, own, is_whole=design != "naive")
        found = np.transpose([np.r_[model.intercept_, model.coef_[0]], errors.values])
        assert len(rows) == lines["n"].iloc[0]
        np.testing.assert_allclose(found, lines[["estimate", "se"]], rtol=1e-6)


@every_design
def test_auc_and_ks(table_of, reference, study, design):
    table, (*_, score, cut) = table_of(study, design), STUDIES[study]
    rows = np.flatnonzero(table.frame[score].notna())
    frame, own = table.frame.take(rows), table.design.take(rows)
    ranking = RankedScores.of(frame[score].to_numpy(), (frame["pv"] >= cut).to_numpy(), own.weights)
    auc, ks_se = Auc.of(ranking, own), np.nan
    if own.swings is not None:
        ks_se = np.linalg.norm(replicated(own, lambda weights: ranking.weighted(weights).ks()))
    found = [[auc.value, np.linalg.norm(auc.deviations)], [ranking.ks(), ks_se]]
    np.testing.assert_allclose(
        found, reference("auc", study, design)[["estimate", "se"]], rtol=1e-9
    )


ERCE = {"weight": "WT", "strata": "STRATA", "psu": "IDSCHOOL"}
EDGES = {
    "slv_lonely_certainty": {"keep": {"COUNTRY": "SLV"}},
    "slv_lonely_average": {"keep": {"COUNTRY": "SLV"}, "design": ERCE | {"lonely": "average"}},
    "slv_lonely_adjust": {"keep": {"COUNTRY": "SLV"}, "design": ERCE | {"lonely": "adjust"}},
    "pooled_WT": {},
    "pooled_WS": {"design": ERCE | {"weight": "WS"}},
    "per_subgroup_as_domain": {"keep": {"COUNTRY": "PER", "VD3AO1": 1}},
}


def mean_of(table, columns):
    return means(table.design, np.ones((len(table.frame), 1)), [own[:, None] for own in columns])


@pytest.fixture(scope="module")
def edges(reference_dir):
    return pd.read_csv(reference_dir / "design_edges.csv", index_col="case")


@pytest.mark.parametrize("case", EDGES)
def test_lone_schools_repeated_numbers_and_subgroups(data_dir, edges, case):
    config = {"path": str(data_dir / GRADE_6), "features": "MS3MR1", "numeric": "MS3MR1"}
    table = load(config | EDGES[case])
    found = mean_of(table, [table.frame["MS3MR1"].to_numpy()])
    expected = edges.loc[case]
    assert (*found.values, *found.se) == pytest.approx(
        tuple(expected[["estimate", "se"]]), rel=1e-9
    )
    assert table.design.df(table.frame.index >= 0) == expected["df"]


def test_schools_of_two_countries_are_not_one_for_sharing_a_number(data_dir, edges):
    config = {"path": str(data_dir / GRADE_6), "features": "MS3MR1", "numeric": "MS3MR1"}
    table = load(config | {"design": {"weight": "WT", "psu": "IDSCHOOL"}})
    assert table.design.df(table.frame.index >= 0) == 3723
    assert edges.loc["pooled_WT_bare_school_number", "df"] == 450


def test_plausible_values_are_cut_one_by_one(table_of, edges):
    table = table_of("pisa", "fay")
    values = [own.to_numpy() for own in table.values_of("pv")]
    first, top = (
        mean_of(table, values[:1]),
        mean_of(table, [1.0 * (own >= 668.7) for own in values]),
    )
    expected = edges.loc["pisa_pv1_fay", ["estimate", "se", "df"]]
    assert (*first.values, *first.se, *first.df) == pytest.approx(tuple(expected), rel=1e-9)
    assert top.values[0] == pytest.approx(edges.loc["pisa_top_share_each_pv", "estimate"], rel=1e-9)


@pytest.mark.parametrize(
    ("file", "features", "values", "published", "said"),
    [
        ("pisa2003_nld.csv", "[ST30*]", "PV*MATH", (538, 3.1), "PISA"),
        ("timss2011_aut.csv", "[scsci,likesc,books]", "ASMMAT0*", (508, 2.6), "PIRLS or TIMSS"),
    ],
)
def test_the_command_gives_the_published_means(
    data_dir, gridrun, tmp_path, file, features, values, published, said
):
    keys = (
        f"features={features}",
        f"plausible.math={values}",
        "describe=[math]",
        "missing.max_row_share=1",
    )
    printed = gridrun(
        f"dataset={data_dir / 'assessments' / file}", *(f"dataset.{key}" for key in keys), "out=o"
    )
    (table,) = map(pd.read_csv, tmp_path.glob("o/cells/*/outcomes.csv"))
    mean = table.query("column == 'math' and cluster == 'all'").iloc[0]
    assert (round(mean["estimate"]), round(mean["se"], 1)) == published
    assert f"design columns of {said}" in " ".join(printed.stdout.split())


def test_the_command_pools_a_plausible_target_as_r_does(data_dir, reference, gridrun, tmp_path):
    frame = pd.read_csv(data_dir / "assessments/timss2011_aut.csv")
    frame.assign(known=frame[["female", "migrant", "books"]].notna().all(axis=1)).to_csv(
        tmp_path / "t.csv", index=False
    )
    keys = [
        "features=[female,migrant,books]",
        "nominal=[books]",
        "keep.known=true",
        "plausible.math=ASMMAT0*",
    ]
    keys += [
        "target.column=math",
        "target.threshold=550",
        "design={weight: TOTWGT, zones: JKZONE, halves: JKREP}",
    ]
    gridrun(
        "dataset=t.csv",
        *(f"dataset.{key}" for key in keys),
        "algo=logistic",
        "sampling.test_share=0",
        "out=o",
    )
    (found,) = map(pd.read_csv, tmp_path.glob("o/cells/*/coefficients.csv"))
    expected = reference("glm", "timss", "jk2_half").query("outcome == 'pooled'")
    np.testing.assert_allclose(
        found[["coefficient", "se"]][1:3], expected[["estimate", "se"]][1:3], rtol=1e-6
    )
