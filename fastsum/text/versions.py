"""Find the whole post of which another is the cut-off beginning."""

import numpy as np

from fastsum.arrays import Int64s
from fastsum.kernels.copies import first_with_hash, hash_rows
from fastsum.kernels.prefixes import HEAD, Prefixes, extend_prefixes
from fastsum.kernels.sparse import Csr, Tokens, frozen
from fastsum.text.rows import take_tokens

_ROWS_A_CALL = 1 << 20


def longest_versions(tokens: Tokens, rows: Int64s, among: Int64s) -> Int64s:
    """For each row, the longest of `among` that has more words and begins with all its words but the last, which
    may be cut. That is the row itself where there is none, or where it has no more than `HEAD` words.
    """
    starts, no_data = tokens.indptr[rows], np.empty(0, np.int32)
    lengths = tokens.indptr[rows + 1] - starts
    long = np.flatnonzero(lengths > HEAD)
    total = 2 * len(long)
    # As an `indptr`, these ends make every other row a post's head or its prefix.
    ends = np.column_stack([starts, starts + HEAD, starts, starts + lengths - 1])[long].ravel()
    runs = take_tokens(Tokens(ends, tokens.ids), 2 * np.arange(total))
    slots, first = np.full(1 << (4 * total).bit_length(), -1, np.int32), np.empty(total, np.int32)
    prefixes = Prefixes(np.empty(total, np.int64), slots, np.zeros(total, np.int64))
    hash_rows(frozen(Csr(*runs, no_data)), 0, total, prefixes.hashes)
    first_with_hash(prefixes.hashes, slots, 0, total, first)
    for start in range(0, len(among), _ROWS_A_CALL):
        extend_prefixes(frozen(Csr(*tokens, no_data)), among[start : start + _ROWS_A_CALL].astype(np.int64), prefixes)
    found, versions = prefixes.longest[first[1::2]], rows.copy()
    versions[long] = np.where(found > lengths[long] << 32, -found % (1 << 32), rows[long])
    return versions
