"""Read and classify the characters of UTF-8 text that may hold HTML entities and other escapes."""

import unicodedata
from collections.abc import Iterable
from functools import cache
from html.entities import name2codepoint

import numpy as np

from fastsum._jit.decorators import step
from fastsum._jit.intrinsics import bytes_between
from fastsum._util.arrays import Bytes, Int64s
from fastsum.text.folding import INVISIBLE, VARIANTS

SEPARATOR, LETTER, MARK, UNSPACED = range(4)

_PLANES_WITH_LETTERS = 0x40000
# Thai and Lao, Myanmar, Khmer, kana and Han.
UNSPACED_BLOCKS = (
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x30FF), (0x31F0, 0x31FF), (0x3400, 0x9FFF),
    (0xF900, 0xFAFF), (0xFF66, 0xFF9D), (0x20000, 0x3FFFF),
)  # fmt: skip
# Invisible characters and half-width voicing marks continue a word as a combining mark does.
_ALSO_MARKS = [*map(ord, INVISIBLE), 0xFF9E, 0xFF9F]
# Variation selectors belong to emoji, Hangul's fillers serve as blanks, and the last three would fold to a phrase.
_ALSO_SEPARATORS = [*range(0xFE00, 0xFE10), 0x115F, 0x1160, 0x3164, 0xFFA0, 0x037A, 0xFDFA, 0xFDFB]

# The alphabets up to Arabic, where a letter's folded form is one character.
_FOLDED = (VARIANTS.get(letter, letter.casefold()) for letter in map(chr, range(0x700)))
_SMALL_LETTERS = np.array([ord(small) if len(small) == 1 else code for code, small in enumerate(_FOLDED)], np.int16)


def pack_names(names: Iterable[str]) -> Int64s:
    """ASCII names of up to 8 letters as rising numbers, for `look_up`."""
    return np.array(sorted(int.from_bytes(name.encode()) for name in names), np.int64)


_ENTITIES = {**name2codepoint, "apos": 39}
_ENTITY_NAMES = pack_names(_ENTITIES)
_ENTITY_CODES = np.array([_ENTITIES[int(name).to_bytes(8).lstrip(b"\0").decode()] for name in _ENTITY_NAMES])
_AMPERSAND, _HASH, _SEMICOLON, _X, _BACKSLASH, _LESS, _GREATER, _PLUS, _CAPITAL_U, _SMALL_U = b"&#;x\\<>+Uu"
_OPENS_ESCAPE = np.isin(np.arange(256), [_AMPERSAND, _LESS, _BACKSLASH])
_REPLACEMENT = 0xFFFD


@cache
def character_classes() -> Bytes:
    """The class of each code point, from this Python's Unicode tables."""
    codes = np.arange(_PLANES_WITH_LETTERS, dtype=np.uint32)
    classes = np.strings.isalnum(codes.view("U1")).astype(np.uint8)
    for first, last in UNSPACED_BLOCKS:
        classes[first : last + 1] *= UNSPACED
    others = np.flatnonzero(classes[:0x1F000] == SEPARATOR).tolist()
    classes[[code for code in others if unicodedata.category(chr(code)) in ("Mn", "Mc")] + _ALSO_MARKS] = MARK
    classes[_ALSO_SEPARATORS] = SEPARATOR
    classes.flags.writeable = False
    return classes


@step
def byte_at(data: Bytes, at: int, end: int) -> int:
    """The byte at `at`, or 0 from `end` on."""
    return int(np.int64(data[np.uint64(at)])) if at < end else 0


@step
def class_of(classes: Bytes, code: int) -> int:
    return int(classes[code]) if code < len(classes) else SEPARATOR


@step
def small_letter(code: int) -> int:
    return int(_SMALL_LETTERS[code]) if code < len(_SMALL_LETTERS) else code


@step
def is_han(code: int) -> bool:
    return 0x3400 <= code <= 0x9FFF


@step
def common_symbols(data: Bytes, at: int) -> int:
    """A bit for each byte of U+2010 to U+203F (dashes, quotes, dots) and U+1F300 to U+1FAFF (emoji) in the window."""
    marks = bytes_between(data, at, 0xE2, 0xE2) & bytes_between(data, at, 0x80, 0x80) >> 1
    marks &= bytes_between(data, at, 0x90, 0xBF) >> 2
    emoji = bytes_between(data, at, 0xF0, 0xF0) & bytes_between(data, at, 0x9F, 0x9F) >> 1
    emoji &= bytes_between(data, at, 0x8C, 0xAB) >> 2 & bytes_between(data, at, 0x80, 0xBF) >> 3
    return marks * 0b111 | emoji * 0b1111


@step
def read_utf8(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The code point at `at`, and the position after it. A malformed byte reads as U+FFFD."""
    lead = np.int64(data[at])
    if lead < 0x80:
        return int(lead), at + 1
    length = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if lead < 0xC2 or at + length > end:
        return _REPLACEMENT, at + 1
    code = lead & (0x7F >> length)
    for i in range(at + 1, at + length):
        if data[i] & 0xC0 != 0x80:
            return _REPLACEMENT, at + 1
        code = code << 6 | np.int64(data[i]) & 0x3F
    return int(code), at + length


@step
def write_utf8(data: Bytes, at: int, code: int) -> int:
    """Write the code point at `at`, and return the position after it."""
    if code < 0x80:
        data[at] = code
        return at + 1
    length = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    for i in range(length - 1, 0, -1):
        data[at + i] = 0x80 | code & 0x3F
        code >>= 6
    data[at] = (0xF00 >> length) & 0xFF | code
    return at + length


@step
def read_number(data: Bytes, start: int, stop: int, base: int) -> int:
    """The number that these digits spell in base 10 or 16, or -1."""
    number = 0 if start < stop else -1
    for at in range(start, stop):
        byte = byte_at(data, at, stop)
        digit = byte - 0x30 if 0x30 <= byte <= 0x39 else (byte | 0x20) - 0x57 if byte > 0x40 else base
        if not (0x30 <= byte <= 0x39 or 10 <= digit < base):
            return -1
        number = number * base + digit
    return number


@step
def look_up(names: Int64s, data: Bytes, start: int, stop: int, case: int) -> int:
    """The place among `pack_names` of these ASCII letters, or -1. `case` is 0x20 to take them as small ones, or 0."""
    if stop - start > 8:
        return -1
    name = np.int64(0)
    for at in range(start, stop):
        name = name << 8 | np.int64(data[at]) | case
    low, high = 0, len(names) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if names[middle] < name else (low, middle)
    return low if names[low] == name else -1


@step
def _read_escape(data: Bytes, at: int, end: int) -> tuple[int, int]:
    r"""What `&eacute;`, `&#233;`, `\u00e9` or R's `<U+00E9>` stands for, or else the first byte, and what follows."""
    sign, second = byte_at(data, at, end), byte_at(data, at + 1, end - 1)
    start, code = at + 2, -1
    if sign == _BACKSLASH:
        after = start + (4 if second == _SMALL_U else 8)
        if second | 0x20 == _SMALL_U and after <= end:
            code = read_number(data, start, after, 16)
    else:
        closer, stop = _SEMICOLON if sign == _AMPERSAND else _GREATER, at + 1
        while stop < min(end, at + 12) and 0x20 < data[stop] < 0x7F and data[stop] != closer:
            stop += 1
        after = stop + 1
        if stop < end and data[stop] == closer:
            if sign == _LESS:
                if second == _CAPITAL_U and data[start] == _PLUS:
                    code = read_number(data, start + 1, stop, 16)
            elif second == _HASH:
                is_hex = data[start] | 0x20 == _X
                code = read_number(data, start + int(is_hex), stop, 16 if is_hex else 10)
            else:
                place = look_up(_ENTITY_NAMES, data, at + 1, stop, 0)
                code = int(_ENTITY_CODES[place]) if place >= 0 else -1
    if code < 0:
        return sign, at + 1
    return code, after


@step
def read_character(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The character at `at`, which may be written as an escape, and the position after it."""
    if _OPENS_ESCAPE[data[at]]:
        return _read_escape(data, at, end)
    return read_utf8(data, at, end)
