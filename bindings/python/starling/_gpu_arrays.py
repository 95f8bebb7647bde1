"""CuPy's and PyTorch's arrays on a GPU, behind as much of NumPy's interface as the package uses.

Their own library allocates and converts them, on its current stream. The extension module reads them through
DLPack.
"""

import sys
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Flags(NamedTuple):
    aligned: bool
    f_contiguous: bool
    writeable: bool = True


class GpuArray(ABC):
    dtype: np.dtype[Any]
    strides: tuple[int, ...]
    address: int
    is_plain = True
    """False if the entries in memory are not the array's values."""

    def __init__(self, native: Any, library: Any) -> None:
        self.native, self.library = native, library
        self.shape: tuple[int, ...] = tuple(native.shape)
        self.ndim = len(self.shape)

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> "GpuArray":
        """In C order, on the same device."""

    @abstractmethod
    def upload(self, array: NDArray[Any]) -> Any:
        """The library's own kind of array, on the same device."""

    @abstractmethod
    def download(self) -> NDArray[Any]: ...

    @abstractmethod
    def on_its_device(self) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def is_being_captured(self) -> bool:
        """Of the library's current stream."""

    @abstractmethod
    def wait_for_device(self) -> None: ...

    @abstractmethod
    def wait_for_stream(self) -> None:
        """The library's current one."""

    def like(self, native: Any) -> "GpuArray":
        return type(self)(native, self.library)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def T(self) -> "GpuArray":
        return self.like(self.native.T) if self.ndim == 2 else self

    @property
    def flags(self) -> Flags:
        """Of a matrix."""
        (rows, columns), (down, across) = self.shape, self.strides
        has_gap = (rows > 1 and down != self.itemsize) or (columns > 1 and across != rows * self.itemsize)
        return Flags(self.is_plain, 0 in self.shape or not has_gap)

    @property
    def bounds(self) -> tuple[int, int]:
        """The addresses of its first byte, and of the one after its last."""
        reaches = [(n - 1) * step for n, step in zip(self.shape, self.strides, strict=True)]
        first = self.address + sum(min(reach, 0) for reach in reaches)
        return first, first + sum(map(abs, reaches)) + self.itemsize

    def reshape(self, shape: Any) -> "GpuArray":
        return self.like(self.native.reshape(shape))

    def diagonal(self) -> "GpuArray":
        return self.like(self.native.diagonal())

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> "GpuArray":
        return self.like(self.native[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(value, GpuArray):
            value = value.native
        self.native[index] = self.upload(value) if isinstance(value, np.ndarray) else value

    def __dlpack__(self, **options: Any) -> Any:
        return self.native.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self.native.__dlpack_device__()


class CupyArray(GpuArray):
    def __init__(self, native: Any, library: Any) -> None:
        super().__init__(native, library)
        self.dtype, self.strides, self.address = native.dtype, native.strides, native.data.ptr

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> GpuArray:
        return self.like(self.library.empty(shape, dtype))

    def upload(self, array: NDArray[Any]) -> Any:
        return self.library.asarray(array, blocking=True)

    def download(self) -> NDArray[Any]:
        return np.asarray(self.native.get())

    def on_its_device(self) -> AbstractContextManager[Any]:
        device: AbstractContextManager[Any] = self.native.device
        return device

    def is_being_captured(self) -> bool:
        return bool(self.library.cuda.get_current_stream().is_capturing())

    def wait_for_device(self) -> None:
        self.native.device.synchronize()

    def wait_for_stream(self) -> None:
        self.library.cuda.get_current_stream().synchronize()


class TorchArray(GpuArray):
    def __init__(self, native: Any, library: Any) -> None:
        super().__init__(native, library)
        refuse_gradient(native)
        name = str(native.dtype).removeprefix("torch.")
        if native.layout != library.strided or name not in np.sctypeDict:
            raise TypeError(f"Starling does not take a {native.layout} tensor of {name}")
        self.dtype, self.address = np.dtype(name), native.data_ptr()
        self.strides = tuple(step * self.itemsize for step in native.stride())
        self.is_plain = not (native.is_conj() or native.is_neg())

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> GpuArray:
        return self.like(self.native.new_empty(shape, dtype=getattr(self.library, dtype.name)))

    def upload(self, array: NDArray[Any]) -> Any:
        # PyTorch takes neither negative strides nor an array that is read-only.
        packed = np.array(array, array.dtype.newbyteorder("="))
        return self.library.from_numpy(packed).to(self.native.device)

    def download(self) -> NDArray[Any]:
        return np.asarray(self.native.numpy(force=True))

    def on_its_device(self) -> AbstractContextManager[Any]:
        device: AbstractContextManager[Any] = self.library.cuda.device(self.native.device)
        return device

    def is_being_captured(self) -> bool:
        return bool(self.library.cuda.is_current_stream_capturing())

    def wait_for_device(self) -> None:
        self.library.cuda.synchronize()

    def wait_for_stream(self) -> None:
        self.library.cuda.current_stream().synchronize()


def refuse_gradient(tensor: Any) -> None:
    if tensor.requires_grad:
        raise TypeError("a tensor requires a gradient, which Starling does not give; use .detach()")


# Whoever has such an array has imported its library, and nobody else should have to.


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def gpu_array(value: Any) -> GpuArray | None:
    """None for anything but CuPy's arrays, and PyTorch's on a GPU."""
    if is_tensor(value):
        return TorchArray(value, sys.modules["torch"]) if value.is_cuda else None
    cupy = sys.modules.get("cupy")
    return CupyArray(value, cupy) if cupy is not None and isinstance(value, cupy.ndarray) else None
