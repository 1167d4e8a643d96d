"""manifest.json: what was run, on which data, with which versions."""

import platform
import re
import shlex
import subprocess
from collections.abc import Mapping

from gridrun.config.keys import file_places, names_a_file, with_file_names
from gridrun.config.options import FOLDER_KEYS, RUN_KEYS
from gridrun.core.cell import Cell
from gridrun.core.plain import map_texts
from gridrun.run import fingerprints
from gridrun.run.datasets import DatasetFiles
from gridrun.run.plan import Plan
from gridrun.run.prepare import Prepared
from gridrun.run.users_code import code_names, top_module
from gridrun.store.cache import digest
from gridrun.store.manifest import FORMAT, ListedCell, ListedDataset, ListedFile, Manifest

_LIBRARIES = (
    *("gridrun", "hydra-core", "joblib", "kmedoids", "matplotlib", "numpy", "pandas"),
    *("pyarrow", "pyreadstat", "python-calamine", "scikit-learn", "scipy"),
)
# The folders of a path that leaves the working directory, which can name the user.
_FOLDERS = re.compile(r"(^|(?<=[=,\['\"]))(?:[A-Za-z]:|~|\.\.)?[/\\](?:[^,]*[/\\])?")


def make_manifest(plan: Plan, prepared: Mapping[str, Prepared]) -> Manifest:
    """Describe a sweep with nothing that differs between identical runs, and no absolute path."""
    installed = fingerprints.installed_libraries()
    named = (top_module(name).replace("_", "-") for name in code_names(plan.cells))
    libraries = {name: installed[name] for name in sorted({*_LIBRARIES, *named} & set(installed))}
    modules = {name: mark for cell in plan.cells for name, mark in cell.modules.items()}
    return Manifest(
        format=FORMAT,
        command=_shared_command(plan),
        versions={"python": platform.python_version(), **libraries},
        code={"gridrun": digest(fingerprints.source_digests()), **modules},
        git_commit=_git_commit(),
        axes=list(plan.cells[0].axes),
        swept=plan.swept,
        datasets={name: _dataset(plan.files[name], prepared[name]) for name in plan.datasets},
        cells=list(map(_listed, plan.cells)),
        language=plan.settings.language,
    )


def _dataset(found: DatasetFiles, prepared: Prepared) -> ListedDataset:
    files = {key: ListedFile(file.name, found.digests[key]) for key, file in found.files.items()}
    return ListedDataset(found.shared_config, files, prepared.summary)


def _listed(cell: Cell) -> ListedCell:
    config = {key: node for key, node in cell.config.items() if key != "dataset"}
    shared = map_texts(config, _without_folders)
    return ListedCell(cell.name, cell.key, cell.task, cell.axes, cell.dataset, cell.space, shared)


def _shared_command(plan: Plan) -> str:
    """Return the command without the settings that change no result, and files by their names."""
    configs = {cell.dataset: cell.config["dataset"] for cell in plan.cells}.values()
    places = {place for config in configs for place in file_places(config, "dataset")}
    words = ["gridrun"]
    for word in map(str, plan.arguments):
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
