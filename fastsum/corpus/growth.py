"""Add posts to an index in place, and tell when it is older than its input."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum.corpus.index import Index, IndexShard, Sizes, shards_of
from fastsum.corpus.index_file import Block, IndexWriter
from fastsum.corpus.indexing import (
    SHARD_COLUMNS,
    add_repeats,
    add_withdrawn,
    footer,
    token_block,
    tokenized,
    write_shards,
)
from fastsum.corpus.repeats import Repeats, find_repeats
from fastsum.corpus.shard import gather_posts, shard_table, split
from fastsum.io import Origin, ReadOptions, Source, Tweets, open_source
from fastsum.io.columns import flags, integers, take_rising, whole, with_null_rows
from fastsum.io.files import find_files, printable
from fastsum.io.messages import held_messages
from fastsum.io.notices import NAMING_COLUMNS, is_withdrawn
from fastsum.io.opening import absolute, file_patterns, open_files
from fastsum.io.origin import Input
from fastsum.io.rows import ALL_RECORDS
from fastsum.io.schema import BATCH_POSTS, FIELDS, given_options, log
from fastsum.io.signatures import Change, Signature
from fastsum.io.spools import Spool
from fastsum.kernels.sparse import Tokens
from fastsum.text.tokenizer import Tokenizer


def _known_files(origin: Origin) -> dict[str, tuple[Signature, Input]]:
    return {os.path.realpath(path): known for path, known in origin.latest_files().items()}


def _files_beside(index_path: str, patterns: Sequence[str | os.PathLike[str]]) -> dict[str, str]:
    """The files that these paths, folders and globs name, by their real paths. The index itself is left out."""
    files = {os.path.realpath(path): path for pattern in patterns for path in find_files(pattern)}
    files.pop(os.path.realpath(index_path), None)
    return files


def staleness(origin: Origin) -> str | None:
    """How an index's input has changed since it was read, and what to do about that. None if it has not."""
    assert origin.index is not None
    path = origin.index.path
    changes = {real: signature.change() for real, (signature, _) in _known_files(origin).items()}
    fact = f"{path} is older than its input, and lacks the posts and the deletions that have come since"
    for file, change in changes.items():
        if change is Change.REWRITTEN:
            return printable(f"{fact}. {file} has changed: make the index again, with fastsum index")
    grown = []
    for pattern in dict.fromkeys(pattern for input in origin.inputs for pattern in input.patterns):
        with held_messages(), suppress(InputError):  # an input that is gone is not newer
            if any(changes.get(file) is not Change.NONE for file in _files_beside(path, [pattern])):
                grown.append(pattern)
    if not grown:
        return None
    return printable(f"{fact}. Bring it up to date with: fastsum index {shlex.join([*grown, '--add-to', path])}")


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


def open_unread(tweets: Tweets, options: ReadOptions, origin: Origin) -> Source | None:
    """What an index lacks of an input, or None. What it has read from before is read with the same options."""
    assert origin.index is not None
    spool = Spool(os.path.dirname(origin.index.path))
    given = given_options(options)
    patterns = file_patterns(tweets)
    inherited: ReadOptions = {"timezone": origin.timezone}
    if not patterns:
        return open_source(tweets, spool, **inherited | given)
    named = list(map(absolute, patterns))
    for input in origin.inputs:
        if not set(named).isdisjoint(input.patterns):
            inherited = input.options
    known = _known_files(origin)
    unread = []
    for real_path, path in _files_beside(origin.index.path, patterns).items():
        records: slice | None = ALL_RECORDS
        if real_path in known:
            signature, input = known[real_path]
            records = _unread_records(path, signature)
            inherited = inherited if records is None else input.options
        if records is not None:
            unread.append((path, records))
    return open_files(unread, inherited | given, spool, patterns=named) if unread else None


@contextmanager
def only_writer(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Open an index to change it, and keep other writers out meanwhile."""
    import fcntl

    try:
        file = open(os.path.expanduser(path), "rb+")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot add to the index {os.fspath(path)}: {error.strerror}") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another process is adding to {os.fspath(path)}: wait until it has finished") from None
        yield file


def _withdrawn_rows(index: Index, withdrawn: pa.Table) -> Int64s:
    """The rows of an index that these notices withdraw. Only the posts' ids are read, and the texts of edited ones."""

    def texts(start: int, rows: Int64s) -> pa.ChunkedArray:
        return gather_posts(index.shards, start + rows, ["text"])["text"]

    found = [np.empty(0, np.int64)]
    at_once = max(BATCH_POSTS, len(withdrawn)) // index.sizes.shard_posts  # each call hashes all the notices
    for first in range(0, len(index.shards), at_once) if len(withdrawn) else ():
        shards = index.shards[first : first + at_once]
        posts = pa.concat_tables(shard_table(shard, NAMING_COLUMNS) for shard in shards)
        start = shards[0].start
        found.append(start + np.flatnonzero(is_withdrawn(posts, withdrawn, partial(texts, start))))
    return np.concatenate(found)


def _emptied(tokens: Tokens, rows: Int64s) -> Tokens:
    """The same tokens, but that these rows have none."""
    is_kept = np.ones(len(tokens.indptr) - 1, np.bool_)
    is_kept[rows] = False
    lengths = np.diff(tokens.indptr)
    return Tokens(np.cumsum(np.append(0, lengths * is_kept)), tokens.ids[np.repeat(is_kept, lengths)])


def _erase(writer: IndexWriter, shard: IndexShard, rows: Int64s) -> None:
    """Write a shard's blocks again, with nothing in these rows."""
    hashes = shard.hashes.copy()
    hashes[rows] = 0
    writer.replace(shard.number, Block.of("hash", integers(hashes)))
    writer.replace(shard.number, token_block("tokens", _emptied(shard.tokens, rows)))
    writer.replace(shard.number, token_block("tags", _emptied(shard.tags()[0], rows)))
    for number, texts, within in shard.text_blocks(rows):
        writer.replace(number, Block.of("text", with_null_rows(texts, within)))
    for name in FIELDS:
        if name != "text" and shard.take(name, rows).null_count < len(rows):
            writer.replace(shard.number, Block.of(name, with_null_rows(shard.column(name), rows)))


def _new_repeats(shards: Sequence[IndexShard], old_posts: int) -> Repeats:
    """The repeats among the new rows. An old shard is read only if its ids may be among theirs."""
    ranges = {shard: ends for shard in shards if None not in (ends := shard.id_range())}
    new = np.array([ends for shard, ends in ranges.items() if shard.stop > old_posts], object).reshape(-1, 2)
    overlapping = [shard for shard, (low, high) in ranges.items() if ((new[:, 0] <= high) & (new[:, 1] >= low)).any()]
    repeats = find_repeats(overlapping)
    return repeats.only(repeats.rows >= old_posts)


def _write_addition(writer: IndexWriter, index: Index, source: Source, path: str) -> tuple[Sizes, Int64s, int]:
    """Write all that changes but the footer. Return the sizes, the blanked rows, and how many old posts are gone."""

    def batches() -> Iterator[pa.Table]:
        """The posts of the index's last shard, if it has room for more, and then the new ones."""
        for shard in index.shards[full_shards:]:
            yield with_null_rows(shard_table(shard, list(FIELDS)), gone, shard.start)
        start = old.posts
        for posts in source.batches(list(FIELDS)):
            if len(index.withdrawn):
                rows = np.flatnonzero(is_withdrawn(posts, withdrawn, partial(take_rising, posts["text"])))
                posts = with_null_rows(posts, rows)
                blanked.append(start + rows)
            yield posts
            start += len(posts)

    old = index.sizes
    withdrawn = pa.concat_tables([index.withdrawn, source.withdrawn])
    is_news = flags(pc.is_in(withdrawn["id"], whole(source.withdrawn["id"])))
    gone = _withdrawn_rows(index, withdrawn.filter(is_news))
    blanked = [index.origin.blanked, gone, old.posts + source.blanked]
    full_shards = old.posts // old.shard_posts
    for shard, rows in split(index.shards, gone):
        if shard.stop <= full_shards * old.shard_posts:
            assert isinstance(shard, IndexShard)
            _erase(writer, shard, rows)
    for name in SHARD_COLUMNS:
        writer.keep_first(name, full_shards * (old.shard_posts // old.text_posts if name == "text" else 1))
    tokenizer = Tokenizer(index.words)
    shards = tokenized(batches(), tokenizer, old.shard_posts, start=full_shards * old.shard_posts)
    write_shards(writer, shards, old.text_posts, old.posts + len(source))
    sizes = replace(old, posts=old.posts + len(source), words=len(tokenizer))
    all_blanked = np.unique(np.concatenate(blanked))
    writer.add("words", tokenizer.words(old.words))
    writer.keep_first("blanked", 0)
    writer.add("blanked", integers(all_blanked))
    add_withdrawn(writer, source.withdrawn)
    add_repeats(writer, _new_repeats(shards_of(writer.view(path), sizes), old.posts))
    return sizes, all_blanked, len(gone)


def add_posts(file: IO[bytes], index: Index, source: Source) -> None:
    """Add an input's posts to the index in this file, and apply each one's notices to the other's posts.

    The old rows keep their numbers. A post that is withdrawn is erased, and its row stays blank.
    """
    assert index.origin.index is not None
    path = index.origin.index.path
    writer = IndexWriter(file, index.file)
    try:
        sizes, blanked, gone = _write_addition(writer, index, source, path)
        facts = footer(
            sizes,
            replace(index.origin, inputs=[*index.origin.inputs, Input.of(source)], blanked=blanked),
            names=list(dict.fromkeys([*index.names, *source.names()])),
            time_fault=index.time_fault or source.time_fault(),
            folder=os.path.dirname(path),
        )
        writer.commit(facts, sync=partial(os.fsync, file))
    finally:
        writer.clear_unused()
    added = sizes.posts - len(blanked) - (index.sizes.posts - len(index.origin.blanked) - gone)
    erased = f", and erased {counted(gone, 'withdrawn post')}" if gone else ""
    log.info(f"Added {counted(added, 'post')} to {index.file.name}{erased}")
