import pandas as pd
import pytest


@pytest.fixture(scope="module")
def sweep(gridrun_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifiers")
    grid = ["experiment=enem2018", "dataset=demo", "algo=logistic,tree", "sampling=balanced,cv"]
    settings = ["seed=0,1", "out=sweep", "cache=false", "report=false"]
    done = gridrun_in(folder, *grid, *settings, env={"COLUMNS": "80"})
    return folder / "sweep", done.stdout


def cell_table(sweep, pattern, name):
    (path,) = sweep[0].glob(f"tables/{pattern}/{name}.csv")
    return pd.read_csv(path)


@pytest.mark.parametrize(("sample", "column"), [("validation", 5), ("test_population", 6)])
def test_the_comparison_is_of_means_over_seeds_and_validation_marks_the_best(sweep, sample, column):
    results = pd.read_csv(sweep[0] / "results.csv").query("sample == @sample")
    expected = results.groupby(["algo", "sampling"])["auc"].agg(["mean", "std"])
    lines = (sweep[0] / "tables/classifiers.md").read_text(encoding="utf-8").splitlines()
    entries = [line.split("|")[column].strip() for line in lines if line.startswith("|")][2:]
    assert [entry.strip("*") for entry in entries] == [
        f"{mean:.1%} ± {sd:.1%}" for mean, sd in expected.to_numpy()
    ]
    is_best = (expected["mean"] == expected["mean"].max()) & (sample == "validation")
    assert ["*" in entry for entry in entries] == list(is_best)


def test_every_candidate_is_in_the_model_or_among_the_removed(sweep):
    kept = cell_table(sweep, "*logistic-balanced*", "coefficients")
    removed = cell_table(sweep, "*logistic-balanced*", "removed")
    features = set(kept["Feature"]) - {"(intercept)"}
    assert len(features) + len(removed) == len(features | set(removed["Feature"])) == 17
    assert removed[["Step", "Figure", "Value"]].notna().all(axis=None)
    assert kept["Group"].str.endswith("(reference)").sum() == len(features)


def test_each_kind_of_cell_has_its_tables(sweep):
    def names(pattern):
        return {path.stem for path in sweep[0].glob(f"tables/{pattern}/*.md")}

    shared = {"samples", "errors", "positives"}
    recipe = {"coefficients", "removed", "relative_risks", "stepwise", "merges", "collinearity"}
    assert names("*logistic-balanced*") >= shared | recipe
    assert names("*tree-cv*") >= shared | {"rules", "folds"}
    assert len(cell_table(sweep, "*tree-cv*", "folds")) == 5


def test_the_terminal_shows_the_comparison_and_the_readable_models(sweep):
    for title in ("Classifiers compared", "KS, accuracy and AUC", "Odds that", "Rules for whether"):
        assert sweep[1].count(title) == 1
    assert max(map(len, sweep[1].splitlines())) <= 80
