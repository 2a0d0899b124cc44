"""What a post's text shows beyond its words: the marks that the tokenizer leaves out."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import WINDOW, bytes_between, count_bits
from fastsum._util.arrays import Bools, Bytes, Floats, Int32s, Int64s, read_only
from fastsum._util.parallel import map_ranges
from fastsum.text.tokenizer import string_buffers

_STRIDE = WINDOW - 8  # so that a mark of three bytes always lies whole in a window
_SHORTEST_CUT = 80  # bytes; a shorter post's ellipsis is its author's own
_FREE_MARKS = 2
_SPACE, _DOT, _COLON, _AT, _SLASH, _R, _T = b" .:@/RT"


class Form(NamedTuple):
    """One value a post in each array. A retweet's `RT @name:` is no part of its message."""

    marks: Int32s  # hashtags, cashtags, mentions, links, and labels in square brackets such as Weibo's emoticons
    reply: Bools
    loud: Bools  # it asks, exclaims or is mostly in capitals
    cut: Bools  # it ends in an ellipsis, but for a link


@step
def _message_start(data: Bytes, at: int, end: int) -> int:
    if end - at < 3 or data[at] != _R or data[at + 1] != _T or data[at + 2] != _SPACE:
        return at
    at += 3
    if data[at] == _AT or data[at] == _COLON:
        while at < end and data[at] != _SPACE:
            at += 1
    return min(at + int(data[at] == _SPACE), end)


@step
def _is_cut(data: Bytes, start: int, end: int) -> bool:
    last, is_link = end, False
    while last > start and _SPACE < data[last - 1] < 0x7F:
        last -= 1
        is_link |= data[last] == _SLASH
    if is_link:
        end = last
    while end > start and data[end - 1] <= _SPACE:
        end -= 1
    if end - start < _SHORTEST_CUT:
        return False
    first, second, third = data[end - 3], data[end - 2], data[end - 1]
    return bool((first == 0xE2 and second == 0x80 and third == 0xA6) or first == second == third == _DOT)


@step
def _equal(data: Bytes, at: int, byte: int) -> int:
    return bytes_between(data, at, byte, byte)


@kernel
def survey_texts(offsets: Int64s, data: Bytes, out: Int32s) -> None:
    """Write each text's `Form` to a row of `out`. `WINDOW` bytes follow the last. Linear. Any number of threads."""
    for row in range(len(out)):
        end = offsets[row + 1]
        start, marks, asking, capitals, letters = _message_start(data, offsets[row], end), 0, 0, 0, 0
        for at in range(start, end, _STRIDE):
            inside = (1 << min(end - at, _STRIDE)) - 1
            signs = bytes_between(data, at, 0x23, 0x24) | _equal(data, at, _AT) | _equal(data, at, 0x5B)
            slashes = _equal(data, at, _SLASH) & (1 << min(end - at, WINDOW - 2)) - 1
            marks += count_bits((signs | _equal(data, at, _COLON) & slashes >> 1 & slashes >> 2) & inside)
            wide = _equal(data, at, 0xEF) & _equal(data, at, 0xBC) >> 1
            wide &= (_equal(data, at, 0x81) | _equal(data, at, 0x9F)) >> 2
            asking |= (_equal(data, at, 0x21) | _equal(data, at, 0x3F) | wide) & inside
            capitals += count_bits(bytes_between(data, at, 0x41, 0x5A) & inside)
            letters += count_bits(bytes_between(data, at, 0x41, 0xFF) & inside)
        out[row, 0], out[row, 1] = marks, start < end and data[start] == _AT
        out[row, 2], out[row, 3] = asking != 0 or 2 * capitals > letters, _is_cut(data, start, end)


def read_form(texts: pa.ChunkedArray) -> Form:
    def survey(start: int, stop: int) -> None:
        for chunk in texts.slice(start, stop - start).chunks:
            offsets, data = string_buffers(chunk)
            padded = np.concatenate([data[offsets[0] : offsets[-1]], np.zeros(WINDOW, np.uint8)])
            survey_texts(read_only(offsets - offsets[0]), read_only(padded), out[start : start + len(chunk)])
            start += len(chunk)

    out = np.empty((len(texts), 4), np.int32)
    map_ranges(survey, len(texts), 1 << 12)
    return Form(out[:, 0], out[:, 1] > 0, out[:, 2] > 0, out[:, 3] > 0)


def quotability(form: Form, lengths: Int64s, sizes: Int64s, flaw: float, prose_power: float) -> Floats:
    """How fit each text is to quote: 1 for a plain statement. It has `lengths` words, of which `sizes` carry a topic.

    `flaw` is the factor for a reply or a cut-off post, and its square root that for one that asks or shouts. The factor
    for tags, mentions and bare keywords is the share of prose to `prose_power`.
    """
    prose = 1 - (form.marks - _FREE_MARKS).clip(0) / (np.maximum(lengths, form.marks) + 1)
    # A list of keywords lacks the stop words that these posts usually have.
    expected = (1 - sizes.sum() / max(1, lengths.sum())) * lengths / 2
    prose *= np.minimum(1, (lengths - sizes + 1) / (expected + 1)) ** (1 / 3)
    qualities: Floats = flaw ** (form.loud / 2 + form.reply + form.cut) * prose**prose_power
    return qualities
