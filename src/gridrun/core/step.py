"""The one way from a YAML option to a Python object, for built-in and users' options alike."""

import json
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from gridrun.core.plain import substituted

Form = Literal["answers", "features", "distances", "groups"]

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has conf/ inside the package; a checkout has it at the top.
BUILT_IN = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"

# Stands where an algorithm's YAML says ${k}, so that one step serves every k, and k=auto.
K = "<k>"
# The facts that only put an option into words, and change no result.
FACTS_IN_WORDS = ("label", "cite", "variants")


@dataclass(frozen=True)
class Facts:
    """What an option's optional `gridrun:` block says about it."""

    # The forms that it takes, the preferred one first. "answers" is the typed frame, with gaps.
    input: tuple[Form, ...] = ("features",)
    # The form that a preprocessing gives.
    output: Form = "features"
    # The kinds of study that it is for, if not all.
    tasks: tuple[str, ...] = ()
    # Parameters that the dataset supplies: keys of `Table.parameters`.
    given: tuple[str, ...] = ()
    # Parameters to set when an algorithm that takes both forms is handed distances.
    on_distances: Mapping[str, Any] = field(default_factory=dict)
    # What `preprocessing=auto` and `selection=auto` mean for an algorithm.
    defaults: Mapping[str, str] = field(default_factory=dict)
    # One fit serves every k, so the cells that differ only in k run together.
    hierarchy: bool = False
    # It skips gaps in the answers, so by default it is given every row that has any answer.
    keeps_gaps: bool = False
    # Which way a metric improves.
    better: Literal["higher", "lower"] = "higher"
    # Its name in the report's sentences.
    label: str = ""
    # Whom the methods cite for it, as in "Lloyd, 1982".
    cite: str = ""
    # Another `label` and `cite` for some values of a parameter: {parameter: {value: facts}}.
    variants: Mapping[str, Any] = field(default_factory=dict)

    def serves(self, task: str) -> bool:
        """Say whether it can be used in a kind of study."""
        return not self.tasks or task in self.tasks


@dataclass(frozen=True)
class Step:
    """One option of a config group, such as `algo=kmeans`, with its parameters resolved."""

    group: str
    name: str
    config: Mapping[str, Any]
    facts: Facts = field(default_factory=Facts)

    @cached_property
    def key(self) -> str:
        """Equal for two steps that build the same object, whatever their k."""
        return json.dumps([self.config, vars(self.facts)], sort_keys=True)

    def build(
        self, *, k: int | None = None, given: Mapping[str, Any] | None = None, **parameters: Any
    ) -> Any:
        """Return a new, unfitted object. `given` is a table's `parameters`."""
        supplied = {name: given[name] for name in self.facts.given} if given else {}
        return _construct(substituted(dict(self.config), {K: k}), **(supplied | parameters))


def _construct(node: Any, /, **parameters: Any) -> Any:
    # Hydra's `instantiate` reads the same keys, but would wrap frames and arrays in configs.
    if isinstance(node, list):
        return [_construct(value) for value in node]
    if not isinstance(node, Mapping):
        return node
    values = {name: _construct(value) for name, value in node.items()}
    if "_target_" not in values:
        return values
    target = pkgutil.resolve_name(values.pop("_target_"))
    arguments, deferred = values.pop("_args_", ()), values.pop("_partial_", False)
    values.pop("_convert_", None)
    call = partial(target, *arguments, **(values | parameters))
    return call if deferred else call()
