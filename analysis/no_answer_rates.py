"""Measure how often codes for no answer are found, and how often an answer is taken for one.

python analysis/no_answer_rates.py
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from gridrun.data.load import load_dataset
from gridrun.data.spec import DatasetSpec

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from simulated_answers import CODED_SCALES, clean_table, ratings, with_codes

# Not the seeds that the tests use.
SEEDS = range(1000, 1100)


def gaps_in(frame, file):
    frame.to_csv(file, index=False)
    config = {"path": str(file), "features": list(frame)}
    return load_dataset(DatasetSpec.from_config(config, "simulated"), False).table.frame.isna()


def main(file):
    for rows in (40, 200, 1500):
        invented, missed, columns = Counter(), Counter(), 0
        for seed in SEEDS:
            random = np.random.default_rng(seed)
            gaps = gaps_in(clean_table(random, rows), file)
            invented.update(gaps.columns[gaps.any()])
            columns += gaps.shape[1]
            low, high, codes = scale = CODED_SCALES[seed % len(CODED_SCALES)]
            coded, expected = with_codes(ratings(random, rows, 8, low, high), codes, random)
            missed[scale] += int((gaps_in(coded, file) != expected.isna()).any().sum())
        print(f"{rows} rows")
        print(f"  clean columns with a gap: {invented.total()} of {columns}", dict(invented))
        print(f"  coded columns read wrongly: {missed.total()} of {8 * len(SEEDS)}", dict(+missed))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "answers.csv"))
