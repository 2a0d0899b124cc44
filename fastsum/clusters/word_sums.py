"""The two vector sums of every cluster, stored word by word, so that one pass over a post scores all clusters."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import either_side, kernel, routine, step
from fastsum._jit.intrinsics import prefetch
from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum.kernels.sparse import Csr

_LINE = 16  # float32s to a cache line
_SPARSE = 5  # entries to a cache line
_AHEAD = 16
POOL_USED, LINKS_USED, FREE_LINK, ENTRIES = range(4)
_WORD, _NEXT = range(2)


class WordSums(NamedTuple):
    """An entry is one word's wsum_v and sum_v in one cluster. Clusters have slots from 1, and 0 means none.

    A word in up to `_SPARSE` clusters has one cache line at `pool[addresses[word]]`: their slots, then their wsum_v,
    then their sum_v. Any other has a dense row at `pool[-addresses[word]]`: wsum_v for every slot, then sum_v. A word
    in no cluster has the address 0, whose line stays empty.

    Each cluster also has a linked list of its words, for merging and freeing it.
    """

    sizes: Int64s  # indexed by POOL_USED, LINKS_USED, FREE_LINK and ENTRIES
    addresses: Int64s  # by word
    pool: Array  # float32
    heads: Int32s  # by slot: the first link of its list
    links: Int32s  # each has a `_WORD` and the `_NEXT` link, or 0 at the end


@either_side
def _empty_pool(size: int) -> Array:
    """Return at least `size` zeros that start on a cache line."""
    pool = np.zeros(size + _LINE, np.float32)
    misalignment = np.int64(pool.ctypes.data) // 4 % _LINE
    return pool[(_LINE - misalignment) % _LINE :]


@either_side
def new_word_sums(slots: int, words: int, entries: int) -> WordSums:
    """Return empty sums for word numbers below `words`, with room for about `entries` entries."""
    return WordSums(
        sizes=np.array([_LINE, 1, 0, 0]),  # the first line and the first link stand for none
        addresses=np.zeros(words, np.int64),
        pool=_empty_pool(_LINE * entries),
        heads=np.zeros(slots, np.int32),
        links=np.zeros((entries + 1, 2), np.int32),
    )


@step
def has_room(sums: WordSums, entries: int) -> bool:
    """Return whether any `entries` more entries will fit, even if each needs a new dense row."""
    fits_pool = sums.sizes[POOL_USED] + entries * 2 * len(sums.heads) <= len(sums.pool)
    return bool(fits_pool and sums.sizes[LINKS_USED] + entries <= len(sums.links))


@either_side
def grow_word_sums(sums: WordSums, words: int, entries: int) -> WordSums:
    """Return the same sums with room for word numbers below `words` and `entries` more entries. Use only the result."""
    sizes, addresses, pool, heads, links = sums
    if words > len(addresses):
        addresses = np.zeros(2 * words, np.int64)
        addresses[: len(sums.addresses)] = sums.addresses
    used = sizes[POOL_USED]
    needed = used + entries * 2 * len(heads)
    if needed > len(pool):
        pool = _empty_pool(used + needed)
        pool[:used] = sums.pool[:used]
    if sizes[LINKS_USED] + entries > len(links):
        links = np.zeros((2 * len(links) + entries, 2), np.int32)
        links[: len(sums.links)] = sums.links
    return WordSums(sizes, addresses, pool, heads, links)


@step
def prefetch_sums(sums: WordSums, vectors: Csr, at: int) -> None:
    """Fetch what `add_dots` will need for the words some way after entry `at`."""
    last = vectors.indptr[len(vectors.indptr) - 1] - 1
    prefetch(sums.addresses, vectors.indices[np.uint64(min(at + 2 * _AHEAD, last))])
    word = vectors.indices[np.uint64(min(at + _AHEAD, last))]
    address = sums.addresses[np.uint32(word)]
    prefetch(sums.pool, abs(address))
    if address < 0:
        for line in range(_LINE, len(sums.heads), _LINE):
            prefetch(sums.pool, line - address)


@step
def prefetch_entry(sums: WordSums, word: int, slot: int) -> None:
    address = sums.addresses[np.uint32(word)]
    prefetch(sums.pool, slot - address if address < 0 else address)
    prefetch(sums.pool, slot - address + len(sums.heads) if address < 0 else address)


@step
def prefetch_move(sums: WordSums, slot: int, other: int) -> None:
    """Fetch what moving a slot's words to another will need."""
    link = sums.heads[slot]
    while link:
        prefetch_entry(sums, sums.links[link, _WORD], slot)
        prefetch_entry(sums, sums.links[link, _WORD], other)
        link = sums.links[link, _NEXT]


@step
def add_dots(sums: WordSums, word: int, value: np.float32, dots: Array) -> None:
    """Add value · wsum_v[slot, word] to `dots[slot]` for every slot, in float32."""
    pool = sums.pool
    address = sums.addresses[np.uint32(word)]
    if address < 0:
        for slot in range(len(dots)):
            dots[slot] += value * pool[np.uint64(slot - address)]
    elif address:
        for at in range(address, address + _SPARSE):
            dots[np.uint32(pool[np.uint64(at)])] += value * pool[np.uint64(at + _SPARSE)]


@step
def _allocate(sums: WordSums, size: int) -> int:
    sums.sizes[POOL_USED] += size
    return int(sums.sizes[POOL_USED] - size)


@step
def _find(sums: WordSums, word: int, slot: int) -> tuple[int, int]:
    """Return where in the pool an entry's wsum_v and sum_v are, or (0, 0) if its word's line does not have it."""
    address = sums.addresses[np.uint32(word)]
    if address < 0:
        return slot - address, slot - address + len(sums.heads)
    found = 0
    for i in range(_SPARSE):
        found = address + _SPARSE + i if sums.pool[np.uint64(address + i)] == slot else found
    return found, found + _SPARSE if found else 0


@routine
def _make_place(sums: WordSums, word: int, slot: int) -> None:
    """Give a slot a place in a word's line, or give the word a dense row if its line is full."""
    pool = sums.pool
    if not sums.addresses[word]:
        sums.addresses[word] = _allocate(sums, _LINE)
    line = sums.addresses[word]
    for at in range(line, line + _SPARSE):
        if not pool[at]:
            pool[at] = slot
            return
    slots = len(sums.heads)
    row = _allocate(sums, 2 * slots)
    for at in range(line, line + _SPARSE):
        pool[row + int(pool[at])] = pool[at + _SPARSE]
        pool[row + slots + int(pool[at])] = pool[at + 2 * _SPARSE]
    sums.addresses[word] = -row


@step
def _push_word(sums: WordSums, slot: int, word: int) -> None:
    """Put a word at the head of a slot's list, in a link that was freed or else in a new one."""
    link = sums.sizes[FREE_LINK] or sums.sizes[LINKS_USED]
    sums.sizes[LINKS_USED] += not sums.sizes[FREE_LINK]
    sums.sizes[FREE_LINK] = sums.links[link, _NEXT]
    sums.links[link, _WORD] = word
    sums.links[link, _NEXT] = sums.heads[slot]
    sums.heads[slot] = link
    sums.sizes[ENTRIES] += 1


@step
def _pop_word(sums: WordSums, slot: int) -> int:
    link = sums.heads[slot]
    sums.heads[slot] = sums.links[link, _NEXT]
    sums.links[link, _NEXT] = sums.sizes[FREE_LINK]
    sums.sizes[FREE_LINK] = link
    sums.sizes[ENTRIES] -= 1
    return int(sums.links[link, _WORD])


@step
def add_entry(sums: WordSums, word: int, slot: int, weighted: float, unit: float) -> tuple[float, float]:
    """Add to an entry's wsum_v and sum_v, and return what they were. `unit` is above 0, and there must be room."""
    weighted_at, unit_at = _find(sums, word, slot)
    if not weighted_at:
        _make_place(sums, int(np.int64(word)), slot)
        weighted_at, unit_at = _find(sums, word, slot)
    old_weighted = sums.pool[np.uint64(weighted_at)]
    old_unit = sums.pool[np.uint64(unit_at)]
    sums.pool[np.uint64(weighted_at)] = old_weighted + weighted
    sums.pool[np.uint64(unit_at)] = old_unit + unit
    if not old_unit:
        _push_word(sums, slot, word)
    return np.float64(old_weighted), np.float64(old_unit)


@step
def pop_entry(sums: WordSums, slot: int) -> tuple[int, float, float]:
    """Remove the latest entry of a slot that has one, and return its word, wsum_v and sum_v.

    There is then room for that word in any other slot.
    """
    word = _pop_word(sums, slot)
    weighted_at, unit_at = _find(sums, word, slot)
    weighted = sums.pool[weighted_at]
    unit = sums.pool[unit_at]
    sums.pool[weighted_at] = sums.pool[unit_at] = 0
    if sums.addresses[word] > 0:
        sums.pool[weighted_at - _SPARSE] = 0  # its slot in the line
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
            word = sums.links[link, _WORD]
            weighted_at, unit_at = _find(sums, word, slot)
            wsum.indices[at] = word
            wsum.data[at] = sums.pool[weighted_at]
            unit[at] = sums.pool[unit_at]
            link = sums.links[link, _NEXT]
            at += 1
        wsum.indptr[slot + 1] = at


@kernel
def write_sums(sums: WordSums, slot: int, words: Int32s, weighted: Array, unit: Array) -> None:
    """Give an empty slot one row of what `read_sums` wrote. There must be room for that many entries."""
    for at in range(len(words) - 1, -1, -1):  # backwards, so that the list has the same order as before
        add_entry(sums, words[at], slot, weighted[at], unit[at])
