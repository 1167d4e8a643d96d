"""What a command can choose: the options of each config group, and the settings of a run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from gridrun.core.errors import (
    ConfigError,
    check_choice,
    check_flag,
    check_positive,
    check_whole,
    require,
    suggest,
)
from gridrun.core.plain import Json
from gridrun.core.step import BUILT_IN
from gridrun.core.words import LANGUAGES

GROUPS = ("dataset", "preprocessing", "selection", "algo", "sampling")
AXES = ("dataset", "preprocessing", "selection", "algo", "k", "sampling", "seed")
MOST_CELLS = 1_000_000


def check_grid_size(size: int) -> None:
    """Refuse a grid, or one axis of it, that is too large even to list."""
    if size > MOST_CELLS:
        raise ConfigError(f"The grid has {size:,} cells; the limit is {MOST_CELLS:,}.")


class Options:
    """Finds options without composing anything."""

    def __init__(self, config_dirs: Sequence[str | Path] = (), with_own: bool = True) -> None:
        given = [Path(folder).expanduser().resolve() for folder in config_dirs]
        for folder in given:
            if not folder.is_dir():
                raise ConfigError(f"The config folder {folder} does not exist (--config-dir).")
        own = [
            folder for folder in (*given, Path("conf").resolve()) if with_own and folder.is_dir()
        ]
        self.folders = [*(folder for folder in own if folder != BUILT_IN), BUILT_IN]

    def of(self, group: str) -> dict[str, Path]:
        """Return a group's files by option name."""
        files = {
            file.relative_to(folder / group).with_suffix("").as_posix(): file
            for folder in reversed(self.folders)
            for file in (folder / group).rglob("*.yaml")
        }
        return dict(sorted(files.items()))

    def file(self, group: str, name: str) -> Path:
        """Return an option's file, or say which options there are."""
        files = self.of(group)
        if name in files:
            return files[name]
        if any((folder / group / f"{name}.yml").is_file() for folder in self.folders):
            raise ConfigError(f"Rename conf/{group}/{name}.yml to {name}.yaml for it to be found.")
        or_path = ", or the path of a data file" if group == "dataset" else ""
        raise ConfigError(
            f'{group} has no option "{name}".{suggest(name, files)} '
            f"The options are {', '.join(files)}{or_path}."
        )

    def stays_in_group(self, group: str, name: str) -> bool:
        """Say whether an option can set nothing but its own group's keys."""
        text = self.file(group, name).read_bytes()
        return not re.search(rb"@package|^defaults\s*:", text, re.MULTILINE)


@dataclass(frozen=True)
class RunSettings:
    out: Path | None
    # None is every core.
    jobs: int | None
    cache: bool
    report: bool
    timeout: float | None
    dry_run: bool
    language: str

    @classmethod
    def from_config(cls, config: Json) -> "RunSettings":
        out, jobs, timeout = config["out"], config["jobs"], config["timeout"]
        for key in ("cache", "report", "dry_run"):
            check_flag(key, config[key])
        check_choice("language", config["language"], LANGUAGES)
        if jobs not in (None, -1):
            check_whole("jobs", jobs)
        if timeout is not None:
            check_positive("timeout", timeout)
        require(out != "", "out", out, "a folder")
        folder = None if out is None else Path(str(out)).expanduser()
        read: Json = {"out": folder, "jobs": None if jobs == -1 else jobs}
        return cls(**config | read)


RUN_KEYS = tuple(field.name for field in fields(RunSettings))
# Hydra's names for out=.
FOLDER_KEYS = ("hydra.sweep.dir", "hydra.run.dir")
