"""How alike each row is to the groups that it is in, without comparing rows pair by pair."""

from fastsum._jit.decorators import kernel
from fastsum._util.arrays import Floats
from fastsum.kernels.sparse import Csr, entry, row_dot


@kernel
def add_group_dots(groups: Csr, matrix: Csr, sums: Floats, dots: Floats) -> None:
    """Add Σ_g groups[g, t] · (matrix[t] · s_g) to `dots[t]`, where s_g = Σ_u groups[g, u] · matrix[u].

    With 0/1 groups that is a row's summed dot product with its group. With the matrix's transpose for groups it is
    the squared norm of column t of matrix · matrixᵀ. `sums` is zeros, one a column, and is left so. Linear in the
    entries of each group's rows. Any number of threads, each with its own `sums` and `dots`.
    """
    for group in range(len(groups.indptr) - 1):
        start, stop = groups.indptr[group], groups.indptr[group + 1]
        for member in range(start, stop):
            row = groups.indices[member]
            share = entry(groups, member)
            for at in range(matrix.indptr[row], matrix.indptr[row + 1]):
                sums[matrix.indices[at]] += share * entry(matrix, at)
        for member in range(start, stop):
            row = groups.indices[member]
            dots[row] += entry(groups, member) * row_dot(matrix, row, sums)
        for member in range(start, stop):
            row = groups.indices[member]
            for at in range(matrix.indptr[row], matrix.indptr[row + 1]):
                sums[matrix.indices[at]] = 0.0
