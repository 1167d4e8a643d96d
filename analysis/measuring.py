"""Timing a whole Python process, and the peak memory of it and its children."""

import compileall
import functools
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

import gridrun

SAMPLE_SECONDS = 0.2


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_bytes: int
    finished: bool


@functools.cache
def compile_gridrun() -> None:
    """Give a checkout the bytecode that pip gave the peers, even where Python writes none."""
    compileall.compile_dir(Path(gridrun.__file__).parent, quiet=1)


def best_seconds(work) -> float:
    """The best of several runs in this process. The first pays for imports and fresh memory."""
    times = []
    while len(times) < 20 and (sum(times) < 0.1 or (len(times) < 2 and sum(times) < 5)):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def tree_memory(process: psutil.Process) -> int:
    """Proportional set sizes count once the pages that forked workers share."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                memory = member.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
    return total


def measure(
    arguments: list,
    log: Path,
    limit: float = float("inf"),
    memory: bool = True,
    **environment: str,
) -> Measure:
    """Run Python in the log's folder. Sampling `memory` costs a short run some of its speed."""
    compile_gridrun()
    command, peak = [sys.executable, *map(str, arguments)], 0
    started = time.perf_counter()
    with log.open("wb") as stream:
        process = subprocess.Popen(
            command, stdout=stream, stderr=stream, cwd=log.parent, env=os.environ | environment
        )
    try:
        watched, sampled = psutil.Process(process.pid), started
        while process.poll() is None and (now := time.perf_counter()) - started < limit:
            if memory and now - sampled > SAMPLE_SECONDS:
                peak, sampled = max(peak, tree_memory(watched)), now
            time.sleep(0.002)
        seconds, status = time.perf_counter() - started, process.poll()
    finally:
        if process.poll() is None:
            process.terminate()
            process.wait()
    if status:
        raise SystemExit(f"{' '.join(command)} failed:\n{log.read_text(errors='replace')[-2000:]}")
    return Measure(seconds, peak, finished=status == 0)
