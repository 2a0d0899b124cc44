"""Write a corpus to an index, shard by shard, and map its shards again. docs/questions.md has the format."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s, read_only
from fastsum._util.progress import report_progress
from fastsum.corpus import shard as sharding
from fastsum.corpus.hashing import frozen_tokens, hash_strings
from fastsum.corpus.repeats import repeated_rows
from fastsum.corpus.shard import MemoryShard, Shard
from fastsum.io import Source
from fastsum.io.columns import integers, numbers, whole
from fastsum.io.held import HELD, Indexed, time_fault
from fastsum.io.index import IndexFile, IndexWriter
from fastsum.io.inputs import Inputs
from fastsum.kernels.sparse import Tokens
from fastsum.text.hashtags import find_tags
from fastsum.text.tokenizer import Tokenizer, string_buffers

_TEXT_POSTS = 1 << 12  # a block is checked whole, and a summary needs only a few texts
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


def _shard_tables(source: Source, size: int) -> Iterator[pa.Table]:
    """The source's posts, `size` at a time. Nothing is kept."""
    rest = None
    for table in source.batches(HELD, keep=False):
        rest = table if rest is None else pa.concat_tables([rest, table])
        while len(rest) >= size:
            yield rest.slice(0, size)
            rest = rest.slice(size)
    if rest is not None and len(rest):
        yield rest


class _Writer(IndexWriter):
    def __init__(self, file: IO[bytes], shard_posts: int) -> None:
        super().__init__(file)
        self.shard_posts, self._text_posts = shard_posts, math.gcd(shard_posts, _TEXT_POSTS)

    def add_shard(self, shard: Shard, posts: pa.Table) -> None:
        self.add("tokens", _to_list(shard.tokens))
        self.add("hash", integers(shard.hashes))
        tags, names = shard.tags(None) if isinstance(shard, MappedShard) else find_tags(posts["text"])
        self.add("tags", _to_list(tags))
        self.add("tag_names", names)
        for name in HELD:
            step = self._text_posts if name == "text" else self.shard_posts
            for start in range(0, len(posts), step):
                self.add(name, posts[name].slice(start, step))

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
    writer = _Writer(file, len(shards[0]) if shards else sharding.SHARD_POSTS)
    for posts, shard in zip(_shard_tables(source, writer.shard_posts), shards, strict=True):
        writer.add_shard(shard, posts)
        report_progress("Writing", shard.stop, inputs.posts)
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


def build_index(file: IO[bytes], source: Source, inputs: Inputs, zone: str) -> None:
    """Read, tokenize and write posts. Memory holds a batch of them, the vocabulary, and at last a hash of each id."""
    writer, tokenizer = _Writer(file, sharding.SHARD_POSTS), Tokenizer()
    for shard, posts in _tokenized(_shard_tables(source, writer.shard_posts), tokenizer):
        writer.add_shard(shard, posts)
    writer.commit(facts := writer.finish(source, inputs.after_reading(source), tokenizer.words(), zone, file.name))
    del tokenizer
    written = Indexed(IndexFile.open(file.name))
    ids = (written.slice("id", shard.start, shard.stop) for shard in mapped_shards(written))
    writer.add("repeats", integers(repeated_rows(ids, mapped_shards(written), written.take)))
    writer.commit(facts)
