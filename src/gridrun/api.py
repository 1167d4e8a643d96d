"""The Python interface, for notebooks and scripts."""

import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from gridrun.config.options import Options, check_grid_size
from gridrun.config.overrides import Override, as_dataset
from gridrun.core.errors import ConfigError, StorageError
from gridrun.core.plain import Json
from gridrun.core.system.signals import Stopped, stoppable
from gridrun.run.sweeper import planned_sweep, run_sweep
from gridrun.store.files import csv_text, long_path, plain_path
from gridrun.store.folder import open_folder

Data = pd.DataFrame | str | PathLike[str]


class Sweep:
    """A sweep's folder, read as DataFrames."""

    def __init__(self, path: str | PathLike[str], data: pd.DataFrame | None = None) -> None:
        self.path = plain_path(long_path(Path(path).expanduser()))
        self._folder = open_folder(self.path)
        self._data = data

    def __repr__(self) -> str:
        return f"<Sweep of {len(self.cells)} cells in {self.path}>"

    @property
    def cells(self) -> list[str]:
        """The cells' names, in the grid's order."""
        return [cell.name for cell in self._folder.cells]

    @property
    def manifest(self) -> Json:
        """The command, the data's hashes and the versions."""
        return dict(msgspec.to_builtins(self._folder.manifest))

    @cached_property
    def results(self) -> pd.DataFrame:
        """results.csv: a row a cell, or for a classifier a row a cell and sample."""
        return _frame(self._folder.path / "results.csv")

    @cached_property
    def timings(self) -> pd.DataFrame:
        """timings.csv: each cell's seconds, and whether it came from the cache."""
        return _frame(self._folder.path / "timings.csv")

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables by name, such as "table1". A cell's own are named "CELL/profile"."""
        folder, files = self._folder.path / "tables", self._folder.table_files()
        return {file.relative_to(folder).with_suffix("").as_posix(): _frame(file) for file in files}

    def labels(self, cell: str) -> pd.DataFrame:
        """Return each row's ids, cluster and distance to its centre."""
        summary = self._folder.datasets[self._folder.cell(cell).dataset]
        ids = [column.name for column in summary.columns if column.role == "id"]
        types = dict.fromkeys(ids, "str") | {"cluster": "Int64"}
        return _frame(self._file(cell, "labels.csv"), types)

    def coefficients(self, cell: str) -> pd.DataFrame:
        """Return a logistic model's coefficients."""
        return _frame(self._file(cell, "coefficients.csv"), {"feature": "str", "group": "str"})

    def details(self, cell: str) -> Json:
        """Return all that a cell's tables and figures are made from."""
        record = self._folder.cell(cell)
        return dict(msgspec.to_builtins(record.details)) if record.has_details else {}

    def predict(self, cell: str, data: Data, keep: str | Sequence[str] = ()) -> pd.DataFrame:
        """Apply a cell's model to new rows, as `gridrun predict` does, and copy those in `keep`."""
        from gridrun.run.saved.predict import predict_file

        with _as_file(data) as file:
            columns = [keep] if isinstance(keep, str) else keep
            prediction = predict_file(self._folder.cell(cell).path, file, {}, columns)
        for warning in prediction.warnings:
            warnings.warn(warning, stacklevel=2)
        return prediction.rows

    def estimators(self, cell: str, data: Data | None = None) -> Mapping[str, Any]:
        """Return a cell's fitted scikit-learn objects, by config group, such as "algo".

        A folder holds no pickles, so the cell is fitted again from its config, to the same result.
        That imports what the config names: do it only for a folder that you trust. Give `data` if
        the file has moved, or if the sweep ran on a DataFrame and was opened with `load`.
        """
        from gridrun.run.saved.refit import refit

        data = self._data if data is None else data
        if data is None:
            return refit(self._folder, cell, None)
        with _as_file(data) as file:
            return refit(self._folder, cell, file)

    def _file(self, cell: str, name: str) -> Path:
        file = self._folder.cell(cell).file(name)
        if file is None:
            raise StorageError(f"{cell} has no {name}.")
        return file


def sweep(
    *overrides: str | Sequence[str],
    dataset: Data | Sequence[str | PathLike[str]] | None = None,
    config_dir: str | PathLike[str] | None = None,
    **values: Any,
) -> Sweep:
    """Run a grid, as the command does, and return its folder.

    `overrides` are the command line's, such as "algo=kmeans,birch" or "dataset.target=passed".
    A keyword is an override too, and a list, tuple or range in one is swept: `k=range(2, 6)`.
    `dataset` may be a DataFrame. A mistake raises `GridrunError`; a cell that fails does not,
    and has its `status` and `reason` in the results.
    """
    options = Options([Path(config_dir)] if config_dir else [])
    texts = [text for item in overrides for text in ([item] if isinstance(item, str) else item)]
    arguments: list[str | Override] = [text for text in texts if text not in ("-m", "--multirun")]
    multirun = len(arguments) < len(texts)
    arguments += [Override(key, _several(value)) for key, value in values.items()]
    if isinstance(dataset, pd.DataFrame):
        with _as_file(dataset) as file:
            path = _run([*arguments, Override("dataset", (file,))], options, multirun)
        return Sweep(path, dataset.copy())
    if dataset is not None:
        names = tuple(as_dataset(name, options) for name in _several(dataset))
        arguments.append(Override("dataset", names))
    return Sweep(_run(arguments, options, multirun))


def load(path: str | PathLike[str]) -> Sweep:
    """Open a sweep's folder. It is read as data: nothing in it is unpickled or imported."""
    return Sweep(path)


def _run(arguments: Sequence[str | Override], options: Options, multirun: bool) -> Path:
    try:
        with stoppable(), planned_sweep(arguments, options, multirun) as plan:
            if plan.settings.dry_run:
                raise ConfigError("dry_run=true prints a plan, so it is for the command line.")
            outcome = run_sweep(plan)
    except Stopped as stop:
        raise stop.as_usual() from None
    if outcome.stopped:
        raise outcome.stopped.as_usual()
    if not outcome.is_published:
        cell = next(cell for cell in outcome.folder.cells if cell.status != "ok")
        raise StorageError(
            f"{outcome.folder.path} keeps its earlier results, since these are not whole. "
            f"{cell.name} is {cell.status}: {cell.reason}"
        )
    return outcome.folder.path


def _several(value: Any) -> tuple[Any, ...]:
    """Return a keyword's values as a config holds them."""
    plain = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(plain, list | tuple | range):
        check_grid_size(len(plain))
        return tuple(item if isinstance(item, list) else _several(item)[0] for item in plain)
    return (str(plain) if isinstance(plain, PathLike) else plain,)


@contextmanager
def _as_file(data: Data) -> Iterator[Path]:
    """Yield data as a file, so that a DataFrame is typed, cleaned and cached like any other."""
    if not isinstance(data, pd.DataFrame):
        yield Path(data).expanduser()
        return
    has_ids = any(data.index.names) and not set(data.index.names) & set(data.columns)
    frame = data.reset_index(drop=not has_ids).rename(columns=str)
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise ConfigError(f'The DataFrame has two columns named "{repeated[0]}". Rename one.')
    # Parquet cannot hold a column of mixed numbers and text.
    mixed = [name for name in frame if pd.api.types.infer_dtype(frame[name]).startswith("mixed")]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "dataframe.parquet")
        frame.astype(dict.fromkeys(mixed, "str")).to_parquet(file, index=False)
        yield file


def _frame(file: Path, types: Mapping[str, Any] | None = None) -> pd.DataFrame:
    frame = pd.read_csv(file, dtype=types, keep_default_na=False, na_values=[""])
    texts = [str(name) for name, dtype in frame.dtypes.items() if dtype == "str"]
    frame[texts] = frame[texts].map(csv_text, na_action="ignore")
    return frame.rename(columns=csv_text)
