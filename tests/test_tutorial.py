import re
import shutil
from pathlib import Path

import docx

DOCS = Path(__file__).parents[1] / "docs"


def test_the_tutorial_prints_what_it_shows_and_ends_in_word(gridrun, project, tmp_path):
    shutil.copy(DOCS / "pupils.csv", tmp_path)
    blocks, printed = (
        re.findall(r"```(\w+)\n(.*?)```", (DOCS / "tutorial.md").read_text("utf-8"), re.S),
        "",
    )
    assert [kind for kind, _ in blocks].count("text") > 4
    for kind, text in blocks:
        if kind == "yaml":
            project("conf/dataset/pupils.yaml", text)
        elif kind == "sh":
            printed = " ".join(gridrun(*text.split()[1:], env={"COLUMNS": "90"}).stdout.split())
        else:
            assert [
                line for line in text.splitlines() if " ".join(line.split()) not in printed
            ] == []
    tables = docx.Document(tmp_path / "study/report.docx").tables
    texts = [{cell.text for row in table.rows for cell in row.cells} for table in tables]
    assert any(own >= {"1 (Settled)", "48.4%", "539.7"} for own in texts)
