"""A float32 matrix product and transpose for Numba kernels, which work on tiles held in registers.

The BLAS libraries behind PyTorch and NumPy reach half the speed of some AVX-512 processors, and a call to
either costs more than a small network's whole layer. Nor can they skip the zeros that a ReLU leaves.

All matrices here are contiguous, and no index is checked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from rlox.jit import inlined, kernel
from rlox.nn.lanes import LANES, load, store

_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]
# A wide tile takes 24 of AVX-512's 32 registers. Elsewhere one of `LANES` columns already fills them.
_ROWS, _WIDE = 6, 4 * LANES if _AVX512 else LANES
# The block of the right matrix that the sparse product keeps in the first-level cache: 32 KiB.
_BLOCK_DEPTH, _BLOCK_WIDTH = 32, 256
_INDEX = ir.IntType(64)


@inlined
def padded(size: int) -> int:
    """`size` rounded up to whole vectors."""
    return -(-size // LANES) * LANES


class _Array:
    """Emits the loads and stores of one of an intrinsic's arrays."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self._context, self._builder, self._kind = context, builder, kind
        self._array = context.make_array(kind)(context, builder, value)
        self.height = builder.extract_value(self._array.shape, 0)

    def _pointer(self, index: tuple[Any, ...], vector: Any) -> Any:
        address = cgutils.get_item_pointer(self._context, self._builder, self._kind, self._array, index)
        return self._builder.bitcast(address, vector.as_pointer())

    def load(self, width: int, *index: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), width)
        return self._builder.load(self._pointer(index, vector), align=4, typ=vector)

    def spread(self, width: int, *index: Any) -> Any:
        value = self.load(1, *index)
        return _shuffle(self._builder, value, value, [0] * width)

    def store(self, value: Any, *index: Any) -> None:
        self._builder.store(value, self._pointer(index, value.type), align=4)


def _block_operation(emit: Callable[..., None]) -> Any:
    """Let kernels call `emit(builder, *arrays, i, j)` as `operation(arrays, i, j)`."""

    @intrinsic
    def operation(_: Any, arrays: Any, i: Any, j: Any) -> Any:
        # Memory of any other type would be read as float32 all the same.
        if any(array.dtype != types.float32 for array in arrays):
            raise TypeError("The kernels of the batch agents take float32 only.")

        def emit_call(context: Any, builder: Any, signature: Any, args: Any) -> None:
            pairs = zip(arrays, cgutils.unpack_tuple(builder, args[0]), strict=True)
            emit(builder, *(_Array(context, builder, *pair) for pair in pairs), *args[1:])

        return types.void(arrays, types.int64, types.int64), emit_call

    return operation


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(picks))(picks))


def _add_product(builder: Any, total: Any, x: Any, y: Any) -> None:
    product = builder.fmul(x, y, flags=("contract",))
    builder.store(builder.fadd(builder.load(total), product, flags=("contract",)), total)


def _make_tile(width: int) -> Any:
    @_block_operation
    def tile(
        builder: Any, out: _Array, left: _Array, right: _Array, bias: _Array, top: Any, start: Any
    ) -> None:
        """Fill `out[top : top + _ROWS, start : start + width]`, given those columns of the right matrix."""
        # Rows past the end repeat the last one.
        last = builder.sub(out.height, _INDEX(1))
        rows = [builder.add(top, _INDEX(offset)) for offset in range(_ROWS)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        totals = [cgutils.alloca_once_value(builder, bias.load(width, start)) for _ in rows]
        with cgutils.for_range(builder, right.height) as loop:
            strip = right.load(width, loop.index, _INDEX(0))
            for row, total in zip(rows, totals, strict=True):
                _add_product(builder, total, left.spread(width, row, loop.index), strip)
        for row, total in zip(rows, totals, strict=True):
            out.store(builder.load(total), row, start)

    return tile


_wide_tile, _narrow_tile = _make_tile(_WIDE), _make_tile(LANES)


@_block_operation
def _add_sparse_block(
    builder: Any, out: _Array, left: _Array, right: _Array, bias: _Array, first: Any, start: Any
) -> None:
    """Add to `out` what comes of the right matrix's block at (first, start), skipping the zeros of `left`."""

    def non_zeros(row: Any) -> Any:
        values = left.load(
            _BLOCK_DEPTH, builder.select(builder.icmp_signed("<", row, out.height), row, zero), first
        )
        bits = builder.bitcast(
            builder.fcmp_unordered("!=", values, values.type(None)), ir.IntType(_BLOCK_DEPTH)
        )
        return builder.zext(bits, _INDEX)

    zero, one = _INDEX(0), _INDEX(1)
    # Found a row ahead, so that work is ready when the inner loop's end has been mispredicted.
    upcoming = cgutils.alloca_once_value(builder, non_zeros(zero))
    with cgutils.for_range(builder, out.height) as loop:
        row, pending = loop.index, cgutils.alloca_once_value(builder, builder.load(upcoming))
        builder.store(non_zeros(builder.add(row, one)), upcoming)
        total = cgutils.alloca_once_value(builder, ir.VectorType(ir.FloatType(), _BLOCK_WIDTH)(None))
        with cgutils.for_range(builder, builder.ctpop(builder.load(pending))):
            bits = builder.load(pending)
            builder.store(builder.and_(bits, builder.sub(bits, one)), pending)
            k = builder.cttz(bits, cgutils.true_bit)
            factor = left.spread(_BLOCK_WIDTH, row, builder.add(first, k))
            _add_product(builder, total, factor, right.load(_BLOCK_WIDTH, k, zero))
        with builder.if_else(builder.icmp_signed("==", first, zero)) as branches:
            for branch, source, index in zip(branches, (bias, out), ((start,), (row, start)), strict=True):
                with branch:
                    out.store(
                        builder.fadd(builder.load(total), source.load(_BLOCK_WIDTH, *index)), row, start
                    )


@kernel
def _gathered(block: np.ndarray, buffer: np.ndarray) -> np.ndarray:
    """`block`, copied into `buffer` unless that is empty."""
    if not buffer.size:
        return block
    height, width = block.shape
    aligned = buffer[-np.int64(buffer.ctypes.data // 4) % LANES :]
    for row in range(height):
        for i in range(0, width, LANES):
            store(aligned, row * width + i, load(block[row], i))
    return aligned[: block.size].reshape((height, width))


@kernel
def multiply(out: np.ndarray, left: np.ndarray, right: np.ndarray, bias: np.ndarray, sparse: bool) -> None:
    """`out[:] = left[:, : len(right)] @ right + bias`, where the width of `out` is `padded`.

    Pass `sparse` if about half of `left` or more is zero.
    """
    (height, width), depth = out.shape, len(right)
    # The rows of a block of a wide matrix compete for the same few places in the cache, unless gathered.
    gather = width > _BLOCK_WIDTH and height > _ROWS
    buffer = np.empty(max(depth * _WIDE, _BLOCK_DEPTH * _BLOCK_WIDTH) + LANES if gather else 0, np.float32)
    # A sparse block reads a row before it loops, and only a block writes to `out`.
    whole_blocks = height * depth > 0 and width % _BLOCK_WIDTH == 0 and depth % _BLOCK_DEPTH == 0
    if sparse and _AVX512 and whole_blocks:
        for first in range(0, depth, _BLOCK_DEPTH):
            for start in range(0, width, _BLOCK_WIDTH):
                block = _gathered(right[first : first + _BLOCK_DEPTH, start : start + _BLOCK_WIDTH], buffer)
                _add_sparse_block((out, left, block, bias), first, start)
        return
    start = 0
    while start < width:
        columns = _WIDE if start + _WIDE <= width else LANES
        arrays = out, left, _gathered(right[:, start : start + columns], buffer), bias
        for top in range(0, height, _ROWS):
            if columns == _WIDE:
                _wide_tile(arrays, top, start)
            else:
                _narrow_tile(arrays, top, start)
        start += columns


@_block_operation
def _transpose_square(builder: Any, out: _Array, source: _Array, top: Any, start: Any) -> None:
    """Fill `out[top : top + LANES, start : start + LANES]`, by log2(LANES) rounds of interleaving rows."""
    half = LANES // 2
    halves = [[first + i // 2 + i % 2 * LANES for i in range(LANES)] for first in (0, half)]
    rows = [source.load(LANES, builder.add(start, _INDEX(i)), top) for i in range(LANES)]
    for _ in range(half.bit_length()):
        rows = [_shuffle(builder, rows[i], rows[i + half], picks) for i in range(half) for picks in halves]
    for i, row in enumerate(rows):
        out.store(row, builder.add(top, _INDEX(i)), start)


@kernel
def transpose(out: np.ndarray, source: np.ndarray) -> None:
    """`out[:] = source.T[: len(out)]`, widened with zeros to the width of `out`."""
    height, width = out.shape
    filled = len(source)
    square_height, square_width = height - height % LANES, filled - filled % LANES
    for top in range(0, square_height, LANES):
        for start in range(0, square_width, LANES):
            _transpose_square((out, source), top, start)
    for i in range(height):
        for j in range(square_width if i < square_height else 0, filled):
            out[i, j] = source[j, i]
        for j in range(filled, width):
            out[i, j] = 0
