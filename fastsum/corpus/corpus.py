"""`Corpus`: posts that are read and tokenized once, and then asked anything."""

import io
import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import Any, Self, TypeVar, Unpack

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import time_zone
from fastsum._util.arrays import Array, Int64s, even_rows
from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum.corpus.documents import Documents, renumber_in_place
from fastsum.corpus.growth import add_posts, only_writer
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.index import Index
from fastsum.corpus.index_file import VERSION, IndexFile, IndexWriter
from fastsum.corpus.indexing import build_index, reads_on_workers, temporary_index, write_store
from fastsum.corpus.repeats import Repeats
from fastsum.corpus.shard import Shard, gather_posts, gather_tokens, shard_table
from fastsum.corpus.store import MemoryStore, Store, store_in_memory
from fastsum.corpus.unread import open_unread, staleness
from fastsum.io import COLUMNS, Origin, Posts, ReadOptions, Tweets, atomic_path, open_source
from fastsum.io.atomic import check_not_input, check_writable
from fastsum.io.columns import take_rising
from fastsum.io.messages import held_messages
from fastsum.io.opening import index_path
from fastsum.io.origin import IndexName
from fastsum.io.outputs import input_files
from fastsum.io.schema import BATCH_POSTS, TYPES, check_options, check_rows, log, no_posts
from fastsum.io.spools import MemorySpool
from fastsum.io.values import reordered
from fastsum.kernels.rows import take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.text.stems import stems_of

Value = TypeVar("Value")

_LANGUAGE_SAMPLE = 2000
_STALE = "The index is older than its input, so this leaves out the latest posts, and may quote deleted ones."


def _refuse_reading_options(options: ReadOptions, subject: str) -> None:
    for option, value in options.items():
        if value not in (None, False) and option != "timezone":
            flag = option.replace("_", "-")
            raise InputError(
                f"{subject} has been read already, so {option}= (--{flag}) comes too late: make it with that"
            )


class Corpus(Posts):
    """Posts that are read and tokenized once. Every verb takes one in place of posts.

    It holds the posts' words and the six columns of `read`, so a question needs no input file. Other columns, and
    the whole records that `write` copies, come from the input for as long as that is unchanged.
    """

    origin: Origin
    timezone: tzinfo
    notes: tuple[str, ...]
    """What the reader of any result should know."""
    _store: Store
    _memos: dict[Hashable, Any]

    def __init__(self, tweets: Tweets, **options: Unpack[ReadOptions]) -> None:
        """The arguments are those of `read`."""
        check_options(options)
        zone = options.get("timezone")
        time_zone(zone or "UTC")  # refuses an unknown zone before anything is read
        path = index_path(tweets)
        if path is not None:
            _refuse_reading_options(options, f"{os.fspath(path)} is an index, which")
            tweets = Corpus.load(path)
        if isinstance(tweets, Corpus):
            _refuse_reading_options(options, "a Corpus")
            tweets._check_unchanged()
            origin = tweets.origin.in_zone(zone or tweets.origin.timezone)
            self._hold(tweets._store, origin, notes=tweets.notes, memos=tweets._memos)
        elif reads_on_workers(tweets):
            index = temporary_index(tweets, options)
            self._hold(index, replace(index.origin, index=None))  # a result will outlive that file
        else:
            store = store_in_memory(open_source(tweets, MemorySpool(), **options))
            self._hold(store, store.origin)

    def _hold(
        self, store: Store, origin: Origin, notes: tuple[str, ...] = (), memos: dict[Hashable, Any] | None = None
    ) -> None:
        self._store = store
        self._memos = {} if memos is None else memos
        self.origin = origin
        self.timezone = time_zone(origin.timezone or "UTC")
        self.notes = notes

    @classmethod
    def _holding(cls, store: Store, origin: Origin, notes: tuple[str, ...] = ()) -> Self:
        corpus = cls.__new__(cls)
        corpus._hold(store, origin, notes)
        return corpus

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Corpus":
        """Open an index. Only what a question needs is read. A warning says if its input has changed since."""
        index = Index(IndexFile.open(path))
        warning = staleness(index.origin)
        if warning is None:
            return cls._holding(index, index.origin)
        log.warning(warning)
        return cls._holding(index, index.origin, notes=(_STALE,))

    @classmethod
    def index(
        cls, tweets: Tweets, path: str | os.PathLike[str], *, add: bool = False, **options: Unpack[ReadOptions]
    ) -> "Corpus":
        """Write the index of posts that need not fit in memory, and load it. Other keywords are those of `read`.

        With `add`, the index at `path` grows by the posts that it has not read yet, and loses those that they withdraw.
        """
        check_options(options)
        time_zone(options.get("timezone") or "UTC")
        is_stored = isinstance(tweets, Corpus) or index_path(tweets) is not None
        if add and is_stored:
            raise InputError("a corpus or an index cannot be added to an index: add the files that it was made from")
        if add:
            _add_to_index(tweets, path, options)
        elif is_stored:
            cls(tweets, **options).save(path)
        else:
            check_not_input(path, input_files(tweets))
            _check_holds_nothing_else(path)
            with atomic_path(path) as temporary:
                build_index(temporary, tweets, options, _folder_of(path))
        return cls.load(path)

    @classmethod
    def reopen(cls, origin: Origin) -> "Corpus":
        """Return the corpus that a result came from: its index is loaded, or else its files are read again."""
        if origin.index:
            return _reload(origin.index, origin.timezone)
        if len(origin.inputs) > 1:
            raise InputError("these posts came from a copy of an index, which is gone: ask the index again")
        with held_messages():
            return cls._holding(store_in_memory(origin.inputs[0].reopen(MemorySpool())), origin)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an index for `load`, atomically, and never over an input."""
        self.origin.check_output(path)
        _check_holds_nothing_else(path)
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            write_store(file, self._store, self.origin, _folder_of(path))

    def __reduce__(self) -> tuple[Any, ...]:
        """A loaded index is pickled as its path, and any other corpus as the bytes of its index."""
        if self.origin.index:
            return _reload, (self.origin.index, self.origin.timezone)
        file = io.BytesIO()
        write_store(file, self._store, self.origin, os.getcwd())
        return _from_bytes, (file.getvalue(),)

    def __deepcopy__(self, _: object) -> "Corpus":
        return self  # nothing changes one, and a pickle would lose the way back to a frame

    def __copy__(self) -> "Corpus":
        return self

    def __len__(self) -> int:
        return self.shards[-1].stop if self.shards else 0

    def __repr__(self) -> str:
        return f"<Corpus: {counted(len(self), 'post')}, {counted(len(self.words), 'different word')}>"

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        """Give the six columns to whatever takes an Arrow table."""
        return pa.concat_tables(self.batches()).__arrow_c_stream__(requested_schema)

    def _check_unchanged(self) -> None:
        if isinstance(self._store, Index):
            self._store.file.check_unchanged()

    def memo(self, key: Hashable, work: Callable[[], Value]) -> Value:
        """Return what `work` returns, and keep it. It should not refer to the corpus, or depend on its time zone."""
        if key not in self._memos:
            self._memos[key] = work()
        value: Value = self._memos[key]
        return value

    @property
    def shards(self) -> list[Shard]:
        return self._store.shards

    @property
    def words(self) -> pa.Array:
        """The word of each number in `tokens`."""
        return self._store.words

    @property
    def word_hashes(self) -> Int64s:
        return self._store.word_hashes

    @property
    def repeats(self) -> Repeats:
        """The rows that hold a post for a second time. A question counts each post once."""
        return self._store.repeats

    @property
    def blanked(self) -> Int64s:
        return self.origin.blanked

    @property
    def withdrawn(self) -> pa.Table:
        return self._store.withdrawn

    @property
    def timezone_name(self) -> str | None:
        return self.origin.timezone

    @property
    def text_field(self) -> str | None:
        return self.origin.inputs[0].text_field

    def stem_hashes(self, numbers: Array, language: str) -> Int64s:
        """Return a hash for each of these words, which is equal for the forms of one word. Each is stemmed once."""
        known: Int64s = self.memo(("stems", language), lambda: np.zeros(len(self.words), np.int64))
        new = np.compress(known[numbers] == 0, numbers)
        if len(new):
            known[new] = hash_strings(stems_of(self.words.take(new), language))
        return known[numbers]

    @property
    def language(self) -> str:
        """The code of the posts' main language."""

        def guess() -> str:
            tokens = self.tokens(even_rows(len(self), _LANGUAGE_SAMPLE))
            words = self.words.take(renumber_in_place(tokens, len(self.words)))
            return Documents(tokens, words).language

        return self.memo("language", guess)

    def names(self) -> list[str]:
        return self._store.names

    def is_stored(self, name: str) -> bool:
        """Return whether a column's name means one that the shards hold, and not one of the input's own."""
        return name in TYPES

    def column(self, name: str) -> pa.ChunkedArray:
        """Return one of the six columns, "retweeted", or one of the input's own."""
        if self.is_stored(name):
            chunks = [chunk for shard in self.shards for chunk in shard.column(name).chunks]
            return pa.chunked_array(chunks, TYPES[name])
        self.origin.check()
        return self.memo(("column", name), lambda: self.origin.column(name))

    def check_times(self) -> None:
        if self._store.time_fault:
            raise InputError(self._store.time_fault)

    def times(self) -> pa.ChunkedArray:
        """Return `created_at`, for jobs that need times. A time column that is there and cannot be read is refused."""
        self.check_times()
        return self.column("created_at")

    def batches(self, columns: Sequence[str] = COLUMNS) -> Iterator[pa.Table]:
        if not self.shards:
            yield no_posts(columns)
            return
        at_once = max(1, BATCH_POSTS // len(self.shards[0]))
        for first in range(0, len(self.shards), at_once):
            yield pa.concat_tables(shard_table(shard, columns) for shard in self.shards[first : first + at_once])

    def take(self, rows: Array, columns: Sequence[str] = COLUMNS) -> pa.Table:
        """Return these posts, in this order. The columns are any that `column` gives."""
        rows = check_rows(rows, len(self))
        if all(map(self.is_stored, columns)):
            return gather_posts(self.shards, rows, columns)
        rising, order = np.unique(rows, return_inverse=True)
        return reordered(pa.table({name: take_rising(self.column(name), rising) for name in columns}), order)

    def tokens(self, rows: Array | None = None) -> Tokens:
        """Return a copy of these posts' words in this order, or without `rows` all words, which must not be changed."""
        store = self._store
        if isinstance(store, MemoryStore):
            return store.tokens if rows is None else take_tokens(store.tokens, check_rows(rows, len(self)))
        if rows is None:
            return self.memo("tokens", lambda: gather_tokens(self.shards, np.arange(len(self))))
        return gather_tokens(self.shards, check_rows(rows, len(self)))

    def write(
        self, rows: Array, path: str | os.PathLike[str], format: str | None = None, *, exact: bool = False
    ) -> int:
        """Write the records of these rows as `Summary.write` does those of its picks, and return how many they are."""
        return self.origin.write(rows, path, format, exact=exact)


def _check_holds_nothing_else(path: str | os.PathLike[str]) -> None:
    """Refuse to replace a file that is no index. `fastsum index -o *.csv` names a file of posts as the output."""
    target = check_writable(path)
    if target.exists() and target.stat().st_size and index_path(target) is None:
        raise InputError(f"{os.fspath(path)} is there already, and is not an index: remove it, or choose another name")


def _folder_of(path: str | os.PathLike[str]) -> str:
    return str(check_writable(path).parent)


def _add_to_index(tweets: Tweets, path: str | os.PathLike[str], options: ReadOptions) -> None:
    index = Index(IndexFile.open(path))
    if index.file.version < VERSION:
        with only_writer(path), atomic_path(path) as temporary, temporary.open("wb") as upgraded:
            write_store(upgraded, index, index.origin, _folder_of(path))
    with only_writer(path) as file:
        index = Index(IndexFile.open(path))
        IndexWriter(file, index.file).clear_unused()  # a killed addition may not have come to that
        unread = open_unread(tweets, options, index)
        if unread is None:
            log.info(f"{os.fspath(path)} has all these posts already")
        else:
            add_posts(file, index, unread)


def _reload(location: IndexName, timezone: str | None) -> Corpus:
    index = Index(IndexFile.reopen(location))
    return Corpus._holding(index, index.origin.in_zone(timezone))


def _from_bytes(data: bytes) -> Corpus:
    index = Index(IndexFile(pa.BufferReader(data), "this pickled Corpus"))
    return Corpus._holding(index, index.origin)
