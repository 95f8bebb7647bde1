"""Gives a function's results the library and the device of its arguments."""

import functools
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ParamSpec

import numpy as np

from ._arrays import is_sparse
from ._gpu_arrays import GpuArray, gpu_array, is_tensor

Arguments = ParamSpec("Arguments")
_ONLY_NUMPY = frozenset([np.ndarray])


def like_arguments(function: Callable[Arguments, Any]) -> Callable[Arguments, Any]:
    """Arrays on a GPU decide, and otherwise a tensor does. NumPy's arrays may be mixed with either."""

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Any:
        has_no_library = "torch" not in sys.modules and "cupy" not in sys.modules
        if has_no_library or (not options and _ONLY_NUMPY.issuperset(map(type, arguments))):
            return function(*arguments, **options)
        given = list(_arrays_in((*arguments, *options.values())))
        on_gpu = [array for array in map(gpu_array, given) if array is not None]

        def result_as(convert: Callable[[Any], Any]) -> Any:
            result = function(*arguments, **options)
            return result if any(result is output for output in given) else _converted(result, convert)

        if not on_gpu:
            if any(map(is_tensor, given)):
                return result_as(sys.modules["torch"].from_numpy)
            return function(*arguments, **options)
        first = on_gpu[0]
        if any(
            each.library is not first.library or each.native.device != first.native.device for each in on_gpu
        ):
            raise TypeError("the arrays on GPUs must be of one library, and on one device")
        with first.on_its_device():
            if first.is_being_captured():
                raise RuntimeError(
                    "the current stream is being captured, and a CUDA graph cannot hold a call"
                )
            first.wait_for_device()
            result = result_as(first.upload)
            first.wait_for_stream()
            return result

    return call


def warn(text: str, category: type[Warning]) -> None:
    """At the line that called the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, category, stacklevel=level)


def _arrays_in(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if type(value) in (tuple, list) and len(value) == 2:  # Perhaps a factorization.
            yield from value
        else:
            yield getattr(value, "data", None) if is_sparse(value) else value


def _converted(result: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(result, tuple):
        parts = [_converted(part, convert) for part in result]
        return tuple(parts) if type(result) is tuple else type(result)(*parts)
    if isinstance(result, GpuArray):
        return result.native
    return convert(np.asarray(result)) if isinstance(result, np.ndarray | np.generic) else result
