from dataclasses import replace
from xml.etree import ElementTree

import matplotlib as mpl
import pytest

from gridrun.report.document import Figures
from gridrun.report.figures.chart import PAGE_LINES, pages
from gridrun.report.figures.drawing import figure_files
from gridrun.report.figures.sheet import Sheet, draw_chart
from gridrun.report.sections.outline import make_document
from gridrun.store.cache import Cache
from gridrun.store.folder import open_folder

# Lists the texts that leave their figure or run into another. A text's box has some slack.
MISPLACED_TEXTS = """() => [...document.querySelectorAll("figure")].flatMap((figure) => {
  const frame = figure.querySelector("svg").getBoundingClientRect();
  const boxes = [...figure.querySelectorAll("text")].map((text) => {
    const { left, right, top, bottom } = text.getBoundingClientRect();
    return { text, left: left + 1, right: right - 1, top: top + 2, bottom: bottom - 2 };
  });
  const outside = (a) =>
    a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom;
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return boxes
    .filter((a) => outside(a) || boxes.some((b) => a !== b && meet(a, b)))
    .map((a) => `${figure.id}: ${a.text.textContent}`);
})"""


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def chart_of(folder, cell, name):
    blocks = make_document(open_folder(folder), in_full=True).blocks()
    charts = (chart for block in blocks if isinstance(block, Figures) for chart in block.charts)
    return next(chart for chart in charts if (chart.cell, chart.name) == (cell, name))


def panels(chart):
    sheet = Sheet(chart.width)
    chart.draw(sheet, chart.data)
    return sheet.finished().axes


def test_a_sweep_draws_every_figure_of_the_papers(both_tasks, short_model):
    paths = [*both_tasks.glob("figures/**/*.svg"), *short_model.glob("figures/**/*.svg")]
    assert {path.stem for path in paths} >= {
        *("indices", "dendrogram", "schedule", "tree", "profile", "centres", "scale_means"),
        *("sizes", "distances", "map", "auc", "roc", "ks", "calibration", "odds_ratios"),
        *("positives_by_group", "positives_by_answer"),
    }
    for path in paths:
        assert "Synthetic data" in texts(path.read_bytes())


def test_no_text_is_cut_off_or_overprinted_in_a_recipe(recipe, open_report):
    assert open_report(recipe).evaluate(MISPLACED_TEXTS) == []


def test_no_text_is_cut_off_or_overprinted_in_odd_sweeps(both_tasks, long_questions, open_report):
    for folder in (both_tasks, long_questions):
        assert open_report(folder).evaluate(MISPLACED_TEXTS) == []


def test_the_check_sees_text_that_is_too_large(both_tasks, open_report):
    page = open_report(both_tasks)
    page.add_style_tag(content="text { font-size: 16px !important; }")
    assert page.evaluate(MISPLACED_TEXTS)


def test_150_long_questions_can_be_told_apart_on_figures_that_fit_a_page(long_questions):
    parts = [path.read_bytes() for path in long_questions.glob("figures/*/profile*.svg")]
    endings = [text[-3:] for part in parts for text in texts(part) if text[-3:].isdigit()]
    assert set(endings) >= {f"{number:03}" for number in range(150)}
    for path in long_questions.glob("figures/**/*.svg"):
        assert float(ElementTree.parse(path).getroot().get("height").removesuffix("pt")) < 730


def test_the_index_curves_are_the_results(both_tasks):
    folder = open_folder(both_tasks)
    chart = chart_of(both_tasks, None, "indices")
    drawn = [line.get_xydata().tolist() for line in panels(chart)[0].lines]
    cells = [folder.cell(f"demo-minmax-agglomerative-k{k}") for k in (2, 3)]
    assert [[cell.axes["k"], cell.rows[0]["davies_bouldin"]] for cell in cells] in drawn


def test_the_odds_ratios_stand_at_their_values_on_the_axis(short_model):
    cell = "demo-risk_bands-stepwise-logistic-unbalanced-seed0"
    [axes] = panels(chart_of(short_model, cell, "odds_ratios"))
    lines = open_folder(short_model).cell(cell).details.coefficients
    ratios = [line.fitted.odds_ratio for line in lines if line.status == "estimated"]
    development = next(line for line in axes.lines if line.get_marker() == "o")
    assert [10**x for x in development.get_xdata()] == pytest.approx(ratios)
    ticks = [float(label.get_text()) for label in axes.get_xticklabels()]
    assert [10**x for x in axes.get_xticks()] == pytest.approx(ticks)


def test_the_area_under_the_drawn_roc_curve_is_the_auc(short_model):
    from sklearn.metrics import auc

    cell = "demo-risk_bands-stepwise-logistic-unbalanced-seed0"
    [axes] = panels(chart_of(short_model, cell, "roc"))
    _, development, *_ = axes.lines
    expected = open_folder(short_model).cell(cell).rows[0]["auc"]
    assert auc(*development.get_data()) == pytest.approx(expected, abs=0.005)


def test_the_dendrogram_is_scipys(both_tasks):
    from scipy.cluster.hierarchy import dendrogram

    chart = chart_of(both_tasks, "demo-minmax-agglomerative-k3", "dendrogram")
    merges = zip(chart.data[0].merges, chart.data[0].heights, strict=True)
    theirs = dendrogram([[*pair, height, 2] for pair, height in merges], no_plot=True)
    corners = {
        (round(x / 10, 6), y)
        for xs, ys in zip(theirs["icoord"], theirs["dcoord"], strict=True)
        for x, y in zip(xs, ys, strict=True)
    }
    [axes] = panels(chart)
    assert {(round(x, 6), y) for line in axes.lines for x, y in line.get_xydata()} == corners


def test_the_bytes_depend_on_neither_the_jobs_nor_a_users_settings(both_tasks, tmp_path):
    chart = chart_of(both_tasks, "demo-minmax-agglomerative-k3", "sizes")
    charts = [chart, replace(chart, name="fewer", data=chart.data[:2])]
    alone = [draw_chart(each, ["svg", "pdf"]) for each in charts]
    settings = {"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}
    with mpl.rc_context(settings):
        assert figure_files(charts, ["svg", "pdf"], Cache(tmp_path), "any", jobs=2) == alone
        assert mpl.rcParams["font.size"] == 30


def test_a_cached_figure_serves_only_the_same_data_and_matplotlib(both_tasks, tmp_path):
    chart, cache = chart_of(both_tasks, "demo-minmax-agglomerative-k3", "sizes"), Cache(tmp_path)
    other = replace(chart, data=chart.data[:2])
    for count, each, version in (
        (1, chart, "1"),
        (1, chart, "1"),
        (2, other, "1"),
        (3, chart, "2"),
    ):
        assert figure_files([each], ["svg"], cache, version, 1) == [draw_chart(each, ["svg"])]
        assert len(cache.entries()) == count


@pytest.mark.parametrize("count", [1, 40, 41, 150])
def test_pages_keep_every_row_in_order(count):
    parts = pages(range(count), lambda row: 1.4)
    assert [row for part in parts for row in part] == list(range(count))
    assert len(parts) == -(-count // 40)
    assert max(map(len, parts)) * 1.4 <= PAGE_LINES + 1e-9
