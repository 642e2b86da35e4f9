"""What a head sees of some posts: their features and nothing else."""

import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from newsfuse.keys import KeyLists
from newsfuse.layers.sequences import Tokens
from newsfuse.store.features import TOKENS, Features, offsets_of

# Modality, then encoder, then output.
Shapes = dict[str, dict[str, dict[str, tuple[int, ...]]]]
TextOfRow = Callable[[int], str]  # From a row of features to the cleaned text that they were made of.


@dataclass(frozen=True)
class PostFeatures:
    """One encoder's features of one modality, and which of them belong to each post."""

    outputs: dict[str, Tensor]
    offsets: np.ndarray
    rows: np.ndarray  # [posts, items a post], filled with -1.
    text_of: TextOfRow | None = None  # None for images.

    @staticmethod
    def of(features: Features, rows: np.ndarray, text_of: TextOfRow | None = None) -> PostFeatures:
        with warnings.catch_warnings(action="ignore"):  # The memory maps are read-only, and are only read.
            outputs = {name: torch.from_numpy(x) for name, x in features.outputs.items()}
        return PostFeatures(outputs, features.offsets, rows, text_of)

    def to(self, device: str) -> PostFeatures:
        return replace(self, outputs={name: x.to(device) for name, x in self.outputs.items()})


HeadInputs = dict[str, dict[str, PostFeatures]]  # Modality, then encoder.


class Side:
    """An encoder's features of a batch. A post that lacks the modality borrows row 0, and `mask` hides it."""

    def __init__(self, encoded: PostFeatures, posts: np.ndarray, device: str) -> None:
        self.encoded, self.device = encoded, device
        self.rows = encoded.rows[posts]
        self.first = self.rows[:, 0].clip(0)
        self.present = self._tensor(self.rows[:, 0] >= 0)
        self._all_present = self.rows[:, 0].min() >= 0

    def each(self, name: str) -> Tensor:
        """[posts, ...] for each post's text or first image."""
        return self._gather(self.encoded.outputs[name], self.first)

    def distinct(self, name: str) -> Tensor:
        """[items, ...] with each item once, for work too heavy to repeat. `spread` maps results to posts."""
        return self._gather(self.encoded.outputs[name], self._unique[0])

    def spread(self, x: Tensor) -> Tensor:
        return self.mask(x.index_select(0, self._tensor(self._unique[1])))

    def mask(self, x: Tensor) -> Tensor:
        if self._all_present:
            return x
        return x * self.present.view(-1, *[1] * (x.dim() - 1))

    def every(self, name: str) -> tuple[Tensor, Tensor]:
        """[items, ...] for all of the posts' items, and the post that owns each."""
        owners, slots = np.nonzero(self.rows >= 0)
        return self._gather(self.encoded.outputs[name], self.rows[owners, slots]), self._tensor(owners)

    def texts(self) -> list[str]:
        """Each post's cleaned text, or an empty one."""
        text_of = self.encoded.text_of
        assert text_of is not None
        return [text_of(row) if row >= 0 else "" for row in self.rows[:, 0].tolist()]

    def tokens(self, last_layer: bool = False) -> Tokens:
        starts = self.encoded.offsets[self.first]
        lengths = np.where(self.rows[:, 0] >= 0, self.encoded.offsets[self.first + 1] - starts, 1)
        steps = np.arange(lengths.max())
        mask = steps < lengths[:, None]
        table = self.encoded.outputs[TOKENS]
        table = table[:, -self.encoded.outputs["cls"].shape[1] :] if last_layer else table
        return Tokens(self._gather(table, (starts[:, None] + steps)[mask]), self._tensor(mask))

    @functools.cached_property
    def _unique(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.first, return_inverse=True)

    def _gather(self, table: Tensor, rows: np.ndarray) -> Tensor:
        chosen = table.index_select(0, torch.from_numpy(rows).to(table.device))
        if chosen.is_cpu and self.device == "cuda":  # Pinned, the copy overlaps the GPU's work.
            return chosen.pin_memory().to(self.device, non_blocking=True)
        return chosen.to(self.device)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


class Batch:
    def __init__(self, inputs: HeadInputs, posts: np.ndarray, device: str = "cpu") -> None:
        self.sides = {
            modality: {encoder: Side(encoded, posts, device) for encoder, encoded in by_encoder.items()}
            for modality, by_encoder in inputs.items()
        }

    @property
    def text(self) -> Side:
        return next(iter(self.sides["text"].values()))

    @property
    def image(self) -> Side:
        return next(iter(self.sides["image"].values()))

    @property
    def has_both(self) -> Tensor:
        return self.text.present & self.image.present


def features_of_posts(
    features: Features, keys: KeyLists, outputs: tuple[str, ...], text_of: TextOfRow | None = None
) -> PostFeatures:
    chosen = Features(
        features.keys, {name: x for name, x in features.outputs.items() if name in outputs}, features.offsets
    )
    return PostFeatures.of(chosen, keys.rows_in(features.keys), text_of)


def shapes_of(inputs: HeadInputs) -> Shapes:
    return {
        modality: {name: {key: tuple(x.shape[1:]) for key, x in s.outputs.items()} for name, s in by_encoder.items()}
        for modality, by_encoder in inputs.items()
    }


def fixed_features(shapes: dict[str, tuple[int, ...]], items: int) -> Features:
    """Features of these shapes that are the same everywhere and mean nothing."""
    offsets = offsets_of(np.arange(items) + 3)
    sizes = {name: (offsets[-1] if name == TOKENS else items, *shape) for name, shape in shapes.items()}
    outputs = {
        name: np.sin(np.arange(np.prod(size)) ** 1.5).reshape(size).astype(np.float16) for name, size in sizes.items()
    }
    return Features(np.zeros(items, "S32"), outputs, offsets)
