"""Tables about the data: the rows left after each step, and how each column was typed."""

from collections.abc import Iterator
from itertools import pairwise

from gridrun.core.cell import Json, Scalar
from gridrun.report.table import Heading, ReportTable
from gridrun.store.folder import SweepFolder

# Past this share of the rows, what cleaning drops can change what a study is about.
NOTABLE_LOSS = 0.2
_NAMES_SHOWN = 12


def data_tables(folder: SweepFolder) -> list[ReportTable]:
    """Return the tables of rows and of columns, for all the sweep's datasets together."""
    if not folder.datasets:
        return []
    return [_kinds(folder), _rows(folder), _columns(folder)]


def data_warnings(folder: SweepFolder) -> list[str]:
    """Return what a reader must not miss about the data."""
    warnings = []
    for key, summary in folder.datasets.items():
        warnings += summary["warnings"]
        for _, steps in _routes(folder, key):
            counts = [step for step in steps if step["step"] != "read"]
            counts = counts if counts and counts[0]["step"] == "not empty" else steps
            first, last = counts[0]["rows"], counts[-1]["rows"]
            if first - last > NOTABLE_LOSS * first:
                _, worst = max(pairwise(counts), key=lambda pair: pair[0]["rows"] - pair[1]["rows"])
                warnings.append(
                    f"Cleaning drops {1 - last / first:.0%} of the rows of {summary['name']}: "
                    f'{last:,} of {first:,} are left. Most go at the step "{worst["step"]}". '
                    "The results describe only the rows that are left."
                )
    return list(dict.fromkeys(warnings))


def _routes(folder: SweepFolder, key: str) -> Iterator[tuple[str, list[Json]]]:
    """Yield each task's steps, from the file to the rows that its cells use."""
    loaded = folder.datasets[key]["steps"]
    # Cells that share a dataset and a task drop the same rows, so one of them speaks for all.
    cells = {
        cell.task: cell
        for cell in reversed(folder.cells)
        if cell.dataset == key and cell.status == "ok"
    }
    for task, cell in sorted(cells.items()):
        yield task if len(cells) > 1 else "", [*loaded, *cell.details.get("steps", [])]
    if not cells:
        yield "", loaded


def _table(
    folder: SweepFolder,
    name: str,
    title: str,
    headings: list[Heading],
    rows: dict[str, list[list[Scalar]]],
    notes: list[str],
    headline: bool = False,
) -> ReportTable:
    """Stack the datasets' rows, and name the dataset where there are several."""
    if len(rows) == 1:
        [(key, only)] = rows.items()
        title = f"{title}: {folder.datasets[key]['name']}"
        return ReportTable(name, title, headings, only, notes, headline=headline)
    lines: list[list[Scalar]] = [[key, *line] for key, each in rows.items() for line in each]
    return ReportTable(
        name, title, [Heading("dataset"), *headings], lines, notes, 2, None, headline
    )


def _rows(folder: SweepFolder) -> ReportTable:
    rows: dict[str, list[list[Scalar]]] = {}
    for key, summary in folder.datasets.items():
        loaded = len(summary["steps"])
        rows[key] = _counted(summary["steps"], "")
        for task, steps in _routes(folder, key):
            rows[key] += _counted(steps, f"{task}: " if task else "")[loaded:]
        if summary.get("external"):
            rows[key] += _counted(summary["external"]["steps"], "external: ")
    headings = [
        Heading("step"),
        Heading("rows left"),
        Heading("dropped"),
        Heading("share left", ".1%"),
    ]
    return _table(folder, "data_rows", "Rows left after each step", headings, rows, [], True)


def _counted(steps: list[Json], prefix: str) -> list[list[Scalar]]:
    return [
        [
            prefix + step["step"],
            step["rows"],
            before["rows"] - step["rows"],
            step["rows"] / steps[0]["rows"],
        ]
        for before, step in pairwise([steps[0], *steps])
    ]


def _kinds(folder: SweepFolder) -> ReportTable:
    """Group the columns by what was done with them, which fits a screen where a list would not."""
    rows: dict[str, list[list[Scalar]]] = {}
    for key, summary in folder.datasets.items():
        groups: dict[str, list[str]] = {}
        for column in sorted(summary["columns"], key=lambda column: column["role"] != "feature"):
            use = "id" if column["role"] == "id" else f"{column['role']}, {column['kind']}"
            groups.setdefault(use, []).append(column["name"])
        ids = groups.pop("id", [])
        for column in summary["left_out"]:
            groups.setdefault(f"left out: {column['why']}", []).append(column["name"])
        if others := [name for name in ids if name not in groups.get("left out: id", [])]:
            groups["id"] = others
        rows[key] = [[use, len(names), _some(names)] for use, names in groups.items()]
    notes = [note for summary in folder.datasets.values() for note in summary["notes"]]
    headings = [Heading("taken as"), Heading("columns"), Heading("names")]
    title = "How the columns were taken"
    return _table(folder, "data_kinds", title, headings, rows, list(dict.fromkeys(notes)), True)


def _some(names: list[str]) -> str:
    shown = ", ".join(name if len(name) <= 40 else name[:39] + "…" for name in names[:_NAMES_SHOWN])
    return shown + (f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else "")


def _columns(folder: SweepFolder) -> ReportTable:
    rows: dict[str, list[list[Scalar]]] = {}
    for key, summary in folder.datasets.items():
        used = {column["name"] for column in summary["columns"]}
        rows[key] = [
            [
                each["name"],
                each["role"],
                _kind(each),
                each["levels"],
                each["gaps"],
                each["question"],
            ]
            for each in summary["columns"]
        ]
        rows[key] += [
            [each["name"], f"left out: {each['why']}", None, None, None, None]
            for each in summary["left_out"]
            if each["name"] not in used
        ]
    headings = [Heading(label) for label in ("column", "use", "kind", "levels", "gaps", "question")]
    return _table(folder, "data_columns", "Columns", headings, rows, [])


def _kind(column: Json) -> str | None:
    if column["role"] == "id":
        return None
    order = f": {' < '.join(column['order'])}" if column["order"] else ""
    return f"{column['kind']}{', reversed' if column['reversed'] else ''}{order}"
