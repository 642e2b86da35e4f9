"""The prepared corpus as arrays."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.files import PREPARED


@dataclass(frozen=True)
class Corpus:
    posts: pa.Table
    texts: pa.Table
    images: pa.Table
    labels: np.ndarray
    text_of: np.ndarray  # Each post's row of `texts`, or -1.
    image_owners: np.ndarray  # With `image_rows`: one pair for each image of each post.
    image_rows: np.ndarray

    @property
    def first_image(self) -> np.ndarray:
        """Each post's first row of `images`, or -1."""
        first = np.full(len(self.posts), -1)
        first[self.image_owners[::-1]] = self.image_rows[::-1]
        return first

    @property
    def times(self) -> np.ndarray:
        return self.posts["time"].fill_null(np.nan).to_numpy()

    def text(self, row: int) -> str:
        return self.texts["item"][int(row)].as_py()

    def image_name(self, row: int) -> str:
        return Path(self.images["item"][int(row)].as_py()).name


def load_corpus(folder: Path = PREPARED) -> Corpus:
    posts, texts, images = (pq.ParquetFile(folder / f"{name}.parquet").read() for name in ("posts", "text", "image"))
    image_keys = posts["image_keys"].combine_chunks()
    return Corpus(
        posts,
        texts,
        images,
        posts["label"].to_numpy(),
        pc.index_in(posts["text_key"], texts["key"]).fill_null(-1).to_numpy(),
        pc.list_parent_indices(image_keys).to_numpy(),
        pc.index_in(image_keys.flatten(), images["key"]).to_numpy(),
    )
