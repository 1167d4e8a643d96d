"""Which cells are best, by the only comparisons that are fair."""

import pkgutil
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gridrun.core.plain import grouped
from gridrun.core.result import DetailsT
from gridrun.core.study import Metric, study_kind
from gridrun.store.folder import CellRecord, Record, Records

# A sweep this small has every cell described.
FEW_CELLS = 8
# Means that differ by less than this share are equal.
_TIE = 1e-9

# The cells that differ only in their seed, and a figure's mean and sd over them.
Seeds = Sequence[CellRecord[DetailsT]]
Spread = tuple[float, float | None]


def over_seeds(cells: Iterable[CellRecord[DetailsT]]) -> list[list[CellRecord[DetailsT]]]:
    """Group the cells that differ only in their seed."""
    return grouped(cells, lambda cell: tuple({**cell.axes, "seed": None}.items()))


def mean_and_sd(figures: Iterable[float | None]) -> Spread | None:
    if not (values := [value for value in figures if value is not None]):
        return None
    mean = sum(values) / len(values)
    squares = sum((value - mean) ** 2 for value in values)
    return mean, (squares / (len(values) - 1)) ** 0.5 if len(values) > 1 else None


def mean_of(seeds: Seeds[Any], column: str, sample: str | None = None) -> Spread | None:
    """Summarise a column of the results over a setting's seeds."""
    return mean_and_sd(cell.value(column, sample) for cell in seeds)


def mean_score(seeds: Seeds[Any], sample: str | None = None) -> Spread | None:
    """Summarise the figure that ranks a setting: one measure, on the same rows, for every cell."""
    metric = study_kind(seeds[0].task).ranked_by
    return mean_of(seeds, metric.name, sample or seeds[0].ranked_sample)


def leaves_out_rows(cell: Record) -> bool:
    """Figures without the noise rows are flattering, so such a cell is never marked as best."""
    return any(row.get("noise") for row in cell.rows)


def standing(seeds: Seeds[Any]) -> tuple[bool, bool, float]:
    """Return the key that puts the best setting first. Ties keep the grid's order."""
    found, sign = mean_score(seeds), study_kind(seeds[0].task).ranked_by.sign
    return found is None, any(map(leaves_out_rows, seeds)), -sign * found[0] if found else 0.0


def ranked_settings(cells: Iterable[CellRecord[DetailsT]]) -> list[list[CellRecord[DetailsT]]]:
    """Return each setting's seeds, dataset by dataset, with each dataset's best first."""
    return [seeds for ranked, _ in _contests(cells) for seeds in ranked]


def recommended(cells: Records) -> list[Record]:
    """Return the first seed of the best setting, for each kind of study and each dataset."""
    return [ranked[0][0] for ranked, has_winner in _contests(cells) if has_winner]


def _contests(cells: Iterable[Record]) -> Iterator[tuple[list[list[Any]], bool]]:
    by_score = sorted(over_seeds(cells), key=standing)
    for rivals in grouped(by_score, lambda seeds: (seeds[0].task, seeds[0].dataset)):
        ranker = study_kind(rivals[0][0].task).ranker
        yield pkgutil.resolve_name(ranker)(rivals) if ranker else (rivals, True)


def best_first(cells: Iterable[CellRecord[DetailsT]]) -> list[CellRecord[DetailsT]]:
    """Order cells by their own figures, whatever their seeds."""
    return sorted(cells, key=lambda cell: standing([cell]))


def metrics_of(cells: Records) -> list[Metric]:
    """Return the metrics that judge some cells: their study's, and the user's own."""
    nodes = {name: node for cell in cells for name, node in cell.config.get("metrics", {}).items()}
    facts = {name: node.get("gridrun") or {} for name, node in nodes.items()}
    own = [
        Metric(name, said.get("label", name), said.get("better", "higher"), ".4g")
        for name, said in facts.items()
    ]
    return [*(metric for metric in study_kind(cells[0].task).metrics if metric.better), *own]


def winners(cells: Records, metric: Metric) -> list[Record]:
    """Return the first seed of each best setting by a metric, where it has rivals to beat."""
    by_space, best = study_kind(cells[0].task).compares_within_space, []
    for rivals in grouped(cells, lambda cell: cell.space if by_space else cell.dataset):
        means = [
            (metric.sign * found[0], seeds[0])
            for seeds in over_seeds(rivals)
            if (found := mean_of(seeds, metric.name, seeds[0].ranked_sample))
            and not any(map(leaves_out_rows, seeds))
        ]
        if len(means) > 1 and metric.sign:
            top = max(mean for mean, _ in means)
            best += [first for mean, first in means if mean >= top - _TIE * abs(top)]
    return best
