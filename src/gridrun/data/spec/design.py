"""`dataset.design`: which columns say how the rows were sampled."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import yaml

from gridrun.core.errors import ConfigError
from gridrun.core.step import BUILT_IN
from gridrun.data.spec.setting import Names, Setting

_KEYS = ("weight", "strata", "psu", "replicates", "factor", "zones", "halves", "mirrored", "lonely")
_LONELY = ("certainty", "adjust", "average")


@dataclass(frozen=True)
class DesignColumns:
    """One way to state a design. Its names are as the user or a programme wrote them."""

    weight: str | None = None
    strata: Names = ()
    psu: Names = ()
    replicates: Names = ()
    zones: str | None = None
    halves: str | None = None
    mirrored: bool = False
    factor: float = 1.0
    lonely: str = "certainty"
    # For a programme's: its name, and how many replicates its factor is for.
    programme: str = ""
    count: int | None = None

    @property
    def names(self) -> list[str]:
        lone = filter(None, (self.weight, self.zones, self.halves))
        return [*lone, *self.strata, *self.psu, *self.replicates]


@dataclass(frozen=True)
class DesignChoice:
    """The ways to try, in order, and whether it is an error if none fits the file."""

    ways: tuple[DesignColumns, ...]
    is_required: bool


def design_choice(setting: Setting) -> DesignChoice:
    if setting.is_mapping:
        return DesignChoice((_columns(setting.section(_KEYS)),), is_required=True)
    if setting.value is False:
        return DesignChoice((), is_required=False)
    presets = _presets()
    name = setting.choice(("auto", "none", *presets)) if setting else "auto"
    if name == "auto":
        return DesignChoice(tuple(way for ways in presets.values() for way in ways), False)
    return DesignChoice(presets.get(name, ()), is_required=name != "none")


@functools.cache
def _presets() -> dict[str, tuple[DesignColumns, ...]]:
    files = sorted((BUILT_IN / "design").glob("*.yaml"))
    return {file.stem: tuple(_ways(yaml.safe_load(file.read_bytes()))) for file in files}


def _ways(preset: dict[str, object]) -> Iterator[DesignColumns]:
    for way in Setting(preset["ways"], "ways").each():
        yield replace(_columns(way), programme=str(preset["label"]), count=way["count"].whole(2))


def _columns(node: Setting) -> DesignColumns:
    mirrored = node["mirrored"].flag()
    found = DesignColumns(
        weight=node["weight"].optional_text(),
        strata=node["strata"].texts(),
        psu=node["psu"].texts(),
        replicates=node["replicates"].texts(),
        zones=node["zones"].optional_text(),
        halves=node["halves"].optional_text(),
        mirrored=mirrored,
        factor=node["factor"].number(1e-9) if node["factor"] else 0.5 if mirrored else 1.0,
        lonely=node["lonely"].choice(_LONELY) if node["lonely"] else "certainty",
    )
    mistakes = {
        "names no column": not found.names,
        "needs both zones and halves": bool(found.zones) != bool(found.halves),
        "has both replicates and zones. Keep one": found.replicates and found.zones,
        "needs the weight that its replicates vary": found.replicates and not found.weight,
        "needs the factor of its replicates, from the survey's manual: 0.05 for PISA's 80, and 1 "
        "for ICILS's 75": found.replicates and not node["factor"],
        "has strata beside replicates, which already allow for them. Keep one": found.strata
        and (found.replicates or found.zones),
    }
    if mistake := next((text for text, is_made in mistakes.items() if is_made), None):
        raise ConfigError(f"{node.key} {mistake}.")
    return found
