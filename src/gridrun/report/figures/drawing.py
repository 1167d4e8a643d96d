"""From charts to their files' bytes, drawing only those that the cache lacks."""

from collections.abc import Sequence
from pathlib import Path

from gridrun.report.figures.chart import Chart
from gridrun.store.cache import Cache, digest, file_digest

# A figure's bytes, by format.
Files = dict[str, bytes]


def figure_files(
    charts: Sequence[Chart], formats: Sequence[str], cache: Cache, library: str, jobs: int | None
) -> list[Files]:
    """Return each chart's files. `library` is matplotlib's version, which is slow to import."""
    here = Path(__file__).parent
    code = [file_digest(file) for file in [*sorted(here.glob("*.py")), here.parent / "render.py"]]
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
    from gridrun.report.figures.sheet import draw_chart

    return [draw_chart(chart, formats) for chart in charts]
