"""The plan of a finished sweep, from its manifest alone: no conf/ folder is read."""

import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gridrun.config.keys import with_file_names
from gridrun.config.options import RUN_KEYS, Options
from gridrun.config.steps import dataset_specs, make_cell
from gridrun.core.cell import GROUP, Cell
from gridrun.core.errors import ConfigError, DataError, StorageError
from gridrun.core.plain import Json
from gridrun.core.step import K
from gridrun.run.plan import Plan, make_plan
from gridrun.run.saved.reload import find_files, with_files
from gridrun.store.files import DAMAGE
from gridrun.store.folder import SweepFolder
from gridrun.store.migrations import migrate_dataset


def plan_again(
    folder: SweepFolder, data: Sequence[Path], overrides: Sequence[str], scratch: Path
) -> Plan:
    """`data` are the files, or folders that hold them. `scratch` must outlast the sweep."""
    if text := next((own for own in overrides if own.partition("=")[0] not in RUN_KEYS), None):
        raise ConfigError(
            f"rerun changes no result, so it takes no {text}. It takes out=, jobs= and the like."
        )
    manifest = folder.manifest
    plan = make_plan([f"language={manifest.language}", *overrides], Options(with_own=False))
    if plan.settings.out and plan.settings.out.resolve() == folder.path.resolve():
        raise ConfigError("out= must name another folder than the one that is repeated.")
    try:
        cells = list(_cells(folder, data, scratch))
    except DAMAGE as error:
        raise StorageError(f"{folder.path / 'manifest.json'} is damaged ({error!r}).") from None
    datasets = dataset_specs(cells)
    swept, arguments = (
        [axis for axis in manifest.swept if axis != GROUP],
        shlex.split(manifest.command)[1:],
    )
    again = replace(plan, cells=cells, datasets=datasets, swept=swept, arguments=arguments)
    return replace(again, wishes=folder.wishes).fingerprinted()


def _cells(folder: SweepFolder, data: Sequence[Path], scratch: Path) -> Iterator[Cell]:
    """Yield the cells as they were before `by` repeated them for each group."""
    configs: dict[str, Json] = {}
    seen = set()
    for listed in folder.manifest.cells:
        summary = folder.datasets[listed.dataset]
        whole = summary.without_group(listed.dataset)
        axes = {axis: value for axis, value in listed.axes.items() if axis != GROUP}
        if summary.group and repr(axes) in seen:
            continue
        seen.add(repr(axes))
        if whole not in configs:
            configs[whole] = _dataset(folder, listed.dataset, data, scratch / str(len(configs)))
        config = listed.config | {"dataset": configs[whole]}
        is_hierarchy = (config["algo"].get("gridrun") or {}).get("hierarchy")
        if is_hierarchy and "n_clusters" in config["algo"]:
            # So that the cuts share one tree, as they did.
            config["algo"] = config["algo"] | {"n_clusters": K}
        space = whole + listed.space.removeprefix(listed.dataset)
        yield replace(
            make_cell(config, axes, listed.task), name=listed.name, dataset=whole, space=space
        )


def _dataset(folder: SweepFolder, name: str, data: Sequence[Path], scratch: Path) -> Json:
    listed = folder.manifest.datasets[name]
    files = dict(find_files(listed.files, data))
    for key, wanted in listed.files.items():
        if key not in files:
            problem = "None of the files given has its contents" if data else "Name it with --data"
            raise DataError(
                f"The sweep read {wanted.name}, whose SHA-256 hash is {wanted.sha256}. {problem}."
            )
        # The tables name the file, and its suffix says how to read it.
        if files[key].name != (own_name := Path(wanted.name).name):
            (place := scratch / str(list(files).index(key))).mkdir(parents=True)
            files[key] = shutil.copyfile(files[key], place / own_name)
    config = migrate_dataset(listed.config, listed.summary, folder.manifest.format)
    return with_files(with_file_names(config, "dataset"), files)
