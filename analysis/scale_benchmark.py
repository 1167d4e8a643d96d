"""Time a generated PISA cycle and a tenth of it, beside a plain scikit-learn script.

    python analysis/scale_benchmark.py [ROWS]

Every side is a whole process with an empty cache, reading the same Parquet file of 24 items.
It also times the stepwise search on 40 and 400 columns.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import measure
from simulated_cycle import make_cycle

OTHER_ALGORITHMS = ("birch", "kmodes", "gmm", "lpa")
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
    "dataset.features=['item*']",
    "dataset.plausible.math='PV*MATH'",
    "dataset.describe=math",
]


def write_cycle(folder, rows):
    """Write the items alone and with their design. Return them as `minmax` scales them."""
    items, design = make_cycle(rows)
    items.to_parquet(folder / "items.parquet")
    items.join(design).to_parquet(folder / "cycle.parquet")
    return (items.to_numpy() - 1) / 3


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


def time_stepwise(folder):
    """3,000 rows of five-point items, of which ten bear on the outcome."""
    rng, seconds = np.random.default_rng(0), []
    print("The stepwise search")
    for columns in (40, 400):
        items = pd.DataFrame(rng.integers(1, 6, (3000, columns))).add_prefix("item")
        odds = 0.3 * (items.iloc[:, :10].sum(axis=1) - 30) + rng.logistic(size=len(items))
        items.assign(passed=odds > 0).to_csv(folder / "wide.csv", index=False)
        steps = ["algo=logistic", "preprocessing=risk_bands", "selection=stepwise", "report=false"]
        seconds.append(
            run(folder, f"columns{columns}", "dataset=wide.csv", "dataset.target=passed", *steps)
        )
    print(f"Ten times the columns take {seconds[1] / seconds[0]:.1f} times as long.")


def main(rows, scratch):
    seconds = []
    for size in (rows // 10, rows):
        (folder := scratch / str(size)).mkdir()
        points = write_cycle(folder, size)
        print(f"{size:,} rows")
        plain = run(folder, "kmeans", "dataset=items.parquet", "report=false")
        others = [
            run(folder, own, "dataset=items.parquet", f"algo={own}") for own in OTHER_ALGORITHMS
        ]
        whole = run(folder, "design", "dataset=cycle.parquet", "algo=kmeans,lca", *WITH_DESIGN)
        seconds.append([plain, *others, whole])
    compare_with_script(folder, points, plain)
    print("Ten times the rows take so many times as long:", np.divide(*seconds[::-1]).round(1))
    time_stepwise(scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(int(sys.argv[1]) if sys.argv[1:] else 600_000, Path(place))
