"""Applying a saved cell's model to new rows. The model is JSON: nothing it names is imported."""

from pathlib import Path

import pandas as pd

from gridrun.cell import Json
from gridrun.data.load import load_new_rows
from gridrun.errors import StorageError
from gridrun.store.files import read_json


def predict_file(cell: Path, file: Path, read: Json) -> tuple[pd.DataFrame, list[str]]:
    """Return a line for each row of a file, and the model's notes."""
    saved = _saved_model(cell)
    try:
        model = saved["model"]
        table = load_new_rows(saved["schema"], file, model["features"], read or None)
        if saved["task"] == "clustering":
            from gridrun.clustering.predict import predict
        else:
            from gridrun.classification.predict import predict
        predicted = predict(model, table)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise StorageError(
            f"{cell / 'model.json'} is damaged ({error!r}). Run the sweep again."
        ) from None
    ids = (
        table.frame[list(table.ids)] if table.ids else pd.DataFrame({"row": table.frame.index + 1})
    )
    notes = list(model.get("notes") or [])
    if unplaced := int(predicted.iloc[:, 0].isna().sum()):
        notes.append(f"Rows with too many gaps or unseen answers to be placed: {unplaced:,}.")
    return pd.concat([ids, predicted], axis="columns"), notes


def _saved_model(cell: Path) -> Json:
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
