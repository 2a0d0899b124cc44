"""The compressions of text files: how each is recognized, read and written."""

import bz2
import io
import lzma
import re
import sys
from collections.abc import Callable
from typing import IO, Any, TypeAlias

from zlib_ng import gzip_ng, zlib_ng

Opener: TypeAlias = Callable[[IO[bytes], str], Any]

_PACKED_AT_ONCE = 1 << 19
_GZIP_FRAMING = 16 + zlib_ng.MAX_WBITS


class _GzipReader(io.BufferedIOBase):
    """zlib-ng's own reader drops what it has unpacked in the read that finds the file cut off."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._packed = b""
        self._member: Any = None

    def read1(self, size: int = -1) -> bytes:
        while True:
            packed = self._packed or self._file.read(_PACKED_AT_ONCE)
            if self._member is None:
                if not packed:
                    return b""
                self._packed = packed.lstrip(b"\0")  # padding may follow a member
                self._member = zlib_ng.decompressobj(_GZIP_FRAMING) if self._packed else None
                continue
            data: bytes = self._member.decompress(packed, max(size, 0))
            if self._member.eof:
                self._packed = self._member.unused_data
                self._member = None
            elif data or packed:
                self._packed = self._member.unconsumed_tail
            else:
                raise EOFError("the compressed data is cut off")
            if data:
                return data


def _open_gzip(file: IO[bytes], mode: str) -> Any:
    if "r" in mode:
        return _GzipReader(file)
    return gzip_ng.GzipNGFile("", mode, compresslevel=4, fileobj=file, mtime=0)  # type: ignore[no-untyped-call]


def _open_zstd(file: IO[bytes], mode: Any) -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    # Reddit's dumps use a window of 2 GiB, which zstd reads only on request.
    return zstd.open(file, mode, options={zstd.DecompressionParameter.window_log_max: 31} if "r" in mode else None)


COMPRESSIONS: dict[str, tuple[bytes, Opener]] = {
    ".gz": (rb"\x1f\x8b", _open_gzip),
    ".bz2": (rb"BZh\d(1AY&SY|\x17rE8P)", bz2.open),
    ".xz": (rb"\xfd7zXZ", lzma.open),
    ".zst": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _open_zstd),
}
"""By extension, the pattern of a file's first bytes, and how to open it in a mode."""


def opener_of(magic: bytes) -> Opener | None:
    """How to open a file that starts with these bytes, or None if it is not compressed."""
    return next((opener for pattern, opener in COMPRESSIONS.values() if re.match(pattern, magic)), None)
