"""One offline page that turns a person's answers into a logistic model's probability."""

import gettext
import io
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import msgspec

from gridrun.classification.results import Effects, FeatureEffects
from gridrun.core.errors import StorageError, check_choice
from gridrun.core.plain import Json
from gridrun.core.privacy import is_describable
from gridrun.core.words import LANGUAGES
from gridrun.report.sections.classification import ClassifierRecord
from gridrun.report.sections.classification.findings import beats_chance
from gridrun.store.files import DAMAGE, read_json
from gridrun.store.folder import SweepFolder
from gridrun.store.migrations import migrate_model

_HERE = Path(__file__).parent
Translate = Callable[[str], str]


def translations(language: str) -> gettext.NullTranslations:
    """Return a catalogue. It is compiled as it is read, so that only its source is kept."""
    if check_choice("language", language, LANGUAGES) == "en":
        return gettext.NullTranslations()
    import polib

    return gettext.GNUTranslations(io.BytesIO(polib.pofile(_HERE / f"{language}.po").to_binary()))


def calculator_page(folder: SweepFolder, cell: ClassifierRecord) -> str | None:
    """Return the page of a logistic model that was saved, or None for any other cell."""
    if not cell.details.coefficients or not (file := cell.file("model.json")):
        return None
    from gridrun.report.render.html import from_template

    catalogue, details = translations(folder.manifest.language), cell.details
    try:
        model = migrate_model(read_json(file), cell.path)["model"]
        effects = msgspec.convert(model["effects"], Effects)
        questions = [
            _question(part, details.questions, catalogue.gettext) for part in effects.parts
        ]
        base = effects.intercept + model["shift"] + sum(part.average for part in effects.parts)
        rule = {"base": base, "cutoff": model["cutoff"], "mostUnknown": model["most_unknown"]}
    except DAMAGE as error:
        raise StorageError(f"The model of {cell.name} is damaged. Run the cell again.") from error
    if not questions:
        return None
    return from_template(
        _HERE / "page.html.j2",
        catalogue,
        language=folder.manifest.language,
        target=details.target,
        outcome=details.questions.get(details.target.column, details.target.column),
        prevalence=details.prevalence,
        rule=rule,
        questions=questions,
        dataset=folder.datasets[cell.dataset],
        cell=cell,
        is_guess=not beats_chance([cell]),
        separated=any(line.status == "separated" for line in details.coefficients or ()),
    )


def _question(part: FeatureEffects, wordings: Json, _: Translate) -> Json:
    """A feature's control. An effect is in log odds, against the population's average."""
    *effects, gap, unknown = (effect - part.average for effect in part.effects)
    is_choice = part.reading == "values" and (len(part.names) == 2 or bool(part.words))
    about = {"feature": part.feature, "wording": wordings.get(part.feature)}
    # Where no one left it blank, the model knows nothing of those who do.
    about["gap"] = gap if is_describable(part.rows[len(part.names)]) else None
    if is_choice or part.reading in ("nominal", "ordinal"):
        return about | _choice(part, effects, unknown, _)
    return about | _number(part, effects)


def _choice(part: FeatureEffects, own: Sequence[float], unknown: float, _: Translate) -> Json:
    names, rows, public = part.words or part.names, part.rows, part.public
    shown = [level for level in range(len(names)) if public[level]]
    options = [(names[level], own[level]) for level in shown]
    # Rare answers all have one effect, so they can be offered without being named.
    rare = [effect for effect, named in zip(own, public, strict=True) if not named]
    if rare and rare[0] != unknown:
        options.append((_("(another answer, rare in the data)"), rare[0]))
        options.append((_("(a new answer)"), unknown))
    elif rare:
        options.append((_("(another answer)"), unknown))
    commonest = max(range(len(shown)), key=lambda option: rows[shown[option]], default=0)
    return {"options": options, "start": commonest}


def _number(part: FeatureEffects, own: Sequence[float]) -> Json:
    # Only the cuts that change the group: the others would tell of rare values.
    changes = [cut for cut, (below, above) in enumerate(pairwise(own)) if below != above]
    cuts, steps = [part.cuts[cut] for cut in changes], [own[0], *(own[cut + 1] for cut in changes)]
    ranges = {"cuts": cuts, "effects": steps, "slope": part.slope, "limits": part.limits}
    return {"options": None, "ranges": ranges, "start": part.typical}
