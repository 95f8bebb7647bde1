"""QR, and least squares."""

from typing import Any, NamedTuple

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
    numpy_type,
    stored,
    triangle,
)
from ._reports import check_factors, combine, record
from ._results import like_arguments


class QRResult(NamedTuple):
    Q: Array
    R: Array


@like_arguments
def qr(a: Dense, mode: str = "reduced") -> Any:
    """A = Q·R, as `numpy.linalg.qr`. A NaN or an infinity raises `LinAlgError`.

    The modes `"reduced"` and `"complete"` return `(Q, R)`, `"r"` returns R, and `"raw"` returns the
    transpose of LAPACK's factored matrix, and its τ.
    """
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"mode is {mode!r}, and must be 'reduced', 'complete', 'r' or 'raw'")
    a = as_array("a", a)
    check_matrix("a", a.shape)
    dtype = numpy_type(a.dtype)
    factors, tau = column_major_copy(a, dtype), np.empty(min(a.shape), dtype)
    factoring = record(_core.factor_qr(factors, tau))
    check_factors("a", factoring)
    if mode == "raw":
        return factors.T, tau
    inner = len(a) if mode == "complete" else len(tau)
    r = triangle(factors[:inner].T, True).T  # In the order of memory.
    if mode == "r":
        return r
    q = empty((len(a), inner), dtype, a)
    record(combine(factoring, _core.form_q(factors, tau, q)))
    return QRResult(q, r)


@like_arguments
def lstsq(a: Dense, b: Dense, rcond: float | None = None) -> tuple[Array, Array, int, None]:
    """The shortest x that minimizes ‖b − Ax‖₂, as `numpy.linalg.lstsq`.

    It computes in double precision, and an A of that precision is not copied in either order.

    Returns `(x, residuals, rank, None)`: no singular values are computed. `residuals` has the sums of
    squares, and as in NumPy is empty unless A is tall and of full rank.

    A column counts as dependent if a share of its length of at most `rcond` lies outside the span of the
    others. Unlike NumPy's rank, that does not depend on the columns' units. `None`, 0 or a negative
    number stands for 128 or more rounding errors. Raises `LinAlgError` if x does not pass its checks.
    """
    a, b = as_array("a", a), as_array("b", b)
    check_matrix("a", a.shape)
    rows, columns = a.shape
    right_sides = as_columns("b", b, rows)
    if rcond is not None and not rcond < 1:
        raise ValueError(f"rcond is {rcond}, and must be under 1")
    result_type = numpy_type(a.dtype, b.dtype)
    dtype = np.result_type(result_type, np.float64)
    x = np.empty((columns, right_sides.shape[1]), dtype, "F")
    tolerance = max(float(rcond or 0), 0.0)
    fields = record(_core.fit(x, *stored(a, dtype), column_major(right_sides, dtype), tolerance))
    if fields["status"] != "success":
        raise LinAlgError(fields["failure"])
    norms = fields["residual_norms"] if fields["rank"] == columns < rows else []
    with np.errstate(over="ignore"):
        solution = x.reshape(columns, *b.shape[1:]).astype(result_type, copy=False)
        squares = np.square(norms).astype(solution.real.dtype)
    if not np.isfinite(solution).all():
        raise LinAlgError("the solution overflows")
    return solution, squares, fields["rank"], None
