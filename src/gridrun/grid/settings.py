"""The settings of a run, which change no result."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from gridrun.cell import Json
from gridrun.errors import ConfigError


@dataclass(frozen=True)
class RunSettings:
    """Where and how a grid is run."""

    out: Path | None
    # None is every core.
    jobs: int | None
    cache: bool
    report: bool
    timeout: float | None
    dry_run: bool

    @classmethod
    def from_config(cls, config: Json) -> "RunSettings":
        """Check and read the settings."""
        out, jobs, timeout = config["out"], config["jobs"], config["timeout"]
        for key in ("cache", "report", "dry_run"):
            require(isinstance(config[key], bool), key, config[key], "true or false")
        require(jobs in (None, -1) or is_whole(jobs, 1), "jobs", jobs, "a whole number from 1")
        is_time = type(timeout) in (int, float) and timeout > 0
        require(timeout is None or is_time, "timeout", timeout, "a number of seconds over 0")
        require(out != "", "out", out, "a folder")
        return cls(
            out=None if out is None else Path(str(out)).expanduser(),
            jobs=None if jobs == -1 else jobs,
            cache=config["cache"],
            report=config["report"],
            timeout=timeout,
            dry_run=config["dry_run"],
        )


RUN_KEYS = tuple(field.name for field in fields(RunSettings))


def is_whole(value: Any, lowest: int) -> bool:
    """Say whether a value is an integer, and no boolean, from `lowest` up."""
    return type(value) is int and value >= lowest


def require(holds: bool, key: str, value: Any, expected: str) -> None:
    """Raise unless a value is what its key expects."""
    if not holds:
        raise ConfigError(f'{key} must be {expected}, not "{value}".')
