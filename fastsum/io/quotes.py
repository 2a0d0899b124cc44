"""Take the private and deleted posts out of the records that quote them, in whatever format those are written."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum._util.parallel import map_ranges
from fastsum.io.columns import Column, concatenated, field, is_list, is_text, list_owners, numbers, strings, whole
from fastsum.io.fields.layouts import LAYOUTS, POST_NAMES, USUAL, plain_name
from fastsum.io.fields.marks import MARK_HINT, is_marked
from fastsum.io.fields.roles import CITED
from fastsum.io.formats.json_posts import Record, cited_posts, leaves
from fastsum.io.formats.json_records import load
from fastsum.io.notices import ACCOUNT
from fastsum.io.values import as_json, as_text, is_present, joined, matches

_ID = re.compile(r"(?i)((status|tweet|post|rest)_?)?id(_str)?|uri")
_AUTHOR_IDS = {path for layout in (*LAYOUTS, USUAL) for path in layout.cell("account")}
_BEFORE_ID = r"""(?:[iI][dD](?:_str)?|uri)\\*["']+\s*:[\s\\"']*"""
_SPELLED_ID = r"""^(?P<id>[^\s"',}]*)"""
_BYTES_PER_TASK = 1 << 21
_NO_POST = re.compile(r"(?i)(user|author|account|owner|editor|credit|mention|place|edited_?by)(s|_results)?\W?$")
_HEAD = re.compile(r"[^.]+\.|quoted_")  # a flat table spells an object as `quoted_status.text` or `quoted_text`
_PACKED = r"""^\[?\{\s*u?["']"""  # an object in a string, as JSON or as Python prints it


def _nullable(column: pa.Field) -> pa.Field:
    kind = column.type
    if pa.types.is_struct(kind):
        kind = pa.struct(map(_nullable, kind))
    elif is_list(kind):
        kind = (pa.list_ if pa.types.is_list(kind) else pa.large_list)(_nullable(kind.value_field))
    return column.with_type(kind).with_nullable(True)


def _unpacked(text: str) -> Any:
    """The object in a string, as JSON or as Python prints it, or None if it holds none."""
    if re.match(_PACKED, text):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                return parse(text)
    return None


class Withheld:
    """The posts that notices with these ids name, and those marked as deleted or, unless `private`, as not public.

    `record` is the rule. The other methods only spare it the records that cannot quote such a post.
    """

    def __init__(self, ids: Iterable[str], *, private: bool) -> None:
        self._ids: set[str] = set()
        self._accounts: set[str] = set()
        for name in ids:
            bare = name.removeprefix(ACCOUNT)
            spellings = (bare, f"x{bare}", f"{bare}.0")  # as rtweet has it, and after a float
            (self._accounts if name.startswith(ACCOUNT) else self._ids).update(spellings)
        self._private = private
        self.count = 0
        """How many records were changed."""

    def record(self, record: Record) -> Record:
        """A record in which such a post is only its id."""
        kept = self._stripped_object(record, is_cited=False)
        self.count += kept != record
        return kept

    def _stripped(self, value: Any, *, is_cited: bool) -> Any:
        """Any value without the withheld posts. If it `is_cited`, it may be one itself."""
        if isinstance(value, dict):
            return self._stripped_object(value, is_cited=is_cited)
        if isinstance(value, list):
            return [self._stripped(child, is_cited=is_cited) for child in value]
        unpacked = _unpacked(value) if isinstance(value, str) else None
        if unpacked is None:
            return value
        kept = self._stripped(unpacked, is_cited=is_cited)
        return value if kept == unpacked else as_json(kept)

    def _stripped_object(self, record: Record, *, is_cited: bool) -> Record:
        if is_cited and self._is_withheld(record):
            return {key: child for key, child in record.items() if key == "type" or _ID.fullmatch(str(key))}
        if "includes" in record:  # only the list of users says that an included post is private
            self._ids.update(id_ for id_, post in cited_posts(record["includes"]).items() if self._is_withheld(post))
        kept = {}
        flattened: dict[str, Record] = {}  # the objects that are spelled as several keys with one head
        for key, child in record.items():
            head = None if isinstance(child, dict) else _HEAD.match(str(key))
            if head:
                flattened.setdefault(head[0], {})[str(key)[head.end() :]] = child
            else:
                kept[key] = self._child(str(key), child, is_cited=is_cited)
        for name, fields in flattened.items():
            kept |= {name + key: child for key, child in self._child(name, fields, is_cited=is_cited).items()}
        return {key: kept[key] for key in record if key in kept}

    def _child(self, key: str, child: Any, *, is_cited: bool) -> Any:
        if not is_cited and isinstance(child, str) and plain_name(key) in POST_NAMES:
            return child  # a post's own words, though they may look like JSON
        is_cited = is_cited or key.startswith("includes") or bool(CITED.search(key))
        return self._stripped(child, is_cited=is_cited and not _NO_POST.search(key))

    def _is_withheld(self, post: Record) -> bool:
        if any(str(value) in self._ids for key, value in post.items() if _ID.fullmatch(str(key))):
            return True
        fields = {".".join(keys): value for keys, value in leaves(post)}
        if any(str(fields[path]) in self._accounts for path in _AUTHOR_IDS.intersection(fields)):
            return True
        return is_marked(fields, private=self._private)

    def suspects(self, texts: pa.Array) -> Bools:
        """Which of these records, in JSON or with JSON in their cells, may hold such a post."""
        texts_per_task = 1 + len(texts) * _BYTES_PER_TASK // max(1, texts.nbytes)
        found = map_ranges(lambda start, stop: self._suspects(texts[start:stop]), len(texts), texts_per_task)
        return np.concatenate(found)

    def _suspects(self, texts: pa.Array) -> Bools:
        flags = matches(texts, MARK_HINT)
        if self._ids or self._accounts:
            pieces = pc.split_pattern_regex(texts, _BEFORE_ID)
            ids = pc.struct_field(pc.extract_regex(pieces.flatten(), _SPELLED_ID), [0])
            coded = pc.replace_substring(ids, "\\", "").dictionary_encode()
            spelled = coded.dictionary.to_pylist()
            is_withheld = np.array([id_ in self._ids or id_ in self._accounts for id_ in spelled], bool)
            flags[list_owners(pieces)[is_withheld[numbers(coded.indices)]]] = True
        return flags

    def lines(self, lines: list[bytes]) -> list[bytes]:
        """Records in JSON without the withheld posts. Those that do not change keep their bytes."""
        lines = list(lines)
        for at in np.flatnonzero(self.suspects(pa.array(lines, pa.large_string()))).tolist():
            record = load(lines[at])
            kept = self.record(record)
            if kept != record:
                lines[at] = json.dumps(kept, default=str).encode()
        return lines

    def suspect_rows(self, table: pa.Table) -> Bools:
        """Which of these rows may hold such a post."""
        flags = np.zeros(len(table), bool)
        ids = strings([*self._ids, *self._accounts])
        start = 0
        for batch in table.to_batches():
            for name, column in zip(table.column_names, batch.columns, strict=True):
                flags[start : start + len(batch)] |= self._suspect_cells(name, column, ids)
            start += len(batch)
        return flags

    def table(self, table: pa.Table) -> pa.Table:
        """Records as rows, without the withheld posts. The columns keep their types."""
        is_suspect = self.suspect_rows(table)
        if not is_suspect.any():
            return table
        before = table.filter(is_suspect).to_pylist()
        after = list(map(self.record, before))
        order = np.arange(len(table))  # in a column that is followed by the new cells of the suspects
        order[is_suspect] = len(table) + np.arange(len(after))
        for at, column in enumerate(map(_nullable, table.schema)):
            cells = [row.get(column.name) for row in after]
            if cells != [row[column.name] for row in before]:
                both = concatenated([table[at].cast(column.type), pa.array(cells, column.type)])
                table = table.set_column(at, column, both.take(order))
        return table

    def changed_cells(self, table: pa.Table, path: str) -> Bools:
        """Which of these records have something of such a post at a dotted path."""
        is_changed = self.suspect_rows(table)
        suspects = table.filter(is_changed)
        before = as_text(field(suspects, path)).to_pylist()
        after = as_text(field(self.table(suspects), path)).to_pylist()
        is_changed[is_changed] = [old != new for old, new in zip(before, after, strict=True)]
        return is_changed

    def _suspect_cells(self, path: str, values: pa.Array, ids: pa.Array) -> Bools:
        flags = np.zeros(len(values), bool)
        if pa.types.is_struct(values.type):
            for child, inner in zip(values.type, values.flatten(), strict=True):
                flags |= self._suspect_cells(f"{path}.{child.name}", inner, ids)
            return flags
        if is_list(values.type):
            flags[list_owners(values)[self._suspect_cells(path, values.flatten(), ids)]] = True
            return flags
        if is_text(values.type):
            is_packed = matches(values, _PACKED)
            if is_packed.any():
                flags[is_packed] = self.suspects(values.filter(is_packed))
        if may_cite(path):
            with suppress(pa.ArrowInvalid):  # bytes that are no text
                text = whole(as_text(values))
                flags |= matches(joined([f"{path} ", text]), MARK_HINT) | (numbers(pc.is_in(text, ids)) > 0)
        return flags


def citing_rows(path: str, values: Column) -> Int64s:
    """The rows in which a column may hold another post, or one of its fields."""
    if may_cite(path) or pa.types.is_nested(values.type):
        return np.flatnonzero(is_present(values))
    if is_text(values.type) or pa.types.is_dictionary(values.type):
        return np.flatnonzero(matches(values, _PACKED))
    return np.empty(0, np.int64)


def may_cite(path: str) -> bool:
    """Whether a field may be one of another post, as `quoted.id` is and `retweet_count` is not."""
    return bool(CITED.search(path.rpartition(".")[0]) or re.search(r"(^|\.)(includes\.|quoted_)", path))
