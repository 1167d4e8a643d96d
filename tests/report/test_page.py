import csv
import html
import re
import shutil
from statistics import mean, stdev

import numpy as np
import pytest

from gridrun.store.folder import open_folder

DESKTOP, PHONE = 1280, 360


def words(folder, section=None):
    """Return the text of the page, or of one of its sections."""
    page = (folder / "report.html").read_text(encoding="utf-8")
    if section:
        page = re.search(f'<section id="{section}">.*?</section>', page, re.S)[0]
    page = re.sub(r"<(style|script)>.*?</\1>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def results(folder):
    with (folder / "results.csv").open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def column(table, position):
    return table.locator(f"tbody td:nth-child({position + 1})").all_text_contents()


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_recipes_page_needs_no_network_fits_the_screen_and_sorts(recipe, open_report, width):
    page = open_report(recipe, width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("figure svg").count() == len(list(recipe.glob("figures/**/*.svg"))) > 5

    table = page.locator("table[data-name=table1], table[data-name=performance]")
    before = column(table, table.locator("th[scope=col]").count() - 1)
    heading, position = (
        table.locator("th[scope=col]").last,
        table.locator("th[scope=col]").count() - 1,
    )
    numbers = sorted(float(text.rstrip("%").replace(",", "")) for text in before if text)
    for order, expected in (("ascending", numbers), ("descending", numbers[::-1])):
        heading.click()
        shown = column(table, position)
        assert heading.get_attribute("aria-sort") == order
        assert [
            float(text.rstrip("%").replace(",", "")) for text in shown[: len(numbers)]
        ] == expected
    heading.click()
    assert column(table, position) == before
    assert page.trouble == []


def test_the_keyboard_sorts_and_a_sorted_table_shows_every_stub(both_tasks, open_report):
    page = open_report(both_tasks)
    table = page.locator("table[data-name=performance]")
    stub = table.locator("td.same").first
    assert stub.evaluate("cell => getComputedStyle(cell).fontSize") == "0px"
    table.get_by_role("button", name="Sample").focus()
    page.keyboard.press("Enter")
    at = table.locator("thead th").all_inner_texts().index("Sample")
    assert column(table, at) == sorted(column(table, at))
    assert stub.evaluate("cell => getComputedStyle(cell).fontSize") != "0px"


def test_ids_are_unique_and_every_link_has_its_target(both_tasks):
    page = (both_tasks / "report.html").read_text(encoding="utf-8")
    ids = re.findall(r' id="([^"]+)"', page)
    links = re.findall(r'(?:href="|url\()([^")]+)', page)
    assert len(ids) == len(set(ids))
    assert set(links) - {f"#{name}" for name in ids} == {"data:,"}


def test_the_erce_page_is_under_three_megabytes(swept, data_dir):
    folder = swept("experiment=erce2019")
    assert (folder / "report.html").stat().st_size < 3e6
    assert str(data_dir) not in (folder / "report.html").read_text(encoding="utf-8")
    assert "threshold = 0.5 on gower_nominal and gower_numeric, 0.05 on text" in words(folder)
    assert "at most 10% of the features missing 3,266 2,752" in words(folder, "summary")


def test_the_summary_gives_the_best_figures_of_results_csv(both_tasks):
    summary, rows = words(both_tasks, "summary"), results(both_tasks)
    silhouettes = [row["silhouette_gower"] for row in rows if row["clusters"]]
    assert f"The Gower silhouette is {max(map(float, silhouettes)):.3f}" in summary
    held_out = [row for row in rows if row["sample"] == "test_population"]
    best = max(
        ([row for row in held_out if row["algo"] == algo] for algo in ("logistic", "tree")),
        key=lambda seeds: mean(float(row["auc"]) for row in seeds),
    )
    aucs = [float(row["auc"]) for row in best]
    assert f"The AUC is {mean(aucs):.1%} ± {stdev(aucs):.1%} (mean ± sd over 2 seeds)" in summary
    assert f"{float(best[0]['auc_low']):.1%} to {float(best[0]['auc_high']):.1%}" in summary
    assert best[0]["cell"] in summary
    assert "The data hold separated groups" in summary


def test_the_page_says_what_was_run_and_that_the_data_are_synthetic(both_tasks):
    assert words(both_tasks).index("The data are synthetic") < words(both_tasks).index("What was")
    assert "kmeans, agglomerative, hdbscan, logistic and tree" in words(both_tasks, "run")
    methods, versions = words(both_tasks, "methods"), open_folder(both_tasks).manifest.versions
    for expected in (
        "K-means (Lloyd, 1982; n_init = 10;",
        "20% were held out",
        f"NumPy {versions['numpy']}",
    ):
        assert expected in methods
    assert str(both_tasks.parent) not in (both_tasks / "report.html").read_text(encoding="utf-8")


def test_noise_is_not_reported_as_a_finding(swept, csv_file):
    generator = np.random.default_rng(0)
    columns = {f"q{number}": generator.integers(1, 6, 400) for number in range(6)}
    dataset = csv_file("noise", columns | {"y": generator.integers(2, size=400)})
    summary = words(swept(dataset, "dataset.target=y", "algo=hdbscan,logistic"), "summary")
    assert "These data show no evidence of clusters." in summary
    assert "out as noise" in summary
    assert "predicts" not in summary
    assert "synthetic" not in summary


def test_a_sweep_with_no_result_gives_the_reasons(swept):
    folder = swept("preprocessing=gower_distance", "algo=kmeans")
    assert "No cell finished" in words(folder, "summary")
    assert results(folder)[0]["reason"] in words(folder, "summary")
    assert "0 finished, 1 skipped" in words(folder, "run")


def test_a_failure_is_reported_beside_the_results(gridrun, project, tmp_path):
    project(
        "faulty.py",
        """
        from sklearn.cluster import KMeans

        class Faulty(KMeans):
            def fit(self, X, y=None, sample_weight=None):
                raise RuntimeError("<b>went wrong</b>")
        """,
    )
    project("conf/algo/faulty.yaml", "_target_: faulty.Faulty\nn_clusters: ${k}\n")
    gridrun("algo=kmodes,faulty", "out=sweep", status=1)
    assert "1 finished, 1 failed" in words(tmp_path / "sweep", "run")
    summary = words(tmp_path / "sweep", "summary")
    assert "<b>went wrong</b>" in summary
    assert "K-modes on the answers, scored on answers scaled to 0–1" in summary


def test_a_model_with_no_held_out_rows_is_not_judged(swept):
    summary = words(swept("algo=logistic", "sampling.test_share=0"), "summary")
    assert "It cannot be judged" in summary
    assert "How sure?" not in summary


def test_each_dataset_has_its_finding_and_a_lone_row_is_not_described(swept, csv_file):
    answers = {"a": [1, 2, 3] * 7, "b": [1, 1, 2, 3, 3, 2, 1] * 3}
    plain = csv_file("plain", answers)
    lone = csv_file("lone", {name: [*values, 98765] for name, values in answers.items()})
    both = f"{plain},{lone.removeprefix('dataset=')}"
    folder = swept(both, "dataset.numeric=[a,b]", "algo=agglomerative", "k=2")
    summary = words(folder, "summary")
    assert summary.index("Clustering: plain") < summary.index("Clustering: lone")
    assert "The smallest cluster has 1 row." in summary
    assert "Clusters of under 5 rows are not described." in words(folder)
    assert not re.search("98,?765", words(folder))


def test_report_rebuilds_a_moved_folder_and_draws_a_named_cell(both_tasks, gridrun, tmp_path):
    moved = shutil.copytree(both_tasks, tmp_path / "moved")
    drawn = {path.relative_to(moved): path.read_bytes() for path in moved.glob("figures/**/*.svg")}
    shutil.rmtree(moved / "figures")
    (moved / "report.html").unlink()
    named = "demo-minmax-kmeans-k2-seed1"
    assert not any(named in path.parts for path in drawn)

    gridrun("report", "moved", named)

    assert f'id="cell-{named}" open' in (moved / "report.html").read_text(encoding="utf-8")
    assert (moved / "figures" / named / "profile.svg").is_file()
    assert all((moved / path).read_bytes() == content for path, content in drawn.items())
    for figure in moved.glob("figures/**/*.svg"):
        assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_a_cached_sweep_gives_the_same_page_without_importing_matplotlib(gridrun, tmp_path):
    timed = {"PYTHONPROFILEIMPORTTIME": "1"}
    first, again = (gridrun("k=2,3", f"out={out}", env=timed).stderr for out in "ab")
    assert "matplotlib" in first
    assert "matplotlib" not in again
    assert (tmp_path / "a/report.html").read_bytes() == (tmp_path / "b/report.html").read_bytes()
    gridrun("k=2,3", "out=c", "report=false")
    assert not list(tmp_path.glob("c/report.html")) + list(tmp_path.glob("c/figures"))
