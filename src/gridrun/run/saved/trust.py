"""Which code a folder from someone else may have run: gridrun's and scikit-learn's estimators."""

import pkgutil
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from gridrun.core.errors import ConfigError
from gridrun.core.step import BUILT_IN
from gridrun.core.study import study_kinds
from gridrun.core.words import listed
from gridrun.run.users_code import DOTTED_NAME
from gridrun.store.manifest import Manifest

_STEPS = ("preprocessing", "selection", "algo", "metrics")
_GROUPS = (*_STEPS[:3], "metric")
# The steps of a Pipeline are written with these.
_CONTAINERS = ("builtins.tuple", "builtins.list")
_PUBLIC = re.compile(r"sklearn(\.[a-z]\w*)+\.[A-Za-z]\w*")
# Besides estimators: scores, and ways to split the rows.
_HELPERS = ("sklearn.metrics.", "sklearn.feature_selection.", "sklearn.model_selection._split")


def require_harmless(manifest: Manifest) -> None:
    """Raise unless all that a sweep's cells would import or call is known to be harmless."""
    files = (file for group in _GROUPS for file in (BUILT_IN / group).glob("*.yaml"))
    ours = {name for file in files for name in _code_in(yaml.safe_load(file.read_bytes()))}
    steps = [cell.config.get(step) for cell in manifest.cells for step in _STEPS]
    names = {*_code_in(steps), *({cell.task for cell in manifest.cells} - set(study_kinds()))}
    if others := sorted(
        n for n in names if n not in (*ours, *_CONTAINERS) and not _is_scikit_learns(n)
    ):
        raise ConfigError(
            f"This sweep would run {listed(others)}, which is none of gridrun's or scikit-learn's "
            "estimators, and could do anything. If you trust its author, add --trust."
        )


def _code_in(node: Any) -> Iterator[str]:
    """Yield each text of a config that could name code."""
    if isinstance(node, list):
        yield from (name for own in node for name in _code_in(own))
    elif isinstance(node, dict):
        if "_target_" in node:
            yield str(node["_target_"])
        # scikit-learn's `memory` is a folder of pickles, which run code as they are read.
        has_memory = any(
            str(key).rpartition("__")[2] == "memory" and own for key, own in node.items()
        )
        # It could also be given by its position.
        if has_memory or (node.get("_args_") and node.get("_target_") not in _CONTAINERS):
            yield f"{node.get('_target_', 'a step')} with memory or _args_"
        yield from _code_in([own for key, own in node.items() if key != "gridrun"])
    elif isinstance(node, str) and DOTTED_NAME.fullmatch(node):
        yield node


def _is_scikit_learns(name: str) -> bool:
    from sklearn.base import BaseEstimator

    with suppress(ImportError, AttributeError, ValueError):
        if _PUBLIC.fullmatch(name) and ".externals." not in name:
            found = pkgutil.resolve_name(name)
            is_estimator = isinstance(found, type) and issubclass(found, BaseEstimator)
            return is_estimator or getattr(found, "__module__", "").startswith(_HELPERS)
    return False
