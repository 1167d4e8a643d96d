"""Set the ENEM recipe's medians over 20 seeds beside the paper's Tables 2 and 3.

    python analysis/enem_compare.py [2018.csv 2017.csv]

The files default to sample_2018.csv and sample_2017.csv under $GRIDRUN_DATA/enem/. The exit status
is 1 if the median on all of 2017 is under AUC 0.78 or KS 0.46.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

SEEDS = 20
FIGURES = ["ks", "accuracy", "auc"]
# Rodrigues, Regio, Musse and Manssour, CSEDU 2021, doi:10.5220/0010408000920099.
TABLE_3 = {
    "development": (0.466, 0.731, 0.800),
    "test": (0.435, 0.734, 0.801),
    "external_balanced": (0.462, 0.730, 0.799),
    "external_unbalanced": (0.463, 0.762, 0.800),
}
TABLE_2 = {
    ("TP_DEPENDENCIA_ADM_ESC", "state"): -2.1,
    ("TP_DEPENDENCIA_ADM_ESC", "municipal"): -1.6,
    ("TP_LINGUA", "Spanish"): -0.8,
    ("TP_LOCALIZACAO_ESC", "rural"): -0.5,
    ("NU_IDADE", "under 17"): -0.5,
    ("TP_COR_RACA", "black, brown, yellow or indigenous"): -0.34,
    ("SG_UF_RESIDENCIA", "GO RN PR RS"): -0.1,
    ("SG_UF_RESIDENCIA", "the other 17"): -0.3,
    ("TP_SEXO", "male"): 0.2,
    ("Q012", "none or one"): -0.2,
    ("Q015", "one or more"): 0.1,
}
# The same recipe in R on the samples, with R's own 20 seeds.
R_SEEDS = Path(__file__).parents[1] / "tests" / "reference" / "enem_seeds.csv"
R_SAMPLES = ("development", "test", "balanced2017", "all2017")


def sweep(experiment: str, files: list[Path], out: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the results and the coefficients of every seed."""
    paths = dict(zip(("dataset.path", "dataset.external.path"), files, strict=True)) | {"out": out}
    command = [sys.executable, "-m", "gridrun", f"experiment={experiment}", "sampling=balanced"]
    command += [f"seed=range({SEEDS})", "report=false"]
    command += [f"{key}={path}" for key, path in paths.items()]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    coefficients = map(pd.read_csv, sorted(out.glob("cells/*/coefficients.csv")))
    return pd.read_csv(out / "results.csv"), pd.concat(coefficients, keys=range(SEEDS))


def table_3(recipe: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    in_r = pd.read_csv(R_SEEDS).median(numeric_only=True)
    columns = {
        "paper": list(TABLE_3.values()),
        "gridrun": recipe.groupby("sample")[FIGURES].median(),
        "R, on the samples": [[in_r[f"{s}_{figure}"] for figure in FIGURES] for s in R_SAMPLES],
        "the paper's groups": groups.groupby("sample")[FIGURES].median(),
    }
    tables = {name: pd.DataFrame(table, list(TABLE_3), FIGURES) for name, table in columns.items()}
    return pd.concat({name: table.stack() for name, table in tables.items()}, axis=1)


def table_2(recipe: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    refits = groups[groups["status"] == "estimated"].groupby(["feature", "group"])
    table = refits.agg(median=("coefficient", "median"), se=("se", "median"), seeds=("se", "size"))
    table = pd.DataFrame({"paper": TABLE_2}).rename_axis(["feature", "group"]).join(table)
    kept = recipe["feature"].groupby(level=0).unique().explode().value_counts()
    table["kept by the recipe"] = [kept.get(feature, 0) for feature, _ in table.index]
    return table


def main(*names: str) -> int:
    folder = Path(os.environ.get("GRIDRUN_DATA", "data")) / "enem"
    files = list(map(Path, names)) or [folder / f"sample_{year}.csv" for year in (2018, 2017)]
    with tempfile.TemporaryDirectory() as scratch:
        recipe = sweep("enem2018", files, Path(scratch) / "recipe")
        groups = sweep("enem2018_published", files, Path(scratch) / "groups")
    performance = table_3(recipe[0], groups[0])
    print(f"Table 3: medians over {SEEDS} balanced samples")
    print(performance.to_string(float_format="{:.3f}".format))
    print(f"\nTable 2: the paper's groups refitted, and in how many of {SEEDS} seeds")
    print(table_2(recipe[1], groups[1]).to_string(float_format="{:.2f}".format))
    reached = performance["gridrun"]["external_unbalanced"]
    return int(not (reached["auc"] >= 0.78 and reached["ks"] >= 0.46))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
