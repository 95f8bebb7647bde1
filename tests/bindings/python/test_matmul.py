"""`matmul` against NumPy's."""

import numpy as np
import pytest
import starling
from hypothesis import given
from hypothesis import strategies as st
from samples import assert_matches, call_without_harm, layouts, numbers, random, scalars, seeds, sizes

edges = st.just(()) | st.tuples(sizes)


@given(seeds, edges, sizes, edges, scalars, numbers, layouts, layouts)
def test_matches_numpy(seed, m, k, n, type_a, type_b, layout_a, layout_b):
    a, b = random(seed, (*m, k), type_a, layout_a), random(seed + 1, (k, *n), type_b, layout_b)
    product = call_without_harm(starling.matmul, a, b)
    assert type(product) is type(a @ b)
    assert_matches(product, a @ b, roundings=3000 if m == n == () else 300)


@given(seeds, sizes, sizes, sizes, st.sampled_from("dfD"), layouts.filter(lambda name: name != "read-only"))
def test_writes_to_out(seed, m, k, n, out_type, layout):
    a, b, out = random(seed, (m, k)), random(seed + 1, (k, n)), random(0, (m, n), out_type, layout)
    assert starling.matmul(a, b, out=out) is out
    assert_matches(out.astype(out_type), (a @ b).astype(out_type))


def test_out_may_be_an_operand():
    a = random(1, (40, 40))
    expected = a @ a.T
    assert_matches(starling.matmul(a, a.T, out=a), expected)


def test_takes_lists_and_broadcast_arrays():
    assert starling.matmul([[1.0, 2], [3, 4]], np.broadcast_to([1, 10], (2, 2))).tolist() == [
        [3, 30],
        [7, 70],
    ]


@pytest.mark.parametrize(
    ("a", "b", "out", "error", "text"),
    [
        (np.ones((2, 3)), np.ones((2, 3)), None, ValueError, r"cannot multiply shapes \(2, 3\) and \(2, 3\)"),
        (np.ones((2, 2, 2)), np.eye(2), None, ValueError, "stack"),
        (np.eye(2), 2.0, None, ValueError, "b must be a matrix"),
        ([[1]], [[2]], None, TypeError, "does not compute in int64"),
        (np.eye(2), np.eye(2), np.eye(3), ValueError, "out must have shape"),
        (np.eye(2), 1j * np.eye(2), np.eye(2), TypeError, "cannot hold"),
        (np.eye(2), np.eye(2), np.broadcast_to(0.0, (2, 2)), ValueError, "read-only"),
        (np.eye(1), np.eye(1), [[0.0]], TypeError, "out must be a NumPy array"),
    ],
)
def test_refuses(a, b, out, error, text):
    with pytest.raises(error, match=text):
        starling.matmul(a, b, out=out)


def test_refuses_a_masked_out():
    with pytest.raises(TypeError, match="without a mask"):
        starling.matmul(np.eye(2), np.eye(2), out=np.ma.masked_all((2, 2)))
