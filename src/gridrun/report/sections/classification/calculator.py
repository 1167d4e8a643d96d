"""One offline page that turns a person's answers into a logistic model's probability."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import msgspec

from gridrun.classification.results import Effects, FeatureEffects
from gridrun.core.errors import StorageError
from gridrun.core.plain import Json
from gridrun.core.privacy import is_describable
from gridrun.report.sections.classification import ClassifierRecord
from gridrun.store.files import DAMAGE, read_json
from gridrun.store.folder import SweepFolder
from gridrun.store.migrations import migrate_model


def calculator_page(folder: SweepFolder, cell: ClassifierRecord) -> str | None:
    """Return the page of a logistic model that was saved, or None for any other cell."""
    if not cell.details.coefficients or not (file := cell.file("model.json")):
        return None
    from gridrun.report.render.html import from_template

    try:
        model = migrate_model(read_json(file), cell.path)["model"]
        effects = msgspec.convert(model["effects"], Effects)
        questions = [_question(part, cell.details.questions) for part in effects.parts]
        base = effects.intercept + model["shift"] + sum(part.average for part in effects.parts)
    except DAMAGE as error:
        raise StorageError(f"The model of {cell.name} is damaged. Run the cell again.") from error
    if not questions:
        return None
    return from_template(
        Path(__file__).with_name("calculator.html.j2"),
        outcome=cell.details.target,
        prevalence=cell.details.prevalence,
        base=base,
        questions=questions,
        dataset=folder.datasets[cell.dataset],
        cell=cell.name,
        results={row["sample"]: row for row in cell.rows},
        separated=any(line.status == "separated" for line in cell.details.coefficients),
    )


def _question(part: FeatureEffects, wordings: Json) -> Json:
    """A feature's control. An effect is in log odds, against the population's average."""
    effects = [effect - part.average for effect in part.effects]
    control = _number if part.reading in ("values", "ranges") else _choice
    about = {"feature": part.feature, "wording": wordings.get(part.feature)}
    return about | control(part, effects)


def _choice(part: FeatureEffects, effects: Sequence[float]) -> Json:
    names, rows, public = part.names, part.rows, part.public
    *own, gap, unknown = effects
    shown = [level for level in range(len(names)) if public[level]]
    options = [(names[level], own[level]) for level in shown]
    # Rare answers all have one effect, so they can be offered without being named.
    rare = next((effect for effect, named in zip(own, public, strict=True) if not named), unknown)
    if rare != unknown:
        options += [("(another answer, rare in the data)", rare), ("(a new answer)", unknown)]
    elif part.reading == "nominal":
        options.append(("(another answer)", unknown))
    commonest = max(range(len(shown)), key=lambda option: rows[shown[option]], default=0)
    return {"options": [*options, ("(no answer)", gap)], "start": commonest}


def _number(part: FeatureEffects, effects: Sequence[float]) -> Json:
    rows = part.rows
    own, gap = effects[:-2], effects[-2]
    # Only the cuts that change the group: the others would tell of rare values.
    changes = [cut for cut, (below, above) in enumerate(pairwise(own)) if below != above]
    commonest, start = max(range(len(own)), key=rows.__getitem__), ""
    if part.typical is not None:
        start = f"{part.typical:.3g}"
    elif part.reading == "values" and is_describable(rows[commonest]):
        start = part.names[commonest]
    elif changes:
        start = f"{part.cuts[changes[len(changes) // 2]]:.3g}"
    cuts, steps = [part.cuts[cut] for cut in changes], [own[0], *(own[cut + 1] for cut in changes)]
    ranges = {"cuts": cuts, "effects": steps, "gap": gap, "slope": part.slope}
    return {"options": None, "ranges": ranges, "start": start}
