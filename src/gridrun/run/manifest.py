"""manifest.json: what was run, on which data, with which versions."""

import platform
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence

from gridrun.config.keys import file_places, map_texts, names_a_file, with_file_names
from gridrun.config.overrides import Override
from gridrun.config.run_settings import FOLDER_KEYS, RUN_KEYS
from gridrun.core.cell import Json
from gridrun.run import fingerprints
from gridrun.run.datasets import DatasetFiles
from gridrun.run.plan import Plan
from gridrun.run.prepare import Prepared
from gridrun.run.users_code import targets
from gridrun.run.workers.job import Assignment
from gridrun.store.folder import FORMAT

_LIBRARIES = (
    *("gridrun", "hydra-core", "joblib", "kmedoids", "matplotlib", "numpy", "pandas"),
    *("pyarrow", "pyreadstat", "python-calamine", "scikit-learn", "scipy"),
)
# The folders of a path that leaves the working directory, which can name the user.
_FOLDERS = re.compile(r"(^|(?<=[=,\['\"]))(?:[A-Za-z]:|~|\.\.)?[/\\](?:[^,]*[/\\])?")


def make_manifest(
    plan: Plan,
    arguments: Sequence[str | Override],
    sources: Mapping[str, DatasetFiles],
    prepared: Mapping[str, Prepared],
    assignments: Mapping[str, Assignment],
) -> Json:
    """Describe a sweep with nothing that differs between identical runs, and no absolute path."""
    installed = fingerprints.installed_libraries()
    roots = {
        target.partition(".")[0].replace("_", "-")
        for cell in plan.cells
        for target in targets(cell.config)
    }
    return {
        "format": FORMAT,
        "command": _shared_command(arguments, plan),
        "versions": {
            "python": platform.python_version(),
            **{
                name: installed[name] for name in sorted({*_LIBRARIES, *roots}) if name in installed
            },
        },
        "code": {
            "gridrun": fingerprints.source_digest(),
            **{name: hash for cell in assignments.values() for name, hash in cell.modules.items()},
        },
        "git_commit": _git_commit(),
        "axes": list(plan.cells[0].axes),
        "swept": plan.swept,
        "datasets": {
            name: {
                "config": source.shared_config,
                "files": {
                    key: {"name": file.name, "sha256": source.digests[key]}
                    for key, file in source.files.items()
                },
                "summary": prepared[name].summary,
            }
            for name, source in sources.items()
        },
        "cells": [
            {
                "name": cell.name,
                "key": assignments[cell.name].key,
                "task": cell.cell.task,
                "axes": cell.axes,
                "dataset": cell.dataset,
                "space": cell.space,
                "config": map_texts(
                    {key: cell.config[key] for key in cell.config if key != "dataset"},
                    _without_folders,
                ),
            }
            for cell in plan.cells
        ],
    }


def _shared_command(arguments: Sequence[str | Override], plan: Plan) -> str:
    """Return the command without the settings that change no result, and files by their names."""
    configs = {cell.dataset: cell.config["dataset"] for cell in plan.cells}.values()
    places = {place for config in configs for place in file_places(config, "dataset")}
    words = ["gridrun"]
    for word in map(str, arguments):
        key = word.partition("=")[0].lstrip("+")
        if key in (*RUN_KEYS, *FOLDER_KEYS):
            continue
        if names_a_file(key):
            for place in sorted(places, key=len, reverse=True):
                name = with_file_names(place, "dataset.url" if "://" in place else "dataset")
                # A path is stored in its system's spelling, which may not be the one typed.
                spellings = r"(?:[/\\]\.?)+".join(map(re.escape, re.split(r"[/\\]+", place)))
                word = re.sub(rf"(?:\.[/\\])?{spellings}", name, word)
        words.append(word if key.startswith("dataset.") else _without_folders(word))
    return shlex.join(words)


def _without_folders(text: str) -> str:
    return _FOLDERS.sub("", text)


def _git_commit() -> str | None:
    """Return the commit of the repository that the command is run in, if there is one."""
    try:
        command = ["git", "rev-parse", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
