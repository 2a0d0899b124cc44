"""The two vector sums of every cluster, stored word by word, so that one pass over a post scores all clusters."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import either_side, kernel, routine, step
from fastsum._jit.intrinsics import prefetch
from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum.kernels.sparse import Csr

FEW = 5
_LINE = 16  # float32s to a cache line
POOL_USED, LINKS_USED, FREE_LINK, ENTRIES = range(4)


class WordSums(NamedTuple):
    """An entry is one word's wsum_v and sum_v in one cluster. Clusters have slots from 1, and 0 means none.

    A word in up to `FEW` clusters has one cache line at `pool[homes[word]]`: their slots, their wsum_v, their sum_v.
    Any other has a dense row at `pool[-homes[word]]`: wsum_v for every slot, then sum_v. The line at 0 stays empty.
    """

    sizes: Int64s  # indexed by POOL_USED, LINKS_USED, FREE_LINK and ENTRIES
    homes: Int64s
    pool: Array  # float32
    heads: Int32s  # by slot: the first link of the list of its words
    links: Int32s  # shape (any, 2): a word and the next link, or 0 at the end


@either_side
def _empty_pool(size: int) -> Array:
    pool = np.zeros(size + _LINE, np.float32)
    return pool[(_LINE - np.int64(pool.ctypes.data) // 4 % _LINE) % _LINE :]


@either_side
def new_word_sums(slots: int, words: int, entries: int) -> WordSums:
    """Return empty sums for word numbers below `words`, with room for about `entries` entries."""
    sizes, links = np.array([_LINE, 1, 0, 0]), np.zeros((entries + 1, 2), np.int32)
    return WordSums(sizes, np.zeros(words, np.int64), _empty_pool(_LINE * entries), np.zeros(slots, np.int32), links)


@step
def has_room(sums: WordSums, entries: int) -> bool:
    """Whether any `entries` more entries will fit."""
    in_pool = sums.sizes[POOL_USED] + entries * 2 * len(sums.heads) <= len(sums.pool)
    return bool(in_pool and sums.sizes[LINKS_USED] + entries <= len(sums.links))


@either_side
def grow_word_sums(sums: WordSums, words: int, entries: int) -> WordSums:
    """Return the same sums with room for word numbers below `words` and `entries` more entries. Use only the result."""
    homes, pool, links, used = sums.homes, sums.pool, sums.links, sums.sizes[POOL_USED]
    if words > len(homes):
        homes = np.zeros(2 * words, np.int64)
        homes[: len(sums.homes)] = sums.homes
    if used + entries * 2 * len(sums.heads) > len(pool):
        pool = _empty_pool(2 * used + entries * 2 * len(sums.heads))
        pool[:used] = sums.pool[:used]
    if sums.sizes[LINKS_USED] + entries > len(links):
        links = np.zeros((2 * len(links) + entries, 2), np.int32)
        links[: len(sums.links)] = sums.links
    return WordSums(sums.sizes, homes, pool, sums.heads, links)


@step
def prefetch_sums(sums: WordSums, vectors: Csr, at: int) -> None:
    """Fetch what the words some way after entry `at` will need."""
    words, last = vectors.indices, vectors.indptr[len(vectors.indptr) - 1] - 1
    prefetch(sums.homes, words[np.uint64(min(at + 32, last))])
    home = sums.homes[np.uint32(words[np.uint64(min(at + 16, last))])]
    prefetch(sums.pool, abs(home))
    if home < 0:
        for line in range(_LINE, len(sums.heads), _LINE):
            prefetch(sums.pool, line - home)


@step
def prefetch_entry(sums: WordSums, word: int, slot: int) -> None:
    home = sums.homes[np.uint32(word)]
    prefetch(sums.pool, slot - home if home < 0 else home)
    prefetch(sums.pool, slot - home + len(sums.heads) if home < 0 else home)


@step
def prefetch_move(sums: WordSums, slot: int, other: int) -> None:
    """Fetch what moving a slot's words to another will need."""
    link = sums.heads[slot]
    while link:
        prefetch_entry(sums, sums.links[link, 0], slot)
        prefetch_entry(sums, sums.links[link, 0], other)
        link = sums.links[link, 1]


@step
def add_dots(sums: WordSums, word: int, value: np.float32, dots: Array) -> None:
    """dots[slot] += value · wsum_v[slot, word] for every slot, in float32."""
    home, pool = sums.homes[np.uint32(word)], sums.pool
    if home < 0:
        for slot in range(len(dots)):
            dots[slot] += value * pool[np.uint64(slot - home)]
    elif home:
        for i in range(FEW):
            dots[np.uint32(pool[np.uint64(home + i)])] += value * pool[np.uint64(home + FEW + i)]


@step
def _allocate(sums: WordSums, size: int) -> int:
    sums.sizes[POOL_USED] += size
    return int(sums.sizes[POOL_USED] - size)


@step
def _find(sums: WordSums, word: int, slot: int) -> tuple[int, int]:
    """Where in the pool an entry's wsum_v and sum_v are, or (0, 0) if its word's line does not have it."""
    home = sums.homes[np.uint32(word)]
    if home < 0:
        return slot - home, slot - home + len(sums.heads)
    found = 0
    for i in range(FEW):
        found = home + FEW + i if sums.pool[np.uint64(home + i)] == slot else found
    return found, found + FEW if found else 0


@routine
def _make_place(sums: WordSums, word: int, slot: int) -> None:
    pool, width = sums.pool, len(sums.heads)
    home = sums.homes[word] = sums.homes[word] or _allocate(sums, _LINE)
    for i in range(FEW):
        if not pool[home + i]:
            pool[home + i] = slot
            return
    row = _allocate(sums, 2 * width)
    for i in range(FEW):
        at = row + int(pool[home + i])
        pool[at], pool[at + width] = pool[home + FEW + i], pool[home + 2 * FEW + i]
    sums.homes[word] = -row


@step
def add_entry(sums: WordSums, word: int, slot: int, weighted: float, unit: float) -> tuple[float, float]:
    """Add to an entry's wsum_v and sum_v, and return what they were. `unit` is above 0, and there must be room."""
    first, second = _find(sums, word, slot)
    if not first:
        _make_place(sums, int(np.int64(word)), slot)
        first, second = _find(sums, word, slot)
    old_weighted, old_unit = sums.pool[np.uint64(first)], sums.pool[np.uint64(second)]
    sums.pool[np.uint64(first)], sums.pool[np.uint64(second)] = old_weighted + weighted, old_unit + unit
    if not old_unit:
        link = sums.sizes[FREE_LINK] or sums.sizes[LINKS_USED]
        sums.sizes[LINKS_USED] += not sums.sizes[FREE_LINK]
        sums.sizes[FREE_LINK] = sums.links[link, 1]
        sums.links[link, 0], sums.links[link, 1], sums.heads[slot] = word, sums.heads[slot], link
        sums.sizes[ENTRIES] += 1
    return np.float64(old_weighted), np.float64(old_unit)


@step
def pop_entry(sums: WordSums, slot: int) -> tuple[int, float, float]:
    """Remove the latest entry of a slot that has one, and return its word, wsum_v and sum_v.

    There is then room for that word in any other slot.
    """
    link = sums.heads[slot]
    word, sums.heads[slot] = sums.links[link, 0], sums.links[link, 1]
    sums.links[link, 1], sums.sizes[FREE_LINK] = sums.sizes[FREE_LINK], link
    sums.sizes[ENTRIES] -= 1
    first, second = _find(sums, word, slot)
    weighted, unit = sums.pool[first], sums.pool[second]
    sums.pool[first] = sums.pool[second] = 0
    if sums.homes[word] > 0:
        sums.pool[first - FEW] = 0
    return word, weighted, unit


@kernel
def read_sums(sums: WordSums, wsum: Csr, unit: Array) -> None:
    """Write wsum_v to `wsum`, a row a slot, and sum_v's values to `unit`. Both need room for `sizes[ENTRIES]`.

    `wsum.indptr` starts at 0. Linear in the entries. Any number of threads, while none changes `sums`.
    """
    at = 0
    for slot in range(len(sums.heads)):
        link = sums.heads[slot]
        while link:
            word, link = sums.links[link, 0], sums.links[link, 1]
            first, second = _find(sums, word, slot)
            wsum.indices[at], wsum.data[at], unit[at] = word, sums.pool[first], sums.pool[second]
            at += 1
        wsum.indptr[slot + 1] = at


@kernel
def write_sums(sums: WordSums, slot: int, words: Int32s, weighted: Array, unit: Array) -> None:
    """Give an empty slot one row of what `read_sums` wrote. There must be room for that many entries."""
    for at in range(len(words) - 1, -1, -1):
        add_entry(sums, words[at], slot, weighted[at], unit[at])
