"""Turns the caller's dense arguments into arrays of a type and a layout that the library takes."""

import functools
import sys
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike, NDArray

from ._gpu_arrays import GpuArray, gpu_array, is_tensor, refuse_gradient


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


HostArray: TypeAlias = NDArray[Any]
Array: TypeAlias = HostArray | GpuArray
Dense: TypeAlias = ArrayLike | SupportsDLPack
Scalar: TypeAlias = np.dtype[Any]

_SCALARS = "fdFD"
_HOST_DEVICES = (1, 3)  # DLPack's kDLCPU, and kDLCUDAHost for pinned memory.


def is_sparse(value: object) -> bool:
    # Whoever has a sparse matrix has imported such a module, and nobody else should have to.
    modules = (sys.modules.get(name) for name in ("scipy.sparse", "cupyx.scipy.sparse"))
    return any(module is not None and module.issparse(value) for module in modules)


def as_array(name: str, value: Any) -> Array:
    """Shares the argument's memory if it has any."""
    array = value if type(value) is np.ndarray or isinstance(value, GpuArray) else _convert(name, value)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{name} must be an array of numbers, not {type(value).__name__} of {array.dtype}")
    return array


def _convert(name: str, value: Any) -> Array:
    if is_sparse(value):
        raise TypeError(f"{name} must be dense here; convert it with .toarray()")
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, whose mask would be ignored; use .filled()")
    if (on_gpu := gpu_array(value)) is not None:
        return on_gpu
    if hasattr(value, "__dlpack_device__"):
        if value.__dlpack_device__()[0] not in _HOST_DEVICES:
            raise TypeError(f"{name} is on a GPU; give it as an array of CuPy or PyTorch, with from_dlpack")
        if is_tensor(value):
            refuse_gradient(value)
            return np.asarray(value.resolve_conj().resolve_neg().numpy())
        if not hasattr(value, "__array__"):
            return np.from_dlpack(value)
    return np.asarray(value)


def supported(dtype: Scalar) -> Scalar:
    if dtype.char not in _SCALARS:
        raise TypeError(
            f"Starling does not compute in {dtype}; convert with .astype(float) or .astype(complex)"
        )
    return np.dtype(dtype.char)  # In the machine's byte order.


@functools.cache
def numpy_type(*dtypes: Scalar) -> Scalar:
    """The type in which `numpy.linalg` computes: integers count as double precision."""
    return np.result_type(*[np.float64 if dtype.kind in "biu" else supported(dtype) for dtype in dtypes])


def scipy_type(*dtypes: Scalar) -> Scalar:
    """The type in which `scipy.linalg` computes: the smallest that holds all arguments."""
    return supported(np.result_type(np.float32, *dtypes))


def check_matrix(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        advice = "; for a stack of matrices, call once for each" if len(shape) > 2 else ""
        raise LinAlgError(f"{name} must be a matrix, but has shape {shape}{advice}")


def order_of(name: str, shape: tuple[int, ...]) -> int:
    """Of a matrix that must be square."""
    check_matrix(name, shape)
    if shape[0] != shape[1]:
        raise LinAlgError(f"{name} must be square, but has shape {shape}")
    return shape[0]


def as_columns(name: str, b: Array, n: int) -> Array:
    """A view of one right-hand side, or of several, as a matrix."""
    if b.ndim not in (1, 2) or len(b) != n:
        raise ValueError(f"{name} must have shape ({n},) or ({n}, k), but has shape {b.shape}")
    return b[:, None] if b.ndim == 1 else b


def is_column_major(a: Array, dtype: Scalar) -> bool:
    """Whether the library can view the matrix as it is. Its columns may have gaps between them."""
    flags = a.flags
    if a.dtype != dtype or not flags.aligned:
        return False
    if flags.f_contiguous:
        return True
    down, across = a.strides
    return down == a.itemsize and across % down == 0 and across >= len(a) * down


def column_major(a: Array, dtype: Scalar) -> Array:
    """The matrix itself if the library can read it, and otherwise a copy."""
    return a if is_column_major(a, dtype) else column_major_copy(a, dtype)


def empty(shape: tuple[int, ...], dtype: Scalar, *beside: object) -> Array:
    """Column-major, and on a GPU if one of those arrays is."""
    for array in beside:
        if type(array) is not np.ndarray and isinstance(array, GpuArray):  # The first test is far quicker.
            return array.empty(shape[::-1], dtype).T
    return np.empty(shape, dtype, "F")


def column_major_copy(a: Array, dtype: Scalar) -> Array:
    if isinstance(a, GpuArray):
        on_gpu = empty(a.shape, dtype, a)
        on_gpu[...] = a
        return on_gpu
    # NumPy transposes along whole columns, which misses the cache at every entry of a tall matrix.
    band = 128
    if len(a) <= band or a.flags.f_contiguous:
        return np.array(a, dtype, order="F")
    copy = np.empty(a.shape, dtype, order="F")
    for first in range(0, len(a), band):
        copy[first : first + band] = a[first : first + band]
    return copy


def writable(a: Array, dtype: Scalar, overwrite: bool) -> Array:
    """A column-major matrix for the library to overwrite: the caller's only if they allow it."""
    if overwrite and a.flags.writeable and is_column_major(a, dtype):
        return a
    return column_major_copy(a, dtype)


def stored(a: Array, dtype: Scalar) -> tuple[Array, bool]:
    """A column-major matrix, and whether that is the transpose of `a`. Neither order is copied."""
    if type(a) is np.ndarray and a.dtype is dtype and (flags := a.flags).forc and flags.aligned:
        return (a, False) if flags.f_contiguous else (a.T, True)
    if is_column_major(a, dtype):
        return a, False
    if is_column_major(a.T, dtype):
        return a.T, True
    return stored(
        column_major_copy(a, dtype) if isinstance(a, GpuArray) else np.array(a, dtype, order="K"), dtype
    )


def on_host(a: Array) -> HostArray:
    return a.download() if isinstance(a, GpuArray) else a


def may_overlap(a: Array, b: Array) -> bool:
    if isinstance(a, GpuArray) and isinstance(b, GpuArray):
        return a.bounds[0] < b.bounds[1] and b.bounds[0] < a.bounds[1]
    return not isinstance(a, GpuArray) and not isinstance(b, GpuArray) and np.may_share_memory(a, b)


def is_finite(a: Array) -> bool:
    return bool((a.library.isfinite(a.native) if isinstance(a, GpuArray) else np.isfinite(a)).all())


def conjugate(a: Array) -> None:
    if isinstance(a, GpuArray):
        a.native.imag *= -1
    else:
        np.conjugate(a, out=a)


def triangle(a: Array, lower: bool) -> Array:
    """A copy, with zeros in the other triangle."""
    if isinstance(a, GpuArray):
        return a.like((a.library.tril if lower else a.library.triu)(a.native))
    return np.tril(a) if lower else np.triu(a)
