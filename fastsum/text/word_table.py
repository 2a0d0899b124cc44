"""A hash table that numbers byte strings in order of arrival. Strings are compared in full, never by hash alone."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import either_side, kernel, step
from fastsum._jit.intrinsics import SEED, load8, mix, prefetch, store8
from fastsum._util.arrays import Bytes, Int32s, Int64s

SLACK = 16  # bytes that must be readable after a word, because words move 8 or 16 bytes at a time
_SHORT = 12
_TOGETHER = 128  # words whose slots are fetched at once
_LOW_32 = (1 << 32) - 1
_LONG_TAG = _LOW_32  # four 0xFF bytes, which UTF-8 never has
# Row n keeps the first n of 16 bytes.
_MASKS = (255 * np.tri(17, 16, -1, dtype=np.uint8)).view(np.int64)


class Words(NamedTuple):
    """Word i is `pool[offsets[i]:offsets[i + 1]]`, as in Arrow. `SLACK` bytes follow the last. None has a zero byte."""

    offsets: Int64s
    pool: Bytes


class WordTable(NamedTuple):
    """A slot is 16 bytes: a word of up to 12 bytes or a longer one's hash, then its number plus 1. Zeros are empty."""

    size: Int64s  # one element: the number of words
    words: Words
    slots: Int64s  # shape (a power of two, 2); open addressing, at most half full


def new_word_table(room: int = 512) -> WordTable:
    """Return an empty table, with room for at least that many short words before it has to grow."""
    room = 1 << max(room - 1, 511).bit_length()
    words = Words(np.zeros(room + 1, np.int64), np.empty(8 * room + SLACK, np.uint8))
    return WordTable(np.zeros(1, np.int64), words, np.zeros((2 * room, 2), np.int64))


def with_room(table: WordTable, size: int) -> WordTable:
    """Return a table of the same words with room for another, of `size` bytes.

    The two share no array, so threads may go on reading the old one.
    """
    count, (old_offsets, old_pool) = int(table.size[0]), table.words
    growth = 1 if count < len(old_offsets) - 1 else 4 if len(table.slots) < 1 << 16 else 2
    slots, used = np.zeros((growth * len(table.slots), 2), np.int64), old_offsets[count]
    offsets = np.zeros(len(slots) // 2 + 1, np.int64)
    pool = np.empty(max(len(old_pool), 5 * used + size + SLACK), np.uint8)
    offsets[: count + 1], pool[:used] = old_offsets[: count + 1], old_pool[:used]
    _rehash(table.words, count, slots)
    return WordTable(table.size.copy(), Words(offsets, pool), slots)


@step
def _home(slots: Int64s, low: int, tag: int) -> int:
    return mix(low, (tag << 29) + SEED) & len(slots) - 1


@step
def _piece(pool: Bytes, at: int, stop: int) -> int:
    """The next 8 bytes, less any from `stop` on."""
    return int(load8(pool, at) & _MASKS[np.uint64(min(stop - at, 8)), 0])


@step
def _short_key(words: Words, i: int) -> tuple[int, int]:
    """A word's first 8 bytes and its next 4. A longer word has a fifth there, which no slot has."""
    start = words.offsets[np.uint64(i)]
    length = np.uint64(min(words.offsets[np.uint64(i + 1)] - start, _SHORT + 1))
    return int(load8(words.pool, start) & _MASKS[length, 0]), int(load8(words.pool, start + 8) & _MASKS[length, 1])


@step
def _key(words: Words, i: int) -> tuple[int, int]:
    start, stop = words.offsets[np.uint64(i)], words.offsets[np.uint64(i + 1)]
    if stop - start <= _SHORT:
        return _short_key(words, i)
    state = SEED
    for at in range(start, stop, 8):
        state = mix(state, _piece(words.pool, at, stop))
    return state, _LONG_TAG


@step
def _fetch(slots: Int64s, key: tuple[int, int], keys: Int64s, i: int) -> None:
    keys[i, 0], keys[i, 1], keys[i, 2] = key[0], key[1], _home(slots, key[0], key[1])
    prefetch(slots, 2 * keys[i, 2])


@kernel
def _rehash(words: Words, count: int, slots: Int64s) -> None:
    """In order of number, so that the early words, which are the common ones, get their home slots."""
    for number in range(count):
        low, tag = _key(words, min(number + 16, count - 1))
        prefetch(slots, 2 * _home(slots, low, tag))
        low, tag = _key(words, number)
        slot = _home(slots, low, tag)
        while slots[slot, 1]:
            slot = slot + 1 & len(slots) - 1
        slots[slot, 0], slots[slot, 1] = low, number + 1 << 32 | tag


@step
def _find_at_home(slots: Int64s, words: Words, first: int, numbers: Int32s, keys: Int64s) -> int:
    """Number, without a branch, the short words that are in their home slots. List the others in `keys[:, 3]`."""
    others = np.uint64(0)
    for i in range(len(numbers)):
        _fetch(slots, _short_key(words, first + i), keys, i)
    for i in range(len(numbers)):
        low, high = slots[np.uint64(keys[i, 2]), 0], slots[np.uint64(keys[i, 2]), 1]
        numbers[i], keys[others, 3] = (high >> 32) - 1, first + i
        others += np.uint64((low ^ keys[i, 0]) | (high & _LOW_32 ^ keys[i, 1]) | (high == 0) != 0)
    return int(np.int64(others))


@step
def _same_word(words: Words, i: int, others: Words, j: int) -> bool:
    at, stop = words.offsets[i], words.offsets[i + 1]
    shift = others.offsets[j] - at
    if others.offsets[j + 1] != stop + shift:
        return False
    while at < stop and _piece(words.pool, at, stop) == _piece(others.pool, at + shift, stop + shift):
        at += 8
    return bool(at >= stop)


@step
def copy_bytes(source: Bytes, start: int, stop: int, target: Bytes, at: int) -> int:
    """Return where the copy ends. Both arrays need `SLACK`, as it moves eight bytes at a time."""
    for done in range(0, stop - start, 8):
        store8(target, at + done, load8(source, start + done))
    return at + stop - start


@step
def _add(table: WordTable, words: Words, i: int) -> int:
    """Append word i and return its number, or -1 if there is no room."""
    number, start, length = table.size[0], words.offsets[i], words.offsets[i + 1] - words.offsets[i]
    offsets, pool = table.words
    if number == len(offsets) - 1 or offsets[number] + length + SLACK > len(pool):
        return -1
    offsets[number + 1] = copy_bytes(words.pool, start, start + length, pool, offsets[number])
    table.size[0] = number + 1
    return int(number)


@kernel
def number_words(table: WordTable, words: Words, numbers: Int32s, add: bool, keys: Int64s) -> int:
    """Write each word's number to `numbers`. A new word is added if `add` is set, and gets -1 otherwise.

    Return how many were done: fewer than `len(numbers)` if the next one needs `with_room`. `keys` is scratch of shape
    (any, 4): the slots of that many words are fetched together. Linear in the bytes. One thread may add while others
    only look up: at worst they miss a word that is being added.
    """
    slots = table.slots
    for first in range(0, len(numbers), len(keys)):
        others = _find_at_home(slots, words, first, numbers[first : first + len(keys)], keys)
        for i in range(others):
            _fetch(slots, _key(words, keys[i, 3]), keys, i)
        for i in range(others):
            low, tag, slot, word = keys[i, 0], keys[i, 1], keys[i, 2], keys[i, 3]
            while True:
                high = slots[np.uint64(slot), 1]
                number = (high >> 32) - 1
                if number < 0:
                    break
                same_key = (slots[np.uint64(slot), 0] ^ low) | (high & _LOW_32 ^ tag) == 0
                if same_key and (tag != _LONG_TAG or _same_word(words, word, table.words, number)):
                    break
                slot = slot + 1 & len(slots) - 1
            if number < 0 and add:
                number = _add(table, words, word)
                if number < 0:
                    return int(word)
                slots[slot, 0], slots[slot, 1] = low, number + 1 << 32 | tag
            numbers[np.uint64(word)] = number
    return len(numbers)


@either_side
def find_words(table: WordTable, words: Words) -> Int32s:
    """Return each word's number, or -1. Any number of threads."""
    numbers = np.empty(len(words.offsets) - 1, np.int32)
    number_words(table, words, numbers, False, np.empty((_TOGETHER, 4), np.int64))
    return numbers


def add_words(table: WordTable, words: Words) -> tuple[WordTable, Int32s]:
    """Number words, adding the new ones. Return the table to go on with, which is another if it had to grow."""
    numbers, keys, done = np.empty(len(words.offsets) - 1, np.int32), np.empty((_TOGETHER, 4), np.int64), 0
    while True:
        done += number_words(table, Words(words.offsets[done:], words.pool), numbers[done:], True, keys)
        if done == len(numbers):
            return table, numbers
        table = with_room(table, int(words.offsets[done + 1] - words.offsets[done]))
