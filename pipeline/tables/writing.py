"""CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from pipeline.files import written_aside


def inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    risky = isinstance(cell, str) and (cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")))
    return f"'{cell}" if risky else cell


def stream_csv(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    plain = csv.writer(file, lineterminator="\n")
    quoted = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    plain.writerow(header)
    for row in rows:
        cells = [inert(cell) for cell in row]
        # Spreadsheets may also split at these, which would start a new cell in the middle of the text.
        splittable = any(isinstance(cell, str) and (";" in cell or "\t" in cell or "\r" in cell) for cell in cells)
        (quoted if splittable else plain).writerow(cells)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with written_aside(path) as aside, aside.open("w", encoding="utf-8", newline="") as file:
        stream_csv(file, header, rows)
