"""The how-to, run as it is written, and the contract that every shipped option keeps."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import gridrun as library
from gridrun.config.options import Options

HOW_TO = (Path(__file__).parents[1] / "docs/extending.md").read_text(encoding="utf-8")
SECTIONS = {text.partition("\n")[0]: text for text in HOW_TO.split("\n## ") if "```sh" in text}
SHIPPED = [
    (group, name)
    for group in ("preprocessing", "selection", "algo", "sampling", "metric")
    for name in Options().of(group)
    # Its groups are those of ENEM's own columns.
    if name != "enem_groups"
]
PARTNERS = {
    "preprocessing": "algo=kmedoids,logistic",
    "selection": "algo=kmeans,logistic",
    "algo": "k=3",
    "sampling": "algo=logistic",
    "metric": "algo=logistic",
}


@pytest.mark.parametrize("section", SECTIONS)
def test_the_how_to(section, project, gridrun, tmp_path):
    files = re.findall(r"`([\w/.]+)`\n\n```(?:yaml|python)\n(.*?)```", SECTIONS[section], re.S)
    for name, text in files:
        project(name, text)
    (command,) = re.findall(r"```sh\ngridrun (.*)\n", SECTIONS[section])
    gridrun(*shlex.split(command), "out=o")
    results = pd.read_csv(tmp_path / "o/results.csv")
    assert set(results["status"]) == {"ok"}
    option = Path(files[-1][0])
    if option.parent.name == "metric":
        assert results[option.stem].between(0, 0.5, "right").all()
    else:
        assert option.stem in set(results[option.parent.name])


@pytest.mark.parametrize(("group", "name"), SHIPPED)
def test_every_shipped_option_is_described_works_and_repeats_itself(
    group, name, project, shared_files
):
    assert Options().file(group, name).read_text(encoding="utf-8").startswith("# ")
    overrides = [f"{group}={name}", PARTNERS[group]]
    first, second = (library.sweep(overrides, cache=False, report=False, jobs=1) for _ in range(2))
    assert shared_files(first.path) == shared_files(second.path)
    results = first.results
    assert "failed" not in set(results["status"])
    assert results[results["status"] == "skipped"]["reason"].notna().all()
    done = results[results["status"] == "ok"]
    assert len(done)
    for row in done.to_dict("records"):
        if pd.isna(row["sampling"]):
            labels = first.labels(row["cell"])["cluster"]
            sizes = labels[labels > 0].value_counts().sort_index()
            assert list(sizes.index) == list(range(1, int(row["clusters"]) + 1))
            assert sizes.is_monotonic_decreasing
            # Labels that mean nothing score under 0.
            assert 0 < row["silhouette_gower"] <= 1
        else:
            assert 0.6 < row["auc"] <= 1


def test_the_manuals_commands_need_no_posix_shell():
    root = Path(__file__).parents[1]
    pages = [
        page.read_text(encoding="utf-8") for page in (root / "README.md", *root.glob("docs/*.md"))
    ]
    blocks = re.findall(r"^```sh\n(.*?)^```", "\n".join(pages), re.M | re.S)
    commands = re.findall(r"^gridrun [^#\n]*", "".join(blocks), re.M)
    assert len(commands) > 30
    for command in commands:
        unquoted = re.sub(r"""(?<= )("[^"$`]*"|'[^'"]*')(?= |$)""", "", command)
        assert not re.search(r"""[][(){}$;@*?&|<>`'"\\]""", unquoted), command


def test_an_estimator_adds_statistics_and_probabilities(project, tmp_path):
    project(
        "soft.py",
        """
        from sklearn.mixture import GaussianMixture

        class Soft(GaussianMixture):
            def fit_predict(self, points):
                labels = super().fit_predict(points)
                self.statistics_ = {"bic": self.bic(points)}
                self.probabilities_ = self.predict_proba(points)
                return labels
        """,
    )
    project(
        "conf/algo/soft.yaml",
        "_target_: soft.Soft\nn_components: ${k}\nrandom_state: 1\ngridrun: {label: my mixture}\n",
    )
    sweep = library.sweep(algo="soft", k=4, preprocessing="pca")
    (cell,) = sweep.cells
    bic = sweep.estimators(cell)["algo"].statistics_["bic"]
    assert sweep.results["bic"][0] == pytest.approx(bic)
    assert sweep.tables["table1"].set_index("Index").loc["bic", "pca / soft"] == pytest.approx(bic)
    labels = sweep.labels(cell).dropna()
    likeliest = labels[["p1", "p2", "p3", "p4"]].to_numpy().argmax(axis=1) + 1
    assert list(likeliest) == list(labels["cluster"])
    assert "clustered by my mixture" in (sweep.path / "report.html").read_text(encoding="utf-8")
