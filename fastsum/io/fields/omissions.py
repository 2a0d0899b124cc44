"""Screen a table of records for the posts to leave out, and for the notices by which it withdraws others."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools
from fastsum.io.columns import Column, Get, take_rising
from fastsum.io.fields.layouts import LAYOUTS, FieldNames, Layout
from fastsum.io.fields.marks import (
    PLACEHOLDER,
    PUBLIC_ADDRESS,
    SOURCE_MARKS,
    Mark,
    earlier_versions,
    mark_of,
    marks_among,
    unwrapped,
)
from fastsum.io.fields.withdrawals import BLUESKY_PROFILE, NOTICE_FIELDS, NOTICE_KEYS, in_force, withdrawn_by
from fastsum.io.notices import CAUSES, NOT_POSTS, NOTHING, NOTICES, PRIVATE, Screened
from fastsum.io.values import as_text, is_present, matches

_NOTICE_SIGNS = [path for path in NOTICE_FIELDS if path.partition(".")[0] in NOTICE_KEYS]
"""A table without one of these columns has no notice."""


class _Notice(NamedTuple):
    """A row of `NOTICES`."""

    id: str
    position: int
    edited: str | None = None


class Screen:
    """Finds the marks in one file or frame.

    Args:
        post_names: The names of the post's own fields.
        names: The names of all the record's fields. With `sampled`, only those of the first records.
        texts: The fields of the text. A placeholder in one of them leaves its post out.
        private: Whether to keep the posts that are not public.

    Attributes:
        paths: The fields that `apply` needs, beside the texts.
        only: The patterns without which a record is neither a post nor a notice, by path.
    """

    def __init__(
        self,
        layout: Layout,
        post_names: FieldNames,
        names: Sequence[str],
        *,
        texts: list[str],
        private: bool,
        sampled: bool,
    ) -> None:
        def present(paths: Iterable[str]) -> list[str]:
            return [post_names.spell(path) for path in paths if sampled or post_names.find(path)]

        def patterns(by_name: Mapping[str, str]) -> dict[str, str]:
            return {path: pattern for name, pattern in by_name.items() for path in present([name])}

        self._texts = texts
        self._private = private
        self._levels = tuple(post_names.levels())
        sources = LAYOUTS if sampled else [layout]  # a later record may show the source

        self._marks = dict(self._marks_in(names))
        for source in () if private else sources:
            for name in (*source.cell("protected"), *source.cell("labels")):
                self._marks |= dict.fromkeys(present([name]), SOURCE_MARKS[name])
        if sampled and texts[0] == "message":  # an API's error has one too
            self._marks |= {path: Mark(NOT_POSTS, ".") for path in ("error", "code") if path not in names}
        self._addresses = [] if private else present(layout.cell("audience"))
        self._only = patterns(layout.only)
        self._edited = patterns(layout.edited)
        self._histories = present(path for source in sources for path in source.cell("versions"))

        # In JSON the format finds the notices. In a table they are rows without text.
        self._notice_levels = [] if sampled else _notice_levels(names)
        notice_paths = (level + path for level in self._notice_levels for path in NOTICE_FIELDS)
        self._notice_paths = [path for path in notice_paths if path in names]

        self.only = {path: f"{pattern}|^{BLUESKY_PROFILE}$" for path, pattern in self._only.items()}
        needed = [*self._marks, *self._only, *self._edited, *self._addresses, *self._histories, *self._notice_paths]
        self.paths = list(dict.fromkeys(needed))

    def _marks_in(self, names: Iterable[str]) -> Iterator[tuple[str, Mark]]:
        """Those of these fields that are marks. One may stand in the post, or in any object that wraps it."""
        for name in names:
            mark = mark_of(unwrapped(name, self._levels))
            if mark and name not in self._texts and mark.in_force(private=self._private):
                yield name, mark

    def marks_among(self, keys: frozenset[str], holders: frozenset[str]) -> list[tuple[str, ...]]:
        """Where JSON with these keys may have marks. The values of `holders` may be objects."""
        return [path for path in marks_among(keys, holders, self._levels) if any(self._marks_in([".".join(path)]))]

    def apply(self, get: Get, ids: Callable[[], Column], length: int, late_marks: Sequence[str] = ()) -> Screened:
        """Screen `length` posts. `get` gives their texts, the fields in `paths`, and those in `late_marks`."""
        is_omitted: dict[str, Bools] = {cause: np.zeros(length, bool) for cause in CAUSES}
        doubts: dict[str, str | None] = {}
        marks = self._marks | dict(self._marks_in(late_marks)) | dict.fromkeys(self._texts, PLACEHOLDER)
        for path, field_mark in marks.items():
            for mark in field_mark.in_force(private=self._private):
                is_marked = mark.flags(get(path))
                is_omitted[mark.cause] |= is_marked
                if mark.audiences:
                    doubts |= _doubt(path, mark, get(path), is_marked)
        for path, pattern in self._only.items():
            is_omitted[NOT_POSTS] |= is_present(get(path)) & ~matches(get(path), pattern)
        if self._addresses:  # an unlisted post has the public among its copies
            is_addressed = np.any([is_present(get(path)) for path in self._addresses], axis=0)
            is_public = np.any([matches(get(path), PUBLIC_ADDRESS) for path in self._addresses], axis=0)
            is_omitted[PRIVATE] |= is_addressed & ~is_public
        withdrawals = self._withdrawals(get)
        is_omitted[NOT_POSTS][[notice.position for notice in withdrawals]] = True
        omitted = {cause: np.flatnonzero(is_omitted[cause]) for cause in CAUSES}

        found = [*self._edits(get, ids), *withdrawals]
        if not found:
            return Screened(omitted, NOTHING.notices, doubts)
        notices = pa.table(list(zip(*found, strict=True)), schema=NOTICES)
        return Screened(omitted, in_force(notices, private=self._private), doubts)

    def _withdrawals(self, get: Get) -> list[_Notice]:
        """The notices among a table's rows without text."""
        if not self._notice_paths:
            return []
        has_text = np.any([is_present(get(path)) for path in self._texts], axis=0)
        rows = np.flatnonzero(~has_text)
        records = pa.table({path: take_rising(get(path), rows) for path in self._notice_paths}).to_pylist()
        notices = []
        for row, record in zip(rows.tolist(), records, strict=True):
            for level in self._notice_levels:
                fields = {path.removeprefix(level): value for path, value in record.items() if path.startswith(level)}
                keys = {path.partition(".")[0] for path in fields}
                notices += [_Notice(id_, row) for id_ in withdrawn_by(fields.get, keys)]
        return notices

    def _edits(self, get: Get, ids: Callable[[], Column]) -> list[_Notice]:
        """The notices that edits amount to. X gives each version an id, and other sources mark the new version."""
        notices = []
        for path in self._histories:
            for row, history in _matching(get(path), r"\d\D+\d").items():
                notices += [_Notice(id_, row) for id_ in earlier_versions(history)]
        for path, pattern in self._edited.items():
            edits = _matching(get(path), pattern)
            if not edits:
                continue
            edited_ids = as_text(take_rising(ids(), np.array(list(edits)))).to_pylist()
            for id_, (row, value) in zip(edited_ids, edits.items(), strict=True):
                if id_:
                    notices.append(_Notice(id_, row, edited=value if value[0].isdigit() else ""))
        return notices


def _notice_levels(names: Sequence[str]) -> list[str]:
    """The prefixes under which a table with these columns has those of notices."""
    levels: set[str] = set()
    for name in names:
        keys = name.split(".")
        if not NOTICE_KEYS.isdisjoint(keys):
            levels.update("".join(f"{key}." for key in keys[:depth]) for depth in range(len(keys)))
    return [level for level in sorted(levels) if any(level + path in names for path in _NOTICE_SIGNS)]


def _doubt(path: str, mark: Mark, values: Column, is_marked: Bools) -> dict[str, str | None]:
    """What a field that is named as an audience adds to `Screened.doubts`."""
    if matches(pc.unique(as_text(values)), mark.audiences).any():
        return {path: None}
    if is_marked.any():
        return {path: as_text(values)[int(is_marked.argmax())].as_py()}
    return {}


def _matching(values: Column, pattern: str) -> dict[int, str]:
    """The values that hold a pattern, as text, by row."""
    rows = np.flatnonzero(matches(values, pattern))
    if not len(rows):
        return {}
    return dict(zip(rows.tolist(), as_text(take_rising(values, rows)).to_pylist(), strict=True))
