"""Which values of a column are above or below a bound, as in `retweets>100`."""

import math
import operator
from contextlib import suppress
from datetime import date, tzinfo
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import aware
from fastsum._util.arrays import Bools
from fastsum._util.errors import InputError
from fastsum.io.columns import Column, flags, is_text
from fastsum.io.values import stated

COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}

_SPELLED_TYPES = (pa.int64(), pa.float64(), pa.timestamp("us", "UTC"), pa.timestamp("us"))
_BEYOND_INTEGERS = Decimal(1 << 65)


def _from_text(name: str, column: Column) -> Column:
    """Return the numbers or times in a column of text, since CSV and JSON give some numbers and all times so."""
    values = stated(column)
    for kind in _SPELLED_TYPES:
        with suppress(pa.ArrowInvalid):
            return values.cast(kind)
    raise InputError(f"where can compare only numbers and ISO times by size, and {name!r} holds other text")


def _numbers_and_bound(column: Column, sign: str, bound: str, zone: tzinfo) -> tuple[Column, float]:
    """Return the column and the bound as numbers in the same order. One that does not fit raises `ValueError`."""
    kind = column.type
    if pa.types.is_date(kind):
        days = (date.fromisoformat(bound) - date(1970, 1, 1)).days
        return column.cast(pa.date32()).cast(pa.int32()), days
    if pa.types.is_timestamp(kind):
        moment = aware(bound, zone)
        if not kind.tz:
            moment = moment.astimezone(zone).replace(tzinfo=None)
        microseconds = pa.timestamp("us", kind.tz)
        times = pc.floor_temporal(column, unit="microsecond").cast(microseconds)
        return times.cast(pa.int64()), pa.scalar(moment, microseconds).value
    number = Decimal(bound)
    if number.is_nan():
        raise ValueError(bound)
    if pa.types.is_integer(kind):  # a float could not tell large ids apart
        number = min(max(number, -_BEYOND_INTEGERS), _BEYOND_INTEGERS)
        return column, math.floor(number) if sign in (">", "<=") else math.ceil(number)
    if pa.types.is_floating(kind):
        return column, float(number)
    if pa.types.is_decimal(kind):
        return column.cast(pa.string()).cast(pa.float64()), float(number)
    raise ValueError(kind)


def compared(name: str, sign: str, bound: str, zone: tzinfo, column: Column) -> Bools:
    """Return which values of a column of numbers or times stand in this relation to the bound. No missing one does."""
    if is_text(column.type):
        column = _from_text(name, column)
    if column.null_count == len(column):
        return np.zeros(len(column), np.bool_)
    try:
        values, number = _numbers_and_bound(column, sign, bound, zone)
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"where cannot compare {name!r}, which holds {column.type}, with {bound[:60]!r}") from error
    passed: Bools = COMPARISONS[sign](np.asarray(values.fill_null(0)), number)
    return passed & flags(values.is_valid())
