"""The split, joined to the posts."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow.parquet as pq

from pipeline.corpus.prepared import Corpus, load_corpus
from pipeline.files import SPLIT
from pipeline.splitting.roles import ROLE_NAMES, TEST, TRAIN, VALIDATION, roles_in


@dataclass(frozen=True)
class Assignment:
    corpus: Corpus
    groups: np.ndarray
    events: np.ndarray
    roles: np.ndarray  # [folds, posts]
    event_names: list[str]
    derived_events: bool
    filler_texts: list[int]
    filler_images: list[int]

    @property
    def splits(self) -> dict[str, np.ndarray]:
        """The posts of each split that has any. Over folds, every post is a test post."""
        posts = {name: np.flatnonzero(self.roles.max(0) == role) for name, role in ROLE_NAMES.items()}
        return {name: rows for name, rows in posts.items() if len(rows)}

    @property
    def sides(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each fold, masks of the training side (validation included) and of the test posts."""
        return [(np.isin(fold, (TRAIN, VALIDATION)), fold == TEST) for fold in self.roles]


def load_assignment() -> Assignment:
    table = pq.ParquetFile(SPLIT / "assignment.parquet").read()
    about = json.loads((SPLIT / "about.json").read_bytes())
    roles = roles_in(table)
    return Assignment(
        load_corpus(), table["group"].to_numpy(), table["event"].to_numpy(), roles, about.pop("events"), **about
    )
