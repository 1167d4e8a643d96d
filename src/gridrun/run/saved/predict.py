"""Applying a saved cell's model to new rows. The model is JSON: nothing it names is imported."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gridrun.core.errors import StorageError
from gridrun.core.plain import Json
from gridrun.core.study import study_kind
from gridrun.data.new_rows import load_new_rows
from gridrun.store.checksums import require_unchanged
from gridrun.store.files import DAMAGE, long_path, read_json
from gridrun.store.migrations import migrate_model

# These say why a row has no prediction, so they stay.
_COUNTS = ["gaps", "unseen", "unseen_answers"]


@dataclass(frozen=True)
class Prediction:
    """A line for each row of a file, and what the user should know."""

    rows: pd.DataFrame
    # What holds for any file, and what is amiss with this one.
    notes: list[str]
    warnings: list[str]


def predict_file(cell: Path, file: Path, read: Json, keep: Sequence[str] = ()) -> Prediction:
    """Apply a cell's model to a file, which is read as `read` says. `keep` are columns to copy."""
    saved = saved_model(long_path(cell))
    try:
        model = migrate_model(saved, long_path(cell))["model"]
        new = load_new_rows(saved["schema"], file, model["features"], read, keep)
        predict = pkgutil.resolve_name(study_kind(saved["task"]).predictor or "")
        predicted = predict(model, new.table)
    except DAMAGE as error:
        damaged = f"{cell / 'model.json'} is damaged ({error!r})"
        raise StorageError(f"{damaged}. Run the sweep again.") from None
    warnings = list(new.warnings)
    if unplaced := int((predicted.iloc[:, 0].isna() & ~new.unreadable).sum()):
        warnings.append(f"Rows with too many gaps or unseen answers to be placed: {unplaced:,}.")
    if new.unreadable.any():
        for name in predicted.columns.difference(_COUNTS):
            is_whole = predicted[name].dtype.kind == "i"
            predicted[name] = predicted[name].astype("Int64" if is_whole else float)
            predicted[name] = predicted[name].mask(new.unreadable)
    frame, ids = new.table.frame, list(new.table.ids)
    who = frame[ids] if ids else pd.DataFrame({"row": frame.index + 1})
    kept = new.kept.drop(columns=ids, errors="ignore")
    kept = kept.rename(columns={name: f"{name} (given)" for name in (*who, *predicted)})
    rows = pd.concat([who, kept, predicted], axis="columns")
    return Prediction(rows, list(model.get("notes") or []), warnings)


def saved_model(cell: Path) -> Json:
    require_unchanged(cell, "model.json", "record.json")
    if (cell / "model.json").is_file():
        return read_json(cell / "model.json")  # type: ignore[no-any-return]
    if not (cell / "record.json").is_file():
        example = next(iter(sorted(cell.glob("cells/*/model.json"))), None)
        way_out = example.parent if example else "outputs/SWEEP/cells/CELL"
        raise StorageError(f"{cell} is not a cell's folder. Name one, such as {way_out}.")
    record = read_json(cell / "record.json")
    if record["status"] != "ok":
        raise StorageError(
            f"{cell.name} has no model; it is {record['status']}: {record['reason']}"
        )
    raise StorageError(
        f"The model of {cell.name} has no JSON form, and predict runs no code from a folder. "
        f"Python hands over the fitted estimators: "
        f"gridrun.load({str(cell.parent.parent)!r}).estimators({cell.name!r})"
    )
