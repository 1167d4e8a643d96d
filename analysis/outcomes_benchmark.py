"""Time the outcomes table for 80 replicates and 5 plausible values beside R's survey and mitools.

    python analysis/outcomes_benchmark.py [Rscript]

Both sides start from the loaded PISA file of GRIDRUN_DATA, with books at home as six groups. They
make the groups' shares, and the means, standard errors and overall test of two sets of values.
gridrun also makes the intervals and the pairwise tests. Times are the least of five, on a thread.
"""

import os
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gridrun.data.load import load_dataset
from gridrun.data.spec import DatasetSpec
from gridrun.survey.outcomes import Background, Comparison

IN_R = """
suppressMessages({library(survey); library(mitools)})
pupils <- read.csv(commandArgs(TRUE)[1])
pupils$books <- factor(pupils$ST19Q01)
design <- svrepdesign(data = pupils, weights = ~W_FSTUWT, repweights = "W_FSTR[0-9]+",
                      type = "Fay", rho = 0.5, mse = TRUE)
known <- subset(design, !is.na(books))
table <- function() {
  svymean(~books, known)
  lapply(c("MATH", "READ"), function(subject) {
    values <- lapply(paste0("PV", 1:5, subject), reformulate)
    MIcombine(lapply(values, svymean, known))
    means <- MIcombine(lapply(values, svyby, ~books, known, svymean, covmat = TRUE))
    steps <- diff(diag(6))
    gaps <- steps %*% coef(means)
    c(sqrt(diag(vcov(means))), t(gaps) %*% solve(steps %*% vcov(means) %*% t(steps), gaps) / 5)
  })
}
cat(min(replicate(5, system.time(table())[["elapsed"]])), sprintf("%.12g", unlist(table())))
"""


def main(rscript):
    file = str(Path(os.environ["GRIDRUN_DATA"], "assessments/pisa2003_nld.csv"))
    plausible = {"math": "PV*MATH", "reading": "PV*READ"}
    config = {"path": file, "features": "ST19Q01", "describe": [*plausible], "plausible": plausible}
    table = load_dataset(DatasetSpec.from_config(config, "pisa"), False).table
    books = pd.factorize(table.frame["ST19Q01"], sort=True)[0]

    def ours():
        return Comparison(Background(table, table.frame.index), books, 6).outcomes()[0]

    with threadpool_limits(1):
        seconds = min(timeit.repeat(ours, number=1, repeat=5))
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.check_output([rscript, "-e", IN_R, file], env=one_thread, text=True)
    theirs, *figures = map(float, printed.split())
    found = [
        [*(c.se for c in own.lines[0].cells[1:]), own.test.statistic] for own in ours().columns
    ]
    np.testing.assert_allclose(np.ravel(found), figures, rtol=1e-9)
    print(f"gridrun {seconds:.3f} s, R {theirs:.3f} s: {theirs / seconds:.0f} times as fast")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "Rscript")
