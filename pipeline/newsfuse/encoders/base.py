"""What every encoder provides. A file of this package that sets ENCODER is a kind of encoder."""

import functools
import json
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from newsfuse.errors import UserError
from newsfuse.hub import locate, pretrained
from newsfuse.machine import Machine
from newsfuse.store.features import Recipe


class Encoder:
    outputs: ClassVar[dict[str, tuple[str, ...]]]  # By modality.
    images_a_batch: ClassVar[int] = 4  # On a CPU, where activations should stay in its cache.
    half_pixels: ClassVar[bool] = True  # Whether pixels arrive in the machine's precision, or in float32.
    convertible: ClassVar[bool] = False  # Whether OpenVINO may run its exported graph on a CPU. It is not inherited.
    float32_layers: ClassVar[int] = 0  # How many of its first layers stay in float32 when the others run in int8.
    loads_on_first_use: ClassVar[bool] = True
    downloads: ClassVar[tuple[str, ...]] = ()  # Models that `locate` fetches from elsewhere than the hub.

    def __init__(self, folder: Path, recipe: Recipe, machine: Machine) -> None:
        self.folder, self.recipe, self.machine = folder, recipe, machine
        self.fidelities: dict[str, float] = {}  # By modality, where a conversion has measured them.

    @staticmethod
    def locate(model: str, revision: str) -> tuple[Path, str]:
        return locate(model, revision)

    @staticmethod
    def preprocessing(folder: Path) -> dict[str, Any]:
        """The model's own settings, for the record."""
        files = [folder / "preprocessor_config.json", folder / "tokenizer_config.json"]
        settings = {key: value for f in files if f.is_file() for key, value in json.loads(f.read_bytes()).items()}
        return {key: value for key, value in settings.items() if len(str(value)) < 100}

    def load(self) -> Any:
        """The model in float32, on the CPU."""
        model, report = pretrained("AutoModel", self.folder, dtype=torch.float32, output_loading_info=True)
        missing = [key for key in report["missing_keys"] if not key.startswith("pooler.")]
        if missing:
            raise UserError(f"{self.recipe.model} lacks the weights {missing[:3]}, so its features would be random")
        if report["missing_keys"]:
            model.pooler = None
        return model

    @functools.cached_property
    def model(self) -> Any:
        return self.load().eval().requires_grad_(False).to(self.machine.device, self.machine.dtype)

    @functools.cached_property
    def tokenizer(self) -> Any:
        tokenizer = pretrained("AutoTokenizer", self.folder)
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:  # What transformers makes up when files are missing.
            raise UserError(f"{self.folder} has no tokenizer files, so every word would read as unknown")
        return tokenizer

    @functools.cached_property
    def processor(self) -> Any:
        processor = pretrained("AutoImageProcessor", self.folder)
        if getattr(processor, "backend", None) == "torchvision":
            # Its own step separates the channels, only for the resizing kernel to interleave them again.
            processor.process_image = lambda image, **_: torch.from_numpy(np.array(image)).permute(2, 0, 1)
        return processor

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer(texts, truncation=True, max_length=self.recipe.max_tokens)["input_ids"]

    def pixels(self, picture: Image.Image) -> Tensor:
        return self.processor(picture, return_tensors="pt")["pixel_values"][0]

    def in_its_precision(self, pixels: Tensor) -> Tensor:
        return pixels.to(self.machine.dtype) if self.half_pixels else pixels

    def encode_text(self, ids: Tensor) -> dict[str, Tensor]:
        """From [texts, tokens]. Texts come in batches of one length, so there is no padding and no mask."""
        raise NotImplementedError

    def encode_images(self, pixels: Tensor) -> dict[str, Tensor]:
        raise NotImplementedError

    def expect(self, is_right_kind: bool) -> None:
        if not is_right_kind:
            raise UserError(f"{self.recipe.model} is not a model that the {self.recipe.kind} encoder can run")
