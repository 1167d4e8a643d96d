"""What the data say is shown as it was typed, and what single people said is not shown."""

import csv
import html
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

TYPED = ["<script>", "a|b", "50%_x", "[red]", "$x$", "=1+1", "*b*&amp;", "\\alpha{}", "@SUM(A1)"]
ANSWERS = ["</svg><b>", "$y^2$", "-2+3", "[/]"]
SECRET_ID, SECRET_TEXT = "ZQ-90210-K", "my stepfather Anselmo shouts at night"


@pytest.fixture(scope="module")
def sweep(swept, csv_file, gridrun_in):
    """Both tasks on awkward names and answers, with an id and free text that no key declares."""
    generator = np.random.default_rng(0)
    group = generator.integers(3, size=300)
    columns = {"pupil_id": [f"ZQ-{90210 + row}-K" for row in range(300)]}
    columns |= {name: np.take(ANSWERS, group + generator.integers(2, size=300)) for name in TYPED}
    columns["comment"] = [SECRET_TEXT, *(f"what Anselmo told pupil {n}" for n in range(299))]
    # One person wrote in an answer of their own.
    columns["travel"] = [SECRET_TEXT, *np.take(["bus", "foot", "car"], group[1:])]
    columns["$pass$"] = np.where(generator.random(300) < 0.1 + 0.3 * group, "<yes>", "no")
    grid = ["dataset.target='$pass$'", "algo=agglomerative,logistic,tree", "k=3"]
    folder = swept(csv_file("awkward", columns), *grid)
    gridrun_in(folder.parent, "report", folder)
    return folder


def one(folder, pattern):
    [path] = folder.glob(pattern)
    return path


def test_html_shows_text_as_typed(sweep, open_report):
    page = open_report(sweep)
    names = page.locator("table[data-name=data_columns] td:first-child").all_text_contents()
    assert set(TYPED) <= set(names)
    assert set(ANSWERS) <= set(page.locator("table[data-name=answers] td").all_text_contents())
    drawn = " ".join(page.locator("figure[id$=profile] text").all_text_contents())
    assert [name for name in TYPED if name not in drawn] == []
    assert page.locator("script").count() == 1
    assert page.trouble == []


def test_markdown_shows_text_as_typed(sweep):
    source = (sweep / "tables/data_columns.md").read_text(encoding="utf-8")
    rendered = MarkdownIt("commonmark").enable("table").render(source)
    entries = re.findall(r"<tr>\n<td[^>]*>([^<]*)</td>", rendered)
    assert set(TYPED) <= set(map(html.unescape, entries))
    assert "$x$" not in source


def test_latex_shows_text_as_typed(sweep, pdflatex):
    _, text = pdflatex(path.read_text(encoding="utf-8") for path in sweep.glob("tables/**/*.tex"))
    # The default font draws an underscore as a rule, which is not extracted.
    squeezed = re.sub(r"[ _]", "", text)
    assert [
        each for each in TYPED + ANSWERS if each.replace("_", "") not in squeezed.replace("ˆ", "^")
    ] == []


def test_the_terminal_shows_text_as_typed(sweep):
    printed = (sweep.parent / "printed.txt").read_text(encoding="utf-8")
    assert [name for name in TYPED if name not in printed] == []


def test_figures_show_text_as_typed(sweep):
    def text_of(path):
        return " ".join(text.text for text in ElementTree.parse(path).iterfind(".//{*}text"))

    for figure in ("profile", "centres"):
        drawn = text_of(one(sweep, f"figures/*/{figure}.svg"))
        assert [name for name in TYPED if name not in drawn] == []
    drawn = " ".join(map(text_of, sweep.glob("figures/*/positives_by_answer*.svg")))
    assert [answer for answer in ANSWERS if answer not in drawn] == []


def test_no_field_of_a_csv_file_is_a_formula(sweep):
    fields = set()
    for path in sweep.rglob("*.csv"):
        with path.open(encoding="utf-8", newline="") as stream:
            fields.update(field for line in csv.reader(stream) for field in line)
    starting = {field for field in fields if field.lstrip().startswith(tuple("=+-@"))}
    assert [field for field in starting if not re.fullmatch(r"-[\d.]+(e[-+]\d+)?", field)] == []
    assert {"'=1+1", "'-2+3", "'@SUM(A1)", "a|b"} <= fields


def test_no_shared_file_holds_an_id_or_a_free_text_answer(sweep):
    private = sweep / "cells"
    shared = [path for path in sweep.rglob("*.*") if path.is_file() and private not in path.parents]
    shared += sweep.glob("cells/*/calculator.html")
    assert {path.suffix for path in shared} >= {".html", ".csv", ".md", ".tex", ".svg", ".json"}
    assert SECRET_ID in one(sweep, "cells/*/labels.csv").read_text(encoding="utf-8")
    for path in shared:
        assert not re.search(rb"(?i)ZQ-9|Anselmo|stepfather", path.read_bytes()), path


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on PATH")
def test_pdf_figures_hold_the_names_as_typed_and_no_secret(sweep):
    commands = (["pdftotext", path, "-"] for path in sweep.glob("figures/**/*.pdf"))
    text = "".join(subprocess.check_output(command, encoding="utf-8") for command in commands)
    assert [name for name in TYPED if name not in text] == []
    assert not re.search("(?i)ZQ-9|Anselmo|stepfather", text)
