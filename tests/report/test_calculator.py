import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polib
import pytest
from scipy.special import expit

from gridrun.report.sections.classification import calculator

ROWS = 1500
HOSTILE = '</script><b id="x">a & "b"'
ANSWERS = ["never", "sometimes", "often"]
DATASET = {
    "path": "pupils.csv",
    "id": ["pupil"],
    "target": "passed",
    "nominal": ["<i>school</i>"],
    "numeric": ["worry", "age", "hours"],
    "ordinal": {"absent": ANSWERS},
    "reverse": ["absent", "worry"],
}
# Sets every control from each row, as a person would, and reads the page's answer.
FILL_IN = """rows => rows.map((row) => {
  for (const control of document.querySelectorAll("[data-feature]")) {
    const answer = row[control.dataset.feature];
    if (control.options) {
      const texts = [...control.options].map((option) => option.text);
      const rare = texts.findIndex((text) => text.startsWith("(another answer"));
      const wanted = texts.indexOf(String(answer ?? "(no answer)"));
      control.selectedIndex = wanted < 0 ? rare : wanted;
    } else {
      control.value = answer ?? "";
      control.parentElement.querySelector("[type=checkbox]").checked = answer === null;
    }
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  return parseFloat(document.getElementById("probability").dataset.value);
})"""


@pytest.fixture(scope="module")
def pupils():
    rng = np.random.default_rng(0)
    school, absent, worry = (rng.integers(0, 3, ROWS) for _ in range(3))
    age, hours = 14 + rng.poisson(1.5, ROWS), rng.gamma(3, 1, ROWS).round(1)
    odds = -0.5 + 1.2 * (school == 1) - 0.9 * absent - 0.8 * worry + 0.5 * hours - 0.5 * (age - 14)
    frame = pd.DataFrame(
        {
            "<i>school</i>": np.array(["state", HOSTILE, "São José"], dtype=object)[school],
            "absent": np.array(ANSWERS)[absent],
            "worry": worry + 1,
            "age": age,
            "hours": hours,
        }
    ).mask(rng.random((ROWS, 5)) < 0.03)
    frame.loc[:59, "<i>school</i>"] = [f"taught at home by aunt {n // 2}" for n in range(60)]
    odds[:60] += 2.5
    passed = np.where(rng.random(ROWS) < expit(odds), "yes", "no")
    return frame.assign(pupil=[f"ID{n:05}" for n in range(ROWS)], passed=passed)


@pytest.fixture(scope="module")
def sweep(gridrun_in, tmp_path_factory, pupils):
    folder = tmp_path_factory.mktemp("calculator")
    pupils.to_csv(folder / "pupils.csv", index=False)
    (folder / "conf/dataset").mkdir(parents=True)
    (folder / "conf/dataset/pupils.yaml").write_text(json.dumps(DATASET))
    grid = [
        "algo=logistic,tree",
        "preprocessing=risk_bands",
        "selection=stepwise",
        "sampling=balanced,unbalanced",
        "preprocessing.ordered=true,false",
    ]
    gridrun_in(folder, "dataset=pupils", *grid, "out=sweep", "cache=false", "report=false")
    return folder / "sweep"


@pytest.fixture(scope="module")
def page(browser):
    page = browser.new_page()
    page.trouble = []
    page.on("console", lambda message: page.trouble.append(message.text))
    page.on("pageerror", lambda error: page.trouble.append(error))
    page.on("request", lambda r: r.url.startswith("file:") or page.trouble.append(r.url))
    return page


def test_the_page_gives_the_probabilities_of_predict(sweep, page, pupils, gridrun_in):
    calculators = sorted(sweep.glob("cells/*/calculator.html"))
    assert len(calculators) == 4
    for path in calculators[::3]:
        out = sweep.parent / f"{path.parent.name}.csv"
        gridrun_in(sweep.parent, "predict", path.parent, "pupils.csv", "--out", out)
        page.goto(path.as_uri())
        assert page.locator("[data-feature]").count() == 5
        model = json.loads((path.parent / "model.json").read_bytes())["model"]
        school, seen = pupils.iloc[:, 0], model["encoder"]["groupings"][0]["levels"]["names"]
        picked = pupils.assign(
            **{school.name: school.where(school.isin(seen) | school.isna(), "(a new answer)")}
        )
        shown = page.evaluate(FILL_IN, json.loads(picked.to_json(orient="records")))
        np.testing.assert_allclose(shown, pd.read_csv(out)["probability"], atol=1e-9)
        assert np.nanmean(shown) == pytest.approx((pupils["passed"] == "yes").mean(), abs=0.015)
    assert page.trouble == []


def test_a_model_on_numbers_has_a_page_too(sweep, page, pupils, gridrun_in):
    grid = ["algo=logistic", "preprocessing=zscore,onehot,pca", "selection=none"]
    gridrun_in(sweep.parent, "dataset=pupils", *grid, "out=plain", "cache=false", "report=false")
    calculators = sorted(sweep.parent.glob("plain/cells/*/calculator.html"))
    assert len(calculators) == 3
    # The page withholds the effects of rare answers, which it takes as new ones.
    common = pupils.iloc[60:400].query("not age > 18")
    for path in calculators:
        out = sweep.parent / f"{path.parent.name}.csv"
        gridrun_in(sweep.parent, "predict", path.parent, "pupils.csv", "--out", out)
        page.goto(path.as_uri())
        shown = page.evaluate(FILL_IN, json.loads(common.to_json(orient="records")))
        np.testing.assert_allclose(shown, pd.read_csv(out)["probability"][common.index], atol=1e-9)
        assert "aunt" not in path.read_text(encoding="utf-8")
    assert page.trouble == []


def test_it_says_what_raises_and_lowers_the_odds(sweep, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((sweep / "calculator.html").as_uri())
    words = page.locator(".question", has_text="absent").locator(".words")
    page.get_by_label("absent").select_option("never")
    higher = float(page.locator("#probability").inner_text().rstrip("%"))
    assert words.inner_text().startswith("raises the odds")
    page.get_by_label("absent").select_option("often")
    assert words.inner_text().startswith("lowers the odds")
    assert float(page.locator("#probability").inner_text().rstrip("%")) < higher
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_text_from_the_data_stays_text(sweep, page):
    page.goto((sweep / "calculator.html").as_uri())
    assert HOSTILE in page.get_by_label("<i>school</i>").locator("option").all_inner_texts()
    assert page.locator("b, i").count() == 0


def test_nothing_for_sharing_holds_an_id_or_a_rare_answer(sweep):
    shared = [*sweep.rglob("calculator.html"), *sweep.glob("tables/**/*.*"), sweep / "results.csv"]
    text = "".join(path.read_text(encoding="utf-8") for path in shared)
    assert "São José" in text
    assert "aunt" not in text
    assert "ID0" not in text


def test_tables_quote_a_reversed_item_as_it_was_answered(sweep):
    for path in sweep.glob("cells/*/coefficients.csv"):
        absent = pd.read_csv(path).query("feature == 'absent'").sort_values("coefficient")
        assert "often" in absent["answers"].iloc[0]
        assert "never" in absent["answers"].iloc[-1]


@pytest.fixture(scope="module")
def marks(gridrun_in, tmp_path_factory):
    """Return the calculator of marks from 0 to 20, in a language."""
    folder, rng = tmp_path_factory.mktemp("marks"), np.random.default_rng(0)
    frame = pd.DataFrame(
        {"mark": rng.uniform(0, 20, 900).round(1), "tutor": rng.integers(2, size=900)}
    )
    frame["income"] = rng.uniform(0, 18_000, 900).round(2)
    frame = frame.join(pd.DataFrame(rng.integers(1, 6, (900, 9))).add_prefix("q"))
    frame["left"] = (rng.logistic(size=900) > 0.3 * frame["mark"] - 2).astype(int)
    frame.assign(luck=rng.integers(2, size=900)).to_csv(folder / "marks.csv", index=False)
    words = "dataset.answers={tutor: {0: none, 1: has one}, left: {1: dropped out}}"

    def make(language, target="left"):
        keys = (f"dataset.target={target}", words, "dataset.title=Year 9", f"language={language}")
        gridrun_in(folder, "dataset=marks.csv", "algo=logistic", *keys, f"out={language}{target}")
        return (folder / f"{language}{target}" / "calculator.html").as_uri()

    return make


@pytest.mark.parametrize(
    ("locale", "language"), [("en-US", "en"), ("pt-BR", "pt"), ("pt-BR", "en")]
)
def test_typed_commas_blanks_and_impossible_values(browser, marks, locale, language):
    page = browser.new_context(locale=locale).new_page()
    page.goto(marks(language))

    def typed(text, label="mark"):
        page.get_by_label(label).click()
        page.keyboard.press("ControlOrMeta+A")
        page.keyboard.press("Delete")
        page.keyboard.type(text)
        return page.locator("#probability").get_attribute("data-value")

    assert typed("2,0") == typed("2.0") == typed("2") != typed("20")
    assert typed("12,5") == typed(" 12.5") == typed("12.500") != ""
    for text in ("", "-3", "999", "two", "1,2,3"):
        assert typed(text) == ""
        assert "%" not in page.locator("#probability").inner_text()
        assert {"en": "from 0 to 20", "pt": "de 0 a 20"}[language] in page.locator(
            "#verdict"
        ).inner_text()
    typed("10")
    assert (
        typed("1.250,5", "income") == typed("1,250.5", "income") == typed("1 250,5", "income") != ""
    )
    assert typed("1.250", "income") == ""
    assert "1250" in page.locator("#verdict").inner_text()


def test_the_page_is_in_words_and_starts_at_plain_usual_values(page, marks):
    page.set_viewport_size({"width": 1366, "height": 650})
    page.goto(marks("en"))
    assert page.locator("h1").inner_text() == "How likely is it that “left” is “dropped out”?"
    assert "Year 9" in page.locator("body").inner_text()
    assert page.get_by_label("tutor").locator("option").all_inner_texts() == ["none", "has one"]
    assert page.get_by_label("luck").locator("option").all_inner_texts() == ["0", "1"]
    assert 8000 < int(page.get_by_label("income").input_value()) < 10_000
    assert page.locator(".warning").count() == 0
    assert "cut-off" in page.locator("#verdict").inner_text()
    page.get_by_label("luck").focus()
    for _ in range(12):
        page.keyboard.press("Shift+Tab")
        result = page.locator(".result").bounding_box()
        assert page.locator(":focus").bounding_box()["y"] >= result["y"] + result["height"]
    page.emulate_media(media="print")
    assert (
        page.locator(".bar").first.evaluate("e => getComputedStyle(e).printColorAdjust") == "exact"
    )
    page.emulate_media(media="screen")


def test_a_model_that_is_no_better_than_a_guess_says_so_before_any_figure(page, marks):
    page.goto(marks("es", "luck"))
    assert page.locator(".result").inner_text().startswith("No se ha demostrado")


@pytest.mark.parametrize("language", ["es", "pt"])
def test_every_text_is_translated_with_its_placeholders(language):
    folder = Path(calculator.__file__).parent
    sources = "".join(
        (folder / name).read_text("utf-8") for name in ("page.html.j2", "__init__.py")
    )
    texts = set(re.findall(r'\b_\("([^"]+)"', sources))
    entries = {entry.msgid: entry.msgstr for entry in polib.pofile(folder / f"{language}.po")}
    assert entries.keys() == texts
    slots = re.compile(r"%\(\w+\)s|\{\d\}")
    assert all(sorted(slots.findall(a)) == sorted(slots.findall(b)) for a, b in entries.items())
