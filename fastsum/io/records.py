"""The way from the rows of an input to its own columns and whole records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum.io.columns import Column, concatenated, rows_by_piece, with_null_rows, without_rows
from fastsum.io.fields.contents import listing
from fastsum.io.fields.layouts import wrapped
from fastsum.io.part import Part
from fastsum.io.quotes import Withheld, citing_rows
from fastsum.io.values import common_type


class PartRows(NamedTuple):
    """A part, and how its posts became rows."""

    part: Part
    length: int  # how many rows it gave
    dropped: Int64s  # its posts that got no row, rising


def _shown(values: Column, rows: PartRows, path: str, rule: Callable[[], Withheld]) -> Column:
    """A part's own column for the posts that got a row, without the cells that writing their records would change."""
    citing = np.setdiff1d(citing_rows(path, values), rows.dropped, assume_unique=True)
    if len(citing):
        suspects = rows.part.narrowed(citing, rule().suspects)
        if len(suspects):
            is_changed = rule().changed_cells(rows.part.records(suspects), path)
            values = with_null_rows(values, suspects[is_changed])
    return without_rows(values, rows.dropped)


@dataclass(frozen=True)
class Records:
    """The parts of an input, in the order of its rows."""

    parts: Sequence[PartRows]
    withheld: pa.ChunkedArray  # the posts and accounts that are private or deleted, which no record may quote
    private: bool  # whether the private posts were asked for

    def rule(self) -> Withheld:
        """What takes the withheld posts out of these records."""
        return Withheld(filter(None, self.withheld.to_pylist()), private=self.private)

    def column(self, name: str) -> pa.ChunkedArray:
        """One of the input's own columns, by any usual spelling of its name.

        It is null in the parts that lack it, and where a cell has something of a withheld post.
        """
        parts = [rows.part for rows in self.parts]
        names = list(dict.fromkeys(name for part in parts for name in part.names()))
        wrappers = {"", "post.", *(part.mapping.post_names.wrapper for part in parts if part.mapping)}
        spellings = (level.find(name) for level in wrapped(names) if level.wrapper in wrappers)
        path = next(filter(None, spellings), name)
        found = [part.own_column(path) for part in parts]
        if all(values is None for values in found) and any(rows.length for rows in self.parts):
            raise InputError(f"there is no column {name!r}. The columns are {listing(names)}")
        rule = cache(self.rule)
        pieces = [
            pa.nulls(rows.length) if values is None else _shown(values, rows, path, rule)
            for values, rows in zip(found, self.parts, strict=True)
        ]
        return concatenated(common_type(pieces))

    def locate(self, rows: Int64s) -> list[tuple[Part, Int64s]]:
        """Each part that has some of these rising rows, with its own numbers for them. Without rows, the first."""
        starts = np.cumsum([0, *(part.length for part in self.parts[:-1])])
        located = []
        for number, kept in rows_by_piece(starts, rows):
            part, _, dropped = self.parts[number]
            kept_before_dropped = dropped - np.arange(len(dropped))
            located.append((part, kept + np.searchsorted(kept_before_dropped, kept, "right")))
        return located or [(self.parts[0].part, rows)]
