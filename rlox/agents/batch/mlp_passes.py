"""A whole MLP's forward and backward pass over a batch, each as one Numba call.

`plan` has a row (inputs, outputs, offset into the flat weights) per layer. The `tape` keeps every layer's
input. Rows of weights, of the tape and of gradients are all `padded` with zeros, which stay zero.
"""

from math import comb, perm

import numpy as np

from rlox.agents.batch.matmul import multiply, padded, transpose
from rlox.jit import inlined, kernel

# tanh x = odd(x) / even(x), the two halves of the numerator of exp(2x)'s Pade approximant. libm's tanh
# cannot be vectorised. At this order the two agree to float32's rounding, up to where tanh rounds to 1.
_ORDER = 14
_TERMS = [np.float32(2**k * comb(_ORDER, k) / perm(2 * _ORDER, k)) for k in range(_ORDER + 1)]
_EVEN, _ODD = tuple(_TERMS[0::2][::-1]), tuple(_TERMS[1::2][::-1])
_ZERO, _ONE, _SATURATED = np.float32(0), np.float32(1), np.float32(9)


@inlined
def _matrix(memory: np.ndarray, start: int, height: int, width: int) -> np.ndarray:
    return memory[start : start + height * width].reshape((height, width))


@inlined
def layer_of(weights: np.ndarray, inputs: int, outputs: int, offset: int) -> tuple[np.ndarray, np.ndarray]:
    """Views of a layer's matrix (inputs, padded outputs) and of its bias. Tensors work too."""
    block = _matrix(weights, offset, inputs + 1, padded(outputs))
    return block[:inputs], block[inputs]


@inlined
def _tanh(x: np.float32) -> np.float32:
    x = _SATURATED if x > _SATURATED else (-_SATURATED if x < -_SATURATED else x)
    even = odd = _ZERO
    for term in _EVEN:
        even = even * (x * x) + term
    for term in _ODD:
        odd = odd * (x * x) + term
    return x * odd / even


@kernel
def _activate(values: np.ndarray, tanh: bool) -> None:
    if tanh:
        for i in range(len(values)):
            values[i] = _tanh(values[i])
    else:
        for i in range(len(values)):
            values[i] = _ZERO if values[i] < 0 else values[i]


@kernel
def _scale_by_slope(gradient: np.ndarray, activations: np.ndarray, tanh: bool) -> None:
    if tanh:
        for i in range(len(gradient)):
            gradient[i] *= _ONE - activations[i] * activations[i]
    else:
        for i in range(len(gradient)):
            gradient[i] = gradient[i] if activations[i] > 0 else _ZERO


@kernel
def _copy_rows(out: np.ndarray, source: np.ndarray) -> None:
    """Cut each row of `source` to the width of `out`, or widen it with zeros."""
    shared = min(out.shape[1], source.shape[1])
    for row in range(len(out)):
        for i in range(shared):
            out[row, i] = source[row, i]
        for i in range(shared, out.shape[1]):
            out[row, i] = 0


@kernel
def _sum_rows(out: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = 0
    for row in range(len(rows)):
        for i in range(len(out)):
            out[i] += rows[row, i]


@kernel
def forward(
    plan: np.ndarray, tanh: bool, weights: np.ndarray, x: np.ndarray, tape: np.ndarray, y: np.ndarray
) -> None:
    """Fill `y` (batch, outputs) from `x` (batch, inputs)."""
    batch, start = len(x), 0
    below = _matrix(tape, start, batch, padded(x.shape[1]))
    _copy_rows(below, x)
    for layer in range(len(plan)):
        inputs, outputs, offset = plan[layer]
        matrix, bias = layer_of(weights, inputs, outputs, offset)
        start += below.size
        above = _matrix(tape, start, batch, padded(outputs))
        multiply(above, below, matrix, bias, not tanh)
        if layer < len(plan) - 1:
            _activate(above.ravel(), tanh)
        below = above
    _copy_rows(y, below)


@kernel
def backward(
    plan: np.ndarray,
    tanh: bool,
    weights: np.ndarray,
    tape: np.ndarray,
    scratch: np.ndarray,
    y_gradient: np.ndarray,
    weight_gradient: np.ndarray,
    x_gradient: np.ndarray,
) -> None:
    """Fill each of the last two that is not empty.

    `scratch` has room for two of the widest layer's outputs, and for any one matrix, all `padded`.
    """
    batch, widest, start = len(y_gradient), padded(plan[:, :2].max()), 0
    for layer in range(len(plan)):
        start += batch * padded(plan[layer, 0])
    used, free, spare = 0, padded(batch) * widest, 2 * padded(batch) * widest
    zeros = np.zeros(widest, np.float32)
    above = _matrix(scratch, used, batch, padded(y_gradient.shape[1]))
    _copy_rows(above, y_gradient)
    for layer in range(len(plan) - 1, -1, -1):
        inputs, outputs, offset = plan[layer]
        start -= batch * padded(inputs)
        activations = _matrix(tape, start, batch, padded(inputs))
        if weight_gradient.size:
            by_unit = _matrix(scratch, free, inputs, padded(batch))
            transpose(by_unit, activations)
            matrix, bias = layer_of(weight_gradient, inputs, outputs, offset)
            multiply(matrix, by_unit, above, zeros, not tanh and layer > 0)
            _sum_rows(bias, above)
        if layer > 0 or x_gradient.size:
            turned = _matrix(scratch, spare, outputs, padded(inputs))
            transpose(turned, layer_of(weights, inputs, outputs, offset)[0])
            below = _matrix(scratch, free, batch, padded(inputs))
            multiply(below, above, turned, zeros, not tanh)
            if layer > 0:
                _scale_by_slope(below.ravel(), activations.ravel(), tanh)
            above, used, free = below, free, used
    if x_gradient.size:
        _copy_rows(x_gradient, above)
