"""Find the parts of a post that are not its message: links, mentions, what tools leave, and what retweeting adds.

Positions are offsets into `data`. A post, or the stretch of it that may be read, runs from `start` to `end`.
"""

import numpy as np

from fastsum._jit.decorators import step
from fastsum._jit.intrinsics import WINDOW, bytes_between, load8, lowest_bit
from fastsum._util.arrays import Bytes
from fastsum.text.characters import (
    CASE_BIT,
    LETTER,
    SEPARATOR,
    UNSPACED,
    ascii_letter_bits,
    byte_at,
    byte_bits,
    character_start,
    class_of,
    is_han,
    read_number,
    read_utf8,
)
from fastsum.text.links import (
    HANDLE,
    LETTERS,
    NAME,
    SLUG,
    host_end,
    is_in,
    labels_start,
    path_end,
    skip,
    skip_long,
    spells,
)


def _encoded(text: str) -> Bytes:
    return np.frombuffer(text.encode(), np.uint8)


_HTTP = _encoded("http:")
_HTTPS = _encoded("https:")
_SCHEME = _encoded("://")
_PICTURE = _encoded("pic.twitter.com/")
_RT = _encoded("rt ")
_GLUED_RT = _encoded("rt")
_ELLIPSIS = _encoded("…")
_DOTS = _encoded("...")
_WIDE_AT = _encoded("＠")
_EMOJI = _encoded("<emoji:")
_SPACE, _DOT, _SLASH, _COLON, _UNDERSCORE, _HYPHEN, _AT, _HASH, _DOLLAR = b" ./:_-@#$"
_LESS, _GREATER, _BACKSLASH, _N, _S, _X, _QUESTION = b"<>\\nsx?"
_SHORT_LINK = int.from_bytes(b"://t.co/", "little")
# An at sign after one of these bytes opens no mention.
_BARS_MENTION = np.array([chr(byte) in "_!#$%&*@" or bytes([byte]).isalnum() for byte in range(256)])
_LONGEST_WEIBO_NAME = 30  # where a character beyond ASCII counts twice
_LONGEST_EMOJI_NAME = 100
_KANA_REACH = 90  # bytes


@step
def _signs(data: Bytes, at: int) -> int:
    """Return a bit for each byte of the window that may be the sign of some markup."""
    signs = byte_bits(data, at, _DOT) & ascii_letter_bits(data, at) >> 1
    signs |= byte_bits(data, at, _COLON) & bytes_between(data, at, _SPACE + 1, 0xFF) >> 1
    signs |= byte_bits(data, at, 0xEF) & byte_bits(data, at, 0xA0) >> 2  # the full-width at sign
    return signs | byte_bits(data, at, _AT) | byte_bits(data, at, _LESS) | byte_bits(data, at, _BACKSLASH)


@step
def _is_japanese(data: Bytes, start: int, at: int, end: int) -> bool:
    """Return whether there are kana near `at`, other than の, which Chinese names borrow."""
    for i in range(max(start, at - _KANA_REACH), min(end, at + _KANA_REACH) - 2):
        if data[i] == 0xE3 and 0x81 <= data[i + 1] <= 0x83 and not (data[i + 1] == 0x81 and data[i + 2] == 0xAE):
            return True
    return False


@step
def _weibo_name_end(classes: Bytes, data: Bytes, start: int, name: int, end: int) -> int:
    """Return where a Weibo account's name ends, or `name` if there is none.

    Such a name starts in Han or ends at a colon. In Japanese, what follows an at sign is a place or a clause.
    """
    at = name
    width = 0
    starts_in_han = False
    while at < end and width <= _LONGEST_WEIBO_NAME:
        code, after = read_utf8(data, at, end)
        if class_of(classes, code) == SEPARATOR and code != _UNDERSCORE and code != _HYPHEN:
            break
        starts_in_han |= at == name and is_han(code)
        width += 2 if code > 0x7F else 1
        at = after
    fits = width <= _LONGEST_WEIBO_NAME and (starts_in_han or byte_at(data, at, end) == _COLON)
    return at if fits and not _is_japanese(data, start, name, end) else name


@step
def _handle_end(data: Bytes, name: int, end: int) -> int:
    """Return where a dotted name ends, such as Bluesky's or a Mastodon server's, or `name` if there is none."""
    at = skip(data, name, end, HANDLE)
    stop = name
    while at > name and byte_at(data, at, end) == _DOT:
        byte = byte_at(data, at + 1, end)
        if not (0x61 <= byte <= 0x7A or 0x30 <= byte <= 0x39):  # neither a small letter nor a digit
            break
        at = stop = skip(data, at + 1, end, HANDLE)
    return name if byte_at(data, stop, end) == _SLASH else stop


@step
def _mention_end(classes: Bytes, data: Bytes, start: int, sign: int, name: int, end: int) -> int:
    """Return where the name ends that starts at `name`, after the at sign at `sign`, or `name` if it is no mention."""
    stop = skip_long(data, name, end, NAME)
    byte = byte_at(data, stop, end)
    if byte > _SPACE and byte != _COLON:
        if byte > 0x7F or byte == _HYPHEN:
            weibo_end = _weibo_name_end(classes, data, start, name, end)
            if weibo_end > stop:
                return weibo_end
        if 0xC3 <= byte <= 0xC9:  # an accented letter: this is a word
            return name
        stop = max(stop, _handle_end(data, name, end))
        if stop > name and byte_at(data, stop, end) == _AT:
            server_end = _handle_end(data, stop + 1, end)
            stop = server_end if server_end > stop + 1 else stop
    if sign > start and _BARS_MENTION[data[sign - 1]]:
        is_rt = sign - 2 >= start and spells(data, sign - 2, end, _GLUED_RT)
        if not is_rt or labels_start(data, start, sign) < sign - 2:
            return name
    return name if spells(data, stop, end, _SCHEME) else stop


@step
def _leftover_end(data: Bytes, at: int, end: int) -> int:
    r"""Return where a tool's leftover ends, or else `at`: `\n`, `\xf0`, R's `<f0>` or twint's `<Emoji: Fire>`."""
    following = byte_at(data, at + 1, end)
    if data[at] == _BACKSLASH:
        if following == _N:
            return at + 2
        return at + 4 if following == _X and at + 4 <= end and read_number(data, at + 2, at + 4, 16) >= 0 else at
    if byte_at(data, at + 3, end) == _GREATER and read_number(data, at + 1, at + 3, 16) >= 0x80:
        return at + 4
    if spells(data, at, end, _EMOJI):
        for close in range(at, min(end, at + _LONGEST_EMOJI_NAME)):
            if data[close] == _GREATER:
                return close + 1
    return at


@step
def _scheme_start(data: Bytes, start: int, colon: int, end: int) -> int:
    """Return where `http:` or `https:` starts that ends in this colon, or -1. Scrapers glue it to the word before."""
    scheme = _HTTPS if colon > start and data[colon - 1] | CASE_BIT == _S else _HTTP
    first = colon + 1 - len(scheme)
    return first if first >= start and spells(data, first, end, scheme) else -1


@step
def _short_link_end(data: Bytes, colon: int, end: int) -> int:
    """Return where a t.co link without a query ends, or `colon`. Nearly every link on X is one."""
    if colon + 8 >= end or load8(data, colon) != _SHORT_LINK:
        return colon
    stop = skip(data, colon + 8, end, SLUG)
    return colon if byte_at(data, stop, end) == _QUESTION else stop


@step
def next_markup(classes: Bytes, data: Bytes, start: int, end: int) -> tuple[int, int, int]:
    """Return the start and end of the first link, address, mention or leftover, and where a mention's name starts.

    The last is the end for other markup, and all three are `end` if there is none. Nothing before `start` is read.
    """
    at = start
    while at < end:
        if at + WINDOW <= len(data):
            at += lowest_bit(_signs(data, at) | 1 << WINDOW - 3)
        byte = byte_at(data, at, end)
        following = byte_at(data, at + 1, end)
        first = host = -1  # where a link or an address may start, and its host
        if byte == _AT or (byte == 0xEF and spells(data, at, end, _WIDE_AT)):
            name = at + (1 if byte == _AT else len(_WIDE_AT))
            stop = _mention_end(classes, data, start, at, name, end)
            if stop > name:
                return at, stop, name
            if at > start and is_in(byte_at(data, at - 1, end), NAME):  # an email address
                first = labels_start(data, start, at)
                host = name
        elif byte == _COLON and following > _SPACE:
            first = _scheme_start(data, start, at, end)
            if first >= 0:
                stop = _short_link_end(data, at, end)
                if stop > at:
                    return first, stop, stop
                host = at + 1
                while byte_at(data, host, end) == _SLASH:
                    host += 1
        elif byte == _DOT and is_in(following, LETTERS):  # a bare domain name
            first = host = labels_start(data, start, at)
        elif (byte == _LESS) | (byte == _BACKSLASH):
            stop = _leftover_end(data, at, end)
            if stop > at:
                return at, stop, stop
        if 0 <= first < at:
            has_scheme = byte == _COLON
            labels_end, stop = host_end(data, host, end, has_scheme)
            if byte == _DOT:
                picture = labels_end + 1 - len(_PICTURE)
                if picture >= first and spells(data, picture, end, _PICTURE):  # X glues it to the word before
                    first = host = picture
                elif byte_at(data, labels_end, end) == _AT or (first > start and _HASH <= data[first - 1] <= _DOLLAR):
                    stop = host  # the labels are the name in an email address, or a tag
                at = max(at, labels_end - 1)
            if stop > host or has_scheme:
                stop = path_end(data, host, stop, end)
                return first, stop, stop
        at += 1
    return end, end, end


@step
def cashtag_end(classes: Bytes, data: Bytes, start: int, at: int, end: int) -> int:
    """Return where the cashtag ends whose dollar sign is at `at`, such as `$T` or `$BRK.B`, or `at` if it is none."""
    stop = skip(data, at + 1, end, LETTERS)
    if not 1 <= stop - at - 1 <= 6 or (at > start and (is_in(byte_at(data, at - 1, end), SLUG))):
        return at
    if byte_at(data, stop, end) == _DOT or byte_at(data, stop, end) == _UNDERSCORE:
        suffix = skip(data, stop + 1, end, SLUG)
        if 1 <= suffix - stop - 1 <= 2 and skip(data, stop + 1, end, LETTERS) == suffix:
            stop = suffix
    kind = class_of(classes, read_utf8(data, stop, end)[0]) if stop < end else SEPARATOR
    return at if kind == LETTER else stop


@step
def message_span(classes: Bytes, data: Bytes, start: int, end: int) -> tuple[int, int]:
    """Return a post's start and end. A retweet loses its `RT`, and a last word that an ellipsis may have cut."""
    if not spells(data, start, end, _RT):
        return start, end
    start += len(_RT)
    if end - 3 < start or not (spells(data, end - 3, end, _ELLIPSIS) or spells(data, end - 3, end, _DOTS)):
        return start, end
    end -= 3
    while end > start:
        first = character_start(data, start, end)
        code, _ = read_utf8(data, first, end)
        if code <= _SPACE or class_of(classes, code) == UNSPACED:
            break
        end = first
    return start, end
