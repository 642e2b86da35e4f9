"""Search a whole corpus for copies. It sees distinct pictures and texts, and no posts or labels."""

from collections.abc import Iterator, Mapping
from itertools import batched
from pathlib import Path

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from newsfuse.files import COPIES, PREPARED
from newsfuse.mapped import mapped_array, mapped_table, rows_of
from newsfuse.matching.copies import ARRAYS, PICTURE_FINGERPRINTS, TEXT_FINGERPRINTS, Copies
from newsfuse.matching.fingerprints import open_fingerprints, picture_fingerprints, save_fingerprints
from newsfuse.matching.text_index import pairs_among
from newsfuse.matching.texts import SIGNATURE, text_fingerprints
from newsfuse.wording import counted

CHUNK = 1024
LINKS_A_PICTURE = 16  # Enough to join a picture to its copies, however many they are.


def write_copies() -> str:
    """Write data/copies, and return a summary."""
    images, texts = (mapped_table(PREPARED / f"{name}.parquet") for name in ("image", "text"))
    copies = find_copies(images, texts, COPIES)
    for name in ARRAYS:
        np.save(COPIES / f"{name}.npy", getattr(copies, name))
    copied_pictures, copied_texts = (len(np.unique(pairs)) for pairs in (copies.picture_pairs, copies.text_pairs))
    return (
        f"{copied_pictures:,} of {counted(len(images), 'picture')} and "
        f"{copied_texts:,} of {counted(len(texts), 'text')} have a copy"
    )


def find_copies(images: pa.Table, texts: pa.Table, folder: Path) -> Copies:
    """Each table has `key` and `item`, which is a path or a cleaned text. The fingerprints are kept in `folder`."""
    save_fingerprints(folder / PICTURE_FINGERPRINTS, _of_pictures(images))
    save_fingerprints(folder / TEXT_FINGERPRINTS, _of_texts(texts))
    of_pictures, of_texts = (open_fingerprints(folder / name) for name in (PICTURE_FINGERPRINTS, TEXT_FINGERPRINTS))
    short = of_texts.sizes() == 0
    signatures = mapped_array(of_texts.contents(), SIGNATURE)
    text_pairs = np.flatnonzero(~short)[pairs_among(signatures)]
    return Copies(picture_pairs(of_pictures), text_pairs, short, of_pictures, of_texts)


def picture_pairs(fingerprints: Mapping[str, bytes]) -> np.ndarray:
    """Each picture is looked up among those before it, and then joins them."""
    if not fingerprints:
        return np.empty((0, 2), np.int64)
    from newsfuse.matching.pictures import PictureIndex  # A corpus of texts needs neither OpenCV nor faiss.

    index = PictureIndex(fingerprints.__getitem__, every_code=True)
    row_of = {key: row for row, key in enumerate(fingerprints)}
    pairs: list[tuple[int, int]] = []
    for key, fingerprint in tqdm(fingerprints.items(), desc="copies", unit=" pictures", disable=None):
        pairs += ((row_of[copy], row_of[key]) for copy in index.copies_of(key, fingerprint, LINKS_A_PICTURE))
        index.add({key: fingerprint})
    return np.array(pairs, np.int64).reshape(-1, 2)


def _of_pictures(images: pa.Table) -> Iterator[tuple[str, bytes]]:
    rows = tqdm(rows_of(images.select(["key", "item"])), "fingerprints", len(images), unit=" pictures", disable=None)
    for chunk in batched(rows, CHUNK, strict=False):
        yield from picture_fingerprints(dict(chunk)).items()


def _of_texts(texts: pa.Table) -> Iterator[tuple[str, bytes]]:
    for chunk in batched(rows_of(texts.select(["key", "item"])), CHUNK, strict=False):
        keys, items = zip(*chunk, strict=True)
        yield from zip(keys, text_fingerprints(items), strict=True)
