"""What a reader can do with the page: copy, download, print and follow links."""

import io
import shutil
import subprocess

import pandas as pd
import pytest
from PIL import Image

COPIED = """() => addEventListener("copy", (event) => {
  window.copied = ["text/plain", "text/html"].map((type) => event.clipboardData.getData(type));
})"""


@pytest.fixture(scope="module")
def grid(swept):
    return swept("algo=kmeans,agglomerative", "preprocessing=minmax,zscore", "k=2,3,4,5")


@pytest.mark.parametrize("how", ["button", "selection"])
def test_a_copy_of_table_1_keeps_each_heading_over_its_column(grid, open_report, how):
    page = open_report(grid)
    page.evaluate(COPIED)
    table = page.locator("table[data-name=table1]")
    if how == "button":
        page.locator("details", has=table).get_by_role("button", name="Copy").click()
    else:
        table.evaluate("table => getSelection().selectAllChildren(table)")
        page.keyboard.press("Control+C")
    text, html = page.evaluate("window.copied")
    lines = [line.split("\t") for line in text.splitlines()]
    assert lines[0] == ["", "", "minmax", "", "zscore", ""]
    assert lines[1] == ["k", "Index", *["kmeans", "agglomerative"] * 2]
    assert {len(line) for line in lines} == {6}
    [pasted] = pd.read_html(io.StringIO(html))
    results = pd.read_csv(grid / "results.csv").set_index(["preprocessing", "algo", "k"])
    expected = results.loc[("zscore", "kmeans", 2), "davies_bouldin"]
    assert pasted["zscore", "kmeans"][0] == pytest.approx(expected, abs=5e-4)


def test_a_table_and_a_figure_download(grid, open_report):
    page, files = open_report(grid), {}
    for name in ("CSV", "SVG", "PNG"):
        with page.expect_download() as download:
            page.locator("#clustering").get_by_role("button", name=f"Download {name}").first.click()
        files[download.value.suggested_filename] = download.value.path()
    assert "Davies-Bouldin" in files["table1.csv"].read_text("utf-8-sig")
    assert 'xmlns="http://www.w3.org/2000/svg"' in files["indices.svg"].read_text("utf-8")
    picture = Image.open(files["indices.png"]).convert("L")
    assert (picture.width, picture.getextrema()) == (2000, (pytest.approx(0, abs=40), 255))
    assert [said for said in page.trouble if not str(said).startswith("blob:")] == []


def test_every_cell_opens_from_table_1(grid, open_report):
    page = open_report(grid)
    links = page.locator("table[data-name=table1] a")
    assert len(set(links.evaluate_all("links => links.map((link) => link.hash)"))) == 16
    links.last.click()
    part = page.locator(links.last.get_attribute("href"))
    assert part.locator("table[data-name=clusters]").is_visible()
    assert part.locator("table[data-name=profile]").is_visible()


def test_sorting_the_trees_splits_keeps_each_row_with_its_parent(grid, open_report):
    page = open_report(grid)
    page.get_by_role("button", name="Unfold everything").click()
    table = page.locator("[id$=k5] table[data-name=tree]").first
    rows = (
        "table => [...table.tBodies[0].rows].map((row) => [...row.cells].map((c) => c.textContent))"
    )
    before = table.evaluate(rows)
    table.get_by_role("button", name="Effect").click()
    after = table.evaluate(rows)
    assert after != before
    assert sorted(after) == sorted(before)
    assert all(row[0] for row in after)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_a_printed_table_repeats_its_headings_and_folded_parts_say_so(swept, open_report, tmp_path):
    page = open_report(swept("k=range(2,30)", "algo=agglomerative"))
    page.locator("#data summary").first.click()
    page.pdf(path=tmp_path / "page.pdf")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "page.pdf", "-"], text=True)
    pages = [own for own in text.split("\f") if own.count("Time (s)") > 2]
    assert len(pages) > 1
    assert all("Index" in own and "agglomerative" in own for own in pages)
    assert "folded, and not printed" in text
