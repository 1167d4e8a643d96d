"""Table 1, against the results that it is made from."""

import pytest

import gridrun

pytestmark = pytest.mark.usefixtures("project")

INDICES = {
    "Davies-Bouldin": "davies_bouldin",
    "Silhouette": "silhouette",
    "Calinski-Harabasz": "calinski_harabasz",
    "Gower silhouette": "silhouette_gower",
}


def test_the_best_is_marked_within_each_space():
    grid = {"preprocessing": ["minmax", "text"], "algo": ["kmeans", "birch"], "k": [10, 2, 3]}
    sweep = gridrun.sweep(**grid, report=False)
    table = sweep.tables["table1"].set_index(["k", "Index"])
    assert list(table.index) == [(k, label) for k in (2, 3, 10) for label in INDICES]
    expected = set()
    for label, column in INDICES.items():
        for row in sweep.results.itertuples():
            shown = table.loc[(row.k, label), f"{row.preprocessing} / {row.algo}"]
            assert shown == getattr(row, column)
        for _, space in sweep.results.groupby("preprocessing"):
            best = space[column].min() if column == "davies_bouldin" else space[column].max()
            tied = space[space[column] == best]
            expected |= {(r.k, label, f"{r.preprocessing} / {r.algo}") for r in tied.itertuples()}
    marked = table["best"].dropna().str.split("; ").explode()
    assert {(*row, column) for row, column in marked.items()} == expected
    assert (sweep.path / "tables/table1.md").read_text().count("**") == 2 * len(expected)
    assert sweep.tables["ranking"]["Gower silhouette"][0] == sweep.results["silhouette_gower"].max()


def test_several_seeds_give_a_mean_and_sd():
    sweep = gridrun.sweep("algo=kmeans,birch", "algo.n_init=1", k=7, seed=range(4), report=False)
    row = sweep.tables["table1"].set_index("Index").loc["Silhouette"]
    values = sweep.results.query("algo == 'kmeans'")["silhouette"]
    assert values.std() > 0
    assert row["minmax / kmeans"] == pytest.approx(values.mean())
    assert row["minmax / kmeans sd"] == pytest.approx(values.std())
    assert "minmax / birch sd" not in row
    assert (
        f"{values.mean():.3f} ± {values.std():.3f}" in (sweep.path / "tables/table1.md").read_text()
    )


def test_every_cell_of_a_wide_sweep_has_a_place(survey):
    sweep = gridrun.sweep(
        "preprocessing=minmax,gower_distance",
        "selection=none,anova",
        "algo=kmeans,birch",
        "algo.threshold=0.1,0.2",
        dataset=["demo", survey],
        k=[2, 3],
        report=False,
    )
    table = sweep.tables["table1"]
    assert list(table.columns[:4]) == ["Dataset", "Selection", "k", "Index"]
    assert "minmax / birch / threshold=0.2" in table
    first = table[table["Index"] == "Davies-Bouldin"].filter(like=" / ").stack()
    assert len(first) == len(sweep.results) == 48
    assert (first == "skipped").sum() == 24
    assert "demo are synthetic" in table["notes"][0]


def test_one_cell_has_no_best():
    assert "best" not in gridrun.sweep(report=False).tables["table1"]
