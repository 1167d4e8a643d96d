"""Time each feature beside its peer, on generated tables of the usual size and ten times it.

    python analysis/feature_benchmark.py [python] [command] [sweeps] [ward] [--only NAME ...]

"python" calls the estimators, with one thread on each side. "command" times whole processes that
read a file and fit and score one cell. "sweeps" times designs, groups, latent classes and
classifiers in both ways, and needs StepMix. Each figure is the peer's time over gridrun's: over 1,
gridrun is the faster.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import fastcluster
import feature_peers as peers
import numpy as np
import pandas as pd
import pyreadstat
import rdata
from measuring import best_seconds, measure
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin
from sweep_benchmark import whole_sweeps
from threadpoolctl import threadpool_limits

from gridrun.classification.logistic import Logistic
from gridrun.clustering.describe.explain import Explainer
from gridrun.clustering.describe.stability import bootstrap_jaccard
from gridrun.clustering.gower_rows import GowerRows
from gridrun.clustering.hierarchy import Agglomerative
from gridrun.clustering.indices import scatter
from gridrun.clustering.predict import predict
from gridrun.clustering.silhouette import silhouettes
from gridrun.clustering.study import ClusteringStudy
from gridrun.config.options import Options
from gridrun.data.load import load_dataset
from gridrun.data.spec import DatasetSpec
from gridrun.data.table import Table
from gridrun.run.plan import make_plan

# Each kind of table: its columns, and its answers to each (None: continuous).
TABLES = {"likert": (40, 5), "continuous": (20, None), "ties": (6, 3), "wide": (500, 5)}
WRITERS = {
    "csv": lambda frame, file: frame.to_csv(file, index=False),
    "xlsx": lambda frame, file: frame.to_excel(file, index=False),
    "sav": lambda frame, file: pyreadstat.write_sav(frame, str(file)),
    "dta": lambda frame, file: frame.to_stata(file, write_index=False),
    "xpt": lambda frame, file: pyreadstat.write_xport(frame, str(file), file_format_version=5),
    "rds": lambda frame, file: rdata.write_rds(file, frame),
    "parquet": lambda frame, file: frame.to_parquet(file),
}
LINKAGES = ("ward", "average", "complete", "single", "centroid", "median")
PEERS_SCRIPT = Path(peers.__file__).resolve()


def make_table(kind: str, rows: int, gaps: float = 0.005) -> pd.DataFrame:
    """Four overlapping groups."""
    (columns, answers), generator = TABLES[kind], np.random.default_rng(rows)
    values = generator.normal(0, 0.6, (4, columns))[generator.integers(4, size=rows)]
    values += generator.normal(size=values.shape)
    if answers:
        values = np.clip(np.round(values + (answers + 1) / 2), 1, answers)
    values[generator.random(values.shape) < gaps] = np.nan
    return pd.DataFrame(values).add_prefix("item")


def overrides_for(algo: str) -> list[str]:
    if algo in LINKAGES:
        return ["algo=agglomerative", f"algo.linkage={algo}"]
    # The peer would take minutes over ten starts.
    return [f"algo={algo}", *(["algo.n_init=1"] if algo == "kmodes" else [])]


def cell_of(*overrides: str):
    return make_plan([*overrides, f"k={peers.K}", "cache=false"], Options()).cells[0]


def contests(frame: pd.DataFrame, scratch: Path, wanted):
    """Yield each feature's name, gridrun's way to do it, and the peer's."""
    table = Table(frame, tuple(frame))
    points, answers = peers.PREPROCESSINGS["minmax"](frame), frame.fillna(frame.median())
    labels = peers.kmeans(points)

    def built(group: str, *overrides: str):
        return getattr(cell_of(*overrides), group).build(k=peers.K, given=table.parameters)

    for suffix in filter(wanted, WRITERS):
        # Writing a larger workbook would take a minute.
        if suffix == "xlsx" and frame.size > 500_000:
            continue
        WRITERS[suffix](frame, file := scratch / f"table.{suffix}")
        spec = DatasetSpec.from_config({"path": str(file)}, "table")
        yield suffix, partial(load_dataset, spec, False), partial(peers.READERS[suffix], file)
    for name, peer in peers.PREPROCESSINGS.items():
        ours = built("preprocessing", f"preprocessing={name}")
        yield name, partial(ours.fit_transform, frame), partial(peer, frame)
    for name, peer in peers.ALGORITHMS.items():
        ours = built("algo", *overrides_for(name))
        yield (
            name,
            partial(ours.fit, answers if name == "kmodes" else points),
            partial(peer, points),
        )
    for name, peer in peers.SELECTIONS.items():
        ours = built("selection", f"selection={name}")
        yield name, partial(ours.fit, frame, labels), partial(peer, frame, labels)
    yield (
        "indices",
        lambda: (scatter(points, labels), silhouettes(points, [labels])),
        partial(peers.indices, points, labels),
    )
    kmeans = built("algo")
    yield (
        "stability",
        partial(
            bootstrap_jaccard,
            labels,
            lambda rows: kmeans.fit(points[rows]).labels_,
            peers.RESAMPLES,
        ),
        partial(peers.stability, points, labels),
    )
    weights = np.random.default_rng(0).gamma(4, 25, len(points))
    yield (
        "weighted kmeans",
        partial(kmeans.fit, points, sample_weight=weights),
        partial(peers.kmeans, points, weights),
    )
    yield "verdict", lambda: Explainer(table).evidence, partial(peers.verdict, points)
    study = ClusteringStudy(table)
    model, centres = study.finish(study.fit(cell_of())).model, kmeans.fit(points).cluster_centers_
    yield (
        "predict",
        partial(predict, model, table),
        lambda: pairwise_distances_argmin(peers.PREPROCESSINGS["minmax"](frame), centres),
    )
    # More columns than this would separate the classes of a small table.
    some = points[:, : len(points) // 20]
    outcome = (np.random.default_rng(0).random(len(points)) < 0.25 + 0.5 * some[:, 0]).astype(int)
    yield "logistic", partial(Logistic().fit, some, outcome), partial(peers.logistic, some, outcome)


def through_python(rows: int, scratch: Path, wanted) -> None:
    ratios, times = {}, {}
    for kind in TABLES:
        for size in (rows, 10 * rows):
            with threadpool_limits(1):
                for name, ours, peer in contests(make_table(kind, size), scratch, wanted):
                    if wanted(name):
                        times.setdefault((kind, size), {})[name] = taken = best_seconds(ours)
                        ratios.setdefault((kind, size), {})[name] = best_seconds(peer) / taken
    print("Through Python: peer / gridrun", pd.DataFrame(ratios).round(2).to_string(), sep="\n")
    print("gridrun's milliseconds", (1000 * pd.DataFrame(times)).round(1).to_string(), sep="\n")


def through_the_command(rows: int, scratch: Path, wanted) -> None:
    def run(*arguments) -> float:
        return measure(list(arguments), scratch / "log.txt", memory=False).seconds

    cases = {suffix: (suffix, [], []) for suffix in WRITERS}
    for name in peers.PREPROCESSINGS:
        # Distances go to an algorithm that takes them; the peer's would treat them as features.
        if name != "gower_distance":
            cases[name] = "csv", [f"preprocessing={name}"], [f"preprocessing={name}"]
    cases |= {name: ("csv", overrides_for(name), [f"algo={name}"]) for name in peers.ALGORITHMS}
    cases |= {
        name: ("csv", [f"selection={name}"], [f"selection={name}"]) for name in peers.SELECTIONS
    }
    cases["stability"] = "csv", [f"stability.resamples={peers.RESAMPLES}"], ["resamples=1"]
    table = {}
    for size in (rows, 10 * rows):
        for suffix, write in WRITERS.items():
            write(make_table("likert", size), scratch / f"table.{suffix}")
        command = ["-m", "gridrun", f"k={peers.K}", "cache=false", "report=false"]
        ours, ratios = (
            table.setdefault((size, "s"), {}),
            table.setdefault((size, "peer / gridrun"), {}),
        )
        for name, (suffix, overrides, options) in cases.items():
            if wanted(name):
                ours[name] = run(*command, f"dataset=table.{suffix}", *overrides)
                ratios[name] = run(PEERS_SCRIPT, f"table.{suffix}", *options) / ours[name]
        run(*command, "dataset=table.csv", f"out={size}")
        (cell,) = (scratch / str(size) / "cells").iterdir()
        for name, *arguments in (
            ("predict", cell, "table.csv"),
            ("diff", size, size),
            ("report", size),
        ):
            ours[name] = run("-m", "gridrun", name, *arguments)
    print("Through the command line", pd.DataFrame(table).round(2).to_string(na_rep=""), sep="\n")


def ward_at_scale() -> None:
    """Both sides use what they can of the machine, and linear memory."""
    likert, continuous = (make_table(kind, 20_000, gaps=0) for kind in ("likert", "continuous"))
    # A hair of noise leaves one right answer.
    rows = GowerRows().fit_transform(likert)
    rows += np.random.default_rng(0).normal(0, 1e-6 * rows.std(), rows.shape)
    inputs = {
        "Gower rows of 40 items, untied": rows,
        "40 items, with ties": peers.minmax_scale(likert),
        "continuous": peers.minmax_scale(continuous),
    }
    for kind, points in inputs.items():
        ours, theirs = Agglomerative(peers.K, threads=2), []
        with threadpool_limits(1):
            our_time = best_seconds(partial(ours.fit, points))
        their_time = best_seconds(lambda: theirs.append(fastcluster.linkage_vector(points, "ward")))  # noqa: B023
        agreement = adjusted_rand_score(
            ours.labels_, peers.fcluster(theirs[0], peers.K, "maxclust")
        )
        print(
            f"Ward, 20,000 × {points.shape[1]}, {kind}: {our_time:.2f} s, "
            f"{their_time / our_time:.1f} times as fast as linkage_vector; "
            f"adjusted Rand index between them {agreement:.3f}"
        )


def main(parts: list[str], rows: int, only: list[str] | None) -> None:
    def wanted(name: str) -> bool:
        return not only or name in only

    by_name = {"python": through_python, "command": through_the_command, "sweeps": whole_sweeps}
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts or [*by_name, "ward"]:
            if part == "ward":
                ward_at_scale()
            else:
                by_name[part](rows, Path(scratch), wanted)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help="python, command, sweeps or ward (default: all)")
    parser.add_argument("--rows", type=int, default=300, help="the usual size")
    parser.add_argument("--only", nargs="+", help="features to time (default: all)")
    main(**vars(parser.parse_args()))
