"""The public names of the package."""

# First, so that in a conda environment NumPy loads conda's C++ library. We would load the system's,
# which may be too old for a package that is imported later, such as PyTorch.
import numpy  # noqa: F401

from . import _core
from ._cholesky import cho_factor, cho_solve, cholesky
from ._krylov import bicg, bicgstab, cg, gmres, minres
from ._lu import inv, lu_factor, lu_solve
from ._matmul import matmul
from ._qr import lstsq, qr
from ._reports import LinAlgWarning, Report, last_report, trace
from ._solve import solve
from ._triangular import solve_triangular

__version__: str = _core.version
__all__ = [
    "LinAlgWarning",
    "Report",
    "bicg",
    "bicgstab",
    "cg",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "gmres",
    "inv",
    "last_report",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "minres",
    "qr",
    "solve",
    "solve_triangular",
    "trace",
]
