"""A hash table that numbers byte strings in order of arrival. Strings are compared in full, never by hash alone."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import either_side, kernel, step
from fastsum._jit.intrinsics import SEED, load8, mix, prefetch, store8
from fastsum._util.arrays import Bytes, Int32s, Int64s

SLACK = 16  # bytes that must be readable after a word, because words move 8 or 16 bytes at a time
_MAX_SHORT_BYTES = 12
_WORDS_PER_FETCH = 128
_LOW_32 = (1 << 32) - 1
_LONG_TAG = _LOW_32  # four 0xFF bytes, which UTF-8 never has
# The columns of the scratch array `keys`: a key's two halves, its home slot, and a word that is yet to be found.
_LOW, _TAG, _HOME, _PENDING = range(4)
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
    count = int(table.size[0])
    old_offsets, old_pool = table.words
    used = old_offsets[count]
    growth = 1  # it may be only the pool that is full
    if count == len(old_offsets) - 1:
        growth = 4 if len(table.slots) < 1 << 16 else 2
    slots = np.zeros((growth * len(table.slots), 2), np.int64)
    offsets = np.zeros(len(slots) // 2 + 1, np.int64)
    pool = np.empty(max(len(old_pool), 5 * used + size + SLACK), np.uint8)
    offsets[: count + 1] = old_offsets[: count + 1]
    pool[:used] = old_pool[:used]
    _rehash(table.words, count, slots)
    return WordTable(table.size.copy(), Words(offsets, pool), slots)


@step
def _home(slots: Int64s, low: int, tag: int) -> int:
    """Return the slot at which the search for a key starts."""
    return mix(low, (tag << 29) + SEED) & len(slots) - 1


@step
def _piece(pool: Bytes, at: int, stop: int) -> int:
    """Return the next 8 bytes, less any from `stop` on."""
    return int(load8(pool, at) & _MASKS[np.uint64(min(stop - at, 8)), 0])


@step
def _short_key(words: Words, i: int) -> tuple[int, int]:
    """Return a word's first 8 bytes and its next 4. A longer word has a fifth there, which no slot has."""
    start = words.offsets[np.uint64(i)]
    length = np.uint64(min(words.offsets[np.uint64(i + 1)] - start, _MAX_SHORT_BYTES + 1))
    return int(load8(words.pool, start) & _MASKS[length, 0]), int(load8(words.pool, start + 8) & _MASKS[length, 1])


@step
def _key(words: Words, i: int) -> tuple[int, int]:
    """Return what a slot holds of word i: a short word's own bytes, or a long one's hash and `_LONG_TAG`."""
    start, stop = words.offsets[np.uint64(i)], words.offsets[np.uint64(i + 1)]
    if stop - start <= _MAX_SHORT_BYTES:
        return _short_key(words, i)
    state = SEED
    for at in range(start, stop, 8):
        state = mix(state, _piece(words.pool, at, stop))
    return state, _LONG_TAG


@step
def _fetch(slots: Int64s, key: tuple[int, int], keys: Int64s, i: int) -> None:
    """Write a key and its home slot to row i of `keys`, and start to load that slot."""
    low, tag = key
    home = _home(slots, low, tag)
    keys[i, _LOW] = low
    keys[i, _TAG] = tag
    keys[i, _HOME] = home
    prefetch(slots, 2 * home)


@step
def _fill(slots: Int64s, slot: int, low: int, tag: int, number: int) -> None:
    slots[slot, 0] = low
    slots[slot, 1] = number + 1 << 32 | tag  # last, since this shows other threads that the slot is taken


@kernel
def _rehash(words: Words, count: int, slots: Int64s) -> None:
    """Fill empty slots in order of number, so that the early words, which are the common ones, get their homes."""
    for number in range(count):
        low, tag = _key(words, min(number + 16, count - 1))
        prefetch(slots, 2 * _home(slots, low, tag))
        low, tag = _key(words, number)
        slot = _home(slots, low, tag)
        while slots[slot, 1]:
            slot = slot + 1 & len(slots) - 1
        _fill(slots, slot, low, tag, number)


@step
def _find_at_home(slots: Int64s, words: Words, first: int, numbers: Int32s, keys: Int64s) -> int:
    """Number, without a branch, the short words that are in their home slots. List the rest, and return how many."""
    for i in range(len(numbers)):
        _fetch(slots, _short_key(words, first + i), keys, i)
    pending = np.uint64(0)
    for i in range(len(numbers)):
        home = np.uint64(keys[i, _HOME])
        low, high = slots[home, 0], slots[home, 1]
        numbers[i] = (high >> 32) - 1
        keys[pending, _PENDING] = first + i
        difference = (low ^ keys[i, _LOW]) | (high & _LOW_32 ^ keys[i, _TAG]) | (high == 0)
        pending += np.uint64(difference != 0)
    return int(np.int64(pending))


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
    """Copy `source[start:stop]` to `target[at:]`, and return where the copy ends. Both arrays need `SLACK`."""
    for done in range(0, stop - start, 8):
        store8(target, at + done, load8(source, start + done))
    return at + stop - start


@step
def _add(table: WordTable, words: Words, i: int) -> int:
    """Append word i and return its number, or -1 if there is no room."""
    number = table.size[0]
    start, stop = words.offsets[i], words.offsets[i + 1]
    offsets, pool = table.words
    if number == len(offsets) - 1 or offsets[number] + stop - start + SLACK > len(pool):
        return -1
    offsets[number + 1] = copy_bytes(words.pool, start, stop, pool, offsets[number])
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
        pending = _find_at_home(slots, words, first, numbers[first : first + len(keys)], keys)
        for i in range(pending):
            _fetch(slots, _key(words, keys[i, _PENDING]), keys, i)
        for i in range(pending):
            low, tag = keys[i, _LOW], keys[i, _TAG]
            slot = keys[i, _HOME]
            word = keys[i, _PENDING]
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
                _fill(slots, slot, low, tag, number)
            numbers[np.uint64(word)] = number
    return len(numbers)


@either_side
def find_words(table: WordTable, words: Words) -> Int32s:
    """Return each word's number, or -1. Any number of threads."""
    numbers = np.empty(len(words.offsets) - 1, np.int32)
    number_words(table, words, numbers, add=False, keys=np.empty((_WORDS_PER_FETCH, 4), np.int64))
    return numbers


def add_words(table: WordTable, words: Words) -> tuple[WordTable, Int32s]:
    """Number words, adding the new ones. Return the table to go on with, which is another if it had to grow."""
    numbers = np.empty(len(words.offsets) - 1, np.int32)
    keys = np.empty((_WORDS_PER_FETCH, 4), np.int64)
    done = 0
    while True:
        rest = Words(words.offsets[done:], words.pool)
        done += number_words(table, rest, numbers[done:], add=True, keys=keys)
        if done == len(numbers):
            return table, numbers
        table = with_room(table, int(words.offsets[done + 1] - words.offsets[done]))
