"""A generated PISA cycle, for the benchmarks."""

import numpy as np
import pandas as pd
from scipy.linalg import hadamard

ITEMS = 24


def make_cycle(rows: int, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the answers of four overlapping groups, and their design.

    That is schools of 30, a weight with Fay's 80 replicates, and ten plausible values.
    """
    rng = np.random.default_rng(seed)
    group, school = rng.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1]), np.arange(rows) // 30
    latent = rng.normal(0, 0.5, (4, ITEMS))[group] + rng.normal(0, 0.4, (rows, 1))
    answers = np.digitize(latent + rng.normal(size=latent.shape), [-1.2, -0.3, 0.8]) + 1
    weight, signs = rng.gamma(4, 25, rows), hadamard(128)[1:81, :80]
    design = {"CNTSCHID": school, "W_FSTUWT": weight}
    for at, line in enumerate(signs, 1):
        design[f"W_FSTURWT{at}"] = weight * (1 + 0.5 * line[school // 2 % 80] * (-1) ** school)
    score = 480 + 15 * group + rng.normal(0, 80, rows)
    design |= {f"PV{at}MATH": score + rng.normal(0, 25, rows) for at in range(1, 11)}
    return pd.DataFrame(answers.astype(np.int8)).add_prefix("item"), pd.DataFrame(design)
