"""Write a corpus to an index, shard by shard, and map its shards again. docs/questions.md has the format."""

import math
import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, nullcontext, suppress
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s, read_only
from fastsum._util.parallel import thread_map
from fastsum._util.progress import report_progress
from fastsum._util.workers import current_workers, executor, worker_map
from fastsum.corpus import shard as sharding
from fastsum.corpus.hashing import frozen_tokens, hash_strings
from fastsum.corpus.repeats import repeated_rows
from fastsum.corpus.shard import MemoryShard, Shard, shard_column
from fastsum.io import Source
from fastsum.io.columns import integers, numbers, whole
from fastsum.io.held import HELD, Held, Indexed, time_fault
from fastsum.io.index import Block, IndexFile, IndexWriter
from fastsum.io.inputs import Inputs
from fastsum.io.part import Part
from fastsum.io.source import take_shares
from fastsum.io.spools import spooled
from fastsum.kernels.sparse import Tokens
from fastsum.text.hashtags import find_tags
from fastsum.text.tokenizer import Tokenizer, string_buffers

_TEXT_POSTS = 1 << 12  # a block is checked whole, and a summary needs only a few texts
_FEWEST_SEGMENTS, _SEGMENT_SHARDS = 64, 8
_TOKENS = pa.large_list(pa.int32())


def _from_list(posts: pa.ChunkedArray) -> Tokens:
    lists = posts.chunk(0)
    indptr = np.frombuffer(lists.buffers()[1], np.int64, len(lists) + 1)
    return frozen_tokens(Tokens(indptr, np.frombuffer(lists.buffers()[3] or b"", np.int32, len(lists.values))))


def _to_list(tokens: Tokens) -> pa.Array:
    ids = np.ascontiguousarray(tokens.ids[tokens.indptr[0] : tokens.indptr[-1]], np.int32)
    values = pa.Array.from_buffers(pa.int32(), len(ids), [None, pa.py_buffer(ids)])
    return pa.LargeListArray.from_arrays(integers(tokens.indptr - tokens.indptr[0]), values)


class MappedShard(Shard):
    def __init__(self, start: int, stop: int, index: IndexFile, number: int, words: int) -> None:
        super().__init__(start, stop)
        self._index, self._number, self._words = index, number, words
        self.is_on_disk = index.path is not None

    def _tokens(self, name: str, words: int) -> Tokens:
        def is_sound(posts: pa.ChunkedArray) -> bool:
            if posts.num_chunks != 1 or posts.null_count:
                return False
            ids = _from_list(posts).ids
            return not len(ids) or bool(ids.view(np.uint32).max() < words)

        return _from_list(self._index.block(name, self._number, _TOKENS, len(self), is_sound))

    @property
    def tokens(self) -> Tokens:
        return self._tokens("tokens", self._words)

    def tags(self, texts: object) -> tuple[Tokens, pa.Array]:
        names = whole(self._index.block("tag_names", self._number, pa.large_string()))
        return self._tokens("tags", len(names)), names

    @property
    def hashes(self) -> Int64s:
        def is_sound(hashes: pa.ChunkedArray) -> object:
            return hashes.num_chunks == 1 and numbers(hashes, -1).min() >= 0

        hashes = self._index.block("hash", self._number, pa.int64(), len(self), is_sound)
        return read_only(np.frombuffer(hashes.chunk(0).buffers()[1], np.int64, len(self)))


def _word_count(index: IndexFile) -> int:
    with index.checking("its footer"):
        if not 0 <= (count := int(index.facts["words"])) < 1 << 31:
            raise ValueError("more words than can be numbered")
    return count


def mapped_shards(posts: Indexed) -> list[Shard]:
    step, words = posts.shard_posts, _word_count(posts.index)
    starts = enumerate(range(0, len(posts), step))
    return [MappedShard(start, min(start + step, len(posts)), posts.index, at, words) for at, start in starts]


def mapped_words(index: IndexFile) -> pa.Array:
    def are_words(words: pa.ChunkedArray) -> object:
        return len(words) == _word_count(index) and np.diff(string_buffers(whole(words))[0]).all()

    return whole(index.block("words", 0, pa.large_string(), is_sound=are_words))


def _shard_tables(batches: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    """The posts, `size` at a time. Nothing is kept."""
    rest = None
    for table in batches:
        rest = table if rest is None else pa.concat_tables([rest, table])
        while len(rest) >= size:
            yield rest.slice(0, size)
            rest = rest.slice(size)
    if rest is not None and len(rest):
        yield rest


def _blocks(text_posts: int, shard_and_posts: tuple[Shard, pa.Table]) -> list[Block]:
    shard, posts = shard_and_posts
    tags, names = shard.tags(None) if isinstance(shard, MappedShard) else find_tags(posts["text"])
    own = {"tokens": _to_list(shard.tokens), "hash": integers(shard.hashes), "tags": _to_list(tags), "tag_names": names}
    blocks = [Block.of(name, values) for name, values in own.items()]
    for name in HELD:
        step = text_posts if name == "text" else len(posts)
        blocks += (Block.of(name, posts[name].slice(start, step)) for start in range(0, len(posts), step))
    return blocks


class _Writer(IndexWriter):
    def __init__(self, file: IO[bytes], shard_posts: int) -> None:
        super().__init__(file)
        self.shard_posts, self._text_posts = shard_posts, math.gcd(shard_posts, _TEXT_POSTS)

    def add_shards(self, shards: Iterable[tuple[Shard, pa.Table]]) -> None:
        for blocks in thread_map(partial(_blocks, self._text_posts), shards, ahead=1):
            self.add_blocks(blocks)

    def finish(self, source: Source, inputs: Inputs, words: pa.Array, zone: str, path: str) -> dict[str, Any]:
        """Add what is known once all posts are read, but for the repeats. Return the footer."""
        self.add("words", words)
        self.add("withdrawn", source.withdrawn())
        self.add("blanked", integers(source.blanked()))
        return {
            "words": len(words),
            "shard_posts": self.shard_posts,
            "text_posts": self._text_posts,
            "timezone": zone,
            "time_fault": time_fault(source),
            "names": source.names(),
            "folder": os.path.dirname(os.path.abspath(path)),
            "input": inputs.to_json(),
        }


def write_index(
    file: IO[bytes],
    source: Source,
    inputs: Inputs,
    shards: Sequence[Shard],
    words: pa.Array,
    repeats: Int64s,
    zone: str,
) -> None:
    """Write posts that are tokenized already."""

    def reported() -> Iterator[Shard]:
        for shard in shards:
            report_progress("Writing", shard.stop, inputs.posts)
            yield shard

    writer = _Writer(file, len(shards[0]) if shards else sharding.SHARD_POSTS)
    writer.add_shards(zip(reported(), _shard_tables(source.batches(HELD, keep=False), writer.shard_posts), strict=True))
    facts = writer.finish(source, inputs, words, zone, getattr(file, "name", ""))
    writer.add("repeats", integers(repeats))
    writer.commit(facts)


def _tokenized(tables: Iterable[pa.Table], tokenizer: Tokenizer) -> Iterator[tuple[Shard, pa.Table]]:
    start, word_hashes = 0, np.empty(0, np.int64)
    for posts in tables:
        known, tokens = len(tokenizer), tokenizer.encode(posts["text"])
        if len(tokenizer) > len(word_hashes):
            word_hashes = np.resize(word_hashes, 2 * len(tokenizer))
        word_hashes[known : len(tokenizer)] = hash_strings(tokenizer.words(known))
        yield MemoryShard(start, tokens, word_hashes), posts
        start += len(posts)


def _scratch(parent: str | None) -> "tempfile.TemporaryDirectory[str]":
    """A folder that only this user can enter."""
    return tempfile.TemporaryDirectory(prefix="fastsum-", dir=parent, ignore_cleanup_errors=True)


def _write_segment(folder: str, shard_posts: int, shares: list[tuple[Part, range, Int64s]]) -> str:
    """Index some whole shards' posts with a vocabulary of their own, and return the new file's path."""
    rows = ((part, np.delete(np.arange(span.start, span.stop), gaps)) for part, span, gaps in shares)
    handle, path = tempfile.mkstemp(".segment", dir=folder)  # a task may be run twice
    with open(handle, "wb") as file:
        writer, tokenizer, posts = _Writer(file, shard_posts), Tokenizer(), take_shares(rows, HELD)
        writer.add_shards(_tokenized(_shard_tables([posts], shard_posts), tokenizer))
        writer.add("words", tokenizer.words())
        writer.commit({"words": len(tokenizer), "posts": len(posts), "blank": posts["text"].null_count})
    return path


def _join_segments(writer: _Writer, source: Source, tokenizer: Tokenizer, folder: str) -> None:
    """Let the workers index the posts in segments, and copy those into one file with one numbering of the words."""

    def shares(start: int) -> list[tuple[Part, range, Int64s]]:
        """Each part's span of rows, and the places in it that are left out."""
        found = []
        for part, own in source.shares(np.arange(start, min(start + step, total))):
            is_gap = np.ones(own[-1] + 1 - own[0], np.bool_)
            is_gap[own - own[0]] = False
            found.append((part, range(own[0], own[-1] + 1), np.flatnonzero(is_gap)))
        return found

    total, size, blank = len(source), writer.shard_posts, 0
    step = size * int(np.clip(total // size // _FEWEST_SEGMENTS, 1, _SEGMENT_SHARDS))
    starts = range(0, total, step)
    paths = worker_map(partial(_write_segment, folder, size), list(map(shares, starts)))
    for start, path in zip(starts, paths, strict=True):
        segment = IndexFile.open(path)
        numbers, posts = tokenizer.learn(mapped_words(segment)), segment.facts["posts"]
        for at, first in enumerate(range(0, posts, size)):
            indptr, ids = MappedShard(first, min(first + size, posts), segment, at, len(numbers)).tokens
            writer.add("tokens", _to_list(Tokens(indptr, numbers.take(ids))))
        for name in ("hash", "tags", "tag_names", *HELD):
            writer.add_blocks(segment.stored(name))
        blank += segment.facts["blank"]
        with suppress(OSError):  # Windows keeps a file that is mapped
            os.unlink(path)
        report_progress("Writing", start + posts, total)
    source.announce(total, blank)


def build_index(file: IO[bytes], source: Source, zone: str, check: Callable[[Inputs], object] = id) -> None:
    """Read, tokenize and write posts. Memory holds a batch of them, the vocabulary, and some of the ids' hashes.

    `check` is given the input as soon as its files are known.
    """
    writer, tokenizer, workers = _Writer(file, sharding.SHARD_POSTS), Tokenizer(), current_workers()
    with ExitStack() as stack:
        if workers and source.has_files:
            folder = stack.enter_context(_scratch(workers.folder or os.path.dirname(file.name)))
            source = spooled(source, folder)
        source.withdrawn()  # looks through the input without keeping it, as naming a folder's files would
        check(inputs := source.inputs if isinstance(source, Held) else Inputs.of(source))
        if workers and source.has_files:
            _join_segments(writer, source, tokenizer, folder)
        else:
            tables = _shard_tables(source.batches(HELD, keep=False), writer.shard_posts)
            writer.add_shards(_tokenized(tables, tokenizer))
        writer.commit(facts := writer.finish(source, inputs.after_reading(source), tokenizer.words(), zone, file.name))
    del tokenizer
    written = Indexed(IndexFile.open(file.name))
    ids, shards = shard_column(written, "id"), mapped_shards(written)
    with nullcontext() if source.has_files else executor(None):
        writer.add("repeats", integers(repeated_rows(ids, shards, written.take)))
    writer.commit(facts)


def temporary_index(source: Source, zone: str, parent: str | None) -> Indexed:
    """An index of these posts that is deleted once nothing uses it."""
    folder = _scratch(parent)
    try:
        with open(os.path.join(folder.name, "index"), "wb") as file:
            build_index(file, source, zone)
        index = IndexFile.open(file.name)
    except BaseException:
        folder.cleanup()
        raise
    weakref.finalize(index, folder.cleanup)
    return Indexed(index)
