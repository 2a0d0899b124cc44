"""Which posts have one of some values in a column, or a value above or below some bound: `where=`."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date, time, tzinfo
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import aware
from fastsum._util.arrays import Bools
from fastsum._util.errors import InputError
from fastsum.corpus.comparisons import COMPARISONS, compared
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.io.columns import Column, flags, is_text, numbers, strings, whole, without_views
from fastsum.io.schema import TYPES
from fastsum.io.values import is_null

Where: TypeAlias = Mapping[str, Any] | None
Values: TypeAlias = list[str | None]

_MAX_DIGITS = 40
# Files spell these in several ways.
_TRUTHS = {"true": ["true", "True", "TRUE", "1"], "false": ["false", "False", "FALSE", "0"]}


class Condition(NamedTuple):
    name: str
    sign: str  # "=", "!=" or one of `COMPARISONS`
    values: Values  # a comparison has one

    def __str__(self) -> str:
        shown = ["(none)" if value is None else value[:40] for value in self.values[:3]]
        if len(self.values) > 3:
            shown.append(f"{len(self.values) - 3:,} more")
        return f"{self.name}{self.sign}{' or '.join(shown) or '(nothing)'}"


def _spelled(name: str, value: Any) -> str | None:
    """Return a value as a command line would give it, or None if it is missing or empty."""
    if isinstance(value, np.datetime64):
        value = None if np.isnat(value) else str(value)
    elif isinstance(value, np.generic):
        value = value.item()
    elif isinstance(value, pa.Scalar):
        value = value.as_py()
    if is_null(value) or (isinstance(value, str) and not value):
        return None
    if not isinstance(value, str | Real | Decimal | date | time):
        raise InputError(f"where[{name!r}] must be a value or a list of values, not {value!r:.100}")
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _condition(name: str, sign: object, given: Any) -> Condition:
    signs = ("=", "!=", *COMPARISONS)
    if not isinstance(sign, str) or sign not in signs:
        raise InputError(
            f"where[{name!r}] must be a value, a list of values, or a comparison such as {{'>': 100}} "
            f"with the signs {', '.join(signs)}, not {sign!r:.100}"
        )
    is_many = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    values = list(dict.fromkeys(_spelled(name, value) for value in (given if is_many else [given])))
    if sign in COMPARISONS and (len(values) != 1 or values[0] is None):
        raise InputError(f"where needs one value after {name}{sign}, not {given!r:.100}")
    return Condition(name, sign, values)


def conditions(where: object) -> list[Condition]:
    """Return the tests, with their values as text, as a command line and a CSV file have them. None is no value."""
    if not isinstance(where, Mapping) or not all(isinstance(name, str) for name in where):
        raise InputError(f"where must map columns to values, as in {{'lang': 'en'}}, not {where!r:.100}")
    found = []
    for name, wanted in where.items():
        by_sign = wanted if isinstance(wanted, Mapping) and wanted else {"=": wanted}
        found += [_condition(name, sign, given) for sign, given in by_sign.items()]
    return found


def _typed_number(number: Decimal, kind: pa.DataType) -> pa.Array:
    """Return an array of this type with the number in it, or an empty one if the type cannot hold it."""
    is_whole = number.is_finite() and number.adjusted() < _MAX_DIGITS and number == int(number)
    try:
        return strings([str(int(number) if is_whole else number)]).cast(kind)
    except pa.ArrowInvalid:
        return pa.nulls(0, kind)


def _typed(name: str, value: str, kind: pa.DataType, zone: tzinfo) -> pa.Array:
    """Return an array of this type with the value that a text stands for, if the type can hold it."""
    with suppress(ValueError, ArithmeticError, pa.ArrowNotImplementedError):
        if pa.types.is_timestamp(kind):
            moment = aware(value, zone)
            value = (moment if kind.tz else moment.replace(tzinfo=None)).isoformat()
        elif pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            number = Decimal({"true": "1", "false": "0"}.get(value.lower(), value))
            if not number.is_nan():
                return _typed_number(number, kind)
        return strings([value]).cast(kind)
    raise InputError(
        f"where cannot compare {name!r}, which holds {kind}, with {value[:60]!r}: it tests for equal values, "
        f"unless you write a comparison, as in {{{name!r}: {{'>': 100}}}} (--where '{name}>100')"
    )


def is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def _test(condition: Condition, kind: pa.DataType, zone: tzinfo) -> Callable[[Column], Bools]:
    """Return the function that says which values of a column of this type meet the condition."""
    name, sign, values = condition
    if sign == "!=":
        return partial(_fails, _test(condition._replace(sign="="), kind, zone))
    if is_list(kind):
        return partial(_any_item, _test(condition, kind.value_type, zone), None in values)
    if pa.types.is_nested(kind):
        raise InputError(f"where cannot compare {name!r}, which holds {kind}: name one of its fields")
    if pa.types.is_null(kind):
        return partial(_always, None in values)
    if sign in COMPARISONS:
        return partial(compared, name, sign, str(values[0]), zone)
    if is_text(kind):
        texts = [value or "" for value in values]
        spellings = [spelling for text in texts for spelling in _TRUTHS.get(text.lower(), [text])]
        wanted = strings(spellings).cast(kind)
    else:
        typed = [_typed(name, value, kind, zone) for value in values if value]
        wanted = pa.concat_arrays([pa.nulls(0, kind), *typed])
    return partial(_is_among, wanted, None in values)


def _fails(test: Callable[[Column], Bools], column: Column) -> Bools:
    return ~test(column)


def _always(answer: bool, column: Column) -> Bools:
    return np.full(len(column), answer)


def _is_among(wanted: pa.Array, or_missing: bool, column: Column) -> Bools:
    found = flags(pc.equal(column, wanted[0]) if len(wanted) == 1 else pc.is_in(column, wanted))
    return found | flags(column.is_null(nan_is_null=True)) if or_missing else found


def _any_item(test: Callable[[Column], Bools], if_empty: bool, column: Column) -> Bools:
    lists = whole(column)
    lengths = numbers(pc.list_value_length(lists))
    found: Bools = (lengths == 0) & if_empty
    row_of_item = np.repeat(np.arange(len(lists)), lengths)
    found[row_of_item[test(lists.flatten())]] = True
    return found


def _test_shard(test: Callable[[Column], Bools], name: str, shard: Shard) -> Bools:
    return test(shard.column(name))


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return a column in a type that Arrow can compare. JSON and CSV give lists as JSON texts, which become lists."""
    column = column.cast(without_views(pa.field("", column.type)).type)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if not is_text(column.type) or column.null_count == len(column):
        return column
    if not pc.all(pc.or_(pc.starts_with(column, "["), pc.equal(column, ""))).as_py():
        return column
    coded = whole(column.cast(pa.large_string())).dictionary_encode()
    try:
        lists = [[_spelled("", item) for item in json.loads(text or "[]")] for text in coded.dictionary.to_pylist()]
    except (ValueError, RecursionError):
        return column
    return pa.chunked_array([pa.array(lists, pa.large_list(pa.large_string())).take(coded.indices)])


def decoded_column(corpus: Corpus, name: str) -> pa.ChunkedArray:
    """Return one of the input's own columns, in a type that Arrow can compare."""
    column = corpus.column(name)  # refuses the column of an input that has changed, even if it is known
    return corpus.memo(("where", name), lambda: _decoded(column))


def having(scope: Scope, condition: Condition) -> Scope:
    """Return the posts that meet a condition. One whose value is a list does if any item does."""
    corpus = scope.corpus
    name = condition.name
    if corpus.is_stored(name):
        return scope.passing(partial(_test_shard, _test(condition, TYPES[name], corpus.timezone), name))
    column = decoded_column(corpus, name)
    if not len(column):
        return scope
    passes = _test(condition, column.type, corpus.timezone)(column)
    return scope.only(np.flatnonzero(passes if scope.rows is None else passes[scope.rows]))
