"""Content keys: which texts and images a post has, and which row holds each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from newsfuse.mapped import ROWS_A_BATCH, mapped_array, read_batches

KEY = "S32"


class KeyIndex:
    def __init__(self, keys: np.ndarray) -> None:
        # Stores and prepared lists are in key order, and then nothing is copied.
        self._order = None if (keys[:-1] <= keys[1:]).all() else np.argsort(keys, kind="stable")
        self._sorted = keys if self._order is None else keys[self._order]

    def rows(self, wanted: np.ndarray) -> np.ndarray:
        """The row of each wanted key, or -1."""
        rows = np.full(len(wanted), -1, np.int32)
        for start in range(0, len(wanted) if len(self._sorted) else 0, ROWS_A_BATCH):
            some = wanted[start : start + ROWS_A_BATCH]
            at = np.searchsorted(self._sorted, some).clip(max=len(self._sorted) - 1)
            found = at if self._order is None else self._order[at]
            rows[start : start + ROWS_A_BATCH] = np.where(self._sorted[at] == some, found, -1)
        return rows


@dataclass(frozen=True)
class KeyLists:
    """Some keys for each post or item."""

    keys: np.ndarray  # One list after another.
    counts: np.ndarray

    @staticmethod
    def of(lists: Sequence[Sequence[str]]) -> KeyLists:
        return KeyLists(np.array([key for own in lists for key in own], KEY), np.array(list(map(len, lists))))

    @staticmethod
    def read(path: Path, column: str) -> KeyLists:
        """From a Parquet column of lists of keys, or of single keys where an empty one is none."""
        counts = [np.empty(0, np.uint8)]

        def parts() -> Iterator[np.ndarray]:
            for (cells,) in (batch.columns for batch in read_batches(path, [column])):
                listed = pa.types.is_list(cells.type)
                sizes = pc.list_value_length(cells) if listed else pc.not_equal(cells, "")
                counts.append(sizes.cast(pa.uint8()).to_numpy())
                yield np.array((cells.flatten() if listed else cells.filter(sizes)).to_pylist(), KEY)

        return KeyLists(mapped_array(parts(), KEY), np.concatenate(counts))

    def rows_in(self, keys: np.ndarray) -> np.ndarray:
        """[lists, longest], filled with -1. A key that is not among `keys` gets -1 too."""
        rows = np.full((len(self.counts), max(1, self.counts.max(initial=0))), -1, np.int32)
        rows[np.arange(rows.shape[1]) < self.counts[:, None]] = KeyIndex(keys).rows(self.keys)
        return rows
