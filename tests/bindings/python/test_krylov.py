"""The Krylov solvers against direct solutions, and against SciPy's iterations."""

import numpy as np
import pytest
import scipy.sparse.linalg
import starling
from hypothesis import given
from hypothesis import strategies as st
from samples import LAYOUTS, assert_matches, banded, layouts, numbers, random, scalars, seeds, sizes
from scipy.sparse.linalg import aslinearoperator, spsolve

METHODS = ["cg", "bicgstab", "bicg"]
forms = st.sampled_from(["csr", "csc", "coo", "C", "F", "block of F"])
names = st.sampled_from([None, "jacobi", "chebyshev"])


@given(
    seeds,
    st.sampled_from([*METHODS, "minres", "gmres"]),
    sizes.filter(bool),
    scalars,
    numbers,
    forms,
    layouts,
    names,
)
def test_solves(seed, method, n, type_a, type_b, form, layout, M):
    sparse = banded(n, type_a, hermitian=method in ("cg", "minres"), diagonal=6)
    a = LAYOUTS[form](sparse.toarray()) if form in LAYOUTS else sparse.asformat(form)
    b = random(seed, (n,), type_b, layout)
    expected = np.linalg.solve(sparse.toarray(), b)
    x, info = getattr(starling, method)(a, b, rtol=100 * np.finfo(expected.dtype).eps, M=M)
    assert info == 0
    assert_matches(x, expected, roundings=3000)


@pytest.mark.parametrize("method", METHODS)
def test_iterates_as_scipy_does(method):
    a, b, x0 = banded(200, hermitian=method == "cg"), random(1, (200, 1)), random(2, (200,)) / 100
    arguments = {"x0": x0, "rtol": 0, "maxiter": 5}
    x, info = getattr(starling, method)(a, b, **arguments)
    assert np.array_equal(x0, random(2, (200,)) / 100)
    expected, expected_info = getattr(scipy.sparse.linalg, method)(a, b, **arguments)
    assert info == expected_info == 5
    assert_matches(x, expected)
    report = starling.last_report()
    assert (report.status, report.method, len(report.history)) == ("not_converged", method, 6)
    assert report.history[-1] == pytest.approx(np.linalg.norm(b[:, 0] - a @ x) / np.linalg.norm(b))


@pytest.mark.parametrize("dtype", "dD")
def test_gmres_has_scipys_iterates(dtype):
    a, b = banded(200, dtype, hermitian=False, diagonal=2.5), random(1, (200,), dtype)
    arguments = {"rtol": 0, "restart": 9, "maxiter": 3}
    x, info = starling.gmres(a, b, **arguments)
    assert info == 27
    assert_matches(x, scipy.sparse.linalg.gmres(a, b, **arguments)[0], roundings=1e5)


def test_tolerances():
    a, b = banded(200), random(1, (200,))
    for options, bound in ({}, 1e-5 * np.linalg.norm(b)), ({"rtol": 0, "atol": 1e-9}, 1e-9):
        x, info = starling.cg(a, b, **options)
        assert info == 0
        assert bound / 100 < np.linalg.norm(b - a @ x) <= bound
    x, info = starling.cg(a, b, rtol=0)
    assert info > 0
    assert_matches(x, spsolve(a, b))
    assert starling.cg(a, b, maxiter=0)[1] > 0


def test_multigrid():
    a, b = banded(5000, diagonal=2), random(1, (5000,))
    x, info = starling.cg(a, b, rtol=1e-9, maxiter=50, M="amg")
    assert info == 0
    assert_matches(x, spsolve(a, b), roundings=1e9)


def test_nothing_to_solve():
    for n in 0, 5:
        x, info = starling.cg(np.eye(n), np.zeros(n), x0=np.ones(n))
        assert (x.tolist(), info) == ([0] * n, 0)


@pytest.mark.parametrize(
    ("method", "a", "status"),
    [
        ("cg", [[-1, 0], [0, -2]], "not_positive_definite"),
        ("bicgstab", [[0, 1], [-1, 0]], "breakdown"),
        ("bicg", [[1, 0], [0, np.nan]], "not_finite"),
    ],
)
def test_failure_gives_negative_info(method, a, status):
    assert getattr(starling, method)(a, [1, 1])[1] == -1
    assert starling.last_report().status == status


@pytest.mark.parametrize(
    ("method", "change", "error", "text"),
    [
        ("cg", {"A": aslinearoperator(np.eye(2))}, TypeError, "needs its entries"),
        ("cg", {"A": [[2, 1], [0, 2]]}, ValueError, "both triangles"),
        ("cg", {"b": np.eye(2)}, ValueError, r"b must have shape \(2,\) or \(2, 1\)"),
        ("cg", {"x0": [1j, 0]}, TypeError, "x0 is complex"),
        ("cg", {"x0": "Mb"}, TypeError, "x0 must be an array of numbers"),
        ("cg", {"M": np.eye(2)}, TypeError, "name of a preconditioner"),
        ("cg", {"M": aslinearoperator(np.eye(2))}, TypeError, "name of a preconditioner"),
        ("cg", {"M": "ilu"}, ValueError, "M is 'ilu'"),
        ("cg", {"callback": print}, TypeError, "callback is not supported"),
        ("cg", {"atol": -1}, ValueError, "atol"),
    ],
)
def test_refuses(method, change, error, text):
    with pytest.raises(error, match=text):
        getattr(starling, method)(**{"A": np.eye(2), "b": np.ones(2)} | change)
