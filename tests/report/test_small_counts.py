"""No shared file shows a small count of answers, or lets a total give one away."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridrun
from gridrun.core.privacy import hidden_cells

RARE = "rarely-said"


@given(st.integers(0, 10_000))
def test_no_line_of_a_table_gives_its_hidden_cells_away(seed):
    rng = np.random.default_rng(seed)
    counts = rng.choice([0, 1, 3, 7, 40], rng.integers(2, 6, size=2))
    counts = np.vstack([counts.sum(axis=0), counts])
    hidden = hidden_cells(counts)
    assert hidden[(counts > 0) & (counts < 5)].all()
    for rows, unshown in (*zip(counts, hidden, strict=True), *zip(counts.T, hidden.T, strict=True)):
        if unshown.any() and rows[~unshown].any():
            assert unshown.sum() > 1
            assert rows[unshown].sum() >= 5


def table_with_rare_answers(rng):
    rows = int(rng.integers(90, 250))
    group = rng.integers(3, size=rows)
    frame = pd.DataFrame(
        rng.normal(group[:, None] + 2, 0.7, (rows, 6)).round().clip(1, 5)
    ).add_prefix("q")
    frame["harm"] = np.where(rng.permutation(rows) < rng.integers(1, 5), RARE, "no")
    frame["smokes"] = np.where(rng.random(rows) < 0.01 + 0.1 * group, "yes", "no")
    frame["fights"] = (rng.random(rows) < 0.06) * 1.0
    frame["home"] = rng.choice(["flat", "house", "care", "boat"], rows, p=[0.5, 0.4, 0.06, 0.04])
    return frame.assign(left=np.where(rng.random(rows) < 0.05 + 0.25 * group, "yes", "no"))


def counts_in(name, table, sizes):
    """Yield every count of answers that a table's figures come to, and what their totals leave."""
    by_cluster = [label for label in table if label == "All" or label.startswith("Cluster / ")]
    by_cluster = [label for label in by_cluster if not label.endswith(" to")]
    rows = dict(zip(by_cluster, [sum(sizes), *sizes], strict=False))
    if name == "answers":
        counts = table[by_cluster] * pd.Series(rows)
        yield from counts.to_numpy().ravel()
        yield from (pd.Series(rows) - counts.groupby(table["Column"]).sum()).to_numpy().ravel()
        yield from counts["All"] - counts[by_cluster[1:]].sum(axis=1)
    if name in ("profile", "outcomes"):
        lines = table["Column"].str.match("harm|smokes|fights|home")
        lines &= table["Figure"] == "estimate" if name == "outcomes" else True
        shares = table.loc[lines, by_cluster].astype(float)
        yield from (pd.concat([shares, 1 - shares]) * pd.Series(rows)).to_numpy().ravel()
    for size, share in (
        ("Rows", "Positive"),
        ("Rows", "Positive / Observed"),
        ("Development rows / Rows", "Development rows / Positive"),
    ):
        if size in table and share in table:
            yield from (*(table[size] * table[share]), *(table[size] * (1 - table[share])))
    if "Positives" in table and name == "relative_risks":
        yield from (*table["Positives"], *(table["Rows"] - table["Positives"]))
    if name == "rules":
        yield from table["Rows"] * pd.to_numeric(table["Probability"], errors="coerce")


@pytest.mark.parametrize("seed", range(6))
def test_no_shared_file_has_a_small_count_of_answers(project, seed):
    least, frame = 5 if seed % 3 else 9, table_with_rare_answers(np.random.default_rng(seed))
    roles = "dataset.describe=[harm,smokes,fights]" if seed % 2 else "dataset.describe=[home]"
    options = roles, "dataset.target=left", f"privacy.smallest_group={least}", "jobs=1"
    options += ("preprocessing=minmax,risk_bands", "algo=kmeans,agglomerative,logistic,tree")
    done = gridrun.sweep(*options, dataset=frame, k=[2, 4], report=seed < 2)
    found = []
    for path, table in done.tables.items():
        cell, _, name = path.rpartition("/")
        sizes = done.details(cell).get("sizes", []) if cell else []
        if min(sizes, default=least) >= least:
            found += [(path, count) for count in counts_in(name, table, sizes)]
    assert sum(count >= least for _, count in found) > 200
    assert [(path, count) for path, count in found if 0.5 < count < least - 0.5] == []
    files = [
        file for file in done.path.rglob("*.*") if "cells" not in file.relative_to(done.path).parts
    ]
    assert not [file.name for file in files if RARE.encode() in file.read_bytes()]
    # The page and the figures are drawn from these.
    for details in json.loads((done.path / "details.json").read_bytes()).values():
        lines = (
            details["profile"]["lines"] if "profile" in details else {"answer": [], "values": []}
        )
        for answer, shares in zip(lines["answer"], lines["values"], strict=True):
            counts = np.array(shares, dtype=float) * details["sizes"]
            assert answer is None or not ((counts > 0.5) & (counts < least - 0.5)).any()
