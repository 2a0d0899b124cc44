"""Folders of generated posts, of any size, that take less time to make than to index.

`fastsum.datasets.generate` gives the first two million. More posts are variants of those: each has the time and the
sentence of one, its own id and author, and two more names from a power law, so that the vocabulary keeps growing.
Retweets of one post stay copies of each other.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import fastsum
from fastsum.io import SCHEMA

BASE, FILE_POSTS, GROUP_POSTS = 2_000_000, 2_000_000, 100_000


def _digits(numbers):
    return pa.array(numbers).cast(pa.string())


def _names(keys, salt):
    mixed = (keys.astype(np.uint64) + np.uint64(salt << 40)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    uniform = ((mixed >> np.uint64(11)) + 1.0) / 2.0**53
    return _digits((30 * (uniform**-2.5 - 1)).clip(max=1e12).astype(np.int64))


def _variants(posts):
    """Return a function from a range of rows to those posts."""
    base = fastsum.datasets.generate(min(posts, BASE)).combine_chunks()
    if posts <= BASE:
        return lambda start, stop: base[start:stop]
    prefixes, sentences = pc.extract_regex(base["text"].chunk(0), r"^(?P<a>(?:RT @\w+: )?)(?P<b>.*)").flatten()
    codes = sentences.dictionary_encode().indices.to_numpy().astype(np.int64)

    def some(start, stop):
        rows = np.arange(start, stop)
        own, variant = rows * BASE // posts, rows * BASE % posts // BASE
        keys, table = variant * BASE + codes[own], base.drop_columns(["id", "text"]).take(own)
        words = prefixes.take(own), "z", _names(keys, 1), " q", _names(keys, 2), " ", sentences.take(own)
        user = pc.binary_join_element_wise(table["user"], _digits(variant), "_")
        made = {"id": _digits(rows + 1), "text": pc.binary_join_element_wise(*words, ""), "user": user}
        return pa.table({name: made[name] if name in made else table[name] for name in SCHEMA.names}, SCHEMA)

    return some


def generated_folder(parent, posts):
    """A folder of Parquet files in time order. One that is there is kept."""
    if not (folder := Path(parent, f"generated-{posts}")).exists():
        (unfinished := folder.with_suffix(".unfinished")).mkdir(parents=True, exist_ok=True)
        some, plain = _variants(posts), {"use_dictionary": False, "write_statistics": False}
        for number, first in enumerate(range(0, posts, FILE_POSTS)):
            with pq.ParquetWriter(unfinished / f"{number:05}.parquet", SCHEMA, compression="lz4", **plain) as writer:
                for start in range(first, min(first + FILE_POSTS, posts), GROUP_POSTS):
                    writer.write_table(some(start, min(start + GROUP_POSTS, posts)))
        unfinished.rename(folder)
    return folder
