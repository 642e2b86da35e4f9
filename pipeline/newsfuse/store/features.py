"""What an encoder made of one modality, and the record of how."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from newsfuse.files import content_key
from newsfuse.keys import KEY

TOKENS = "tokens"  # The one ragged output.
SEQUENCES = (TOKENS, "regions")


class Probe(BaseModel):
    """An input and what the encoder made of it. Numbers are float32 in base64."""

    item: str  # A text, or a PNG file in base64.
    inputs: str  # Its tokens, or a sample of its pixels.
    features: dict[str, str]  # By output. A sequence is averaged.


class Recipe(BaseModel):
    """Everything that decides a feature's value."""

    kind: str
    model: str
    revision: str
    max_tokens: int
    sequences: bool
    preprocessing: dict[str, Any]
    precision: str
    code: str
    probes: dict[str, Probe] = {}  # By modality. Format 1 has none.

    @property
    def fingerprint(self) -> str:
        """The revision pins the weights, so a moved or renamed model shares its cached work."""
        return content_key(self.model_dump_json(exclude={"model", "probes"}).encode())

    def at(self, precision: str) -> Recipe:
        return self.model_copy(update={"precision": precision})


@dataclass(frozen=True)
class Features:
    keys: np.ndarray
    outputs: dict[str, np.ndarray]  # float16, one row a key. Tokens have one row a token.
    offsets: np.ndarray  # Key i owns tokens[offsets[i] : offsets[i + 1]].

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: array.shape[1:] for name, array in self.outputs.items()}

    def take(self, rows: np.ndarray) -> Features:
        """A copy of these rows."""
        starts, lengths = self.offsets[rows], np.diff(self.offsets)[rows]
        offsets = offsets_of(lengths)
        token_rows = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
        outputs = {name: x[token_rows if name == TOKENS else rows] for name, x in self.outputs.items()}
        return Features(self.keys[rows], outputs, offsets)

    @staticmethod
    def of_batch(keys: Sequence[str] | np.ndarray, outputs: dict[str, np.ndarray]) -> Features:
        """From an encoder's outputs, in which all texts have the same number of tokens."""
        length = outputs[TOKENS].shape[1] if TOKENS in outputs else 0
        flat = {name: x.reshape(-1, x.shape[-1]) if name == TOKENS else x for name, x in outputs.items()}
        return Features(np.asarray(keys, KEY), flat, np.arange(len(keys) + 1) * length)

    @staticmethod
    def join(parts: Sequence[Features]) -> Features:
        outputs = {name: np.concatenate([part.outputs[name] for part in parts]) for name in parts[0].outputs}
        lengths = np.concatenate([np.diff(part.offsets) for part in parts])
        return Features(np.concatenate([part.keys for part in parts]), outputs, offsets_of(lengths))


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
