"""Write an index: of a store, or of an input that need not fit in memory."""

import math
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s
from fastsum._util.parallel import thread_map
from fastsum._util.progress import report_progress
from fastsum._util.workers import current_workers, worker_map
from fastsum.corpus import shard as sharding
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.index import Index, Sizes, shards_of, words_of
from fastsum.corpus.index_file import EncodedBlock, IndexFile, IndexWriter
from fastsum.corpus.repeats import Repeats, find_repeats
from fastsum.corpus.shard import MemoryShard, Shard
from fastsum.corpus.store import Store
from fastsum.io import Origin, ReadOptions, Source, Tweets, open_source
from fastsum.io.columns import integers, whole, without_rows
from fastsum.io.opening import file_patterns
from fastsum.io.schema import FIELDS
from fastsum.io.spools import SharedSpool, Spool, SpooledTable
from fastsum.kernels.sparse import Tokens
from fastsum.text.tokenizer import Tokenizer

SHARD_COLUMNS = ("tokens", "hash", "tags", "tag_names", "id_range", *FIELDS)
_TEXT_POSTS = 1 << 12
_MIN_SEGMENTS = 64
_MAX_SHARDS_PER_SEGMENT = 8


def _text_posts(shard_posts: int) -> int:
    return math.gcd(shard_posts, _TEXT_POSTS)


def token_block(name: str, tokens: Tokens) -> EncodedBlock:
    ids = np.ascontiguousarray(tokens.ids[tokens.indptr[0] : tokens.indptr[-1]], np.int32)
    values = pa.Array.from_buffers(pa.int32(), len(ids), [None, pa.py_buffer(ids)])
    return EncodedBlock.of(name, pa.LargeListArray.from_arrays(integers(tokens.indptr - tokens.indptr[0]), values))


def _shard_blocks(text_posts: int, shard: Shard) -> list[EncodedBlock]:
    tags, tag_names = shard.tags()
    id_range = pa.array([end.as_py() for end in pc.min_max(shard.column("id")).values()], pa.string())
    blocks = [
        token_block("tokens", shard.tokens),
        EncodedBlock.of("hash", integers(shard.hashes)),
        token_block("tags", tags),
        EncodedBlock.of("tag_names", tag_names),
        EncodedBlock.of("id_range", id_range),
    ]
    for name in FIELDS:
        values = shard.column(name)
        size = text_posts if name == "text" else len(shard)
        blocks += (EncodedBlock.of(name, values.slice(start, size)) for start in range(0, len(shard), size))
    return blocks


def write_shards(writer: IndexWriter, shards: Iterable[Shard], text_posts: int, total: int) -> None:
    """Append the blocks of these shards, of which the last ends at row `total`."""

    def reported() -> Iterator[Shard]:
        for shard in shards:
            report_progress("Writing", shard.stop, total)
            yield shard

    for blocks in thread_map(partial(_shard_blocks, text_posts), reported(), ahead=1):
        writer.add_blocks(blocks)


def _in_tables_of(size: int, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    rest = None
    for table in batches:
        rest = table if rest is None else pa.concat_tables([rest, table])
        while len(rest) >= size:
            yield rest.slice(0, size)
            rest = rest.slice(size)
    if rest is not None and len(rest):
        yield rest


def tokenized(batches: Iterable[pa.Table], tokenizer: Tokenizer, shard_posts: int, start: int = 0) -> Iterator[Shard]:
    """Yield shards of posts with all `FIELDS`, from row `start` on. None of them is kept."""
    word_hashes = np.empty(0, np.int64)
    hashed = 0
    for posts in _in_tables_of(shard_posts, batches):
        tokens = tokenizer.encode(posts["text"])
        if len(tokenizer) > len(word_hashes):
            word_hashes = np.resize(word_hashes, 2 * len(tokenizer))
        word_hashes[hashed : len(tokenizer)] = hash_strings(tokenizer.words(hashed))
        hashed = len(tokenizer)
        yield MemoryShard(start, posts, tokens, word_hashes)
        start += len(posts)


def add_withdrawn(writer: IndexWriter, withdrawn: pa.Table) -> None:
    writer.add("withdrawn", pa.StructArray.from_arrays(list(map(whole, withdrawn.columns)), withdrawn.column_names))


def add_repeats(writer: IndexWriter, repeats: Repeats) -> None:
    writer.add("repeats", integers(repeats.rows))
    writer.add("repeat_firsts", integers(repeats.firsts))


def footer(sizes: Sizes, origin: Origin, *, names: list[str], time_fault: str | None, folder: str) -> dict[str, Any]:
    return {
        **asdict(sizes),
        "timezone": origin.timezone,
        "time_fault": time_fault,
        "names": names,
        "folder": folder,
        "inputs": [input.to_json() for input in origin.inputs],
    }


def write_store(file: IO[bytes], store: Store, origin: Origin, folder: str) -> None:
    """Write the index of posts that are stored already. It will stand in `folder`."""
    shard_posts = len(store.shards[0]) if len(store.shards) > 1 else max(sharding.SHARD_POSTS, len(origin))
    sizes = Sizes(len(origin), len(store.words), shard_posts, _text_posts(shard_posts))
    writer = IndexWriter(file)
    write_shards(writer, store.shards, sizes.text_posts, sizes.posts)
    writer.add("words", store.words)
    writer.add("blanked", integers(origin.blanked))
    add_withdrawn(writer, store.withdrawn)
    add_repeats(writer, store.repeats)
    writer.commit(footer(sizes, origin, names=store.names, time_fault=store.time_fault, folder=folder))


class _Piece(NamedTuple):
    """The posts from `start` up to `stop` of a spooled table, counted once its `dropped` rows are gone."""

    table: SpooledTable
    dropped: Int64s
    start: int
    stop: int

    def load(self) -> pa.Table:
        return without_rows(self.table.select(list(FIELDS)), self.dropped)[self.start : self.stop]


def _segments(source: Source, size: int) -> list[list[_Piece]]:
    """Cut the posts of an input that workers have spooled into segments of `size` posts."""
    segments: list[list[_Piece]] = []
    room = 0
    for table, dropped in source.spooled_tables():
        length = len(table) - len(dropped)
        start = 0
        while start < length:
            if not room:
                segments.append([])
                room = size
            stop = min(length, start + room)
            segments[-1].append(_Piece(table, dropped, start, stop))
            room -= stop - start
            start = stop
    return segments


def _write_segment(folder: str, shard_posts: int, pieces: Sequence[_Piece]) -> tuple[str, Sizes, int]:
    """Index some posts with a vocabulary of their own. Return the file, its sizes, and how many posts had no text."""
    posts = pa.concat_tables(piece.load() for piece in pieces)
    tokenizer = Tokenizer()
    text_posts = _text_posts(shard_posts)
    handle, path = tempfile.mkstemp(".segment", dir=folder)  # a task may be run twice
    with open(handle, "wb") as file:
        writer = IndexWriter(file)
        write_shards(writer, tokenized([posts], tokenizer, shard_posts), text_posts, len(posts))
        writer.add("words", tokenizer.words())
        writer.commit({})
    sizes = Sizes(posts=len(posts), words=len(tokenizer), shard_posts=shard_posts, text_posts=text_posts)
    return path, sizes, posts["text"].null_count


def _join_segments(writer: IndexWriter, source: Source, tokenizer: Tokenizer, folder: str) -> None:
    """Let the workers index the posts in segments, and copy those into one file with one numbering of the words."""
    shard_posts = sharding.SHARD_POSTS
    shards_per_segment = int(np.clip(len(source) // shard_posts // _MIN_SEGMENTS, 1, _MAX_SHARDS_PER_SEGMENT))
    done = textless = 0
    segments = _segments(source, shards_per_segment * shard_posts)
    for path, sizes, without_text in worker_map(partial(_write_segment, folder, shard_posts), segments):
        segment = IndexFile.open(path)
        numbers = tokenizer.learn(words_of(segment, sizes))
        for shard in shards_of(segment, sizes):
            indptr, ids = shard.tokens
            writer.add_blocks([token_block("tokens", Tokens(indptr, numbers.take(ids)))])
        for name in SHARD_COLUMNS:
            if name != "tokens":
                writer.add_blocks(segment.stored(name))
        with suppress(OSError):  # Windows keeps a file that is open
            os.unlink(path)
        done += sizes.posts
        textless += without_text
        report_progress("Writing", done, len(source))
    source.announce(textless)


def _private_folder(parent: str | None) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="fastsum-", dir=parent, ignore_cleanup_errors=True)


def _write_source(path: Path, source: Source, folder: str, shared_folder: str | None) -> None:
    tokenizer = Tokenizer()
    shard_posts = sharding.SHARD_POSTS
    with path.open("wb") as file:
        writer = IndexWriter(file)
        if shared_folder is None:
            shards = tokenized(source.batches(list(FIELDS)), tokenizer, shard_posts)
            write_shards(writer, shards, _text_posts(shard_posts), len(source))
        else:
            _join_segments(writer, source, tokenizer, shared_folder)
        sizes = Sizes(len(source), len(tokenizer), shard_posts, _text_posts(shard_posts))
        writer.add("words", tokenizer.words())
        del tokenizer  # finding the repeats needs its memory
        writer.add("blanked", integers(source.blanked))
        add_withdrawn(writer, source.withdrawn)
        add_repeats(writer, find_repeats(shards_of(writer.view(path), sizes)))
        origin = Origin.of(source)
        writer.commit(footer(sizes, origin, names=source.names(), time_fault=source.time_fault(), folder=folder))


def reads_on_workers(tweets: Tweets) -> bool:
    """Return whether there is an executor, and these are files that its workers can open."""
    patterns = file_patterns(tweets)
    return bool(current_workers() and patterns) and "-" not in patterns


def build_index(path: Path, tweets: Tweets, options: ReadOptions, folder: str) -> None:
    """Read, tokenize and write posts. Memory holds a batch of them, the vocabulary, and the ids' hashes.

    The index will stand in `folder`, and parsed posts wait there, unless an executor has a folder of its own.
    """
    workers = current_workers()
    if workers and reads_on_workers(tweets):
        with _private_folder(workers.folder or folder) as shared:
            _write_source(path, open_source(tweets, SharedSpool(shared), **options), folder, shared)
    else:
        _write_source(path, open_source(tweets, Spool(folder), **options), folder, shared_folder=None)


def temporary_index(tweets: Tweets, options: ReadOptions) -> Index:
    """Return an index for the executor's workers, which is deleted once nothing uses it."""
    workers = current_workers()
    folder = _private_folder(workers and workers.folder)
    try:
        build_index(Path(folder.name, "index"), tweets, options, folder.name)
        file = IndexFile.open(Path(folder.name, "index"))
    except BaseException:
        folder.cleanup()
        raise
    weakref.finalize(file, folder.cleanup)
    return Index(file)
