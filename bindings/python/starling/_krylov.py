"""The Krylov solvers, with SciPy's arguments and its `info`."""

import operator
import sys
from typing import Any, Protocol

from . import _core
from ._arrays import Array, Dense, as_array, empty, numpy_type, on_host, order_of
from ._gpu_arrays import GpuArray
from ._reports import record
from ._results import like_arguments
from ._systems import Limits, Sparse, contiguous, dense_or_sparse, library_matrix, limits


class Solver(Protocol):
    def __call__(
        self,
        A: Dense | Sparse,
        b: Dense,
        x0: Dense | None = None,
        *,
        rtol: float = 1e-5,
        atol: float = 0.0,
        maxiter: int | None = None,
        M: str | None = None,
        callback: None = None,
    ) -> tuple[Any, int]: ...


_DOCUMENTATION = """{summary}, as `scipy.sparse.linalg.{method}`.

Args:
    A: A dense or sparse matrix. A `LinearOperator` is refused.
    x0: The first guess, or zero.
    rtol, atol: The solve succeeds once ‖b − Ax‖₂ ≤ max(rtol·‖b‖₂, atol). Where A's rows differ in size,
        the residual must be small with the rows scaled too.
    maxiter: The most iterations: by default 10 n, and at least 1000.
    M: The name of one of Starling's preconditioners: `"jacobi"`, `"chebyshev"` or, except for `bicg`,
        `"amg"`. A matrix or a `LinearOperator` is refused.
    callback: Refused. `last_report()` has the iterations, and the residual after each.

Returns `(x, info)`. `info` is 0 after a success, and the number of iterations if they did not reach the
tolerance. It is -1 if the method broke down or does not suit A, or if the data are not finite.
`last_report().status` names the cause.
"""

_UNFINISHED = ("not_converged", "stagnated", "inaccurate")


@like_arguments
def _iterate(
    method: str,
    A: Dense | Sparse,
    b: Dense,
    x0: Dense | None,
    bounds: Limits,
    M: str | None,
    callback: None,
    restart: int = 0,
) -> tuple[Any, int]:
    if callback is not None:
        raise TypeError("callback is not supported; last_report().history has each iteration's residual")
    # Python code would run on a worker, and could deadlock with calls that wait for that worker.
    if not isinstance(M, str | None):
        raise TypeError("M must be None, or the name of a preconditioner such as 'jacobi' or 'amg'")
    matrix = dense_or_sparse("A", A)
    n = order_of("A", matrix.shape)
    b = _vector("b", b, n)
    dtype = numpy_type(matrix.dtype, b.dtype)
    x = empty((n,), dtype, b)
    x[:] = 0
    if x0 is not None:
        guess = _vector("x0", x0, n)
        if guess.dtype.kind == "c" and dtype.kind != "c":
            raise TypeError("x0 is complex, but A and b are real")
        x[:] = guess if isinstance(x, GpuArray) else on_host(guess)
    rtol, atol, most = bounds
    if rtol == atol == 0:
        rtol = sys.float_info.min  # To the library, two zeros ask for its default.
    fields = _core.iterate(
        x,
        library_matrix(matrix, dtype),
        contiguous(b, dtype),
        (rtol, atol, most),
        method,
        x0 is not None,
        "none" if M is None else M,
        restart,
    )
    if record(fields)["status"] == "success":
        return x, 0
    return x, max(fields["iterations"], 1) if fields["status"] in _UNFINISHED else -1


def _solver(method: str, summary: str) -> Solver:
    def iterate(
        A: Dense | Sparse,
        b: Dense,
        x0: Dense | None = None,
        *,
        rtol: float = 1e-5,
        atol: float = 0.0,
        maxiter: int | None = None,
        M: str | None = None,
        callback: None = None,
    ) -> tuple[Any, int]:
        result: tuple[Any, int] = _iterate(method, A, b, x0, limits(rtol, atol, maxiter), M, callback)
        return result

    iterate.__name__ = iterate.__qualname__ = method
    iterate.__doc__ = _DOCUMENTATION.format(summary=summary, method=method)
    return iterate


def _vector(name: str, value: Any, n: int) -> Array:
    vector = as_array(name, value)
    if vector.shape not in ((n,), (n, 1)):
        raise ValueError(f"{name} must have shape ({n},) or ({n}, 1), but has shape {vector.shape}")
    return vector.reshape(n)


cg = _solver("cg", "Conjugate gradients for a Hermitian positive definite A")
bicgstab = _solver("bicgstab", "Stabilized biconjugate gradients for any square A")
bicg = _solver("bicg", "Biconjugate gradients for any square A")
minres = _solver("minres", "Minimal residuals for a Hermitian A that need not be definite")


def gmres(
    A: Dense | Sparse,
    b: Dense,
    x0: Dense | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: str | None = None,
    callback: None = None,
) -> tuple[Any, int]:
    """Restarted GMRES for any square A, as `scipy.sparse.linalg.gmres`.

    `restart` is the number of iterations in a cycle, by default 20. As in SciPy, `maxiter` counts cycles.
    The other arguments and the result are those of `bicgstab`.
    """
    length = 20 if restart is None else operator.index(restart)
    if not 0 < length < 2**31:
        raise ValueError(f"restart is {restart}, and must be from 1 to {2**31 - 1}")
    rtol, atol, cycles = limits(rtol, atol, maxiter)
    result: tuple[Any, int] = _iterate(
        "gmres", A, b, x0, (rtol, atol, min(cycles * length, 2**61)), M, callback, length
    )
    return result
