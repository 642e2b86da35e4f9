"""Rewriting a graph so that its matrix products and convolutions run in int8.

Weights get a scale for each output channel. Activations get one for each token, position or picture, computed as the
model runs. So nothing is ever clipped, and no item affects another.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from newsfuse.encoders.cpu.calibration import Calibration
from newsfuse.encoders.cpu.runtime import ops, ov

Node = Any  # An operation of OpenVINO's graph, or one of its outputs.
LOWEST_VALUE = {"Relu": 0.0, "Gelu": -0.17, "Swish": -0.28}  # What each activation function can return.
EACH_TOKEN, EACH_POSITION, EACH_PICTURE = (-1,), (1,), (1, 2, 3)  # The axes that share a scale.
WEIGHT_STEPS = 127  # On each side of zero.
STEPS_BELOW_ZERO = 32  # Of the 256, after GELU, which is hardly ever negative.


def quantize(graph: ov.Model, calibration: Calibration, float_layers: int, float_type: str) -> None:
    """The first `float_layers` layers are left as they are."""
    suitable = [node for node in graph.get_ordered_ops() if _is_layer(node) and calibration.has_seen(_weights(node))]
    readers = defaultdict(list)  # Query, key and value read one input, which is quantised once.
    for layer in suitable[float_layers:]:
        readers[layer.input_value(0), _scale_axes(layer)].append(layer)
    # Last to first, so that a layer which feeds another directly finds all its readers in place.
    for (x, axes), layers in reversed(readers.items()):
        weights = [torch.tensor(_weights(layer)) for layer in layers]
        means = calibration.means(_weights(layers[0]))
        lowest = _lowest_value(x)
        if lowest is None and axes == EACH_TOKEN:
            factors = _smoothing_factors(calibration.peaks(_weights(layers[0])), weights)
            x = ops.multiply(x, (1 / factors).numpy()[None, None])
            weights, means = [weight.mul_(factors) for weight in weights], means / factors
        rounded, scale = _rounded_activations(x, np.array(axes), lowest)
        for layer, weight in zip(layers, weights, strict=True):
            _rewire(layer, rounded, scale, weight, means)
    if float_type == "bfloat16":
        # OpenVINO keeps all that leads to a float32 output in float32, which through the scales is the whole model.
        for result in graph.get_results():
            result.input(0).replace_source_output(ops.convert(result.input_value(0), "bf16").output(0))
    graph.validate_nodes_and_infer_types()


def _is_layer(node: Node) -> bool:
    """A linear layer over tokens, or a convolution that does not read the pixels themselves."""
    if node.get_type_name() not in ("MatMul", "Convolution") or _kind(node.input_value(1)) != "Constant":
        return False
    if node.get_type_name() == "Convolution":
        return _weights(node).shape[1] > 4
    return len(node.get_input_partial_shape(0)) == 3 and node.get_attributes()["transpose_b"]


def _scale_axes(layer: Node) -> tuple[int, ...]:
    """What shares a scale: all that one output value sums over must."""
    if layer.get_type_name() == "MatMul":
        return EACH_TOKEN
    pointwise = _weights(layer).shape[2:] == (1, 1) and set(layer.get_attributes()["strides"]) == {1}
    return EACH_POSITION if pointwise else EACH_PICTURE


def _lowest_value(x: Node) -> float | None:
    """Known only where x comes out of an activation function."""
    parents = x.get_node().input_values()
    if _kind(x) == "Multiply" and "Sigmoid" in map(_kind, parents):  # CLIP's GELU.
        return LOWEST_VALUE["Swish"]
    return LOWEST_VALUE.get(_kind(x))


def _smoothing_factors(peaks: Tensor, weights: list[Tensor]) -> Tensor:
    """SmoothQuant (Xiao et al., 2023): channels that are always large shrink, and their weights grow as much.

    It does harm after an activation function, where the large channels differ from one input to the next.
    """
    weight_sizes = sum(weight.square().sum(0) for weight in weights) ** 0.5
    factors = (peaks.clamp(min=1e-3) / (weight_sizes + 1e-6)).sqrt()
    return factors / factors.median()


def _rounded_activations(x: Node, axes: np.ndarray, lowest: float | None) -> tuple[Node, Node]:
    """x divided by its scale and rounded to 256 steps that end at 1, and the scale. Zero stays exactly zero."""
    below = 128 if lowest is None else STEPS_BELOW_ZERO if lowest else 0
    low = np.float32(-below / (255 - below))
    peak = ops.reduce_max(ops.absolute(x) if lowest is None else x, axes, keep_dims=True)
    least_scale = np.float32(lowest / low if lowest else 1e-6)
    scale = ops.maximum(peak, least_scale)
    return ops.fake_quantize(ops.divide(x, scale), low, np.float32(1), low, np.float32(1), 256), scale


def _rewire(layer: Node, activations: Node, scale: Node, weight: Tensor, input_means: Tensor) -> None:
    """Give the layer rounded inputs and weights, and undo the inputs' scale in its output."""
    steps = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True).clamp(min=1e-12) / WEIGHT_STEPS
    in_steps = weight.div_(steps)
    rounded = in_steps.round()
    # Rounding the weights shifts each output's mean, which a bias takes back (Nagel et al., 2019).
    errors = in_steps.sub_(rounded).reshape(len(weight), len(input_means), -1).sum(2)
    bias = (errors @ input_means * steps.flatten()).reshape((1, 1, -1) if weight.ndim == 2 else (1, -1, 1, 1))
    # OpenVINO recognises this form, and runs the layer in an int8 kernel.
    int8_weight = ops.multiply(ops.convert(ops.constant(rounded.to(torch.int8).numpy()), "f32"), steps.numpy())
    readers = layer.output(0).get_target_inputs()
    layer.input(0).replace_source_output(activations.output(0))
    layer.input(1).replace_source_output(int8_weight.output(0))
    output = ops.add(ops.multiply(layer, scale), bias.numpy())
    for reader in readers:
        reader.replace_source_output(output.output(0))


def _weights(layer: Node) -> np.ndarray:
    return layer.input_value(1).get_node().data


def _kind(x: Node) -> str:
    return x.get_node().get_type_name()
