"""Characters that a text gives as escapes, such as `&hearts;` or `<U+00A3>`, for the searches that read texts."""

import html
import re
import sys

import numpy as np
import pyarrow as pa

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import WINDOW, lowest_bit
from fastsum._util.arrays import Bools, Bytes, Int64s
from fastsum.text.arrow import string_buffers
from fastsum.text.characters import byte_bits, escape_bits, read_character

MAY_BE_ESCAPE = r"&#?[0-9A-Za-z]+;|<U\+[0-9A-Fa-f]+>|\\u[0-9A-Fa-f]{4}|\\U[0-9A-Fa-f]{8}"
_ESCAPE = re.compile(MAY_BE_ESCAPE)


def _character(match: re.Match[str]) -> str:
    escape = match[0]
    if escape.startswith("&"):
        return html.unescape(escape)
    code = int(escape.strip("<\\uU+>"), 16)
    return chr(code) if code <= sys.maxunicode else escape


def unescaped(text: str) -> str:
    """Return the text with each escape replaced by its character."""
    plain, count = _ESCAPE.subn(_character, text)
    if not count or plain.isascii():
        return plain
    return plain.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")  # JSON escapes an emoji in halves


@kernel
def flag_character(offsets: Int64s, data: Bytes, lead: int, code: int, last_half: int, found: Bools) -> None:
    """Set `found[i]` if the text `data[offsets[i]:offsets[i + 1]]` has a character, as it is or as an escape.

    The character is `code`, whose UTF-8 starts with the byte `lead`, and whose UTF-16 ends in `last_half`. Linear in
    the bytes. Any number of threads, each with its own `found`.
    """
    row = 0
    at, end = offsets[0], offsets[-1]
    while at < end:
        if at + WINDOW <= len(data):
            signs = byte_bits(data, at, lead) | escape_bits(data, at)
            if not signs:
                at += WINDOW - 1
                continue
            at += lowest_bit(signs)
        if at < end:
            while offsets[row + 1] <= at:
                row += 1
            character, at = read_character(data, at, offsets[row + 1])
            found[row] |= (character == code) | (character == last_half)


def has_character(texts: pa.ChunkedArray, character: str) -> Bools:
    """Return which texts have this character, as it is or as an escape. Now and then one that lacks it passes too."""
    lead = character.encode()[0]
    last_half = int.from_bytes(character.encode("utf-16-be")[-2:])
    found = np.zeros(len(texts), np.bool_)
    start = 0
    for chunk in texts.chunks:
        offsets, data = string_buffers(chunk)
        in_chunk = found[start : start + len(chunk)]
        flag_character(offsets, data, lead=lead, code=ord(character), last_half=last_half, found=in_chunk)
        start += len(chunk)
    return found
