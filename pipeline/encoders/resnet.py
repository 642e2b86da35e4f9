"""ResNets, with batch norm folded into the convolutions."""

import functools
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from pipeline.encoders.accelerate import uses_onednn
from pipeline.encoders.base import Encoder
from pipeline.machine import Machine


class Convolution(nn.Module):
    """Convolution, batch norm, any residual and ReLU. On a CPU with bfloat16 they are a single kernel."""

    def __init__(self, layer: Any, machine: Machine, onednn: bool) -> None:
        super().__init__()
        self.relu = isinstance(getattr(layer, "activation", None), nn.ReLU)
        # Folding in float32, before the cast, also keeps the features closer to float32's.
        conv = nn.utils.fuse_conv_bn_eval(layer.convolution.eval(), layer.normalization.eval())
        self.conv = conv.to(dtype=machine.dtype, memory_format=torch.channels_last).requires_grad_(False)  # type: ignore[call-overload]
        self.geometry = (conv.padding, conv.stride, conv.dilation, conv.groups)
        self.onednn = onednn
        self.packed: dict[torch.Size, Tensor] = {}

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        if not self.onednn:
            x = self.conv(x)
            if residual is not None:
                return x.add_(residual).relu_()
            return x.relu_() if self.relu else x
        if x.shape[1:] not in self.packed:
            pack = torch.ops.mkldnn._reorder_convolution_weight
            self.packed[x.shape[1:]] = pack(self.conv.weight, *self.geometry, [Resnet.images_a_batch, *x.shape[1:]])
        arguments = (self.packed[x.shape[1:]], self.conv.bias, *self.geometry)
        if residual is not None:
            return torch.ops.mkldnn._convolution_pointwise_.binary(residual, x, *arguments, "add", 1.0, "relu", [], "")
        return torch.ops.mkldnn._convolution_pointwise(x, *arguments, "relu" if self.relu else "none", [], "")


class Block(nn.Module):
    def __init__(self, block: Any, machine: Machine, entry: Machine) -> None:
        """`entry` is the precision of the input, and of the layers that read it."""
        super().__init__()
        first, *middle, last = block.layer
        self.dtype, onednn = machine.dtype, uses_onednn(machine)
        self.first, self.last = Convolution(first, entry, onednn), Convolution(last, machine, onednn)
        self.middle = nn.Sequential(*(Convolution(layer, machine, onednn) for layer in middle))
        self.shortcut = (
            block.shortcut if isinstance(block.shortcut, nn.Identity) else Convolution(block.shortcut, entry, onednn)
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.last(self.middle(self.first(x).to(self.dtype)), self.shortcut(x).to(self.dtype))


class Resnet(Encoder):
    outputs = {"image": ("pooled", "regions")}
    half_pixels = False

    @functools.cached_property
    def model(self) -> Any:
        model = self.load()
        self.expect(model.config.model_type == "resnet" and model.config.hidden_act == "relu")
        # Rounding costs most in the stem and the layers that read it, so these few stay in float32.
        exact = replace(self.machine, precision="float32")
        first, *rest = (block for stage in model.encoder.stages for block in stage.layers)
        blocks = [Block(first, self.machine, exact), *(Block(block, self.machine, self.machine) for block in rest)]
        stem = Convolution(model.embedder.embedder, exact, uses_onednn(self.machine)), model.embedder.pooler
        return nn.Sequential(*stem, *blocks).to(self.machine.device)

    def encode_images(self, pixels: Tensor) -> dict[str, Tensor]:
        regions = self.model(pixels.contiguous(memory_format=torch.channels_last)).flatten(2).transpose(1, 2)
        return {"pooled": regions.mean(1, dtype=torch.float32), "regions": regions}


ENCODER = Resnet
