"""One offline page that turns a person's answers into a logistic model's probability."""

from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise

from gridrun.core.cell import SMALLEST_GROUP, Json
from gridrun.core.errors import StorageError
from gridrun.store.folder import CellRecord, SweepFolder


def calculator_page(folder: SweepFolder, cell: CellRecord) -> str | None:
    """Return the page of a logistic model that was saved, or None for any other cell."""
    if cell.task != "classification" or cell.status != "ok":
        return None
    model = (cell.model or {}).get("model") or {}
    if not (parts := model.get("effects", {}).get("parts")):
        return None

    from jinja2 import Environment, StrictUndefined

    try:
        questions = [_question(part, cell.details["questions"]) for part in parts]
        averages = sum(part["average"] for part in parts)
        base = float(model["effects"]["intercept"] + model["shift"] + averages)
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise StorageError(f"The model of {cell.name} is damaged. Run the cell again.") from error
    source = files(__package__).joinpath("calculator.html.j2").read_text(encoding="utf-8")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(source).render(
        outcome=model["outcome"],
        prevalence=model["prevalence"],
        base=base,
        questions=questions,
        dataset=folder.datasets[cell.dataset],
        cell=cell.name,
        results={row["sample"]: row for row in cell.rows},
        separated=any(line["status"] == "separated" for line in cell.details["coefficients"]),
    )


def _question(part: Json, wordings: Json) -> Json:
    """A feature's control. An effect is in log odds, against the population's average."""
    effects = [effect - part["average"] for effect in part["effects"]]
    control = _number if part["levels"]["reading"] in ("values", "ranges") else _choice
    about = {"feature": part["feature"], "wording": wordings.get(part["feature"])}
    return about | control(part, effects)


def _choice(part: Json, effects: Sequence[float]) -> Json:
    names, rows, public = part["levels"]["names"], part["rows"], part["public"]
    *own, gap, unknown = effects
    shown = [level for level in range(len(names)) if public[level]]
    options = [(names[level], own[level]) for level in shown]
    # Rare answers all have one effect, so they can be offered without being named.
    rare = next((effect for effect, named in zip(own, public, strict=True) if not named), unknown)
    if rare != unknown:
        options += [("(another answer, rare in the data)", rare), ("(a new answer)", unknown)]
    elif part["levels"]["reading"] == "nominal":
        options.append(("(another answer)", unknown))
    commonest = max(range(len(shown)), key=lambda option: rows[shown[option]], default=0)
    return {"options": [*options, ("(no answer)", gap)], "start": commonest}


def _number(part: Json, effects: Sequence[float]) -> Json:
    levels, rows = part["levels"], part["rows"]
    own, gap = effects[:-2], effects[-2]
    # Only the cuts that change the group: the others would tell of rare values.
    changes = [cut for cut, (below, above) in enumerate(pairwise(own)) if below != above]
    commonest, start = max(range(len(own)), key=rows.__getitem__), ""
    if "typical" in part:
        start = f"{part['typical']:.3g}"
    elif levels["reading"] == "values" and rows[commonest] >= SMALLEST_GROUP:
        start = levels["names"][commonest]
    elif changes:
        start = f"{levels['cuts'][changes[len(changes) // 2]]:.3g}"
    ranges = {
        "cuts": [levels["cuts"][cut] for cut in changes],
        "effects": [own[0], *(own[cut + 1] for cut in changes)],
        "gap": gap,
        "slope": part.get("slope", 0.0),
    }
    return {"options": None, "ranges": ranges, "start": start}
