"""The one pass over the user's files. It copies the cells that have a role into a temporary file."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from newsfuse.corpus.labelling import LabelBook
from newsfuse.corpus.links import Claims
from newsfuse.corpus.post_table import PostTable
from newsfuse.corpus.references import EmbeddedPictures, ImageCell
from newsfuse.corpus.repeats import KEYS
from newsfuse.corpus.scratch import Spool
from newsfuse.errors import UserError, unknown
from newsfuse.mapped import mapped_array
from newsfuse.tables.cells import BLANKS, as_name, as_text
from newsfuse.tables.names import ADDED, SPLIT_WORDS, split_named
from newsfuse.tables.table import Row


class Cells(NamedTuple):
    """Some rows of one table, by column."""

    table: int
    numbers: list[int]
    ids: list[str]
    numbered: list[bool]
    texts: list[str]
    images: list[ImageCell]
    events: list[str | None]
    times: list[str]
    splits: list[str | None]
    extras: dict[str, list[str]]


class Loader:
    """Without a label book, rows are only to be scored: all are kept, and none is compared with another."""

    def __init__(self, tables: Sequence[PostTable], embedded: EmbeddedPictures, book: LabelBook | None) -> None:
        self.tables, self.claims = tables, Claims()
        self._embedded, self._book = embedded, book
        self._spool = Spool()
        self._rows_so_far: Counter[str] = Counter()
        self.keys = mapped_array(self._load(), KEYS)  # For each row, if there is a label book.

    def __iter__(self) -> Iterator[Cells]:
        return (Cells(*batch) for batch in self._spool)

    def ids_at(self, rows: Collection[int]) -> list[str]:
        """The distinct ids of these rows, which are counted through all the tables."""
        wanted = set(rows)
        ids = (id for cells in self for id in cells.ids) if wanted else ()
        return list(dict.fromkeys(id for row, id in enumerate(ids) if row in wanted))

    def _load(self) -> Iterator[np.ndarray]:
        for at, table in enumerate(self.tables):
            for rows in table.batches(with_blanks=self._book is None):
                yield self._add(at, table, rows)

    def _add(self, at: int, table: PostTable, rows: list[Row]) -> np.ndarray:
        """Keep the cells of these rows, and return their keys."""
        numbers = [number for number, _ in rows]
        given_ids, texts = table.ids(rows), table.texts(rows)
        by_id = table.linker.by_id
        images = (
            list[ImageCell](given_ids)
            if by_id
            else table.image_cells(rows, self._embedded, table.columns.get("image", []))
        )
        pictures = {}
        for cell in dict.fromkeys(images):
            links = table.linker.links(cell)
            pictures[cell] = tuple(link.path or link.reference for link in links)
            for link in links:
                self.claims.add(link)
        if by_id and len(self.tables) > 1:
            self._claim_by_text(given_ids, texts, pictures)

        ids = self._ids_or_numbers(table, given_ids)
        splits = self._splits(table, rows)
        events = each_distinct(_event, table.values("event", rows))
        extras = {name: table.table.cells(column, rows, _as_kept) for name, column in table.extras.items()}
        numbered = [not id for id in given_ids]
        self._spool.add((at, numbers, ids, numbered, texts, images, events, table.values("time", rows), splits, extras))
        if not self._book:
            return np.empty(0, KEYS)
        keys = np.empty(len(rows), KEYS)
        keys["id"] = _hashes(ids)
        keys["text"] = _hashes(map(str.strip, texts))
        keys["pictures"] = _hashes(map(pictures.__getitem__, images))
        keys["names_pictures"] = "image" in table.columns
        keys["table"] = at
        keys["label_code"] = self._book.codes(table, numbers, table.values("label", rows), splits)
        return keys

    def _claim_by_text(self, ids: list[str], texts: list[str], pictures: dict[ImageCell, tuple[str, ...]]) -> None:
        """Where ids restart in each file, 1.jpg cannot be the picture of every first post."""
        for id, text in zip(ids, texts, strict=True):
            for path in pictures[id]:
                self.claims.add_post(path, text)

    def _ids_or_numbers(self, table: PostTable, ids: list[str]) -> list[str]:
        prefix = table.named_split or "row"
        first = self._rows_so_far[prefix] + 1
        self._rows_so_far[prefix] += len(ids)
        return ids if all(ids) else [id or f"{prefix}-{number}" for number, id in enumerate(ids, first)]

    def _splits(self, table: PostTable, rows: list[Row]) -> list[str | None]:
        cells = table.values("split", rows)
        splits = {cell: ADDED if cell.strip().lower() == ADDED else split_named(cell) for cell in dict.fromkeys(cells)}
        for cell, split in splits.items():
            if not split and cell.strip().lower() not in BLANKS:
                place = table.table.place(rows[cells.index(cell)][0])
                raise UserError(
                    f"{place}: {unknown('split', cell, SPLIT_WORDS)}. Give --column split= to ignore splits"
                )
        return [splits[cell] for cell in cells]


def each_distinct[Key: Hashable](function: Callable[[Key], Any], values: Sequence[Key]) -> list[Any]:
    """The function of each value, computed once for each distinct one."""
    results = {value: function(value) for value in dict.fromkeys(values)}
    return [results[value] for value in values]


def _event(cell: str) -> str | None:
    name = as_name(unicodedata.normalize("NFC", cell).casefold())
    return None if name in BLANKS else name


def _as_kept(value: Any) -> str:
    """A column that is only carried along may hold anything."""
    if isinstance(value, dict) or (isinstance(value, list) and len(value) > 1):
        return as_text(json.dumps(value, ensure_ascii=False, default=lambda _: None))
    return _as_kept(value[0]) if isinstance(value, list) and value else as_text(value)


def _hashes(values: Any) -> np.ndarray:
    return np.fromiter(map(hash, values), np.int64)
