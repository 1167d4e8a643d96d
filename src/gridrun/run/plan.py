"""From a command's overrides to the whole grid, checked and named, before anything runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from gridrun.config import hydra_api, hydra_settings
from gridrun.config.compose import Composer
from gridrun.config.expand import Expander
from gridrun.config.experiment import Experiment
from gridrun.config.naming import named
from gridrun.config.options import AXES, FOLDER_KEYS, GROUPS, RUN_KEYS, Options, RunSettings
from gridrun.config.overrides import Arguments, Override, is_for_hydra, parse
from gridrun.config.steps import dataset_specs
from gridrun.core.cell import Cell, differing_axes
from gridrun.core.errors import ConfigError
from gridrun.core.plain import Json
from gridrun.data.spec import DatasetSpec
from gridrun.run.checks import task_of
from gridrun.run.datasets import DatasetFiles, find_dataset_files, with_keys
from gridrun.store.cache import Cache
from gridrun.store.wishes import Wishes


@dataclass(frozen=True)
class Plan:
    settings: RunSettings
    cells: list[Cell]
    datasets: dict[str, DatasetSpec]
    # The axes that take more than one value.
    swept: list[str]
    cache: Cache
    hydra: hydra_api.HydraConfig
    # Whether Hydra would call it a multirun, which decides its folder and its callbacks.
    is_multirun: bool
    # The command, and each dataset's files once they have been looked for.
    arguments: Arguments
    files: Mapping[str, DatasetFiles] = field(default_factory=dict)
    # What the report of the sweep that this repeats was asked for.
    wishes: Wishes | None = None

    def fingerprinted(self) -> "Plan":
        """Find the data files, and give each cell its key."""
        files = find_dataset_files(self.datasets, self.cells)
        return replace(self, files=files, cells=with_keys(self.cells, files))


def make_plan(arguments: Arguments, options: Options, multirun: bool = False) -> Plan:
    for_hydra = [text for text in arguments if isinstance(text, str) and is_for_hydra(text)]
    with hydra_api.composing(options):
        ours = (argument for argument in arguments if argument not in for_hydra)
        overrides = [parse(item, options) if isinstance(item, str) else item for item in ours]
        # As in Hydra, the last of two overrides of one key holds.
        typed = {override.key: override for override in overrides}
        composer = Composer(options, [*for_hydra, *_experiment_choice(typed, options)])
        hydra_node = hydra_api.own_config(composer.master)
        hydra_settings.check_settings(hydra_node)
        params = [parse(text, options) for text in hydra_settings.sweeper_arguments(hydra_node)]
        given = {override.key: override for override in params} | typed
        settings = _run_settings(composer.base, given)
        metrics = _metric_names(composer.base, given)
        defaults = composer.base | composer.defaults
        experiment = Experiment.from_config(composer.base, defaults, _tidied(given), typed, options)
        cache = Cache.default(reads=settings.cache, writes=not settings.dry_run)
        expanded = Expander(composer, experiment, partial(task_of, cache=cache)).cells(metrics)
    extra = [key for key, axis in experiment.axes.items() if key not in AXES and axis.values[1:]]
    cells = named(expanded, [*AXES, *extra])
    swept = [*differing_axes(cells, AXES, unset=False), *extra]
    datasets = dataset_specs(cells)
    multirun = multirun or len(cells) > 1 or hydra_node["mode"] == "MULTIRUN"
    if settings.out is None:
        hydra_node["runtime"]["choices"] |= {group: cells[0].axes[group] for group in GROUPS}
        firsts = {key: axis.values[0] for key, axis in given.items() if "." not in key}
        config = composer.base | firsts | cells[0].config
        words = [str(override) for override in overrides]
        out = hydra_settings.stated_folder(hydra_node, config, swept, words, multirun)
        settings = replace(settings, out=out)
    elif "out" in typed and any(text.lstrip("+").startswith(FOLDER_KEYS) for text in for_hydra):
        raise ConfigError("Name the folder once: with out=, hydra.sweep.dir= or hydra.run.dir=.")
    return Plan(settings, cells, datasets, swept, cache, composer.master, multirun, arguments)


def _only_value(override: Override) -> object:
    if len(override.values) > 1:
        raise ConfigError(
            f"{override.key} takes one value for the whole sweep; it cannot be swept."
        )
    return override.values[0]


def _experiment_choice(typed: dict[str, Override], options: Options) -> list[str]:
    name = _only_value(typed.pop("experiment")) if "experiment" in typed else None
    if name is None:
        return []
    if b"@package" not in options.file("experiment", str(name)).read_bytes():
        raise ConfigError(f'conf/experiment/{name}.yaml must start with "# @package _global_".')
    return [f"experiment='{name}'"]


def _run_settings(base: Json, typed: dict[str, Override]) -> RunSettings:
    given = {key: _only_value(typed.pop(key)) for key in RUN_KEYS if key in typed}
    from_files = hydra_api.resolve({key: base[key] for key in RUN_KEYS})
    return RunSettings.from_config(from_files | given)


def _metric_names(base: Json, typed: dict[str, Override]) -> list[str]:
    """Metrics add columns, not cells, so `metric=a,b` is `metric=[a,b]`."""
    values = typed.pop("metric").values if "metric" in typed else (base["metric"],)
    lists = (value if isinstance(value, list) else [value] for value in values if value)
    return list(dict.fromkeys(str(name) for names in lists for name in names))


def _tidied(typed: dict[str, Override]) -> dict[str, Override]:
    """Return the overrides with each option's name as text."""
    tidied = dict(typed)
    for key in (group for group in GROUPS if group in typed):
        values = typed[key].values
        names = (value if isinstance(value, Path) else str(value) for value in values)
        tidied[key] = Override(key, tuple(names))
    return tidied
