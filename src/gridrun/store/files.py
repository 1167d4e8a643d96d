"""Writing so that a reader sees the whole of a file or none of it."""

import csv
import io
import json
import math
import os
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from gridrun.core.errors import StorageError, without_long_prefix
from gridrun.core.plain import Scalar

# What code raises on meeting a stored file whose content has been changed.
DAMAGE = (AttributeError, IndexError, KeyError, TypeError, ValueError, msgspec.ValidationError)

# The significant digits of a number in a CSV file.
DIGITS = 10
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


@contextmanager
def writing(path: Path, way_out: str = "Free some space, or give another out=.") -> Iterator[None]:
    """Turn a full disk or a forbidden folder into a message."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}. {way_out}") from None


def partial_name(path: Path) -> Path:
    """Return a hidden name beside a path, under which it can be written before it appears."""
    return path.with_name(f".partial-{uuid.uuid4().hex[:12]}")


def replace_file(path: Path, content: bytes) -> None:
    """Write a file in one step, leaving what was there if that fails."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_name(path)
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    with writing(path):
        replace_file(path, encoded(path.name, content) if isinstance(content, str) else content)


def encoded(name: str, text: str) -> bytes:
    """Return a file's text as UTF-8. Excel reads a CSV file's accents only after a BOM."""
    return text.encode("utf-8-sig" if name.endswith(".csv") and not text.isascii() else "utf-8")


def long_path(path: Path) -> Path:
    """Return a folder's full path, in the form that lifts Windows' limit of 260 characters."""
    if sys.platform != "win32":
        return path.resolve()
    full = os.path.normpath(plain_path(path).absolute())
    return Path(rf"\\?\UNC{full[1:]}" if full.startswith("\\\\") else rf"\\?\{full}")


def plain_path(path: Path) -> Path:
    """Return a path of `long_path` as people and other programs know it."""
    return Path(without_long_prefix(str(path)))


def ignore_in_git(folder: Path) -> bool:
    """Keep a folder out of git. Return False if it has a .gitignore of the user's, which stays."""
    if not (file := folder / ".gitignore").exists():
        # Another process may be writing the same file.
        with suppress(PermissionError):
            replace_file(file, b"*\n")
    return file.read_bytes().strip() == b"*"


def json_bytes(value: Any, indent: int | None = None) -> bytes:
    """Return strict JSON: NumPy's values become plain ones, and NaN and infinities null."""
    options: dict[str, Any] = {"ensure_ascii": False, "indent": indent}
    try:
        text = json.dumps(value, default=_plain, allow_nan=False, **options)
    except ValueError:
        lenient = json.dumps(value, default=_plain)
        text = json.dumps(json.loads(lenient, parse_constant=lambda _: None), **options)
    return f"{text}\n".encode()


def _plain(value: Any) -> Any:
    return msgspec.structs.asdict(value) if isinstance(value, Struct) else value.tolist()


def csv_field(value: Scalar) -> str:
    """Write a number to ten digits, and text so that no spreadsheet takes it for a formula."""
    if isinstance(value, str):
        is_formula = value.lstrip(" ").startswith(_FORMULA_STARTS) and not _is_number(value)
        return f"'{value}" if is_formula else value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(f"{value:.{DIGITS}g}") + 0.0)
    return "" if value is None else str(value)


def csv_text(field: str) -> str:
    """Return the text that `csv_field` wrote."""
    guarded = field.startswith("'") and field[1:].lstrip(" ").startswith(_FORMULA_STARTS)
    return field[1:] if guarded else field


def csv_value(field: str) -> Scalar:
    """Return the value that `csv_field` wrote."""
    if _is_number(field):
        return int(field) if field.lstrip("+-").isdigit() else float(field)
    return {"": None, "true": True, "false": False}.get(field, csv_text(field))


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text)) and "_" not in text
    except ValueError:
        return False


def csv_lines(lines: Iterable[Sequence[str]]) -> str:
    """Return CSV with fields that are text already."""
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(lines)
    return stream.getvalue()


def csv_table(rows: Iterable[Sequence[Scalar]]) -> str:
    return csv_lines([csv_field(value) for value in row] for row in rows)


def read_csv(path: Path) -> list[list[str]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.reader(stream))
    except (OSError, UnicodeError, csv.Error) as error:
        raise StorageError(f"Cannot read {path}: {error}") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise StorageError(f"Cannot read {path}: {error}") from None
