"""Add posts to an index in place."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from fastsum.corpus.index_file import EncodedBlock, IndexWriter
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
from fastsum.corpus.unread import Unread
from fastsum.io import Source
from fastsum.io.columns import flags, integers, take_rising, whole, with_null_rows
from fastsum.io.notices import NAMING_COLUMNS, TRACING_COLUMNS, is_withdrawn, traced_withdrawals
from fastsum.io.origin import Input
from fastsum.io.schema import BATCH_POSTS, FIELDS, log
from fastsum.kernels.sparse import Tokens
from fastsum.text.tokenizer import Tokenizer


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
    """Return the rows that these notices withdraw. Only the posts' ids are read, and the texts that names need."""

    def texts(start: int, rows: Int64s) -> pa.ChunkedArray:
        return gather_posts(index.shards, start + rows, ["text"])["text"]

    if not len(withdrawn):
        return np.empty(0, np.int64)
    found = [np.empty(0, np.int64)]
    at_once = max(BATCH_POSTS, len(withdrawn)) // index.sizes.shard_posts  # each call hashes all the notices
    for first in range(0, len(index.shards), at_once):
        shards = index.shards[first : first + at_once]
        posts = pa.concat_tables(shard_table(shard, NAMING_COLUMNS) for shard in shards)
        start = shards[0].start
        found.append(start + np.flatnonzero(is_withdrawn(posts, withdrawn, partial(texts, start))))
    return np.concatenate(found)


def _emptied(tokens: Tokens, rows: Int64s) -> Tokens:
    """Return the same tokens, but with none in these rows."""
    is_kept = np.ones(len(tokens.indptr) - 1, np.bool_)
    is_kept[rows] = False
    lengths = np.diff(tokens.indptr)
    return Tokens(np.cumsum(np.append(0, lengths * is_kept)), tokens.ids[np.repeat(is_kept, lengths)])


def _erase(writer: IndexWriter, shard: IndexShard, rows: Int64s) -> None:
    """Write a shard's blocks again, with nothing in these rows."""
    hashes = shard.hashes.copy()
    hashes[rows] = 0
    writer.replace(shard.number, EncodedBlock.of("hash", integers(hashes)))
    writer.replace(shard.number, token_block("tokens", _emptied(shard.tokens, rows)))
    tags, tag_names = shard.tags()
    tags = _emptied(tags, rows)
    still_used, numbers = np.unique(tags.ids, return_inverse=True)
    writer.replace(shard.number, token_block("tags", tags._replace(ids=numbers.astype(np.int32))))
    writer.replace(shard.number, EncodedBlock.of("tag_names", tag_names.take(still_used)))
    for number, texts, within in shard.text_blocks(rows):
        writer.replace(number, EncodedBlock.of("text", with_null_rows(texts, within)))
    for name in FIELDS:
        if name != "text" and shard.take(name, rows).null_count < len(rows):
            writer.replace(shard.number, EncodedBlock.of(name, with_null_rows(shard.column(name), rows)))


def _new_repeats(shards: Sequence[IndexShard], old_posts: int) -> Repeats:
    """Return the repeats among the new rows. An old shard is read only if its ids may be among theirs."""
    ranges = {shard: shard.id_range() for shard in shards}
    with_ids = {shard: ends for shard, ends in ranges.items() if None not in ends}
    new_ranges = [ends for shard, ends in with_ids.items() if shard.stop > old_posts]
    new_lows, new_highs = np.array(new_ranges, object).reshape(-1, 2).T
    overlapping = [shard for shard, (low, high) in with_ids.items() if ((new_lows <= high) & (new_highs >= low)).any()]
    repeats = find_repeats(overlapping)
    return repeats.only(repeats.rows >= old_posts)


def _erase_old_posts(writer: IndexWriter, index: Index, rows: Int64s) -> None:
    """Erase these rows from the full shards, and drop the blocks of a last shard that has room for more."""
    sizes = index.sizes
    for shard, within in split(index.shards, rows):
        if shard.stop <= sizes.posts_in_full_shards:
            assert isinstance(shard, IndexShard)
            _erase(writer, shard, within)
    for name in SHARD_COLUMNS:
        posts_per_block = sizes.text_posts if name == "text" else sizes.shard_posts
        writer.keep_first(name, sizes.posts_in_full_shards // posts_per_block)


def _write_addition(
    writer: IndexWriter, index: Index, source: Source, added: pa.Table, erased: Int64s, path: str
) -> tuple[Sizes, Int64s]:
    """Write all that changes but the footer. Return the new sizes, and all the blanked rows.

    `added` has the new `WITHDRAWALS`.
    """

    def batches() -> Iterator[pa.Table]:
        """Yield the posts of the index's last shard, if it has room for more, and then the new ones."""
        for shard in index.shards[old.posts // old.shard_posts :]:
            yield with_null_rows(shard_table(shard, list(FIELDS)), erased, shard.start)
        start = old.posts
        for posts in source.batches(list(FIELDS)):
            if len(withdrawn) > len(source.withdrawn):
                rows = np.flatnonzero(is_withdrawn(posts, withdrawn, partial(take_rising, posts["text"])))
                posts = with_null_rows(posts, rows)
                blanked.append(start + rows)
            yield posts
            start += len(posts)

    old = index.sizes
    withdrawn = pa.concat_tables([index.withdrawn, added])
    blanked = [index.origin.blanked, erased, old.posts + source.blanked]
    _erase_old_posts(writer, index, erased)

    tokenizer = Tokenizer(index.words)
    shards = tokenized(batches(), tokenizer, old.shard_posts, start=old.posts_in_full_shards)
    write_shards(writer, shards, old.text_posts, old.posts + len(source))
    sizes = replace(old, posts=old.posts + len(source), words=len(tokenizer))

    all_blanked = np.unique(np.concatenate(blanked))
    writer.add("words", tokenizer.words(old.words))
    writer.keep_first("blanked", 0)
    writer.add("blanked", integers(all_blanked))
    add_withdrawn(writer, added)
    add_repeats(writer, _new_repeats(shards_of(writer.view(path), sizes), old.posts))
    return sizes, all_blanked


def _newly_withdrawn(index: Index, source: Source) -> Int64s:
    """Return the old rows that an input withdraws. Which version of an edited post stays depends on old notices too."""
    withdrawn = pa.concat_tables([index.withdrawn, source.withdrawn])
    is_named_anew = flags(pc.is_in(withdrawn["id"], whole(source.withdrawn["id"])))
    return _withdrawn_rows(index, withdrawn.filter(is_named_anew))


def _traced(index: Index, source: Source, old_rows: Int64s) -> pa.Table:
    """Return the `WITHDRAWALS` for the retweets of these old rows, and of the new posts that old notices withdraw."""
    withdrawn = pa.concat_tables([index.withdrawn, source.withdrawn])
    gone = [gather_posts(index.shards, old_rows, TRACING_COLUMNS)]
    if len(index.withdrawn):
        for posts in source.batches(TRACING_COLUMNS):
            gone.append(posts.filter(is_withdrawn(posts, withdrawn, partial(take_rising, posts["text"]))))
    return traced_withdrawals(pa.concat_tables(gone), withdrawn)


def add_posts(file: IO[bytes], index: Index, unread: Unread) -> None:
    """Add an input's posts to the index in this file, and apply each one's notices to the other's posts.

    The old rows keep their numbers. A post that is withdrawn or was half written is erased, and its row stays blank.
    """
    source, origin, cut_rows = unread
    assert origin.index is not None
    path = origin.index.path
    withdrawn_rows = _newly_withdrawn(index, source)
    traced = _traced(index, source, withdrawn_rows)
    withdrawn_rows = np.union1d(withdrawn_rows, _withdrawn_rows(index, traced))
    withdrawals = pa.concat_tables([source.withdrawn, traced])
    erased = np.union1d(withdrawn_rows, cut_rows)
    writer = IndexWriter(file, index.file)
    try:
        sizes, blanked = _write_addition(writer, index, source, withdrawals, erased, path)
        if not index.time_fault:
            source.check_times()  # or else no question to the whole index could use times again
        facts = footer(
            sizes,
            replace(origin, inputs=[*origin.inputs, Input.of(source)], blanked=blanked),
            names=list(dict.fromkeys([*index.names, *source.names()])),
            time_fault=index.time_fault,
            folder=os.path.dirname(path),
        )
        writer.commit(facts, sync=partial(os.fsync, file))
    finally:
        writer.clear_unused()

    added = len(source) - int(np.count_nonzero(blanked >= index.sizes.posts))
    message = f"Added {counted(added, 'post')} to {index.file.name}"
    if len(cut_rows):
        message += f", {len(cut_rows):,} of them in place of a half-written one"
    if len(withdrawn_rows):
        message += f", and erased {counted(len(withdrawn_rows), 'withdrawn post')}"
    log.info(message)
