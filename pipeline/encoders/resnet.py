"""ResNets, with batch norm folded into the convolutions."""

from typing import Any

import torch
from torch import Tensor, nn

from pipeline.encoders.accelerate import uses_onednn
from pipeline.encoders.base import Encoder
from pipeline.machine import Machine


class Convolution(nn.Module):
    """Convolution, batch norm, any residual and ReLU. On a CPU with bfloat16 they are a single kernel."""

    def __init__(self, layer: Any, machine: Machine) -> None:
        super().__init__()
        self.relu = isinstance(getattr(layer, "activation", None), nn.ReLU)
        # Folding in float32, before the cast, also keeps the features closer to float32's.
        conv = nn.utils.fuse_conv_bn_eval(layer.convolution.eval(), layer.normalization.eval())
        self.conv = conv.to(dtype=machine.dtype, memory_format=torch.channels_last).requires_grad_(False)  # type: ignore[call-overload]
        self.geometry = (conv.padding, conv.stride, conv.dilation, conv.groups)
        self.onednn = uses_onednn(machine)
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
    def __init__(self, block: Any, machine: Machine) -> None:
        super().__init__()
        *body, self.last = (Convolution(layer, machine) for layer in block.layer)
        self.body = nn.Sequential(*body)
        self.shortcut = (
            block.shortcut if isinstance(block.shortcut, nn.Identity) else Convolution(block.shortcut, machine)
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.last(self.body(x), self.shortcut(x))


class Resnet(Encoder):
    outputs = {"image": ("pooled", "regions")}

    def load(self) -> Any:
        model = super().load()
        self.expect(model.config.model_type == "resnet" and model.config.hidden_act == "relu")
        blocks = [Block(block, self.machine) for stage in model.encoder.stages for block in stage.layers]
        return nn.Sequential(Convolution(model.embedder.embedder, self.machine), model.embedder.pooler, *blocks)

    def encode_images(self, pixels: Tensor) -> dict[str, Tensor]:
        regions = self.model(pixels.contiguous(memory_format=torch.channels_last)).flatten(2).transpose(1, 2)
        return {"pooled": regions.mean(1, dtype=torch.float32), "regions": regions}


ENCODER = Resnet
