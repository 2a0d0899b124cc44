"""JSON: lines, arrays and indented documents, whose records are posts, pages of posts, or notices."""

import ast
import codecs
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum.io.columns import Column, concatenated, numbers, strings, whole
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

PRINTED_STARTS = (b"{'", b"{u'")
"""How a dict starts that Python has printed."""

_SAMPLE_BYTES = 1 << 17
_MAX_NAMES = 1000  # that are kept for the message about a file without text
_DELETED_ID = "delete.status.id_str"
_ENTRY = "[]"
_V2_PLACES = (("data",), ("data", _ENTRY))
_IS_QUOTE_OR_BRACE = np.isin(np.arange(256), list(b'"{}'))
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*+"?)|,(?=\s*[}\]])')
_BETWEEN_RECORDS = b"[],; \t\r\n\0"


class _Searched(NamedTuple):
    """What Python has found in some records of a block, each thing with the number of its record."""

    posts: list[tuple[int, str]]  # in JSON
    withdrawn: list[tuple[int, str]]
    broken: dict[int, str]
    blank: list[int]


def _load_printed(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError):
        raise ValueError("Python printed it, with more than plain values") from None


def _load_json(text: str) -> Any:
    """DuckDB allows a comma before a closing bracket, and a record must read the same on either way."""
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError:
        if not re.search(r",\s*[}\]]", text):
            raise
    return json.loads(_STRING_OR_TRAILING_COMMA.sub(r"\1", text), strict=False)


def load(record: bytes) -> Record:
    """A record as Python's more lenient parser reads it, or as Python printed it. Raises ValueError otherwise."""
    record = record.strip(_BETWEEN_RECORDS).removeprefix(codecs.BOM_UTF8)
    try:
        value = _load_printed(record.decode()) if _is_printed(record) else _load_json(record.decode())
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("not an object")
    return value


def _fault(record: bytes, error: Exception) -> str:
    """Why a record could not be loaded, in words for a message."""
    if decoding_fault(record) == NOT_UTF8 and record.rstrip().endswith(b"}") and record.count(b'"') % 2 == 0:
        return NOT_UTF8
    if not record.rstrip().endswith(b"}") and record.lstrip().startswith(b"{"):
        return CUT_OFF
    return f"it is not a JSON object ({getattr(error, 'msg', error)})"


def _on_one_line(record: bytes) -> bytes:
    record = record.strip(_BETWEEN_RECORDS)
    return re.sub(rb"[\r\n]\s*", b"", record) if b"\n" in record or b"\r" in record else record


def _is_printed(record: bytes) -> bool:
    return record.lstrip().startswith(PRINTED_STARTS)


def _samples(block: RecordBlock) -> Iterator[list[Record]]:
    """A block's first records, a few at a time."""
    start = 0
    while start < min(len(block), MAX_RECORDS_BEFORE_POSTS):
        within_bytes = int(np.searchsorted(block.ends, block.start(start) + _SAMPLE_BYTES)) + 1
        stop = min(len(block), start + SAMPLE_ROWS, within_bytes)
        sample = []
        for at in range(start, stop):
            with suppress(ValueError):
                sample.append(load(block.record(at)))
        yield sample
        start = stop


def _only_place(found: Sequence[Found]) -> Keys | None:
    """The one place of all these posts, with `_ENTRY` for a list's entries, or None if DuckDB cannot take them."""
    places = {tuple(key if isinstance(key, str) else _ENTRY for key in one.place) for one in found}
    place = places.pop()
    if places or place.count(_ENTRY) > 1 or "" in place or ROWS in place:
        return None
    joined_by_duckdb = {"includes"} if place in _V2_PLACES else set()
    return None if any(one.context.keys() - joined_by_duckdb for one in found) else place


def _counting_key(shape: PostShape, found: Sequence[Found], records: Sequence[Record]) -> bytes:
    """A key, in JSON, that these records have just once for each of their posts, or nothing."""
    spelled = as_json(list(records))
    keys = map(json.dumps, (shape.texts[0][-1], *found[0].post))
    return next((key for key in keys if spelled.count(key) == len(found)), "").encode()


def _joined_runs(runs: Sequence[Taken]) -> dict[str, Column]:
    """The fields of several runs of posts, one after the other. Those that a run lacks are null there."""
    fields = {}
    for name in dict.fromkeys(name for run in runs for name in run.fields):
        pieces = [as_text(run.fields.get(name, pa.nulls(len(run.owners)))) for run in runs]
        fields[name] = whole(concatenated(pieces))
    return fields


def _notices(deleted: Column, searched: _Searched, owners: Int64s) -> pa.Table | None:
    """A block's `NOTICES`: the ids in `deleted`, by record, and those searched. `owners` has each post's record."""
    records = np.append(np.flatnonzero(is_present(deleted)), [at for at, _ in searched.withdrawn])
    if not len(records):
        return None
    ids = concatenated([as_text(deleted.drop_null()), strings([id_ for _, id_ in searched.withdrawn])])
    positions = np.searchsorted(owners, records, "right")
    return pa.table([ids, positions, pa.nulls(len(ids))], schema=NOTICES)


class JsonLines(Format):
    """DuckDB takes the posts from the place where the first records have them. Python searches any other record.

    Args:
        text: The field of the text, if the user has named it.
        min_to_guess: How many objects must have prose under an unusual name for that to be taken as the text.
    """

    kind = "JSON Lines"
    chunk_growth = 2  # a query has a fixed cost, that of parsing a few megabytes
    sampled = True

    def __init__(self, text: str | None, min_to_guess: int = 2) -> None:
        self.names = []
        self._text = text
        self._min_to_guess = min_to_guess
        self._fields = PostFields({})
        self._shape = PostShape(texts=[], keys=frozenset(), is_known=True)
        self._page: Keys | None = ()  # the way to a record's list of posts: () for one post, and None if it varies
        self._first_posts: list[Record] = []
        self._are_lines_posts = True  # whether each record so far is one post, in JSON
        self._counting_key = b""

    def learn(self, block: RecordBlock) -> bool:
        """Look for posts by the names of their fields, and then, unless the user has named the text, by their prose."""
        for min_to_guess in [None] if self._text else [None, self._min_to_guess]:
            for sample in _samples(block):
                shape = find_post_shape(sample, self._text, min_to_guess)
                with suppress(RecursionError):
                    if shape and self._learn_places(shape, sample):
                        return True
                names = field_keys(sample) or chain.from_iterable(sample)
                self.names = list(dict.fromkeys([*self.names, *names]))[:_MAX_NAMES]
        return False

    def _learn_places(self, shape: PostShape, sample: list[Record]) -> bool:
        """Note where the sample has its posts of this shape, and say whether it has any."""
        records = []  # of each post
        found = []
        for record in sample:
            posts, _ = shape.search(record, max_entries=10 * SAMPLE_ROWS)
            records += [record] * len(posts)
            found += posts
        if not found:
            return False
        place = _only_place(found)
        wrapper: Keys = ()
        if place is None:
            self._page = None
            self._first_posts = standing_alone(found)
        else:
            entry_depth = place.index(_ENTRY) + 1 if _ENTRY in place else 0
            self._page = place[:entry_depth][:-1]
            wrapper = place[entry_depth:]
            self._first_posts = list(map(value_at, records, (one.place[:entry_depth] for one in found)))
            if not shape.is_known or (self._page and place not in _V2_PLACES):  # the others have no second place
                distinct_records = {id(record): record for record in records}
                self._counting_key = _counting_key(shape, found, list(distinct_records.values()))
        self._shape = shape
        self._fields = PostFields(field_keys(self._first_posts), wrapper)
        self.names = list(self._fields.known)
        return True

    def sample(self, block: RecordBlock, paths: list[str]) -> dict[str, list[str]]:
        return {path: first_values(self._first_posts, self._fields.known[path]) for path in paths}

    def expect(self, texts: list[str], screen: Screen) -> None:
        """Take the fields of which a post has one, and what tells the marks. The sample has done its job."""
        self._fields = replace(self._fields, texts=texts, screen=screen)
        self._first_posts = []

    @property
    def _only(self) -> dict[str, str]:
        return self._fields.screen.only if self._fields.screen else {}

    def parse(self, block: RecordBlock, paths: Sequence[str]) -> Parsed:
        paths = [*paths, *self._only]
        if "id_str" in self._fields.known and self._page == ():
            paths.append(_DELETED_ID)
        if self._page is None:
            taken = Taken(dict.fromkeys(paths, pa.nulls(0)), np.empty(0, np.int64), unread=np.ones(len(block), bool))
        else:
            taken = self._fields.take(block.records, self._page, paths)
        is_post = np.zeros(len(taken.owners), bool)
        for path in self._fields.texts:
            is_post |= is_present(taken.fields[path])
        deleted = taken.fields.get(_DELETED_ID, strings([]))
        is_for_python = taken.unread | self._may_have_more(block, taken.owners[is_post])
        is_for_python |= self._may_have_other(block, taken, is_post, deletions=np.flatnonzero(is_present(deleted)))
        searched = self._search(block, np.flatnonzero(is_for_python))

        fields = taken.fields
        owners = taken.owners
        rows = np.flatnonzero(is_post & ~is_for_python[owners])
        if searched.posts:  # they are spelled anew, so that their fields are taken just as the others' are
            retaken = self._fields.take(whole(strings([post for _, post in searched.posts])), (), paths)
            fields = _joined_runs([taken, retaken])
            rows = np.append(rows, len(owners) + np.arange(len(searched.posts)))
            owners = np.append(owners, [at for at, _ in searched.posts])
            rows = rows[np.argsort(owners[rows], kind="stable")]
        if searched.posts or len(rows) < len(owners):
            fields = {path: column.take(rows) for path, column in fields.items()}
        owners = owners[rows]

        records_with_posts = int(np.count_nonzero(np.diff(owners, prepend=-1)))
        return Parsed(
            fields,
            records=owners,
            broken=searched.broken,
            others=len(block) - records_with_posts - len(searched.broken) - len(searched.blank),
            withdrawn=_notices(deleted, searched, owners),
            late_marks=[name for name in fields if name not in paths],
        )

    def _may_have_other(self, block: RecordBlock, taken: Taken, is_post: Bools, deletions: Int64s) -> Bools:
        """Which records have no post where one was expected, and may hold a post or a notice elsewhere.

        Likes and X's `deletions` outnumber the posts of a stream, so Python is spared those.
        """
        is_other = np.ones(len(block), bool)
        is_other[taken.owners] = False
        is_other[taken.owners[~is_post]] = True
        is_other[deletions] = False
        if self._page == ():
            for path, pattern in self._only.items():
                is_other_kind = Mark(NOT_POSTS, unless=pattern).flags(taken.fields[path])
                is_other[taken.owners[is_other_kind]] = False
        if not is_other.any():
            return is_other
        words = {NOTICE_WORDS}
        if not self._page:
            words |= POST_NAMES | {re.escape(self._fields.keys_of(path)[-1]) for path in self._fields.texts}
        others = block.records.take(np.flatnonzero(is_other))
        is_other[is_other] = matches(others, f"({'|'.join(words)})[\"']") | ~matches(others, r"^\s*\{")
        return is_other

    def _may_have_more(self, block: RecordBlock, owners: Int64s) -> Bools:
        """Which records may hold more posts than DuckDB took: an empty page, or one with a post's key to spare."""
        from fastsum.io.formats.byte_search import places_of

        posts_taken = np.bincount(owners, minlength=len(block))
        has_more: Bools = (posts_taken == 0) & bool(self._page)
        if not self._counting_key:
            return has_more
        braces = np.diff(np.searchsorted(places_of(b"{", block.data), block.ends), prepend=0)
        rows = np.flatnonzero(braces > posts_taken)
        if len(rows):
            keys = pc.count_substring_regex(block.records.take(rows), re.escape(self._counting_key))
            has_more[rows] |= numbers(keys) > posts_taken[rows]
        return has_more

    def _search(self, block: RecordBlock, records: Int64s) -> _Searched:
        searched = _Searched(posts=[], withdrawn=[], broken={}, blank=[])
        for at in records.tolist():
            record = block.record(at)
            if not record.strip(_BETWEEN_RECORDS):
                searched.blank.append(at)
                continue
            try:
                found, withdrawn = self._posts_in(record, load(record), with_notices=True)
                if found and (found[0].place or _is_printed(record)):
                    self._are_lines_posts = False
                searched.withdrawn.extend((at, id_) for id_ in withdrawn)
                searched.posts.extend([(at, as_json(post)) for post in self._standing_alone(found)])
            except (ValueError, RecursionError) as error:
                searched.broken[at] = _fault(record, error)
        return searched

    def _entries(self, record: Record) -> list[Any]:
        """What a record has in the place where DuckDB looks for posts."""
        if self._page == ():
            return [record]
        entries = None if self._page is None else value_at(record, self._page)
        return entries if isinstance(entries, list) else []

    def _posts_in(self, data: bytes, record: Record, *, with_notices: bool = False) -> tuple[list[Found], list[str]]:
        """The posts that DuckDB finds in a record, unless a search finds more, and the ids that it withdraws."""
        texts = list(map(self._fields.keys_of, self._fields.texts))
        context = {"includes": record["includes"]} if "includes" in record else {}
        posts = [entry for entry in self._entries(record) if any(value_at(entry, keys) is not None for keys in texts)]
        may_have_more = not posts or (bool(self._counting_key) and data.count(self._counting_key) > len(posts))
        searched, withdrawn = self._shape.search(record) if may_have_more or with_notices else ([], [])
        if may_have_more and len(searched) > len(posts):
            return [Found(nested(one.post, self._fields.wrapper), ("",), one.context) for one in searched], withdrawn
        if any(one.context.get("private") for one in searched):
            context |= {"private": True}
        return [Found(post, (), context) for post in posts], withdrawn

    def _standing_alone(self, found: list[Found]) -> list[Record]:
        """Each post with what its record holds for it."""
        if not any(one.context for one in found):
            return [one.post for one in found]
        unwrapped = [one._replace(post=value_at(one.post, self._fields.wrapper) or {}) for one in found]
        return [nested(post, self._fields.wrapper) for post in standing_alone(unwrapped)]

    def posts_of(self, record: bytes, places: list[int]) -> list[Record]:
        """Some of a record's posts, each with what the record includes for it."""
        found, _ = self._posts_in(record, load(record))
        return self._standing_alone([found[place] for place in places])

    def trimmed(self, record: bytes, places: list[int]) -> list[bytes]:
        """A record on one line. A page keeps only these posts, and posts from any other place each get a line."""
        if self._page == () and self._are_lines_posts:
            return [_on_one_line(record)]
        page = load(record)
        found, _ = self._posts_in(record, page)
        chosen = [found[place] for place in places]
        if chosen[0].place:
            return [json.dumps(post).encode() for post in self._standing_alone(chosen)]
        if not self._page:
            return [json.dumps(page, default=str).encode() if _is_printed(record) else _on_one_line(record)]
        posts = value_at(page, self._page)
        posts[:] = [one.post for one in chosen]
        if isinstance(page.get("includes"), dict):
            trim_includes(page, posts)
        if isinstance(page.get("meta"), dict) and "result_count" in page["meta"]:
            page["meta"]["result_count"] = len(posts)
        return [json.dumps(page, default=str).encode()]


def _ends_of_objects(data: bytes) -> Int64s:
    """Where the outermost objects end: after each closing brace outside strings that leaves no object open."""
    unescaped = np.frombuffer(data.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    places = np.flatnonzero(_IS_QUOTE_OR_BRACE[unescaped])
    is_quote = unescaped[places] == ord('"')
    is_in_string = np.logical_xor.accumulate(is_quote)
    braces = places[~(is_quote | is_in_string)]
    is_closing = unescaped[braces] == ord("}")
    depths = np.cumsum(np.where(is_closing, -1, 1))
    ends: Int64s = braces[is_closing & (depths <= 0)] + 1
    return ends


class JsonDocument(JsonLines):
    """The outermost objects are the records, whatever array or script holds them, so no file is parsed whole."""

    kind = "JSON"
    chunk_growth = 1

    def __init__(self, text: str | None, head: bytes) -> None:
        super().__init__(text)
        script = SCRIPT_START.match(head)
        self.preamble = script[0] if script else b""
        self.is_array = head[len(self.preamble) :].lstrip().startswith(b"[")

    def cut(self, data: bytes | memoryview, *, final: bool) -> RecordBlock:
        """The brackets and commas between the records become spaces, so that each record is JSON by itself."""
        data = bytes(data)
        ends = _ends_of_objects(data)
        if final:
            ends = with_rest(ends, data)
        blanked = bytearray(data)
        junk_ends = []
        for start, end in pairwise([0, *ends.tolist()]):
            while start < end and data[start] in _BETWEEN_RECORDS:
                if data[start] != ord("\n"):
                    blanked[start] = ord(" ")
                start += 1
            opening = data.find(b"{", start, end)
            if opening > start:  # whatever else stands before an object is a broken record of its own
                junk_ends.append(opening)
        ends = np.union1d(ends, np.array(junk_ends, np.int64))
        return RecordBlock(bytes(blanked), ends, lines=data.count(b"\n", 0, ends.max(initial=0)))
