"""From charts to their files' bytes, drawing only those that the cache lacks."""

import os
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from gridrun.core.system.processes import Child, can_fork
from gridrun.report.figures.chart import Chart
from gridrun.store.cache import Cache, digest, file_digest

# A figure's bytes, by format.
Files = dict[str, bytes]
Formats = Sequence[str]
# Further forks would cost more than they save.
MOST_JOBS = 6

# matplotlib keeps its style in globals, so threads must take turns.
_turn = threading.Lock()


def figure_files(
    charts: list[Chart], formats: Formats, cache: Cache, library: str | None, jobs: int | None
) -> list[Files]:
    """Return each chart's files. `library` is matplotlib's version, which is slow to import."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    code = [file_digest(file) for file in sources]
    keys = [
        digest(["figure", code, library, formats, vars(chart) | {"draw": chart.draw.__name__}])
        for chart in charts
    ]
    files = {key: kept for key in keys if (kept := cache.get(key))}
    missing = {key: chart for key, chart in zip(keys, charts, strict=True) if key not in files}
    if missing:
        for key, drawn in zip(missing, _draw(list(missing.values()), formats, jobs), strict=True):
            cache.put(key, drawn)
            files[key] = drawn
    return [files[key] for key in keys]


def _draw(charts: Sequence[Chart], formats: Formats, jobs: int | None) -> list[Files]:
    """Draw here and in forks. A new process would spend longer on importing than it saves."""
    from gridrun.report.figures.sheet import draw_charts

    count = min(jobs or os.cpu_count() or 1, MOST_JOBS, len(charts)) if can_fork() else 1
    own, *others = shares = _shares(charts, count)
    with _turn, ExitStack() as stack:
        children = [stack.enter_context(Child(fork=True)) for _ in others]
        for child, share in zip(children, others, strict=True):
            child.start(draw_charts, [charts[at] for at in share], formats)
        drawn = draw_charts([charts[at] for at in own], formats)
        for child in children:
            drawn += child.result("drawing")
    by_position = dict(zip((at for share in shares for at in share), drawn, strict=True))
    return [by_position[at] for at in range(len(charts))]


def _shares(charts: Sequence[Chart], count: int) -> list[list[int]]:
    """Deal out the charts' positions, costliest first, each to the share with least to do."""
    shares: list[list[int]] = [[] for _ in range(count)]
    for at in sorted(range(len(charts)), key=lambda at: -charts[at].cost):
        min(shares, key=lambda share: sum(charts[own].cost for own in share)).append(at)
    return shares
