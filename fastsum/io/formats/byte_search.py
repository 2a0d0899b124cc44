"""Searches of a block's bytes that cost a small part of what parsing it does.

It is imported late, since Parquet and frames are read without Numba.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import SEED, WINDOW, bytes_between, highest_bit, load8, lowest_bit, mix
from fastsum._util.arrays import Bools, Bytes, Int64s
from fastsum.io.columns import flags, spans
from fastsum.io.formats.json_fields import KeysSeen

_SPACE = ord(" ")
_QUOTE = ord('"')
_COLON = ord(":")
_OPENING_BRACE = ord("{")
_STRIDE = WINDOW - 1
_LAST_FLAG = 1 << (_STRIDE - 1)
_PLACES_AT_ONCE = 1 << 15
_SPARE = 2 * WINDOW
_SLOT_BITS = 14
_USUAL_WORDS = 2  # most keys fit in so many words of eight bytes
_SHORT_WORDS = 5
_SHORT = 8 * _SHORT_WORDS
_FACTORS = np.array([mix(SEED, word) | 1 for word in range(_SHORT_WORDS)])
_MASKS = np.frombuffer(b"".join((b"\xff" * length).ljust(_SHORT, b"\0") for length in range(_SHORT + 1)), "<i8")
"""For each length in turn, what to keep of the words of eight bytes that start with a key of that length."""


def _all_places(find: Callable[[int, Int64s], int]) -> Int64s:
    """`find(start, places)` fills in places from `start` on, and counts them. It may stop at the `_SPARE` ones."""
    found = []
    start = 0
    while True:
        places = np.empty(_PLACES_AT_ONCE + _SPARE, np.int64)
        count = find(start, places)
        found.append(places[:count])
        if count + _SPARE < len(places):
            return np.concatenate(found)
        start = int(places[count - 1]) + 1


@kernel
def _find_byte(data: Bytes, byte: int, start: int, places: Int64s) -> int:
    count = 0
    while start + WINDOW <= len(data) and count + _SPARE < len(places):
        hits = bytes_between(data, start, byte, byte)
        while hits:
            places[count] = start + lowest_bit(hits)
            count += 1
            hits &= hits - 1
        start += _STRIDE
    for place in range(start, min(start + WINDOW, len(data))):
        places[count] = place
        count += data[place] == byte
    return count


def places_of(byte: bytes, data: bytes | memoryview) -> Int64s:
    """Where a byte stands."""
    return _all_places(partial(_find_byte, np.frombuffer(data, np.uint8), ord(byte)))


@step
def _may_open_object(first: int, second: int) -> bool:
    """Judge a value by the two bytes after its colon."""
    return (first == _OPENING_BRACE) | (second == _OPENING_BRACE) | (second <= _SPACE)


@step
def _hashed_word(data: Bytes, start: int, length: int, word: int) -> int:
    """What eight of a key's bytes add to its hash. `mix` would make the whole search half again as slow."""
    kept = load8(data, start + 8 * word) & _MASKS[np.uint64(_SHORT_WORDS * length + word)]
    return _FACTORS[word] * kept  # type: ignore[no-any-return]


@step
def _is_new(data: Bytes, colon: int, seen: Int64s) -> bool:
    """False only if the same short key has stood right before an earlier colon, with the same kind of value."""
    quotes = bytes_between(data, colon - _STRIDE, _QUOTE, _QUOTE)
    length = _STRIDE - 2 - highest_bit((quotes & (_LAST_FLAG - 1)) | 1)
    if length > _SHORT or quotes < _LAST_FLAG:
        return True
    start = colon - 1 - length
    key = 1 + (_may_open_object(data[np.uint64(colon + 1)], data[np.uint64(colon + 2)]) << 62)
    for word in range(_USUAL_WORDS):
        key += _hashed_word(data, start, length, word)
    if length > 8 * _USUAL_WORDS:
        for word in range(_USUAL_WORDS, _SHORT_WORDS):
            key += _hashed_word(data, start, length, word)
    slot = np.uint64(key) >> np.uint64(64 - _SLOT_BITS)
    if seen[slot] == key:
        return False
    seen[slot] = key
    return True


@kernel
def _find_colons(data: Bytes, seen: Int64s, start: int, places: Int64s) -> int:
    """The colons that may follow a key, but for most of those whose key has been `seen`."""
    count = 0
    while start < len(data) and count + _SPARE < len(places):
        if start < WINDOW or start + WINDOW + _SHORT > len(data):
            places[count] = start
            count += data[start] == _COLON
            start += 1
            continue
        colons = bytes_between(data, start, _COLON, _COLON) & bytes_between(data, start - 1, 0, _QUOTE)
        while colons:
            colon = start + lowest_bit(colons)
            colons &= colons - 1
            if _is_new(data, colon, seen):
                places[count] = colon
                count += 1
        start += _STRIDE
    return count


@kernel
def _find_keys(data: Bytes, colons: Int64s, edges: Int64s, opens_object: Bools) -> int:
    """Note the start and the end of each string before one of these colons, and return how many there are."""
    count = 0
    for colon in colons:
        end = colon - 1
        while end > 0 and data[end] <= _SPACE:
            end -= 1
        if end < 0 or data[end] != _QUOTE:
            continue
        start = end
        while start > 0 and data[start - 1] != _QUOTE:
            start -= 1
        first = data[min(colon + 1, len(data) - 1)]
        second = data[min(colon + 2, len(data) - 1)]
        edges[2 * count] = start
        edges[2 * count + 1] = end
        opens_object[count] = _may_open_object(first, second)
        count += 1
    return count


def _unescaped(key: bytes) -> str:
    text = key.decode(errors="replace")
    if "\\" in text:
        with suppress(ValueError):
            return str(json.loads(f'"{text}"'))
    return text


def keys_in(data: pa.Buffer, pattern: str = "") -> KeysSeen:
    """The strings before a colon that hold a pattern. Of one with a quote in it, only what follows the quote counts."""
    values = np.frombuffer(memoryview(data).toreadonly(), np.uint8)
    colons = _all_places(partial(_find_colons, values, np.zeros(1 << _SLOT_BITS, np.int64)))
    edges = np.empty(2 * len(colons), np.int64)
    opens_object = np.empty(len(colons), bool)
    count = _find_keys(values, colons, edges, opens_object)
    pieces = spans(data, edges[: 2 * count]).view("large_binary")  # what lies before a key, and the key, in turn
    keys = pieces.take(2 * np.arange(count) + 1).dictionary_encode()
    is_wanted = flags(pc.match_substring_regex(keys.dictionary, pattern))
    holds_object = np.zeros(len(is_wanted), bool)
    holds_object[np.asarray(keys.indices)[opens_object[:count]]] = True
    wanted = list(map(_unescaped, keys.dictionary.filter(is_wanted).to_pylist()))
    return KeysSeen(frozenset(wanted), frozenset(compress(wanted, holds_object[is_wanted])))
