"""The instruction behind every product of sparse posts with a dense table.

Numba's own loop over a short row keeps the sums in memory, and runs most of it one number at a time.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from fastsum._jit.intrinsics import _instruction, _load, _spread, _store
from fastsum._util.arrays import Array, Int32s

COLUMNS = 16
_MAX_COLUMNS = 4 * COLUMNS  # whose sums fit in the registers


def _add_rows(builder: Any, table: Any, width: Any, rows: Any, scales: Any, count: Any, out: Any) -> Any:
    def add(first: Any, columns: int) -> None:
        vector = ir.VectorType(ir.FloatType(), COLUMNS)  # one vector of 48 would go through memory
        starts = [builder.add(first, first.type(at)) for at in range(0, columns, COLUMNS)]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in starts]
        with cgutils.for_range(builder, count) as loop:
            row = builder.zext(_load(builder, rows, loop.index, ir.IntType(32)), width.type)
            scale = _spread(builder, _load(builder, scales, loop.index, ir.FloatType()), vector)
            for start, total in zip(starts, sums, strict=True):
                values = _load(builder, table, builder.add(builder.mul(row, width), start), vector)
                builder.store(builder.fadd(builder.load(total), builder.fmul(scale, values)), total)
        for start, total in zip(starts, sums, strict=True):
            _store(builder, out, start, builder.load(total))

    with cgutils.for_range_slice(builder, width.type(0), width, width.type(_MAX_COLUMNS)) as (first, _):
        for columns in range(COLUMNS, _MAX_COLUMNS + 1, COLUMNS):
            test = ">=" if columns == _MAX_COLUMNS else "=="
            with builder.if_then(builder.icmp_signed(test, builder.sub(width, first), width.type(columns))):
                add(first, columns)
    return count


@_instruction(_add_rows, writes="out")
def add_rows(table: Array, width: int, rows: Int32s, scales: Array, count: int, out: Array) -> int:
    """out[c] = Σ scales[i] · table[rows[i], c] over i below `count`, in order.

    `table` has `width` columns, a multiple of `COLUMNS`. It, `scales` and `out` are contiguous float32.
    """
    out[:width] = (table[rows[:count]] * scales[:count, None]).sum(axis=0)
    return count
