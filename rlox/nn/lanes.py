"""Sixteen float32 values as one Numba value, so that a kernel's inner loop is SIMD by construction.

Left to itself LLVM guards each row with alias checks and scalar tails, which at batch size one cost as much
as the arithmetic. It splits these vectors to fit whatever registers the CPU has.

`over_root` and `maximum` also take tensors, which lets one update rule serve both engines.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, overload, register_model

# An intrinsic is declared with a typing context that its callers do not pass.
intrinsic: Any = extending.intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def over_root(x: Any, square: Any, eps: Any) -> Any:
    """x / (sqrt(square) + eps), to float32 rounding."""
    return x / (square.sqrt() + eps)


def maximum(x: Any, y: Any) -> Any:
    return x.maximum(y)


def _widen(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _lanes:
        return value
    scalar = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES([0] * LANES))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, *args: Any, returns: Any = _VECTOR, **options: Any) -> Any:
    signature = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args, **options)


@intrinsic
def load(_: Any, memory: Any, start: Any) -> Any:
    """`memory[start : start + LANES]` of a contiguous float32 array, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4, typ=_VECTOR)

    return _lanes(memory, types.intp), emit


@intrinsic
def store(_: Any, memory: Any, start: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(memory, types.intp, _lanes), emit


@intrinsic
def fill(_: Any, value: Any) -> Any:
    return _lanes(value), lambda context, builder, signature, args: _widen(context, builder, args[0], value)


@intrinsic
def total(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, zero = f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType()(-0.0)
        return _call(builder, name, zero, args[0], returns=ir.FloatType(), fastmath=("reassoc",))

    return types.float32(_lanes), emit


def _operation(emit: Callable[..., Any]) -> Any:
    """An intrinsic of two operands, lanes or scalars, from the function that emits it for two vectors."""

    @intrinsic
    def apply(_: Any, x: Any, y: Any) -> Any:
        def emit_widened(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, _widen(context, builder, args[0], x), _widen(context, builder, args[1], y))

        return _lanes(x, y), emit_widened

    return apply


def _define(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    apply = _operation(emit)
    overload(function, strict=False)(lambda x, y: (lambda x, y: apply(x, y)) if _lanes in (x, y) else None)


_FUSE = ("contract",)
_define(operator.add, lambda builder, x, y: builder.fadd(x, y, flags=_FUSE))
_define(operator.sub, lambda builder, x, y: builder.fsub(x, y, flags=_FUSE))
_define(operator.mul, lambda builder, x, y: builder.fmul(x, y, flags=_FUSE))
_define(operator.truediv, lambda builder, x, y: builder.fdiv(x, y))
_define(maximum, lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))

_magnitude = _operation(lambda builder, x, _: _call(builder, f"llvm.fabs.v{LANES}f32", x))
overload(abs, strict=False)(lambda x: (lambda x: _magnitude(x, 0)) if x == _lanes else None)

_root = _operation(lambda builder, x, _: _call(builder, f"llvm.sqrt.v{LANES}f32", x))
_rough_inverse_root = _operation(
    lambda builder, x, _: _call(builder, "llvm.x86.avx512.rsqrt14.ps.512", x, x, ir.IntType(16)(-1))
)


@overload(over_root, strict=False, jit_options={"forceinline": True})
def _over_root_of_lanes(x: Any, square: Any, eps: Any) -> Any:
    # A root and a division queue for the same unit, and together they bound Adam's speed. One Newton step
    # takes the 14-bit estimate to full precision on the multipliers instead.
    def by_newton(x: Any, square: Any, eps: Any) -> Any:
        inverse = _rough_inverse_root(square + 2e-38, 0)
        root = square * inverse
        return (x + x) / (root * (3.0 - root * inverse) + (eps + eps))

    def directly(x: Any, square: Any, eps: Any) -> Any:
        return x / (_root(square, 0) + eps)

    *_, cpu_features = cpu_target.target_context.codegen().magic_tuple()
    return by_newton if "+avx512f" in cpu_features.split(",") else directly
