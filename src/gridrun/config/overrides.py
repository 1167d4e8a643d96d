"""The command line's `key=value` arguments."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml

from gridrun.config import hydra_api
from gridrun.config.keys import names_a_file
from gridrun.config.options import GROUPS, Options
from gridrun.core.errors import ConfigError
from gridrun.data.spec.locate import is_data_file

Action = Literal["set", "add", "delete"]

# One item of a list or sweep that Hydra's grammar would reject, or misread as it does 2024_01.
_ITEM = re.compile(r"[^\[\]{},'\"]+")
_PLAIN = re.compile(r"(?! *\d+(_\d+)+ *$)[A-Za-z0-9_./*?:+\-%@$| ]*")


@dataclass(frozen=True)
class Override:
    """A key, and the one or several values that it takes."""

    key: str
    values: tuple[Any, ...]
    action: Action = "set"

    def __str__(self) -> str:
        return f"{self.key}={','.join(map(str, self.values))}"


Arguments = Sequence[str | Override]


def is_for_hydra(argument: str) -> bool:
    """Say whether an argument configures Hydra itself, such as its launcher."""
    return argument.lstrip("+~").startswith(("hydra.", "hydra/"))


def parse(argument: str, options: Options) -> Override:
    """Read one argument. A data file in the `dataset` axis becomes a Path."""
    written_key, equals, text = argument.partition("=")
    key = written_key.lstrip("+~")
    if written_key.startswith("~"):
        return Override(key, (None,), "delete")
    if not equals or not key:
        way_out = f"dataset={argument}" if is_data_file(argument) else "k=2,3"
        raise ConfigError(f'"{argument}" is not of the form key=value, as in {way_out}.')
    action: Action = "add" if written_key.startswith("+") else "set"
    if key == "dataset" and not text.startswith(("glob(", "choice(")):
        return Override(key, tuple(as_dataset(name, options) for name in _paths(text)))
    if key == "out":
        return Override(key, (None if text == "null" else _unquoted(text),))
    if names_a_file(key) and key.endswith(".path") and "${" not in text:
        if text.startswith("[") and text.endswith("]"):
            return Override(key, (_paths(text[1:-1].replace(", ", ",")),), action)
        return Override(key, tuple(_paths(text)), action)
    return Override(key, tuple(_values(key, text)), action)


def as_dataset(name: str, options: Options) -> str | Path:
    """Tell the path of a data file from the name of a dataset's YAML."""
    if name in options.of("dataset"):
        return name
    if name.endswith((".yaml", ".yml")):
        raise ConfigError(
            f"dataset={name}: a dataset's YAML goes in conf/dataset/, and is then named "
            f"without its folder or suffix, as in dataset={Path(name).stem}."
        )
    path = Path(name)
    return path if name and (path.suffix or path.name != name or path.is_file()) else name


def _values(key: str, text: str) -> Sequence[Any]:
    is_data_key = key.startswith("dataset.")
    quoted = _ITEM.sub(lambda item: item[0] if _PLAIN.fullmatch(item[0]) else _quote(item[0]), text)
    misread = is_data_key and re.search(r"(^|[\[,]) *\d+_\d", text)
    # Only a group's name matters to the grammar, for glob(); a column's name could upset it.
    name = key if key in (*GROUPS, "metric") else "key"
    for attempt in (quoted, text) if misread else (text, quoted):
        if attempt == quoted and not is_data_key and re.search(r"[()]", text):
            continue
        if (values := hydra_api.sweep_values(name, attempt)) is not None:
            if not values:
                raise ConfigError(f"{key}={text} stands for no value.")
            return values
    if text.startswith("{"):
        # The grammar has no way to quote a mapping's keys, which YAML needs none for.
        with suppress(yaml.YAMLError):
            return [yaml.safe_load(text.replace(":", ": "))]
    if is_data_key and not text.startswith(("[", "{")):
        return [text]
    raise ConfigError(
        f"Cannot read {key}={text}. Write a sweep as 2,3 or range(2,6), a list as [a,b], "
        f"and text with commas or brackets in quotes, as in \"{key}='a, b'\"."
    )


def _quote(text: str) -> str:
    return f"'{text.strip() or text}'"


def _unquoted(text: str) -> str:
    quoted = re.fullmatch(r"""(['"])(.*)\1""", text)
    return quoted[2] if quoted else text


def _paths(text: str) -> list[str]:
    """Split at the commas that are not part of a file's name."""
    parts, paths = text.split(","), []
    while parts:
        ends = range(len(parts), 1, -1)
        end = next((end for end in ends if _exists(_unquoted(",".join(parts[:end])))), 1)
        paths.append(_unquoted(",".join(parts[:end])))
        del parts[:end]
    return paths


def _exists(text: str) -> bool:
    try:
        return Path(text).expanduser().is_file()
    except (OSError, RuntimeError):
        return False
