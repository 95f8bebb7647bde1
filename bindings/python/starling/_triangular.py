"""The solve with a triangular matrix."""

import numpy as np
from numpy.linalg import LinAlgError

from . import _core
from ._arrays import (
    Array,
    Dense,
    as_array,
    as_columns,
    conjugate,
    may_overlap,
    on_host,
    order_of,
    scipy_type,
    stored,
    writable,
)
from ._reports import check_solution, record
from ._results import like_arguments

_OPERATIONS = {0: "N", 1: "T", 2: "C", "N": "N", "T": "T", "C": "C"}


@like_arguments
def solve_triangular(
    a: Dense,
    b: Dense,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """Solves A·x = b with one triangle of A, as `scipy.linalg.solve_triangular`.

    `trans` is 0 or "N", 1 or "T" for the transpose of A, and 2 or "C" for its conjugate transpose. A zero
    on the diagonal raises `LinAlgError`, and with `check_finite` so does a solution that is not finite.
    """
    a, b = as_array("a", a), as_array("b", b)
    columns = as_columns("b", b, order_of("a", a.shape))
    if trans not in _OPERATIONS:
        raise ValueError(f"trans is {trans!r}, and must be 0, 1, 2, 'N', 'T' or 'C'")
    if not unit_diagonal and (zeros := np.flatnonzero(on_host(a.diagonal()) == 0)).size > 0:
        raise LinAlgError(f"a is singular: entry {zeros[0] + 1} of its diagonal is zero")
    dtype = scipy_type(a.dtype, b.dtype)
    x = writable(columns, dtype, overwrite_b and not may_overlap(b, a))
    matrix, is_transposed = stored(a, dtype)
    # Aᴴ·x = b is Aᵀ·conj(x) = conj(b), which suits either order of A.
    is_conjugated = _OPERATIONS[trans] == "C" and dtype.kind == "c"
    if is_conjugated:
        conjugate(x)
    turns = (_OPERATIONS[trans] != "N") != is_transposed
    fields = record(_core.solve_triangle(matrix, bool(lower) != is_transposed, turns, bool(unit_diagonal), x))
    if is_conjugated:
        conjugate(x)
    if check_finite:
        check_solution(x, fields)
    return x.reshape(b.shape)
