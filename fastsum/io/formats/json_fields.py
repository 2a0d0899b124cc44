"""Some fields of many JSON records, as columns of text. DuckDB parses the records, without the GIL."""

import json
import os
import re
import threading
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Bytes, Int64s
from fastsum.io.columns import (
    REFERENCES,
    list_owners,
    retweeted_entry,
    scattered,
    string_buffers,
    whole,
)
from fastsum.io.formats.json_posts import Keys
from fastsum.io.values import is_present

_CACHED_BYTES = 1 << 18  # DuckDB keeps a whole batch's parse trees, and is faster if they fit in the cache
_TEXT = "VARCHAR"
_UNSPEAKABLE = re.compile(r"^\Z|[\0\ud800-\udfff]")  # the keys that a query cannot name


class KeysSeen(NamedTuple):
    """The keys in some JSON, at any depth. There may be more, from texts that look like JSON, but none is missing."""

    every: frozenset[str]
    of_objects: frozenset[str]
    """Those whose value may be an object."""


class Selected(NamedTuple):
    values: dict[Keys, pa.Array]
    """By path, with a row for each record, or for each entry of the list that the path leads through."""
    owners: dict[Keys, Int64s]
    """For each of the lists, the record of each of its entries."""
    is_json: Bools
    """Which records were read. DuckDB refuses half a surrogate pair and a raw control character, unlike Python."""


def select(records: pa.Array, paths: Sequence[Keys], lists: Collection[Keys]) -> Selected:
    """The values at these paths, of which one at least must be given. A value that is no string is given as JSON.

    A path may lead through one of `lists`, and through a list of `REFERENCES`, which stands for its retweeted post.
    """
    possible = [path for path in dict.fromkeys(paths) if not any(map(_UNSPEAKABLE.search, path))]
    possible = possible or [("?",)]  # a query must ask for something, to say which records are JSON
    if lists or any(key in REFERENCES for path in possible for key in path[:-1]):
        selected = _through_lists(records, possible, lists)
    else:
        selected = _directly(records, possible)
    for path in set(paths).difference(possible):
        owners = (selected.owners[way] for way in lists if path[: len(way)] == way)
        selected.values[path] = pa.nulls(len(next(owners, records)))
    return selected


@cache
def _database(process: int) -> tuple[Any, threading.local]:
    """DuckDB, and the threads' cursors. It is given bytes and never a path, and may touch no file and no network.

    The process's id is the key of the cache, so that a forked child gets a database of its own.
    """
    import duckdb

    closed = ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access")
    return duckdb.connect(config={**dict.fromkeys(closed, False), "threads": 1}), threading.local()


def _cursor() -> Any:
    database, of_thread = _database(os.getpid())
    if not hasattr(of_thread, "cursor"):
        of_thread.cursor = database.cursor()
        of_thread.cursor.execute("PRAGMA disable_optimizer")  # one function of one column leaves it nothing to do
    return of_thread.cursor


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _evaluate(function: str, records: pa.Array, argument: str) -> pa.Array:
    """A JSON function's value for each record, or null if that is not JSON."""
    at_once = 1 + len(records) * _CACHED_BYTES // records.nbytes
    stream = pa.table({"record": records}).to_reader(at_once).__arrow_c_stream__()
    relation = _cursor().from_arrow(stream).select(f"TRY({function}(record, {argument})) AS fields")
    return whole(relation.to_arrow_table()[0])


def _spelled(path: Keys) -> str:
    """As a JSONPath, which DuckDB follows sooner, or else as a JSON Pointer, which can name any key."""
    if all(key.isidentifier() for key in path):
        return ".".join(("$", *path))
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)


def _directly(records: pa.Array, paths: Sequence[Keys]) -> Selected:
    """Look each path up by itself, which costs less than building the structs that `_through_lists` needs."""
    spelled = ", ".join(_quoted(_spelled(path)) for path in paths)
    rows = _evaluate("json_extract_string", records, f"[{spelled}]")
    is_json = is_present(rows)
    cells = rows.flatten()
    starts, data = string_buffers(cells)
    starts_64 = starts.astype(np.int64)
    is_valid = is_present(cells).reshape(-1, len(paths))
    values = {}
    for at, path in enumerate(paths):
        column = _taken(starts_64, data, np.arange(at, len(cells), len(paths)), is_valid[:, at])
        values[path] = scattered(column, is_json) if rows.null_count else column
    return Selected(values, {}, is_json)


def _taken(starts: Int64s, data: Bytes, rows: Int64s, is_valid: Bools) -> pa.Array:
    """Some of these strings. Arrow's `take` is several times slower."""
    from fastsum.kernels.rows import take_entries

    if not is_valid.any():
        return pa.nulls(len(rows))
    offsets, *entries = take_entries(starts, rows, data)
    buffers = [np.packbits(is_valid, bitorder="little"), offsets.astype(np.int32), *entries]
    return pa.Array.from_buffers(pa.string(), len(rows), list(map(pa.py_buffer, buffers)))


def _through_lists(records: pa.Array, paths: Sequence[Keys], lists: Collection[Keys]) -> Selected:
    """One query is enough, unless a field is asked for both as a value and as an object, or in two cases."""
    values: dict[Keys, pa.Array] = {}
    owners = dict.fromkeys(lists, np.empty(0, np.int64))
    while True:
        structure: dict[str, Any] = {}
        asked = [path for path in paths if path not in values and _add_path(structure, path, lists)]
        tree = _Tree(_evaluate("json_transform", records, _quoted(json.dumps(structure))), lists)
        values |= {path: tree.at(path) for path in asked}
        owners |= tree.owners
        if len(values) == len(paths):
            return Selected(values, owners, is_present(tree.at(())))


def _add_path(structure: dict[str, Any], path: Keys, lists: Collection[Keys], depth: int = 0) -> bool:
    """Ask for one more field if the structure has room for it, as an empty one has."""
    key = path[depth]
    if key not in structure and key.lower() in map(str.lower, structure):
        return False
    if depth + 1 == len(path):
        return bool(structure.setdefault(key, _TEXT) == _TEXT)
    if key not in structure:
        structure[key] = [{}] if key in REFERENCES or path[: depth + 1] in lists else {}
    inner = structure[key][0] if isinstance(structure[key], list) else structure[key]
    if inner == _TEXT or not _add_path(inner, path, lists, depth + 1):
        return False
    if key in REFERENCES and "type" not in map(str.lower, inner):
        inner["type"] = _TEXT
    return True


class _Tree:
    """The structs and lists that a query gave. Each is opened once."""

    def __init__(self, root: pa.Array, lists: Collection[Keys]) -> None:
        self._nodes: dict[Keys, pa.Array] = {(): root}
        self._lists = lists
        self.owners: dict[Keys, Int64s] = {}

    def at(self, path: Keys) -> pa.Array:
        if path not in self._nodes:
            self._nodes[path] = self._open(path)
        return self._nodes[path]

    def _open(self, path: Keys) -> pa.Array:
        parent = self.at(path[:-1])
        is_list = path in self._lists
        if parent.null_count == len(parent):
            if is_list:
                self.owners[path] = np.empty(0, np.int64)
            return pa.nulls(0 if is_list else len(parent))
        node = pc.struct_field(parent, [path[-1]])
        if is_list:
            self.owners[path] = list_owners(node)
            return node.flatten()
        return retweeted_entry(node) if pa.types.is_list(node.type) else node
