"""Read a corpus, clean it, and write its posts and its distinct texts and images."""

import gc
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import batched
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from newsfuse.corpus.cleaning import TOO_LONG, Cleaner, CleanPost
from newsfuse.corpus.params import DataParams
from newsfuse.corpus.post import Dropped, Post
from newsfuse.corpus.scratch import Rows, Seen, scratch_database
from newsfuse.errors import UserError
from newsfuse.files import PREPARED, REPORTS
from newsfuse.plugins import load_reader
from newsfuse.tables.writing import write_csv
from newsfuse.wording import counted

STRING = pa.string()
POSTS = pa.schema(
    {"id": STRING, "text_key": STRING, "image_keys": pa.list_(STRING), "label": pa.int8(), "event": STRING}
    | {"time": pa.float64(), "split": STRING, "original": STRING}
)
TEXTS = pa.schema({"key": STRING, "item": STRING})
PICTURES = pa.schema(
    {"key": STRING, "width": pa.int32(), "height": pa.int32(), "phash": STRING, "sketch": STRING}
    | {"looks": STRING, "item": STRING}
)
DROPPED = pa.schema({"id": STRING, "reason": STRING})
PROBLEMS = ("id", "image", "problem")
CHUNK = 4096
ORIGINAL_CHARACTERS = 500  # Reports quote a post as it was written, up to here.


class Filter:
    """Says why a post is dropped, if it is. Of repeats, the first stays."""

    def __init__(self, params: DataParams, database: sqlite3.Connection) -> None:
        self.params, self._ids, self._contents = params, Seen(database), Seen(database)

    def reason(self, post: CleanPost) -> str | None:
        if post.source.label is None:
            return "no label"
        if post.too_long:
            return TOO_LONG
        for modality in self.params.require:
            # A post of only a link still counts as having text, so that published test sets stay whole.
            if not (post.source.text.strip() if modality == "text" else post.pictures):
                return f"no {modality}"
        if self._ids.again(post.source.id):
            return "repeated id"
        if self.params.drop_duplicates and self._contents.again(",".join([post.text_key, *post.image_keys])):
            return "duplicate post"
        return None


def prepare(params: DataParams) -> str:
    """Write data/prepared, and return a summary."""
    with scratch_database() as database, _rare_garbage_collection():
        return _prepare(params, database)


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """A chunk is many small objects with no cycles. Searching them for cycles would take a fifth of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(50 * CHUNK)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _prepare(params: DataParams, database: sqlite3.Connection) -> str:
    records: Iterable[Post | Dropped] = load_reader(params.corpus)(params)
    clean, keep = Cleaner(params.min_image_side, params.translate), Filter(params, database)
    (PREPARED / "generated").mkdir(parents=True, exist_ok=True)
    texts, pictures, dropped, problems = (Rows(database, len(names)) for names in (TEXTS, PICTURES, DROPPED, PROBLEMS))

    def kept_rows() -> Iterator[tuple[Any, ...]]:
        for chunk in batched(tqdm(records, desc="prepare", unit=" posts", disable=None), CHUNK, strict=False):
            cleaned = clean([record for record in chunk if isinstance(record, Post)])
            judged = [(post, keep.reason(post)) for post in cleaned]
            posts = [post for post, reason in judged if not reason]
            dropped.add((record.id, record.reason) for record in chunk if isinstance(record, Dropped))
            dropped.add((post.source.id, reason) for post, reason in judged if reason)
            problems.add((post.source.id, *problem) for post in cleaned for problem in post.problems)
            texts.add({(post.text_key, post.text) for post in posts if post.text})
            pictures.add({(*picture, path) for post in posts for path, picture in post.pictures.items()})
            yield from map(_row, posts)

    kept = _write("posts", POSTS, kept_rows())
    write_csv(REPORTS / "image_problems.csv", PROBLEMS, problems)
    reasons = "".join(f"\n  dropped {count:,}: {reason}" for reason, count in Counter(r for _, r in dropped).items())
    if not kept:
        raise UserError(f"no post is left of {dropped.count:,} read.{reasons}")
    _write("dropped", DROPPED, dropped)
    # In key order, so that the bytes depend on the contents alone.
    text_count, image_count = _write("text", TEXTS, texts.distinct()), _write("image", PICTURES, pictures.distinct())
    contents = f"{counted(text_count, 'distinct text')} and {counted(image_count, 'distinct image')}"
    unusable = f"\n  {counted(problems.count, 'image')} left out: see {REPORTS}/image_problems.csv"
    return f"{counted(kept, 'post')} with {contents}{reasons}{unusable if problems.count else ''}"


def _row(post: CleanPost) -> tuple[Any, ...]:
    source = post.source
    original = source.text[:ORIGINAL_CHARACTERS]
    return source.id, post.text_key, post.image_keys, source.label, source.event, source.time, source.split, original


def _write(name: str, schema: pa.Schema, rows: Iterable[tuple[Any, ...]]) -> int:
    count = 0
    with pq.ParquetWriter(PREPARED / f"{name}.parquet", schema) as writer:
        for chunk in batched(rows, CHUNK, strict=False):
            writer.write_table(pa.table(list(zip(*chunk, strict=True)), schema=schema))
            count += len(chunk)
    return count
