"""report.json: the cells that `gridrun report` was asked for, and the user's names for clusters."""

from pathlib import Path

import msgspec
from msgspec import Struct

from gridrun.core.errors import StorageError
from gridrun.store.files import DAMAGE, json_bytes, read_json, write_file

WISHES = "report.json"


class GivenNames(Struct):
    names: list[str]
    # The clusters' rows. If a later run finds other clusters, the names are not theirs.
    sizes: list[int]


class Wishes(Struct):
    cells: list[str] = []
    names: dict[str, GivenNames] = {}


def read_wishes(folder: Path) -> Wishes:
    if not (file := folder / WISHES).is_file():
        return Wishes()
    try:
        return msgspec.convert(read_json(file), Wishes)
    except DAMAGE as error:
        raise StorageError(f"{file} is damaged ({error!r}). Mend or delete it.") from None


def write_wishes(folder: Path, wishes: Wishes) -> None:
    if wishes != Wishes():
        write_file(folder / WISHES, json_bytes(wishes, indent=1))
