"""Predictions as CSV or JSON Lines, and one prediction for a person to read."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from newsfuse.errors import UserError
from newsfuse.prediction.result import COLUMNS, EXPLAINED_COLUMNS, Prediction, kept_name
from newsfuse.tables.writing import stream_csv
from newsfuse.wording import printable


def write_json_lines(predictions: Iterable[Prediction], file: TextIO, explain: bool) -> None:
    file.writelines(json.dumps(prediction.columns(explain)) + "\n" for prediction in predictions)


def write_csv(predictions: Iterable[Prediction], file: TextIO, explain: bool, keep: Sequence[str]) -> None:
    header = [*COLUMNS, *(EXPLAINED_COLUMNS if explain else ()), *map(kept_name, dict.fromkeys(keep))]

    def cells(prediction: Prediction) -> list[object]:
        row = _flat_columns(prediction)
        return [row.get(column) for column in header]

    stream_csv(file, header, map(cells, predictions))


def write_for_reading(prediction: Prediction, file: TextIO) -> None:
    """A line for each column that has a value, and for each neighbour."""
    columns = _flat_columns(prediction)
    columns.pop("nearest", None)
    lines = [(column, value) for column, value in columns.items() if value not in (None, "")]
    if prediction.explanation:
        lines += [("nearest", neighbour) for neighbour in prediction.explanation.nearest]
    width = max(len(column) for column, _ in lines)
    for column, value in lines:
        print(f"{column:{width}}  {printable(str(value))}", file=file)


def _flat_columns(prediction: Prediction) -> dict[str, object]:
    row = prediction.columns() | {"unfamiliar": "yes" if prediction.unfamiliar else ""}
    if reasons := prediction.explanation:
        row["nearest"] = " | ".join(map(str, reasons.nearest))
        row["words"] = " | ".join(map(str, reasons.words))
    return row


def check_holds_only_predictions(path: Path) -> None:
    """Scores can be made again, but any other table may be someone's only copy."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        first_line = file.readline(100_000)
    if first_line and not all(column.encode() in first_line for column in ("p_fake", "verdict", "problem")):
        raise UserError(f"--out {path} exists, and does not hold earlier scores. Choose another name, or delete it")
