"""An experiment's grid, exclusions and settings, under the command line's overrides."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from gridrun.config.options import AXES, GROUPS, Options, check_grid_size
from gridrun.config.overrides import Override, as_dataset
from gridrun.core.errors import ConfigError, require, suggest
from gridrun.core.plain import Json

EXPERIMENT_KEYS = ("grid", "exclude", "settings")

# One value for each axis.
GridPoint = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    """What to run. A command without `experiment=` is an experiment of its overrides alone."""

    # The usual axes first. Each other key that is set has a place here, if only for one value.
    axes: Mapping[str, Override]
    # The keys that the command line set, which nothing overrides.
    typed: frozenset[str]
    exclusions: Sequence[Json]
    settings: Sequence[Json]

    @classmethod
    def from_config(
        cls,
        config: Json,
        defaults: GridPoint,
        given: Mapping[str, Override],
        typed: Collection[str],
        options: Options,
    ) -> "Experiment":
        """Check and read an experiment. `given` overrides its grid, and `typed` its settings."""
        require(isinstance(config["grid"], dict), "grid", config["grid"], "a mapping of axes")
        axes = {key: Override(key, (defaults[key],)) for key in AXES}
        axes |= {key: Override(key, _several(values)) for key, values in config["grid"].items()}
        datasets = tuple(as_dataset(str(name), options) for name in axes["dataset"].values)
        axes |= {"dataset": Override("dataset", datasets), **given}
        if axes["dataset"].values == ("demo",) and "dataset.path" in axes:
            # Nothing of the demo applies to a file, so the cells should not bear its name.
            paths = axes["dataset.path"].values
            if isinstance(paths[0], list):
                axes["dataset"] = Override("dataset", (Path(paths[0][0]),))
            else:
                axes["dataset"] = Override("dataset", tuple(Path(str(path)) for path in paths))
                del axes["dataset.path"]
        experiment = cls(axes, frozenset(typed), config["exclude"], config["settings"])
        experiment._check(options)
        return experiment

    def points(self) -> Iterator[GridPoint]:
        for values in product(*(axis.values for axis in self.axes.values())):
            yield dict(zip(self.axes, values, strict=True))

    def excludes(self, point: GridPoint) -> bool:
        """An exclusion lapses when the command line sets every axis that it names."""
        return any(_matches(rule, point) and set(rule) - self.typed for rule in self.exclusions)

    def settings_for(self, point: GridPoint) -> Json:
        """Return the keys and values that the experiment sets for one point."""
        rules = (rule["set"] for rule in self.settings if _matches(rule.get("when", {}), point))
        return {
            key: value for rule in rules for key, value in rule.items() if key not in self.typed
        }

    def _check(self, options: Options) -> None:
        for key, axis in self.axes.items():
            require(bool(axis.values), f"grid.{key}", [], "at least one value")
        check_grid_size(math.prod(len(axis.values) for axis in self.axes.values()))
        for key, rules in (("exclude", self.exclusions), ("settings", self.settings)):
            are_rules = isinstance(rules, list) and all(isinstance(rule, dict) for rule in rules)
            require(are_rules, key, rules, "a list of mappings")
        for rule in self.settings:
            parts = (rule.get("set"), rule.get("when", {}))
            is_rule = set(rule) <= {"when", "set"} and all(isinstance(p, dict) for p in parts)
            require(is_rule, "each of settings", rule, "{when: {axis: value}, set: {key: value}}")
        for condition in (*self.exclusions, *(rule.get("when", {}) for rule in self.settings)):
            self._check_condition(condition, options)

    def _check_condition(self, condition: Json, options: Options) -> None:
        for key, values in condition.items():
            if key not in self.axes:
                raise ConfigError(
                    f'The experiment has a rule about "{key}", which is not an axis.'
                    + suggest(key, self.axes)
                )
            for value in _several(values) if key in GROUPS else ():
                if key != "dataset" or isinstance(as_dataset(str(value), options), str):
                    options.file(key, str(value))


def _several(values: Any) -> tuple[Any, ...]:
    return tuple(values) if isinstance(values, list) else (values,)


def _matches(condition: Json, point: GridPoint) -> bool:
    allowed = ((point[key], _several(values)) for key, values in condition.items())
    return all(value in values or str(value) in values for value, values in allowed)
