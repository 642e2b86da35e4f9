"""Known posts as a table, for training on them or for adding them to another store."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import batched
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from newsfuse.errors import UserError
from newsfuse.files import written_aside
from newsfuse.known.records import KnownPost
from newsfuse.known.store import KnownPosts

# Pictures are inside the file, in Hugging Face's layout, so that it needs no folder beside it.
SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "image": pa.list_(pa.struct({"bytes": pa.binary(), "path": pa.string()})),
        "label": pa.string(),
        "split": pa.string(),
        "note": pa.string(),
        "picture_is_fake": pa.bool_(),
        "decided": pa.string(),
    },
    metadata={"newsfuse": "decisions"},
)
POSTS_A_GROUP = 64
LISTED = ("id", "label", "picture_is_fake", "pictures", "text", "note", "decided")


def export(known: KnownPosts, path: Path) -> int:
    """Write a Parquet file, oldest decision first, and return the number of posts."""
    if path.suffix != ".parquet":
        raise UserError(f"{path} must end in .parquet, which can hold the pictures. `newsfuse known list` prints CSV")
    if path.exists() and not _is_export(path):
        raise UserError(f"{path} exists and is not an earlier export. Choose another name")
    posts = known.search().posts[::-1]
    with written_aside(path) as aside, pq.ParquetWriter(aside, SCHEMA) as writer:
        for group in batched(posts, POSTS_A_GROUP, strict=False):
            rows = []
            for post in group:
                pictures = [{"bytes": known.pictures.path(key).read_bytes(), "path": key} for key in post.pictures]
                rows.append(dict(zip(LISTED, listed(post), strict=True)) | {"image": pictures, "split": "added"})
            writer.write_table(pa.Table.from_pylist(rows, SCHEMA))
    return len(posts)


def listed(post: KnownPost) -> Sequence[object]:
    """The cells under LISTED."""
    decided = datetime.fromtimestamp(post.decided, UTC).isoformat(timespec="seconds")
    return post.id, post.label, post.picture_is_fake, len(post.pictures), post.text, post.note, decided


def _is_export(path: Path) -> bool:
    try:
        return SCHEMA.metadata.items() <= (pq.read_schema(path).metadata or {}).items()
    except pa.ArrowInvalid:
        return False
