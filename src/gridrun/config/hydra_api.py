"""Every call into Hydra, so that a change of its version is a change of this module."""

import copy
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, cast

import hydra
from hydra._internal.callbacks import Callbacks
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import QuotedString, RangeSweep
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus, configure_log, setup_globals
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from gridrun.config.options import Options, check_grid_size
from gridrun.core.errors import ConfigError, GridrunError
from gridrun.core.plain import Json, map_texts
from gridrun.core.step import BUILT_IN

VERSION_BASE = "1.3"
# Not "config", which a conf/config.yaml of the user's other project would shadow.
PRIMARY = "gridrun_primary"
HydraConfig = DictConfig

# Hydra keeps its state in globals, so threads must take turns.
_turn = threading.RLock()


class _UserFolders(SearchPathPlugin):
    """Puts the user's folders first, or a file named like a built-in one would be ignored."""

    folders: ClassVar[Sequence[Path]] = ()

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in reversed(self.folders):
            search_path.prepend("user", f"file://{folder}")


@contextmanager
def _our_search_path(options: Options) -> Iterator[None]:
    Plugins.instance().register(_UserFolders)
    ConfigStore.instance().store(PRIMARY, OmegaConf.load(BUILT_IN / "config.yaml"))
    # A notebook may be using Hydra for something else.
    theirs, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    _UserFolders.folders = options.folders[:-1]
    try:
        yield
    finally:
        _UserFolders.folders = ()
        GlobalHydra.instance().hydra = theirs


@contextmanager
def composing(options: Options) -> Iterator[None]:
    """Make `compose` and `sweep_values` available."""
    with (
        _turn,
        _our_search_path(options),
        hydra.initialize_config_dir(str(BUILT_IN), version_base=VERSION_BASE),
    ):
        yield


def compose(overrides: Sequence[str]) -> DictConfig:
    """Compose the config, with its `hydra` node."""
    try:
        return hydra.compose(PRIMARY, list(overrides), return_hydra_config=True)
    except (YAMLError, UnicodeDecodeError) as error:
        raise ConfigError(f"A file under conf/ is not valid YAML in UTF-8: {error}") from None
    except (HydraException, OSError, ValueError) as error:
        message = str(error).partition("Config search path")[0].strip()
        raise ConfigError(f"{message} {error.__cause__ or ''}".strip()) from None


def unresolved(config: DictConfig) -> Json:
    """Return a composed config as plain data, with its interpolations and without `hydra`."""
    ours = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return cast(Json, OmegaConf.to_container(ours))


def own_config(config: DictConfig) -> Json:
    """Return a composed config's `hydra` node as plain data."""
    return cast(Json, OmegaConf.to_container(config.hydra, enum_to_str=True))


def chosen_options(config: DictConfig) -> dict[str, str]:
    return dict(config.hydra.runtime.choices)


def resolve(config: Json) -> Json:
    """Resolve the interpolations in plain data."""
    with _resolving():
        node = OmegaConf.create(config)
        return cast(Json, OmegaConf.to_container(node, resolve=True, throw_on_missing=True))


def resolve_key(config: Json, key: str) -> Any:
    """Resolve one dotted key of plain data. It may use Hydra's `${now:...}`."""
    setup_globals()
    with _resolving():
        return OmegaConf.select(OmegaConf.create(config), key, throw_on_missing=True)


@contextmanager
def _resolving() -> Iterator[None]:
    try:
        yield
    except OmegaConfBaseException as error:
        raise ConfigError(f"{error.full_key}: {str(error).splitlines()[0]}") from None


def sweep_values(key: str, text: str) -> list[Any] | None:
    """Return the values that `text` stands for in Hydra's grammar, or None if it is outside it."""
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    try:
        override = parser.parse_overrides([f"{key}={text}"])[0]
        if not override.is_sweep_override():
            return [override.value()]
        span: Any = override.value()
        if isinstance(override.value(), RangeSweep) and span.step:
            check_grid_size(int((span.stop - span.start) / span.step))
        return [_unquoted(value) for value in override.sweep_iterator()]
    except HydraException:
        return None


def _unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


class _JobConfigs:
    """Stands in for the config loader: a job needs only its number, not a compose of its own."""

    def load_sweep_config(self, master_config: DictConfig, overrides: list[str]) -> DictConfig:
        config = copy.deepcopy(master_config)
        with open_dict(config):
            config.bundle = int(overrides[0].partition("=")[2])
        return config


class _NumberedJobs:
    def __init__(self, jobs: Sequence[Callable[[], None]]) -> None:
        self.jobs = jobs

    def __call__(self, config: DictConfig) -> GridrunError | None:
        try:
            self.jobs[config.bundle]()
        except GridrunError as error:
            # Raised, it would get a line of Hydra's before it.
            return error
        return None


def is_local(config: DictConfig) -> bool:
    """Say whether the launcher is joblib's."""
    return "n_jobs" in config.hydra.launcher


def launch(config: DictConfig, jobs: Sequence[Callable[[], None]], logs: Path) -> None:
    """Have the configured launcher call each job, and raise what a job raised."""
    config = OmegaConf.masked_copy(config, "hydra")
    config.hydra.sweep.update(dir=_literal(str(logs)), subdir=".")
    context = HydraContext(cast(Any, _JobConfigs()), cast(Any, Callback()))
    launcher = Plugins.instance().instantiate_launcher(context, _NumberedJobs(jobs), config)
    for returned in launcher.launch([[f"+bundle={number}"] for number in range(len(jobs))], 0):
        if error := returned.return_value:
            raise error


def build_callbacks(config: DictConfig) -> Any | None:
    """Set up Hydra's logging, and return the configured callbacks if there are any."""
    configure_log(config.hydra.hydra_logging, config.hydra.verbose)
    try:
        return Callbacks(config) if config.hydra.callbacks else None
    except (HydraException, OmegaConfBaseException) as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise ConfigError(f"hydra.callbacks cannot be built: {cause}") from None


def config_for_callbacks(
    master: DictConfig, folder: Path, cell: Json | None = None, name: str = "", number: int = 0
) -> DictConfig:
    """Return the config of a sweep or of one of its cells, with the folders that it really has."""
    config = copy.deepcopy(master)
    subfolder = f"cells/{name}" if cell else "."
    with open_dict(config):
        for key, value in (cell or {}).items():
            config[key] = _literal(value)
        config.hydra.sweep.update(dir=_literal(str(folder)), subdir=subfolder)
        config.hydra.run.dir = config.hydra.sweep.dir
        config.hydra.runtime.output_dir = _literal(str(folder / subfolder))
        config.hydra.job.update(num=number, id=name)
        config.hydra.output_subdir = ".hydra"
    return config


def job_return(config: DictConfig, overrides: Sequence[str], value: object) -> JobReturn:
    """Return a cell's outcome as callbacks expect it. An exception as `value` is a failure."""
    status = JobStatus.FAILED if isinstance(value, Exception) else JobStatus.COMPLETED
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    folder, task = config.hydra.runtime.output_dir, config.hydra.job.name
    hydra_node = OmegaConf.masked_copy(config, "hydra")
    return JobReturn(overrides, own, hydra_node, folder, task, status, value)


def _literal(node: Any) -> Any:
    """Keep OmegaConf from taking any text of a resolved config for an interpolation."""
    return map_texts(node, lambda text: text.replace("${", r"\${"))


def answer_as_hydra(options: Options, arguments: Sequence[str]) -> None:
    """Let Hydra itself answer one of its flags, such as `--info` or tab completion."""
    if sys.version_info >= (3, 14):
        raise ConfigError("Hydra 1.3 cannot answer this flag on Python 3.14. Use Python 3.13.")
    sys.argv[1:] = arguments
    with _our_search_path(options):
        hydra.main(str(BUILT_IN), PRIMARY, VERSION_BASE)(lambda config: None)()
