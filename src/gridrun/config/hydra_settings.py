"""What the keys under `hydra` mean here. Each one works, or is an error that names our way."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from gridrun.config import hydra_api
from gridrun.config.keys import value_at
from gridrun.core.errors import ConfigError
from gridrun.core.plain import Json

_USUAL_FOLDERS = {
    "run": "outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}",
    "sweep": "multirun/${now:%Y-%m-%d}/${now:%H-%M-%S}",
}
_BASIC_SWEEPER = "hydra._internal.core_plugins.basic_sweeper.BasicSweeper"
_OWN_WORKERS = "gridrun runs its own workers: set jobs= and timeout="
# Each key that cannot work, the values that ask nothing of it, and what to do instead.
_REFUSED: dict[str, tuple[tuple[Any, ...], str]] = {
    "sweeper._target_": ((_BASIC_SWEEPER,), "every sweep is a grid, as in k=2,3,4"),
    "sweeper.max_batch_size": ((), "jobs= limits how many cells run at once"),
    "sweep.subdir": (("${hydra.job.num}",), "each cell's folder is cells/CELL, under out="),
    "output_subdir": ((), "each cell's config is in cells/CELL/config.yaml"),
    "job.chdir": ((False,), "cells run in the working directory, and out= names their folder"),
    "job.env_set": (({},), "set the variable in the shell"),
    "job.env_copy": (([],), "cells get the shell's variables"),
    "job_logging.root.handlers": ((), "a cell's warnings are in cells/CELL/warnings.txt"),
    "searchpath": (([],), "give further folders of options with --config-dir"),
}
_USUAL_OF_JOBLIB: dict[str, tuple[str, ...]] = {
    "backend": ("loky",),
    "prefer": ("processes",),
    "pre_dispatch": ("2*n_jobs",),
    "batch_size": ("auto", "1"),
    "mmap_mode": ("r",),
    **dict.fromkeys(("require", "timeout", "temp_folder", "max_nbytes"), ()),
}
_REFUSED_OF_JOBLIB = {f"launcher.{key}": (v, _OWN_WORKERS) for key, v in _USUAL_OF_JOBLIB.items()}


def check_settings(node: Json) -> None:
    """Refuse the settings of a `hydra` node that would do nothing."""
    refused = _REFUSED | (_REFUSED_OF_JOBLIB if "n_jobs" in node["launcher"] else {})
    for key, (usual, way_out) in refused.items():
        value = value_at(node, key)
        if value is not None and value not in usual:
            named = key.removesuffix("._target_").removesuffix(".root.handlers")
            raise ConfigError(f"hydra.{named} cannot be set: {way_out}.")


def sweeper_arguments(node: Json) -> list[str]:
    """Return `hydra.sweeper.params` as the command line would have them."""
    params = node["sweeper"].get("params") or {}
    for key in params:
        if key.lstrip("+~").startswith(("hydra.", "hydra/", "experiment")):
            raise ConfigError(f"hydra.sweeper.params cannot sweep {key}. Run a sweep for each.")
    return [
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in params.items()
    ]


def stated_folder(
    node: Json, config: Json, swept: Collection[str], arguments: Sequence[str], multirun: bool
) -> Path | None:
    """Return the folder that `hydra.sweep.dir` or `hydra.run.dir` names, if either is set.

    `config` is one cell's. The name may refer to whatever the cells do not differ in.
    """
    kinds = ("sweep", "run") if multirun else ("run", "sweep")
    kind = next((kind for kind in kinds if node[kind]["dir"] != _USUAL_FOLDERS[kind]), None)
    if kind is None:
        return None
    varying = {key.partition(".")[0] for key in swept}
    choices = {key: name for key, name in node["runtime"]["choices"].items() if key not in varying}
    known = {
        "job": {"name": node["job"]["name"], "override_dirname": ",".join(sorted(arguments))},
        "runtime": {"cwd": node["runtime"]["cwd"], "choices": choices},
        **{each: {"dir": node[each]["dir"].replace("${hydra:", "${hydra.")} for each in kinds},
    }
    shared = {key: value for key, value in config.items() if key not in varying}
    try:
        folder = hydra_api.resolve_key(shared | {"hydra": known}, f"hydra.{kind}.dir")
    except ConfigError as error:
        raise ConfigError(f"{error}. It can refer only to what all the cells share.") from None
    return Path(str(folder)).expanduser()
