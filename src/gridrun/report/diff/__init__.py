"""What differs between two sweeps, beyond a tolerance. Timings never count."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from gridrun.core.plain import Scalar
from gridrun.core.study import study_kinds
from gridrun.report.diff.causes import causes
from gridrun.report.table import ReportTable, headed
from gridrun.store.files import csv_value, read_csv
from gridrun.store.folder import Record, SweepFolder
from gridrun.store.ranking import best_first, metrics_of, winners

Changes = list[list[Scalar]]
Pair = tuple[Record, Record]
# The adjusted Rand index between two runs of a cell, or None where a folder lacks the labels.
Agreement = Callable[[Record, Record], float | None]

# These only rearrange results.csv, which is compared cell by cell.
FROM_RESULTS = ("table1.csv", "ranking.csv", "unfinished.csv")
_ABSENT = "(absent)"


@dataclass(frozen=True)
class Tolerance:
    """Two numbers are equal if they differ by no more than `atol` plus `rtol` of the larger."""

    rtol: float = 1e-6
    atol: float = 1e-9

    def same(self, first: Scalar, second: Scalar) -> bool:
        """Compare numbers within the tolerance, and all else exactly."""
        if isinstance(first, int | float) and isinstance(second, int | float):
            return abs(first - second) <= self.atol + self.rtol * max(abs(first), abs(second))
        return first == second


@dataclass(frozen=True)
class Difference:
    differs: bool
    summary: str
    tables: list[ReportTable]


def compare(a: SweepFolder, b: SweepFolder, tolerance: Tolerance, agree: Agreement) -> Difference:
    for cell in (*a.cells, *b.cells):
        cell.check()
    # A sweep of an edited copy of a file is still the same sweep.
    one_dataset = len(a.datasets) == len(b.datasets) == 1
    in_a, in_b = ({_identity(c, one_dataset): c for c in folder.cells} for folder in (a, b))
    pairs = [(cell, in_b[key]) for key, cell in in_a.items() if key in in_b]
    added: Changes = [[cell.name] for key, cell in in_b.items() if key not in in_a]
    removed: Changes = [[cell.name] for key, cell in in_a.items() if key not in in_b]
    changed = [row for pair in pairs for row in _changed_results(pair, tolerance)]
    agreements = [(one.name, ari) for one, other in pairs if (ari := agree(one, other)) is not None]
    relabelled: Changes = [[name, ari] for name, ari in agreements if not tolerance.same(ari, 1.0)]
    coefficients = [row for pair in pairs for row in _changed_coefficients(pair, tolerance)]
    files = list(_changed_tables(a, b, pairs, tolerance, whole=not (added or removed)))
    differs = any((added, removed, changed, relabelled, coefficients, files))
    cause_title = "Likely causes" if differs else "Other inputs, with the same results"
    new_winners = _changed_winners(a, b, pairs) if differs else []
    sections = [
        (cause_title, ("Kind", "What", "A", "B"), causes(a, b, pairs)),
        ("Cells added", ("Cell",), added),
        ("Cells removed", ("Cell",), removed),
        ("Changed winners", ("Best by", "A", "B"), new_winners),
        ("Changed results", ("Cell", "Figure", "A", "B"), changed),
        ("Changed labels", ("Cell", "Adjusted Rand index"), relabelled),
        ("Changed coefficients", ("Cell", "Term", "A", "B"), coefficients),
        ("Other changed tables", ("Table", "Changes", "First at", "A", "B"), files),
    ]
    tables = [
        ReportTable("diff", title, headed(*labels, format=".8g"), rows)
        for title, labels, rows in sections
        if rows
    ]
    summary = (
        f"{'The sweeps differ' if differs else 'No difference'} "
        f"(rtol {tolerance.rtol:g}, atol {tolerance.atol:g}). Cells: {len(pairs)} in both, "
        f"{len({row[0] for row in (*changed, *coefficients, *relabelled)})} changed, "
        f"{len(added)} added, {len(removed)} removed."
    )
    if agreements:
        summary += f" Labels agree in {len(agreements) - len(relabelled)} of {len(agreements)}."
    return Difference(differs, summary, tables)


def _identity(cell: Record, one_dataset: bool) -> frozenset[tuple[str, Scalar]]:
    axes = {**cell.axes, "dataset": None} if one_dataset else cell.axes
    return frozenset((axis, value) for axis, value in axes.items() if value is not None)


def _unequal(
    before: Mapping[str, Scalar], after: Mapping[str, Scalar], tolerance: Tolerance
) -> Changes:
    return [
        [key, before.get(key, _ABSENT), after.get(key, _ABSENT)]
        for key in {**before, **after}
        if not tolerance.same(before.get(key), after.get(key))
    ]


def _changed_results(pair: Pair, tolerance: Tolerance) -> Changes:
    before, after = pair
    if (before.status, before.reason) != (after.status, after.reason):
        return [[before.name, "status", *(f"{c.status}: {c.reason}".strip(": ") for c in pair)]]
    return [[before.name, *row] for row in _unequal(_figures(before), _figures(after), tolerance)]


def _figures(cell: Record) -> dict[str, Scalar]:
    return {
        f"{row.get('sample') or ''} {column}".strip(): value
        for row in cell.rows
        for column, value in row.items()
        if column != "sample"
    }


def _changed_coefficients(pair: Pair, tolerance: Tolerance) -> Changes:
    if not all((cell.path / "coefficients.csv").is_file() for cell in pair):
        return []
    before, after = map(_coefficients, pair)
    return [[pair[0].name, *row] for row in _unequal(before, after, tolerance)]


def _coefficients(cell: Record) -> dict[str, Scalar]:
    names = ("feature", "group", "coefficient")
    columns = [cell.column("coefficients.csv", name) or [] for name in names]
    return {
        f"{feature}: {group}".removesuffix(": "): csv_value(value)
        for feature, group, value in zip(*columns, strict=True)
    }


def _changed_winners(a: SweepFolder, b: SweepFolder, pairs: list[Pair]) -> Changes:
    """Compare who wins across each task's cells, and in each space by each index."""
    in_a = {after.name: before for before, after in pairs}
    before, after = _winners(a, {}), _winners(b, in_a)
    return [
        [contest, "; ".join(before[contest]), "; ".join(after[contest])]
        for contest in before
        if before[contest] != after.get(contest, before[contest])
    ]


def _winners(folder: SweepFolder, known_as: Mapping[str, Record]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for kind in study_kinds().values():
        if not (cells := folder.finished(kind.name)):
            continue
        best = best_first(cells)[0]
        found[f"{kind.ranked_by.name}, of all cells"] = [known_as.get(best.name, best).name]
        for cell in (
            known_as.get(own.name, own) for own in cells if own.is_recommended and kind.ranker
        ):
            found[f"recommended for {cell.dataset}"] = [cell.name]
        for metric in metrics_of(cells) if kind.compares_within_space else ():
            for cell in (known_as.get(first.name, first) for first in winners(cells, metric)):
                found.setdefault(f"{metric.name} in {cell.space}", []).append(cell.name)
    return found


def _changed_tables(
    a: SweepFolder, b: SweepFolder, pairs: list[Pair], tolerance: Tolerance, whole: bool
) -> Iterator[list[Scalar]]:
    """Compare each cell's tables, and the whole sweep's unless other cells went into them."""
    places = [(before.name, after.name) for before, after in pairs]
    renamed = any(before != after for before, after in places)
    in_a, in_b = _table_files(a), _table_files(b)
    for before, after in [("", ""), *places] if whole and not renamed else places:
        first, second = in_a.get(before, {}), in_b.get(after, {})
        # Which cells are described depends on what was asked for.
        for name in {**first, **second} if first and second else ():
            label = f"{before}/{name}".lstrip("/")
            if name not in first or name not in second:
                present = ("" if name in files else _ABSENT for files in (first, second))
                yield [label, None, None, *present]
            elif changes := _unequal(_entries(first[name]), _entries(second[name]), tolerance):
                yield [label, len(changes), *changes[0]]


def _table_files(folder: SweepFolder) -> dict[str, dict[str, Path]]:
    """Return the tables by name, under each cell's name. The whole sweep's are under ""."""
    files: dict[str, dict[str, Path]] = {}
    for file in folder.table_files():
        if file.name not in FROM_RESULTS:
            cell = file.relative_to(folder.path / "tables").parent.name
            files.setdefault(cell, {})[file.name] = file
    return files


def _entries(file: Path) -> dict[str, Scalar]:
    header, *lines = read_csv(file) or [[]]
    return {
        f"line {number}, {column}": csv_value(field)
        for number, line in enumerate(lines, 2)
        for column, field in zip(header, line, strict=False)
        if column not in ("best", "notes")
    }
