"""JSON: lines, arrays and indented documents, whose records are posts, pages of posts, or notices."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, pairwise
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s
from fastsum.io.blocks import CUT_OFF, NOT_UTF8, Block, Format, Parsed, count_lines, decoding_fault, with_rest
from fastsum.io.columns import RETWEETED, field, integers, numbers, strings, whole
from fastsum.io.layouts import PAGES, TEXT_NAMES, find_layout, plain_name
from fastsum.io.values import as_text, joined

SCRIPT_START = re.compile(rb"\s*(?:window|Grailbird)\.[\w.]+\s*=\s*")
MOST_NOTICES = 10_000
"""How many records may come before the first post."""

_SAMPLE_RECORDS, _SAMPLE_BYTES, _DEEPEST = 200, 1 << 17, 6
_CACHED_BYTES = 1 << 19  # DuckDB keeps a whole batch's parse trees, and is faster if they fit in the cache
_MARKS = np.isin(np.arange(256), list(b'"{}'))
_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*+"?)|,(?=\s*[}\]])')  # DuckDB allows one
_BETWEEN_RECORDS = b"[],; \t\r\n"
# Twitter's API v2 sends authors and retweeted posts beside the posts: the field, its key, and where it is.
_INCLUDES = (("author", "author_id", "includes.users"), (RETWEETED, f"{RETWEETED}.id", "includes.tweets"))


@cache
def _database(process: int) -> Any:
    """DuckDB is given bytes and never a path, and may touch neither files nor the network."""
    import duckdb

    closed = ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access")
    return duckdb.connect(config={**dict.fromkeys(closed, False), "threads": 1})


def _transform(records: pa.Array, structure: dict[str, Any]) -> pa.Array:
    """The fields in `structure` of each record, or null if it is not JSON. A field of another shape is null."""
    quoted = json.dumps(structure).replace("'", "''")
    at_once = 1 + len(records) * _CACHED_BYTES // records.nbytes
    with _database(os.getpid()).cursor() as cursor:
        relation = cursor.from_arrow(pa.table({"record": records}).to_reader(at_once).__arrow_c_stream__())
        return whole(relation.select(f"TRY(json_transform(record, '{quoted}'))").to_arrow_table()[0])


def _add_path(structure: dict[str, Any], keys: Sequence[str], lists: Sequence[tuple[str, ...]]) -> None:
    """Ask for one more field. DuckDB takes no empty key, nor two that differ only in case."""
    for depth, key in enumerate(keys, 1):
        if not key or any(other != key and other.lower() == key.lower() for other in structure):
            break
        if depth == len(keys):
            structure.setdefault(key, "VARCHAR")
            return
        if structure.get(key, "VARCHAR") == "VARCHAR":
            structure[key] = [{}] if key == RETWEETED or tuple(keys[:depth]) in lists else {}
        structure = structure[key][0] if isinstance(structure[key], list) else structure[key]
    if not structure:
        structure["?"] = "VARCHAR"


def _leaves(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict) and len(keys) < _DEEPEST:
        for key, child in value.items():
            yield from _leaves(child, (*keys, key))
    elif keys:
        yield keys, value


def load(record: bytes) -> dict[str, Any]:
    """A record as Python's more lenient parser reads it. Raises ValueError if that fails too."""
    text = record.strip(_BETWEEN_RECORDS).decode("utf-8-sig")
    try:
        try:
            value = json.loads(text, strict=False)
        except json.JSONDecodeError:
            value = json.loads(_TRAILING_COMMA.sub(r"\1", text), strict=False)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("not an object")
    return value


def _fault(record: bytes, error: ValueError) -> str:
    if decoding_fault(record) == NOT_UTF8 and record.rstrip().endswith(b"}") and record.count(b'"') % 2 == 0:
        return NOT_UTF8
    if not record.rstrip().endswith(b"}") and record.lstrip().startswith(b"{"):
        return CUT_OFF
    return f"it is not a JSON object ({getattr(error, 'msg', error)})"


def value_at(record: Any, path: str) -> Any:
    for key in path.split("."):
        record = record.get(key) if isinstance(record, dict) else None
    return record


def _plain(values: pa.Array) -> pa.Array:
    """Null for a field that other paths have made an object."""
    return pa.nulls(len(values)) if pa.types.is_nested(values.type) else values


def _entries(records: pa.Array, path: str) -> tuple[pa.Array, Int64s]:
    """The entries of a list in each record, and the record of each."""
    lists = field(records, path)
    return pc.list_flatten(lists), np.repeat(np.arange(len(records)), numbers(pc.list_value_length(lists)))


class JsonLines(Format):
    kind = "JSON Lines"
    sampled = True

    def __init__(self, text: str | None) -> None:
        self.names = []
        self.page: str | None = None
        """Where each record keeps its list of posts, if records are pages."""
        self.wrapper = ""
        self._text = text
        self._keys: dict[str, tuple[str, ...]] = {}

    def learn(self, block: Block) -> bool:
        at = 0
        while at < min(len(block.ends), MOST_NOTICES):
            sample, stop = list[dict[str, Any]](), block.start(at) + _SAMPLE_BYTES
            while at < len(block.ends) and len(sample) < _SAMPLE_RECORDS and block.start(at) < stop:
                try:
                    sample.append(load(block.record(at)))
                except ValueError:
                    sample.append({})
                at += 1
            alone = [key for key in sample[0] if key != "errors"] if sum(map(bool, sample)) == 1 else []
            if any(self._learn_from(sample, page) for page in (None, *PAGES, *alone)):
                return True
        return False

    def holds_other_posts(self, record: bytes) -> bool:
        """Whether a record has posts in another place than this file's records do."""
        other, values = JsonLines(self._text), record.rstrip() + b"\n"
        found = other.learn(Block(values, np.array([len(values)]), 1))
        return found and (other.page, other.wrapper) != (self.page, self.wrapper)

    def _learn_from(self, sample: list[dict[str, Any]], page: str | None) -> bool:
        pages = [sample] if page is None else [value_at(record, page) for record in sample]
        posts = islice((post for posts in pages if isinstance(posts, list) for post in posts), MOST_NOTICES)
        leaves = dict.fromkeys((keys, type(value)) for post in posts for keys, value in _leaves(post))
        parents = {keys[:depth] for keys, _ in leaves for depth in range(len(keys))}
        keys = {".".join(keys): keys for keys, kind in leaves if kind is not NoneType or keys not in parents}
        lists = {".".join(keys) for keys, kind in leaves if kind is list}
        names = [name for name in keys if name not in lists or plain_name(keys[name][-1]) not in TEXT_NAMES]
        found = find_layout(names, self._text)
        if found is not None:
            self.names, self._keys, self.page, self.wrapper = names, keys, page, found[1].wrapper
        else:
            self.names = list(dict.fromkeys([*self.names, *keys]))[:1000]
        return found is not None

    def parse(self, block: Block, paths: Sequence[str]) -> Parsed:
        joins = [
            (path, self.wrapper + key, home, path.removeprefix(f"{self.wrapper}{name}."))
            for name, key, home in _INCLUDES
            for path in paths
            if path.startswith(f"{self.wrapper}{name}.") and (self.page == "data" or self.wrapper == "data.")
        ]
        records, sound, broken = self._read(block, self._structure(paths, joins))
        posts, parents = (records, np.arange(len(records))) if self.page is None else _entries(records, self.page)
        fields = {path: _plain(field(posts, path)) for path in paths}
        for path, key, home, rest in joins:
            included, owners = _entries(records, home)
            wanted = joined([integers(parents), " ", field(posts, key)])
            places = pc.index_in(wanted, whole(joined([integers(owners), " ", field(included, "id")])), skip_nulls=True)
            fields[path] = pc.coalesce(as_text(fields[path]), as_text(field(included, rest).take(places)))
        empty_pages = len(records) - len(np.unique(parents)) if self.page else 0
        return Parsed(fields, sound[parents], broken, empty_pages)

    def _structure(self, paths: Sequence[str], joins: list[tuple[str, str, str, str]]) -> dict[str, Any]:
        page = () if self.page is None else tuple(self.page.split(".") if self.page in PAGES else [self.page])
        lists = [page, *(tuple(home.split(".")) for _, _, home in _INCLUDES)]
        structure: dict[str, Any] = {}
        # A field such as `user` is asked for as a value if the sample has it as one, and otherwise as an object.
        plain = tuple(f"{path}." for path in paths if path in self._keys and not self._has_fields(path))
        typed = [f"{self.wrapper}{RETWEETED}.type"] if any(f"{RETWEETED}." in path for path in paths) else []
        for path in (*paths, *typed, *(key for _, key, _, _ in joins)):
            if not path.startswith(plain):
                _add_path(structure, (*page, *self._keys.get(path, path.split("."))), lists)
        for _, _, home, rest in joins:
            for path in ("id", rest):
                _add_path(structure, f"{home}.{path}".split("."), lists)
        return structure

    def _has_fields(self, path: str) -> bool:
        return any(name.startswith(f"{path}.") for name in self._keys)

    def _read(self, block: Block, structure: dict[str, Any]) -> tuple[pa.Array, Int64s, dict[int, str]]:
        """The sound records, their numbers, and the faults of the others.

        DuckDB refuses half a surrogate pair and a raw control character, so Python mends such records for it.
        """
        records, broken, mended = _transform(block.records, structure), {}, {}
        place = np.where(numbers(records.is_valid()), np.arange(len(records)), -1)
        for at in np.flatnonzero(place < 0).tolist():
            if (record := block.record(at)).strip(_BETWEEN_RECORDS):
                try:
                    mended[at] = json.dumps(load(record), ensure_ascii=False)
                except ValueError as error:
                    broken[at] = _fault(record, error)
        if mended:
            place[list(mended)] = len(records) + np.arange(len(mended))
            records = pa.concat_arrays([records, _transform(strings(list(mended.values())), structure)])
        sound = np.flatnonzero(place >= 0)
        return records.take(integers(place[sound])) if mended or records.null_count else records, sound, broken

    def posts_of(self, record: dict[str, Any], places: list[int]) -> list[Any]:
        """Some of a record's posts, each with what the record includes for it."""
        if self.page is None and (self.wrapper != "data." or "includes" not in record):
            return [record]
        posts = [record["data"]] if self.page is None else [self._page_in(record)[place] for place in places]
        users, tweets = ({e.get("id"): e for e in value_at(record, home) or []} for _, _, home in _INCLUDES)
        for post in posts:
            if post.get("author_id") in users:
                post.setdefault("author", users[post["author_id"]])
            for reference in post.get(RETWEETED) or []:
                reference.update(tweets.get(reference.get("id"), {}))
        return posts

    def trimmed(self, record: bytes, places: list[int]) -> bytes:
        """A record on one line, and if it is a page, with only these posts."""
        if self.page is None:
            return re.sub(rb"[\r\n]\s*", b"", record.strip(_BETWEEN_RECORDS))
        page = load(record)
        posts = self._page_in(page)
        posts[:] = [posts[place] for place in places]
        if isinstance(page.get("meta"), dict) and "result_count" in page["meta"]:
            page["meta"]["result_count"] = len(posts)
        return json.dumps(page).encode()

    def _page_in(self, record: dict[str, Any]) -> list[Any]:
        posts: list[Any] = record.get(self.page or "") or value_at(record, self.page or "")
        return posts


class JsonDocument(JsonLines):
    """The outermost objects are the records, whatever array or script holds them, so no file is parsed whole."""

    kind = "JSON"

    def __init__(self, text: str | None, head: bytes) -> None:
        super().__init__(text)
        self.preamble = script[0] if (script := SCRIPT_START.match(head)) else b""
        self.is_array = head[len(self.preamble) :].lstrip().startswith(b"[")

    def cut(self, data: bytes, final: bool) -> Block:
        unescaped = np.frombuffer(data.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
        marks = np.flatnonzero(_MARKS[unescaped])
        quotes = unescaped[marks] == ord('"')
        braces = marks[~(quotes | np.logical_xor.accumulate(quotes))]
        closing = unescaped[braces] == ord("}")
        ends = braces[closing & (np.cumsum(np.where(closing, -1, 1)) <= 0)] + 1
        blanked, junk_ends = bytearray(data), []
        for start, end in pairwise([0, *with_rest(ends, data, final).tolist()]):
            while start < end and data[start] in _BETWEEN_RECORDS:
                blanked[start] = data[start] if data[start] == ord("\n") else ord(" ")
                start += 1
            # Whatever else stands before an object is a broken record of its own.
            junk_ends += [opening] if (opening := data.find(b"{", start, end)) > start else []
        ends = np.union1d(with_rest(ends, data, final), np.array(junk_ends, np.int64))
        return Block(bytes(blanked), ends, count_lines(data, ends))
