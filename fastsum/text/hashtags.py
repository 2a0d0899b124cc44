"""The #hashtags, $cashtags and @mentions of posts, found by the tokenizer's own rules."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import WINDOW, bytes_between, lowest_bit
from fastsum._util.arrays import Bools, Bytes, Int64s, distinct
from fastsum.kernels.rows import row_of_entries
from fastsum.kernels.sparse import Tokens
from fastsum.text.characters import (
    MARK,
    SEPARATOR,
    byte_at,
    class_of,
    is_han,
    read_character,
    read_utf8,
    small_letter,
    write_utf8,
)
from fastsum.text.folding import fold
from fastsum.text.markup import cashtag_end, message_span, next_markup
from fastsum.text.tokenizer import Tokenizer
from fastsum.text.word_table import Words

_HASH, _DOLLAR, _AMPERSAND, _AT = b"#$&@"
_WIDE_HASH = ord("＃")
# Punctuation that is part of a word in Catalan, Hebrew, Tibetan, Japanese or old Cyrillic, and so of a hashtag.
_JOINERS = np.array([ord(character) for character in "_·\u05be\u05f3\u05f4\u0f0b\u0f0c〃〜゛゜゠・\ua67e～"])


@step
def _is_hash(code: int) -> bool:
    return (code == _HASH) | (code == _WIDE_HASH)


@step
def _is_in_hashtag(classes: Bytes, code: int) -> bool:
    found = class_of(classes, code) != SEPARATOR
    for joiner in _JOINERS:
        found |= code == joiner
    return found


@step
def _hashtag_end(classes: Bytes, data: Bytes, start: int, sign: int, name: int, end: int) -> int:
    """Where the hashtag's name ends, or `name` if it is none. Weibo's `#话题#` needs no space around it."""
    stop, code, has_han = name, 0, False
    while stop < end:
        code, after = read_character(data, stop, end)
        if not _is_in_hashtag(classes, code):
            break
        stop, has_han = after, has_han or is_han(code)
    if stop < end and _is_hash(code):
        return stop if has_han else name
    while sign > start:  # marks go with the character before them
        last = sign - 1
        while last > start and data[last] & 0xC0 == 0x80:
            last -= 1
        code, sign = read_utf8(data, last, end)[0], last
        if class_of(classes, code) != MARK:
            return name if code == _AMPERSAND or _is_in_hashtag(classes, code) else stop
    return stop


@step
def _write_tag(data: Bytes, sign: int, at: int, stop: int, out: Words, n: int) -> int:
    size = write_utf8(out.pool, out.offsets[n], sign)
    while at < stop:
        code, at = read_character(data, at, stop)
        size = write_utf8(out.pool, size, small_letter(code))
    out.offsets[n + 1] = size
    return n + 1


@step
def _split_signed(classes: Bytes, data: Bytes, start: int, end: int, out: Words, n: int) -> int:
    """Take the hashtags and cashtags of a stretch that has no markup."""
    at = start
    while at < end:
        if at + WINDOW <= len(data):
            signs = bytes_between(data, at, _HASH, _DOLLAR) | bytes_between(data, at, 0xEF, 0xEF)
            at += lowest_bit(signs | 1 << WINDOW - 2)
            if at >= end:
                break
        sign, name = read_utf8(data, at, end)
        stop = name
        if sign == _DOLLAR:
            stop = cashtag_end(classes, data, start, at, end)
        elif _is_hash(sign):
            sign, stop = _HASH, _hashtag_end(classes, data, start, at, name, end)
        if stop > name:
            n = _write_tag(data, sign, name, stop, out, n)
            name = stop + int(sign == _HASH and byte_at(data, stop, end) == _HASH)
        at = name
    return n


@kernel
def split_tags(classes: Bytes, spans: Int64s, data: Bytes, out: Words, indptr: Int64s) -> None:
    """As `split_posts`, but the words are the posts' tags, each with its sign."""
    n = indptr[0] = out.offsets[0] = 0
    for row in range(len(spans)):
        at, end = message_span(classes, data, spans[row, 0], spans[row, 1])
        while at < end:
            first, stop, name = next_markup(classes, data, at, end)
            n = _split_signed(classes, data, at, first, out, n)
            if name < stop:
                n = _write_tag(data, _AT, name, stop, out, n)
            at = stop
        indptr[row + 1] = n


def find_tags(texts: pa.Array | pa.ChunkedArray) -> tuple[Tokens, pa.Array]:
    """Return each post's tags in reading order, and the tag of each number: folded, with its sign."""
    tokenizer = Tokenizer(split=split_tags)
    tokens, tags = tokenizer.encode(texts), tokenizer.words()
    is_tag = pc.match_substring_regex(tags, r"^[@$]|\p{L}").to_numpy(zero_copy_only=False)  # "#1" is a number
    kept = is_tag[tokens.ids]
    indptr = np.concatenate([[0], np.cumsum(kept)])[tokens.indptr]
    return Tokens(indptr, (np.cumsum(is_tag, dtype=np.int32) - 1)[tokens.ids[kept]]), tags.filter(is_tag)


def has_tag(texts: pa.Array | pa.ChunkedArray, tag: str) -> Bools:
    """Which posts have this #hashtag, $cashtag or @mention, in any spelling."""
    (indptr, ids), tags = find_tags(texts)
    found = np.zeros(len(texts), np.bool_)
    found[np.searchsorted(indptr, np.flatnonzero(ids == tags.index(fold(tag)).as_py()), "right") - 1] = True
    return found


def find_hashtags(texts: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Int64s]:
    """Return hashtags, folded and without their sign, and the rising rows that they are in. None repeats in a row."""
    (indptr, ids), tags = find_tags(texts)
    is_hashtag = pc.starts_with(tags, "#").to_numpy(zero_copy_only=False)
    pairs = distinct((row_of_entries(indptr) * len(tags) + ids)[is_hashtag[ids]])
    rows, numbers = np.divmod(pairs, max(1, len(tags)))
    return pc.utf8_slice_codeunits(tags, 1).take(numbers), rows
