import json

import numpy as np
import pandas as pd
import pytest

from gridrun.core.errors import DataError

ROWS = 120
random = np.random.default_rng(0)
FIRST = [f"{a}{b}ra" for a in "BDKLM" for b in "aeiou"]
NO_ANSWERS = {
    "n": ("id", np.arange(ROWS) + 1),
    "shuffled": ("id", random.permutation(ROWS) + 500),
    "with holes": ("id", np.sort(random.choice(9000, ROWS, replace=False))),
    "document": ("id", random.integers(10**7, 10**8, ROWS)),
    "IDSCHOOL": ("id", random.integers(1001, 1009, ROWS)),
    "school": ("id", np.arange(ROWS) // 8 + 1),
    "classNR": ("id", random.integers(1, 60, ROWS)),
    "CO_ESCOLA": ("id", random.integers(3501, 3509, ROWS)),
    "schoolidk": ("id", random.integers(1, 20, ROWS)),
    "token": ("id", [f"R_{at * 7919:x}" for at in range(ROWS)]),
    "Who are you": ("id", [f"{FIRST[at % 25]} {FIRST[at // 25]}son" for at in range(ROWS)]),
    "First name": ("id", [FIRST[at % 15] for at in range(ROWS)]),
    "contact": ("id", [f"parent{at % 20}@example.org" for at in range(ROWS)]),
    "Timestamp": ("timestamp", [f"1/{at % 28 + 1}/2024 9:{at % 60:02}:07" for at in range(ROWS)]),
    "wave": ("timestamp", ["2024-01-31", "2024-06-30"] * (ROWS // 2)),
    "birth date": ("timestamp", random.integers(41000, 42000, ROWS)),
    "Why": ("free text", [f"My uncle {at} said that I had to." for at in range(ROWS)]),
    "sparse": ("free text", ["I am bullied", "More art", "Ask my mum"] + [""] * (ROWS - 3)),
    "lone": ("free text", ["I am bullied"] + [""] * (ROWS - 1)),
    "mostly no": (
        "free text",
        [f"Trouble with {at} boys" if at < 20 else "No" for at in range(ROWS)],
    ),
    "country": ("constant", ["Peru", "peru"] * (ROWS // 2)),
    "year": ("constant", ["2024", "2024.0"] * (ROWS // 2)),
    "unused": ("empty", [""] * ROWS),
}
ANSWERS = {
    "NU_IDADE": ("numeric", random.integers(15, 60, ROWS)),
    "School": ("numeric", random.integers(0, 19, ROWS)),
    "class": ("numeric", np.arange(ROWS) // 30),
    "class size": ("numeric", np.repeat(random.integers(10, 45, ROWS // 4), 4)),
    "pupils": ("numeric", random.integers(50, 900, ROWS)),
    "ID1": ("numeric", random.integers(1, 6, ROWS)),
    "income": ("numeric", random.integers(10_000, 900_000, ROWS)),
    "score": ("numeric", random.normal(500, 100, ROWS).round()),
    "sorted": ("numeric", np.sort(random.normal(size=ROWS))),
    "time": ("numeric", random.integers(60, 900, ROWS)),
    "address": ("nominal", random.choice(["U", "R"], ROWS)),
    "School name": ("nominal", random.choice(FIRST[:14], ROWS)),
    "ages": ("nominal", random.choice(["10-12", "13-15", "16-18"], ROWS)),
    "siblings": ("nominal", random.choice(["0", "1", "2", "3 or more"], ROWS)),
    "plans": (
        "nominal",
        random.choice(["I will look for a job at once", "I do not know yet"], ROWS),
    ),
}


@pytest.mark.parametrize("name", NO_ANSWERS)
def test_what_is_no_answer_is_left_out_and_never_shared(load, name):
    why, values = NO_ANSWERS[name]
    dataset = load({name: values, "q": ["a", "b"] * (ROWS // 2)})
    assert dataset.table.features == ("q",)
    assert dataset.summary["left_out"] == [{"name": name, "why": why}]
    numbered = ("row",) if len(set(values)) < len(values) else ()
    assert dataset.table.ids == ((name, *numbered) if why == "id" else ())
    if len(str(values[0])) > 3:
        assert str(values[0]) not in json.dumps([dataset.summary, dataset.schema])


def test_answers_that_resemble_those_are_kept(load):
    dataset = load({name: values for name, (_, values) in ANSWERS.items()})
    kinds = {each["name"]: each["kind"] for each in dataset.summary["columns"]}
    assert kinds == {name: kind for name, (kind, _) in ANSWERS.items()}


def test_a_glob_does_not_let_free_text_in_and_a_name_alone_is_refused(load):
    frame = pd.DataFrame({"q1": ANSWERS["ID1"][1], "q2": NO_ANSWERS["Why"][1], "id": range(ROWS)})
    table = load(frame, features="q*", nominal="q*").table
    assert (table.features, table.ids) == (("q1",), ("id",))
    with pytest.raises(DataError, match=r"personal data \(free text\)"):
        load(frame, describe="q2")
    assert load(frame, nominal="q2").table.features == ("q1", "q2")


def test_one_persons_own_words_stay_a_level_but_are_not_shown(load):
    answers = ["Walk", "Bus"] * 30 + ["My uncle Bob drives me"]
    dataset = load({"travel": answers, "n": [1, 2] * 30 + [1]})
    assert dataset.table.frame["travel"].value_counts().tolist() == [30, 30, 1]
    assert "Bob" not in str(dataset.table.frame["travel"].tolist()) + json.dumps(dataset.schema)


def test_a_gap_code_spares_the_pupil_with_that_number(load):
    table = load({"n": range(1, ROWS + 1), "q": [1, 2, 99] * 40}, na=99).table
    assert table.frame["n"][98] == "99"
    assert table.frame["q"].isna().sum() == 40


def test_a_file_with_no_answers_says_why(load):
    with pytest.raises(DataError, match=r'no column left.*"a: id", "b: constant"'):
        load({"a": range(30), "b": "x"})


@pytest.mark.parametrize("spelt", [int, "School no. {}".format])
@pytest.mark.parametrize("keys", [{}, {"features": ["q*"]}, {"describe": ["school"]}])
def test_classmates_stay_together_however_the_features_are_chosen(spelt, keys, load):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(1, 6, (400, 4))).add_prefix("q")
    frame["school"] = [spelt(number) for number in random.integers(1, 41, 400)]
    table = load(frame, **keys).table
    assert (table.features, table.usual_groups) == (("q0", "q1", "q2", "q3"), "school")


def test_a_target_named_class_groups_nothing(load):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(1, 6, (400, 4))).add_prefix("q")
    frame["class"] = random.choice(list("abcdefghijklmnopqrst"), 400)
    assert load(frame, target={"column": "class", "positive": "a"}).table.usual_groups is None
