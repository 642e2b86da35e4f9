"""What `fuse` reads of some posts: one vector a post from each encoder output, and the text itself."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor


class View(NamedTuple):
    modality: str
    encoder: str
    output: str


@dataclass(frozen=True)
class Views:
    vectors: dict[View, Tensor]  # [posts, width]. Zeros where a post lacks the modality.
    texts: list[str]
    present: dict[str, Tensor]  # [posts], by modality.

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> Views:
        return Views(
            {view: x[rows] for view, x in self.vectors.items()},
            [self.texts[row] for row in rows],
            {modality: present[rows] for modality, present in self.present.items()},
        )
