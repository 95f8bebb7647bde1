"""The dense product."""

from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, Dense, as_array, check_matrix, is_column_major, stored, supported
from ._reports import record


def matmul(a: Dense, b: Dense, /, out: Array | None = None) -> Any:
    """The product of two matrices or vectors, as `numpy.matmul`: an array, or for two vectors a scalar.

    Matrices in C or Fortran order are not copied. The result is in C order, or goes to `out`.
    Stacks of matrices are refused, and so is a product of integers, which would not be exact.
    """
    a, b = as_array("a", a), as_array("b", b)
    dtype = supported(np.result_type(a.dtype, b.dtype))
    left = a[None, :] if a.ndim == 1 else a
    right = b[:, None] if b.ndim == 1 else b
    check_matrix("a", left.shape)
    check_matrix("b", right.shape)
    if left.shape[1] != right.shape[0]:
        raise ValueError(f"cannot multiply shapes {a.shape} and {b.shape}")
    shape = a.shape[:-1] + b.shape[1:]
    if out is not None:
        _check_out(out, shape, dtype)
        if _can_write_directly(out, left, right, dtype):
            _multiply(left, right, out)
            return out

    product = np.empty((left.shape[0], right.shape[1]), dtype)
    _multiply(left, right, product)
    if out is None:
        return product.reshape(shape)[()]
    out[...] = product.reshape(shape)
    return out


def _check_out(out: object, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if not isinstance(out, np.ndarray) or np.ma.isMaskedArray(out):
        raise TypeError(f"out must be a NumPy array without a mask, not {type(out).__name__}")
    if not np.can_cast(dtype, out.dtype, "same_kind"):
        raise TypeError(f"out has type {out.dtype}, and cannot hold a product of {dtype}")
    if out.shape != shape:
        raise ValueError(f"out must have shape {shape}, but has shape {out.shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")


def _can_write_directly(out: Array, a: Array, b: Array, dtype: np.dtype[Any]) -> bool:
    if out.ndim != 2 or np.may_share_memory(out, a) or np.may_share_memory(out, b):
        return False
    return is_column_major(out, dtype) or is_column_major(out.T, dtype)


def _multiply(a: Array, b: Array, c: Array) -> None:
    if not is_column_major(c, c.dtype):
        a, b, c = b.T, a.T, c.T
    record(_core.multiply(*stored(a, c.dtype), *stored(b, c.dtype), c))
