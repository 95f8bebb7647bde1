"""LU, Cholesky and the inverse against NumPy's and SciPy's."""

import numpy as np
import pytest
import scipy.linalg
import starling
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import LinAlgError
from samples import (
    LAYOUTS,
    assert_matches,
    call_without_harm,
    definite,
    layouts,
    numbers,
    random,
    regular,
    right_sides,
    scalars,
    seeds,
    sizes,
)


@given(seeds, sizes, numbers, layouts)
def test_inv(seed, n, dtype, layout):
    a = regular(seed, n, dtype, layout)
    assert_matches(call_without_harm(starling.inv, a), np.linalg.inv(a))


@given(seeds, sizes, sizes, st.sampled_from("dD"), layouts)
def test_lu_factor(seed, m, n, dtype, layout):
    a = random(seed, (m, n), dtype, layout)
    lu, piv = call_without_harm(starling.lu_factor, a)
    expected_lu, expected_piv = scipy.linalg.lu_factor(a.astype(dtype))
    assert piv.tolist() == expected_piv.tolist()
    assert_matches(lu, expected_lu, roundings=1e4)


@given(seeds, sizes, right_sides, numbers, scalars, layouts, layouts, st.integers(0, 2))
def test_lu_solve_takes_either_library_s_factors(seed, n, k, type_a, type_b, layout_lu, layout_b, trans):
    a, b = regular(seed, n, type_a), random(seed, (n, *k), type_b, layout_b)
    for lu, piv in starling.lu_factor(a), scipy.linalg.lu_factor(a):
        assert lu.dtype == np.result_type("f", a)
        arguments = LAYOUTS[layout_lu](lu), piv, b
        x = call_without_harm(lambda lu, piv, b: starling.lu_solve((lu, piv), b, trans), *arguments)
        assert_matches(x, scipy.linalg.lu_solve((lu, piv), b.astype(type_b), trans))


@given(seeds, sizes, numbers, layouts, st.booleans())
def test_cholesky_reads_one_triangle(seed, n, dtype, layout, upper):
    a = definite(seed, n, dtype)
    expected = np.linalg.cholesky(a, upper=upper)
    a[np.tril_indices(n, -1) if upper else np.triu_indices(n, 1)] = 99 if dtype in "lh" else np.nan
    assert_matches(
        call_without_harm(lambda a: starling.cholesky(a, upper=upper), LAYOUTS[layout](a)), expected
    )


@given(seeds, sizes, numbers, layouts, st.booleans())
def test_cho_factor(seed, n, dtype, layout, lower):
    a = definite(seed, n, dtype, layout)
    c, flag = call_without_harm(lambda a: starling.cho_factor(a, lower), a)
    triangle = np.tril if lower else np.triu
    assert flag is lower
    assert_matches(triangle(c), triangle(scipy.linalg.cho_factor(a.astype(dtype), lower)[0]))


@given(seeds, sizes, right_sides, scalars, scalars, layouts, layouts, st.booleans())
def test_cho_solve(seed, n, k, type_a, type_b, layout_c, layout_b, lower):
    c, _ = scipy.linalg.cho_factor(definite(seed, n, type_a), lower)
    b = random(seed, (n, *k), type_b, layout_b)
    x = call_without_harm(lambda c, b: starling.cho_solve((c, lower), b), LAYOUTS[layout_c](c), b)
    assert_matches(x, scipy.linalg.cho_solve((c, lower), b.astype(type_b)))


@pytest.mark.parametrize("layout", list(LAYOUTS))
@pytest.mark.parametrize(
    ("factor", "solve", "in_place"),
    [
        (starling.lu_factor, starling.lu_solve, ["F", "block of F"]),
        (starling.cho_factor, starling.cho_solve, ["F", "block of F", "C", "block of C"]),
    ],
)
def test_overwrites_when_asked(factor, solve, in_place, layout):
    a, b = definite(1, 20, "D", layout), random(1, (20, 3), "D", layout)
    expected = np.linalg.solve(a, b)
    factors = factor(a, overwrite_a=True)
    x = solve(factors, b, overwrite_b=True)
    assert_matches(x, expected)
    assert np.shares_memory(factors[0], a) == (layout in in_place)
    assert np.shares_memory(x, b) == (layout in ["F", "block of F"])


def test_b_may_be_the_factors():
    lu, piv = starling.lu_factor(regular(1, 20))
    expected = scipy.linalg.lu_solve((lu, piv), lu)
    assert_matches(starling.lu_solve((lu, piv), lu, overwrite_b=True), expected)


def test_singular_matrix():
    a = [[1, 2], [2, 4]]
    with pytest.warns(starling.LinAlgWarning, match="pivot 2 is zero"):
        factors = starling.lu_factor(a)
    assert factors[0].tolist() == [[2, 4], [0.5, 0]]
    for call in lambda: starling.lu_solve(factors, [1, 1]), lambda: starling.inv(a):
        with pytest.raises(LinAlgError, match="singular: pivot 2 is zero"):
            call()


def test_inv_warns_of_a_nearly_singular_matrix():
    with pytest.warns(starling.LinAlgWarning, match="nearly singular"):
        starling.inv(scipy.linalg.hilbert(14))
    a = regular(1, 30)
    starling.inv(a.copy("F"))
    assert starling.last_report().reciprocal_condition == pytest.approx(1 / np.linalg.cond(a, 1))


@pytest.mark.parametrize("function", [starling.cholesky, starling.cho_factor])
def test_indefinite_matrix(function):
    with pytest.raises(LinAlgError, match="not positive definite: pivot 2"):
        function([[1, 2], [2, 1]])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize(
    "function", [starling.inv, starling.cholesky, starling.cho_factor, starling.lu_factor]
)
def test_matrix_that_is_not_finite(function, bad):
    a = definite(1, 9)
    a[2, 7] = a[7, 2] = bad
    with pytest.raises(LinAlgError, match="NaN or an infinity"):
        function(a)


@pytest.mark.parametrize(("solve", "second"), [(starling.lu_solve, [0, 1]), (starling.cho_solve, False)])
def test_check_finite(solve, second):
    for factor, b in (np.eye(2), [1, np.nan]), ([[1, np.nan], [0, 1]], [1, 1]):
        with pytest.raises(LinAlgError, match="NaN or an infinity"):
            solve((factor, second), b)
        assert np.isnan(solve((factor, second), b, check_finite=False)).any()


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: starling.inv(np.ones((2, 3))), "must be square"),
        (lambda: starling.inv([[1e-320]]), "overflow"),
        (lambda: starling.cholesky(np.ones((2, 2, 2))), "stack"),
        (lambda: starling.lu_factor(np.ones(3)), "must be a matrix"),
        (lambda: starling.lu_solve((np.eye(2), [0, 2]), [1, 1]), "piv must hold 2 integers from 0 to 1"),
        (lambda: starling.lu_solve((np.eye(2), [0.5, 1]), [1, 1]), "piv must hold"),
        (lambda: starling.lu_solve((np.eye(2), [0, 1]), [1, 1], trans=3), "trans is 3"),
        (lambda: starling.cho_solve((np.eye(2), True), [1, 1, 1]), r"b must have shape \(2,\)"),
        (lambda: starling.cho_solve((np.diag([1, 0]), True), [1, 1]), "pivot 2"),
    ],
)
def test_refuses(call, text):
    with pytest.raises(ValueError, match=text):
        call()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("name", ["lu_factor", "cho_factor"])
def test_a_matrix_that_is_not_finite_is_not_overwritten(name, bad):
    a = np.array([[4.0, 2, 1], [2, 5, 1], [1, 1, bad]], order="F")
    before = a.copy()
    with pytest.raises(np.linalg.LinAlgError, match="NaN"):
        getattr(starling, name)(a, overwrite_a=True)
    assert np.array_equal(a, before, equal_nan=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda: starling.lu_factor(np.ones((2, 2))),
        lambda: starling.inv([[1, 1], [1, 1 + 3e-16]]),
        lambda: starling.solve(np.ones((2, 2)), np.ones(2)),
    ],
)
def test_warnings_point_at_the_callers_line(call):
    with pytest.warns(starling.LinAlgWarning) as seen:
        call()
    assert {warning.filename for warning in seen} == {__file__}
