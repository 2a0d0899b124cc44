"""A corpus's store on disk, from which a question reads only the blocks that it needs."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s, read_only
from fastsum.corpus.hashing import frozen_tokens, hash_strings
from fastsum.corpus.index_file import Blocks, IndexFile
from fastsum.corpus.repeats import NO_REPEATS, Repeats, find_repeats
from fastsum.corpus.shard import Shard
from fastsum.io.columns import numbers, rows_by_piece, take_rising, whole
from fastsum.io.notices import WITHDRAWALS, deletions
from fastsum.io.origin import Input, Origin
from fastsum.io.schema import BATCH_POSTS, FIELDS, RELATED_IDS, nulls
from fastsum.kernels.sparse import Tokens
from fastsum.text.arrow import string_buffers

TOKENS = pa.large_list(pa.int32())


@dataclass(frozen=True)
class Sizes:
    """The numbers by which an index's blocks are cut and checked."""

    posts: int
    words: int
    shard_posts: int
    text_posts: int  # in a block of texts. A block is read whole, and a summary needs only a few texts

    def __post_init__(self) -> None:
        if not (0 < self.text_posts <= self.shard_posts <= BATCH_POSTS and self.shard_posts % self.text_posts == 0):
            raise ValueError("sizes that no index has")
        if self.posts < 0 or not 0 <= self.words < 1 << 31:
            raise ValueError("counts that no index has")

    @property
    def posts_in_full_shards(self) -> int:
        return self.posts - self.posts % self.shard_posts


def _from_list(posts: pa.ChunkedArray) -> Tokens:
    """Return a block of lists as tokens, without a copy."""
    lists = posts.chunk(0)
    _, offsets, _, values = lists.buffers()
    indptr = np.frombuffer(offsets, np.int64, len(lists) + 1)
    ids = np.frombuffer(values or b"", np.int32, len(lists.values))
    return frozen_tokens(Tokens(indptr, ids))


class IndexShard(Shard):
    """A shard whose columns are read from an index's blocks when they are asked for."""

    def __init__(self, file: Blocks, sizes: Sizes, number: int) -> None:
        start = number * sizes.shard_posts
        super().__init__(start, min(start + sizes.shard_posts, sizes.posts))
        self.number = number
        self.is_on_disk = file.location is not None
        self._file = file
        self._sizes = sizes

    def _tokens(self, name: str, words: int) -> Tokens:
        def is_sound(posts: pa.ChunkedArray) -> bool:
            if posts.num_chunks != 1 or posts.null_count:
                return False
            ids = _from_list(posts).ids
            return not len(ids) or bool(ids.view(np.uint32).max() < words)

        return _from_list(self._file.block(name, self.number, TOKENS, len(self), is_sound))

    @property
    def tokens(self) -> Tokens:
        return self._tokens("tokens", self._sizes.words)

    @property
    def hashes(self) -> Int64s:
        def is_sound(hashes: pa.ChunkedArray) -> object:
            return hashes.num_chunks == 1 and numbers(hashes, -1).min() >= 0

        hashes = self._file.block("hash", self.number, pa.int64(), len(self), is_sound)
        return read_only(np.frombuffer(hashes.chunk(0).buffers()[1], np.int64, len(self)))

    def tags(self) -> tuple[Tokens, pa.Array]:
        names = whole(self._file.block("tag_names", self.number, pa.large_string()))
        return self._tokens("tags", len(names)), names

    def id_range(self) -> list[str | None]:
        """Return the first and the last of its ids in alphabetical order. Both are None if it has no id."""
        return list(self._file.block("id_range", self.number, pa.string(), 2).to_pylist())

    def text_blocks(self, rows: Int64s) -> list[tuple[int, pa.ChunkedArray, Int64s]]:
        """Return each block of texts with some of these rising rows: its number, its texts, and the rows within it."""
        size = self._sizes.text_posts
        found = []
        for piece, within in rows_by_piece(np.arange(0, len(self), size), rows):
            number = self.start // size + piece
            texts = self._file.block("text", number, pa.string(), min(size, len(self) - piece * size))
            found.append((number, texts, within))
        return found

    def column(self, name: str) -> pa.ChunkedArray:
        if name == "text":
            blocks = self.text_blocks(np.arange(0, len(self), self._sizes.text_posts))
            return pa.chunked_array([chunk for _, texts, _ in blocks for chunk in texts.chunks], pa.string())
        if self._file.version == 1 and name in RELATED_IDS:
            return pa.chunked_array([nulls(len(self), name)])
        return self._file.block(name, self.number, FIELDS[name], len(self))

    def take(self, name: str, rows: Int64s) -> pa.ChunkedArray:
        if name != "text":
            return super().take(name, rows)
        taken = (take_rising(texts, within) for _, texts, within in self.text_blocks(rows))
        return pa.chunked_array([chunk for texts in taken for chunk in texts.chunks], pa.string())


def shards_of(file: Blocks, sizes: Sizes) -> list[IndexShard]:
    return [IndexShard(file, sizes, number) for number in range(file.count("tokens"))]


def _whole_column(
    file: IndexFile, name: str, kind: pa.DataType, is_sound: Callable[[pa.ChunkedArray], object] | None = None
) -> pa.Array:
    """Return all blocks of a column that is not cut by shards. Each addition to the index has appended one."""
    blocks = [file.block(name, number, kind) for number in range(file.count(name))]
    values = pa.chunked_array([chunk for block in blocks for chunk in block.chunks], kind)
    if not blocks or (is_sound is not None and not is_sound(values)):
        raise file.damaged(f"its column {name} has values that no index has")
    return whole(values)


def words_of(file: IndexFile, sizes: Sizes) -> pa.Array:
    def are_words(words: pa.ChunkedArray) -> object:
        return len(words) == sizes.words and np.diff(string_buffers(whole(words))[0]).all()

    return _whole_column(file, "words", pa.large_string(), are_words)


def _footer_of_version_1(facts: dict[str, Any]) -> dict[str, Any]:
    """Return such a footer as the current version has it. It had one input, and knew only that one's files."""
    only = facts["input"] | {"text_field": None, "patterns": [], "passed": []}
    return facts | {"inputs": [only], "posts": only["posts"]}


class Index:
    """A `Store`. It reads each of its parts when that is first asked for."""

    def __init__(self, file: IndexFile) -> None:
        self.file = file
        with file.checking("its footer"):
            facts = _footer_of_version_1(file.facts) if file.version == 1 else file.facts
            self.sizes = Sizes(**{name: int(facts[name]) for name in Sizes.__dataclass_fields__})
            self.names = list(map(str, facts["names"]))
            self.time_fault: str | None = facts["time_fault"] and str(facts["time_fault"])
            folder = os.path.dirname(file.location.path) if file.location else facts["folder"]
            inputs = [Input.from_json(input, facts["folder"], folder) for input in facts["inputs"]]
            if file.count("tokens") != len(range(0, self.sizes.posts, self.sizes.shard_posts)):
                raise ValueError("another number of shards")
            if sum(input.posts for input in inputs) != self.sizes.posts or not inputs:
                raise ValueError("another number of posts")
            timezone = facts["timezone"] and str(facts["timezone"])
            self.origin = Origin(inputs, timezone=timezone, blanked=self._rising_rows("blanked"), index=file.location)
        self.shards: list[Shard] = [*shards_of(file, self.sizes)]

    def _rising_rows(self, name: str) -> Int64s:
        def is_sound(rows: pa.ChunkedArray) -> object:
            return (np.diff(numbers(rows, -1), prepend=-1, append=self.sizes.posts) > 0).all()

        return numbers(_whole_column(self.file, name, pa.int64(), is_sound))

    @cached_property
    def words(self) -> pa.Array:
        return words_of(self.file, self.sizes)

    @cached_property
    def word_hashes(self) -> Int64s:
        return hash_strings(self.words)

    @cached_property
    def repeats(self) -> Repeats:
        def are_earlier(firsts: pa.ChunkedArray) -> object:
            return len(firsts) == len(rows) and ((numbers(firsts, -1) >= 0) & (numbers(firsts) < rows)).all()

        rows = self._rising_rows("repeats")
        if self.file.version == 1:  # it does not say what they repeat
            return find_repeats(self.shards) if len(rows) else NO_REPEATS
        return Repeats(rows, numbers(_whole_column(self.file, "repeat_firsts", pa.int64(), are_earlier)))

    @cached_property
    def withdrawn(self) -> pa.Table:
        if self.file.version == 1:  # it lists the edited posts among the deleted ones, and holds their new versions
            ids = _whole_column(self.file, "withdrawn", pa.string())
            held = [chunk for shard in self.shards if len(ids) for chunk in shard.column("id").chunks]
            is_held = pc.is_in(ids, pa.chunked_array(held, pa.string()))
            return deletions(ids.filter(pc.invert(is_held)))
        notices = _whole_column(self.file, "withdrawn", pa.struct(WITHDRAWALS))
        return pa.table(notices.flatten(), schema=WITHDRAWALS)
