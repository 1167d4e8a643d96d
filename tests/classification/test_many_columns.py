import numpy as np
import pandas as pd

from gridrun.classification.stepwise import Stepwise


def test_many_features_are_screened_and_the_telling_ones_stay():
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.integers(3, size=(1500, 60))).add_prefix("q")
    outcome = rng.logistic(size=1500) < 0.7 * (answers[["q7", "q30", "q59"]] - 1).sum(axis=1)
    groups = answers.astype(str).astype("category")
    screened, whole = (Stepwise(max_coefficients=most).fit(groups, outcome) for most in (30, None))
    assert sum(own.step == "screening" for own in screened.removed_) == 45
    assert not any(own.step == "screening" for own in whole.removed_)
    assert {"q7", "q30", "q59"} <= {*screened.get_feature_names_out()} & {
        *whole.get_feature_names_out()
    }
    assert "strongest alone" in screened.notes_[0]
