"""Time `experiment=enem2018` beside pandas and statsmodels: whole processes, nothing cached.

    python analysis/enem_benchmark.py [--rows 5500000] [--folder DIR] [--ratio 10]

The data are generated once into the folder (about 7 GB at full size). The baseline is stopped once
it has taken `--ratio` times as long as gridrun; the ratio is then a lower bound. The exit status
is 1 if gridrun misses that ratio or needs 3 GB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import measure

HERE = Path(__file__).parent
MEMORY_LIMIT = 3e9


def main(rows: int, folder: Path, ratio: float) -> int:
    folder = folder.resolve() / f"{rows}-rows"
    files = [folder / "enem" / f"MICRODADOS_ENEM_{year}.csv" for year in (2018, 2017)]
    if not all(path.exists() for path in files):
        command = [sys.executable, HERE / "enem_generate.py", folder, f"--rows={rows}"]
        subprocess.run(command, check=True)
    # Both sides then read from the page cache.
    for path in files:
        with path.open("rb") as stream:
            while stream.read(2**24):
                pass

    sweep = ["experiment=enem2018", "preprocessing.ordered=false", "cache=false", "report=false"]
    ours = measure(["-m", "gridrun", *sweep], folder / "gridrun.log", GRIDRUN_DATA=str(folder))
    baseline = [HERE.resolve() / "enem_baseline.py", *files]
    theirs = measure(baseline, folder / "baseline.log", limit=1.02 * ratio * ours.seconds)

    size = sum(path.stat().st_size for path in files)
    print(f"{rows:,} rows a year, {size / 1e9:.2f} GB in all, {os.cpu_count()} cores")
    for name, run in {"gridrun": ours, "pandas + statsmodels": theirs}.items():
        stopped = "" if run.finished else "  (stopped)"
        print(f"{name:22}{run.seconds:9.1f} s{run.peak_bytes / 1e9:8.2f} GB{stopped}")
    reached = theirs.seconds / ours.seconds
    print(f"gridrun is {'' if theirs.finished else 'at least '}{reached:.1f} times as fast")
    if not theirs.finished:
        progress = (folder / "baseline.log").read_text(errors="replace").splitlines()
        print(f"The baseline had got to: {progress[-1] if progress else 'reading the files'}")
    return int(reached < ratio or ours.peak_bytes >= MEMORY_LIMIT)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=5_500_000, help="rows a year")
    default = Path(tempfile.gettempdir()) / "gridrun-enem-benchmark"
    parser.add_argument("--folder", type=Path, default=default, help="for the data and the logs")
    parser.add_argument("--ratio", type=float, default=10, help="the speed-up to show")
    sys.exit(main(**vars(parser.parse_args())))
