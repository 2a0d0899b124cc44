"""Read and classify the characters of UTF-8 text that may hold HTML entities."""

import unicodedata
from functools import cache
from html.entities import name2codepoint

import numpy as np

from fastsum._jit.decorators import step
from fastsum._jit.intrinsics import bytes_between
from fastsum._util.arrays import Bytes

SEPARATOR, LETTER, MARK, UNSPACED = range(4)

_PLANES_WITH_LETTERS = 0x40000
# Thai and Lao, Myanmar, Khmer, kana and Han.
_UNSPACED_BLOCKS = (
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x30FF), (0x31F0, 0x31FF), (0x3400, 0x9FFF),
    (0xF900, 0xFAFF), (0xFF66, 0xFF9D), (0x20000, 0x3FFFF),
)  # fmt: skip
# The soft hyphen, the zero-width joiners, and half-width voicing marks continue a word as a combining mark does.
_ALSO_MARKS = [0x00AD, 0x200C, 0x200D, 0xFF9E, 0xFF9F]

# Latin, Greek, Cyrillic and Armenian, where a letter's folded case is one character.
_SMALL_LETTERS = np.array([ord(small) if len(small := chr(code).casefold()) == 1 else code for code in range(0x590)])

_ENTITIES = sorted((int.from_bytes(name.encode()), code) for name, code in {**name2codepoint, "apos": 39}.items())
_ENTITY_NAMES, _ENTITY_CODES = (np.array(column, np.int64) for column in zip(*_ENTITIES, strict=True))
_AMPERSAND, _HASH, _SEMICOLON, _X = b"&#;x"
_REPLACEMENT = 0xFFFD


@cache
def character_classes() -> Bytes:
    """The class of each code point, from this Python's Unicode tables."""
    codes = np.arange(_PLANES_WITH_LETTERS, dtype=np.uint32)
    classes = np.strings.isalnum(codes.view("U1")).astype(np.uint8)
    for first, last in _UNSPACED_BLOCKS:
        classes[first : last + 1] *= UNSPACED
    others = np.flatnonzero(classes[:0x1F000] == SEPARATOR).tolist()
    classes[[code for code in others if unicodedata.category(chr(code)) in ("Mn", "Mc")] + _ALSO_MARKS] = MARK
    classes[0xFE00:0xFE10] = SEPARATOR  # variation selectors belong to emoji
    classes.flags.writeable = False
    return classes


@step
def class_of(classes: Bytes, code: int) -> int:
    return int(classes[code]) if code < len(classes) else SEPARATOR


@step
def small_letter(code: int) -> int:
    return int(_SMALL_LETTERS[code]) if code < len(_SMALL_LETTERS) else code


@step
def is_digit(byte: int) -> bool:
    return 0x30 <= byte <= 0x39


@step
def is_ascii_letter(byte: int) -> bool:
    return 0x61 <= byte | 0x20 <= 0x7A


@step
def is_alphanumeric(byte: int) -> bool:
    return is_digit(byte) or is_ascii_letter(byte)


@step
def alphanumerics(data: Bytes, at: int) -> int:
    """A bit for each ASCII letter or digit in the window from `at`."""
    letters = bytes_between(data, at, 0x61, 0x7A) | bytes_between(data, at, 0x41, 0x5A)
    return letters | bytes_between(data, at, 0x30, 0x39)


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
def _numeric_entity(data: Bytes, start: int, stop: int) -> int:
    base = 16 if start < stop and data[start] | 0x20 == _X else 10
    start += base == 16
    code = 0
    for at in range(start, stop):
        byte = int(np.int64(data[at]))
        digit = byte - 0x30 if is_digit(byte) else (byte | 0x20) - 0x57
        if digit >= base:
            return -1
        code = code * base + digit
    return code if start < stop else -1


@step
def _named_entity(data: Bytes, start: int, stop: int) -> int:
    name = np.int64(0)
    for at in range(start, stop):
        name = name << 8 | np.int64(data[at])
    low, high = 0, len(_ENTITY_NAMES) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if _ENTITY_NAMES[middle] < name else (low, middle)
    return int(_ENTITY_CODES[low]) if _ENTITY_NAMES[low] == name else -1


@step
def read_entity(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The character that the `&...;` at `at` stands for, or else the ampersand, and the position after it."""
    numeric = at + 1 < end and data[at + 1] == _HASH
    start = stop = at + 2 if numeric else at + 1
    while stop < min(end, start + 8) and is_alphanumeric(data[stop]):
        stop += 1
    if stop < end and data[stop] == _SEMICOLON:
        code = _numeric_entity(data, start, stop) if numeric else _named_entity(data, start, stop)
        if code >= 0:
            return code, stop + 1
    return _AMPERSAND, at + 1
