"""The part of the feature benchmark that times features which only a whole sweep has."""

import contextlib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import sweep_peers as peers
from measuring import best_seconds, measure
from simulated_cycle import make_cycle

import gridrun

ITEMS = "dataset.features=['item*']"
OUTCOME = [ITEMS, "dataset.target=passed", "sampling.groups=school"]
STARTS = f"algo.n_init={peers.STARTS}"
# Each feature's file and overrides.
CASES = {
    "design": ("cycle.csv", [ITEMS, "dataset.plausible.math='PV*MATH'", "dataset.describe=math"]),
    "by": ("pupils.csv", [ITEMS, "by=country"]),
    "stack": ("part*.csv", [ITEMS]),
    "lca": ("pupils.csv", [ITEMS, "algo=lca", STARTS]),
    "lpa": ("pupils.csv", [ITEMS, "algo=lpa", STARTS]),
    **{
        name: ("pupils.csv", [*OUTCOME, f"algo={name}"])
        for name in ("logistic", "tree", "boosting")
    },
}


def write_files(rows: int) -> None:
    items, design = make_cycle(rows, seed=rows)
    items.join(design).round(4).to_csv("cycle.csv", index=False)
    school = design["CNTSCHID"]
    odds = items.iloc[:, :4].sum(axis=1) - 10 + np.random.default_rng(0).logistic(0, 2, rows)
    pupils = items.assign(school=school, country=[f"c{at % 5}" for at in school], passed=odds > 0)
    pupils.to_csv("pupils.csv", index=False)
    for country, own in pupils.groupby("country"):
        own.to_csv(f"part_{country}.csv", index=False)


def process_seconds(*arguments) -> float:
    return measure(list(arguments), Path("log.txt").resolve(), memory=False).seconds


def time_features(wanted) -> dict[str, dict[str, float]]:
    """Time each case on the files of the working directory, as a command and as a call."""
    command, found = partial(process_seconds, "-m", "gridrun"), {}
    for name in filter(wanted, CASES):
        file, own = CASES[name]
        overrides = [f"dataset={file}", f"k={peers.K}", "cache=false", "report=false", *own]
        as_command, as_call = command(*overrides), best_seconds(partial(gridrun.sweep, *overrides))
        found[name] = {
            "command, s": as_command,
            "peer / command": process_seconds(peers.__file__, name, file) / as_command,
            "Python, s": as_call,
            "peer / Python": best_seconds(partial(peers.ANALYSES[name], file)) / as_call,
        }
    return found


def time_commands() -> dict[str, dict[str, float]]:
    """Time what is done with a finished sweep. Only `export` has a peer."""
    command = partial(process_seconds, "-m", "gridrun")
    file, overrides = CASES["design"]
    command(f"dataset={file}", *overrides, "cache=false", "out=done")
    (cell,) = Path("done/cells").iterdir()
    found = {
        "report, with Word and Excel": command("report", "done", "--names", "A,B,C"),
        "rerun": command("rerun", "done", "--data", file, "cache=false", "out=again"),
        "export": command("export", cell, "with_clusters.sav"),
    }
    lines = {name: {"command, s": seconds} for name, seconds in found.items()}
    Path("labels.csv").write_bytes((cell / "labels.csv").read_bytes())
    theirs = process_seconds(peers.__file__, "export", file)
    lines["export"]["peer / command"] = theirs / found["export"]
    return lines


def whole_sweeps(rows: int, scratch: Path, wanted) -> None:
    for size in (10 * rows, 100 * rows):
        (folder := scratch / f"sweeps-{size}").mkdir()
        with contextlib.chdir(folder):
            write_files(size)
            lines = time_features(wanted) | (time_commands() if wanted("export") else {})
        print(f"Whole sweeps of {size:,} rows", flush=True)
        print(pd.DataFrame(lines).T.round(2).to_string(na_rep=""), flush=True)
