"""The labelled posts that a model remembers, as ids, labels and fingerprints, and which of them a post repeats."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from newsfuse.corpus.cleaning import CleanPost
from newsfuse.matching.fingerprints import open_fingerprints, picture_fingerprints, save_fingerprints
from newsfuse.matching.pictures import PictureIndex
from newsfuse.matching.text_index import TextIndex
from newsfuse.matching.texts import text_fingerprints
from newsfuse.model.votes import BOTH, PICTURE, TEXT

POSTS, TEXTS, PICTURES, PICTURE_INDEX = "posts.parquet", "texts.arrow", "pictures.arrow", "pictures.index"


@dataclass(frozen=True)
class Repeated:
    """The training posts that one post repeats."""

    rows: np.ndarray
    kinds: np.ndarray  # What matched: BOTH, PICTURE or TEXT.


class TrainingPosts:
    """`table` has the columns id, label, text_key and image_keys. The fingerprints are by key."""

    def __init__(self, table: pa.Table, texts: Mapping[str, bytes], pictures: Mapping[str, bytes]) -> None:
        self.table, self._texts, self._pictures = table, texts, pictures
        self.labels: np.ndarray = np.array(table["label"].to_pylist())  # to_numpy would import pandas, slowly.
        self._with_text = _Owners([key] if key else [] for key in table["text_key"].to_pylist())
        self._with_picture = _Owners(table["image_keys"].to_pylist())
        self._text_index = TextIndex()
        self._text_index.add({key: texts[key] for key in self._with_text.keys})
        self._picture_index: PictureIndex | None = None

    def repeated_by(self, posts: Sequence[CleanPost]) -> list[Repeated]:
        texts = text_fingerprints([post.text for post in posts])
        paths = {picture.key: path for post in posts for path, picture in post.pictures.items()}
        pictures = picture_fingerprints(paths) if self._with_picture.keys else {}
        copies = {key: self._indexed_pictures().copies_of(key, fingerprint) for key, fingerprint in pictures.items()}
        return [
            self.repeated(text, (copy for key in post.image_keys for copy in copies.get(key, ())))
            for post, text in zip(posts, texts, strict=True)
        ]

    def repeated(self, text_fingerprint: bytes, picture_keys: Iterable[str]) -> Repeated:
        """The posts that have a repost of this text, or one of these pictures."""
        by_text = self._with_text.of(self._text_index.copies_of(text_fingerprint))
        by_picture = self._with_picture.of(picture_keys)
        if not (len(by_text) or len(by_picture)):  # As for most posts.
            return Repeated(by_text, by_text)
        rows = np.union1d(by_text, by_picture)
        has_text, has_picture = np.isin(rows, by_text), np.isin(rows, by_picture)
        return Repeated(rows, np.select([has_text & has_picture, has_picture], [BOTH, PICTURE], TEXT))

    def save(self, folder: Path) -> None:
        folder.mkdir()
        pq.write_table(self.table, folder / POSTS)
        save_fingerprints(folder / TEXTS, ((key, self._texts[key]) for key in self._with_text.keys))
        save_fingerprints(folder / PICTURES, ((key, self._pictures[key]) for key in self._with_picture.keys))
        self._indexed_pictures().save(folder / PICTURE_INDEX)

    @staticmethod
    def open(folder: Path) -> TrainingPosts:
        texts, pictures = open_fingerprints(folder / TEXTS), open_fingerprints(folder / PICTURES)
        posts = TrainingPosts(pq.ParquetFile(folder / POSTS).read(), texts, pictures)
        posts._picture_index = PictureIndex.open(folder / PICTURE_INDEX, pictures.__getitem__)
        return posts

    def _indexed_pictures(self) -> PictureIndex:
        if self._picture_index is None:
            self._picture_index = PictureIndex(self._pictures.__getitem__)
            for key in self._with_picture.keys:
                self._picture_index.add({key: self._pictures[key]})
        return self._picture_index


class _Owners:
    """The posts that have each key."""

    def __init__(self, keys_by_post: Iterable[list[str]]) -> None:
        self._rows: dict[str, list[int]] = {}
        for row, keys in enumerate(keys_by_post):
            for key in keys:
                self._rows.setdefault(key, []).append(row)
        self.keys = self._rows.keys()

    def of(self, keys: Iterable[str]) -> np.ndarray:
        return np.array([row for key in keys for row in self._rows.get(key, ())], np.int64)
