"""What an index has not read of its input: whether it is older than that, and which records it lacks."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum.corpus.cut_lines import find_cut_line
from fastsum.corpus.index import Index
from fastsum.io import Origin, ReadOptions, Source, Tweets, open_source
from fastsum.io.files import find_files, printable
from fastsum.io.messages import held_messages
from fastsum.io.opening import absolute, file_patterns, open_files
from fastsum.io.origin import Input
from fastsum.io.rows import ALL_RECORDS
from fastsum.io.schema import given_options, log
from fastsum.io.signatures import Change, Signature
from fastsum.io.spools import Spool

_KnownFiles: TypeAlias = dict[str, tuple[Signature, Input]]
"""By its real path, each file as it was when it was last read, and the input that it was then part of."""

_COLUMN_OPTIONS = ("text", "time", "user", "id", "followers", "retweets")


class Unread(NamedTuple):
    """What an index lacks of an input."""

    source: Source
    origin: Origin  # the index's, with the new paths of the files that have moved
    cut_rows: Int64s  # the index's rows that came from half-written lines, which `source` has whole


class _UnreadFile(NamedTuple):
    path: str
    records: slice
    options: ReadOptions
    cut_row: int | None = None


def _known_files(origin: Origin) -> _KnownFiles:
    return {os.path.realpath(path): known for path, known in origin.latest_files().items()}


def _files_beside(index_path: str, pattern: str | os.PathLike[str]) -> dict[str, str]:
    """Return the files that a path, folder or glob names, by their real paths. The index itself is left out."""
    files = {os.path.realpath(path): path for path in find_files(pattern)}
    files.pop(os.path.realpath(index_path), None)
    return files


def staleness(origin: Origin) -> str | None:
    """Return how an index's input has changed since it was read, and what to do about that. None if it has not."""
    assert origin.index is not None
    path = origin.index.path
    options = {pattern: input.options for input in origin.inputs for pattern in input.patterns}
    files: dict[str, dict[str, str]] = {}
    for pattern in options:
        with held_messages(), suppress(InputError):  # an input that is gone is not newer
            files[pattern] = _files_beside(path, pattern)
    origin = origin.after_moves(file for named in files.values() for file in named)
    changes = {real: signature.change() for real, (signature, _) in _known_files(origin).items()}
    fact = f"{path} is older than its input, and lacks the posts and the deletions that have come since"
    for file, change in changes.items():
        if change is Change.REWRITTEN:
            return printable(f"{fact}. {file} has changed: make the index again, with fastsum index")
    grown: dict[frozenset[Any], list[str]] = {}  # by the options that they were read with
    for pattern, named in files.items():
        if any(changes.get(file) is not Change.NONE for file in named):
            grown.setdefault(frozenset(options[pattern].items()), []).append(pattern)
    if not grown:
        return None
    commands = (shlex.join(["fastsum", "index", *patterns, "--add-to", path]) for patterns in grown.values())
    return printable(f"{fact}. Bring it up to date with: {' && '.join(commands)}")


def _unread_records(path: str, known: Signature) -> slice | None:
    """Return which records of a file the index lacks, or None, given how the file was when it was last read."""
    change = known.change()
    if change is Change.NONE:
        return None
    if change is Change.GROWN:
        return slice(known.end_record, None)
    now = Signature.of(path)
    if (now.size, now.ends) == (known.size, known.ends):
        raise InputError(
            f"{printable(path)} has another modification time than when it was indexed, but may hold the same posts: "
            "make the index again, or name only the new files"
        )
    log.warning(f"{printable(path)} has been rewritten. All its posts are added, and the index keeps those that it had")
    return ALL_RECORDS


def _in_effect(options: ReadOptions) -> dict[str, object]:
    return {name: value for name, value in options.items() if value}


def _shared_options(files: Sequence[_UnreadFile]) -> ReadOptions:
    """Return the options that all these files are to be read with. One addition has one set of them."""
    first, *others = files
    for other in others:
        if _in_effect(other.options) != _in_effect(first.options):
            raise InputError(
                f"{printable(first.path)} and {printable(other.path)} belong to inputs that were read with different "
                "options: add them one after the other"
            )
    return first.options


def _open_like(open_with: Callable[[ReadOptions], Source], options: ReadOptions, origin: Origin) -> Source:
    """Open posts that are new to an index with the columns that were named for it, if they have those."""
    named: Any = {
        name: value for input in origin.inputs for name, value in input.options.items() if name in _COLUMN_OPTIONS
    }
    if named:
        with suppress(InputError):
            return open_with(named | options)
    return open_with(options)


def _open_table(tweets: Tweets, spool: Spool, options: ReadOptions) -> Source:
    return open_source(tweets, spool, **options)


def _earlier_inputs(files: dict[str, dict[str, str]], origin: Origin) -> dict[str, Input]:
    """For each pattern that the index knows, or of whose `files` it knows one, return the input that had that."""
    known = _known_files(origin)
    earlier = {pattern: input for input in origin.inputs for pattern in input.patterns if pattern in files}
    for pattern, named in files.items():
        for real_path in named:
            if real_path in known:
                _, input = known[real_path]
                earlier.setdefault(pattern, input)
    return earlier


def _usual_options(earlier: dict[str, Input], origin: Origin) -> ReadOptions:
    """Return the options for a file that no earlier input has named.

    A shell turns a glob into names, so a new name goes with those beside it, though it is not private for that.
    """
    if not earlier:
        return {"timezone": origin.timezone}
    latest = list(earlier.values())[-1]
    return given_options(latest.options | {"private": None})


def _unread_files(
    files: dict[str, dict[str, str]], given: ReadOptions, index: Index, origin: Origin
) -> dict[str, _UnreadFile]:
    """Return, by its real path, each file of which the index lacks some records."""
    known = _known_files(origin)
    earlier = _earlier_inputs(files, origin)
    usual = _usual_options(earlier, origin)
    unread: dict[str, _UnreadFile] = {}
    for pattern, named in files.items():
        for real_path, path in named.items():
            signature, former = known.get(real_path, (None, earlier.get(pattern)))
            if former is not None and signature in former.passed and (given or absolute(path) == pattern):
                signature = None  # with other options, or by itself, it may have posts
            records = ALL_RECORDS if signature is None else _unread_records(path, signature)
            if records is None or real_path in unread:
                continue
            options = (usual if former is None else former.options) | given
            cut_row = find_cut_line(index.shards, origin, real_path, records.start) if records.start else None
            if cut_row is not None:
                records = slice(records.start - 1, None)
            unread[real_path] = _UnreadFile(path, records, options, cut_row)
    return unread


def _open_files(
    patterns: Sequence[str | os.PathLike[str]], spool: Spool, given: ReadOptions, index: Index
) -> Unread | None:
    assert index.origin.index is not None
    files = {absolute(pattern): _files_beside(index.origin.index.path, pattern) for pattern in patterns}
    origin = index.origin.after_moves(file for named in files.values() for file in named)
    unread = _unread_files(files, given, index, origin)
    if not unread and origin is index.origin:
        return None

    earlier = _earlier_inputs(files, origin)
    siblings = [*earlier.values(), *(input for input in origin.inputs if earlier.keys() & input.patterns)]
    open_with = partial(
        open_files,
        [(file.path, file.records) for file in unread.values()],
        spool=spool,
        patterns=[pattern for pattern, named in files.items() if not unread or unread.keys() & named],
        named_texts=[input.is_text_named for input in siblings],
    )
    options = _shared_options(list(unread.values())) if unread else _usual_options(earlier, origin) | given
    has_pipe = not all(os.path.isfile(file.path) for file in unread.values())  # which cannot be tried twice
    source = open_with(options) if earlier or has_pipe else _open_like(open_with, options, origin)
    cut_rows = [file.cut_row for file in unread.values() if file.cut_row is not None]
    return Unread(source, origin, np.array(cut_rows, np.int64))


def open_unread(tweets: Tweets, options: ReadOptions, index: Index) -> Unread | None:
    """Open what an index lacks of an input, if anything. What it has read from before is read with the same options."""
    origin = index.origin
    assert origin.index is not None
    spool = Spool(os.path.dirname(origin.index.path))
    given = given_options(options)
    patterns = file_patterns(tweets)
    if patterns:
        return _open_files(patterns, spool, given, index)
    if isinstance(tweets, Iterator) and not hasattr(tweets, "__arrow_c_stream__"):
        tweets = list(tweets)
    zone: ReadOptions = {"timezone": origin.timezone}
    source = _open_like(partial(_open_table, tweets, spool), zone | given, origin)
    return Unread(source, origin, cut_rows=np.empty(0, np.int64))
