"""From the points of a grid to the configs of its distinct cells."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from gridrun.config import hydra_api
from gridrun.config.compose import Composer
from gridrun.config.experiment import EXPERIMENT_KEYS, Experiment, GridPoint
from gridrun.config.keys import all_keys, has_key, value_at, with_value
from gridrun.config.options import AXES, GROUPS, RUN_KEYS
from gridrun.config.overrides import Override
from gridrun.config.steps import make_cell, make_step, read_facts
from gridrun.core.cell import Cell
from gridrun.core.errors import ConfigError, check_keys, check_whole, require, suggest
from gridrun.core.plain import Json, substituted
from gridrun.core.privacy import SMALLEST_GROUP
from gridrun.core.step import FACTS_IN_WORDS, K, Step
from gridrun.core.study import study_kind, study_kinds

SEED = "<seed>"
# What `auto` means, unless the algorithm says otherwise.
_USUAL = {"preprocessing": "minmax", "selection": "none"}
_CELL_KEYS = ("dataset", "preprocessing", "selection", "algo")


@dataclass(frozen=True)
class _Template:
    """What the cells that differ only in k and seed have in common."""

    task: str
    config: Json
    uses_k: bool
    uses_seed: bool


class Expander:
    """Resolves a grid. Interpolations are slow, so k and seed are put in afterwards."""

    def __init__(
        self, composer: Composer, experiment: Experiment, task_of: Callable[[Step], str]
    ) -> None:
        self._composer, self._experiment, self._task_of = composer, experiment, task_of
        self._templates: dict[str, _Template] = {}
        # The keys that no cell has had so far, and those that the cells had.
        self._unused: dict[str, None] = {}
        self._used: set[str] = set()
        self._known = set(_top_keys())

    def cells(self, metrics: Sequence[str]) -> list[Cell]:
        metric_nodes = self._composer.metrics(metrics)
        points = list(self._experiment.points())
        # Loading what `auto` is likely to mean at the same time saves a slow compose.
        likely = {group: _USUAL[group] for group in _USUAL if points[0][group] == "auto"}
        self._composer.load([*points, likely])
        points = [self._settled(point) for point in points]
        points = [point for point in points if not self._experiment.excludes(point)]
        if not points:
            raise ConfigError("The experiment excludes every cell of this grid.")
        self._composer.load(points)
        cells = [self._expand(point, metric_nodes) for point in points]
        self._check_keys_used()
        return _distinct(cells)

    def _settled(self, point: GridPoint) -> GridPoint:
        """Apply the settings that choose an axis, and resolve `auto`."""
        chosen = self._experiment.settings_for(point)
        point = point | {key: value for key, value in chosen.items() if key in AXES}
        algo = self._composer.config({"algo": point["algo"]})["algo"] or {}
        facts = read_facts(algo, f"algo={point['algo']}")
        needed = {"preprocessing": "gower_distance"} if facts.input == ("distances",) else {}
        defaults = {**_USUAL, **needed, **facts.defaults}
        return point | {group: defaults[group] for group in _USUAL if point[group] == "auto"}

    def _expand(self, point: GridPoint, metrics: Json) -> Cell:
        k, seed = point["k"], point["seed"]
        require(k == "auto" or (type(k) is int and k > 0), "k", k, "a whole number from 1, or auto")
        check_whole("seed", seed, 0, 2**32 - 1)
        template = self._template(point, metrics)
        config = substituted(template.config, {SEED: seed})
        config |= {key: substituted(config[key], {K: k}) for key in config if key != "algo"}
        used = {"k": template.uses_k, "seed": template.uses_seed}
        config |= {axis: point[axis] for axis in used if used[axis]}
        used["sampling"] = "sampling" in config
        point = point | {axis: None for axis in used if not used[axis]}
        return make_cell(config, point, template.task)

    def _template(self, point: GridPoint, metrics: Json) -> _Template:
        settings = self._experiment.settings_for(point)
        changes = [Override(key, (value,)) for key, value in settings.items() if key not in AXES]
        changes += [
            Override(key, (point[key],), axis.action)
            # A key goes before those inside it, whichever was typed first.
            for key, axis in sorted(self._experiment.axes.items())
            if key not in AXES
        ]
        identity = repr(([point[group] for group in GROUPS], changes))
        exact_identity = repr((identity, point["k"], point["seed"]))
        if template := self._templates.get(identity) or self._templates.get(exact_identity):
            return template
        config = self._changed(self._composer.config(point) | {"metrics": metrics}, changes)
        config = substituted(config, {"${k}": K, "${seed}": SEED})
        # An axis inside a longer interpolation cannot be put in afterwards.
        embedded = set(re.findall(r"\$\{\.*(k|seed)\}", repr(config)))
        template = self._resolve(config | {"k": point["k"], "seed": point["seed"]}, point, embedded)
        self._templates[exact_identity if embedded else identity] = template
        return template

    def _changed(self, config: Json, changes: Iterable[Override]) -> Json:
        for change in changes:
            self._known.update(all_keys(config))
            if change.action == "add" or has_key(config, change.key):
                deleted = change.action == "delete"
                config = with_value(config, change.key, change.values[0], delete=deleted)
                self._used.add(change.key)
                if change.key.endswith("._target_"):
                    # The option's name in prose was that of another class.
                    for fact in FACTS_IN_WORDS:
                        key = change.key.replace("_target_", f"gridrun.{fact}")
                        if has_key(config, key):
                            config = with_value(config, key, None, delete=True)
            else:
                self._unused[change.key] = None
        known = _top_keys()
        for key in config:
            if key not in known and not re.search(rf"[{{:.]{re.escape(key)}\b", repr(config)):
                raise ConfigError(f'Nothing uses the key "{key}".{suggest(key, known)}')
        return config

    def _resolve(self, raw: Json, point: GridPoint, embedded: set[str]) -> _Template:
        unread = (*EXPERIMENT_KEYS, *RUN_KEYS)
        whole = hydra_api.resolve({key: raw[key] for key in raw if key not in unread})
        algo = make_step("algo", point["algo"], substituted(whole["algo"], {SEED: 0}))
        task = algo.facts.tasks[0] if len(algo.facts.tasks) == 1 else self._task_of(algo)
        kind = study_kind(task)
        config = {key: whole.get(key) or {} for key in _CELL_KEYS}
        config |= {key: {} if whole.get(key) is None else whole[key] for key in kind.sections}
        if whole["by"] is not None:
            config["dataset"] |= {"by": whole["by"]}
        check_keys("privacy", whole["privacy"], ["smallest_group"])
        least = check_whole("privacy.smallest_group", whole["privacy"].get("smallest_group"))
        if least != SMALLEST_GROUP:
            config["dataset"] |= {"smallest_group": least}
        nodes = whole["metrics"].items()
        metrics = {name: n for name, n in nodes if make_step("metric", name, n).facts.serves(task)}
        config |= {"metrics": metrics} if metrics else {}
        text = repr(config)
        draws_rows = any(value_at(config, key) for key in kind.seeded_by)
        uses_seed = draws_rows or SEED in text or "seed" in embedded
        return _Template(task, config, K in text or "k" in embedded, uses_seed)

    def _check_keys_used(self) -> None:
        typed = self._experiment.typed
        for key in self._unused:
            group = key.partition(".")[0]
            # The command line may have replaced the options that the experiment's key was for.
            if key in self._used or (key not in typed and group in typed):
                continue
            if group not in GROUPS:
                known = (*self._known, "experiment")
                raise ConfigError(f'There is no key "{key}".{suggest(key, known)}')
            siblings = [known for known in self._known if known.startswith(f"{group}.")]
            raise ConfigError(
                f'No {group} of this sweep has the key "{key}".{suggest(key, siblings)} '
                f"To pass a parameter that its YAML does not list, write +{key}=..."
            )


def _top_keys() -> list[str]:
    sections = (section for kind in study_kinds().values() for section in kind.sections)
    return [*AXES, *RUN_KEYS, *EXPERIMENT_KEYS, *sections, "by", "privacy", "metric", "metrics"]


def _distinct(cells: Iterable[Cell]) -> list[Cell]:
    """Merge the cells that have one config, and blank the axes on which they differed."""
    merged: dict[str, Cell] = {}
    for cell in cells:
        identity = json.dumps([[cell.axes[group] for group in GROUPS], cell.config], default=str)
        axes = merged.setdefault(identity, cell).axes
        axes.update({key: None for key, value in cell.axes.items() if axes[key] != value})
    return list(merged.values())
