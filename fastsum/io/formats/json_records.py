"""JSON: lines, arrays and indented documents, whose records are posts, pages of posts, or notices."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import Column, numbers, strings, whole
from fastsum.io.fields.contents import SAMPLE_ROWS
from fastsum.io.fields.layouts import POST_NAMES
from fastsum.io.fields.marks import Mark
from fastsum.io.fields.omissions import Screen
from fastsum.io.fields.withdrawals import NOTICE_WORDS
from fastsum.io.formats.blocks import CUT_OFF, NOT_UTF8, Format, Parsed, RecordBlock, decoding_fault, with_rest
from fastsum.io.formats.json_places import PostFields, Taken
from fastsum.io.formats.json_posts import (
    ROWS,
    Found,
    Keys,
    PostShape,
    Record,
    field_keys,
    first_values,
    nested,
    standing_alone,
    trim_includes,
    value_at,
)
from fastsum.io.formats.json_shape import find_post_shape
from fastsum.io.notices import NOT_POSTS, NOTICES
from fastsum.io.values import as_json, as_text, is_present, matches

SCRIPT_START = re.compile(rb"\s*(?:window|Grailbird)\.[\w.]+\s*=\s*")
MAX_RECORDS_BEFORE_POSTS = 10_000
"""How many records may come before the first post."""

_SAMPLE_BYTES, _DELETED = 1 << 17, "delete.status.id_str"
_MARKS = np.isin(np.arange(256), list(b'"{}'))
_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*+"?)|,(?=\s*[}\]])')  # DuckDB allows one
_BETWEEN_RECORDS = b"[],; \t\r\n\0"
_Texts = list[tuple[int, str]]  # each with the number of its record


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
                if not re.search(r",\s*[}\]]", text):
                    raise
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


def _on_one_line(record: bytes) -> bytes:
    record = record.strip(_BETWEEN_RECORDS)
    return re.sub(rb"[\r\n]\s*", b"", record) if b"\n" in record or b"\r" in record else record


def _is_printed(record: bytes) -> bool:
    return record.lstrip().startswith((b"{'", b"{u'"))


def _one_after_another(
    first: dict[str, Column], first_length: int, second: dict[str, Column], second_length: int
) -> dict[str, Column]:
    """The fields of two runs of posts. Those that a run lacks are null there."""
    return {
        name: pa.concat_arrays(
            [
                whole(as_text(first.get(name, pa.nulls(first_length)))),
                whole(as_text(second.get(name, pa.nulls(second_length)))),
            ]
        )
        for name in first | second
    }


class JsonLines(Format):
    """DuckDB takes the posts from the place where the first records have them. Python searches any other record."""

    kind = "JSON Lines"
    chunk_growth = 2  # a query has a fixed cost, that of parsing a few megabytes
    sampled = True

    def __init__(self, text: str | None, guess_from: int = 2) -> None:
        self.names, self._text, self._guess_from = [], text, guess_from
        self._fields = PostFields({})
        self._shape = PostShape([], frozenset(), True)
        self._page: Keys | None = ()  # the way to a record's list of posts: () for one post, and None if it varies
        self._first: list[Record] = []
        self._are_lines = True  # whether each record so far is one post, in JSON
        self._counted = b""  # a key that the first records have once for each post

    def learn(self, block: RecordBlock) -> bool:
        for guess_from in (None, self._guess_from)[: 1 if self._text else 2]:
            for sample in self._samples(block):
                if shape := find_post_shape(sample, self._text, guess_from):
                    with suppress(RecursionError):
                        self._learn_places(shape, sample)
                    if self._shape.texts:
                        return True
                self.names = list(dict.fromkeys([*self.names, *(field_keys(sample) or chain(*sample))]))[:1000]
        return False

    def _samples(self, block: RecordBlock) -> Iterator[list[Record]]:
        at = 0
        while at < min(len(block.ends), MAX_RECORDS_BEFORE_POSTS):
            sample, stop, first = [], block.start(at) + _SAMPLE_BYTES, at
            while at < len(block.ends) and at - first < SAMPLE_ROWS and block.start(at) < stop:
                with suppress(ValueError):
                    sample.append(load(block.record(at)))
                at += 1
            yield sample

    def _learn_places(self, shape: PostShape, sample: list[Record]) -> None:
        found = [(record, one) for record in sample for one in shape.search(record, 10 * SAMPLE_ROWS)[0]]
        places = {tuple(key if isinstance(key, str) else "[]" for key in one.place) for _, one in found}
        if not found:
            return
        place = places.pop()
        is_plain = not places and place.count("[]") < 2 and not {"", ROWS} & {*place}
        is_v2 = place in (("data",), ("data", "[]"))
        wrapper: Keys = ()
        if not is_plain or any(one.context.keys() - ({"includes"} if is_v2 else set()) for _, one in found):
            self._page, self._first = None, standing_alone([one for _, one in found])
        else:
            cut = place.index("[]") if "[]" in place else -1
            self._page = place[: max(cut, 0)]
            wrapper = place[cut + 1 :]
            self._first = [value_at(record, one.place[: cut + 1]) for record, one in found]
            if not shape.is_known or (self._page and not is_v2):  # the other sources have no second place
                spelled = as_json(list({id(record): record for record, _ in found}.values()))
                keys = (json.dumps(key) for key in (shape.texts[0][-1], *found[0][1].post))
                self._counted = next((key for key in keys if spelled.count(key) == len(found)), "").encode()
        self._shape = shape
        self._fields = PostFields(field_keys(self._first), wrapper)
        self.names = list(self._fields.known)

    def sample(self, block: RecordBlock, paths: list[str]) -> dict[str, list[str]]:
        return {path: first_values(self._first, self._fields.known[path]) for path in paths}

    def expect(self, texts: list[str], screen: Screen) -> None:
        """Take the fields of which a post has one, and what tells the marks. The sample has done its job."""
        self._fields = replace(self._fields, texts=texts, screen=screen)
        self._first = []

    @property
    def _only(self) -> dict[str, str]:
        return self._fields.screen.only if self._fields.screen else {}

    def parse(self, block: RecordBlock, paths: Sequence[str]) -> Parsed:
        paths = [*paths, *self._only]
        if "id_str" in self._fields.known and self._page == ():
            paths.append(_DELETED)
        if self._page is None:
            taken = Taken({}, np.empty(0, np.int64), np.ones(len(block.ends), bool))
        else:
            taken = self._fields.take(block.records, self._page, paths)
        fields = dict.fromkeys(paths, pa.nulls(0)) | taken.fields
        owners = taken.owners
        is_post = np.zeros(len(owners), bool)
        for path in self._fields.texts:
            is_post |= is_present(fields[path])
        deleted = fields.get(_DELETED, strings([]))
        deletions = np.flatnonzero(is_present(deleted))
        unread = taken.unread | self._has_more(block, owners[is_post])
        unread |= self._has_other(block, fields, owners, is_post, deletions)
        rows = np.flatnonzero(is_post & ~unread[owners])

        posts, ids, broken, blank = self._search(block, np.flatnonzero(unread))
        if posts:
            found = self._fields.take(whole(strings([post for _, post in posts])), (), paths).fields
            fields = _one_after_another(fields, len(owners), found, len(posts))
            rows = np.append(rows, len(owners) + np.arange(len(posts)))
            owners = np.append(owners, [at for at, _ in posts])
            rows = rows[np.argsort(owners[rows], kind="stable")]
        if posts or len(rows) < len(is_post):
            fields = {path: column.take(rows) for path, column in fields.items()}
        owners = owners[rows]

        withdrawn = None
        if ids or len(deletions):
            gone = pa.chunked_array([whole(as_text(deleted.drop_null())), strings([id_ for _, id_ in ids])])
            positions = np.searchsorted(owners, np.append(deletions, [at for at, _ in ids]), "right")
            withdrawn = pa.table([gone, positions, pa.nulls(len(gone))], schema=NOTICES)
        others = len(block.ends) - np.count_nonzero(np.diff(owners, prepend=-1)) - len(broken) - blank
        return Parsed(fields, owners, broken, int(others), withdrawn, [name for name in fields if name not in paths])

    def _has_other(
        self, block: RecordBlock, fields: dict[str, Column], owners: Int64s, is_post: Bools, deletions: Int64s
    ) -> Bools:
        """Which records have no post where one was expected, and may hold a post or a notice elsewhere.

        Likes and X's `deletions` outnumber the posts of a stream, so Python is spared those.
        """
        is_other = np.ones(len(block.ends), bool)
        is_other[owners] = False
        is_other[owners[~is_post]] = True
        is_other[deletions] = False
        if self._page == ():
            for path, pattern in self._only.items():
                is_other[owners[Mark(NOT_POSTS, unless=pattern).flags(fields[path])]] = False
        words = {NOTICE_WORDS}
        if not self._page:
            words |= POST_NAMES | {re.escape(self._fields.keys_of(path)[-1]) for path in self._fields.texts}
        others = block.records.take(np.flatnonzero(is_other))
        is_other[is_other] = matches(others, f"({'|'.join(words)})[\"']") | ~matches(others, r"^\s*\{")
        return is_other

    def _has_more(self, block: RecordBlock, owners: Int64s) -> Bools:
        """Which records may hold more posts than DuckDB took: an empty page, or one with a post's key to spare."""
        from fastsum.io.formats.byte_search import places_of

        taken = np.bincount(owners, minlength=len(block.ends))
        more: Bools = (taken == 0) & bool(self._page)
        if self._counted and len(objects := places_of(b"{", block.data)) > len(owners):
            rows = np.flatnonzero(np.diff(np.searchsorted(objects, block.ends), prepend=0) > taken)
            keys = pc.count_substring_regex(block.records.take(rows), re.escape(self._counted))
            more[rows] |= numbers(keys) > taken[rows]
        return more

    def _search(self, block: RecordBlock, records: Int64s) -> tuple[_Texts, _Texts, dict[int, str], int]:
        """The posts in these records, the ids that they withdraw, their faults, and how many of them are blank."""
        posts, ids, broken, blank = _Texts(), _Texts(), {}, 0
        for at in records.tolist():
            if not (record := block.record(at)).strip(_BETWEEN_RECORDS):
                blank += 1
                continue
            try:
                found, gone = self._posts_in(record, load(record), for_notices=True)
                if found and (found[0].place or _is_printed(record)):
                    self._are_lines = False
                ids += [(at, id_) for id_ in gone]
                posts += [(at, as_json(post)) for post in self._alone(found)]
            except (ValueError, RecursionError) as error:
                broken[at] = _fault(record, error)
        return posts, ids, broken, blank

    def _posts_in(self, data: bytes, record: Record, for_notices: bool = False) -> tuple[list[Found], list[str]]:
        """The posts that DuckDB finds in a record, unless a search finds more, and the ids that it withdraws."""
        page = [record] if self._page == () else None if self._page is None else value_at(record, self._page)
        texts = list(map(self._fields.keys_of, self._fields.texts))
        context = {"includes": record["includes"]} if "includes" in record else {}
        found = [
            Found(entry, (), context)
            for entry in (page if isinstance(page, list) else ())
            if any(value_at(entry, keys) is not None for keys in texts)
        ]
        has_more = not found or (bool(self._counted) and data.count(self._counted) > len(found))
        more, gone = self._shape.search(record) if has_more or for_notices else ([], [])
        if has_more and len(more) > len(found):
            found = [Found(nested(post, self._fields.wrapper), ("",), context) for post, _, context in more]
        elif any(one.context.get("private") for one in more):
            found = [one._replace(context=context | {"private": True}) for one in found]
        return found, gone

    def _alone(self, found: list[Found]) -> list[Record]:
        """Each post with what its record holds for it."""
        if not any(one.context for one in found):
            return [one.post for one in found]
        inner = [one._replace(post=value_at(one.post, self._fields.wrapper) or {}) for one in found]
        return [nested(post, self._fields.wrapper) for post in standing_alone(inner)]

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
            return [json.dumps(page, default=str).encode() if _is_printed(record) else _on_one_line(record)]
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
    chunk_growth = 1

    def __init__(self, text: str | None, head: bytes) -> None:
        super().__init__(text)
        self.preamble = script[0] if (script := SCRIPT_START.match(head)) else b""
        self.is_array = head[len(self.preamble) :].lstrip().startswith(b"[")

    def cut(self, data: bytes | memoryview, final: bool) -> RecordBlock:
        data = bytes(data)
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
        return RecordBlock(bytes(blanked), ends, data.count(b"\n", 0, ends[-1:].sum()))
