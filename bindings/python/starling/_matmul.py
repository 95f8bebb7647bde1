"""The dense product."""

from typing import Any

import numpy as np

from . import _core
from ._arrays import (
    Array,
    Dense,
    as_array,
    check_matrix,
    empty,
    is_column_major,
    may_overlap,
    on_host,
    stored,
    supported,
)
from ._gpu_arrays import GpuArray, gpu_array, is_tensor
from ._reports import record
from ._results import like_arguments


@like_arguments
def matmul(a: Dense, b: Dense, /, out: Any = None) -> Any:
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
    target = None if out is None else _checked_out(out, shape, dtype)
    if target is not None and _can_write_directly(target, left, right, dtype):
        _multiply(left, right, target)
        return out

    product = empty((right.shape[1], left.shape[0]), dtype, left, right, target).T
    _multiply(left, right, product)
    if target is None:
        return product.reshape(shape)[()]
    target[...] = (product if isinstance(target, GpuArray) else on_host(product)).reshape(shape)
    return out


def _checked_out(given: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    out = given if isinstance(given, np.ndarray) else gpu_array(given)
    if out is None and is_tensor(given) and not (given.is_conj() or given.is_neg()):
        out = as_array("out", given)
    if out is None or np.ma.isMaskedArray(out):
        kinds = "a NumPy array without a mask, a CuPy array or a tensor"
        raise TypeError(f"out must be {kinds}, not {type(given).__name__}")
    if not np.can_cast(dtype, out.dtype, "same_kind"):
        raise TypeError(f"out has type {out.dtype}, and cannot hold a product of {dtype}")
    if out.shape != shape:
        raise ValueError(f"out must have shape {shape}, but has shape {out.shape}")
    if isinstance(out, np.ndarray) and not out.flags.writeable:
        raise ValueError("out is read-only")
    return out


def _can_write_directly(out: Array, a: Array, b: Array, dtype: np.dtype[Any]) -> bool:
    if out.ndim != 2 or may_overlap(out, a) or may_overlap(out, b):
        return False
    return is_column_major(out, dtype) or is_column_major(out.T, dtype)


def _multiply(a: Array, b: Array, c: Array) -> None:
    if not is_column_major(c, c.dtype):
        a, b, c = b.T, a.T, c.T
    record(_core.multiply(*stored(a, c.dtype), *stored(b, c.dtype), c))
