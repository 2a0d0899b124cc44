"""A stream's state in one file. docs/streams.md describes the format."""

import io
import json
import os
import struct
import zlib
from typing import Any

import numpy as np
import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.corpus.live_vocabulary import State
from fastsum.io import atomic_path

MAGIC = b"\x89fastsum"
VERSION = 2
_HEAD = struct.Struct("<8sIIQ")  # the magic, the version, and the CRC-32 and length of the rest


def is_state(path: str | os.PathLike[str]) -> bool:
    path = os.path.expanduser(path)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # reading a pipe would eat its first bytes
        return False
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def _encode(value: Any) -> tuple[str, memoryview]:
    sink = io.BytesIO()
    if not isinstance(value, pa.Table):
        np.save(sink, value, allow_pickle=False)
        return "npy", sink.getbuffer()
    with pa.ipc.new_stream(sink, value.schema) as writer:
        writer.write_table(value.combine_chunks())
    return "arrow", sink.getbuffer()


def write_state(path: str | os.PathLike[str], header: dict[str, Any], state: dict[str, State]) -> None:
    """Write `header` as JSON, and each part's arrays and tables after it, compressed."""
    sections, blocks = [], []
    for part, values in state.items():
        for name, value in values.items():
            kind, data = _encode(value)
            blocks.append(pa.compress(data, "zstd"))
            sections.append({"part": part, "name": name, "kind": kind, "size": len(data), "stored": len(blocks[-1])})
    blocks.insert(0, json.dumps({**header, "sections": sections}).encode() + b"\n")
    check = 0
    for block in blocks:
        check = zlib.crc32(block, check)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        file.writelines([_HEAD.pack(MAGIC, VERSION, check, sum(map(len, blocks))), *blocks])


def _checked_body(path: str | os.PathLike[str]) -> tuple[int, bytes]:
    name, cure = os.fspath(path), "restore it from a copy, or start a new stream"
    try:
        with open(os.path.expanduser(path), "rb") as file:
            head = file.read(_HEAD.size)
            if not head.startswith(MAGIC):
                raise InputError(f"{name} is not a stream's state: that is written by Stream.save and fastsum follow")
            body = file.read()
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    if len(head) < _HEAD.size:
        raise InputError(f"{name} is damaged, as it is cut off: {cure}")
    _, version, check, size = _HEAD.unpack(head)
    if version > VERSION:
        raise InputError(f"{name} has format {version}, newer than this fastsum's {VERSION}: upgrade fastsum")
    if len(body) < size:
        raise InputError(f"{name} is damaged, as it is cut off after {len(body):,} of {size:,} bytes: {cure}")
    if not version or len(body) > size or zlib.crc32(body) != check:
        raise InputError(f"{name} is damaged, as its checksum does not match: {cure}")
    return version, body


def read_state(path: str | os.PathLike[str]) -> tuple[int, dict[str, Any], dict[str, State]]:
    """The format's version, the header and the parts."""
    version, body = _checked_body(path)
    at = body.index(b"\n") + 1
    header, state = json.loads(body[:at]), dict[str, State]()
    for section in header.pop("sections"):
        data = pa.decompress(memoryview(body)[at : at + section["stored"]], section["size"], "zstd")
        if section["kind"] == "arrow":
            value = pa.ipc.open_stream(data).read_all()
        else:
            value = np.load(io.BytesIO(data), allow_pickle=False)
        state.setdefault(section["part"], {})[section["name"]] = value
        at += section["stored"]
    return version, header, state
