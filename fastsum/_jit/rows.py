"""The instruction behind every product of sparse posts with a dense table.

Numba's own loop over a short row keeps the sums in memory, and runs most of it one number at a time.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from fastsum._jit.intrinsics import _instruction, _load, _spread, _store
from fastsum._util.arrays import Array, Int32s

COLUMNS = 16


def _add_rows(builder: Any, table: Any, width: Any, first: Any, rows: Any, scales: Any, count: Any, out: Any) -> Any:
    vector = ir.VectorType(ir.FloatType(), COLUMNS)
    sums = cgutils.alloca_once_value(builder, vector(None))
    with cgutils.for_range(builder, count) as loop:
        row = builder.zext(_load(builder, rows, loop.index, ir.IntType(32)), width.type)
        scale = _spread(builder, _load(builder, scales, loop.index, ir.FloatType()), vector)
        values = _load(builder, table, builder.add(builder.mul(row, width), first), vector)
        builder.store(builder.fadd(builder.load(sums), builder.fmul(scale, values)), sums)
    _store(builder, out, first, builder.load(sums))
    return count


@_instruction(_add_rows, writes="out")
def add_rows(table: Array, width: int, first: int, rows: Int32s, scales: Array, count: int, out: Array) -> int:
    """out[c] = Σ scales[i] · table[rows[i], c] over i below `count`, in order, for the `COLUMNS` from `first` on.

    `table` has `width` columns. It, `scales` and `out` are contiguous float32.
    """
    columns = slice(first, first + COLUMNS)
    out[columns] = (table[rows[:count], columns] * scales[:count, None]).sum(axis=0)
    return count
