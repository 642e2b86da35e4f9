"""The text or image half of a converted model, ready to run."""

import functools
import itertools
import mmap
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from safetensors import safe_open
from torch import Tensor

from newsfuse.encoders.cpu.preprocessors import Pieces, Resizer
from newsfuse.encoders.cpu.runtime import ov
from newsfuse.encoders.fidelity import Outputs, joined

# The files of a tower's folder in the cache.
GRAPH = "graph.blob"
TOKENIZER = "tokenizer.json"
MANIFEST = "manifest.json"


class Manifest(BaseModel):
    outputs: list[str]
    fidelity: float = 0
    # The checkpoint's file and tensor with the token embeddings. They stay there, and only the rows in use are read.
    embeddings: tuple[str, str] | None = None
    resizer: Resizer | None = None
    pieces: Pieces | None = None
    pad_token_id: int | None = None


class Tower:
    def __init__(
        self, load: Callable[[], Any], manifest: Manifest, checkpoint: Path, mapping: mmap.mmap | None = None
    ) -> None:
        """`load` gives the compiled graph. It runs in the background, so that several towers start side by side.

        `mapping` is the file that the graph reads its weights from, which OpenVINO does not keep alive.
        """
        self.manifest, self._mapping = manifest, mapping
        background = ThreadPoolExecutor(1)
        self._loading = background.submit(load)
        background.submit(self._release_file)
        background.shutdown(wait=False)
        self._embeddings = mapped_embeddings(checkpoint, manifest)
        self._each_thread = threading.local()
        self._calls = itertools.count(1)

    @property
    def compiled(self) -> Any:
        return self._loading.result()

    @functools.cached_property
    def _input_names(self) -> list[str]:
        """A model that is given its embeddings may have no use for the tokens."""
        return [port.any_name for port in self.compiled.inputs]

    def __call__(self, batch: Tensor) -> Outputs:
        if not hasattr(self._each_thread, "request"):
            self._each_thread.request = self.compiled.create_infer_request()
        request, results = self._each_thread.request, []
        for inputs in graph_inputs(batch, self._embeddings):
            arrays = {name: inputs[name].numpy() for name in self._input_names}
            request.infer(arrays, share_inputs=True, share_outputs=True)
            results.append(dict(zip(self.manifest.outputs, map(_float32_copy, request.output_tensors), strict=True)))
        if next(self._calls).bit_count() == 1:  # Each stream reads the file once: so after calls 1, 2, 4, 8 and so on.
            self._release_file()
        return joined(results) if len(results) > 1 else results[0]

    def _release_file(self) -> None:
        """The kernels keep their own copy of the weights. A page that is needed after all is read again."""
        if self._mapping is not None and sys.platform == "linux":
            self._mapping.madvise(mmap.MADV_DONTNEED)


def _float32_copy(output: ov.Tensor) -> Tensor:
    values = torch.from_numpy(output.data)
    if output.element_type == ov.Type.bf16:  # NumPy has no such type, so the bytes come labelled as float16.
        values = values.view(torch.bfloat16)
    return values.to(torch.float32, copy=True)


def mapped_embeddings(checkpoint: Path, manifest: Manifest) -> Tensor | None:
    if manifest.embeddings is None:
        return None
    file, name = manifest.embeddings
    with safe_open(checkpoint / file, "pt") as tensors:
        return tensors.get_tensor(name)


def graph_inputs(batch: Tensor, embeddings: Tensor | None) -> list[dict[str, Tensor]]:
    """The inputs of each call. Pictures go one at a time, since a graph of a fixed shape is the fastest."""
    if batch.is_floating_point():
        return [{"inputs": picture} for picture in batch.contiguous().split(1)]
    if embeddings is None:
        return [{"inputs": batch}]
    return [{"inputs": batch, "embedded": embeddings[batch].float()}]
