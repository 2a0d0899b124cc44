"""The one definition of a post's TF-IDF vector."""

import numpy as np
from numpy.typing import DTypeLike

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Array, Floats, read_only
from fastsum.kernels.sparse import Csr, frozen

SIMILAR_COSINE = 0.25
"""The cosine from which a post counts as similar to another."""
_LOG_TF = 1 + np.log10(np.arange(64).clip(1))


@kernel
def weigh_words(counts: Csr, idf: Floats, logarithmic: bool, values: Array) -> None:
    """Write tf · idf for each entry of `counts` to `values`. Linear in the entries. Any number of threads."""
    for at in range(len(values)):
        count = np.uint32(counts.data[at])
        tf = np.float64(count)
        if logarithmic:
            tf = _LOG_TF[count] if count < len(_LOG_TF) else 1 + np.log10(tf)
        values[at] = idf[np.uint32(counts.indices[at])] * tf


def tf_idf(
    counts: Csr, idf: Floats, *, logarithmic: bool = False, unit: bool = False, dtype: DTypeLike = np.float64
) -> Csr:
    """Weigh each count as count · idf, or if `logarithmic` as (1 + log10 count) · idf. `unit` rows have length 1."""
    values = np.empty(len(counts.indices), dtype)
    weigh_words(frozen(counts), read_only(idf), logarithmic, values)
    if unit:
        sizes = np.diff(counts.indptr)
        lengths = np.sqrt(np.add.reduceat(values * values, counts.indptr[:-1][sizes > 0]))
        values /= np.repeat(np.where(lengths > 0, lengths, 1), sizes[sizes > 0])
    return counts._replace(data=values)
