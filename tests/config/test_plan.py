"""From overrides to cells, with nothing run."""

import re
from pathlib import Path

import hydra
import pytest
from omegaconf import OmegaConf

from gridrun.config import hydra_api
from gridrun.config.options import Options
from gridrun.core.errors import ConfigError
from gridrun.run.plan import make_plan
from gridrun.run.workers.bundles import make_bundles, shared_fit

pytestmark = pytest.mark.usefixtures("project")

SPECTRAL = """
    _target_: sklearn.cluster.SpectralClustering
    n_clusters: ${k}
    random_state: ${seed}
"""
EXPERIMENT = """
    # @package _global_
    grid: {algo: [kmeans, birch], k: [2, 3]}
    exclude: [{algo: birch, k: 3}]
    settings:
      - {when: {algo: kmeans, k: 3}, set: {algo.n_init: 2}}
      - {set: {algo.threshold: 0.2}}
"""


def plan(*arguments):
    return make_plan(arguments, Options())


def names(*arguments):
    return [cell.name for cell in plan(*arguments).cells]


def test_a_run_with_no_arguments_is_a_grid_of_one_cell():
    assert names() == ["demo-minmax-kmeans-k3-seed0"]


def test_an_axis_that_means_nothing_to_a_cell_makes_no_duplicates():
    assert names("algo=agglomerative,hdbscan,logistic", "k=2,3", "seed=0,1", "sampling=cv") == [
        "demo-minmax-agglomerative-k2",
        "demo-minmax-agglomerative-k3",
        "demo-minmax-hdbscan",
        "demo-minmax-logistic-cv-seed0",
        "demo-minmax-logistic-cv-seed1",
    ]


def test_resampling_makes_the_seed_matter():
    assert len(names("algo=agglomerative", "seed=0,1", "stability.resamples=5")) == 2


def test_auto_is_the_option_that_it_stands_for():
    assert names("preprocessing=auto,minmax") == names()


def test_a_parameter_applies_to_the_options_that_have_it():
    cells = plan("algo=kmeans,birch", "algo.threshold=0.3,0.5").cells
    assert [cell.axes["algo.threshold"] for cell in cells] == [None, 0.3, 0.5]
    assert [cell.config["algo"].get("threshold") for cell in cells] == [None, 0.3, 0.5]


def test_ranges_and_globs():
    cells = plan("k=range(2,5)", "algo=glob(kme*,exclude=kmed*)").cells
    assert {(cell.axes["algo"], cell.axes["k"]) for cell in cells} == {
        (algo, k) for algo in ("kmeans", "kmeans_spss") for k in (2, 3, 4)
    }


@pytest.mark.parametrize(
    "overrides",
    [
        ["k=2", "++k=9"],
        ["algo=birch", "preprocessing=text", "algo.threshold=0.3", "k=4"],
        ["algo=gmm", "seed=5", "+algo.tol=0.1", "~algo.max_iter", "selection=anova"],
        ["+starts=4", "algo.n_init=${starts}", "preprocessing=pca"],
        ["algo=tuned", "k=5", "seed=2"],
        ["algo=reaching", "preprocessing=pca", "k=4"],
    ],
)
def test_the_shortcut_gives_what_a_full_compose_gives(project, overrides):
    project(
        "conf/algo/tuned.yaml",
        """
        defaults: [kmeans]
        n_init: ${oc.select:algo.gridrun.defaults.k${k},1}
        gridrun: {defaults: {k5: 7}}
        """,
    )
    project(
        "conf/algo/reaching.yaml",
        """
        # @package _global_
        algo: {_target_: sklearn.cluster.KMeans, n_clusters: "${k}"}
        preprocessing: {n_components: 2}
        """,
    )
    (cell,) = plan(*overrides).cells
    with hydra_api.composing(Options()):
        chosen = [f"{group}={cell.axes[group]}" for group in ("preprocessing", "selection")]
        whole = hydra.compose(hydra_api.PRIMARY, [*chosen, *overrides])
        expected = OmegaConf.to_container(whole, resolve=True)
    assert cell.config == {key: expected[key] for key in cell.config}


def test_an_experiment_has_a_grid_exclusions_and_settings(project):
    project("conf/experiment/mine.yaml", EXPERIMENT)
    cells = plan("experiment=mine").cells
    assert [(cell.axes["algo"], cell.axes["k"]) for cell in cells] == [
        ("kmeans", 2),
        ("kmeans", 3),
        ("birch", 2),
    ]
    assert [cell.config["algo"].get("n_init") for cell in cells] == [10, 2, None]
    assert cells[2].config["algo"]["threshold"] == 0.2


def test_the_command_line_overrides_an_experiment(project):
    project("conf/experiment/mine.yaml", EXPERIMENT)
    assert [cell.axes["k"] for cell in plan("experiment=mine", "k=6,7").cells] == [6, 7, 6, 7]
    (cell,) = plan("experiment=mine", "algo=kmeans", "k=3", "algo.n_init=5").cells
    assert cell.config["algo"]["n_init"] == 5
    assert names("experiment=mine", "algo=birch", "k=3") == ["demo-minmax-birch-k3"]


def test_a_pairing_that_cannot_work_is_skipped_with_its_reason():
    cells = plan("preprocessing=gower_distance", "algo=kmeans,kmedoids").cells
    assert [cell.skip for cell in cells] == [
        "kmeans takes features, and gower_distance gives distances",
        "",
    ]


def test_a_users_file_wins_over_a_built_in_one_but_not_over_the_primary_config(project):
    project("conf/algo/kmeans.yaml", SPECTRAL)
    project("conf/config.yaml", "another: project\n")
    assert plan().cells[0].config["algo"]["_target_"].endswith("SpectralClustering")


def test_config_dir_adds_options(project):
    project("elsewhere/algo/spectral.yaml", SPECTRAL)
    (cell,) = make_plan(["algo=spectral"], Options(["elsewhere"])).cells
    assert (cell.task, cell.config["algo"]["n_clusters"]) == ("clustering", 3)


def test_an_estimator_says_whether_it_classifies(project):
    project("conf/algo/forest.yaml", "_target_: sklearn.ensemble.RandomForestClassifier\n")
    assert names("algo=forest", "k=2,3") == ["demo-minmax-forest-unbalanced-seed0"]


@pytest.mark.parametrize(
    "name", ["año 2024 [final] (1).csv", "a,b.csv", "2024_01.csv", "R&D's ${x}.csv", "a=b.csv"]
)
def test_any_path_is_a_dataset(project, name):
    project(name, "a,b\n1,2\n")
    (cell,) = plan(f"dataset={name}").cells
    assert cell.config["dataset"] == {"path": name}
    assert re.fullmatch(r"[\w.-]+", cell.name, re.ASCII)


def test_files_of_one_name_stay_apart():
    cells = plan("dataset=2018/pupils.csv,2019/pupils.csv,Pupils.xlsx").cells
    assert len({cell.name.lower() for cell in cells}) == len({cell.dataset for cell in cells}) == 3


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("dataset.na=?", {"na": "?"}),
        ("dataset.read.sep=;", {"read": {"sep": ";"}}),
        ("dataset.read.decimal=,", {"read": {"decimal": ","}}),
        ("dataset.features=[Año,Q*, 2024_01]", {"features": ["Año", "Q*", "2024_01"]}),
        ("dataset.features=[Age (years),b]", {"features": ["Age (years)", "b"]}),
        ("dataset.target=2024_01", {"target": "2024_01"}),
        ("dataset.keep.País=Perú", {"keep": {"País": "Perú"}}),
        ("dataset.keep={País:Perú}", {"keep": {"País": "Perú"}}),
        ("dataset.keep={AGE:{min:8}}", {"keep": {"AGE": {"min": 8}}}),
    ],
)
def test_values_as_people_type_them(override, expected):
    (cell,) = plan("dataset=a.csv", override).cells
    assert cell.config["dataset"] == {"path": "a.csv", **expected}


def test_keys_can_be_added_inside_a_short_form_in_any_order():
    (cell,) = plan("dataset.target.threshold=10", "dataset.path=a.csv", "dataset.target=G3").cells
    assert cell.axes["dataset"] == "a"
    assert cell.config["dataset"] == {"path": "a.csv", "target": {"column": "G3", "threshold": 10}}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["algo=kmean"], 'algo has no option "kmean". Did you mean "kmeans"?'),
        (["algos=kmeans"], 'no key "algos". Did you mean "algo"?'),
        (["experiment=erce"], 'Did you mean "erce2019"?'),
        (["algo=birch", "algo.treshold=1"], 'Did you mean "algo.threshold"?'),
        (["algo.threshold=1"], 'No algo of this sweep has the key "algo.threshold"'),
        (["stability.resample=5"], 'Did you mean "stability.resamples"?'),
        (["dataset.featurs=a"], "features"),
        (["+sed=1,2"], 'Nothing uses the key "sed". Did you mean "seed"?'),
        (["k=0"], "k must be a whole number from 1"),
        (["k=2.5"], "k must be a whole number from 1"),
        (["k=range(5,2)"], "stands for no value"),
        (["k=range(2,"], "Cannot read k=range(2,"),
        (["seed=-1"], "seed must be"),
        (["jobs=0"], "jobs must be"),
        (["jobs=1,2"], "cannot be swept"),
        (["timeout=soon"], "timeout must be"),
        (["cache=maybe"], "cache must be true or false"),
        (["survey.csv"], "as in dataset=survey.csv"),
        (["dataset=mine.yaml"], "goes in conf/dataset/"),
        (["hydra/launcher=slurmm"], "slurmm"),
        (["seed=range(2000)", "k=range(2,1000)"], "the limit is"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        plan(*arguments)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n_clusters: ${k}\n", "does not say what to build"),
        ("_target_: [unclosed\n", "not valid YAML"),
        ("_target_: sklearn.cluster.KMeans\nn_clusters: ${kk}\n", "kk"),
        ("_target_: sklearn.cluster.KMeans\nn_cluster: ${k}\n", 'Did you mean "n_clusters"?'),
        ("_target_: sklearn.cluster.Kmeans\n", 'Did you mean "KMeans"?'),
        ("_target_: nowhere.Thing\n", "No module named 'nowhere'"),
        ("_target_: sklearn.cluster.KMeans\ninit: best\n", "'init' parameter"),
        ("_target_: sklearn.cluster.KMeans\ngridrun: {inptu: distances}\n", '"input"'),
        ("_target_: sklearn.cluster.KMeans\ngridrun: {input: distance}\n", "gridrun.input"),
    ],
)
def test_a_mistake_in_a_users_option_is_named(project, text, message):
    project("conf/algo/mine.yaml", text)
    with pytest.raises(ConfigError, match=re.escape(message)):
        plan("algo=mine")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gird: {k: [2]}", 'Did you mean "grid"?'),
        ("grid: {algos: [birch]}", 'Did you mean "algo"?'),
        ("exclude: [{algo: brich}]", 'Did you mean "birch"?'),
        ("settings: [{when: {algoo: birch}, set: {k: 2}}]", 'Did you mean "algo"?'),
        ("settings: [{set: {algo.n_int: 2}}]", 'Did you mean "algo.n_init"?'),
        ("exclude: [{algo: kmeans}]", "excludes every cell"),
    ],
)
def test_a_mistake_in_an_experiment_is_named(project, text, message):
    project("conf/experiment/mine.yaml", f"# @package _global_\n{text}\n")
    with pytest.raises(ConfigError, match=re.escape(message)):
        plan("experiment=mine")


@pytest.mark.parametrize("jobs", [1, 2, 5, 64])
def test_bundles_hold_each_cell_once_and_never_part_a_tree(jobs):
    cells = plan("experiment=erce2019").cells
    bundles = make_bundles(cells, jobs)
    assert sorted(c.name for bundle in bundles for c in bundle) == sorted(c.name for c in cells)
    assert len(bundles) == (3 if jobs == 1 else min(2 * jobs, 18))
    assert sum(len({shared_fit(cell) for cell in bundle}) for bundle in bundles) == 18
    assert all(len({cell.space for cell in bundle}) == 1 for bundle in bundles)


def test_hydra_is_left_as_a_notebook_had_it(project):
    project("theirs/config.yaml", "answer: 42\n")
    with hydra.initialize_config_dir(str(Path("theirs").resolve()), version_base="1.3"):
        plan()
        assert hydra.compose("config").answer == 42


def test_many_fits_of_one_space_are_dealt_evenly_to_the_jobs():
    bundles = make_bundles(plan("k=range(2,7)", "seed=range(20)").cells, 2)
    assert [len(bundle) for bundle in bundles] == [50, 50]
