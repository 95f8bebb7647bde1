"""What a call did: its report, its failure or warning, and the trace of its tasks."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from numpy.linalg import LinAlgError

from . import _core
from ._arrays import Array, is_finite

Fields: TypeAlias = dict[str, Any]


class LinAlgWarning(RuntimeWarning):
    """A result should be used with care, as when the matrix is singular or nearly so."""


@dataclass(frozen=True)
class Report:
    """What one call did. A figure that the call does not measure is NaN."""

    status: str
    """`"success"`, or a failure such as `"singular"` or `"not_converged"`."""
    seconds: float
    """The time in the library, without its start-up and without conversions of the arguments."""
    mode: str
    """Who did the arithmetic: `"cpu"`, `"native"` for the GPU, or `"hybrid"` for both."""
    cpu_flops: float
    gpu_flops: float
    emulated_flops: float
    """The part of `gpu_flops` that ran on 8-bit tensor cores."""
    bytes_to_gpu: int
    bytes_from_gpu: int
    info: int = 0
    """Of LU or Cholesky: 0, or the first bad pivot, counting from 1."""
    method: str = ""
    reason: str = ""
    """Why `solve` chose its method."""
    failure: str = ""
    """Why `solve` or `lstsq` failed."""
    warnings: Sequence[str] = ()
    iterations: int = 0
    """Of a Krylov method, or the refinement steps of a direct one."""
    relative_residual: float = math.nan
    """‖b − Ax‖₂ / ‖b‖₂, in the worst column."""
    backward_error: float = math.nan
    reciprocal_condition: float = math.nan
    rank: int = 0
    """From `lstsq`, as is the next."""
    residual_norms: Sequence[float] = ()
    history: Sequence[float] = field(default=(), repr=False)
    """Of a Krylov solver: the relative residual at the start, and after each iteration."""


_thread = threading.local()


def last_report() -> Report:
    """The report of this thread's latest call that computed something, even if it failed numerically."""
    if not hasattr(_thread, "fields"):
        raise RuntimeError("this thread has made no call yet")
    return Report(**_thread.fields)


def record(fields: Fields) -> Fields:
    _thread.fields = fields
    return fields


def combine(first: Fields, second: Fields) -> Fields:
    """The fields of two calls of the library that served one of the package's."""
    totals = ("seconds", "cpu_flops", "gpu_flops", "emulated_flops", "bytes_to_gpu", "bytes_from_gpu")
    mode = first["mode"] if first["mode"] == second["mode"] else "hybrid"
    return second | {name: first[name] + second[name] for name in totals} | {"mode": mode}


def check_factors(name: str, fields: Fields) -> None:
    """Raises the failure of a factorization, or of a solve with factors."""
    status, pivot = fields["status"], fields.get("info")
    if status == "singular":
        raise LinAlgError(f"{name} is singular: pivot {pivot} is zero")
    if status == "not_positive_definite":
        raise LinAlgError(f"{name} is not positive definite: pivot {pivot} is not positive")
    if status != "success":
        raise LinAlgError(f"{name} has a NaN or an infinity, or its factors overflow")


def check_before_overwriting(a: Array) -> None:
    """A factorization finds a NaN by itself, but only after it has changed the matrix."""
    if not is_finite(a):
        raise LinAlgError("a has a NaN or an infinity")


def check_solution(x: Array, fields: Fields) -> None:
    """A NaN in b or in the factors spreads to x, which is far smaller than the factors."""
    if not is_finite(x):
        fields["status"] = "not_finite"
        raise LinAlgError("b or the factors have a NaN or an infinity, or the solution overflows")


@contextmanager
def trace(path: str | PathLike[str]) -> Iterator[None]:
    """Records the tasks and copies of all threads' calls, and saves them when the block ends normally.

    A name that ends in `.svg` gives a Gantt chart, and one that ends in `.json` a file for Perfetto.

        with starling.trace("solve.svg"):
            x = starling.solve(a, b)
    """
    # Checked now, so that a slip in the name does not cost the whole computation.
    target = Path(path).absolute()
    if target.suffix not in (".json", ".svg"):
        raise ValueError(f"{path}: the name of a trace must end in .json or .svg")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"{path}: there is no folder {target.parent}")
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder")
    recording = _core.Trace()
    yield
    recording.save(target)
