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
CASE_BIT = 0x20  # setting it makes an ASCII letter small

_END_OF_LETTERS = 0x40000  # no later code point is a letter
_END_OF_MARKS = 0x1F000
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
    """Return ASCII names of up to 8 letters as rising numbers, for `look_up`."""
    return np.array(sorted(int.from_bytes(name.encode()) for name in names), np.int64)


_ENTITIES = {**name2codepoint, "apos": 39}
_ENTITY_NAMES = pack_names(_ENTITIES)
_ENTITY_CODES = np.array([_ENTITIES[int(name).to_bytes(8).lstrip(b"\0").decode()] for name in _ENTITY_NAMES])
_AMPERSAND, _HASH, _SEMICOLON, _X, _BACKSLASH, _LESS, _GREATER, _PLUS, _CAPITAL_U, _SMALL_U = b"&#;x\\<>+Uu"
_OPENS_ESCAPE = np.isin(np.arange(256), [_AMPERSAND, _LESS, _BACKSLASH])
_ZERO, _NINE, _SMALL_A, _SMALL_F = b"09af"
_MAX_ESCAPE_BYTES = 12
_REPLACEMENT = 0xFFFD


@cache
def character_classes() -> Bytes:
    """Return the class of each code point, from this Python's Unicode tables."""
    characters = np.arange(_END_OF_LETTERS, dtype=np.uint32).view("U1")
    classes = np.strings.isalnum(characters).astype(np.uint8)  # LETTER or SEPARATOR
    for first, last in UNSPACED_BLOCKS:
        classes[first : last + 1] *= UNSPACED
    others = np.flatnonzero(classes[:_END_OF_MARKS] == SEPARATOR).tolist()
    classes[[code for code in others if unicodedata.category(chr(code)) in ("Mn", "Mc")]] = MARK
    classes[_ALSO_MARKS] = MARK
    classes[_ALSO_SEPARATORS] = SEPARATOR
    classes.flags.writeable = False
    return classes


@step
def byte_at(data: Bytes, at: int, end: int) -> int:
    """Return the byte at `at`, or 0 from `end` on."""
    return int(np.int64(data[np.uint64(at)])) if at < end else 0


@step
def class_of(classes: Bytes, code: int) -> int:
    """Return a code point's class, given `character_classes()`."""
    return int(classes[code]) if code < len(classes) else SEPARATOR


@step
def small_letter(code: int) -> int:
    """Return the folded form of a letter of the common alphabets, and any other code point as it is."""
    return int(_SMALL_LETTERS[code]) if code < len(_SMALL_LETTERS) else code


@step
def ascii_letter_bits(data: Bytes, at: int) -> int:
    """Return a bit for each ASCII letter in the window."""
    return bytes_between(data, at, 0x61, 0x7A) | bytes_between(data, at, 0x41, 0x5A)


@step
def ascii_digit_bits(data: Bytes, at: int) -> int:
    """Return a bit for each ASCII digit in the window."""
    return bytes_between(data, at, _ZERO, _NINE)


@step
def byte_bits(data: Bytes, at: int, byte: int) -> int:
    """Return a bit for each byte in the window that equals this one."""
    return bytes_between(data, at, byte, byte)


@step
def escape_bits(data: Bytes, at: int) -> int:
    """Return a bit for each byte in the window that may open an escape."""
    return byte_bits(data, at, _AMPERSAND) | byte_bits(data, at, _LESS) | byte_bits(data, at, _BACKSLASH)


@step
def character_start(data: Bytes, start: int, stop: int) -> int:
    """Return where the character starts that ends at `stop`. It is no earlier than `start`."""
    at = stop - 1
    while at > start and data[at] & 0xC0 == 0x80:
        at -= 1
    return at


@step
def is_han(code: int) -> bool:
    return 0x3400 <= code <= 0x9FFF


@step
def common_symbols(data: Bytes, at: int) -> int:
    """Return a bit for each byte of U+2010 to U+203F (dashes, quotes) and U+1F300 to U+1FAFF (emoji) in the window."""
    marks = byte_bits(data, at, 0xE2) & byte_bits(data, at, 0x80) >> 1
    marks &= bytes_between(data, at, 0x90, 0xBF) >> 2
    emoji = byte_bits(data, at, 0xF0) & byte_bits(data, at, 0x9F) >> 1
    emoji &= bytes_between(data, at, 0x8C, 0xAB) >> 2 & bytes_between(data, at, 0x80, 0xBF) >> 3
    return marks * 0b111 | emoji * 0b1111


@step
def read_utf8(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """Return the code point at `at`, and the position after it. A malformed byte reads as U+FFFD."""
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
    """Return the number that these digits spell in base 10 or 16, or -1."""
    number = 0 if start < stop else -1
    for at in range(start, stop):
        byte = byte_at(data, at, stop)
        if _ZERO <= byte <= _NINE:
            digit = byte - _ZERO
        elif base == 16 and _SMALL_A <= byte | CASE_BIT <= _SMALL_F:
            digit = 10 + (byte | CASE_BIT) - _SMALL_A
        else:
            return -1
        number = number * base + digit
    return number


@step
def look_up(names: Int64s, data: Bytes, start: int, stop: int, case: int) -> int:
    """Return the place of these ASCII letters among `pack_names`, or -1. `case` is `CASE_BIT` to ignore case, or 0."""
    if stop - start > 8:
        return -1
    name = np.int64(0)
    for at in range(start, stop):
        name = name << 8 | np.int64(data[at]) | case
    low = 0
    high = len(names) - 1
    while low < high:
        middle = (low + high) // 2
        if names[middle] < name:
            low = middle + 1
        else:
            high = middle
    return low if names[low] == name else -1


@step
def _read_backslash_escape(data: Bytes, at: int, end: int) -> tuple[int, int]:
    r"""Return what `\u00e9` or `\U0001f637` stands for, or -1, and the position after it."""
    letter = byte_at(data, at + 1, end)
    after = at + (6 if letter == _SMALL_U else 10)
    if letter | CASE_BIT != _SMALL_U or after > end:
        return -1, after
    return read_number(data, at + 2, after, 16), after


@step
def _read_enclosed_escape(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """Return what `&eacute;`, `&#233;` or R's `<U+00E9>` stands for, or -1, and the position after it."""
    closer = _SEMICOLON if data[at] == _AMPERSAND else _GREATER
    stop = at + 1
    while stop < min(end, at + _MAX_ESCAPE_BYTES) and 0x20 < data[stop] < 0x7F and data[stop] != closer:
        stop += 1
    code = -1
    if stop < end and data[stop] == closer:
        if closer == _GREATER:
            if data[at + 1] == _CAPITAL_U and data[at + 2] == _PLUS:
                code = read_number(data, at + 3, stop, 16)
        elif data[at + 1] == _HASH:
            is_hex = data[at + 2] | CASE_BIT == _X
            code = read_number(data, at + 2 + int(is_hex), stop, 16 if is_hex else 10)
        else:
            place = look_up(_ENTITY_NAMES, data, at + 1, stop, 0)
            code = int(_ENTITY_CODES[place]) if place >= 0 else -1
    return code, stop + 1


@step
def read_character(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """Return the character at `at`, which may be written as an escape, and the position after it."""
    if not _OPENS_ESCAPE[data[at]]:
        return read_utf8(data, at, end)
    if data[at] == _BACKSLASH:
        code, after = _read_backslash_escape(data, at, end)
    else:
        code, after = _read_enclosed_escape(data, at, end)
    if code < 0:
        return byte_at(data, at, end), at + 1
    return code, after
