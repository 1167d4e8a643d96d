"""Set a sweep of `experiment=erce2019` beside the values behind the paper's Table 1.

    python analysis/erce_compare.py [SWEEP]

The sweep defaults to outputs/reference/erce2019. The exit status is 1 if a value is further off
than its tolerance.
"""

import sys
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
# Printed by the authors' notebook (github.com/lucasparodi98/studgroup), which computes in float32.
PUBLISHED = ROOT / "tests" / "reference" / "erce_table1.csv"
CELL = ["preprocessing", "algo", "k"]
INDICES = ["davies_bouldin", "silhouette", "calinski_harabasz"]


def tolerance(algo: str, index: str) -> float:
    """The authors' K-means is unseeded, so it can be matched only roughly."""
    if algo != "kmeans":
        return 1e-4
    return 0.002 if index == "calinski_harabasz" else 0.01


def beside_published(results: pd.DataFrame) -> pd.DataFrame:
    published = pd.read_csv(PUBLISHED).melt(CELL, INDICES, "index", "published")
    table = published.merge(results.melt(CELL, INDICES, "index", "computed"), how="left")
    table["off_by"] = (table["computed"] / table["published"] - 1).abs()
    table["within"] = table["off_by"] <= list(map(tolerance, table["algo"], table["index"]))
    return table


def main(sweep: Path) -> int:
    table = beside_published(pd.read_csv(sweep / "results.csv"))
    print(table.to_string(index=False, formatters={"off_by": "{:.1e}".format}))
    worst = table.pivot_table("off_by", "algo", "index", "max")
    print(f"\nLargest relative differences\n{worst.to_string(float_format='{:.1e}'.format)}")
    print(f"\n{table['within'].sum()} of {len(table)} values are within tolerance.")
    return int(not table["within"].all())


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "outputs/reference/erce2019"))
