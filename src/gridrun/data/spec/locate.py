"""Find a dataset's files, and download those that are published."""

import hashlib
from pathlib import Path

from gridrun.core.errors import DataError, suggest
from gridrun.data.spec import DatasetSpec
from gridrun.data.spec.files import File

# The module of `data.readers` for each suffix.
READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".gz", ".zip"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"), "labelled"),
    **dict.fromkeys((".rds", ".rdata", ".rda"), "r_data"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
}
# A busy server often answers a second later.
RETRIES = 2


def is_data_file(text: str) -> bool:
    """Say by its suffix whether `dataset=TEXT` names a file."""
    return Path(text).suffix.lower() in READERS


def reader_of(path: Path) -> str | None:
    """Return the kind of a file, by the name of its reader."""
    return READERS.get(path.suffix.lower())


def locate(spec: DatasetSpec, external: bool) -> dict[str, Path]:
    """Return every file that the table depends on, by its key under `dataset`."""
    samples = [spec.sample, *([spec.external] if external and spec.external else [])]
    files = [sample.file for sample in samples if sample.file]
    further = {f"{f.key}.path.{at}": f for s in samples for at, f in enumerate(s.files) if at}
    files += [join.file for sample in samples for join in sample.joins]
    files += [spec.questions] if isinstance(spec.questions, File) else []
    by_key = {f"{file.key}.path": file for file in files} | further
    return {key.removeprefix("dataset."): fetch(file) for key, file in by_key.items()}


def fetch(file: File) -> Path:
    """Return the path of a file that is there and, if a hash is stated, has it."""
    path = file.path
    try:
        if file.url and not path.exists():
            _download(file)
        if not path.is_file():
            raise DataError(_absence(file))
        with path.open("rb") as stream:
            if file.sha256 and hashlib.file_digest(stream, "sha256").hexdigest() != file.sha256:
                raise DataError(
                    f"{path} is not the file that {file.key}.sha256 describes. Replace it, or "
                    f"use it as it is with {file.key}.path={path} {file.key}.sha256=null "
                    f"{file.key}.url=null."
                )
    except OSError as error:
        raise DataError(f"{path} cannot be opened ({file.key}.path): {error.strerror}.") from error
    return path


def _absence(file: File) -> str:
    path, key = file.path, f"{file.key}.path"
    if path.is_dir():
        return f"{path} is a folder. Give {key} the path of a data file."
    # A shared suffix would make any two short names look alike.
    alike = [other for other in path.parent.glob("*") if suggest(path.stem, [other.stem])]
    neighbours = [other.name for other in alike if is_data_file(other.name)]
    way_out = f"Put it there, or give its place with {key}=FILE"
    if file.key == "dataset.external":
        way_out += ", or do without it with dataset.external=null"
    return f"There is no file {path}.{suggest(path.name, sorted(neighbours))} {way_out}."


def _download(file: File) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    name = file.path.name
    store = pooch.Pooch(file.path.parent, "", {name: file.sha256}, {name: file.url}, RETRIES)
    try:
        store.fetch(name)
    except (OSError, ValueError) as error:
        cause = "the download failed" if isinstance(error, OSError) else "its hash was wrong"
        raise DataError(
            f"{file.path.name} could not be fetched: {cause}. Save {file.url} as {file.path} "
            f"(GRIDRUN_DATA names the data folder), or give a copy with {file.key}.path=FILE."
        ) from error
