"""What `--cfg` prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from gridrun.config import hydra_api
from gridrun.config.options import Options
from gridrun.core.errors import ConfigError, suggest
from gridrun.run.plan import make_plan
from gridrun.run.users_code import importable_from


def config_text(arguments: Sequence[str], options: Options, part: str, package: str | None) -> str:
    """Return each cell's resolved config as a YAML document, and Hydra's own if asked."""
    with importable_from(Path.cwd()):
        plan = make_plan(arguments, options)
    documents: dict[str, Any] = {}
    if part != "job":
        documents["Hydra"] = {"hydra": hydra_api.own_config(plan.hydra)}
    if part != "hydra":
        documents |= {cell.name: cell.config for cell in plan.cells}
    for key in package.split(".") if package else ():
        known = [name for node in documents.values() if isinstance(node, dict) for name in node]
        if key not in known:
            raise ConfigError(f'There is no key "{key}" (--package).{suggest(key, known)}')
        documents = {name: node[key] for name, node in documents.items() if key in node}
    return "---\n".join(
        f"# {name}\n{yaml.safe_dump(node, allow_unicode=True, sort_keys=False)}"
        for name, node in documents.items()
    )
