"""How much memory may be used, and the check made before any large allocation."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from gridrun.core.errors import DataError

OWN_GROUPS = Path("/proc/self/cgroup")
GROUPS_ROOT = Path("/sys/fs/cgroup")
# Asking what is free takes longer than work on so few bytes.
_NEGLIGIBLE = 2**22
# By the controller that Linux names for each version of its control groups: the files of a
# group's limit and use, and the part of that use which is only a cache of files.
_GROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def in_words(size: float) -> str:
    """Return a number of bytes as people write it.

    >>> in_words(21e9), in_words(3.4e6)
    ('21.0 GB', '3 MB')
    """
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def require_memory(size: float, purpose: str, way_out: str) -> None:
    """Refuse work that needs more memory than this process may take."""
    # The free amount stays out of the message, which must not differ between runs.
    if size > _NEGLIGIBLE and size > min(shared_free_memory(), _under_own_limits()):
        raise DataError(f"{purpose} needs {in_words(size)} of memory, more than is free. {way_out}")


def shared_free_memory() -> float:
    """Return the bytes that this process and its children may still take between them.

    psutil knows only of the machine, and not of a container's or a SLURM job's share of it.
    """
    return min(psutil.virtual_memory().available, _under_slurm_limit(), *_under_group_limits())


def _under_own_limits() -> float:
    """Return what `ulimit -v` and `ulimit -d` leave, which only Linux enforces."""
    if sys.platform != "linux":
        return math.inf
    process = psutil.Process()
    used = process.memory_info()
    sizes = ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data))
    limits = ((process.rlimit(kind)[0], size) for kind, size in sizes)
    return min((limit - size for limit, size in limits if limit > 0), default=math.inf)


def _under_slurm_limit() -> float:
    def stated(name: str) -> int:
        text = os.environ.get(f"SLURM_{name}", "")
        return int(text) if text.isdigit() else 0

    megabytes = stated("MEM_PER_NODE") or stated("MEM_PER_CPU") * stated("CPUS_ON_NODE")
    return megabytes * 2**20 - psutil.Process().memory_info().rss if megabytes else math.inf


def _under_group_limits() -> Iterator[float]:
    """Yield what is left in this process's control group, and in each one above it."""
    with suppress(OSError):
        for line in OWN_GROUPS.read_text().splitlines():
            _, controller, group = line.split(":", 2)
            if controller in _GROUP_FILES:
                own = Path(group.lstrip("/"))
                for folder in (own, *own.parents):
                    yield _left_in(GROUPS_ROOT / controller / folder, *_GROUP_FILES[controller])


def _left_in(group: Path, limit_file: str, use_file: str, cache_key: str) -> float:
    try:
        limit = int((group / limit_file).read_text())
        statistics = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        return limit - int((group / use_file).read_text()) + int(statistics.get(cache_key, 0))
    except (OSError, ValueError):
        # A group with no limit has no such file, or has "max" in it.
        return math.inf
