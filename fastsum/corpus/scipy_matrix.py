"""The kernels' matrix as SciPy's. It stands apart because importing SciPy is slow, and the main jobs do without."""

import numpy as np
from scipy import sparse

from fastsum.kernels.sparse import Csr


def to_scipy(matrix: Csr, columns: int) -> sparse.csr_array:
    """Share the entries where they number under 2^31. Past that SciPy needs 64-bit indices, and copies them."""
    indptr = matrix.indptr.astype(np.int32) if matrix.indptr[-1] < 2**31 else matrix.indptr
    data = matrix.data if len(matrix.data) else np.ones(len(matrix.indices), np.int32)
    return sparse.csr_array((data, matrix.indices, indptr), shape=(len(indptr) - 1, columns))
