"""Which arguments are taken, and which are copied."""

import tracemalloc

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import starling
from samples import LAYOUTS, assert_matches, banded, definite, random, regular


class Foreign:
    """Another library's array, which offers DLPack and nothing else."""

    def __init__(self, array, device=1):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = lambda: (device, 0)


def bytes_allocated(function, *arguments, **options):
    """By NumPy, which reports to `tracemalloc`."""
    tracemalloc.start()
    try:
        function(*arguments, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("layout", ["C", "F", "block of C", "block of F", "read-only", "every other"])
def test_dense_copies(layout):
    a, b = definite(1, 300, "D", layout), random(1, (300,), "D")
    c = LAYOUTS[layout](scipy.linalg.cholesky(a))

    def copies(function, *arguments, **options):
        return round(bytes_allocated(function, *arguments, **options) / a.nbytes)

    is_strided = layout == "every other"
    assert copies(starling.matmul, a, a, out=np.empty_like(a)) == 2 * is_strided
    assert copies(starling.cho_solve, (c, False), b) == is_strided
    assert copies(starling.cho_factor, a) == 1
    assert copies(starling.solve, a, b) == is_strided


def test_compressed_rows_are_not_copied():
    a = scipy.sparse.csr_array(definite(1, 300))
    assert bytes_allocated(starling.cg, a, np.ones(300)) < a.indices.nbytes / 4


def test_dlpack_in_host_memory():
    a, b = regular(1, 300), random(1, (300,))
    assert_matches(starling.solve(Foreign(a), Foreign(b)), np.linalg.solve(a, b))
    assert bytes_allocated(starling.matmul, Foreign(a), Foreign(b)) < a.nbytes / 4


@pytest.mark.parametrize(
    ("a", "text"),
    [
        (Foreign(np.eye(2), device=2), "a is on a GPU"),
        (np.eye(2, dtype=np.float16), "does not compute in float16"),
        (np.eye(2, dtype=np.longdouble), "does not compute in float128"),
        (np.ma.masked_equal(np.eye(2), 0), "masked"),
        (banded(2), "must be dense"),
        ([["1"]], "must be an array of numbers"),
        (None, "must be an array of numbers"),
    ],
)
def test_refuses(a, text):
    with pytest.raises(TypeError, match=text):
        starling.inv(a)
