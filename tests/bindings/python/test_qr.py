"""QR, least squares and the triangular solve, against their namesakes."""

from fractions import Fraction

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
    right_sides,
    scalars,
    seeds,
    sizes,
)

shapes = st.sampled_from([(0, 3), (3, 0), (1, 1), (7, 2), (2, 7), (150, 33), (33, 150)])


@given(seeds, shapes, numbers, layouts, st.sampled_from(["reduced", "complete", "r", "raw"]))
def test_qr(seed, shape, dtype, layout, mode):
    a = random(seed, shape, "d" if dtype in "lh" else dtype, layout)
    found, expected = call_without_harm(lambda a: starling.qr(a, mode), a), np.linalg.qr(a, mode)
    for ours, theirs in [(found, expected)] if mode == "r" else zip(found, expected, strict=True):
        assert_matches(ours, theirs, roundings=3000)


@given(seeds, shapes, scalars, scalars, layouts, right_sides.filter(lambda k: k != (0,)), st.booleans())
def test_lstsq(seed, shape, type_a, type_b, layout, k, repeats):
    a, b = random(seed, shape, type_a), random(seed + 1, (shape[0], *k), type_b, layout)
    if repeats and min(shape) > 1:
        a[-1], a[:, -1] = a[0], a[:, 0]
        a[-1, -1] = a[0, 0]
    x, residuals, rank, _ = call_without_harm(starling.lstsq, LAYOUTS[layout](a), b)
    expected = np.linalg.lstsq(a, b, rcond=1e-5)
    assert rank == expected[2]
    assert_matches(x, expected[0], roundings=30000)
    assert_matches(residuals, expected[1], roundings=3000)


def test_lstsq_resolves_a_quadratic_in_the_year_from_single_precision():
    years = np.arange(1990, 2025, dtype="f")
    x, _, rank, _ = starling.lstsq(np.vander(years, 3).astype("f"), (years - 2007) ** 2)
    assert (rank, x.dtype) == (3, np.float32)
    np.testing.assert_allclose(x, [1, -2 * 2007, 2007**2], rtol=1e-6)


@given(
    seeds,
    sizes.filter(bool),
    scalars,
    layouts,
    right_sides,
    st.sampled_from([0, "T", 2]),
    st.booleans(),
    st.booleans(),
)
def test_solve_triangular(seed, n, dtype, layout, k, trans, lower, unit):
    whole = definite(seed, n, dtype)
    a, b = LAYOUTS[layout](whole / abs(whole).max()), random(seed, (n, *k), dtype, layout)
    found = call_without_harm(lambda a, b: starling.solve_triangular(a, b, trans, lower, unit), a, b)
    assert_matches(found, scipy.linalg.solve_triangular(a.astype(dtype), b.astype(dtype), trans, lower, unit))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: starling.qr([[1, np.nan]]), LinAlgError, "NaN"),
        (lambda: starling.qr([[1]], "economic"), ValueError, "mode"),
        (lambda: starling.lstsq([[1], [np.inf]], [1, 1]), LinAlgError, "infinity"),
        (lambda: starling.lstsq([[1], [1]], [1]), ValueError, "shape"),
        (lambda: starling.solve_triangular([[1, 1], [1, 0]], [1, 1]), LinAlgError, "entry 2"),
        (lambda: starling.gmres([[1]], [1], restart=0), ValueError, "restart"),
    ],
)
def test_failures(call, error, words):
    with pytest.raises(error, match=words):
        call()


def exact_fit(a, b):
    """By the normal equations, in fractions."""
    n = a.shape[1]
    rows = np.vectorize(Fraction, otypes=[object])(np.column_stack([a, b]))
    system = rows[:, :n].T @ rows
    for i in range(n):
        system[i] /= system[i, i]
        for k in set(range(n)) - {i}:
            system[k] -= system[k, i] * system[i]
    return system[:, n].astype(float)


def test_a_borderline_fit_is_refused_or_within_five_percent():
    generator = np.random.default_rng(0)
    errors = []
    for _ in range(600):
        n = generator.integers(2, 6)
        u = np.linalg.qr(generator.normal(size=(generator.integers(n + 2, 40), n + 1))).Q
        v = np.linalg.qr(generator.normal(size=(n, n))).Q
        a = u[:, :n] * np.geomspace(1, 10 ** -generator.uniform(8, 12), n) @ v
        b = a @ generator.normal(size=n) + 10 ** generator.uniform(-8, -2) * u[:, n]
        try:
            x = starling.lstsq(a, b)[0]
        except np.linalg.LinAlgError:
            continue
        sizes, exact = np.linalg.norm(a, axis=0), exact_fit(a, b)
        errors.append(np.linalg.norm(sizes * (x - exact)) / np.linalg.norm(sizes * exact))
    assert len(errors) > 100
    assert max(errors) < 0.05
