"""Find the parts of a post that are not its message: links, mentions, what tools leave, and what retweeting adds."""

import numpy as np

from fastsum._jit.decorators import step
from fastsum._jit.intrinsics import WINDOW, bytes_between, load8, lowest_bit
from fastsum._util.arrays import Bytes
from fastsum.text.characters import LETTER, SEPARATOR, UNSPACED, byte_at, class_of, is_han, read_number, read_utf8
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

_HTTP, _HTTPS, _SCHEME, _PICTURE, _RT, _GLUED_RT, _ELLIPSIS, _DOTS, _WIDE_AT, _EMOJI = (
    np.frombuffer(text.encode(), np.uint8)
    for text in ("http:", "https:", "://", "pic.twitter.com/", "rt ", "rt", "…", "...", "＠", "<emoji:")
)
_SPACE, _DOT, _SLASH, _COLON, _UNDERSCORE, _HYPHEN, _AT, _HASH, _DOLLAR = b" ./:_-@#$"
_LESS, _GREATER, _BACKSLASH, _N, _X, _QUESTION = b"<>\\nx?"
_SHORT_LINK = int.from_bytes(b"://t.co/", "little")
_BARS_MENTION = np.array([chr(byte) in "_!#$%&*@" or bytes([byte]).isalnum() for byte in range(256)])
_LONGEST_WEIBO_NAME = 30  # where a character beyond ASCII counts twice
_LONGEST_EMOJI_NAME = 100
_KANA_REACH = 90  # bytes


@step
def _signs(data: Bytes, at: int) -> int:
    """A bit for each byte of the window that may be the sign of some markup."""
    letters = bytes_between(data, at, 0x61, 0x7A) | bytes_between(data, at, 0x41, 0x5A)
    signs = bytes_between(data, at, _DOT, _DOT) & letters >> 1
    signs |= bytes_between(data, at, _COLON, _COLON) & bytes_between(data, at, 0x21, 0xFF) >> 1
    signs |= bytes_between(data, at, 0xEF, 0xEF) & bytes_between(data, at, 0xA0, 0xA0) >> 2
    signs |= bytes_between(data, at, _AT, _AT) | bytes_between(data, at, _LESS, _LESS)
    return signs | bytes_between(data, at, _BACKSLASH, _BACKSLASH)


@step
def _is_japanese(data: Bytes, start: int, at: int, end: int) -> bool:
    """Whether there are kana near `at`, other than の, which Chinese names borrow."""
    for i in range(max(start, at - _KANA_REACH), min(end, at + _KANA_REACH) - 2):
        if data[i] == 0xE3 and 0x81 <= data[i + 1] <= 0x83 and not (data[i + 1] == 0x81 and data[i + 2] == 0xAE):
            return True
    return False


@step
def _weibo_name_end(classes: Bytes, data: Bytes, start: int, name: int, end: int) -> int:
    """Such a name starts in Han or ends at a colon. In Japanese, what follows an at sign is a place or a clause."""
    at, width, starts_in_han = name, 0, False
    while at < end and width <= _LONGEST_WEIBO_NAME:
        code, after = read_utf8(data, at, end)
        if class_of(classes, code) == SEPARATOR and code != _UNDERSCORE and code != _HYPHEN:
            break
        starts_in_han |= at == name and is_han(code)
        at, width = after, width + 1 + (code > 0x7F)
    fits = width <= _LONGEST_WEIBO_NAME and (starts_in_han or byte_at(data, at, end) == _COLON)
    return at if fits and not _is_japanese(data, start, name, end) else name


@step
def _handle_end(data: Bytes, name: int, end: int) -> int:
    """Where a dotted name ends, as Bluesky's and the servers of Mastodon are, or `name` if there is none."""
    at, stop = skip(data, name, end, HANDLE), name
    while at > name and byte_at(data, at, end) == _DOT:
        byte = byte_at(data, at + 1, end)
        if not (0x61 <= byte <= 0x7A or 0x30 <= byte <= 0x39):
            break
        at = stop = skip(data, at + 1, end, HANDLE)
    return name if byte_at(data, stop, end) == _SLASH else stop


@step
def _mention_end(classes: Bytes, data: Bytes, start: int, sign: int, name: int, end: int) -> int:
    """Where the name ends that starts at `name`, after the at sign at `sign`, or `name` if this is no mention."""
    stop = skip_long(data, name, end, NAME)
    byte = byte_at(data, stop, end)
    if byte > _SPACE and byte != _COLON:
        if byte > 0x7F or byte == _HYPHEN:
            wide = _weibo_name_end(classes, data, start, name, end)
            if wide > stop:
                return wide
        if 0xC3 <= byte <= 0xC9:  # an accented letter: this is a word
            return name
        stop = max(stop, _handle_end(data, name, end))
        if stop > name and byte_at(data, stop, end) == _AT:
            server = _handle_end(data, stop + 1, end)
            stop = server if server > stop + 1 else stop
    if sign > start and _BARS_MENTION[data[sign - 1]]:
        is_rt = sign - 2 >= start and spells(data, sign - 2, end, _GLUED_RT)
        if not is_rt or labels_start(data, start, sign) < sign - 2:
            return name
    return name if spells(data, stop, end, _SCHEME) else stop


@step
def _leftover_end(data: Bytes, at: int, end: int) -> int:
    r"""Where an escape ends that is no character of a word: `\n`, `\xf0`, R's `<f0>` or twint's `<Emoji: Fire>`."""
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
def next_markup(classes: Bytes, data: Bytes, start: int, end: int) -> tuple[int, int, int]:
    """The start and end of the first link, address, mention or leftover, and where a mention's name starts.

    The last is the end for other markup, and all three are `end` if there is none. Nothing before `start` is read.
    """
    at = start
    while at < end:
        if at + WINDOW <= len(data):
            at += lowest_bit(_signs(data, at) | 1 << WINDOW - 3)
        byte, following = byte_at(data, at, end), byte_at(data, at + 1, end)
        first = host = -1  # where a link or an address may start, and its host
        if byte == _AT or (byte == 0xEF and spells(data, at, end, _WIDE_AT)):
            name = at + (1 if byte == _AT else len(_WIDE_AT))
            stop = _mention_end(classes, data, start, at, name, end)
            if stop > name:
                return at, stop, name
            if at > start and is_in(byte_at(data, at - 1, end), NAME):
                first, host = labels_start(data, start, at), name
        elif byte == _COLON and following > _SPACE:
            scheme = _HTTPS if at > start and data[at - 1] | 0x20 == 0x73 else _HTTP
            if at + 1 - len(scheme) >= start and spells(data, at + 1 - len(scheme), end, scheme):
                first, host = at + 1 - len(scheme), at + 1  # scrapers glue links to the word before
                if (
                    at + 8 < end and load8(data, at) == _SHORT_LINK
                ):  # nearly every link on X, so it skips the host's rules
                    stop = skip(data, at + 8, end, SLUG)
                    if byte_at(data, stop, end) != _QUESTION:
                        return first, stop, stop
                while byte_at(data, host, end) == _SLASH:
                    host += 1
        elif byte == _DOT and is_in(following, LETTERS):
            first = host = labels_start(data, start, at)
        elif (byte == _LESS) | (byte == _BACKSLASH):
            stop = _leftover_end(data, at, end)
            if stop > at:
                return at, stop, stop
        if 0 <= first < at:
            labels, stop = host_end(data, host, end, byte == _COLON)
            if byte == _DOT:
                picture = labels + 1 - len(_PICTURE)
                if picture >= first and spells(data, picture, end, _PICTURE):
                    first = host = picture
                elif byte_at(data, labels, end) == _AT or (first > start and _HASH <= data[first - 1] <= _DOLLAR):
                    stop = host
                at = max(at, labels - 1)
            if stop > host or byte == _COLON:
                stop = path_end(data, host, stop, end)
                return first, stop, stop
        at += 1
    return end, end, end


@step
def cashtag_end(classes: Bytes, data: Bytes, start: int, at: int, end: int) -> int:
    """Where the cashtag ends whose dollar sign is at `at`, such as `$T` or `$BRK.B`, or `at` if it is none."""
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
    """Narrow a retweet to what follows `RT`, less a last word that an ellipsis may have cut."""
    if not spells(data, start, end, _RT):
        return start, end
    start += len(_RT)
    if end - 3 < start or not (spells(data, end - 3, end, _ELLIPSIS) or spells(data, end - 3, end, _DOTS)):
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
