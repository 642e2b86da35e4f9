"""Running an encoder over texts or image files, a batch at a time."""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from pipeline.encoders.base import Encoder
from pipeline.errors import UserError
from pipeline.files import content_key
from pipeline.images import BadImage, decode, read_image_file
from pipeline.machine import workers
from pipeline.store.features import SEQUENCES, Features

TOKENS_A_BATCH = 4096
GPU_SCALE = 8  # Times the CPU's batch.
# Huge JPEGs decode at a fraction of their size, still four times what an encoder sees.
DECODE_AT_LEAST = 896

Inputs = tuple[list[str], Tensor]


def encode(encoder: Encoder, modality: str, keys: Sequence[str], items: Sequence[str]) -> Iterator[Features]:
    """Features in any order, each with its key. Items are texts or paths."""
    scale = 1 if encoder.machine.device == "cpu" else GPU_SCALE
    batches = (_text_batches if modality == "text" else _image_batches)(encoder, keys, items, scale)
    limit = None  # Input elements in a batch, once memory has run out.
    running: deque[_Launch] = deque()
    for batch_keys, inputs in batches:
        done = 0
        while done < len(inputs):
            size = min(len(inputs) - done, max(1, limit // inputs[0].numel()) if limit is not None else len(inputs))
            try:
                running.append(_Launch(encoder, modality, batch_keys[done : done + size], inputs[done : done + size]))
                done += size
            except torch.OutOfMemoryError:
                if size == 1:
                    raise UserError(f"{encoder.machine.device} has too little memory for a single {modality}") from None
                limit = size // 2 * inputs[0].numel()
            # A GPU works on the next batch while this one is copied back and saved.
            while len(running) > (scale > 1):
                yield running.popleft().result()
    while running:
        yield running.popleft().result()


class _Launch:
    @torch.no_grad()
    def __init__(self, encoder: Encoder, modality: str, keys: list[str], inputs: Tensor) -> None:
        self.keys, self.model = keys, encoder.recipe.model
        cuda = encoder.machine.device == "cuda"
        inputs = (inputs.pin_memory() if cuda else inputs).to(encoder.machine.device, non_blocking=cuda)
        outputs = encoder.encode_text(inputs) if modality == "text" else encoder.encode_images(inputs)
        kept = {name: x.half() for name, x in outputs.items() if encoder.recipe.sequences or name not in SEQUENCES}
        self.extremes = torch.stack([extreme for x in kept.values() for extreme in x.aminmax()])
        self.extremes = self.extremes.to("cpu", non_blocking=cuda)
        self.outputs = {name: x.contiguous().to("cpu", non_blocking=cuda) for name, x in kept.items()}
        self.copied = torch.cuda.current_stream().record_event() if cuda else None

    def result(self) -> Features:
        if self.copied:
            self.copied.synchronize()
        if not self.extremes.isfinite().all():
            raise UserError(f"{self.model} gave values that float16 cannot hold. Try NEWSFUSE_PRECISION=float32")
        return Features.of_batch(self.keys, {name: x.numpy() for name, x in self.outputs.items()})


def _text_batches(encoder: Encoder, keys: Sequence[str], texts: Sequence[str], scale: int) -> Iterator[Inputs]:
    ids = [row for at in range(0, len(texts), 1024) for row in encoder.tokenize(list(texts[at : at + 1024]))]
    longest_first = sorted(range(len(ids)), key=lambda row: -len(ids[row]))
    for length, same_length in itertools.groupby(longest_first, lambda row: len(ids[row])):
        while rows := list(itertools.islice(same_length, max(1, scale * TOKENS_A_BATCH // length))):
            yield [keys[row] for row in rows], torch.from_numpy(np.array([ids[row] for row in rows]))


def _image_batches(encoder: Encoder, keys: Sequence[str], paths: Sequence[str], scale: int) -> Iterator[Inputs]:
    def pixels(key: str, path: str) -> Tensor:
        try:
            content = read_image_file(path)
            if content_key(content) != key:
                raise BadImage("it has changed since it was checked")
            values = encoder.pixels(decode(content, DECODE_AT_LEAST))
            return values.to(encoder.machine.dtype) if encoder.half_pixels else values
        except BadImage as problem:
            raise UserError(f"cannot encode {path}: {problem}. Run `dvc repro` again") from None

    size = scale * encoder.images_a_batch
    _ = encoder.processor  # Loaded once, before the threads race for it.
    with ThreadPoolExecutor(workers()) as pool:
        submitted = (pool.submit(pixels, *item) for item in zip(keys, paths, strict=True))
        ahead: deque[Future[Tensor]] = deque()
        for start in range(0, len(keys), size):
            # Decoding comes in bursts, because a steady trickle keeps stalling one of the model's threads.
            if len(ahead) <= size:
                ahead.extend(itertools.islice(submitted, max(2 * size, 128)))
            batch = [ahead.popleft().result() for _ in keys[start : start + size]]
            yield list(keys[start : start + size]), torch.stack(batch)
