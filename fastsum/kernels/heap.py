"""A max-heap in plain arrays. Of equal keys the lowest item comes first. One thread per heap."""

from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import either_side, kernel, step
from fastsum._util.arrays import Floats, Int64s


class Heap(NamedTuple):
    """The top is `keys[0]` and `items[0]`, while `size[0]` is above 0. No key is NaN."""

    size: Int64s
    keys: Floats
    items: Int64s


@either_side
def new_heap(capacity: int) -> Heap:
    """Return an empty heap with room for `capacity` items."""
    return Heap(np.zeros(1, np.int64), np.empty(capacity, np.float64), np.empty(capacity, np.int64))


@step
def _outranks(key: float, item: int, other_key: float, other_item: int) -> bool:
    return (key > other_key) | ((key == other_key) & (item < other_item))


@step
def _sift_down(heap: Heap, at: int, key: float, item: int) -> None:
    keys = heap.keys
    items = heap.items
    size = heap.size[0]
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size:
            child += int(_outranks(keys[child + 1], items[child + 1], keys[child], items[child]))
        if not _outranks(keys[child], items[child], key, item):
            break
        keys[at] = keys[child]
        items[at] = items[child]
        at = child
    keys[at] = key
    items[at] = item


@kernel
def heap_push(heap: Heap, key: float, item: int) -> None:
    """Add an item, for which there must be room. O(log size), and O(1) on average for random keys. One thread."""
    at = heap.size[0]
    heap.size[0] += 1
    while at > 0:
        parent = (at - 1) // 2
        if not _outranks(key, item, heap.keys[parent], heap.items[parent]):
            break
        heap.keys[at] = heap.keys[parent]
        heap.items[at] = heap.items[parent]
        at = parent
    heap.keys[at] = key
    heap.items[at] = item


@kernel
def heap_replace(heap: Heap, key: float, item: int) -> None:
    """Replace the top of a heap that is not empty. O(log size). One thread."""
    _sift_down(heap, 0, key, item)


@kernel
def heap_pop(heap: Heap) -> int:
    """Remove the top of a heap that is not empty, and return its item. O(log size). One thread."""
    item = heap.items[0]
    last = heap.size[0] - 1
    heap.size[0] = last
    heap_replace(heap, heap.keys[last], heap.items[last])
    return int(item)
