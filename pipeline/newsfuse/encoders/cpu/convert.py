"""Turning an encoder's PyTorch code into a tower, and comparing the two."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn

from newsfuse.encoders.base import Encoder
from newsfuse.encoders.cpu.calibration import Calibration
from newsfuse.encoders.cpu.preprocessors import PIECES_FILE, Pieces, PieceTokenizer, Resizer
from newsfuse.encoders.cpu.quantize import quantize
from newsfuse.encoders.cpu.runtime import ov, settings
from newsfuse.encoders.cpu.tower import GRAPH, MANIFEST, TOKENIZER, Manifest, Tower, graph_inputs, mapped_embeddings
from newsfuse.encoders.fidelity import fidelity, outputs_of
from newsfuse.encoders.samples import TEXTS, drawn_picture, sample_batches


class CannotConvert(Exception):
    """The model uses something that torch.export or OpenVINO does not support."""


@torch.no_grad()
def convert(plain: Encoder, modality: str, int8: bool, float_type: str, folder: Path) -> Tower:
    """Save the tower in the folder. `plain` is the encoder in float32 on the CPU."""
    batches = sample_batches(plain, modality)
    calibration = Calibration()
    with calibration.watching(plain.model):
        expected = [outputs_of(plain, modality, batch) for batch in batches]
    manifest = Manifest(outputs=list(expected[0]))
    if modality == "text":
        manifest.embeddings = _stored_embeddings(plain)
        manifest.pad_token_id = plain.tokenizer.pad_token_id
        _save_tokenizer(plain, folder / TOKENIZER)
        manifest.pieces = _equal_pieces(plain)
    else:
        manifest.resizer = _equal_resizer(plain)
    # The largest batch, since torch.export fixes any axis whose size is 1 in the example.
    example = graph_inputs(max(batches, key=len), mapped_embeddings(plain.folder, manifest))[0]
    try:
        graph = _exported(plain, modality, example)
        if int8:
            quantize(graph, calibration, plain.float32_layers, float_type)
        compiled = ov.compile_model(graph, "CPU", settings(float_type))
        tower = Tower(lambda: compiled, manifest, plain.folder)
        manifest.fidelity = fidelity(zip(map(tower, batches), expected, strict=True))
    except MemoryError, OSError:
        raise
    except Exception as error:  # OpenVINO's converter raises Exception itself.
        raise CannotConvert(str(error).strip().partition("\n")[0]) from error
    (folder / GRAPH).write_bytes(tower.compiled.export_model().getbuffer())
    (folder / MANIFEST).write_text(manifest.model_dump_json(), "utf-8")
    return tower


class _Exportable(nn.Module):
    def __init__(self, plain: Encoder, modality: str) -> None:
        super().__init__()
        self.model = plain.model  # Exporting finds the weights here.
        self.encode = plain.encode_text if modality == "text" else plain.encode_images

    def forward(self, inputs: Tensor, embedded: Tensor | None = None) -> tuple[Tensor, ...]:
        """Given `embedded`, the model takes it in place of looking its tokens up."""
        if embedded is None:
            return tuple(self.encode(inputs).values())
        table = self.model.get_input_embeddings()
        table.forward = lambda _: embedded
        try:
            return tuple(self.encode(inputs).values())
        finally:
            del table.forward


def _exported(plain: Encoder, modality: str, example: dict[str, Tensor]) -> ov.Model:
    """The encoder as an OpenVINO graph, which takes any number of texts of one length, or a single picture."""
    is_text = modality == "text"
    dynamic_axes = {0: torch.export.Dim.AUTO, 1: torch.export.Dim.AUTO} if is_text else None
    with warnings.catch_warnings(action="ignore"):  # The fidelity shows whether the graph is right.
        module = _Exportable(plain, modality).eval()
        program = torch.export.export(module, (), example, dynamic_shapes=dict.fromkeys(example, dynamic_axes))
        graph = ov.convert_model(program)
    shapes = {}
    for port in graph.inputs:
        (name,) = port.names & example.keys()
        port.set_names({name})  # It may have several, and `Tower` feeds it by this one.
        shapes[name] = [-1, -1, *example[name].shape[2:]] if is_text else list(example[name].shape)
    graph.reshape(shapes)
    return graph


def _stored_embeddings(plain: Encoder) -> tuple[str, str] | None:
    table = plain.model.get_input_embeddings().weight
    for file in sorted(plain.folder.glob("model*.safetensors")):
        with safe_open(file, "pt") as tensors:
            for name in tensors.keys():  # noqa: SIM118
                stored = tensors.get_slice(name)
                if stored.get_shape() == list(table.shape) and torch.equal(stored[-8:].float(), table[-8:]):
                    return file.name, name
    return None


def _save_tokenizer(plain: Encoder, path: Path) -> None:
    """Only if the wrapper adds nothing to the Rust tokenizer. Some tokenizers have no such part at all."""
    if backend := getattr(plain.tokenizer, "backend_tokenizer", None):
        wrapped = plain.tokenizer(list(TEXTS), truncation=True, max_length=plain.recipe.max_tokens)["input_ids"]
        if wrapped == [text.ids for text in backend.encode_batch_fast(list(TEXTS))]:
            backend.save(str(path), pretty=False)


def _equal_pieces(plain: Encoder) -> Pieces | None:
    if not (plain.folder / PIECES_FILE).is_file():
        return None
    full = plain.tokenizer
    limit: dict[str, Any] = {"truncation": True, "max_length": plain.recipe.max_tokens}
    pieces = Pieces(ending=full("")["input_ids"], added_tokens=list(full.get_added_vocab()))
    ours = PieceTokenizer(plain.folder, pieces, full)(list(TEXTS), **limit)  # type: ignore[arg-type]
    return pieces if ours["input_ids"] == full(list(TEXTS), **limit)["input_ids"] else None


def _equal_resizer(plain: Encoder) -> Resizer | None:
    pictures = [drawn_picture(size) for size in ((517, 301), (40, 67))]
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        resizer = Resizer.like(plain.processor)
        if all(torch.equal(resizer(picture), plain.pixels(picture)) for picture in pictures):
            return resizer
    return None
