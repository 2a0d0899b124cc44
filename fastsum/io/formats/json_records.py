"""JSON: lines, arrays and indented documents, whose records are posts, pages of posts, or notices."""

import ast
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import REFERENCES, Column, field, integers, numbers, retweeted_entry, strings, uncrossed, whole
from fastsum.io.fields.contents import SAMPLE_ROWS
from fastsum.io.fields.layouts import POST_NAMES
from fastsum.io.fields.withdrawals import NOTICE_WORDS
from fastsum.io.formats.blocks import CUT_OFF, NOT_UTF8, Block, Format, Parsed, decoding_fault, places_of, with_rest
from fastsum.io.formats.json_likeness import find_likeness
from fastsum.io.formats.json_posts import (
    ROWS,
    Found,
    Keys,
    Likeness,
    Record,
    field_keys,
    first_values,
    nested,
    standing_alone,
    trim_includes,
    value_at,
)
from fastsum.io.notices import NOTICES
from fastsum.io.values import as_json, as_text, joined, matches

SCRIPT_START = re.compile(rb"\s*(?:window|Grailbird)\.[\w.]+\s*=\s*")
MOST_NOTICES = 10_000
"""How many records may come before the first post."""

_SAMPLE_BYTES, _DELETED = 1 << 17, "delete.status.id_str"
_CACHED_BYTES = 1 << 19  # DuckDB keeps a whole batch's parse trees, and is faster if they fit in the cache
_MARKS = np.isin(np.arange(256), list(b'"{}'))
_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*+"?)|,(?=\s*[}\]])')  # DuckDB allows one
_BETWEEN_RECORDS = b"[],; \t\r\n\0"
_Texts = list[tuple[int, str]]  # each with the number of its record
# Twitter's API v2 sends authors and retweeted posts beside the posts: the field, its key, and where it is.
_INCLUDES = (
    ("author", "author_id", "includes.users"),
    ("referenced_tweets", "referenced_tweets.id", "includes.tweets"),
    ("referenced_posts", "referenced_posts.id", "includes.posts"),
)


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
            structure[key] = [{}] if key in REFERENCES or tuple(keys[:depth]) in lists else {}
        structure = structure[key][0] if isinstance(structure[key], list) else structure[key]
    if not structure:
        structure["?"] = "VARCHAR"


def load(record: bytes) -> Record:
    """A record as Python's more lenient parser reads it, or as Python printed it. Raises ValueError otherwise."""
    text, value = record.strip(_BETWEEN_RECORDS).decode().removeprefix("\ufeff"), None
    try:
        if text.startswith(("{'", "{u'")):
            with suppress(ValueError, SyntaxError, TypeError, MemoryError):
                value = ast.literal_eval(text)
            if value is None:
                raise ValueError("Python printed it, with more than plain values")
        else:
            try:
                value = json.loads(text, strict=False)
            except json.JSONDecodeError:
                value = json.loads(_TRAILING_COMMA.sub(r"\1", text), strict=False)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("not an object")
    return value


def _fault(record: bytes, error: Exception) -> str:
    if decoding_fault(record) == NOT_UTF8 and record.rstrip().endswith(b"}") and record.count(b'"') % 2 == 0:
        return NOT_UTF8
    if not record.rstrip().endswith(b"}") and record.lstrip().startswith(b"{"):
        return CUT_OFF
    return f"it is not a JSON object ({getattr(error, 'msg', error)})"


def _plain(values: pa.Array) -> pa.Array:
    """Null for a field that other paths have made an object."""
    return pa.nulls(len(values)) if pa.types.is_nested(values.type) else values


def _entries(records: pa.Array, path: str) -> tuple[pa.Array, Int64s]:
    """The entries of a list in each record, and the record of each."""
    if (lists := field(records, path)).null_count == len(lists):
        return pa.nulls(0), np.empty(0, np.int64)
    return pc.list_flatten(lists), np.repeat(np.arange(len(records)), numbers(pc.list_value_length(lists)))


def _on_one_line(record: bytes) -> bytes:
    return re.sub(rb"[\r\n]\s*", b"", record.strip(_BETWEEN_RECORDS))


class JsonLines(Format):
    """DuckDB takes the posts from the place where the first records have them. Python searches any other record."""

    kind = "JSON Lines"
    sampled = True

    def __init__(self, text: str | None, guess_from: int = 2) -> None:
        self.names, self._text, self._guess_from = [], text, guess_from
        self._texts: list[str] = []
        self._only: Mapping[str, str] = {}
        self._likeness = Likeness([], frozenset(), True)
        self._page: Keys | None = ()  # the way to a record's list of posts: () for one post, and None if it varies
        self._wrapper: Keys = ()  # and on from there to the post
        self._keys: dict[str, Keys] = {}
        self._first: list[Record] = []
        self._are_lines = True  # whether each record so far is one post, in JSON
        self._counted = b""  # a key that the first records have once for each post

    def learn(self, block: Block) -> bool:
        for guess_from in (None, self._guess_from)[: 1 if self._text else 2]:
            for sample in self._samples(block):
                if likeness := find_likeness(sample, self._text, guess_from):
                    with suppress(RecursionError):
                        self._learn_places(likeness, sample)
                    if self._likeness.texts:
                        return True
                self.names = list(dict.fromkeys([*self.names, *(field_keys(sample) or chain(*sample))]))[:1000]
        return False

    def _samples(self, block: Block) -> Iterator[list[Record]]:
        at = 0
        while at < min(len(block.ends), MOST_NOTICES):
            sample, stop, first = [], block.start(at) + _SAMPLE_BYTES, at
            while at < len(block.ends) and at - first < SAMPLE_ROWS and block.start(at) < stop:
                with suppress(ValueError):
                    sample.append(load(block.record(at)))
                at += 1
            yield sample

    def _learn_places(self, likeness: Likeness, sample: list[Record]) -> None:
        found = [(record, one) for record in sample for one in likeness.search(record, 10 * SAMPLE_ROWS)[0]]
        places = {tuple(key if isinstance(key, str) else "[]" for key in one.place) for _, one in found}
        if not found:
            return
        place = places.pop()
        is_plain = not places and place.count("[]") < 2 and not {"", ROWS} & {*place}
        is_v2 = place in (("data",), ("data", "[]"))
        if not is_plain or any(one.context.keys() - ({"includes"} if is_v2 else set()) for _, one in found):
            self._page, self._first = None, standing_alone([one for _, one in found])
        else:
            cut = place.index("[]") if "[]" in place else -1
            self._page, self._wrapper = place[: max(cut, 0)], place[cut + 1 :]
            self._first = [value_at(record, one.place[: cut + 1]) for record, one in found]
            if not likeness.is_known or (self._page and not is_v2):  # the other sources have no second place
                spelled = as_json(list({id(record): record for record, _ in found}.values()))
                keys = (json.dumps(key) for key in (likeness.texts[0][-1], *found[0][1].post))
                self._counted = next((key for key in keys if spelled.count(key) == len(found)), "").encode()
        self._likeness, self._keys = likeness, field_keys(self._first)
        self.names = list(self._keys)

    def sample(self, block: Block, paths: list[str]) -> dict[str, list[str]]:
        return {path: first_values(self._first, self._keys[path]) for path in paths}

    def expect(self, texts: list[str], only: Mapping[str, str]) -> None:
        """Take the fields of which a post has one, and the patterns that it must hold. The sample has done its job."""
        self._texts, self._only, self._first = texts, only, []

    def parse(self, block: Block, paths: Sequence[str]) -> Parsed:
        paths = list(dict.fromkeys([*paths, *self._only, *[_DELETED] * ("id_str" in self._keys and self._page == ())]))
        fields, owners, unread = self._select(block.records, self._page, paths)
        is_post = np.any([matches(fields[path], "") for path in self._texts] or [owners < 0], axis=0)
        deleted = fields.get(_DELETED, strings([]))
        notices = np.flatnonzero(matches(deleted, ""))
        # Likes and X's deletions outnumber the posts of a stream, so Python sees only what else may hold something.
        is_other = np.ones(len(block.ends), bool)
        is_other[owners] = False
        is_other[owners[~is_post]], is_other[notices] = True, False
        for path, pattern in self._only.items() if self._page == () else ():
            is_other[owners[matches(fields[path], "") & ~matches(fields[path], pattern)]] = False
        words = {re.escape(self._keys.get(path, path.split("."))[-1]) for path in self._texts} | POST_NAMES
        words = {NOTICE_WORDS} if self._page else {NOTICE_WORDS, *words}
        unread[is_other] |= matches(block.records.take(np.flatnonzero(is_other)), f"({'|'.join(words)})[\"']")
        unread |= self._has_more(block, owners[is_post])
        rows = np.flatnonzero(is_post & ~unread[owners])
        posts, ids, broken, blank = self._search(block, np.flatnonzero(unread))
        if posts:
            self._are_lines = False
            more = self._select(strings([post for _, post in posts]), (), paths)[0]
            rows = np.append(rows, len(owners) + np.arange(len(posts)))
            owners = np.append(owners, [at for at, _ in posts])
            rows = rows[np.argsort(owners[rows], kind="stable")]
            fields = {path: pa.concat_arrays([whole(as_text(f[path])) for f in (fields, more)]) for path in paths}
        if posts or len(rows) < len(is_post):
            fields = {path: column.take(rows) for path, column in fields.items()}
        withdrawn = None
        if ids or len(notices):
            gone = pa.chunked_array([whole(as_text(deleted.drop_null())), strings([id_ for _, id_ in ids])])
            positions = np.searchsorted(owners[rows], np.append(notices, [at for at, _ in ids]), "right")
            withdrawn = pa.table([gone, positions, pa.nulls(len(gone))], schema=NOTICES)
        others = len(block.ends) - np.count_nonzero(np.diff(owners[rows], prepend=-1)) - len(broken) - blank
        return Parsed(fields, owners[rows], broken, int(others), withdrawn)

    def _has_more(self, block: Block, owners: Int64s) -> Bools:
        """Which records may hold more posts than DuckDB took: an empty page, or one with a post's key to spare."""
        taken = np.bincount(owners, minlength=len(block.ends))
        more: Bools = (taken == 0) & bool(self._page)
        if self._counted and len(objects := places_of(b"{", block.data)) > len(owners):
            rows = np.flatnonzero(np.diff(np.searchsorted(objects, block.ends), prepend=0) > taken)
            keys = pc.count_substring_regex(block.records.take(rows), re.escape(self._counted))
            more[rows] |= numbers(keys) > taken[rows]
        return more

    def _search(self, block: Block, records: Int64s) -> tuple[_Texts, _Texts, dict[int, str], int]:
        """The posts in these records, the ids that they withdraw, their faults, and how many of them are blank."""
        posts, ids, broken, blank = _Texts(), _Texts(), {}, 0
        for at in records.tolist():
            if not (record := block.record(at)).strip(_BETWEEN_RECORDS):
                blank += 1
                continue
            try:
                found, gone = self._posts_in(record, load(record), for_notices=True)
                ids += [(at, id_) for id_ in gone]
                posts += [(at, as_json(post)) for post in self._alone(found)]
            except (ValueError, RecursionError) as error:
                broken[at] = _fault(record, error)
        return posts, ids, broken, blank

    def _posts_in(self, data: bytes, record: Record, for_notices: bool = False) -> tuple[list[Found], list[str]]:
        """The posts that DuckDB finds in a record, unless a search finds more, and the ids that it withdraws."""
        page = [record] if self._page == () else None if self._page is None else value_at(record, self._page)
        texts = [self._keys.get(path) or path for path in self._texts]
        context = {"includes": record["includes"]} if "includes" in record else {}
        found = [
            Found(entry, (), context)
            for entry in (page if isinstance(page, list) else ())
            if any(value_at(entry, keys) is not None for keys in texts)
        ]
        has_more = not found or (bool(self._counted) and data.count(self._counted) > len(found))
        more, gone = self._likeness.search(record) if has_more or for_notices else ([], [])
        if has_more and len(more) > len(found):
            found = [Found(nested(post, self._wrapper), ("",), context) for post, _, context in more]
        return found, gone

    def _alone(self, found: list[Found]) -> list[Record]:
        """Each post with what its record holds for it."""
        if not any(one.context for one in found):
            return [one.post for one in found]
        inner = [one._replace(post=value_at(one.post, self._wrapper) or {}) for one in found]
        return [nested(post, self._wrapper) for post in standing_alone(inner)]

    def _select(
        self, records: Column, page: Keys | None, paths: Sequence[str]
    ) -> tuple[dict[str, Column], Int64s, Bools]:
        """The fields of each possible post, its record, and which records DuckDB did not read.

        It refuses half a surrogate pair and a raw control character, both of which Python reads.
        """
        if page is None:
            return dict.fromkeys(paths, pa.nulls(0)), np.empty(0, np.int64), np.ones(len(records), bool)
        asked, records = paths, whole(records)
        if records.nbytes < _SAMPLE_BYTES:  # each field has a fixed cost, which would outweigh a few records
            data = records.buffers()[2].to_pybytes()
            asked = [path for path in paths if path in self._keys or all(k.encode() in data for k in path.split("."))]
        wrapper = "".join(f"{key}." for key in self._wrapper)
        joins = [
            (path, wrapper + key, home, path.removeprefix(f"{wrapper}{name}."))
            for name, key, home in _INCLUDES
            for path in asked
            if path.startswith(f"{wrapper}{name}.") and (*page, *self._wrapper) == ("data",)
        ]
        parsed = _transform(records, self._structure(page, asked or paths, joins))
        posts, owners = _entries(parsed, ".".join(page)) if page else (parsed, np.arange(len(parsed)))
        heads = {head: retweeted_entry(field(posts, head)) for head in set(map(uncrossed, asked)).difference(asked)}
        fields = dict.fromkeys(paths, pa.nulls(len(posts))) | {
            path: _plain(field(heads[head], path[len(head) + 1 :]) if head in heads else field(posts, path))
            for path, head in zip(asked, map(uncrossed, asked), strict=True)
        }
        places = {}
        for path, key, home, rest in joins:
            included, holders = _entries(parsed, home)
            if len(included):
                if key not in places:
                    known = whole(joined([integers(holders), " ", field(included, "id")]))
                    places[key] = pc.index_in(
                        joined([integers(owners), " ", field(posts, key)]), known, skip_nulls=True
                    )
                fields[path] = pc.coalesce(as_text(fields[path]), as_text(field(included, rest).take(places[key])))
        return fields, owners, ~matches(parsed, "")

    def _structure(self, page: Keys, paths: Sequence[str], joins: list[tuple[str, str, str, str]]) -> dict[str, Any]:
        lists = [page, *(tuple(home.split(".")) for _, _, home in _INCLUDES)]
        structure: dict[str, Any] = {}
        # A field such as `user` is asked for as a value if the sample has it as one, and otherwise as an object.
        parents = {keys[:-1] for keys in self._keys.values()}
        plain = tuple(f"{path}." for path in paths if path in self._keys and self._keys[path] not in parents)
        typed = [f"{uncrossed(path)}.type" for path in paths if uncrossed(path) != path]
        for path in (*paths, *typed, *(key for _, key, _, _ in joins)):
            if path in self._keys or not path.startswith(plain):
                _add_path(structure, (*page, *self._keys.get(path, path.split("."))), lists)
        for _, _, home, rest in joins:
            for path in ("id", rest):
                _add_path(structure, f"{home}.{path}".split("."), lists)
        return structure

    def posts_of(self, record: bytes, places: list[int]) -> list[Record]:
        """Some of a record's posts, each with what the record includes for it."""
        found = self._posts_in(record, load(record))[0]
        return self._alone([found[place] for place in places])

    def trimmed(self, record: bytes, places: list[int]) -> list[bytes]:
        """A record on one line. A page keeps only these posts, and posts from any other place each get a line."""
        if self._page == () and self._are_lines:
            return [_on_one_line(record)]
        found = self._posts_in(record, page := load(record))[0]
        chosen = [found[place] for place in places]
        if chosen[0].place:
            return [json.dumps(post).encode() for post in self._alone(chosen)]
        if not self._page:
            is_printed = record.lstrip().startswith((b"{'", b"{u'"))
            return [json.dumps(page, default=str).encode() if is_printed else _on_one_line(record)]
        posts = value_at(page, self._page)
        posts[:] = [one.post for one in chosen]
        if isinstance(page.get("includes"), dict):
            trim_includes(page, posts)
        if isinstance(page.get("meta"), dict) and "result_count" in page["meta"]:
            page["meta"]["result_count"] = len(posts)
        return [json.dumps(page, default=str).encode()]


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
        return Block(bytes(blanked), ends, data.count(b"\n", 0, ends[-1:].sum()))
