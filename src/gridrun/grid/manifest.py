"""manifest.json: what was run, on which data, with which versions."""

import platform
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from gridrun.cell import Json
from gridrun.grid import code
from gridrun.grid.inputs import Source
from gridrun.grid.orders import Assignment
from gridrun.grid.plan import Plan
from gridrun.grid.prepare import Prepared
from gridrun.grid.settings import RUN_KEYS
from gridrun.store.folder import FORMAT

_LIBRARIES = (
    *("gridrun", "hydra-core", "joblib", "kmedoids", "matplotlib", "numpy", "pandas"),
    *("pyarrow", "pyreadstat", "python-calamine", "scikit-learn", "scipy"),
)
# The folders of an absolute path, which name the user and differ between machines.
_FOLDERS = re.compile(r"(^|(?<=[=,\['\"]))(?:[A-Za-z]:)?[/\\][^,]*[/\\]")


def make_manifest(
    plan: Plan,
    arguments: Sequence[str],
    sources: Mapping[str, Source],
    prepared: Mapping[str, Prepared],
    assignments: Mapping[str, Assignment],
) -> Json:
    """Describe a sweep with nothing that differs between identical runs, and no absolute path."""
    installed = code.installed_libraries()
    roots = {
        target.partition(".")[0].replace("_", "-")
        for cell in plan.cells
        for target in code.targets(cell.config)
    }
    deciding = (text for text in arguments if text.partition("=")[0] not in RUN_KEYS)
    return {
        "format": FORMAT,
        "command": shlex.join(["gridrun", *map(_portable, deciding)]),
        "versions": {
            "python": platform.python_version(),
            **{
                name: installed[name] for name in sorted({*_LIBRARIES, *roots}) if name in installed
            },
        },
        "code": {
            "gridrun": code.source_digest(),
            **{name: hash for cell in assignments.values() for name, hash in cell.modules.items()},
        },
        "git_commit": _git_commit(),
        "axes": list(plan.cells[0].axes),
        "swept": plan.swept,
        "datasets": {
            name: {
                "config": source.config,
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
                "config": _portable(
                    {key: cell.config[key] for key in cell.config if key != "dataset"}
                ),
            }
            for cell in plan.cells
        ],
    }


def _portable(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _portable(value) for key, value in node.items()}
    return _FOLDERS.sub("", node) if isinstance(node, str) else node


def _git_commit() -> str | None:
    """Return the commit of the repository that the command is run in, if there is one."""
    try:
        command = ["git", "rev-parse", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
