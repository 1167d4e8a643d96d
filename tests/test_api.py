import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import gridrun

pytestmark = pytest.mark.usefixtures("project")


def test_a_dataframe_gives_what_its_file_gives(survey):
    grid = {"algo": ["kmeans", "agglomerative"], "k": range(2, 4), "report": False}
    from_frame = gridrun.sweep(dataset=pd.read_csv(survey).set_index("pupil_id"), **grid)
    from_file = gridrun.sweep(
        f"dataset={survey}", "algo=kmeans,agglomerative", "k=2,3", report=False
    )
    assert len(from_frame.results) == 4
    frames = (sweep.results.drop(columns=["cell", "dataset"]) for sweep in (from_frame, from_file))
    pd.testing.assert_frame_equal(*frames)
    labels = (sweep.labels(sweep.cells[0]) for sweep in (from_frame, from_file))
    pd.testing.assert_frame_equal(*labels)


def test_repeated_calls_use_the_cache_and_see_a_changed_frame(survey):
    frame = pd.read_csv(survey)
    first, again = (gridrun.sweep(dataset=frame, report=False) for _ in range(2))
    frame.loc[1, "q0"] = frame.loc[1, "q0"] % 5 + 1
    changed = gridrun.sweep(dataset=frame, report=False)
    assert [sweep.timings["cached"][0] for sweep in (first, again, changed)] == [False, True, False]
    assert len({first.path, again.path, changed.path}) == 3
    pd.testing.assert_frame_equal(gridrun.load(first.path).results, again.results)


@pytest.mark.usefixtures("either_start")
def test_an_edited_estimator_is_not_run_from_memory(project, monkeypatch, tmp_path):
    source = "class Split:\n    def fit_predict(self, x):\n        return x[:, {}] > 0.5\n"
    project("notebook_split.py", source.format(0))
    project("conf/algo/split.yaml", "_target_: notebook_split.Split\n")
    monkeypatch.syspath_prepend(tmp_path)
    __import__("notebook_split")
    before = gridrun.sweep(algo="split", report=False)
    project("notebook_split.py", source.format(5))
    after = gridrun.sweep(algo="split", report=False)
    assert before.results["silhouette"][0] != after.results["silhouette"][0]


def test_the_fitted_estimators_are_the_cells_own(survey):
    frame = pd.read_csv(survey)
    sweep = gridrun.sweep(dataset=frame, algo=["gmm", "birch"], k=4, report=False)
    for cell in sweep.cells:
        fitted = sweep.estimators(cell)
        labels = getattr(fitted["algo"], "labels_", None)
        if labels is None:
            features = frame.drop(columns="pupil_id")
            labels = fitted["algo"].predict(fitted["preprocessing"].transform(features))
        assert adjusted_rand_score(labels, sweep.labels(cell)["cluster"]) == 1
    with pytest.raises(gridrun.GridrunError, match="has changed since the sweep"):
        gridrun.load(sweep.path).estimators(cell, frame.iloc[1:])


def test_a_classifier_gives_coefficients_and_predictions(survey):
    frame = pd.read_csv(survey)
    overrides = ["dataset.target=passed", "algo=logistic", "selection=none", "preprocessing=minmax"]
    sweep = gridrun.sweep(overrides, dataset=frame, report=False)
    (cell,) = sweep.cells
    assert {"q0", "q5"} <= set(sweep.coefficients(cell)["feature"])
    predicted = sweep.predict(cell, frame.drop(columns="passed"))
    assert list(predicted["pupil_id"]) == list(frame["pupil_id"])
    assert predicted["probability"].mean() == pytest.approx(
        (frame["passed"] == "yes").mean(), abs=0.05
    )


def test_a_mistake_raises():
    with pytest.raises(gridrun.GridrunError, match='Did you mean "kmeans"'):
        gridrun.sweep(algo="kmean")
    with pytest.raises(gridrun.GridrunError, match="two columns"):
        gridrun.sweep(dataset=pd.DataFrame([[1, 2]], columns=["a", "a"]))


def test_the_manuals_examples_run():
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.S):
        exec(example, names)
    assert len(names["centres"]) == 3
    assert list(names["sweep"].results["status"]) == ["ok"]


@pytest.mark.usefixtures("either_start")
def test_a_script_needs_no_guard_and_can_sweep_its_own_class(project, tmp_path):
    project("conf/algo/mine.yaml", "_target_: __main__.Split\nk: ${k}\n")
    script = project(
        "script.py",
        """
        import multiprocessing
        import psutil
        import gridrun

        print("started", file=open("starts.txt", "a"), flush=True)

        class Split:
            def __init__(self, k):
                self.k = k

            def fit_predict(self, points):
                assert multiprocessing.get_start_method() != "loky"
                return points[:, 0].argsort().argsort() % self.k

        sweep = gridrun.sweep(algo=["mine", "kmeans"], k=[2, 3], jobs=2, report=False)
        print(*sweep.results["status"], len(psutil.Process().children()))
        """,
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "ok ok ok ok 0\n"
    assert (tmp_path / "starts.txt").read_text() == "started\n"


def test_two_threads_with_a_folder_each_both_finish():
    with ThreadPoolExecutor(2) as threads:
        sweeps = list(threads.map(lambda k: gridrun.sweep(k=[2, k], jobs=2, out=f"o{k}"), (3, 4)))
    assert [list(sweep.results["clusters"]) for sweep in sweeps] == [[2, 3], [2, 4]]


def test_of_two_threads_with_one_folder_one_is_refused():
    with ThreadPoolExecutor(2) as threads:
        calls = {k: threads.submit(gridrun.sweep, k=k, out="o", report=False) for k in (3, 4)}
    (winner,) = (k for k, call in calls.items() if not call.exception())
    assert list(calls[winner].result().results["clusters"]) == [winner]
    assert isinstance(calls[7 - winner].exception(), gridrun.GridrunError)


def test_a_huge_range_is_refused_before_it_is_listed():
    for arguments, values in ((["seed=range(10000000000)"], {}), ([], {"seed": range(10**10)})):
        with pytest.raises(gridrun.GridrunError, match="10,000,000,000 cells; the limit is"):
            gridrun.sweep(*arguments, **values)
