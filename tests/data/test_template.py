import pandas as pd
from omegaconf import OmegaConf

from gridrun.data.template import dataset_yaml


def keys_of(text):
    return OmegaConf.to_container(OmegaConf.create(text), resolve=True)


def test_the_template_gives_the_table_that_the_file_alone_gives(load, save, survey):
    survey = survey.assign(**{"${cost}: #1": ["No", "Yes"] * 30, "day": "2024-01-31"})
    survey["why"] = [f"Because my cousin {at} told me so." for at in range(60)]
    survey["${n}"] = [1, 2, 3] * 20
    path = save(survey, "my [1] survey.csv")
    text = dataset_yaml(path)
    pd.testing.assert_frame_equal(load(path, **keys_of(text)).table.frame, load(path).table.frame)
    assert "cousin" not in text


def test_uncommenting_a_line_puts_its_answers_in_order(load, save, survey):
    path = save(survey)
    text = dataset_yaml(path).replace(
        '# "pets": ["NA", "None", "Some"]', '"pets": [None, NA, Some]'
    )
    pets = load(path, **keys_of(text)).table.frame["pets"]
    assert pets.dtype == pd.CategoricalDtype(["None", "NA", "Some"], ordered=True)


def test_text_among_numbers_is_put_where_the_user_can_judge_it(save):
    keys = keys_of(dataset_yaml(save({"a": [1, 2, 3, "?"] * 5, "b": [1, 2, 3, "None"] * 5})))
    assert (keys["na"], keys["numeric"], keys["nominal"]) == (["?"], ["a"], ["b"])
