"""A text file's bytes as UTF-8 whose lines end in a line feed."""

import codecs
import re

from fastsum._util.errors import InputError

_HEAD_BYTES = 1 << 16
_HOLES_WITHIN = 1 << 18  # a hole is at the start of a log, so only the start of a chunk is searched for one
_HOLE = re.compile(rb'\0{8,}|(?m:^)\0+(?=\{")')


def _has_wide_letters(head: bytes) -> bool:
    """Whether NUL bytes are as frequent as in UTF-16. A stray one is not, nor is one at the end of each line."""
    return head.count(0) > max(1, len(head) // 500, 2 * head.count(b"\n"))


def _ends_lines_with_returns(head: bytes) -> bool:
    """Whether lines end in a carriage return alone, as Excel for the Mac has saved them."""
    return bool(re.match(rb"[^\r\n]*\r[^\r\n]", head)) and head.count(b"\r") > 2 * head.count(b"\r\n")


class Decoder:
    """Decodes one file's chunks, which it must be given in order. The encoding is never guessed."""

    def __init__(self, name: str, encoding: str | None, errors: str | None) -> None:
        try:
            self.encoding = codecs.lookup(encoding or "utf-8").name
            "a".encode(self.encoding)  # some codecs, such as base64, are not for text
        except LookupError:
            raise InputError(f"unknown encoding {encoding!r}: give one such as 'cp1252' or 'utf-16'") from None
        self._name = name
        self._is_utf8 = self.encoding.startswith("utf-8")
        errors = errors or "strict"
        decoder_class = codecs.getincrementaldecoder("utf-8" if self._is_utf8 else self.encoding)
        self._decoder = None if self._is_utf8 and errors == "strict" else decoder_class(errors)
        self._has_started = False
        self._has_returns = False
        self.holes = 0
        """How many runs of NUL bytes were left out, such as a log has that was truncated under its writer."""

    @property
    def keeps_bytes(self) -> bool:
        """Whether `decode` changes no byte, though it may leave some out."""
        return self._decoder is None and not self._has_returns

    def decode(self, data: bytes | memoryview) -> bytes | memoryview:
        """The next chunk in UTF-8. One that is meant to be so already is checked later, record by record."""
        if self._is_utf8 and 0 in bytes(data[:_HOLES_WITHIN]):
            data, holes = _HOLE.subn(b"", data)
            self.holes += holes
        is_first = not self._has_started
        self._has_started |= len(data) > 0
        if is_first and self._is_utf8 and data[: len(codecs.BOM_UTF8)] == codecs.BOM_UTF8:
            self.encoding = "utf-8-sig"  # so that copied records get the mark too
            data = data[len(codecs.BOM_UTF8) :]
        if self._decoder is not None:
            try:
                data = self._decoder.decode(bytes(data)).encode()
            except UnicodeError as error:
                raise InputError(f"{self._name} is not in the encoding {self.encoding}: {error}") from None
        if is_first:
            head = bytes(data[:_HEAD_BYTES])
            if _has_wide_letters(head):
                raise InputError(f"{self._name} is not UTF-8 text: give its --encoding (encoding=), such as utf-16")
            self._has_returns = _ends_lines_with_returns(head)
        return bytes(data).replace(b"\r\n", b"\n").replace(b"\r", b"\n") if self._has_returns else data
