"""Read a corpus, clean it, and write its posts and its distinct texts and images."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from tqdm import tqdm

from pipeline.corpus.cleaning import TOO_LONG, Cleaner, CleanPost, chunks
from pipeline.corpus.post import Dropped, Post
from pipeline.errors import UserError
from pipeline.files import PREPARED, REPORTS
from pipeline.params import DataParams
from pipeline.registry import lookup
from pipeline.tables.writing import write_csv

STRING = pa.string()
POSTS = pa.schema(
    {"id": STRING, "text_key": STRING, "image_keys": pa.list_(STRING), "label": pa.int8(), "event": STRING}
    | {"time": pa.float64(), "split": STRING, "original": STRING}
)
TEXTS = pa.schema({"key": STRING, "item": STRING})
PICTURES = pa.schema(
    {"key": STRING, "width": pa.int32(), "height": pa.int32(), "phash": STRING, "sketch": STRING, "item": STRING}
)
DROPPED = pa.schema({"id": STRING, "reason": STRING})
CHUNK = 4096
ORIGINAL_CHARACTERS = 500  # Reports quote a post as it was written, up to here.


class Filter:
    """Says why a post is dropped, if it is. Of repeats, the first stays."""

    def __init__(self, params: DataParams) -> None:
        self.params = params
        self._ids: set[str] = set()
        self._contents: set[tuple[object, ...]] = set()

    def reason(self, post: CleanPost) -> str | None:
        # A post of only a link still counts as having text, so that published test sets stay whole.
        present = {"text": bool(post.source.text.strip()), "image": bool(post.pictures)}
        if post.source.label is None:
            return "no label"
        if post.too_long:
            return TOO_LONG
        for modality in self.params.require:
            if not present[modality]:
                return f"no {modality}"
        if post.source.id in self._ids:
            return "repeated id"
        self._ids.add(post.source.id)
        if self.params.drop_duplicates:
            content = (post.text_key, *post.image_keys)
            if content in self._contents:
                return "duplicate post"
            self._contents.add(content)
        return None


def prepare(params: DataParams) -> str:
    """Write data/prepared, and return a summary."""
    records: Iterable[Post | Dropped] = lookup("corpus", params.corpus, "READER")(params)
    clean, keep = Cleaner(params.min_image_side, params.translate), Filter(params)
    (PREPARED / "generated").mkdir(parents=True, exist_ok=True)
    dropped: list[tuple[str, str]] = []
    problems: list[tuple[str, str, str]] = []
    texts, pictures, kept = [], [], 0
    with pq.ParquetWriter(PREPARED / "posts.parquet", POSTS) as writer:
        for chunk in chunks(tqdm(records, desc="prepare", unit=" posts", disable=None), CHUNK):
            dropped += [(record.id, record.reason) for record in chunk if isinstance(record, Dropped)]
            posts = []
            for post in clean([record for record in chunk if isinstance(record, Post)]):
                problems += [(post.source.id, *problem) for problem in post.problems]
                if reason := keep.reason(post):
                    dropped.append((post.source.id, reason))
                else:
                    posts.append(post)
            kept += len(posts)
            writer.write_table(_table(POSTS, map(_row, posts)))
            texts.append(_table(TEXTS, {(post.text_key, post.text) for post in posts if post.text}))
            used = {(*picture, path) for post in posts for path, picture in post.pictures.items()}
            pictures.append(_table(PICTURES, used))
    write_csv(REPORTS / "image_problems.csv", ("id", "image", "problem"), problems)
    reasons = "".join(f"\n  dropped {count:,}: {reason}" for reason, count in Counter(r for _, r in dropped).items())
    if not kept:
        raise UserError(f"no post is left of {len(dropped):,} read.{reasons}")
    pq.write_table(_table(DROPPED, dropped), PREPARED / "dropped.parquet")
    text_count = _write_distinct(texts, PREPARED / "text.parquet")
    image_count = _write_distinct(pictures, PREPARED / "image.parquet")
    unusable = f"\n  {len(problems):,} images left out: see {REPORTS}/image_problems.csv" if problems else ""
    return f"{kept:,} posts with {text_count:,} distinct texts and {image_count:,} distinct images{reasons}{unusable}"


def _row(post: CleanPost) -> tuple[Any, ...]:
    source = post.source
    original = source.text[:ORIGINAL_CHARACTERS]
    return source.id, post.text_key, post.image_keys, source.label, source.event, source.time, source.split, original


def _table(schema: pa.Schema, rows: Iterable[tuple[Any, ...]]) -> pa.Table:
    columns = list(zip(*rows, strict=True))
    return pa.table(columns, schema=schema) if columns else schema.empty_table()


def _write_distinct(parts: list[pa.Table], path: Path) -> int:
    """One row a key, in key order, so that the bytes depend on the contents alone."""
    table = pa.concat_tables(parts).sort_by([("key", "ascending"), ("item", "ascending")])
    if len(table):
        keys = table["key"].combine_chunks()
        table = table.filter(pa.concat_arrays([pa.array([True]), pc.not_equal(keys[1:], keys[:-1])]))
    pq.write_table(table.combine_chunks(), path, row_group_size=65_536)
    return len(table)
