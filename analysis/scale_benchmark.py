"""Time a generated PISA cycle and a tenth of it, beside a plain scikit-learn script.

    python analysis/scale_benchmark.py [ROWS]

Every side is a whole process with an empty cache, reading the same Parquet file of 24 items.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import measure
from scipy.linalg import hadamard

ITEMS = [f"ST{at:03}" for at in range(24)]
SCRIPT = """
import pandas as pd
from sklearn import cluster, metrics, preprocessing

points = preprocessing.minmax_scale(pd.read_parquet("items.parquet"))
for k in range(2, 6):
    fit = cluster.KMeans(k, n_init=10, random_state=0).fit(points)
    metrics.davies_bouldin_score(points, fit.labels_)
    metrics.calinski_harabasz_score(points, fit.labels_)
    silhouette = metrics.silhouette_score(points, fit.labels_, sample_size=20000, random_state=0)
    print(fit.inertia_, silhouette)
"""
WITH_DESIGN = [
    "dataset.features=['ST*']",
    "dataset.plausible.math='PV*MATH'",
    "dataset.describe=math",
]


def write_cycle(folder, rows):
    """Four overlapping groups, in schools of 30, with Fay's replicates and ten plausible values."""
    rng = np.random.default_rng(0)
    group, school = rng.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1]), np.arange(rows) // 30
    latent = rng.normal(0, 0.5, (4, len(ITEMS)))[group] + rng.normal(0, 0.4, (rows, 1))
    answers = np.digitize(latent + rng.normal(size=latent.shape), [-1.2, -0.3, 0.8]) + 1
    items = pd.DataFrame(answers.astype(np.int8), columns=ITEMS)
    items.to_parquet(folder / "items.parquet")
    weight, signs = rng.gamma(4, 25, rows), hadamard(128)[1:81, :80]
    others = {"CNTSCHID": school, "W_FSTUWT": weight}
    for at, line in enumerate(signs, 1):
        others[f"W_FSTURWT{at}"] = weight * (1 + 0.5 * line[school // 2 % 80] * (-1) ** school)
    score = 480 + 15 * group + rng.normal(0, 80, rows)
    others |= {f"PV{at}MATH": score + rng.normal(0, 25, rows) for at in range(1, 11)}
    items.join(pd.DataFrame(others)).to_parquet(folder / "cycle.parquet")
    return (answers - 1) / 3


def run(folder, name, *arguments):
    command = ["-m", "gridrun", "k=2,3,4,5", "cache=false", f"out={name}", *arguments]
    found = measure(command, folder / f"{name}.txt")
    print(f"  {name}: {found.seconds:.1f} s, {found.peak_bytes / 1e9:.2f} GB", flush=True)
    return found.seconds


def compare_with_script(folder, points, seconds):
    found = measure(["-c", SCRIPT], folder / "script.txt")
    print(f"  the script: {found.seconds:.1f} s, or {found.seconds / seconds:.1f} times as long")
    results = pd.read_csv(folder / "kmeans/results.csv")
    for line, (squares, silhouette) in zip(
        results.itertuples(), np.loadtxt(folder / "script.txt"), strict=True
    ):
        labels = pd.read_csv(folder / "kmeans/cells" / line.cell / "labels.csv")[
            "cluster"
        ].to_numpy()
        ours = sum(
            points[labels == at].var(axis=0).sum() * (labels == at).sum()
            for at in range(1, line.k + 1)
        )
        print(
            f"  k = {line.k}: sum of squares {ours / squares - 1:+.4%}; "
            f"silhouette {line.silhouette:.4f}, its {silhouette:.4f}"
        )


def main(rows, scratch):
    seconds = []
    for size in (rows // 10, rows):
        (folder := scratch / str(size)).mkdir()
        points = write_cycle(folder, size)
        print(f"{size:,} rows")
        plain = run(folder, "kmeans", "dataset=items.parquet", "report=false")
        whole = run(folder, "design", "dataset=cycle.parquet", "algo=kmeans,lca", *WITH_DESIGN)
        seconds.append([plain, whole])
    compare_with_script(folder, points, plain)
    print("Ten times the rows take so many times as long:", np.divide(*seconds[::-1]).round(1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(int(sys.argv[1]) if sys.argv[1:] else 600_000, Path(place))
