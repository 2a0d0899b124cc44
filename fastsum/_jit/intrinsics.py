"""Machine instructions that Numba does not expose. Each Python body says what its instruction computes."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import lower_builtin, type_callable

from fastsum._jit.decorators import Function
from fastsum._util.arrays import Array, Bytes, Floats, Int32s

WINDOW = 64
LANES = 32
SEED = 0x1F83D9ABFB41BD6B  # a hash's first state: a small one would cancel against a small value
_BYTE, _INT, _LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_LOW_63 = (1 << 63) - 1
_LAST = (1 << 31) - 1
_ODD = 0x2545F4914F6CDD1D
_ELEMENTS = {Bytes: types.uint8, Int32s: types.int32, Floats: types.float64}


def _check(name: str, declared: Any, kind: Any, *, written: bool) -> None:
    """An instruction sees only an array's address, so any other dtype or layout would give garbage."""
    if declared in (int, float):
        fits = isinstance(kind, types.Float if declared is float else types.Integer | types.Boolean)
        needed = declared.__name__
    elif declared in _ELEMENTS:
        fits = isinstance(kind, types.Array) and (kind.dtype, kind.ndim, kind.layout) == (_ELEMENTS[declared], 1, "C")
        needed = f"a contiguous{', writable' * written} 1-D array of {_ELEMENTS[declared]}"
    else:
        fits = isinstance(kind, types.Array)
        needed = "an array"
    if not fits or (written and not kind.mutable):
        raise TypingError(f"{name} must be {needed}, not {kind}")


def _instruction(emit: Callable[..., Any], writes: str = "") -> Callable[[Function], Function]:
    """In compiled code, replace the function by `emit(builder, *arguments)`: arrays as pointers, numbers in 64 bits.

    The arguments must have the types that the function declares. `writes` names the array that it changes.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.float64 if kind in types.real_domain else types.int64)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *arguments)

    def register(function: Function) -> Function:
        @wraps(function)
        def typer(*kinds: Any) -> Any:
            for (name, declared), kind in zip(function.__annotations__.items(), kinds, strict=False):
                _check(f"{function.__name__}'s {name}", declared, kind, written=name == writes)
            return types.int64

        type_callable(function)(lambda context: typer)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _load(builder: Any, data: Any, at: Any, kind: Any = _LONG) -> Any:
    return builder.load(builder.bitcast(builder.gep(data, [at]), kind.as_pointer()), align=1)


def _store(builder: Any, data: Any, at: Any, value: Any) -> Any:
    builder.store(value, builder.bitcast(builder.gep(data, [at]), value.type.as_pointer()), align=1)
    return value


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    if isinstance(vector.element, ir.IntType):
        value = builder.trunc(value, vector.element)
    first = builder.insert_element(vector(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, vector.count)(None))


def _compare_bytes(builder: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    vector = ir.VectorType(_BYTE, WINDOW)
    above_low = builder.sub(_load(builder, data, at, vector), _spread(builder, low, vector))
    inside = builder.icmp_unsigned("<=", above_low, _spread(builder, builder.sub(high, low), vector))
    return builder.and_(builder.bitcast(inside, _LONG), _LONG(_LOW_63))


def _sort(builder: Any, values: Any, at: Any, count: Any, out: Any) -> Any:
    """Batcher's bitonic network: in each round, every lane keeps the lesser or the greater of itself and a partner."""
    vector = ir.VectorType(_INT, LANES)
    count = builder.select(builder.icmp_signed("<", count, _LONG(LANES)), count, _LONG(LANES))
    is_used = builder.icmp_signed("<", vector(list(range(LANES))), _spread(builder, count, vector))
    lanes = builder.select(is_used, _load(builder, values, at, vector), vector([_LAST] * LANES))
    for block in (2, 4, 8, 16, 32):
        for flip in (block - 1, *(block >> shift for shift in range(2, block.bit_length()))):
            partners = builder.shuffle_vector(lanes, lanes, vector([lane ^ flip for lane in range(LANES)]))
            low, high = (builder.select(builder.icmp_signed(way, lanes, partners), lanes, partners) for way in "<>")
            choice = [lane + LANES * (lane > lane ^ flip) for lane in range(LANES)]
            lanes = builder.shuffle_vector(low, high, vector(choice))
    _store(builder, out, at, lanes)
    return count


def _compare_floats(builder: Any, values: Any, at: Any, limit: Any) -> Any:
    vector = ir.VectorType(ir.DoubleType(), LANES)
    reached = builder.fcmp_ordered(">=", _load(builder, values, at, vector), _spread(builder, limit, vector))
    return builder.zext(builder.bitcast(reached, ir.IntType(LANES)), _LONG)


def _multiply(builder: Any, state: Any, value: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(builder.xor(state, value), wide), wide(_ODD))
    folded = builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), _LONG)
    return builder.and_(folded, _LONG(_LOW_63))


def _prefetch(builder: Any, data: Any, at: Any) -> Any:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(builder.gep(data, [at]), cgutils.voidptr_t), _INT(0), _INT(3), _INT(1)])
    return _LONG(0)


@_instruction(_load)
def load8(data: Bytes, at: int) -> int:
    """The 8 bytes from `at` as a little-endian int64. They must all lie inside `data`."""
    return int(data[at : at + 8].view("<i8")[0])


@_instruction(_store, writes="data")
def store8(data: Bytes, at: int, value: int) -> int:
    """The inverse of `load8`."""
    data[at : at + 8].view("<i8")[0] = value
    return value


@_instruction(_compare_bytes)
def bytes_between(data: Bytes, at: int, low: int, high: int) -> int:
    """Bit i, for i below 63, says whether low <= data[at + i] <= high. `WINDOW` bytes must lie inside `data`."""
    window = data[at : at + WINDOW].tolist()
    return sum(1 << i for i in range(WINDOW - 1) if low <= window[i] <= high)


@_instruction(_sort, writes="out")
def sort_lanes(values: Int32s, at: int, count: int, out: Int32s) -> int:
    """Sort `count` values from `at`, at most `LANES`, to the same place in `out`. Both need all `LANES` places."""
    out[at : at + LANES] = sorted(value if lane < count else _LAST for lane, value in enumerate(values[at:][:LANES]))
    return min(count, LANES)


@_instruction(_compare_floats)
def lanes_reaching(values: Floats, at: int, limit: float) -> int:
    """Bit i, for i below `LANES`, says whether values[at + i] >= limit. They must all lie inside `values`."""
    return sum(1 << i for i in range(LANES) if values[at + i] >= limit)


@_instruction(lambda builder, bits: builder.ctpop(bits))
def count_bits(bits: int) -> int:
    """How many bits of a number that is not negative are set."""
    return int(bits).bit_count()


@_instruction(lambda builder, bits: builder.cttz(bits, cgutils.false_bit))
def lowest_bit(bits: int) -> int:
    """The position of the lowest set bit, which must exist."""
    return (int(bits) & -int(bits)).bit_length() - 1


@_instruction(lambda builder, bits: builder.sub(_LONG(63), builder.ctlz(bits, cgutils.true_bit)))
def highest_bit(bits: int) -> int:
    """The position of the highest set bit of a positive number."""
    return int(bits).bit_length() - 1


@_instruction(_multiply)
def mix(state: int, value: int) -> int:
    """Fold `value` into a running 63-bit hash."""
    product = ((int(state) ^ int(value)) & ((1 << 64) - 1)) * _ODD
    return (product ^ (product >> 64)) & _LOW_63


@_instruction(_prefetch)
def prefetch(array: Array, at: int) -> int:
    """Hint that `array[at]` will be read soon. Any `at` is safe."""
    return 0
