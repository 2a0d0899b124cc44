"""What an index has not read of its input: whether it is older than that, and which records it lacks."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from fastsum._util.errors import InputError
from fastsum.io import Origin, ReadOptions, Source, Tweets, open_source
from fastsum.io.files import find_files, printable
from fastsum.io.messages import held_messages
from fastsum.io.opening import absolute, file_patterns, open_files
from fastsum.io.origin import Input
from fastsum.io.rows import ALL_RECORDS
from fastsum.io.schema import given_options, log
from fastsum.io.signatures import Change, Signature
from fastsum.io.spools import Spool

Known: TypeAlias = dict[str, tuple[Signature, Input]]
"""By its real path, each file as it was when it was last read, and the input that it was then part of."""

_COLUMN_OPTIONS = ("text", "time", "user", "id", "followers", "retweets")


def _known_files(origin: Origin) -> Known:
    return {os.path.realpath(path): known for path, known in origin.latest_files().items()}


def _files_beside(index_path: str, pattern: str | os.PathLike[str]) -> dict[str, str]:
    """The files that a path, folder or glob names, by their real paths. The index itself is left out."""
    files = {os.path.realpath(path): path for path in find_files(pattern)}
    files.pop(os.path.realpath(index_path), None)
    return files


def staleness(origin: Origin) -> str | None:
    """How an index's input has changed since it was read, and what to do about that. None if it has not."""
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
    """Which records of a file the index lacks, given how it was when it was last read. None if it lacks none."""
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


def _shared_options(options: dict[str, ReadOptions]) -> ReadOptions:
    """The options that all these files are to be read with. One addition has one set of them."""
    first, *others = options
    for path in others:
        if _in_effect(options[path]) != _in_effect(options[first]):
            raise InputError(
                f"{printable(first)} and {printable(path)} belong to inputs that were read with different options: "
                "add them one after the other"
            )
    return options[first]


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


def _open_files(
    patterns: Sequence[str | os.PathLike[str]], spool: Spool, given: ReadOptions, origin: Origin
) -> tuple[Source | None, Origin]:
    assert origin.index is not None
    files = {absolute(pattern): _files_beside(origin.index.path, pattern) for pattern in patterns}
    moved = origin.after_moves(file for named in files.values() for file in named)
    known = _known_files(moved)
    earlier = {pattern: input for input in moved.inputs for pattern in input.patterns if pattern in files}
    for pattern, named in files.items():
        for file in filter(known.__contains__, named):
            earlier.setdefault(pattern, known[file][1])
    # A shell turns a glob into names, so a new name goes with those beside it, though it is not private for that.
    usual: ReadOptions = {"timezone": origin.timezone}
    for input in earlier.values():
        usual = given_options(input.options | {"private": None})
    unread: dict[str, tuple[str, slice]] = {}
    options: dict[str, ReadOptions] = {}
    for pattern, named in files.items():
        for real_path, path in named.items():
            signature, former = known.get(real_path, (None, earlier.get(pattern)))
            if former is not None and signature in former.passed and (given or absolute(path) == pattern):
                signature = None  # with other options, or by itself, it may have posts
            records = ALL_RECORDS if signature is None else _unread_records(path, signature)
            if records is not None and real_path not in unread:
                unread[real_path] = path, records
                options[path] = (usual if former is None else former.options) | given
    if not unread and moved is origin:
        return None, origin
    siblings = [*earlier.values(), *(input for input in moved.inputs if earlier.keys() & input.patterns)]
    open_with = partial(
        open_files,
        list(unread.values()),
        spool=spool,
        patterns=[pattern for pattern, named in files.items() if not unread or any(map(unread.__contains__, named))],
        named_texts=[input.is_text_named for input in siblings],
    )
    shared = _shared_options(options) if options else usual | given
    if earlier or not all(map(os.path.isfile, options)):  # a pipe cannot be tried twice
        return open_with(shared), moved
    return _open_like(open_with, shared, moved), moved


def open_unread(tweets: Tweets, options: ReadOptions, origin: Origin) -> tuple[Source | None, Origin]:
    """What an index lacks of an input, or None, and the index's origin with the new paths of files that have moved.

    What it has read from before is read with the same options.
    """
    assert origin.index is not None
    spool = Spool(os.path.dirname(origin.index.path))
    given = given_options(options)
    if patterns := file_patterns(tweets):
        return _open_files(patterns, spool, given, origin)
    if isinstance(tweets, Iterator) and not hasattr(tweets, "__arrow_c_stream__"):
        tweets = list(tweets)
    zone: ReadOptions = {"timezone": origin.timezone}
    return _open_like(partial(_open_table, tweets, spool), zone | given, origin), origin
