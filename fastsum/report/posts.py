"""Reads the posts that a report quotes."""

import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum.corpus.corpus import Corpus
from fastsum.report.contents import Post
from fastsum.report.originals import address_from_id, originals, unrounded

_COLUMNS = ("id", "text", "created_at", "user", "retweeted")


def _times(table: pa.Table) -> list[int | None]:
    return list(table["created_at"].cast(pa.int64()).to_pylist())


def _posts(table: pa.Table, addresses: list[str | None]) -> list[Post]:
    ids, texts, users, sources = (table[name].to_pylist() for name in ("id", "text", "user", "retweeted"))
    return list(map(Post, ids, texts, _times(table), users, sources, addresses))


def read_posts(corpus: Corpus, rows: Int64s) -> list[Post]:
    """Return the posts in these rows of a corpus."""
    if not len(rows):
        return []
    table = corpus.take(rows, _COLUMNS)
    return _posts(table, originals(corpus, rows, table["id"].to_pylist(), _times(table)))


def kept_posts(table: pa.Table) -> list[Post]:
    """Return the posts that a stream has kept for its stories. Their ids are judged all together."""
    is_intact = bool(unrounded(table["id"]).any())
    pairs = zip(table["id"].to_pylist(), _times(table), strict=True)
    return _posts(table, [address_from_id(id, time, is_intact=is_intact) for id, time in pairs])
