"""A stream's state in one file. docs/streams.md describes the format."""

import io
import json
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum._util.saved import State
from fastsum.io import atomic_path
from fastsum.io.schema import FIELDS, with_columns
from fastsum.stream.sample import ThinningSample
from fastsum.stream.screening import EDITS
from fastsum.text.tokenizer import respelled

MAGIC = b"\x89fastsum"
VERSION = 3
_HEAD = struct.Struct("<8sIIQ")  # the magic, the version, and the CRC-32 and length of the rest
_CURE = "restore it from a copy, or start a new stream"


def is_state(path: str | os.PathLike[str]) -> bool:
    path = os.path.expanduser(path)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # reading a pipe would eat its first bytes
        return False
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def _copied(table: pa.Table) -> pa.Table:
    """Return a table in new buffers. Arrow pads what it writes with the bytes that follow, such as another post's."""
    columns = [pa.concat_arrays([pa.array([], column.type), *column.chunks]) for column in table.columns]
    return pa.table(columns, schema=table.schema)


def _encode(value: Any) -> tuple[str, memoryview]:
    sink = io.BytesIO()
    if not isinstance(value, pa.Table):
        np.save(sink, value, allow_pickle=False)
        return "npy", sink.getbuffer()
    with pa.ipc.new_stream(sink, value.schema) as writer:
        writer.write_table(_copied(value))
    return "arrow", sink.getbuffer()


def pack(header: dict[str, Any], state: dict[str, State]) -> bytes:
    """Return the bytes of a state file: `header` as JSON, and then each part's arrays and tables, compressed."""
    sections = []
    blocks = []
    for part, values in state.items():
        for name, value in values.items():
            kind, data = _encode(value)
            blocks.append(pa.compress(data, "zstd"))
            sections.append({"part": part, "name": name, "kind": kind, "size": len(data), "stored": len(blocks[-1])})
    blocks.insert(0, json.dumps({**header, "sections": sections}).encode() + b"\n")
    checksum = 0
    for block in blocks:
        checksum = zlib.crc32(block, checksum)
    return b"".join([_HEAD.pack(MAGIC, VERSION, checksum, sum(map(len, blocks))), *blocks])


def write(path: str | os.PathLike[str], data: bytes) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(data)


def read(path: str | os.PathLike[str]) -> bytes:
    name = os.fspath(path)
    try:
        with open(os.path.expanduser(path), "rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise InputError(f"{name} is not a stream's state: that is written by Stream.save and fastsum follow")
            return MAGIC + file.read()
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    """Report the errors of reading a state as damage. A right checksum does not say that the bytes make a stream."""
    try:
        yield
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        MemoryError,
        OSError,
        EOFError,
    ) as error:
        raise InputError(f"{name} is damaged, as its contents disagree ({str(error)[:100]!r}): {_CURE}") from None


def _checked_version(data: bytes, name: str) -> int:
    if len(data) < _HEAD.size:
        raise InputError(f"{name} is damaged, as it is cut off: {_CURE}")
    _, version, checksum, size = _HEAD.unpack_from(data)
    body = memoryview(data)[_HEAD.size :]
    if version > VERSION:
        raise InputError(f"{name} has format {version}, newer than this fastsum's {VERSION}: upgrade fastsum")
    if len(body) < size:
        raise InputError(f"{name} is damaged, as it is cut off after {len(body):,} of {size:,} bytes: {_CURE}")
    if not version or len(body) > size or zlib.crc32(body) != checksum:
        raise InputError(f"{name} is damaged, as its checksum does not match: {_CURE}")
    return int(version)


def _decode(kind: str, data: pa.Buffer) -> Any:
    if kind != "arrow":
        return np.load(io.BytesIO(data), allow_pickle=False)
    table = pa.ipc.open_stream(data).read_all()
    table.validate(full=True)
    return table


def unpack(data: bytes, name: str) -> tuple[int, dict[str, Any], dict[str, State]]:
    """Return a file's version, header and parts. All but the events are brought up to the newest version."""
    version = _checked_version(data, name)
    state: dict[str, State] = {}
    with refusing_damage(name):
        at = data.index(b"\n", _HEAD.size) + 1
        header = json.loads(data[_HEAD.size : at])
        for section in header.pop("sections"):
            block = pa.decompress(memoryview(data)[at : at + section["stored"]], section["size"], "zstd")
            state.setdefault(section["part"], {})[section["name"]] = _decode(section["kind"], block)
            at += section["stored"]
        if version == 1:
            _from_version_1(header, state)
        if version <= 2:
            _from_version_2(state)
    return version, header, state


def _from_version_1(header: dict[str, Any], state: dict[str, State]) -> None:
    """Bring a state up to version 2. It had two fixed rules in place of settings, and no zone, sample or repeats."""
    settings = header["settings"]
    settings.update(beta=0.07, least_cosine=0.08)
    if isinstance(settings["stop_words"], list):  # none of its entries named a language
        settings["stop_words"] = [f"#{word}" for word in settings["stop_words"]]
    header["timezone"] = None

    vocabulary = state["vocabulary"]
    vocabulary["words"] = pa.table({"word": respelled(vocabulary["words"]["word"])})
    vocabulary["progress"] = vocabulary.pop("marks")
    state["pyramid"]["last_fold"] = state["pyramid"].pop("marks")
    state["sample"] = ThinningSample().state()
    state["screen"] = {
        **dict.fromkeys(("posts", "clusters", "deleted"), np.empty(0, np.int64)),
        "counts": np.zeros(2, np.int64),
        "arrivals": vocabulary["progress"][:1],
    }


def _from_version_2(state: dict[str, State]) -> None:
    """Bring a state up to version 3. It knew no edits, and its posts lacked the ids of their authors and originals."""
    for part in ("pyramid", "sample", "events"):
        if "posts" in state[part]:
            state[part]["posts"] = with_columns(state[part]["posts"], list(FIELDS))
    screen = state.pop("screen")
    state["engine"] = {"arrivals": screen["arrivals"], "origin": state["clusters"].pop("origin")}
    state["repeats"] = {"keys": screen["posts"], "clusters": screen["clusters"], "count": screen["counts"][:1]}
    state["withdrawals"] = {"deleted": screen["deleted"], "count": screen["counts"][1:], "edits": EDITS.empty_table()}
