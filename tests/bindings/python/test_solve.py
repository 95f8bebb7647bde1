"""The checked solver against NumPy's and SciPy's."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
import starling
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import LinAlgError
from samples import (
    assert_matches,
    banded,
    call_without_harm,
    definite,
    layouts,
    numbers,
    random,
    regular,
    right_sides,
    seeds,
    sizes,
)

FORMATS = ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"]


@given(seeds, sizes, right_sides, numbers, numbers, layouts, layouts)
def test_dense(seed, n, k, type_a, type_b, layout_a, layout_b):
    a, b = regular(seed, n, type_a, layout_a), random(seed, (n, *k), type_b, layout_b)
    assert_matches(call_without_harm(starling.solve, a, b), np.linalg.solve(a, b))


@given(seeds, st.integers(0, 30), right_sides, numbers, numbers, st.sampled_from(FORMATS), st.booleans())
def test_sparse(seed, n, k, type_a, type_b, form, is_array):
    dense, b = regular(seed, n, type_a), random(seed, (n, *k), type_b)
    dense[abs(dense) < 5] = 0
    a = (scipy.sparse.coo_array if is_array else scipy.sparse.coo_matrix)(dense).asformat(form)
    assert_matches(starling.solve(a, b), np.linalg.solve(dense, b))
    assert np.array_equal(a.toarray(), dense)


@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_unsorted_rows_with_duplicates_stay_as_they_are(index):
    a = scipy.sparse.csr_array(
        ([1.0, 3, 1, 3, 2], np.array([1, 0, 0, 1, 0], index), np.array([0, 3, 5], index))
    )
    assert a.indices.dtype == index
    assert_matches(starling.solve(a, [6, 8]), np.array([1.0, 2]))
    assert a.indices.tolist() == [1, 0, 0, 1, 0]


@pytest.mark.parametrize(("index", "column"), [(np.int32, 3), (np.int32, -1), (np.int64, 2**32)])
def test_column_out_of_range(index, column):
    a = banded(3)
    a.indices = a.indices.astype(index)
    a.indices[0] = column
    with pytest.raises(ValueError, match="column"):
        starling.solve(a, np.ones(3))


def test_large_sparse_system_and_its_report():
    a, b = banded(20000, hermitian=False), random(1, (20000,))
    x = starling.solve(a, b, method="bicgstab", rtol=1e-9, preconditioner="none")
    report = starling.last_report()
    assert (report.status, report.method) == ("success", "bicgstab")
    assert report.iterations > 5
    assert report.relative_residual == pytest.approx(np.linalg.norm(b - a @ x) / np.linalg.norm(b), rel=1e-3)
    assert report.relative_residual <= 1e-9
    assert_matches(starling.solve(a, b), scipy.sparse.linalg.spsolve(a, b), roundings=1e8)


@pytest.mark.parametrize("method", ["lu", "lu-nopivot", "cholesky", "mixed", "cg", "bicgstab", "bicg"])
def test_named_method(method):
    a, b = definite(1, 50), random(1, (50,))
    assert_matches(starling.solve(a, b, method=method), np.linalg.solve(a, b), roundings=1e8)
    assert starling.last_report().method == method


@pytest.mark.parametrize("method", ["sparse-direct", "minres"])
def test_indefinite_sparse_system(method):
    a, b = banded(60, diagonal=1.3), random(1, (60,))
    assert_matches(starling.solve(a, b, method=method), np.linalg.solve(a.toarray(), b), roundings=1e8)
    assert starling.last_report().method == method


def test_consistent_singular_system_warns():
    a = np.array([[1, 2], [2, 4]])
    with pytest.warns(starling.LinAlgWarning, match="one of many") as caught:
        assert a @ starling.solve(a, [1, 2]) == pytest.approx([1, 2])
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("a", "options", "status", "text"),
    [
        ([[1, 2], [2, 4]], {}, "singular", "singular"),
        ([[1, np.nan], [2, 4]], {}, "not_finite", "NaN"),
        ([[1, 2], [2, 1]], {"method": "cholesky"}, "not_positive_definite", "not positive definite"),
        ([[2, 1], [1, 5]], {"method": "cg", "maxiter": 1}, "not_converged", "is still"),
    ],
)
def test_numerical_failure(a, options, status, text):
    with pytest.raises(LinAlgError, match=text):
        starling.solve(a, [1, 1], **options)
    assert starling.last_report().status == status


@pytest.mark.parametrize(
    ("change", "error", "text"),
    [
        ({"a": np.ones((2, 3))}, LinAlgError, "must be square"),
        ({"b": np.ones(3)}, ValueError, r"b must have shape \(2,\) or \(2, k\)"),
        ({"b": banded(2)}, TypeError, "b must be dense"),
        ({"method": "best"}, ValueError, "method is 'best', and must be one of 'auto', 'lu'"),
        ({"method": None}, TypeError, "method must be a name"),
        ({"preconditioner": "ilu"}, ValueError, "must be one of 'none', 'jacobi'"),
        ({"preconditioner": np.eye(2)}, TypeError, "preconditioner must be a name"),
        ({"rtol": np.nan}, ValueError, "rtol"),
        ({"maxiter": -1}, ValueError, "maxiter"),
    ],
)
def test_refuses(change, error, text):
    with pytest.raises(error, match=text):
        starling.solve(**{"a": np.eye(2), "b": np.ones(2)} | change)
