import re

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from PIL import Image

import gridrun
from gridrun.core.step import BUILT_IN
from gridrun.report.sections.outline import make_document
from gridrun.report.sections.references import references_in
from gridrun.store.folder import open_folder

STEM = "How often did you do each of the following things last year?"


@pytest.fixture(scope="module")
def written(gridrun_in, tmp_path_factory):
    """A reported sweep whose questions share a stem, and whose answers look like formulas."""
    place, rng = tmp_path_factory.mktemp("manuscript"), np.random.default_rng(0)
    group = rng.integers(2, size=200)
    frame = pd.DataFrame(
        rng.normal(2 + 2 * group[:, None], 0.7, (200, 4)).round().clip(1, 5)
    ).add_prefix("q")
    frame.assign(team=rng.choice(["=1+1", "@home"], 200)).to_csv(place / "a.csv", index=False)
    questions = {
        f"q{at}": f"{STEM} - {text}" for at, text in enumerate(["Read", "Swim", "Cook", "Sing"])
    }
    (place / "conf/dataset").mkdir(parents=True)
    config = {"path": "a.csv", "questions": questions, "title": "Our school", "unit": "pupils"}
    (place / "conf/dataset/a.yaml").write_text(yaml.safe_dump(config))
    gridrun_in(place, "dataset=a", "algo=kmeans,agglomerative", "k=2", "out=o", "report=false")
    gridrun_in(place, "report", "o")
    return place / "o"


def test_word_has_real_tables_figures_and_the_methods(written):
    file = docx.Document(written / "report.docx")
    text = "\n".join(paragraph.text for paragraph in file.paragraphs)
    for expected in (
        "Table 1\nClustering indices",
        "Figure 1\n",
        "200 pupils of Our school",
        "Ward, J. H. (1963)",
    ):
        assert expected in text
    rows = [[cell.text for cell in row.cells] for row in file.tables[0].rows]
    assert rows[:2] == [["", "", "minmax", "minmax"], ["k", "Index", "kmeans", "agglomerative"]]
    results = pd.read_csv(written / "results.csv").set_index("algo")
    assert rows[2][1:3] == ["Davies-Bouldin", f"{results['davies_bouldin']['kmeans']:.3f}"]
    assert file.tables[0]._tbl.xml.count("<w:tblHeader") == 2
    assert len(file.inline_shapes) == len(re.findall(r"^Figure \d+$", text, re.MULTILINE)) > 3
    pictures = list(written.glob("figures/**/*.png"))
    assert {round(Image.open(picture).info["dpi"][0]) for picture in pictures} == {300}


def test_the_workbook_has_a_sheet_a_table_with_numbers_and_no_formula(written):
    book = openpyxl.load_workbook(written / "tables.xlsx")
    assert len(book.sheetnames) == 1 + len(list(written.glob("tables/**/*.csv")))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    assert "=1+1" in {cell.value for cell in cells}
    assert book["table1"]["C5"].value == pytest.approx(
        pd.read_csv(written / "tables/table1.csv").iloc[0, 2]
    )
    interval = next(row for row in book["outcomes 1"].values if "95% interval" in row)
    assert [type(value) for value in interval[4:]] == [float] * 4


def test_questions_stand_for_codes_and_their_stem_is_said_once(written):
    for name in ("profile", "answers", "anova"):
        text = next(written.glob(f"tables/*kmeans*/{name}.md")).read_text("utf-8")
        assert (text.count(STEM), "q1: …Swim" in text) == (1, True)
    anova = pd.read_csv(next(written.glob("tables/*kmeans*/anova.csv")))
    assert anova.loc[1, ["Feature", "Question"]].tolist() == ["q1", f"{STEM} - Swim"]
    assert "…Swim" in next(written.glob("figures/*kmeans*/centres.svg")).read_text("utf-8")
    latex = next(written.glob("tables/*kmeans*/profile.tex")).read_text("utf-8")
    assert r"\caption{Profile, by effect size}" in latex
    assert r"\label{tab:profile:a-minmax-kmeans-k2-seed0}" in latex


@pytest.mark.parametrize("seed", range(3))
def test_default_names_are_distinct(project, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        rng.normal(rng.normal(3, seed / 2, (300, 1)), 1, (300, 6)).round().clip(1, 5)
    )
    done = gridrun.sweep(dataset=frame.add_prefix("q"), k=[2, 5, 9], report=False, jobs=1)
    for names in (done.details(cell)["names"] for cell in done.cells):
        assert len(set(names)) == len(names) > 1
        assert all(re.search(r"(high|low|middle)\w* (q\d|overall)", name) for name in names)


def methods(*overrides):
    done = gridrun.sweep(*overrides, "dataset.demo.rows=150", report=False, jobs=1)
    blocks = make_document(open_folder(done.path)).blocks()
    return " ".join(block.prose[0] for block in blocks if getattr(block, "style", "") == "methods")


CHANGES = {
    "kmeans": """
        dataset.weights.enjoy_1=2 dataset.weights.enjoy_1=3 dataset.reverse=[enjoy_1] k=4 seed=1
        dataset.exclude=[travel] dataset.exclude=[internet] dataset.missing.fill=mode
        dataset.missing.max_row_share=0.11 dataset.keep.gender=Girl dataset.na=[Bus] by=gender
        dataset.demo.seed=1 dataset.adjust=gender preprocessing=zscore selection=anova
        stability.resamples=3 algo.n_init=2 algo.random_state=7 profile.names=mean
        privacy.smallest_group=6
    """,
    "logistic": """
        threshold=0.3 sampling=cv sampling.stratify=false sampling.test_share=0.3 algo.penalty=1
        dataset.target.quantile=0.5 sampling.interval=delong dataset.external=null
    """,
}


@pytest.mark.parametrize(("algo", "changes"), CHANGES.items(), ids=list(CHANGES))
def test_any_setting_that_changes_a_result_changes_the_methods(project, algo, changes):
    texts = {change: methods(f"algo={algo}", change) for change in ["jobs=1", *changes.split()]}
    assert len(set(texts.values())) == len(texts)
    assert methods(f"algo={algo}", "cache=false") == texts["jobs=1"]
    citations = re.findall(r"(?:, | \()((?:19|20)\d\d)[);]", texts["jobs=1"])
    assert len(references_in(texts["jobs=1"])) == len(citations) > 0


def test_every_option_cites_a_work_that_is_listed():
    texts = "".join(file.read_text("utf-8") for file in BUILT_IN.glob("*/*.yaml"))
    citations = set(re.findall(r'cite: "?([^"\n]+\d)', texts))
    assert len(references_in(" ".join(citations))) == len(citations) > 15
