"""How often the verdict and the recommended k are right, on tables whose truth is known.

    python analysis/group_rates.py [SEEDS]

A table with groups is swept with K-means for k = 2 to 7, and some with latent models too.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import gridrun

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/helpers"))
from group_cases import FAINT_GROUPS, GROUPS, NO_GROUPS

WITH_MODELS = {
    "lca": ["3 groups 5 sd apart, 150 rows", "4 levels of one trait", "4 classes, nominal items"],
    "lpa": ["3 groups 5 sd apart, 600 rows", "4 levels of one trait"],
}


def conclusions(make, seeds, algo, ks):
    """Return each table's verdict, and the k of its recommended cell, or 0 if it has none."""
    found = []
    for seed in range(1000, 1000 + seeds):
        frame = make(np.random.default_rng(seed))
        results = gridrun.sweep(dataset=frame, algo=algo, k=ks, report=False, jobs=1).results
        chosen = results["clusters"][results["recommended"]].sum()
        found.append([results["evidence"].iloc[-1], chosen])
    return np.array(found, dtype=object).T


def main(seeds):
    print("| Table | `none` | `separated` | The planted k | Both |\n|---|---|---|---|---|")
    cases = [(name, None, make, "kmeans") for name, make in NO_GROUPS.items()]
    cases += [(name, *case, "kmeans") for name, case in (GROUPS | FAINT_GROUPS).items()]
    cases += [
        (f"{n}, `{algo}`", *GROUPS[n], algo) for algo in WITH_MODELS for n in WITH_MODELS[algo]
    ]
    for name, k, make, algo in cases:
        tried = range(2 if algo == "kmeans" else 1, 8 if k else 3)
        verdicts, ks = conclusions(make, seeds, algo, tried)
        separated = verdicts == "separated"
        counts = [verdicts == "none", separated] + ([ks == k, separated & (ks == k)] if k else [])
        print(f"| {name} |", *(f"{own.sum()} |" for own in counts), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(int(sys.argv[1]) if sys.argv[1:] else 30)
