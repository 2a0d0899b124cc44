"""The one record of where posts came from, by which their own columns and whole records are found again."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Int64s, distinct
from fastsum._util.errors import InputError
from fastsum.io.atomic import check_not_input
from fastsum.io.columns import concatenated, rows_within, take_rising, with_null_rows
from fastsum.io.files import printable
from fastsum.io.messages import held_messages
from fastsum.io.notices import NO_WITHDRAWALS, TRACING_COLUMNS, is_withdrawn, traced_withdrawals
from fastsum.io.opening import open_files
from fastsum.io.records import Records
from fastsum.io.schema import ReadOptions, check_options, check_rows, given_options, log
from fastsum.io.signatures import Change, Signature, find_moves
from fastsum.io.source import Source
from fastsum.io.spools import Spool
from fastsum.io.writing import check_format, write_records


@dataclass(eq=False, repr=False)
class Input:
    """What was read at one time. A table or a pipe cannot be opened again, so a pickle or an index loses those."""

    files: Sequence[Signature]
    options: ReadOptions
    posts: int
    text_field: str | None = None
    patterns: Sequence[str] = ()  # the paths, folders and globs that named the files
    passed: Sequence[Signature] = ()  # the files among those that held no posts
    is_text_named: bool = True  # as `Source` has it
    _records: Records | None = None  # a pickle or an index has to read the files again for these

    @classmethod
    def of(cls, source: Source) -> Self:
        return cls(
            files=source.files,
            options=given_options(source.options),
            posts=len(source),
            text_field=source.text_field,
            patterns=source.patterns,
            passed=source.passed,
            is_text_named=source.is_text_named,
            _records=source.records(),
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_records": None}

    def to_json(self) -> dict[str, Any]:
        return {
            "files": [file._asdict() for file in self.files],
            "options": self.options,
            "posts": self.posts,
            "text_field": self.text_field,
            "patterns": list(self.patterns),
            "passed": [file._asdict() for file in self.passed],
            "is_text_named": self.is_text_named,
        }

    @classmethod
    def from_json(cls, facts: dict[str, Any], old_folder: str, folder: str) -> Self:
        """A file may have been moved or copied along with the index, from `old_folder` to `folder`."""

        def moved(path: str) -> str:
            return os.path.normpath(os.path.join(folder, os.path.relpath(os.path.abspath(path), old_folder)))

        def signature(saved: dict[str, Any]) -> Signature:
            numbers = {name: int(value) for name, value in saved.items() if name != "path" and value is not None}
            file = Signature(os.path.abspath(saved["path"]), **numbers)
            beside = file._replace(path=moved(file.path))
            if beside == file or not os.path.exists(beside.path):
                return file
            return beside if beside.is_intact() or not os.path.exists(file.path) else file

        options: Any = dict(facts["options"])
        check_options(options)
        files = list(map(signature, facts["files"]))
        has_moved = any(file.path != saved["path"] for file, saved in zip(files, facts["files"], strict=True))
        patterns = list(map(os.path.abspath, facts["patterns"]))
        if not files:  # all were passed over, or had been read before
            has_moved = all(os.path.exists(moved(pattern)) for pattern in patterns)
        return cls(
            files=files,
            options=options,
            posts=int(facts["posts"]),
            text_field=facts["text_field"] and str(facts["text_field"]),
            patterns=list(map(moved, patterns)) if has_moved else patterns,
            passed=list(map(signature, facts["passed"])),
            is_text_named=bool(facts.get("is_text_named", True)),
        )

    def after_moves(self, moves: dict[str, str]) -> Self:
        """The same input, with the new paths of those of its files that have moved."""

        def followed(file: Signature) -> Signature:
            moved = file._replace(path=moves.get(file.path, file.path))
            return moved if moved != file and moved.is_intact() else file

        return replace(self, files=list(map(followed, self.files)))

    def check(self) -> None:
        """Refuse, by cause, an input that would not give the same rows again."""
        if not self.files and not self.patterns and self._records is None:
            raise InputError(
                "these posts came from a table in memory or from a pipe, whose own columns and records were not "
                "saved with them: take the rows from that input, or use the six columns"
            )
        for file in self.files:
            change = file.change()
            if change in (Change.GONE, Change.REWRITTEN):
                cure = "put it back" if change is Change.GONE else "read it again"
                raise InputError(
                    f"{printable(file.path)} {change.value} since it was read, "
                    f"so its own columns and records are not to be had: {cure}"
                )

    def reopen(self, spool: Spool) -> Source:
        """Read the same records again, and log nothing."""
        self.check()
        paths = [(file.path, slice(file.first_record, file.end_record)) for file in self.files]
        with held_messages():
            source = open_files(paths, self.options, spool)
        if len(source) != self.posts:
            raise InputError(f"{printable(self.files[-1].path)} gives other posts than it did: read it again")
        return source

    def records(self) -> Records:
        """The way back to the records. After a pickle or an index, the first call reads the files again."""
        self.check()
        if self._records is None:
            self._records = self.reopen(Spool()).records()
        assert self._records is not None
        return self._records


class IndexName(NamedTuple):
    """An index, and what tells it from another that takes its place."""

    path: str
    identity: tuple[int, int]


@dataclass(frozen=True, eq=False, repr=False)
class Origin:
    """The inputs that gave some rows, one after the other. It holds no post of a file, and pickles as file names."""

    inputs: Sequence[Input]
    timezone: str | None = None  # of questions and their results
    blanked: Int64s = field(default_factory=lambda: np.empty(0, np.int64))  # as `Posts.blanked`
    index: IndexName | None = None  # the index that holds the posts, if one does

    @classmethod
    def of(cls, source: Source) -> Self:
        return cls([Input.of(source)], source.timezone_name, source.blanked)

    def __len__(self) -> int:
        return sum(input.posts for input in self.inputs)

    def in_zone(self, timezone: str | None) -> Self:
        return replace(self, timezone=timezone)

    def check(self) -> None:
        """Refuse, by cause, inputs whose own columns and records are not to be had any more."""
        for input in self.inputs:
            input.check()

    def check_output(self, path: str | os.PathLike[str]) -> None:
        """Refuse a path that cannot be written, or that is an input."""
        paths = [file.path for input in self.inputs for file in (*input.files, *input.passed)]
        check_not_input(path, [*paths, self.index.path] if self.index else paths)

    def _records(self, late: pa.Table) -> Records:
        """The records of all the inputs, which may not quote what these `WITHDRAWALS` name either."""
        each = [input.records() for input in self.inputs]
        withheld = concatenated([late["id"], *(records.withheld for records in each)])
        parts = [part for records in each for part in records.parts]
        return Records(parts, withheld, private=all(records.private for records in each))

    def column(self, name: str) -> pa.ChunkedArray:
        """One of the inputs' own columns."""
        records = self._records(self._late_withdrawals())
        return with_null_rows(records.column(name), self.blanked)

    def write(
        self,
        rows: Array,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        exact: bool = False,
        added: pa.Table | None = None,
    ) -> int:
        """Write these posts' records whole, in input order, atomically, and never over an input.

        The extension gives the format. CSV and TSV get an apostrophe before cells that a spreadsheet would run, unless
        `exact`. `format="csv"` also replaces control characters and adds a byte-order mark. `added` has more
        columns for the records, with a row for every post. Return how many posts were written.
        """
        check_format(path, format)
        self.check_output(path)
        rows = np.setdiff1d(distinct(check_rows(rows, len(self))), self.blanked, assume_unique=True)
        late = self._late_withdrawals()
        records = self._records(late)
        if len(late):
            rows = self._without_withdrawn(rows, late)
        added = None if added is None else added.take(rows)
        write_records(records.locate(rows), path, records.rule(), format=format, exact=exact, added=added)
        return len(rows)

    def latest_files(self) -> dict[str, tuple[Signature, Input]]:
        """By path, each file as it was when it was last read, and the input that it was then part of.

        One that was passed over counts only while it is unchanged.
        """
        passed = {file.path: (file, input) for input in self.inputs for file in input.passed if file.is_intact()}
        return passed | {file.path: (file, input) for input in self.inputs for file in input.files}

    def after_moves(self, paths: Iterable[str]) -> Self:
        """This origin itself, or if some of its files have been renamed to these real paths, one that has those."""
        moves = find_moves({file.path: file for input in self.inputs for file in input.files}.values(), paths)
        return replace(self, inputs=[input.after_moves(moves) for input in self.inputs]) if moves else self

    def _late_withdrawals(self) -> pa.Table:
        """The notices that collectors have appended to the files since they were read."""
        found = [NO_WITHDRAWALS]
        for file, input in self.latest_files().values():
            if file.change() is Change.GROWN:
                with held_messages():
                    appended = open_files([(file.path, slice(file.end_record, None))], input.options, Spool())
                found.append(appended.withdrawn)
        return pa.concat_tables(found)

    def _without_withdrawn(self, rows: Int64s, withdrawn: pa.Table) -> Int64s:
        """Those of these rising rows that the notices do not withdraw."""
        chosen = []
        traced = [withdrawn]
        start = 0
        for input in self.inputs:
            with held_messages():
                for batch in input.reopen(Spool()).batches(TRACING_COLUMNS):
                    chosen.append(batch.take(rows_within(rows, start, len(batch))))
                    start += len(batch)
                    gone = batch.filter(is_withdrawn(batch, withdrawn, partial(take_rising, batch["text"])))
                    traced.append(traced_withdrawals(gone, withdrawn))
        posts = pa.concat_tables(chosen)
        is_gone = is_withdrawn(posts, pa.concat_tables(traced), texts=partial(take_rising, posts["text"]))
        if is_gone.any():
            count = np.count_nonzero(is_gone)
            log.info(f"Left out {count:,} of the posts, which the input has withdrawn since it was read")
        return rows[~is_gone]
