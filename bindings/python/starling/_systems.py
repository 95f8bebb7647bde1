"""The arguments that the solvers share: a dense or sparse matrix, and the limits of an iteration."""

import math
import operator
from typing import Any, Protocol, TypeAlias

import numpy as np

from ._arrays import Array, Scalar, as_array, column_major, is_sparse
from ._gpu_arrays import GpuArray


class Sparse(Protocol):
    """One of SciPy's or CuPy's sparse arrays or matrices, in any format."""

    def tocsr(self) -> Any: ...


Matrix: TypeAlias = Array | tuple[Array, Array, Array]
Limits: TypeAlias = tuple[float, float, int]

_LARGEST_INDEX = 2**31 - 1


def dense_or_sparse(name: str, a: Any) -> Any:
    if type(a) is not np.ndarray:
        if is_sparse(a):
            return a
        if hasattr(a, "matvec"):
            raise TypeError(f"{name} must be a dense or sparse matrix: Starling needs its entries")
    return as_array(name, a)


def is_dense(a: object) -> bool:
    return type(a) is np.ndarray or isinstance(a, np.ndarray | GpuArray)


def library_matrix(a: Any, dtype: Scalar) -> Matrix:
    """A column-major matrix, or the three arrays of compressed rows, whose structure the library checks."""
    if is_dense(a):
        return column_major(a, dtype)
    if a.shape[0] > _LARGEST_INDEX:
        raise ValueError(f"a sparse matrix may have at most {_LARGEST_INDEX} rows")
    rows = a.tocsr()
    columns = rows.indices
    if columns.dtype != np.int32:
        columns = columns.clip(-1, _LARGEST_INDEX)  # A bad index must not wrap around to a good one.
    starts = contiguous(rows.indptr, np.int32 if rows.indptr.dtype == np.int32 else np.int64)
    return starts, contiguous(columns, np.int32), contiguous(rows.data, dtype)


def contiguous(vector: Any, dtype: Scalar | type) -> Array:
    array = as_array("a vector", vector)
    if not isinstance(array, GpuArray):
        return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])
    return column_major(array[:, None], np.dtype(dtype))[:, 0]


def limits(rtol: float, atol: float, maxiter: int | None) -> Limits:
    if not (0 <= rtol < math.inf and 0 <= atol < math.inf):
        raise ValueError(f"rtol and atol must be finite and not negative, but are {rtol} and {atol}")
    if maxiter is None:
        return float(rtol), float(atol), -1
    if operator.index(maxiter) < 0:
        raise ValueError(f"maxiter is {maxiter}, and must not be negative")
    return float(rtol), float(atol), min(int(maxiter), 2**61)
