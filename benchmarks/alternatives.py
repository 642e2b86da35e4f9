"""Encoding as a competent user would write it: plainly with transformers, and on the fastest runtime."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from newsfuse.encoders.params import EncoderParams
from newsfuse.hub import locate, pretrained
from newsfuse.machine import cpu_instructions, workers

Outputs = dict[str, Tensor]
Runner = Callable[[list[str]], list[Outputs]]  # From texts or paths to the outputs of each batch.
OUTPUTS = {"bert": ("pooler", "tokens"), "resnet": ("pooled", "regions")}  # The others have only `pooled`.
HINTS = ("LATENCY", "THROUGHPUT")
CALIBRATION_ITEMS = {"text": 64, "image": 16}
GPU_TOKENS_A_BATCH, GPU_IMAGES_A_BATCH = 16_384, 64


class Reference(nn.Module):
    """One tower of a transformers model, returning what the heads read."""

    def __init__(self, params: EncoderParams, modality: str) -> None:
        super().__init__()
        self.kind, self.modality, self.max_tokens = params.kind, modality, params.max_tokens
        self.outputs = OUTPUTS.get(self.kind, ("pooled",))
        folder, _ = locate(params.model)
        self.model = pretrained("AutoModel", folder, dtype=torch.float32).eval().requires_grad_(False)
        if self.kind == "siglip":
            self.model = self.model.text_model if modality == "text" else self.model.vision_model
        self.prepare = pretrained("AutoTokenizer" if modality == "text" else "AutoImageProcessor", folder)

    def forward(self, inputs: Tensor, mask: Tensor | None = None) -> tuple[Tensor, ...]:
        if self.kind == "bert":
            result = self.model(inputs, mask, output_hidden_states=True)
            return result.pooler_output, torch.cat(result.hidden_states[-4:], -1)
        result = self.model(inputs)
        if self.kind == "resnet":
            return result.pooler_output.flatten(1), result.last_hidden_state.flatten(2).transpose(1, 2)
        return (result.last_hidden_state[:, 0] if self.kind == "vit" else result.pooler_output,)

    def batches(self, items: list[str], size: int, by_length: bool = False) -> Iterator[tuple[Tensor, ...]]:
        limit = {"truncation": True, "max_length": self.max_tokens}
        if by_length and self.kind == "bert":
            lengths = map(len, self.prepare(items, **limit)["input_ids"])
            items = [item for _, item in sorted(zip(lengths, items, strict=True))]
        for batch in (items[at : at + size] for at in range(0, len(items), size)):
            if self.modality == "image":
                pictures = [Image.open(path).convert("RGB") for path in batch]
                yield (self.prepare(pictures, return_tensors="pt")["pixel_values"],)
            elif self.kind == "siglip":
                lower = [text.lower() for text in batch]
                yield (self.prepare(lower, padding="max_length", return_tensors="pt", **limit)["input_ids"],)
            else:
                tokens = self.prepare(batch, padding=True, return_tensors="pt", **limit)
                yield tokens["input_ids"], tokens["attention_mask"]

    def named(self, outputs: list[Tensor]) -> Outputs:
        return dict(zip(self.outputs, outputs, strict=True))


def plain(reference: Reference, device: str) -> Runner:
    """float32, in padded batches."""
    reference.to(device)

    def run(items: list[str]) -> list[Outputs]:
        moved = ([x.to(device) for x in batch] for batch in reference.batches(items, 32))
        return [reference.named([y.cpu() for y in reference(*batch)]) for batch in moved]

    return run


class _Inputs(Dataset):
    """Indexed by a batch's texts or paths themselves, so that a loader's workers can serve one run after another."""

    def __init__(self, reference: Reference) -> None:
        self.reference = reference

    def __getitem__(self, items: list[str]) -> list[Tensor]:
        (batch,) = self.reference.batches(items, len(items))
        return [x.half() if x.is_floating_point() else x for x in batch]


def torch_compiled(reference: Reference, device: str) -> Runner:
    """float16, in sorted batches that a process on each core prepares, with pinned copies. It changes `reference`."""
    compiled = torch.compile(reference.half().to(device), dynamic=True)
    size = GPU_TOKENS_A_BATCH // reference.max_tokens if reference.modality == "text" else GPU_IMAGES_A_BATCH
    batches: list[list[str]] = []
    loader = DataLoader(
        _Inputs(reference),
        batch_size=None,
        sampler=batches,
        num_workers=workers(),
        pin_memory=True,
        persistent_workers=True,
        multiprocessing_context="fork",  # Otherwise each worker is sent a copy of the model.
    )

    def run(items: list[str]) -> list[Outputs]:
        items = sorted(items, key=len) if reference.modality == "text" else items
        batches[:] = (items[at : at + size] for at in range(0, len(items), size))
        results = []
        for batch in loader:
            outputs = compiled(*(x.to(device, non_blocking=True) for x in batch))
            results.append(reference.named([y.to("cpu", non_blocking=True) for y in outputs]))
        torch.accelerator.synchronize()
        return results

    return run


def float_type() -> str:
    """What OpenVINO computes in by default here."""
    return "bfloat16" if "bfloat16" in cpu_instructions() else "float32"


def openvino_model(reference: Reference, sample: list[str]) -> Any:
    from newsfuse.encoders.cpu.runtime import ov

    example = next(reference.batches(sample, 2))
    shapes = [[-1, -1] if reference.kind == "bert" else [-1, *x.shape[1:]] for x in example]
    return ov.convert_model(reference, example_input=example, input=shapes, dynamo=True)


def openvino_variants(reference: Reference, sample: list[str], folder: Path) -> dict[str, Any]:
    """The model as it is, and in NNCF's two kinds of int8. `folder` keeps them, as quantising takes minutes."""
    from newsfuse.encoders.cpu.runtime import ov  # First: it also keeps NNCF from reporting its use.

    if not (listing := folder / "variants.json").is_file():
        import nncf

        model = openvino_model(reference, sample)
        batches = list(reference.batches(sample[: CALIBRATION_ITEMS[reference.modality]], 4, by_length=True))
        calibration = nncf.Dataset([[x.numpy() for x in batch] for batch in batches])
        model_type = None if reference.kind == "resnet" else nncf.ModelType.TRANSFORMER
        variants = {
            "float": model,
            "static int8": nncf.quantize(model.clone(), calibration, subset_size=len(batches), model_type=model_type),
            # OpenVINO then quantises activations as it runs, where its kernels can.
            "int8 weights": nncf.compress_weights(model.clone(), mode=nncf.CompressWeightsMode.INT8_SYM),
        }
        for name, variant in variants.items():
            ov.save_model(variant, folder / f"{name}.xml", compress_to_fp16=False)
        listing.write_text(json.dumps(list(variants)))
    return {name: ov.Core().read_model(folder / f"{name}.xml") for name in json.loads(listing.read_text())}


def on_openvino(reference: Reference, model: Any, hint: str) -> Runner:
    """In sorted batches, with the next ones prepared meanwhile."""
    from newsfuse.encoders.cpu.runtime import ov

    precision = {"bfloat16": "bf16", "float32": "f32"}[float_type()]
    compiled = ov.compile_model(model, "CPU", {"PERFORMANCE_HINT": hint, "INFERENCE_PRECISION_HINT": precision})
    queue = ov.AsyncInferQueue(compiled)
    size = max(1, 1024 // reference.max_tokens) if reference.modality == "text" else 4
    size *= 2 if hint == "LATENCY" else 1

    def run(items: list[str]) -> list[Outputs]:
        results: list[Outputs] = []

        def keep(request: Any, _: object) -> None:
            results.append(reference.named([torch.from_numpy(y.data.copy()) for y in request.output_tensors]))

        queue.set_callback(keep)
        for batch in reference.batches(items, size, by_length=True):
            queue.start_async([x.numpy() for x in batch])
        queue.wait_all()
        return results

    return run
