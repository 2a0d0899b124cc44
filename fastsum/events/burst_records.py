"""Bursts as the detector leaves them: with their key words and possible headlines, but no text."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import EARLIEST, LATEST
from fastsum._util.arrays import Array, Bools, Int64s
from fastsum._util.saved import State, require, saved_array, saved_table, within
from fastsum.events.describe import BURST, KEY_WORDS
from fastsum.events.volumes import SIZES
from fastsum.io.columns import integers

_INHERITED_STRIDE = 0
WORDS = pa.list_(pa.large_string(), KEY_WORDS)


def inherited_records(count: int) -> Array:
    """Return blank records for the events of a state of version 1."""
    records = np.zeros(count, BURST)
    records["stride"] = _INHERITED_STRIDE
    return records


def are_inherited(records: Array) -> Bools:
    """Return which records are no true bursts, but events from a state of version 1.

    Those count all the posts of their time. The stored record has no field to say so, and so they are marked by a
    `stride` that no sample can have.
    """
    return np.asarray(records["stride"] == _INHERITED_STRIDE)


def join_records(parts: Sequence[Array]) -> Array:
    """Join arrays of `BURST`. They are copied as bytes, as NumPy would copy them field by field."""
    return np.concatenate([np.empty(0, np.uint8), *(part.view(np.uint8) for part in parts)]).view(BURST)


def excess_posts(records: Array) -> Array:
    """Return how many posts each burst has beyond its first key word's usual share. An inherited event counts all."""
    lifts = np.where(are_inherited(records), np.inf, records["lift"])
    return np.asarray(records["posts"] * (1 - 1 / lifts.clip(1)))


def key_word_vectors(records: Array) -> Array:
    """Return a unit vector for each burst: the square roots of its key words' shares of their strength."""
    strengths = records["strengths"].astype(np.float64)
    return np.asarray(np.sqrt(strengths / strengths.sum(axis=-1, keepdims=True).clip(1e-30)))


class Bursts(NamedTuple):
    records: Array  # of BURST, whose `words` are numbered as they were when it settled
    words: pa.Array  # each one's key words, padded with nulls

    @classmethod
    def named(cls, records: Array, vocabulary: pa.Array) -> Self:
        """Return these records with the spelling of their key words."""
        numbers = records["words"].ravel()
        words = vocabulary.take(integers(numbers, numbers >= 0)).cast(pa.large_string())
        return cls(records, pa.FixedSizeListArray.from_arrays(words, KEY_WORDS))

    @classmethod
    def joined(cls, parts: Sequence["Bursts"] = ()) -> Self:
        records = join_records([part.records for part in parts])
        words = pa.concat_arrays([pa.nulls(0, WORDS), *(part.words for part in parts)])
        return cls(records, words)

    def only(self, chosen: Array) -> "Bursts":
        """Return a copy of the bursts that a mask or some positions choose."""
        places = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen
        return Bursts(self.records.take(places), self.words.take(integers(places)))

    def part(self, places: slice) -> "Bursts":
        """Return a view of some consecutive bursts."""
        return Bursts(self.records[places], self.words[places])

    def are_openings(self) -> Bools:
        """Return which bursts start in the very first window."""
        records = self.records
        is_opening: Bools = (records["turn"] == 0) & ~are_inherited(records)
        is_opening &= records["time"] < records["end"] - 2 * records["size"]
        return is_opening

    def rows(self) -> Int64s:
        """Return the rows of all the possible headlines."""
        rows: Int64s = self.records["rows"].ravel()
        return rows[rows >= 0]

    def state(self, name: str) -> State:
        return {name: self.records, f"{name}_words": pa.table({"words": self.words})}

    @classmethod
    def from_state(cls, state: State, name: str) -> Self:
        """Return the bursts that were saved under a name. Arrays that disagree raise `ValueError`."""
        words = saved_table(state, f"{name}_words", pa.schema({"words": WORDS}))["words"].combine_chunks()
        records = saved_array(state, name, BURST, len(words))
        require(not words.null_count and (records["rows"][:, 0] >= 0).all(), name)
        for field in ("importance", "strengths", "merits", "posts", "stride", "copies", "size"):
            within(records[field], 0, 1e15, name)
        for field in ("time", "end"):
            within(records[field], EARLIEST - SIZES[-1], LATEST + 7 * SIZES[-1], name)
        return cls(records, words)
