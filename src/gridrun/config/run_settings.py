"""The settings of a run, which change no result."""

from dataclasses import dataclass, fields
from pathlib import Path

from gridrun.core.plain import Json
from gridrun.core.validation import check_flag, check_positive, check_whole, require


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
            check_flag(key, config[key])
        if jobs not in (None, -1):
            check_whole("jobs", jobs)
        if timeout is not None:
            check_positive("timeout", timeout)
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
# Hydra's names for out=.
FOLDER_KEYS = ("hydra.sweep.dir", "hydra.run.dir")
