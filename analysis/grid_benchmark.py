"""Time whole grids beside their baselines: whole processes, in one run, from an empty cache.

    GRIDRUN_DATA=DIR python analysis/grid_benchmark.py [erce] [continent] [many] [start]

Runs of a few seconds are repeated, and their median is taken. The baselines' answers are checked
against the published ones, as gridrun's are. The exit status is 1 if a target is missed.
"""

import json
import os
import statistics
import sys
import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from erce_compare import beside_published
from measuring import measure

HERE = Path(__file__).resolve().parent
REPEATS = 5
ALGOS, KS = "algo=kmeans,agglomerative,birch", "k=2,3,4,5"
STOCK = [HERE / "stock_hydra.py", "-m", "hydra/launcher=joblib", "hydra.sweep.dir=jobs"]
ONE_COMPOSE = """
import hydra
with hydra.initialize(None, version_base="1.3"):
    hydra.compose()
"""


class Benchmark:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.data = Path(os.environ.get("GRIDRUN_DATA", "data")).resolve()
        self.missed = False

    def run(self, arguments: list, folder: Path | None = None, memory: bool = False, fork="1"):
        folder = folder or Path(tempfile.mkdtemp(dir=self.scratch))
        environment = {"GRIDRUN_DATA": str(self.data), "GRIDRUN_CACHE": str(folder / "cache")}
        environment["GRIDRUN_FORK"] = fork
        return measure(arguments, folder / "log.txt", memory=memory, **environment), folder

    def median(
        self,
        label: str,
        arguments: list,
        folder: Path | None = None,
        repeats: int = REPEATS,
        fork="1",
    ):
        runs = [self.run(arguments, folder, fork=fork) for _ in range(repeats)]
        seconds = statistics.median(run.seconds for run, _ in runs)
        print(f"  {label:<44}{seconds:8.2f} s", flush=True)
        return seconds, runs[-1][1]

    def target(self, label: str, value: float, least: float = 0, most: float = np.inf) -> None:
        bound = f"at least {least:.3g}" if least else f"at most {most:.3g}"
        is_met = least <= value <= most
        self.missed |= not is_met
        print(f"  {label:<44}{value:8.2f}    target {bound}: {'met' if is_met else 'MISSED'}")

    def check_answers(self, label: str, results: pd.DataFrame) -> None:
        table = beside_published(results)
        exact = table[table["algo"] != "kmeans"]
        self.missed |= not exact["within"].all()
        print(f"  {label} matches {table['within'].sum()} of {len(table)} published values")

    @cached_property
    def plain(self) -> float:
        grid = ["preprocessing=gower_nominal,gower_numeric,text", ALGOS, KS]
        seconds, folder = self.median(
            "plain: stock Hydra, a job a cell", [*STOCK, *grid], repeats=1
        )
        results = [json.loads(file.read_text()) for file in folder.glob("jobs/*/result.json")]
        self.check_answers("plain", pd.DataFrame(results))
        return seconds

    def erce(self) -> None:
        """The ERCE grid: 36 cells, 3,266 rows"""
        command = ["-m", "gridrun", "experiment=erce2019"]
        plain = self.plain
        script = [HERE / "erce_baseline.py", "results.csv"]
        expert, folder = self.median("expert: one script", script, repeats=3)
        self.check_answers("expert", pd.read_csv(folder / "results.csv"))
        ours, folder = self.median("gridrun, report=false", [*command, "report=false"])
        self.check_answers("gridrun", pd.read_csv(next(folder.glob("outputs/*/results.csv"))))
        whole, folder = self.median("gridrun, with its report", command)
        cached, _ = self.median("gridrun, with its report, all cached", command, folder)
        spawned, _ = self.median("gridrun, with its report, no forks", command, fork="0")
        self.target("no forks / forks", spawned / whole, most=2)
        self.target("plain / gridrun", plain / ours, least=20)
        self.target("expert / gridrun", expert / ours, least=5)
        self.target("time that the report adds, as a share", whole / ours - 1, most=0.5)
        self.target("cached / first run", cached / whole, most=1 / 3)
        self.target(
            "report.html, MB",
            next(folder.glob("outputs/*/report.html")).stat().st_size / 1e6,
            most=3,
        )

    def continent(self) -> None:
        """ERCE grade 6, every country: gower_numeric, three algorithms, k=2..5"""
        file = self.data / "erce2019" / "grade6_socioemotional_all_countries.sav"
        grid = [
            f"dataset={file}",
            "dataset.features=[MS3*,E3*,VD3*]",
            "preprocessing=gower_numeric",
            "dataset.design=none",
            "silhouette=exact",
            ALGOS,
            KS,
        ]
        plain = self.plain
        run, folder = self.run(["-m", "gridrun", *grid, "report=false"], memory=True)
        results = pd.read_csv(next(folder.glob("outputs/*/results.csv")))
        done = (results["status"] == "ok").sum()
        print(f"  {f'gridrun: {done} cells of {results.n.max():,} rows':<44}{run.seconds:8.2f} s")
        self.target("gridrun / plain on 3,266 rows", run.seconds / plain, most=3)
        self.target("peak memory, GB", run.peak_bytes / 1e9, most=4)

    def many(self) -> None:
        """300 cheap cells: K-means on 300 rows of 10 items, k=2..6, 60 seeds"""
        generator = np.random.default_rng(0)
        leanings = generator.normal(3, 1, (3, 10))[generator.integers(3, size=300)]
        answers = np.clip(np.round(generator.normal(leanings, 0.8)), 1, 5).astype(int)
        file = self.scratch / "small.csv"
        pd.DataFrame(answers).add_prefix("item").to_csv(file, index=False)
        grid = ["k=range(2,7)", "seed=range(60)"]
        stock, _ = self.median(
            "stock Hydra, a job a cell", [*STOCK, f"table={file}", *grid], repeats=1
        )
        command = ["-m", "gridrun", f"dataset={file}", *grid, "report=false"]
        ours, _ = self.median("gridrun, report=false", command)
        self.target("stock / gridrun", stock / ours, least=10)

    def start(self) -> None:
        """Start-up"""
        hydra, _ = self.median("import hydra, and one compose", ["-c", ONE_COMPOSE])
        ours, _ = self.median("gridrun --help", ["-m", "gridrun", "--help"])
        self.target("gridrun / Hydra", ours / hydra, most=2)


def main(parts: list[str]) -> int:
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Path(scratch))
        for part in parts or ["erce", "continent", "many", "start"]:
            print(getattr(benchmark, part).__doc__, flush=True)
            getattr(benchmark, part)()
    return int(benchmark.missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
