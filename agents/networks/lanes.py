"""The few machine instructions that the networks' kernels need, and numba lacks.

*Lanes* are 16 float32 numbers in the processor's vector registers. LLVM turns them into whatever
vectors the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The lanes from `start` of a contiguous array, counted as if it were flat."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _lanes(array, types.intp), code


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write them there."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, types.intp, lanes), code


@intrinsic
def repeat(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(types.float32), code


@intrinsic
def multiply_add(_: Any, first: Any, second: Any, total: Any) -> Any:
    """first * second + total, in each lane."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
        return builder.call(get_or_insert_function(builder.module, kind, name), args)

    return _lanes(first, second, total), code


@intrinsic
def borrowed(_: Any, arrays: Any) -> Any:
    """The same array, or tuple of them, with no count of references. Its owner must outlive it.

    numba counts at every slice and call, which takes longer than a small layer's arithmetic.
    """

    def uncounted(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            owner = array.meminfo.type(None)
            return builder.insert_value(value, owner, 0)
        if isinstance(kind, types.BaseTuple):
            for place, part in enumerate(kind):
                item = uncounted(context, builder, part, builder.extract_value(value, place))
                value = builder.insert_value(value, item, place)
        return value

    return arrays(arrays), lambda context, builder, _, args: uncounted(
        context, builder, arrays, args[0]
    )
