"""Cholesky's factorization, and the solve with its factor.

A matrix in C order is, to the library, the transpose of A: the conjugate matrix, in the other
triangle. The factor of that is the transpose of A's, so neither order needs rearranging.
"""

from . import _core
from ._arrays import (
    Array,
    Dense,
    Scalar,
    as_array,
    as_columns,
    conjugate,
    may_overlap,
    numpy_type,
    order_of,
    scipy_type,
    stored,
    triangle,
    writable,
)
from ._reports import check_before_overwriting, check_factors, check_solution, record
from ._results import like_arguments


@like_arguments
def cholesky(a: Dense, /, *, upper: bool = False) -> Array:
    """The factor L of A = L·Lᴴ, or with `upper` U of A = Uᴴ·U, as `numpy.linalg.cholesky`.

    Only that triangle of A is read. Raises `LinAlgError` unless A is finite and positive definite.
    """
    a = as_array("a", a)
    order_of("a", a.shape)
    dtype = numpy_type(a.dtype)
    return _factor(triangle(a, not upper), dtype, not upper, overwrite=True)


@like_arguments
def cho_factor(
    a: Dense, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    """Cholesky's factor for `cho_solve`, as `scipy.linalg.cho_factor`. Returns `(c, lower)`.

    Only one triangle is read, and the other keeps A's entries. With `overwrite_a`, a matrix in C or
    Fortran order is factored in place. Raises `LinAlgError` unless A is positive definite and,
    whatever `check_finite` says, finite.
    """
    a = as_array("a", a)
    order_of("a", a.shape)
    if overwrite_a and check_finite:
        check_before_overwriting(a)
    return _factor(a, scipy_type(a.dtype), bool(lower), overwrite_a), bool(lower)


@like_arguments
def cho_solve(
    c_and_lower: tuple[Dense, bool], b: Dense, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """Solves A·x = b with the factor from `cho_factor`, as `scipy.linalg.cho_solve`.

    A zero on the factor's diagonal raises `LinAlgError`, and with `check_finite` so does a solution
    that is not finite.
    """
    c, lower = c_and_lower
    c, b = as_array("c", c), as_array("b", b)
    columns = as_columns("b", b, order_of("c", c.shape))
    dtype = scipy_type(c.dtype, b.dtype)
    x = writable(columns, dtype, overwrite_b and not may_overlap(b, c))
    factor, is_transposed = stored(c, dtype)
    is_conjugated = is_transposed and dtype.kind == "c"
    if is_conjugated:
        conjugate(x)
    fields = record(_core.solve_cholesky(factor, bool(lower) != is_transposed, x))
    if is_conjugated:
        conjugate(x)
    check_factors("c", fields)
    if check_finite:
        check_solution(x, fields)
    return x.reshape(b.shape)


def _factor(a: Array, dtype: Scalar, lower: bool, overwrite: bool) -> Array:
    matrix, is_transposed = stored(a, dtype)
    factor = writable(matrix, dtype, overwrite or not may_overlap(matrix, a))
    check_factors("a", record(_core.factor_cholesky(factor, lower != is_transposed)))
    return factor.T if is_transposed else factor
