"""Time latent classes beside StepMix and R's poLCA, and on all of ERCE's sixth-graders.

    pip install stepmix
    python analysis/latent_benchmark.py [Rscript]

Each side fits k = 2 to 6 to Costa Rica's 3,333 pupils and 12 items, on one thread. gridrun makes 20
starts. The peers make 2, at their default tolerances, and their times are multiplied by 10.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from measuring import measure
from stepmix import StepMix
from threadpoolctl import threadpool_limits

from gridrun.clustering.latent.estimators import LatentClasses

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/helpers"))
from erce_classes import ITEMS, grade_six

KS, STARTS, PEERS_STARTS = range(2, 7), 20, 2
IN_R = f"""
suppressMessages(library(poLCA))
answers <- read.csv(commandArgs(TRUE)[1])
model <- as.formula(paste("cbind(", toString(names(answers)), ") ~ 1"))
set.seed(0)
fit <- function(k) poLCA(model, answers, k, nrep = {PEERS_STARTS}, na.rm = FALSE, calc.se = FALSE,
                         verbose = FALSE)$llik
seconds <- system.time(found <- sapply(2:6, fit))[["elapsed"]]
cat(seconds, sprintf("%.4f", found))
"""


def timed(make, answers):
    started = time.perf_counter()
    models = [make(k).fit(answers) for k in KS]
    return time.perf_counter() - started, [own.score(answers) * len(answers) for own in models]


def step_mix(k):
    quiet = {"verbose": 0, "progress_bar": 0}
    return StepMix(k, measurement="categorical_nan", n_init=PEERS_STARTS, random_state=0, **quiet)


def main(rscript, folder):
    pupils, items = grade_six(Path(os.environ["GRIDRUN_DATA"]))
    answers = pupils[pupils["COUNTRY"] == "CRI"][ITEMS]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        ours, best = timed(lambda k: LatentClasses(k, STARTS, random_state=0), answers)
        by_default, _ = timed(lambda k: LatentClasses(k, random_state=0), answers)
        peers = {"StepMix": timed(step_mix, answers - 1)}
    answers.to_csv(folder / "few.csv", index=False)
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.check_output([rscript, "-e", IN_R, folder / "few.csv"], env=one_thread)
    seconds, *found = map(float, printed.split())
    peers["poLCA"] = seconds, found
    print(f"gridrun: {ours:.2f} s, and {by_default:.2f} s with its default starts")
    for name, (seconds, found) in peers.items():
        scaled, lead = seconds * STARTS / PEERS_STARTS, np.subtract(best, found).round(2)
        print(
            f"{name}: {scaled:.0f} s, or {scaled / ours:.0f} times as long; ours higher by {lead}"
        )
    pupils[items].to_csv(folder / "all.csv", index=False)
    command = ["-m", "gridrun", "dataset=all.csv", "algo=lca", "k=range(2,7)"]
    print(
        f"{len(pupils):,} pupils and {len(items)} items, with the report:",
        measure(command, folder / "log.txt"),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else "Rscript", Path(scratch))
