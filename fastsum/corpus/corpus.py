"""`Corpus`: posts that are read and tokenized once, and then asked anything."""

import io
import os
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import IO, Any, TypeVar, Unpack, cast

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import time_zone
from fastsum._util.arrays import Array, Int64s, even_rows
from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum._util.workers import current_workers
from fastsum.corpus.documents import Documents, renumbered
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.index import build_index, mapped_shards, mapped_words, temporary_index, write_index
from fastsum.corpus.origin import Origin
from fastsum.corpus.repeats import repeated_rows
from fastsum.corpus.shard import Shard as Shard
from fastsum.corpus.shard import cut, gather_tokens, shard_column, split
from fastsum.io import COLUMNS, ReadOptions, Source, Tweets, atomic_path, open_source
from fastsum.io.held import HELD, Held, Indexed, InMemory
from fastsum.io.index import IndexFile
from fastsum.io.inputs import Inputs
from fastsum.kernels.rows import take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.text.stems import stems_of
from fastsum.text.tokenizer import Tokenizer

Value = TypeVar("Value")

_LANGUAGE_SAMPLE = 2000


def _open(tweets: Tweets, options: ReadOptions) -> tuple[Source, str]:
    """The posts, and the name of their time zone."""
    source = open_source(tweets, **options)
    own = tweets.origin.timezone if isinstance(tweets, Corpus) else source.options.get("timezone")
    time_zone(zone := options.get("timezone") or own or "UTC")
    return source, zone


def _inputs(source: Source) -> Inputs:
    return source.inputs if isinstance(source, Held) else Inputs.of(source)


class Corpus:
    """Posts that are read and tokenized once. Every verb takes one in place of posts.

    It holds the posts' words and the six columns of `read`, so a question needs no input file. Other columns, and
    the whole records that `write` copies, come from the input for as long as that is unchanged.
    """

    timezone: tzinfo
    shards: list[Shard]
    origin: Origin
    _posts: Source
    _memos: dict[Hashable, Any]  # reading fills in tokens, words and repeats; an index gives them when asked

    def __init__(self, tweets: Tweets, **options: Unpack[ReadOptions]) -> None:
        """The arguments are those of `read`."""
        self._start(tweets, options, hold=True)

    @classmethod
    def of(cls, tweets: Tweets, **options: Unpack[ReadOptions]) -> "Corpus":
        """For one call of a verb: a corpus as it is, or a new one that reads only the columns that it is asked for."""
        if isinstance(tweets, Corpus) and _open(tweets, options)[1] == tweets.origin.timezone:
            return tweets
        corpus = cls.__new__(cls)
        corpus._start(tweets, options, hold=False)
        return corpus

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Corpus":
        """Open an index. It is memory-mapped, so only what a question needs is read."""
        return cls(Indexed(IndexFile.open(path)))

    @classmethod
    def index(cls, tweets: Tweets, path: str | os.PathLike[str], **options: Unpack[ReadOptions]) -> "Corpus":
        """Write the index of posts that need not fit in memory, and load it. The keywords are those of `read`."""
        source, zone = _open(tweets, options)
        if isinstance(tweets, Corpus) or isinstance(source, Indexed):
            cls.of(tweets, **options).save(path)
        else:
            with atomic_path(path) as temporary, temporary.open("wb") as file:
                build_index(file, source, zone, lambda inputs: inputs.check_output(path))
        return cls.load(path)

    def _start(self, tweets: Tweets, options: ReadOptions, hold: bool) -> None:
        source, zone = _open(tweets, options)
        if isinstance(tweets, Corpus):
            vars(self).update(vars(tweets), timezone=time_zone(zone), origin=replace(tweets.origin, timezone=zone))
            return
        file = source.index if isinstance(source, Indexed) else None
        index = (file.path, file.identity) if file and file.path else None
        if (workers := current_workers()) and source.has_files:
            source = temporary_index(source, zone, workers.folder)
            source.inputs.may_grow = not hold
        self._posts, self._memos, self.timezone, inputs = source, {}, time_zone(zone), _inputs(source)
        if isinstance(source, Indexed):
            self.shards = mapped_shards(source)
        else:
            tables = self._read(source, HELD if hold else ["id"])
            ids = pa.concat_tables(tables)["id"]
            self._memos["repeats"] = repeated_rows(lambda s: ids.slice(s.start, len(s)), self.shards, source.take)
            inputs = inputs.after_reading(source, may_grow=not hold and not isinstance(source, Held))
            if hold:
                self._posts = InMemory(source, inputs, tables)
        self.origin = Origin(inputs, zone, index, weakref.ref(self))

    def _read(self, source: Source, kept: Sequence[str]) -> list[pa.Table]:
        """Tokenize the posts, and return their batches with the `kept` columns, which are decoded beside the text."""

        def texts() -> Iterator[pa.ChunkedArray]:
            for table in source.batches(list(dict.fromkeys([*kept, "text"]))):
                tables.append(table.select(kept))
                yield table["text"]

        tokenizer, tables = Tokenizer(), list[pa.Table]()
        self._memos["tokens"] = tokenizer.encode_all(texts(), source.known_length())
        self._memos["words"] = tokenizer.words()
        self.shards = cut(self._memos["tokens"], self.word_hashes)
        return tables

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an index for `load`, atomically, and never over an input."""
        self.origin.check_output(path)
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            self._write(file)

    def _write(self, file: IO[bytes]) -> None:
        write_index(file, self._posts, self.origin.inputs, self.shards, self.words, self.repeats, self.origin.timezone)

    def __reduce__(self) -> tuple[Any, ...]:
        """A loaded index is pickled as its path, and any other corpus as the bytes of its index."""
        if self.origin.index:
            return reload, (*self.origin.index, self.origin.timezone)
        self._write(file := io.BytesIO())
        return _from_bytes, (file.getvalue(),)

    def __deepcopy__(self, _: object) -> "Corpus":
        return self  # nothing changes one, and a pickle would lose the way back to a frame

    def __copy__(self) -> "Corpus":
        return self

    def __len__(self) -> int:
        return self.shards[-1].stop if self.shards else 0

    def __repr__(self) -> str:
        return f"<Corpus: {counted(len(self), 'post')}, {counted(len(self.words), 'different word')}>"

    def __fastsum_source__(self) -> Source:
        if isinstance(self._posts, Indexed):
            self._posts.index.check_unchanged()
        return self._posts.in_zone(self.origin.timezone) if isinstance(self._posts, Held) else self._posts

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        """The six columns, for whatever takes an Arrow table."""
        return pa.table({name: self.column(name) for name in COLUMNS}).__arrow_c_stream__(requested_schema)

    def memo(self, key: Hashable, work: Callable[[], Value]) -> Value:
        """What `work` returns, kept for later questions. It should not refer to the corpus, or depend on its zone."""
        if key not in self._memos:
            self._memos[key] = work()
        value: Value = self._memos[key]
        return value

    @property
    def words(self) -> pa.Array:
        """The word of each number in `tokens`."""
        return self.memo("words", lambda: mapped_words(cast(Indexed, self._posts).index))

    @property
    def word_hashes(self) -> Int64s:
        return self.memo("word hashes", lambda: hash_strings(self.words))

    def stem_hashes(self, numbers: Array, language: str) -> Int64s:
        """Equal for those of these words that are forms of one word. Each is stemmed once, when first asked for."""
        known: Int64s = self.memo(("stems", language), lambda: np.zeros(len(self.words), np.int64))
        if len(new := np.compress(known[numbers] == 0, numbers)):
            known[new] = hash_strings(stems_of(self.words.take(new), language))
        return known[numbers]

    @property
    def language(self) -> str:
        """The code of the posts' main language."""

        def guess() -> str:
            tokens = self.tokens(even_rows(len(self), _LANGUAGE_SAMPLE))
            return Documents(tokens, self.words.take(renumbered(tokens, len(self.words)))).language

        return self.memo("language", guess)

    def names(self) -> list[str]:
        """The input's own column names."""
        return self._posts.names()

    def column(self, name: str) -> pa.ChunkedArray:
        """One of the six columns, "retweeted", or one of the input's own."""
        return self._posts.column(name)

    def times(self) -> pa.ChunkedArray:
        """`created_at`, for jobs that need times: refuses a time column that is there and cannot be read."""
        return self._posts.times()

    def by_shard(self, name: str) -> Callable[[Shard], pa.ChunkedArray]:
        """A function that any thread may call for a shard's part of a column. Of an index, no more is read.

        It pickles if this is an index and the column is a standard one.
        """
        posts = self._posts
        if isinstance(posts, Held) and name in HELD:
            return shard_column(posts, name)
        column = self.column(name)
        return lambda shard: column.slice(shard.start, len(shard))

    def times_by_shard(self) -> Callable[[Shard], pa.ChunkedArray]:
        """As `by_shard`, and refusing as `times` does."""
        (self._posts.check_times if isinstance(self._posts, Held) else self.times)()
        return self.by_shard("created_at")

    def take(self, rows: Array, columns: Sequence[str] = COLUMNS) -> pa.Table:
        """These posts, in this order."""
        return self._posts.take(rows, columns)

    def tokens(self, rows: Array | None = None) -> Tokens:
        """A copy of the words of these posts in this order. Or those of all posts, which must not be changed."""
        if rows is None:
            return self.memo("tokens", lambda: gather_tokens(self.shards, None))
        rows = np.asarray(rows, np.int64)
        if len(self) <= rows.max(initial=-1) or rows.min(initial=0) < 0:
            raise InputError(f"rows must be at least 0 and below the number of posts, {len(self):,}")
        return take_tokens(self.tokens(), rows) if "tokens" in self._memos else gather_tokens(self.shards, rows)

    def split(self, rows: Int64s) -> list[tuple[Shard, Int64s]]:
        """Each shard that has some of these rising rows, and their numbers within it."""
        return split(self.shards, rows)

    @property
    def repeats(self) -> Int64s:
        """The rows with the id and the words of an earlier one. They count in no result."""
        return self.memo("repeats", lambda: cast(Indexed, self._posts).rows("repeats"))

    @property
    def blanked(self) -> Int64s:
        """The rows of a table in memory that hold a private or deleted post. They count in no result."""
        return self._posts.blanked()


def reload(path: str, identity: tuple[int, int], timezone: str | None = None) -> Corpus:
    """Load an index again, unless it has been replaced by another."""
    return Corpus(Indexed(IndexFile.reopen(path, identity)), timezone=timezone)


def _from_bytes(data: bytes) -> Corpus:
    return Corpus(Indexed(IndexFile(data, "this pickled Corpus")))
