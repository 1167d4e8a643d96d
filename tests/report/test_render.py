import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from gridrun.report.render.entries import shown_rows
from gridrun.report.render.latex import to_latex
from gridrun.report.render.layout import wrap
from gridrun.report.render.terminal import to_terminal
from gridrun.report.sections.outline import make_document
from gridrun.report.table import Entry, Heading, ReportTable
from gridrun.store.folder import open_folder

BAD_NEWS = r"Overfull.*|Float too large.*|Missing character.*"


def sources(folder):
    return [path.read_text(encoding="utf-8") for path in sorted(folder.glob("tables/**/*.tex"))]


def wide_table(rows=3, groups=6):
    headings = [Heading("Question")] + [
        Heading(label, over=(f"Group {group}",))
        for group in range(groups)
        for label in ("Low", "High")
    ]
    lines = [
        [
            f"row{row} " + "palabra " * 9,
            *(Entry(-row - at / 100, best=at == 1) for at in range(2 * groups)),
        ]
        for row in range(1, rows + 1)
    ]
    return ReportTable("wide", "A wide table", headings, lines, ["A note."])


def test_all_of_a_recipes_tables_compile_in_one_document_and_fit_its_pages(recipe, pdflatex):
    log, text = pdflatex(sources(recipe))
    assert re.findall(BAD_NEWS, log) == []
    assert set(re.findall(r"Table (\d+):", text)) == {
        str(n + 1) for n in range(len(sources(recipe)))
    }


def test_long_questions_fit_the_page(long_questions, pdflatex):
    log, _ = pdflatex(sources(long_questions))
    assert re.findall(BAD_NEWS, log) == []


def test_a_table_too_large_for_a_page_keeps_its_number_and_every_figure(pdflatex):
    table = wide_table(rows=60)
    log, text = pdflatex([to_latex(table)])
    assert re.findall(BAD_NEWS, log) == []
    assert set(re.findall(r"Table \d+", text)) == {"Table 1"}
    assert text.count("A note.") == 1
    figures = [one.text.lstrip("-") for row in shown_rows(table) for one in row[1:]]
    assert sorted(re.findall(r"−\s?([\d.]+)", text)) == sorted(figures)


def test_any_character_compiles(pdflatex):
    letters = "".join(map(chr, [*range(1, 0x250), *range(0x391, 0x3CA), 0x2028, 0x5B66, 0x1F600]))
    rows = [[letters[start : start + 8]] for start in range(0, len(letters), 8)]
    log, text = pdflatex([to_latex(ReportTable("any", letters[:127], [Heading("Text")], rows))])
    assert "Missing character" not in log
    assert "[U+5B66]" in text


def test_a_recipes_tables_fit_80_columns_and_lose_no_number(recipe):
    folder = open_folder(recipe)
    for table in make_document(folder, page=False).tables:
        text = to_terminal(table, 80).plain
        assert max(map(cell_len, text.splitlines())) <= 80, table.name
        assert all(one.text in text for row in shown_rows(table) for one in row if one.is_number)


@pytest.mark.parametrize("width", [40, 60, 80])
def test_a_wide_table_is_split_between_its_groups_with_its_stubs_repeated(width):
    text = to_terminal(wide_table(), width).plain
    parts = text.split("\n\n")
    assert max(map(cell_len, text.splitlines())) <= width
    assert len(parts) > 1
    assert all("row3" in part and part.count("Low") == part.count("High") for part in parts)
    assert "-1.010*" in text


def test_wide_characters_keep_the_columns_aligned():
    table = ReportTable("t", "T", [Heading("Item"), Heading("N")], [["学校" * 30, 1], ["abc", 22]])
    numbered = [line for line in to_terminal(table, 40).plain.splitlines() if line[-1].isdigit()]
    assert list(map(cell_len, numbered)) == [40, 40]


@given(st.text("ab_/ 学", max_size=60), st.integers(2, 20))
def test_wrapping_loses_nothing_and_keeps_to_the_width(text, width):
    lines = wrap(text, width, cell_len)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(cell_len(line) <= width for line in lines)
