"""From charts to their files' bytes, drawing only those that the cache lacks."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from gridrun.processes import FORKS, Call
from gridrun.report.figures.chart import Chart
from gridrun.store.cache import Cache, digest, file_digest

# A figure's bytes, by format.
Files = dict[str, bytes]
# Further forks would cost more than they save.
MOST_JOBS = 6


def figure_files(
    charts: Sequence[Chart],
    formats: Sequence[str],
    cache: Cache,
    library: str | None,
    jobs: int | None,
) -> list[Files]:
    """Return each chart's files. `library` is matplotlib's version, which is slow to import."""
    here = Path(__file__).parent
    sources = sorted([*here.glob("*.py"), *here.parent.glob("render*.py")])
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


def _draw(charts: Sequence[Chart], formats: Sequence[str], jobs: int | None) -> list[Files]:
    """Draw here and in forks, which have matplotlib already."""
    from gridrun.report.figures.sheet import draw_chart

    def draw_each(share: Sequence[int]) -> dict[int, Files]:
        return {at: draw_chart(charts[at], formats) for at in share}

    count = min(jobs or os.cpu_count() or 1, MOST_JOBS, len(charts)) if FORKS else 1
    own, *others = _shares(charts, count)
    with ExitStack() as stack:
        calls = [stack.enter_context(Call("drawing", draw_each, share)) for share in others]
        files = draw_each(own)
        for call in calls:
            files |= call.result()
    return [files[at] for at in range(len(charts))]


def _shares(charts: Sequence[Chart], count: int) -> list[list[int]]:
    """Deal out the charts' positions, costliest first, each to the share with least to do."""
    shares: list[list[int]] = [[] for _ in range(count)]
    for at in sorted(range(len(charts)), key=lambda at: -charts[at].cost):
        min(shares, key=lambda share: sum(charts[own].cost for own in share)).append(at)
    return shares
