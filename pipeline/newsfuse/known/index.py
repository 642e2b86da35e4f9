"""Fingerprints of texts and pictures, kept in a folder that can always be built again."""

import threading
import uuid
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import batched
from pathlib import Path
from sqlite3 import Connection, Row

from newsfuse.known.database import Database
from newsfuse.matching import fingerprints
from newsfuse.matching.pictures import PictureIndex
from newsfuse.matching.text_index import TextIndex
from newsfuse.matching.texts import text_fingerprints

SCHEMA = (
    """CREATE TABLE fingerprints (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        key TEXT NOT NULL,
        fingerprint BLOB NOT NULL,
        UNIQUE (kind, key)
    )""",
    "CREATE INDEX in_order ON fingerprints (kind, number)",
    """CREATE TABLE state (
        edition TEXT,  -- Changes when what a process holds in memory is no longer a part of this file.
        stamp TEXT,
        snapshot TEXT,  -- A file that indexes the pictures up to the number snapshot_end.
        snapshot_end INTEGER
    )""",
    "INSERT INTO state VALUES (hex(randomblob(8)), '', '', 0)",
)
PICTURES_A_STEP = 256  # A kill loses the work on no more than these.
SNAPSHOT_AFTER = 5000  # Fewer pictures are indexed faster than a person notices.


class ContentIndex:
    """Finds the texts and pictures that a new one copies. It sees at once what other processes add."""

    _texts_end: int  # The number of the last fingerprint in each index.
    _pictures_end: int

    def __init__(self, parent: Path) -> None:
        self.folder = parent / f"index-{fingerprints.VERSION}"
        self._database = Database(self.folder / "fingerprints.sqlite", SCHEMA, format=1)
        self._lock = threading.Lock()
        self._start_afresh(edition="")

    def add(self, texts: Mapping[str, str], pictures: Mapping[str, str]) -> None:
        """Cleaned texts and the paths of pictures, by content key."""
        new_texts = self.lacking("text", texts)
        self._insert("text", dict(zip(new_texts, text_fingerprints([texts[key] for key in new_texts]), strict=True)))
        for keys in batched(self.lacking("picture", pictures), PICTURES_A_STEP, strict=False):
            self._insert("picture", fingerprints.picture_fingerprints({key: pictures[key] for key in keys}))

    def lacking(self, kind: str, keys: Collection[str]) -> list[str]:
        query = "SELECT 1 FROM fingerprints WHERE kind = ? AND key = ?"
        with self._database.reading() as database:
            return [key for key in keys if not database.execute(query, [kind, key]).fetchone()]

    def remove(self, parts: Iterable[tuple[str, str]]) -> None:
        with self._database.writing() as database:
            for kind, key in parts:
                query = "DELETE FROM fingerprints WHERE kind = ? AND key = ? RETURNING number"
                for (number,) in database.execute(query, [kind, key]).fetchall():
                    if kind == "picture":  # Left in an index, it could crowd a live picture out of the candidates.
                        database.execute("UPDATE state SET edition = hex(randomblob(8))")
                        database.execute("UPDATE state SET snapshot_end = 0 WHERE snapshot_end >= ?", [number])
        self.save_snapshot()

    def copies_of_texts(self, texts: Mapping[str, str]) -> dict[str, list[str]]:
        if not texts:
            return {}
        prints = dict(zip(texts, text_fingerprints(list(texts.values())), strict=True))
        with self._lock:
            with self._database.reading() as database:
                self._state(database)
                self._texts_end = _load(database, "text", self._texts_end, self._texts)
            return {key: self._texts.copies_of(prints[key]) if prints[key] else [] for key in texts}

    def copies_of_pictures(self, pictures: Mapping[str, str]) -> dict[str, list[str]]:
        with self._database.reading() as database:
            if not database.execute("SELECT 1 FROM fingerprints WHERE kind = 'picture'").fetchone():
                return {key: [] for key in pictures}
            prints = {key: stored for key in pictures if (stored := _picture_fingerprint(database, key))}
        prints |= fingerprints.picture_fingerprints({key: pictures[key] for key in pictures if key not in prints})
        return {key: self._copies_of_picture(key, prints[key]) for key in pictures}

    @property
    def stamp(self) -> str:
        """How far the owner has got in adding its content."""
        with self._database.reading() as database:
            return database.execute("SELECT stamp FROM state").fetchone()["stamp"]

    @stamp.setter
    def stamp(self, stamp: str) -> None:
        with self._database.writing() as database:
            database.execute("UPDATE state SET stamp = ?", [stamp])

    def save_snapshot(self) -> None:
        """Spare the next process from indexing many pictures as it starts."""
        with self._database.writing() as database:
            query = "SELECT count(*) FROM fingerprints, state WHERE kind = 'picture' AND number > snapshot_end"
            if database.execute(query).fetchone()[0] < SNAPSHOT_AFTER:
                return
            index = PictureIndex(self._fetch)
            end = _load(database, "picture", 0, index)
            snapshot = self.folder / f"snapshot-{uuid.uuid4().hex}"
            for old in self.folder.glob("snapshot-*"):
                old.unlink()
            index.save(snapshot)
            database.execute("UPDATE state SET snapshot = ?, snapshot_end = ?", [snapshot.name, end])

    def _insert(self, kind: str, prints: Mapping[str, bytes]) -> None:
        if prints:
            query = "INSERT OR IGNORE INTO fingerprints (kind, key, fingerprint) VALUES (?, ?, ?)"
            with self._database.writing() as database:
                database.executemany(query, [(kind, key, fingerprint) for key, fingerprint in prints.items()])

    def _copies_of_picture(self, key: str, fingerprint: bytes) -> list[str]:
        # One view of the file for the candidates and their fingerprints, and a short one, since writers wait for it.
        with self._lock, self._database.reading() as self._view:
            state = self._state(self._view)
            if state["snapshot_end"] >= self._pictures_end + SNAPSHOT_AFTER:
                with suppress(FileNotFoundError, ValueError):  # Without it, the start is only slower.
                    self._pictures = PictureIndex.open(self.folder / state["snapshot"], self._fetch)
                    self._pictures_end = state["snapshot_end"]
            self._pictures_end = _load(self._view, "picture", self._pictures_end, self._pictures)
            return self._pictures.copies_of(key, fingerprint)

    def _fetch(self, key: str) -> bytes:
        return _picture_fingerprint(self._view, key)

    def _state(self, database: Connection) -> Row:
        state = database.execute("SELECT * FROM state").fetchone()
        if state["edition"] != self._edition:
            self._start_afresh(state["edition"])
        return state

    def _start_afresh(self, edition: str) -> None:
        self._edition = edition
        self._texts = TextIndex()
        self._pictures = PictureIndex(self._fetch)
        self._texts_end = self._pictures_end = 0


def _picture_fingerprint(database: Connection, key: str) -> bytes:
    row = database.execute("SELECT fingerprint FROM fingerprints WHERE kind = 'picture' AND key = ?", [key]).fetchone()
    return row["fingerprint"] if row else b""


def _load(database: Connection, kind: str, after: int, index: PictureIndex | TextIndex) -> int:
    """Add the fingerprints after a number to an index in memory, and return the last one's number."""
    query = "SELECT number, key, fingerprint FROM fingerprints WHERE kind = ? AND number > ? ORDER BY number"
    for rows in batched(database.execute(query, [kind, after]), 20_000, strict=False):
        index.add({row["key"]: row["fingerprint"] for row in rows if row["fingerprint"]})
        after = rows[-1]["number"]
    return after
