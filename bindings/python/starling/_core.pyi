from collections.abc import Callable
from os import PathLike
from typing import TypeAlias

from ._arrays import Array
from ._reports import Fields
from ._systems import Limits, Matrix

_Preconditioner: TypeAlias = str | tuple[Array, Callable[[], None]]

version: str

class Trace:
    def save(self, path: str | PathLike[str], /) -> None: ...

def multiply(a: Array, transpose_a: bool, b: Array, transpose_b: bool, c: Array) -> Fields: ...
def one_norm(a: Array) -> float: ...
def factor_lu(a: Array, pivots: Array) -> Fields: ...
def solve_lu(a: Array, pivots: Array, trans: int, b: Array) -> Fields: ...
def factor_cholesky(a: Array, lower: bool) -> Fields: ...
def solve_cholesky(a: Array, lower: bool, b: Array) -> Fields: ...
def solve(
    x: Array, a: Matrix, b: Array, limits: Limits, method: str, preconditioner: str | None
) -> Fields: ...
def iterate(
    x: Array,
    a: Matrix,
    b: Array,
    limits: Limits,
    method: str,
    first_guess: bool,
    preconditioner: _Preconditioner,
) -> Fields: ...
