"""The #hashtags, $cashtags and @mentions of posts, found by the tokenizer's own rules."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import WINDOW, bytes_between, lowest_bit
from fastsum._util.arrays import Bytes, Int64s, distinct
from fastsum.kernels.rows import row_of_entries
from fastsum.kernels.sparse import Tokens
from fastsum.text.characters import (
    MARK,
    SEPARATOR,
    byte_at,
    byte_bits,
    character_start,
    class_of,
    is_han,
    read_character,
    read_utf8,
    small_letter,
    write_utf8,
)
from fastsum.text.markup import cashtag_end, message_span, next_markup
from fastsum.text.tokenizer import Tokenizer
from fastsum.text.word_table import Words

_HASH, _DOLLAR, _AMPERSAND, _AT = b"#$&@"
_WIDE_HASH = ord("＃")
_WIDE_HASH_LEAD = "＃".encode()[0]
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
def _follows_word(classes: Bytes, data: Bytes, start: int, sign: int, end: int) -> bool:
    """Return whether the sign at `sign` touches a word before it, or an ampersand, as in `&#39;`."""
    at = sign
    while at > start:
        at = character_start(data, start, at)
        code, _ = read_utf8(data, at, end)
        if class_of(classes, code) != MARK:  # marks go with the character before them
            return code == _AMPERSAND or _is_in_hashtag(classes, code)
    return False


@step
def _hashtag_end(classes: Bytes, data: Bytes, start: int, sign: int, name: int, end: int) -> int:
    """Return where the hashtag's name ends, or `name` if it is none. Weibo's `#话题#` needs no space around it."""
    stop = name
    code = 0
    has_han = False
    while stop < end:
        code, after = read_character(data, stop, end)
        if not _is_in_hashtag(classes, code):
            break
        stop = after
        has_han |= is_han(code)
    if stop < end and _is_hash(code):
        return stop if has_han else name
    return name if _follows_word(classes, data, start, sign, end) else stop


@step
def _write_tag(data: Bytes, sign: int, at: int, stop: int, out: Words, count: int) -> int:
    """Append the character `sign` and the name from `at` to `stop` to `out`. Return its new `count` of words."""
    size = write_utf8(out.pool, out.offsets[count], sign)
    while at < stop:
        code, at = read_character(data, at, stop)
        size = write_utf8(out.pool, size, small_letter(code))
    out.offsets[count + 1] = size
    return count + 1


@step
def _split_signed(classes: Bytes, data: Bytes, start: int, end: int, out: Words, count: int) -> int:
    """Append the hashtags and cashtags of a stretch without markup to `out`. Return its new `count` of words."""
    at = start
    while at < end:
        if at + WINDOW <= len(data):
            signs = bytes_between(data, at, _HASH, _DOLLAR) | byte_bits(data, at, _WIDE_HASH_LEAD)
            at += lowest_bit(signs | 1 << WINDOW - 2)
            if at >= end:
                break
        sign, name = read_utf8(data, at, end)
        stop = name
        if sign == _DOLLAR:
            stop = cashtag_end(classes, data, start, at, end)
        elif _is_hash(sign):
            sign = _HASH
            stop = _hashtag_end(classes, data, start, at, name, end)
        at = name
        if stop > name:
            count = _write_tag(data, sign, name, stop, out, count)
            at = stop + int(sign == _HASH and byte_at(data, stop, end) == _HASH)  # Weibo's closing sign opens no tag
    return count


@kernel
def split_tags(classes: Bytes, spans: Int64s, data: Bytes, out: Words, indptr: Int64s) -> None:
    """Do as `split_posts` does, but the words are the posts' tags, each with its sign."""
    count = indptr[0] = out.offsets[0] = 0
    for row in range(len(spans)):
        at, end = message_span(classes, data, spans[row, 0], spans[row, 1])
        while at < end:
            first, stop, name = next_markup(classes, data, at, end)
            count = _split_signed(classes, data, at, first, out, count)
            if name < stop:
                count = _write_tag(data, _AT, name, stop, out, count)
            at = stop
        indptr[row + 1] = count


def find_tags(texts: pa.Array | pa.ChunkedArray) -> tuple[Tokens, pa.Array]:
    """Return each post's tags in reading order, and the tag of each number: folded, with its sign."""
    tokenizer = Tokenizer(split=split_tags)
    tokens = tokenizer.encode(texts)
    tags = tokenizer.words()
    is_tag = pc.match_substring_regex(tags, r"^[@$]|\p{L}").to_numpy(zero_copy_only=False)  # "#1" is a number
    new_numbers = np.cumsum(is_tag, dtype=np.int32) - 1
    is_kept = is_tag[tokens.ids]
    indptr = np.concatenate([[0], np.cumsum(is_kept)])[tokens.indptr]
    return Tokens(indptr, new_numbers[tokens.ids[is_kept]]), tags.filter(is_tag)


def find_hashtags(texts: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Int64s]:
    """Return hashtags, folded and without their sign, and the rising rows that they are in. None repeats in a row."""
    (indptr, ids), tags = find_tags(texts)
    is_hashtag = pc.starts_with(tags, "#").to_numpy(zero_copy_only=False)
    pairs = distinct((row_of_entries(indptr) * len(tags) + ids)[is_hashtag[ids]])
    rows, numbers = np.divmod(pairs, max(1, len(tags)))
    return pc.utf8_slice_codeunits(tags, 1).take(numbers), rows
