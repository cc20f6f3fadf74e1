"""The fused engine's forward and backward passes, over the memory that `layout.py` describes."""

import math
from typing import Any

import numba
import numpy as np

from rlox.jit import inlined, light_kernel
from rlox.nn.lanes import LANES, fill, load, store, total
from rlox.nn.layout import (
    AREA,
    BIAS,
    FAN_IN,
    FAN_OUT,
    INPUT,
    LAYER_NORM,
    NORM,
    OUTPUT,
    PNORM,
    ROWS,
    STRIDE,
    WEIGHTS,
)
from rlox.nn.mlp import LAYER_NORM_EPS, LEAK

Array = np.ndarray


@light_kernel
def forward(memory: Array, layout: Array, obs: Array, action: Array) -> None:
    _put_input(memory, layout[0], obs, action, 0)
    _propagate(memory, layout, 0)


@light_kernel
def forward_two(memory: Array, layout: Array, obs: Array, action: Array, obs2: Array, action2: Array) -> None:
    _put_input(memory, layout[0], obs, action, 0)
    _put_input(memory, layout[0], obs2, action2, layout[0, AREA])
    _propagate(memory, layout, layout[0, AREA])


@light_kernel
def backward(memory: Array, layout: Array, output_gradient: Array) -> None:
    """Fill the gradient area, from the output back to the input."""
    backward_through_head(memory, layout, output_gradient)
    for index in range(len(layout) - 2, -1, -1):
        layer = layout[index]
        gradients = 2 * layer[AREA]
        backward_through_activation(memory, layer)
        _dot_rows(memory, layer, layer[OUTPUT] + gradients, layer[INPUT] + gradients)


@light_kernel
def gradient_norm(memory: Array, layout: Array) -> float:
    """A layer's weight gradient is an outer product, so its norm is a product of two norms."""
    square = 0.0
    for layer in layout:
        inputs = _vector(memory, layer[INPUT], layer[FAN_IN])
        gradient = _vector(memory, layer[OUTPUT] + 2 * layer[AREA], layer[FAN_OUT])
        square += (_dot(inputs, inputs) + 1.0) * _dot(gradient, gradient)
    return math.sqrt(square)


@light_kernel
def follow(weights: Array, source: Array, rate: float) -> None:
    if len(source) < len(weights):
        raise ValueError("A network can only follow one of its own shape.")
    for at in range(0, len(weights), LANES):
        old = load(weights, at)
        store(weights, at, old + rate * (load(source, at) - old))


# Inlined before typing, since a light kernel's functions may not return a view.
@numba.njit(inline="always")
def _vector(memory: Array, start: int, size: int) -> Array:
    return memory[start : start + size]


@inlined
def _dot(x: Array, y: Array) -> Any:
    result = np.float32(0)
    for i in range(len(x)):
        result += x[i] * y[i]
    return result


@inlined
def _copy(source: Array, target: Array) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inlined
def _put_input(memory: Array, layer: Array, obs: Array, action: Array, area: int) -> None:
    if len(obs) + len(action) != layer[FAN_IN]:
        raise ValueError("The input's size is not the network's.")
    _copy(obs, memory[layer[INPUT] + area :])
    _copy(action, memory[layer[INPUT] + area + len(obs) :])


@inlined
def _propagate(memory: Array, layout: Array, other: int) -> None:
    """Run the input. Unless `other` is 0, run the one that far further on with the same loads of the weights."""
    head = layout[-1]
    areas = range(0, other + 1, head[AREA])
    for index in range(len(layout) - 1):
        layer = layout[index]
        for area in areas:
            for j in range(0, layer[STRIDE], LANES):
                store(memory, layer[OUTPUT] + area + j, load(memory, layer[BIAS] + j))
        _add_rows(memory, layer, layer[INPUT], layer[OUTPUT], other)
        for area in areas:
            _activate(memory, layer, area)
    for area in areas:
        hidden = _vector(memory, layout[-2, OUTPUT] + area, head[FAN_IN])
        features = _vector(memory, head[INPUT] + area, head[FAN_IN])
        norm = np.sqrt(_dot(hidden, hidden)) if head[PNORM] else np.float32(1)
        if norm == 0:
            norm = np.float32(1)
        memory[head[NORM] + area] = norm
        for j in range(len(hidden)):
            features[j] = hidden[j] / norm
        _dot_rows(memory, head, head[INPUT] + area, head[OUTPUT] + area)
        for i in range(head[ROWS]):
            memory[head[OUTPUT] + area + i] += memory[head[BIAS] + i]


@inlined
def _add_rows(memory: Array, layer: Array, factors: int, target: int, other: int) -> None:
    """Add each row, times its factor, to the target. Unless `other` is 0, do the same that far further on."""
    stride, rows = layer[STRIDE], layer[ROWS]
    # Four rows at a time, so that the target is loaded and stored a quarter as often.
    for i in range(0, rows - 3, 4):
        start = layer[WEIGHTS] + i * stride
        mine, others = _four(memory, factors + i), _four(memory, factors + other + i)
        for j in range(0, stride, LANES):
            at = start + j
            weights = (
                load(memory, at),
                load(memory, at + stride),
                load(memory, at + 2 * stride),
                load(memory, at + 3 * stride),
            )
            _add_four(memory, target + j, mine, weights)
            if other:
                _add_four(memory, target + other + j, others, weights)
    for i in range(rows - rows % 4, rows):
        start = layer[WEIGHTS] + i * stride
        for shift in range(0, other + 1, max(other, 1)):
            factor, out = memory[factors + shift + i], target + shift
            for j in range(0, stride, LANES):
                store(memory, out + j, load(memory, out + j) + factor * load(memory, start + j))


@inlined
def _four(memory: Array, start: int) -> Any:
    at = np.uintp(start)
    return memory[at], memory[at + np.uintp(1)], memory[at + np.uintp(2)], memory[at + np.uintp(3)]


@inlined
def _add_four(memory: Array, at: int, x: Any, w: Any) -> None:
    store(memory, at, load(memory, at) + x[0] * w[0] + x[1] * w[1] + x[2] * w[2] + x[3] * w[3])


@inlined
def _dot_rows(memory: Array, layer: Array, vector: int, target: int) -> None:
    stride = layer[STRIDE]
    for i in range(layer[ROWS]):
        start, sums = layer[WEIGHTS] + i * stride, fill(0)
        for j in range(0, stride, LANES):
            sums = sums + load(memory, start + j) * load(memory, vector + j)
        memory[target + i] = total(sums)


@inlined
def _activate(memory: Array, layer: Array, area: int) -> None:
    x = _vector(memory, layer[OUTPUT] + area, layer[FAN_OUT])
    if layer[LAYER_NORM]:
        mean = np.float32(0)
        for j in range(len(x)):
            mean += x[j]
        mean /= np.float32(len(x))
        for j in range(len(x)):
            x[j] -= mean
        spread = np.float32(math.sqrt(_dot(x, x) / len(x) + LAYER_NORM_EPS))
        memory[layer[NORM] + area] = spread
        for j in range(len(x)):
            x[j] /= spread
    for j in range(len(x)):
        x[j] *= _slope(x[j])


@inlined
def _slope(x: Any) -> Any:
    return np.float32(1) if x > 0 else np.float32(LEAK)


@inlined
def backward_through_head(memory: Array, layout: Array, output_gradient: Array) -> None:
    """From the output's gradient to that of the last hidden vector."""
    head = layout[-1]
    if len(output_gradient) != head[FAN_OUT]:
        raise ValueError("The output gradient's size is not the network's.")
    gradients = 2 * head[AREA]
    _copy(output_gradient, memory[head[OUTPUT] + gradients :])
    target = layout[-2, OUTPUT] + gradients
    for j in range(0, head[STRIDE], LANES):
        store(memory, target + j, fill(0))
    _add_rows(memory, head, head[OUTPUT] + gradients, target, 0)
    if head[PNORM]:
        features, gradient = _vector(memory, head[INPUT], head[FAN_IN]), _vector(memory, target, head[FAN_IN])
        along, norm = _dot(features, gradient), memory[head[NORM]]
        for j in range(len(gradient)):
            gradient[j] = (gradient[j] - along * features[j]) / norm


@inlined
def backward_through_activation(memory: Array, layer: Array) -> None:
    """Turn the gradient of a hidden layer's output, in place, into that of its linear part."""
    hidden = _vector(memory, layer[OUTPUT], layer[FAN_OUT])
    gradient = _vector(memory, layer[OUTPUT] + 2 * layer[AREA], layer[FAN_OUT])
    if layer[LAYER_NORM]:
        # The slope that multiplies the gradient also divides the activation, so their product needs neither.
        size, spread = np.float32(len(hidden)), memory[layer[NORM]]
        along, mean = _dot(hidden, gradient) / size, np.float32(0)
        for j in range(len(hidden)):
            mean += gradient[j] * _slope(hidden[j])
        mean /= size
        for j in range(len(hidden)):
            slope = _slope(hidden[j])
            gradient[j] = (gradient[j] * slope - mean - along * hidden[j] / slope) / spread
    else:
        for j in range(len(hidden)):
            gradient[j] *= _slope(hidden[j])
