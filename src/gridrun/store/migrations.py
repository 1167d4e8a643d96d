"""Reading a folder of format 1 as today's. It is done in memory: the folder is not rewritten.

Where format 1 stored a sentence in place of a code, the report prints the sentence as it is.
"""

import functools
import re
from pathlib import Path

import yaml

from gridrun.core.plain import Json, map_texts
from gridrun.core.step import BUILT_IN
from gridrun.data.spec.locate import reader_of
from gridrun.data.summary import DataSummary

_GROUPS = ("preprocessing", "selection", "algo")
# What format 1 did where its config says nothing, by class.
_PAPERS_BANDS = {"ratio": "risk", "bands": "paper", "neighbours": False}
_FORMER_DEFAULTS: dict[str, Json] = {
    "RiskBands": _PAPERS_BANDS,
    "Stepwise": {"max_cramers_v": 0.25, "max_coefficients": None, "bands": _PAPERS_BANDS},
}


def migrate_manifest(manifest: Json) -> Json:
    """Return a manifest in today's form, with its `format` as it was."""
    if manifest["format"] == 1:
        for cell in manifest["cells"]:
            cell["config"] = migrate_config(cell["config"], 1)
        for dataset in manifest["datasets"].values():
            dataset["config"] = _with_former_defaults(dataset["config"])
        for summary in (dataset["summary"] for dataset in manifest["datasets"].values()):
            for step in (*summary["steps"], *summary.get("external", {}).get("steps", ())):
                step["step"] = "not_empty" if step["step"] == "not empty" else step["step"]
    return manifest


def migrate_config(config: Json, version: int) -> Json:
    """Return a cell's config with gridrun's classes at today's paths, and its options labelled."""
    if version > 1:
        return config
    options = _options_by_class()

    def moved(text: str) -> str:
        option = options.get(text.rpartition(".")[2]) if text.startswith("gridrun.") else None
        return str(option["_target_"]) if option else text

    for group in _GROUPS:
        node = config[group] = map_texts(config[group], moved)
        option = options.get(node.get("_target_", "").rpartition(".")[2])
        if option and option["_target_"] == node["_target_"]:
            node["gridrun"] = (node.get("gridrun") or {}) | {"label": option["gridrun"]["label"]}
            config[group] = _FORMER_DEFAULTS.get(node["_target_"].rpartition(".")[2], {}) | node
    if "profile" in config:
        config["silhouette"] = "exact"
    if "sampling" in config:
        config["sampling"] |= {"groups": "none", "interval": "delong"}
        config["threshold"] = 0.5
    return config


def migrate_dataset(dataset: Json, summary: DataSummary, version: int) -> Json:
    """Return a dataset's config so that it gives the table that it gave when it was stored.

    Format 1 guessed less, so what it settled is stated, which leaves nothing to guess.
    """
    if version > 1:
        return dataset
    if "demo" in dataset and not dataset.get("path"):
        return _with_former_defaults(dataset)
    stated: Json = {"features": [c.name for c in summary.columns if c.role == "feature"]}
    guessed = [c for c in summary.columns if not c.stated and c.role in ("feature", "describe")]
    for kind in ("numeric", "nominal", "ordinal"):
        given = dataset.get(kind) or []
        names = [column.name for column in guessed if column.kind == kind]
        if isinstance(given, dict):
            stated[kind] = given | {name: [] for name in names}
        else:
            stated[kind] = [*(given if isinstance(given, list) else [given]), *names]
    # Only Qualtrics' rows under the header were skipped, and they gave the columns questions.
    skip = {} if any(column.question for column in summary.columns) else {"skip": 0}
    read = skip | (dataset.get("read") or {}) | {"previews": True}
    return _with_former_defaults(dataset) | stated | {"read": read}


def _with_former_defaults(dataset: Json) -> Json:
    """Format 1 weighted nothing, and filled gaps with the mode unless told otherwise."""
    return dataset | {
        "design": "none",
        "missing": {"fill": "mode"} | (dataset.get("missing") or {}),
    }


def migrate_details(details: Json, task: str, version: int) -> Json:
    """Return a cell's details.json with codes and numbers where it had words."""
    if version == 1 and task == "clustering":
        profile = details["profile"]
        ends = (re.fullmatch(r"(\S+) = (.*) … (\S+) = (.*)", units) for units in profile["units"])
        profile["ends"] = [m and [[float(m[1]), m[2]], [float(m[3]), m[4]]] for m in ends]
        profile["reversed"] = [units == "reversed" for units in profile["units"]]
        profile["roles"] = [role.replace(" ", "_") for role in profile["roles"]]
        rows = sum(details["sizes"]) + details["noise"]
        details["shares"] = [size / rows for size in details["sizes"]]
        details["evidence"]["former_grounds"] = _former_grounds(details["evidence"])
        if details["reliability"]:
            details["reliability"]["scales"][0]["scale"] = None
    elif version == 1:
        for target in filter(None, (details["target"], details["external_target"])):
            answer = target["rule"].removeprefix(f"{target['column']} is ")
            target["positive"] = None if target["has_score"] else answer
        rows_of = {"test": "test", "test (cross-validated)": "out_of_fold"}
        for sample in details["samples"]:
            sample["rows_of"] = rows_of.get(sample["label"], sample["sample"])
        details["balance"] = details["sampling"]["balance"]
        for line in details.get("coefficients", ()):
            line["fitted"] = dict(line)
    return details


def _former_grounds(evidence: Json) -> str:
    """Put format 1's test for clusters into words, since no code is kept for it."""
    text = "This is the verdict of an earlier test; run the sweep again for today's."
    if evidence.get("explained") is not None:
        text += (
            " On {rows:,} rows, K-means explains {explained:.1%} of the variance, and "
            "{shuffled:.1%} with the columns shuffled independently; their squared covariances are "
            "{covariation:.1f} times those of the shuffles."
        ).format(**evidence)
    if evidence["verdict"] == "separated":
        text += (
            " Midway between neighbouring centres lie {midway:,} rows, against {at_centres:,} at "
            "the thinner of them."
        ).format(**evidence["gap"])
    return text


def migrate_model(saved: Json, cell: Path) -> Json:
    """Return a model.json in today's form. One of format 1 does not say how its file was read."""
    if "read" in saved["schema"]:
        return saved
    if saved["task"] == "classification":
        saved["model"] |= {"cutoff": 0.5, "most_unknown": len(saved["model"]["features"])}
    for part in saved["model"].get("effects", {}).get("parts", ()):
        part |= part["levels"]
    if (config := cell / "config.yaml").is_file():
        dataset = yaml.safe_load(config.read_bytes())["dataset"]
        reader = reader_of(Path(dataset.get("path") or ""))
        saved["schema"] |= {"reader": reader, "read": dataset.get("read") or {}}
    return saved


@functools.cache
def _options_by_class() -> dict[str, Json]:
    """Return the built-in options by the name of their class, which format 1 had too."""
    files = (file for group in _GROUPS for file in (BUILT_IN / group).glob("*.yaml"))
    nodes = filter(None, (yaml.safe_load(file.read_bytes()) for file in files))
    return {node["_target_"].rpartition(".")[2]: node for node in nodes}
