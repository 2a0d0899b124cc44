"""SciPy's matrices to the kernels' and back. It stands apart because importing SciPy is slow."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fastsum._util.errors import InputError
from fastsum._util.parallel import map_ranges
from fastsum.kernels.sparse import Csr, frozen, survey_rows

_MAX_ROWS = 2**31 - 1


def from_scipy(matrix: Any) -> Csr:
    """Check every index and value, and return the matrix as kernels take it: read-only, and sharing what it can."""
    if not sparse.issparse(matrix) or matrix.format != "csr" or matrix.ndim != 2:
        raise InputError(f"a 2-D CSR matrix is needed, not a {type(matrix).__name__}: use scipy.sparse.csr_array")
    if matrix.dtype.kind not in "biuf" or max(matrix.shape) > _MAX_ROWS:
        raise InputError(f"the matrix needs real values, and under 2^31 rows and columns, unlike {matrix!r}")
    (height, width) = matrix.shape
    indptr = np.ascontiguousarray(matrix.indptr, np.int64)
    size = min(len(matrix.indices), len(matrix.data))
    if len(indptr) != height + 1 or indptr[0] != 0 or indptr[-1] > size or (indptr[1:] < indptr[:-1]).any():
        raise InputError("the CSR matrix is malformed: its indptr must rise from 0 to its entries, one step a row")
    indices = matrix.indices if matrix.indices.dtype == np.int32 else matrix.indices.clip(-1, width).astype(np.int32)
    data = matrix.data if matrix.dtype in (np.int32, np.float32) else matrix.data.astype(np.float64, copy=False)
    rows = frozen(Csr(indptr, np.ascontiguousarray(indices[: indptr[-1]]), np.ascontiguousarray(data[: indptr[-1]])))
    surveys = map_ranges(partial(survey_rows, rows, width), height)
    outside, unsorted, unfit, not_one = np.sum(surveys, axis=0)
    if outside:
        raise InputError(f"the CSR matrix is malformed: {outside:,} of its indices are outside its {width:,} columns")
    if unfit:
        raise InputError(f"the matrix must be finite and not negative, but {unfit:,} of its values are not")
    if unsorted:
        canonical = sparse.csr_array((rows.data.astype(np.float64), rows.indices.copy(), indptr.copy()), matrix.shape)
        canonical.sum_duplicates()
        return from_scipy(canonical)
    return rows if not_one else rows._replace(data=np.empty(0, np.int32))


def to_scipy(matrix: Csr, columns: int) -> sparse.csr_array:
    """Return a SciPy matrix that shares the entries. From 2^31 of them, SciPy needs 64-bit indices and copies them."""
    indptr = matrix.indptr.astype(np.int32) if matrix.indptr[-1] < 2**31 else matrix.indptr
    data = matrix.data if len(matrix.data) else np.ones(len(matrix.indices), np.int32)
    return sparse.csr_array((data, matrix.indices, indptr), shape=(len(indptr) - 1, columns))
