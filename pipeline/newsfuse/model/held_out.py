"""A model's scores for labelled posts that it was not fitted to. They set its cut-offs, and compare it with others."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

HELD_OUT = "held_out.safetensors"


@dataclass(frozen=True)
class HeldOut:
    """One row for each post and fold of the split. Log odds are calibrated, and averaged over seeds."""

    posts: np.ndarray  # Rows of data/split/training.parquet.
    folds: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    events: np.ndarray
    log_odds: np.ndarray
    new_event_log_odds: np.ndarray  # With the post's whole event held out. NaN if the head was fitted to that event.

    def __getitem__(self, rows: np.ndarray) -> HeldOut:
        return HeldOut(**{name: column[rows] for name, column in vars(self).items()})

    def save(self, folder: Path) -> None:
        (folder / HELD_OUT).write_bytes(save(vars(self)))


def read_held_out(folder: Path) -> HeldOut | None:
    """None for a model of format 1."""
    return HeldOut(**load_file(folder / HELD_OUT)) if (folder / HELD_OUT).is_file() else None
