"""A post cut at its links and mentions, by the tokenizer's own rules."""

from collections.abc import Iterator

import numpy as np

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Bytes, Int64s
from fastsum.text.characters import character_classes
from fastsum.text.find_links import is_link
from fastsum.text.markup import next_markup

PROSE, LINK, MENTION = range(3)


@kernel
def locate_markup(classes: Bytes, data: Bytes, spans: Int64s) -> int:
    """Write the start, end and kind of each link and mention of one post to a row of `spans`. Return how many.

    `spans` needs a row for every two bytes. Linear in the bytes. Any number of threads, each with its own `spans`.
    """
    count = 0
    at = 0
    while at < len(data):
        first, at, name = next_markup(classes, data, at, len(data))
        if first < at and (name < at or is_link(data, first, at)):
            spans[count, 0] = first
            spans[count, 1] = at
            spans[count, 2] = MENTION if name < at else LINK
            count += 1
    return count


def pieces(text: str) -> Iterator[tuple[int, str]]:
    """Yield the kind and the text of each piece of a post. Together they are the whole post."""
    data = text.encode()
    spans = np.empty((len(data) // 2 + 1, 3), np.int64)
    count = locate_markup(character_classes(), np.frombuffer(data, np.uint8), spans)
    passed = 0
    for start, end, kind in spans[:count].tolist():
        yield PROSE, data[passed:start].decode()
        yield kind, data[start:end].decode()
        passed = end
    yield PROSE, data[passed:].decode()
