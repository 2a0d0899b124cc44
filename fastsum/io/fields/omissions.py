"""Screen a table of records for the posts to leave out, and for the notices by which it withdraws others."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Bools
from fastsum.io.columns import Column, take_rising
from fastsum.io.fields.layouts import LAYOUTS, Layout, Names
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
from fastsum.io.values import as_text, matches

_NOTICE_SIGNS = [path for path in NOTICE_FIELDS if path.partition(".")[0] in NOTICE_KEYS]
"""A table without one of these columns has no notice."""

_Notice = tuple[str, int, str | None]  # a row of `NOTICES`


class Screen:
    """Finds the marks in one file or frame. With `sampled`, `names` are only those of the first records.

    `text` lists the fields of the text. A placeholder there leaves its post out wherever the text is at hand, and
    `has_removed`, which says that some of the first are placeholders, makes it worth reading for that alone.
    """

    def __init__(
        self,
        layout: Layout,
        own: Names,
        names: Sequence[str],
        text: list[str],
        has_removed: bool,
        private: bool,
        sampled: bool,
    ) -> None:
        def present(paths: Sequence[str]) -> list[str]:
            return [own.spell(path) for path in paths if sampled or own.find(path)]

        self._text = text
        self._private = private
        self._wrappers = tuple(own.levels())
        inner = {name: unwrapped(name, self._wrappers) for name in names}
        marks = list(self._marks_in(names))
        sources = LAYOUTS if sampled else [layout]  # a later record may show the source
        for source in sources:
            for name in (*source.cell("protected"), *source.cell("labels")):
                marks += [(path, SOURCE_MARKS[name]) for path in present([name])]
        if sampled and text[0] == "message":  # an API's error has one too
            marks += [(path, Mark(NOT_POSTS, ".")) for path in ("error", "code") if path not in inner]
        self._marks = [(path, mark) for path, mark in dict.fromkeys(marks) if not (private and mark.cause == PRIVATE)]
        self._addresses = [] if private else present(layout.cell("audience"))
        self._only = {path: pattern for name, pattern in layout.only.items() for path in present([name])}
        self.only = {path: f"{pattern}|^{BLUESKY_PROFILE}$" for path, pattern in self._only.items()}
        """The patterns without which a record is neither a post nor a notice."""
        self._edited = {path: pattern for name, pattern in layout.edited.items() for path in present([name])}
        self._histories = present([path for source in sources for path in source.cell("versions")])

        keyed = (name.split(".") for name in names if not sampled and not NOTICE_KEYS.isdisjoint(name.split(".")))
        self._levels = sorted({"".join(f"{key}." for key in keys[:at]) for keys in keyed for at in range(len(keys))})
        self._levels = [level for level in self._levels if any(level + path in inner for path in _NOTICE_SIGNS)]
        self._notices = [level + path for level in self._levels for path in NOTICE_FIELDS if level + path in inner]
        is_forum = layout.name.startswith("Reddit") or re.search("(?i)body|selftext|comment", text[0])
        needed = [*(path for path, _ in self._marks), *self._only, *self._edited, *self._addresses, *self._histories]
        if self._notices or has_removed or is_forum:
            needed += [*text, *self._notices]
        self.paths = list(dict.fromkeys(needed))

    def _marks_in(self, names: Iterable[str]) -> Iterator[tuple[str, Mark]]:
        """Those of these fields that are marks. One may stand in the post, or in any object that wraps it."""
        for name in names:
            mark = mark_of(unwrapped(name, self._wrappers))
            if mark and name not in self._text and not (self._private and mark.cause == PRIVATE):
                yield name, mark

    def marks_among(self, keys: frozenset[str], holders: frozenset[str]) -> list[tuple[str, ...]]:
        """Where JSON with these keys may have marks. The values of `holders` may be objects."""
        return [path for path in marks_among(keys, holders, self._wrappers) if any(self._marks_in([".".join(path)]))]

    def apply(
        self, get: Callable[[str], Column], ids: Callable[[], Column], length: int, more: Sequence[str] = ()
    ) -> Screened:
        """`get` gives the fields in `paths` and `more` of `length` posts, and nulls for any other not at hand."""
        flags: dict[str, Bools] = {cause: np.zeros(length, bool) for cause in CAUSES}
        for path, mark in (*self._marks, *self._marks_in(more), *((path, PLACEHOLDER) for path in self._text)):
            flags[mark.cause] |= mark.flags(get(path))
        for path, pattern in self._only.items():
            flags[NOT_POSTS] |= ~matches(get(path), pattern) & matches(get(path), "")
        if self._addresses:  # an unlisted post has the public among its copies
            is_addressed = np.any([matches(get(path), "") for path in self._addresses], axis=0)
            is_public = np.any([matches(get(path), PUBLIC_ADDRESS) for path in self._addresses], axis=0)
            flags[PRIVATE] |= is_addressed & ~is_public
        withdrawals = self._withdrawals(get)
        flags[NOT_POSTS][[row for _, row, _ in withdrawals]] = True
        omitted = {cause: np.flatnonzero(flags[cause]) for cause in CAUSES}
        entries = [*self._edits(get, ids), *withdrawals]
        if not entries:
            return Screened(omitted, NOTHING.notices)
        notices = pa.table(list(zip(*entries, strict=True)), schema=NOTICES)
        return Screened(omitted, in_force(notices, self._private))

    def _withdrawals(self, get: Callable[[str], Column]) -> list[_Notice]:
        """The notices among a table's rows without text."""
        if not self._notices:
            return []
        rows = np.flatnonzero(~np.any([matches(get(path), "") for path in self._text], axis=0))
        records = pa.table({path: take_rising(get(path), rows) for path in self._notices}).to_pylist()
        entries: list[_Notice] = []
        for row, record in zip(rows.tolist(), records, strict=True):
            for level in self._levels:
                fields = {path.removeprefix(level): value for path, value in record.items() if path.startswith(level)}
                keys = {path.partition(".")[0] for path in fields}
                entries += [(id_, row, None) for id_ in withdrawn_by(fields.get, keys)]
        return entries

    def _edits(self, get: Callable[[str], Column], ids: Callable[[], Column]) -> list[_Notice]:
        """X gives each version an id, and lists them. Other sources keep the id, and mark the edit."""
        entries: list[_Notice] = []
        for path in self._histories:
            for row, history in _matching(get(path), r"\d\D+\d").items():
                entries += [(id_, row, None) for id_ in earlier_versions(history)]
        for path, pattern in self._edited.items():
            if edits := _matching(get(path), pattern):
                edited_ids = as_text(take_rising(ids(), np.array(list(edits)))).to_pylist()
                for id_, (row, value) in zip(edited_ids, edits.items(), strict=True):
                    if id_:
                        entries.append((id_, row, value if value[0].isdigit() else ""))
        return entries


def _matching(values: Column, pattern: str) -> dict[int, str]:
    """The values that hold a pattern, as text, by row."""
    rows = np.flatnonzero(matches(values, pattern))
    if not len(rows):
        return {}
    return dict(zip(rows.tolist(), as_text(take_rising(values, rows)).to_pylist(), strict=True))
