"""Stand-ins for transformers' tokenizers and image processors, since importing that library takes seconds.

A stand-in is kept only if it gave exactly the original's result when the model was converted.
"""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from pydantic import BaseModel
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

PIECES_FILE = "tokenizer.model"
RESAMPLING = {Image.Resampling.BILINEAR: "bilinear", Image.Resampling.BICUBIC: "bicubic"}


class SavedTokenizer:
    """The Rust tokenizer that transformers wraps, called as `Encoder.tokenize` calls the wrapper."""

    def __init__(self, path: Path, pad_token_id: int | None) -> None:
        self.pad_token_id = pad_token_id
        self._saved = path.read_bytes()  # The cache may be pruned before it is needed.

    @functools.cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_buffer(self._saved)
        tokenizer.no_padding()
        return tokenizer

    def __call__(self, texts: list[str], truncation: bool, max_length: int) -> dict[str, list[list[int]]]:
        direction = (self._tokenizer.truncation or {}).get("direction", "right")
        self._tokenizer.enable_truncation(max_length, direction=direction)
        return {"input_ids": [text.ids for text in self._tokenizer.encode_batch_fast(texts)]}


class Pieces(BaseModel):
    """What transformers adds to a SentencePiece model."""

    ending: list[int]
    added_tokens: list[str]


class PieceTokenizer:
    """SentencePiece itself. For SigLIP 2's vocabulary, the Rust tokenizer takes a second and half a gigabyte."""

    def __init__(self, checkpoint: Path, pieces: Pieces, full: Any) -> None:
        self.pad_token_id, self._pieces, self._full = full.pad_token_id, pieces, full
        self._model = SentencePieceProcessor(str(checkpoint / PIECES_FILE))

    def __call__(self, texts: list[str], truncation: bool, max_length: int) -> dict[str, list[list[int]]]:
        return {"input_ids": [self._ids(text, max_length) for text in texts]}

    def _ids(self, text: str, max_length: int) -> list[int]:
        if any(token in text for token in self._pieces.added_tokens):  # Such as <eos>, which the two read differently.
            return self._full([text], truncation=True, max_length=max_length)["input_ids"][0]
        ending = self._pieces.ending
        return self._model.encode(text)[: max_length - len(ending)] + ending


class Resizer(BaseModel):
    """Resize, cut out the centre and normalise, which is all that most image processors do."""

    size: tuple[int, int] | int  # Height and width, or the shorter side.
    crop: tuple[int, int]
    resampling: str
    mean: list[float]  # On the scale of 0 to 255.
    deviation: list[float]

    @staticmethod
    def like(processor: Any) -> Resizer:
        """Raises if the processor is of another sort."""
        size = processor.size.get("shortest_edge") or (processor.size["height"], processor.size["width"])
        crop = size
        if crop_share := getattr(processor, "crop_pct", None):
            size, crop = int(size / crop_share), (size, size)
        elif processor.do_center_crop:
            crop = processor.crop_size["height"], processor.crop_size["width"]
        mean, deviation = torch.tensor([processor.image_mean, processor.image_std]) * (1 / processor.rescale_factor)
        resampling = RESAMPLING[processor.resample]
        return Resizer(size=size, crop=crop, resampling=resampling, mean=mean.tolist(), deviation=deviation.tolist())

    def __call__(self, picture: Image.Image) -> Tensor:
        height, width = self._size_for(picture)
        pixels = torch.from_numpy(np.array(picture)[None]).permute(0, 3, 1, 2)
        pixels = functional.interpolate(pixels, (height, width), mode=self.resampling, antialias=True)[0]
        top, left = (height - self.crop[0]) // 2, (width - self.crop[1]) // 2
        pixels = pixels[:, top : top + self.crop[0], left : left + self.crop[1]].contiguous().float()
        return pixels.sub_(torch.tensor(self.mean)[:, None, None]).div_(torch.tensor(self.deviation)[:, None, None])

    def _size_for(self, picture: Image.Image) -> tuple[int, int]:
        if not isinstance(self.size, int):
            return self.size
        longer = int(self.size * max(picture.size) / min(picture.size))
        return (longer, self.size) if picture.width <= picture.height else (self.size, longer)
