"""Writing rows in the format that a file's suffix names."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from gridrun.core.errors import ConfigError

_WRITERS = {
    ".sav": "labelled:write_spss",
    ".zsav": "labelled:write_spss",
    ".dta": "labelled:write_stata",
    ".xlsx": "workbook:write_workbook",
    ".parquet": "workbook:write_parquet",
}
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass
class Sheet:
    """Rows, and what SPSS and Stata can say about their columns."""

    frame: pd.DataFrame
    questions: dict[str, str] = field(default_factory=dict)
    # By column: each code's label, and the codes or ranges that stand for no answer.
    labels: dict[str, dict[Any, str]] = field(default_factory=dict)
    missing: dict[str, list[Any]] = field(default_factory=dict)
    # What else the file had, as options of its own format's writer.
    native: dict[str, Any] = field(default_factory=dict)


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (known := (*TEXT_SUFFIXES, *_WRITERS)):
        raise ConfigError(f"{path.name} must end in one of {', '.join(known)}.")


def writer_of(path: Path) -> Callable[[Sheet, Path], None]:
    """Return the function that writes a suffix other than those of text."""
    writer: Callable[[Sheet, Path], None] = pkgutil.resolve_name(
        f"{__name__}.{_WRITERS[path.suffix.lower()]}"
    )
    return writer
