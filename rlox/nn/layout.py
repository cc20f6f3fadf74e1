"""Where an MLP's numbers sit in the one float32 array that the fused kernels work on.

The array holds three planes (weights, traces, scales) and then four areas (the activations of `forward` and of
`peek`, then the gradients of each). An offset within the first plane or area also finds its twin in the others.

A layer is a matrix whose rows run along its wide side and are padded with zeros to whole SIMD lanes:
(in, out) for a hidden layer, (out, in) for the head. Padding gets no gradient, and so stays zero.
"""

import numpy as np

from rlox.nn.lanes import LANES
from rlox.nn.mlp import MLP

# The columns of a layout, which has a row per layer. NORM holds the divisor of the layer's LayerNorm, and for
# the head that of pnorm. The last four are the same in every row.
FAN_IN, FAN_OUT, ROWS, STRIDE, WEIGHTS, BIAS, INPUT, OUTPUT, NORM, PLANE, AREA, PNORM, LAYER_NORM = range(13)

# In floats.
_PAGE, _HUGE_PAGE = 2**10, 2**19


def make_layout(module: MLP) -> np.ndarray:
    layers = module.linears
    layout = np.zeros((len(layers), LAYER_NORM + 1), np.int64)
    plane, area = 0, _padded(layers[0].in_features)
    source = 0
    for row, layer in zip(layout, layers, strict=True):
        row[FAN_IN], row[FAN_OUT] = layer.in_features, layer.out_features
        row[ROWS], row[STRIDE] = layer.in_features, _padded(layer.out_features)
        if layer is layers[-1]:
            row[ROWS], row[STRIDE] = layer.out_features, _padded(layer.in_features)
            # The head reads its own copy of the last hidden vector, so that pnorm leaves the original.
            source, area = area, area + row[STRIDE]
        row[WEIGHTS], row[BIAS] = plane, plane + row[ROWS] * row[STRIDE]
        row[INPUT], row[OUTPUT], row[NORM] = source, area, area + _padded(layer.out_features)
        plane, source, area = row[BIAS] + _padded(layer.out_features), area, row[NORM] + LANES
    # Planes a whole number of pages apart would make the CPU take loads for dependent on earlier stores.
    plane = _padded(plane, _PAGE) + _PAGE // 4 + LANES
    layout[:, [INPUT, OUTPUT, NORM]] += 3 * plane
    layout[:, PLANE:] = plane, area, module.pnorm, module.layer_norm
    return layout


def make_memory(layout: np.ndarray) -> np.ndarray:
    """Zeros for `layout`, on huge pages where the system has them.

    Small pages lie scattered, so they fill the L2 cache unevenly. NumPy asks for huge ones from 4 MiB on.
    """
    size = 3 * layout[0, PLANE] + 4 * layout[0, AREA]
    block = np.zeros(size + 2 * _HUGE_PAGE, np.float32)
    start = -block.ctypes.data // block.itemsize % _HUGE_PAGE
    return block[start : start + size]


def parameter_views(plane: np.ndarray, layout: np.ndarray) -> list[np.ndarray]:
    """Each layer's weights, as (out, in), and its bias, within `plane`."""
    views = []
    for index, row in enumerate(layout):
        matrix = plane[row[WEIGHTS] : row[BIAS]].reshape(row[ROWS], row[STRIDE])
        weights = matrix if index == len(layout) - 1 else matrix.T
        views += [weights[: row[FAN_OUT], : row[FAN_IN]], plane[row[BIAS] : row[BIAS] + row[FAN_OUT]]]
    return views


def _padded(size: int, multiple: int = LANES) -> int:
    return -(-size // multiple) * multiple
