"""What scores are measured against."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from newsfuse.evaluation.uncertainty import effective_size
from newsfuse.splitting.blocks import equal_weights
from newsfuse.splitting.subsets import TEST


class Sizes(NamedTuple):
    all: float
    fake: float
    real: float


@dataclass(frozen=True)
class Truth:
    """The label, group and fold of each test post."""

    labels: np.ndarray  # 1 is fake.
    groups: np.ndarray  # Posts of one group are copies of each other, so they are no independent evidence.
    folds: np.ndarray | None = None  # Under cross-validation, each fold is scored by a model of its own.

    def select(self, rows: np.ndarray) -> Truth:
        return Truth(self.labels[rows], self.groups[rows], None if self.folds is None else self.folds[rows])

    @property
    def fake(self) -> np.ndarray:
        return self.labels == 1

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.labels.sum() < len(self.labels)

    @functools.cached_property
    def group_weights(self) -> np.ndarray:
        return equal_weights(self.groups)

    @functools.cached_property
    def group_counts(self) -> Sizes:
        return Sizes(*(len(np.unique(groups)) for groups in self._groups_by_class()))

    @functools.cached_property
    def effective_sizes(self) -> Sizes:
        return Sizes(*map(effective_size, self._groups_by_class()))

    @functools.cached_property
    def ranked_folds(self) -> list[np.ndarray]:
        return folds_with_both_classes(self.labels, self.folds)

    def _groups_by_class(self) -> list[np.ndarray]:
        return [self.groups, self.groups[self.fake], self.groups[~self.fake]]


def folds_with_both_classes(labels: np.ndarray, folds: np.ndarray | None) -> list[np.ndarray]:
    """The rows of each fold in which fakes can be ranked against real posts.

    Ranks are never compared across folds. A fold with many fakes leaves few to train on, so its model gives lower
    probabilities, and even the share of fakes in training would score an AUC far below 0.5.
    """
    if folds is None:
        folds = np.zeros(len(labels), int)
    rows_by_fold = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    return [rows for rows in rows_by_fold if 0 < labels[rows].sum() < len(rows)]


def folds_of_test_posts(subsets: np.ndarray) -> np.ndarray | None:
    """The fold that tests each test post, or None without cross-validation. `subsets` is [folds, posts]."""
    if len(subsets) == 1:
        return None
    tested = subsets == TEST
    return tested.argmax(0)[tested.any(0)]
