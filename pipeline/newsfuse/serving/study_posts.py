"""The text and pictures of a study's own posts, to show beside a post that repeats one."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq


@dataclass(frozen=True)
class StudyPosts:
    prepared: Path

    def get(self, id: str) -> tuple[str, list[str]] | None:
        """The post's text, and the paths of its pictures."""
        try:
            posts = pq.read_table(self.prepared / "posts.parquet", filters=[("id", "=", id)]).to_pylist()
            if not posts:
                return None
            paths = []
            for key in posts[0]["image_keys"]:
                found = pq.read_table(self.prepared / "image.parquet", columns=["item"], filters=[("key", "=", key)])
                paths += found["item"].to_pylist()
        except FileNotFoundError:  # As when only the models were pulled.
            return None
        return posts[0]["original"], paths
