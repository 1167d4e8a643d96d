import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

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
    } else control.value = answer ?? "";
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  return Number(document.getElementById("probability").dataset.value);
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
        assert np.mean(shown) == pytest.approx((pupils["passed"] == "yes").mean(), abs=0.015)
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
