"""Find the parts of a post that are not its message: links, mentions, and what retweeting adds and cuts."""

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import WINDOW, bytes_between, lowest_bit
from fastsum._util.arrays import Bytes
from fastsum.text.characters import (
    SEPARATOR,
    UNSPACED,
    alphanumerics,
    class_of,
    is_alphanumeric,
    is_ascii_letter,
    read_utf8,
)

_HTTP, _HTTPS, _PICTURE, _WWW, _RT, _ELLIPSIS, _DOTS = (
    np.frombuffer(text.encode(), np.uint8)
    for text in ("http:", "https:", "pic.twitter.com/", "www.", "rt ", "…", "...")
)
_SPACE, _DOT, _SLASH, _COLON, _UNDERSCORE, _HYPHEN, _A, _Z = b" ./:_-az"


@step
def _spells(data: Bytes, at: int, end: int, text: Bytes) -> bool:
    """Whether `text`, which is in lower case, stands at `at` in any case."""
    if at + len(text) > end:
        return False
    i = 0
    while i < len(text) and (data[at + i] | 0x20 if is_ascii_letter(data[at + i]) else data[at + i]) == text[i]:
        i += 1
    return i == len(text)


@step
def _is_printable(data: Bytes, at: int, end: int) -> bool:
    return at < end and bool(_SPACE < data[at] < 0x7F)


@step
def _is_address(data: Bytes, at: int, end: int) -> bool:
    """Whether `www.x` or `name.tld/` stands at `at`."""
    dot = at
    while dot < end and is_alphanumeric(data[dot]):
        dot += 1
    if dot + 1 >= end or data[dot] != _DOT or not is_alphanumeric(data[dot + 1]):
        return False
    slash = dot + 1
    while slash < end and is_ascii_letter(data[slash]):
        slash += 1
    return _spells(data, at, end, _WWW) or (dot + 2 < slash < end and bool(data[slash] == _SLASH))


@kernel
def link_end(data: Bytes, at: int, end: int, starts_word: bool) -> int:
    """Where the link that starts at `at` ends, or `at` if none does. Scrapers glue some links to the word before."""
    if (
        (_spells(data, at, end, _HTTP) and _is_printable(data, at + len(_HTTP), end))
        or (_spells(data, at, end, _HTTPS) and _is_printable(data, at + len(_HTTPS), end))
        or _spells(data, at, end, _PICTURE)
        or (starts_word and _is_address(data, at, end))
    ):
        while at < end and at + WINDOW <= len(data):
            run = lowest_bit(~bytes_between(data, at, _SPACE + 1, 0x7E))
            at += run
            if run < WINDOW - 1:
                break
        while _is_printable(data, at, end):
            at += 1
    return min(at, end)


@kernel
def mention_end(classes: Bytes, data: Bytes, start: int, end: int) -> int:
    """Where the name that starts at `start`, just after an at sign, ends.

    A name is ASCII, with dotted parts as on Bluesky. It is in any script where a colon ends it or it starts in an
    unspaced script, as on Weibo.
    """
    if start + WINDOW <= len(data):
        name = alphanumerics(data, start) | bytes_between(data, start, _UNDERSCORE, _UNDERSCORE)
        at = min(start + lowest_bit(~name), end)
        if at == end or data[at] == _SPACE or data[at] == _COLON:
            return at
    at, unspaced = start, False
    while at < end:
        code, after = read_utf8(data, at, end)
        kind = class_of(classes, code)
        if kind == SEPARATOR and code != _UNDERSCORE and code != _HYPHEN:
            break
        unspaced |= at == start and kind == UNSPACED
        at = after
    if unspaced or (at < end and data[at] == _COLON):
        return at
    at = start
    while at < end:
        dotted = data[at] == _DOT and start < at < end - 1 and _A <= data[at + 1] <= _Z
        if not (is_alphanumeric(data[at]) or data[at] == _UNDERSCORE or dotted):
            break
        at += 1
    return at


@kernel
def message_span(classes: Bytes, data: Bytes, start: int, end: int) -> tuple[int, int]:
    """Narrow a retweet to what follows `RT`, less a last word that an ellipsis may have cut."""
    if not _spells(data, start, end, _RT):
        return start, end
    start += len(_RT)
    if end - 3 < start or not (_spells(data, end - 3, end, _ELLIPSIS) or _spells(data, end - 3, end, _DOTS)):
        return start, end
    end -= 3
    while end > start:
        first = end - 1
        while first > start and data[first] & 0xC0 == 0x80:
            first -= 1
        code, _ = read_utf8(data, first, end)
        if code <= _SPACE or class_of(classes, code) == UNSPACED:
            break
        end = first
    return start, end
