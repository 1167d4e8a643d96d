"""docs/api.md is made from the docstrings. GRIDRUN_REWRITE_REFERENCE=1 rewrites it."""

import inspect
import os
import pkgutil
import re
from functools import cached_property
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
SWEEPS = ["gridrun.sweep", "gridrun.load", "gridrun.Sweep", "gridrun.GridrunError"]
HEAD = """# API reference

This page is made from the docstrings. [From Python](python.md) shows how the parts are used. The
estimators follow scikit-learn's conventions, and each is the class of the option beside its name.
"""


def signature(thing):
    """Return a call's parameters without their types, which say little to a caller."""
    parameters = (own for own in inspect.signature(thing).parameters.values() if own.name != "self")
    return str(inspect.Signature([own.replace(annotation=own.empty) for own in parameters]))


def described(heading, call, thing):
    text = re.sub(r"(^>>> .*)", r"```pycon\n\1\n```", inspect.getdoc(thing), flags=re.M | re.S)
    return "\n\n".join(filter(None, [heading, call and f"```text\n{call}\n```", text]))


def entry(name, option=""):
    thing = pkgutil.resolve_name(name)
    is_error = inspect.isclass(thing) and issubclass(thing, Exception)
    call = "" if is_error else name + signature(thing)
    yield described(f"### `{thing.__name__}`{option and f' (`{option}`)'}", call, thing)
    for member, value in vars(thing).items() if name == "gridrun.Sweep" else ():
        if not member.startswith("_"):
            is_value = isinstance(value, property | cached_property)
            yield described(
                f"#### `Sweep.{member}{'' if is_value else signature(value)}`", "", value
            )


def reference():
    parts = [HEAD.strip(), "## Sweeps", *(text for name in SWEEPS for text in entry(name))]
    for group, title in {
        "algo": "Algorithms",
        "preprocessing": "Preprocessings",
        "selection": "Selectors",
    }.items():
        parts.append(f"## {title}")
        for file in sorted((ROOT / "conf" / group).glob("*.yaml")):
            target = (yaml.safe_load(file.read_bytes()) or {}).get("_target_", "")
            parts += entry(target, f"{group}={file.stem}") if target.startswith("gridrun.") else ()
    return "\n\n".join(parts) + "\n"


def test_the_api_reference_is_that_of_the_docstrings():
    page = ROOT / "docs/api.md"
    if os.environ.get("GRIDRUN_REWRITE_REFERENCE"):
        page.write_text(reference(), encoding="utf-8")
    assert page.read_text(encoding="utf-8") == reference()
