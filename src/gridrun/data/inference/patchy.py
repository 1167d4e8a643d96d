"""Questions that only some people were asked, which give way so that the people need not."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gridrun.core.arrays import Flags
from gridrun.data.table import Missing

# The shares of gaps past which columns may give way, tried in turn.
_SHARES = (1 / 3, 1 / 5)
# Up to this share of the rows may go before anything is done about it.
_BEARABLE_LOSS = 0.2
_CLEAR_GAIN = 1.25
_FEWEST_TO_LACK_ONE = 5
# Where every question was rotated, a row must still have answered this share of them.
_LEAST_ANSWERED = 0.25


def patchy_features(gaps: Mapping[str, Flags], missing: Missing) -> list[str]:
    """Return the features to leave out of clusterings, so that the most answers are clustered."""
    names, matrix = np.array(list(gaps), dtype=object), np.array(list(gaps.values()))
    chosen, most = np.zeros(len(names), dtype=bool), _rows_left(matrix, missing)
    if most >= (1 - _BEARABLE_LOSS) * matrix.shape[1]:
        return []
    # Unless most rows are at stake, questions give way only for a clear gain.
    most = round(most * len(names) * (_CLEAR_GAIN if 2 * most >= matrix.shape[1] else 1))
    # Among few features a row goes for one gap, which is no reason to give up a whole question.
    for share in _SHARES if missing.most_gaps(len(names)) else _SHARES[:1]:
        patchy = matrix.mean(axis=1) > share
        answers = _rows_left(matrix[~patchy], missing) * (~patchy).sum()
        if (~patchy).sum() > 1 and answers > most:
            chosen, most = patchy, answers
    return list(names[chosen])


def limit_for(gaps: Mapping[str, Flags], missing: Missing) -> Missing:
    """Allow a row more gaps, if many rows would still go: no column is then to blame."""
    matrix = np.array(list(gaps.values()))
    left = _rows_left(matrix, missing) / matrix.shape[1]
    if left >= 0.5:
        # Among under ten features, the usual limit allows no gap at all.
        allows_none = not missing.most_gaps(len(matrix)) and len(matrix) >= _FEWEST_TO_LACK_ONE
        one_gap = replace(missing, max_row_share=float(np.ceil(100 / len(matrix)) / 100))
        return one_gap if allows_none and left < 1 - _BEARABLE_LOSS else missing
    usual = np.quantile(matrix.mean(axis=0), 1 - _BEARABLE_LOSS, method="higher")
    return replace(missing, max_row_share=min(float(np.ceil(usual * 20) / 20), 1 - _LEAST_ANSWERED))


def _rows_left(gaps: Flags, missing: Missing) -> int:
    return int((gaps.sum(axis=0) <= missing.most_gaps(len(gaps))).sum())
