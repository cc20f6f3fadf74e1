"""Stream-X's sparse initialisation (Elsayed, Vasan and Mahmood, arXiv 2410.14606)."""

import math
from collections.abc import Sequence

import numpy as np
import torch


def spread_sparsity(shapes: Sequence[Sequence[int]], sparsity: float) -> list[float]:
    """Each layer's share of zeros, such that all of them together have `sparsity`.

    A layer's density is in proportion to (in + out) / (in * out), and at most 1.
    """
    sizes, edges = np.prod(shapes, axis=1), np.sum(shapes, axis=1)
    dense = np.zeros(len(shapes), bool)
    while not dense.all():
        factor = ((1 - sparsity) * sizes.sum() - sizes[dense].sum()) / edges[~dense].sum()
        densities = np.where(dense, 1, factor * edges / sizes)
        if densities.max() <= 1:
            return (1 - densities).tolist()
        dense |= densities > 1
    return [0.0] * len(shapes)


def initialise_sparsely(
    weight: torch.Tensor, sparsity: float, generator: torch.Generator, *, keep_one: bool = False
) -> None:
    """Uniform in +-1/sqrt(fan_in), with a random ceil(sparsity * fan_in) of each row set to 0."""
    fan_in = weight.shape[1]
    # Rounded first: as floats, 0.55 * 100 is above 55.
    zeros = min(math.ceil(round(sparsity * fan_in, 6)), fan_in - keep_one)
    values = (2 * torch.rand(weight.shape, generator=generator) - 1) / math.sqrt(fan_in)
    columns = torch.rand(weight.shape, generator=generator).argsort(dim=1, stable=True)[:, :zeros]
    weight.copy_(values.scatter_(1, columns, 0))
