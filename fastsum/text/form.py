"""What a post's text shows beyond its words: the marks that the tokenizer leaves out."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import WINDOW, bytes_between, count_bits
from fastsum._util.arrays import Bools, Bytes, Floats, Int32s, Int64s, read_only
from fastsum._util.parallel import map_ranges
from fastsum.text.arrow import string_buffers
from fastsum.text.characters import byte_bits

_STRIDE = WINDOW - 8  # so that a mark of three bytes always lies whole in a window
_SHORTEST_CUT = 80  # bytes; a shorter post's ellipsis is its author's own
_FREE_MARKS = 2  # a post with no more counts as plain prose
_MIN_TEXTS_PER_CALL = 1 << 12
_SPACE, _DOT, _COLON, _AT, _SLASH, _R, _T = b" .:@/RT"
_HASH, _DOLLAR, _BRACKET, _EXCLAMATION, _QUESTION, _CAPITAL_A, _CAPITAL_Z = b"#$[!?AZ"


class Form(NamedTuple):
    """Each array has a value for each post. A retweet's `RT @name:` is no part of its message."""

    marks: Int32s  # hashtags, cashtags, mentions, links, and labels in square brackets such as Weibo's emoticons
    reply: Bools
    loud: Bools  # it asks, exclaims or is mostly in capitals
    cut: Bools  # it ends in an ellipsis, but for a link


@step
def _message_start(data: Bytes, at: int, end: int) -> int:
    """Return where a post's message starts, which in a retweet is after `RT @name:`."""
    if end - at < 3 or data[at] != _R or data[at + 1] != _T or data[at + 2] != _SPACE:
        return at
    at += 3
    if data[at] == _AT or data[at] == _COLON:
        while at < end and data[at] != _SPACE:
            at += 1
    return min(at + int(data[at] == _SPACE), end)


@step
def _is_cut(data: Bytes, start: int, end: int) -> bool:
    """Return whether a long message ends in an ellipsis, apart from a link after that."""
    last_word = end
    is_link = False
    while last_word > start and _SPACE < data[last_word - 1] < 0x7F:
        last_word -= 1
        is_link |= data[last_word] == _SLASH
    if is_link:
        end = last_word
    while end > start and data[end - 1] <= _SPACE:
        end -= 1
    if end - start < _SHORTEST_CUT:
        return False
    first, second, third = data[end - 3], data[end - 2], data[end - 1]
    return bool((first == 0xE2 and second == 0x80 and third == 0xA6) or first == second == third == _DOT)


@step
def _mark_bits(data: Bytes, at: int, end: int) -> int:
    """Return a bit for each `#`, `$`, `@`, `[` and `://` in the window."""
    signs = bytes_between(data, at, _HASH, _DOLLAR) | byte_bits(data, at, _AT) | byte_bits(data, at, _BRACKET)
    slashes = byte_bits(data, at, _SLASH) & (1 << min(end - at, WINDOW - 2)) - 1
    return signs | byte_bits(data, at, _COLON) & slashes >> 1 & slashes >> 2


@step
def _loud_bits(data: Bytes, at: int) -> int:
    """Return a bit for each question mark and exclamation mark in the window, in ASCII or in full width."""
    full_width = byte_bits(data, at, 0xEF) & byte_bits(data, at, 0xBC) >> 1
    full_width &= (byte_bits(data, at, 0x81) | byte_bits(data, at, 0x9F)) >> 2
    return byte_bits(data, at, _EXCLAMATION) | byte_bits(data, at, _QUESTION) | full_width


@kernel
def read_text_forms(offsets: Int64s, data: Bytes, out: Int32s) -> None:
    """Write each text's `Form` to a row of `out`. `WINDOW` bytes follow the last. Linear. Any number of threads."""
    for row in range(len(out)):
        end = offsets[row + 1]
        start = _message_start(data, offsets[row], end)
        marks = loud_signs = capitals = letters = 0
        for at in range(start, end, _STRIDE):
            inside = (1 << min(end - at, _STRIDE)) - 1
            marks += count_bits(_mark_bits(data, at, end) & inside)
            loud_signs |= _loud_bits(data, at) & inside
            capitals += count_bits(bytes_between(data, at, _CAPITAL_A, _CAPITAL_Z) & inside)
            letters += count_bits(bytes_between(data, at, _CAPITAL_A, 0xFF) & inside)
        out[row, 0] = marks
        out[row, 1] = start < end and data[start] == _AT
        out[row, 2] = loud_signs != 0 or 2 * capitals > letters
        out[row, 3] = _is_cut(data, start, end)


def read_form(texts: pa.ChunkedArray) -> Form:
    """Return the `Form` of these texts."""

    def read_range(start: int, stop: int) -> None:
        for chunk in texts.slice(start, stop - start).chunks:
            offsets, data = string_buffers(chunk)
            padded = np.concatenate([data[offsets[0] : offsets[-1]], np.zeros(WINDOW, np.uint8)])
            read_text_forms(read_only(offsets - offsets[0]), read_only(padded), out[start : start + len(chunk)])
            start += len(chunk)

    out = np.empty((len(texts), 4), np.int32)
    map_ranges(read_range, len(texts), _MIN_TEXTS_PER_CALL)
    return Form(marks=out[:, 0], reply=out[:, 1] > 0, loud=out[:, 2] > 0, cut=out[:, 3] > 0)


def quotability(
    form: Form, lengths: Int64s, content_lengths: Int64s, *, flaw_factor: float, prose_power: float
) -> Floats:
    """Return how fit each text is to quote, up to 1. Of its `lengths` words, `content_lengths` are no stop words.

    A reply or a cut-off post is multiplied by `flaw_factor`, and one that asks or shouts by its square root. The factor
    for tags, mentions and bare keywords is the share of prose to `prose_power`.
    """
    prose = 1 - (form.marks - _FREE_MARKS).clip(0) / (np.maximum(lengths, form.marks) + 1)
    # A list of keywords lacks the stop words that these posts usually have.
    stop_word_share = 1 - content_lengths.sum() / max(1, lengths.sum())
    enough_stop_words = stop_word_share * lengths / 2
    prose *= np.minimum(1, (lengths - content_lengths + 1) / (enough_stop_words + 1)) ** (1 / 3)
    qualities: Floats = flaw_factor ** (form.loud / 2 + form.reply + form.cut) * prose**prose_power
    return qualities
