"""Moving finished files into a sweep's folder: all or none, and over nothing of the user's."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from gridrun.core.errors import StorageError
from gridrun.core.system.signals import signals_held
from gridrun.store.cache import file_digest
from gridrun.store.checksums import CHECKSUMS, checksums_file, is_unchanged, read_checksums
from gridrun.store.files import partial_name, write_file

Move = tuple[Path, Path]


def publish(draft: Path, folder: Path, replaces_all: bool = False) -> list[Path]:
    """Move a draft's files into a folder, and return where the user's files in their way now are.

    With `replaces_all`, the files that gridrun wrote there before and the draft lacks are removed.
    """
    recorded = _recorded(folder)
    carried_over = {} if replaces_all else read_checksums(folder)
    write_file(draft / CHECKSUMS, checksums_file(carried_over | _unrecorded(draft)))
    outgoing, incoming, kept = [], [], []
    if replaces_all:
        stale = (file for file in recorded if not (draft / file.relative_to(folder)).exists())
        outgoing = [file for file in stale if _is_ours(file, recorded)]
    for new, place in _placements(draft, folder):
        if is_unchanged(place, file_digest(new) if new.is_file() else None):
            continue
        if _is_ours(place, recorded):
            outgoing.append(place)
        elif place.exists():
            kept.append((place, _kept_name(place)))
        incoming.append((new, place))
    # Old files are moved aside rather than deleted, so that every step can be undone.
    discards = [(file, partial_name(draft / file.name)) for file in outgoing]
    with signals_held():
        _move_all([*discards, *kept, *incoming])
        for file, discarded in discards:
            discarded.unlink()
            _remove_empty_folders(file.parent, folder)
    return [new_name for _, new_name in kept]


def require_closed(folder: Path) -> None:
    """Refuse, before any work is done, a folder with a table that another program has locked."""
    tables = (folder / name for name in read_checksums(folder) if name.endswith(".csv"))
    # Renaming a file to its own name changes nothing, but Windows refuses it for an open one.
    _move_all([(file, file) for file in tables if file.is_file()])


def _recorded(folder: Path) -> dict[Path, str]:
    """Return the checksums of a sweep's own files, and of its cells'."""
    places = [folder, *(file.parent for file in folder.glob(f"cells/[!.]*/{CHECKSUMS}"))]
    return {
        place / name: checksum
        for place in places
        for name, checksum in (read_checksums(place) | {CHECKSUMS: ""}).items()
        if not _is_behind_link(place / name, folder)
    }


def _is_behind_link(file: Path, folder: Path) -> bool:
    return any((folder / step).is_symlink() for step in file.relative_to(folder).parents[:-1])


def _unrecorded(draft: Path) -> dict[str, str]:
    """Return the checksums of a draft's files, but for those that their cell has a record of."""
    recorded = _recorded(draft)
    files = (file for file in draft.rglob("*") if file not in recorded and file.is_file())
    return {file.relative_to(draft).as_posix(): file_digest(file) for file in files}


def _is_ours(file: Path, recorded: dict[Path, str]) -> bool:
    return file.is_file() if file.name == CHECKSUMS else is_unchanged(file, recorded.get(file))


def _placements(draft: Path, folder: Path) -> Iterator[Move]:
    """Pair each file with its place. A folder that is new moves in one step."""
    for new in sorted(draft.iterdir()):
        if new.is_dir() and (folder / new.name).is_dir():
            yield from _placements(new, folder / new.name)
        else:
            yield new, folder / new.name


def _kept_name(file: Path) -> Path:
    marks = ("kept" if number == 1 else f"kept{number}" for number in count(1))
    names = (file.with_name(f"{file.stem}.{mark}{file.suffix}") for mark in marks)
    return next(name for name in names if not name.exists())


def _move_all(moves: list[Move]) -> None:
    for done, (source, target) in enumerate(moves):
        try:
            source.rename(target)
        except OSError as error:
            for earlier_source, earlier_target in reversed(moves[:done]):
                earlier_target.rename(earlier_source)
            way_out = "Free some space"
            if isinstance(error, PermissionError):
                way_out = "If it is open in Excel or another program, close it"
            raise StorageError(
                f"Cannot replace {source}: {error.strerror}. {way_out}, and run the command "
                "again. The folder is as it was."
            ) from None


def _remove_empty_folders(start: Path, top: Path) -> None:
    with suppress(OSError):
        while start != top:
            start.rmdir()
            start = start.parent
