"""LU, the solve with its factors, and the inverse."""

import math

import numpy as np
from numpy.linalg import LinAlgError

from . import _core
from ._arrays import (
    Array,
    Dense,
    as_array,
    as_columns,
    check_matrix,
    column_major,
    column_major_copy,
    empty,
    may_overlap,
    numpy_type,
    on_host,
    order_of,
    scipy_type,
    stored,
    writable,
)
from ._reports import LinAlgWarning, check_before_overwriting, check_factors, check_solution, combine, record
from ._results import like_arguments, warn


@like_arguments
def lu_factor(a: Dense, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Array, Array]:
    """LU with partial pivoting, as `scipy.linalg.lu_factor`. Returns `(lu, piv)`, which SciPy takes too.

    With `overwrite_a`, a matrix in Fortran order is factored in place. A zero pivot gives a
    `LinAlgWarning`. A NaN or an infinity raises `LinAlgError` whatever `check_finite` says, since the
    factorization finds it at no cost.
    """
    a = as_array("a", a)
    check_matrix("a", a.shape)
    if overwrite_a and check_finite:
        check_before_overwriting(a)
    lu = writable(a, scipy_type(a.dtype), overwrite_a)
    pivots = np.empty(min(a.shape), np.int32)
    fields = record(_core.factor_lu(lu, pivots))
    if fields["status"] == "singular":
        warn(f"a is singular: pivot {fields['info']} is zero", LinAlgWarning)
    else:
        check_factors("a", fields)
    return lu, pivots - 1


@like_arguments
def lu_solve(
    lu_and_piv: tuple[Dense, Dense],
    b: Dense,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves A·x = b with the factors from `lu_factor`, as `scipy.linalg.lu_solve`.

    `trans=1` solves with the transpose of A, and `trans=2` with its conjugate transpose. A zero pivot
    raises `LinAlgError`, and with `check_finite` so does a solution that is not finite.
    """
    lu, piv = lu_and_piv
    lu, piv, b = as_array("lu", lu), on_host(as_array("piv", piv)), as_array("b", b)
    n = order_of("lu", lu.shape)
    if piv.shape != (n,) or (n > 0 and (piv.dtype.kind not in "iu" or piv.min() < 0 or piv.max() >= n)):
        raise ValueError(f"piv must hold {n} integers from 0 to {n - 1}")
    if trans not in (0, 1, 2):
        raise ValueError(f"trans is {trans!r}, and must be 0, 1 or 2")
    dtype = scipy_type(lu.dtype, b.dtype)
    x = writable(as_columns("b", b, n), dtype, overwrite_b and not may_overlap(b, lu))
    fields = record(_core.solve_lu(column_major(lu, dtype), piv.astype(np.int32) + 1, int(trans), x))
    check_factors("lu", fields)
    if check_finite:
        check_solution(x, fields)
    return x.reshape(b.shape)


@like_arguments
def inv(a: Dense) -> Array:
    """The inverse of a square matrix, as `numpy.linalg.inv`.

    A zero pivot, a NaN or an infinity raises `LinAlgError`. A matrix that is singular to working
    precision gives a `LinAlgWarning`.
    """
    a = as_array("a", a)
    n = order_of("a", a.shape)
    dtype = numpy_type(a.dtype)
    # The inverse of the transpose is the transpose of the inverse, so the entries keep their order.
    matrix, is_transposed = stored(a, dtype)
    lu, pivots = column_major_copy(matrix, dtype), np.empty(n, np.int32)
    factoring = record(_core.factor_lu(lu, pivots))
    check_factors("a", factoring)
    inverse = empty((n, n), dtype, lu)
    inverse[...] = 0
    inverse[list(range(n)), list(range(n))] = 1
    fields = record(combine(factoring, _core.solve_lu(lu, pivots, 0, inverse)))

    size = _core.one_norm(inverse)
    if n > 0 and not 0 < size < math.inf:
        fields["status"] = "not_finite"
        raise LinAlgError("the inverse of a overflows or underflows")
    reciprocal = fields["reciprocal_condition"] = 1 / size / _core.one_norm(matrix) if n > 0 else 1.0
    if reciprocal < np.finfo(dtype).eps:
        cause = f"a is nearly singular: its reciprocal condition number is {reciprocal:.1e}"
        warn(f"{cause}, so the inverse may have no correct digit", LinAlgWarning)
    return inverse.T if is_transposed else inverse
