"""The checked solver."""

from numpy.linalg import LinAlgError

from . import _core
from ._arrays import Array, Dense, as_array, as_columns, column_major, empty, numpy_type, order_of, stored
from ._reports import LinAlgWarning, record
from ._results import like_arguments, warn
from ._systems import Sparse, dense_or_sparse, is_dense, library_matrix, limits


@like_arguments
def solve(
    a: Dense | Sparse,
    b: Dense,
    *,
    method: str = "auto",
    rtol: float = 0.0,
    atol: float = 0.0,
    maxiter: int | None = None,
    preconditioner: str | None = None,
) -> Array:
    """Solves A·x = b, as `numpy.linalg.solve`, and checks the answer. A may be dense or sparse.

    `b` is a vector, or a matrix with a right-hand side in each column. A dense A in C or Fortran order and a
    sparse one in CSR are read where they are; any other is converted first.

    Args:
        method: `"auto"`, or a method that is then never replaced, such as `"lu"`, `"cholesky"` or `"cg"`.
        rtol, atol: Bounds on ‖b − Ax‖₂ / ‖b‖₂ and on ‖b − Ax‖₂. If either is not 0, each column must meet
            one that is not. Otherwise the solver judges the error in x.
        maxiter: The most iterations for each column.
        preconditioner: For an iteration, such as `"none"`, `"jacobi"` or `"amg"`.

    Raises `LinAlgError` if no solution passes the checks. If A is singular or nearly so, and x solves the
    system all the same, a `LinAlgWarning` says so. `last_report()` has the method and the residual.
    """
    if not isinstance(method, str):
        raise TypeError(f"method must be a name such as 'lu', not {type(method).__name__}")
    if preconditioner is not None and not isinstance(preconditioner, str):
        raise TypeError("preconditioner must be a name such as 'jacobi'")
    matrix, b = dense_or_sparse("a", a), as_array("b", b)
    columns = as_columns("b", b, order_of("a", matrix.shape))
    dtype = numpy_type(matrix.dtype, b.dtype)
    bounds = limits(rtol, atol, maxiter)
    x = empty(columns.shape, dtype, columns)
    given = stored(matrix, dtype) if is_dense(matrix) else (library_matrix(matrix, dtype), False)
    fields = record(_core.solve(x, *given, column_major(columns, dtype), bounds, method, preconditioner))
    if fields["status"] != "success":
        raise LinAlgError(fields["failure"])
    for text in fields["warnings"]:
        warn(text, LinAlgWarning)
    return x.reshape(b.shape)
