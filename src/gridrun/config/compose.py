"""A config for each choice of options, from as few of Hydra's slow composes as possible."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from gridrun.config import hydra_api
from gridrun.config.options import GROUPS, Options
from gridrun.core.plain import Json

Choices = Mapping[str, str | Path]


class Composer:
    """Composes with some overrides that every cell shares, such as the experiment."""

    def __init__(self, options: Options, shared: Sequence[str]) -> None:
        self.options = options
        self._shared = list(shared)
        self.master = hydra_api.compose(shared)
        self.base = hydra_api.unresolved(self.master)
        chosen = hydra_api.chosen_options(self.master)
        self.defaults = {group: chosen[group] for group in GROUPS}
        self._nodes = {(group, chosen[group]): self.base.get(group, {}) for group in GROUPS}
        self._separable: dict[tuple[str, str], bool] = {}
        self._whole: dict[tuple[str, ...], Json] = {}

    def load(self, wanted: Iterable[Choices]) -> None:
        """Load every option of these choices. One compose serves an option of each group."""
        pairs = dict.fromkeys(pair for choices in wanted for pair in _named(choices))
        new = [pair for pair in pairs if self._is_separable(*pair) and pair not in self._nodes]
        by_group = [[pair for pair in new if pair[0] == group] for group in GROUPS]
        for batch in zip_longest(*by_group):
            present = [pair for pair in batch if pair]
            config = self._compose(f"{group}='{name}'" for group, name in present)
            self._nodes |= {(group, name): config.get(group, {}) for group, name in present}

    def config(self, choices: Choices) -> Json:
        """Return the unresolved config of one choice, which the caller must not change."""
        named = _named(choices)
        if all(self._is_separable(*pair) for pair in (*named, *self.defaults.items())):
            self.load([choices])
            config = self.base | {group: self._nodes[group, name] for group, name in named}
        else:
            overrides = tuple(f"{group}='{name}'" for group, name in named)
            if overrides not in self._whole:
                self._whole[overrides] = self._compose(overrides)
            config = self._whole[overrides]
        if isinstance(path := choices.get("dataset"), Path):
            return config | {"dataset": {"path": str(path).replace("${", r"\${")}}
        return config

    def metrics(self, names: Sequence[str]) -> Json:
        """Return the unresolved configs of some metrics, by name."""
        for name in names:
            self.options.file("metric", name)
        overrides = [f"+metric@metrics.m{number}='{name}'" for number, name in enumerate(names)]
        nodes = self._compose(overrides)["metrics"] if names else {}
        return {name: nodes[f"m{number}"] for number, name in enumerate(names)}

    def _compose(self, overrides: Iterable[str]) -> Json:
        return hydra_api.unresolved(hydra_api.compose([*self._shared, *overrides]))

    def _is_separable(self, group: str, name: str) -> bool:
        if (group, name) not in self._separable:
            self._separable[group, name] = self.options.stays_in_group(group, name)
        return self._separable[group, name]


def _named(choices: Choices) -> list[tuple[str, str]]:
    return [(group, name) for group in GROUPS if isinstance(name := choices.get(group), str)]
