"""Where the records of a CSV file end, so that blocks of them can be parsed apart and a broken one named by line."""

from typing import NamedTuple

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import WINDOW, bytes_between, lowest_bit
from fastsum._util.arrays import Bools, Bytes, Int64s

_FEED = ord("\n")
_RETURN = ord("\r")
_SPACE = ord(" ")
_QUOTE = ord('"')
_BAD_QUOTE = -1  # in place of a number of fields


class Dialect(NamedTuple):
    delimiter: int
    escape: int  # the byte that makes the next one plain, or -1
    padded: bool  # whether spaces may stand before an opening quote
    width: int  # fields in a record
    bare: bool = False  # whether the writer seems never to quote, as many of those of tabs do


@step
def _skip(data: Bytes, at: int, low: int, high: int, byte: int, escape: int) -> int:
    """Move on, a window at a time, but not past a byte from `low` to `high`, `byte` or `escape`."""
    while at + WINDOW <= len(data):
        stops = bytes_between(data, at, low, high) | bytes_between(data, at, byte, byte)
        if escape >= 0:
            stops |= bytes_between(data, at, escape, escape)
        if stops:
            return at + lowest_bit(stops)
        at += WINDOW - 1
    return at


@step
def _after_quoted(data: Bytes, at: int, escape: int) -> int:
    """The place after the quote that closes a field whose text starts at `at`, or one past the end of `data`."""
    while at < len(data):
        at = _skip(data, at, _QUOTE, _QUOTE, _QUOTE, escape)
        if data[at] == _QUOTE:
            if at + 1 == len(data) or data[at + 1] != _QUOTE:
                return at + 1
            at += 1
        elif data[at] == escape:
            at += 1
        at += 1
    return len(data) + 1


@step
def _ends_line(data: Bytes, at: int) -> bool:
    return bool(data[at] == _FEED or (data[at] == _RETURN and (at + 1 == len(data) or data[at + 1] == _FEED)))


@step
def _ends_quote(byte: int) -> bool:
    return bool((byte == _FEED) | (byte == _RETURN))


@step
def _is_unquoted(data: Bytes, start: int, end: int, dialect: Dialect) -> bool:
    """Whether a record's first two lines each have the fields of a whole one."""
    if _skip(data, start, _FEED, _FEED, _FEED, -1) >= end:
        return False
    at = start
    lines = 0
    fields = 1
    while at <= end and lines < 2:
        if at == end or data[at] == _FEED:
            if fields != dialect.width:
                return False
            lines += 1
            fields = 1
        else:
            fields += int(data[at] == dialect.delimiter)
        at += 1
    return lines == 2


@step
def _scan(data: Bytes, at: int, dialect: Dialect) -> tuple[int, int]:
    """The line feed that ends the record at `at`, and its fields: none if one has a bare return, or `_BAD_QUOTE`."""
    fields = 1
    plain = True
    while True:
        while dialect.padded and at < len(data) and data[at] == _SPACE:
            at += 1
        if at < len(data) and data[at] == _QUOTE:
            at = _after_quoted(data, at + 1, dialect.escape)
            if at > len(data) or (at < len(data) and data[at] != dialect.delimiter and not _ends_quote(data[at])):
                return at, _BAD_QUOTE
        while at < len(data):
            at = _skip(data, at, _FEED, _RETURN, dialect.delimiter, dialect.escape)
            if data[at] == dialect.delimiter or data[at] == _FEED:
                break
            if data[at] == _RETURN:
                plain = plain and _ends_line(data, at)
            elif data[at] == dialect.escape:
                at += 1
            at += 1
        if at >= len(data) or data[at] == _FEED:
            return at, fields if plain else 0
        fields += 1
        at += 1


@kernel
def cut_records(data: Bytes, dialect: Dialect, final: bool, ends: Int64s, regular: Bools) -> int:
    """Store where each whole record in `data` ends, and whether it is regular, and return how many there are.

    A regular record has `width` fields, no carriage return outside quotes but at its end, and only a delimiter or the
    line's end after a closing quote. A record with a quote that breaks this rule, or never closes, ends with its first
    line, so that it cannot swallow its neighbours. With `bare`, so does one whose first two lines are whole rows.
    With `final`, the bytes after the last line feed are a record.

    `ends` and `regular` need room for one more than the line feeds. Linear time; safe on any number of threads.
    """
    count = start = 0
    while start < len(data):
        end, fields = _scan(data, start, dialect)
        if dialect.bare and end < len(data) + int(final) and fields != _BAD_QUOTE:
            fields = _BAD_QUOTE if _is_unquoted(data, start, end, dialect) else fields
        if fields == _BAD_QUOTE and (final or end < len(data)):
            end = start
            while end < len(data) and data[end] != _FEED:
                end += 1
        if end >= len(data) and not final:
            break
        start = min(end + 1, len(data))
        ends[count] = start
        regular[count] = fields == dialect.width
        count += 1
    return count
