"""Random matrices in every type and layout, and the comparison of results."""

import numpy as np
import scipy.sparse
from hypothesis import strategies as st


def inside_larger(a, order, step):
    whole = np.full([step * size + 3 for size in a.shape], 77, a.dtype, order)
    part = whole[tuple(slice(1, 1 + step * size, step) for size in a.shape)]
    part[...] = a
    return part


def as_field(a):
    """Strides that are no multiple of the entries' size, and addresses that are not aligned."""
    records = np.zeros(a.shape, [("pad", "u1"), ("value", a.dtype)])
    records["value"] = a
    return records["value"]


def read_only(a):
    a = a.copy("F")
    a.flags.writeable = False
    return a


LAYOUTS = {
    "C": lambda a: a.copy("C"),
    "F": lambda a: a.copy("F"),
    "block of C": lambda a: inside_larger(a, "C", 1),
    "block of F": lambda a: inside_larger(a, "F", 1),
    "every other": lambda a: inside_larger(a, "C", 2),
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "other byte order": lambda a: a.astype(a.dtype.newbyteorder()),
    "field": as_field,
    "read-only": read_only,
}

layouts = st.sampled_from(list(LAYOUTS))
scalars = st.sampled_from("dfDF")
numbers = st.sampled_from("dfDFlh")
sizes = st.sampled_from([0, 1, 2, 3, 7, 33, 150])
right_sides = st.sampled_from([(), (0,), (1,), (5,)])
seeds = st.integers(0, 1000)


def random(seed, shape, dtype="d", layout="C"):
    real, imaginary = 4 * np.random.default_rng([seed, *shape]).standard_normal((2, *shape))
    return LAYOUTS[layout]((real + 1j * imaginary if dtype in "FD" else real).astype(dtype))


def regular(seed, n, dtype="d", layout="C"):
    """Well conditioned, but not without pivoting."""
    a = random(seed, (n, n), dtype) + int(40 * n**0.5) * np.eye(n, dtype=dtype)
    return LAYOUTS[layout](np.roll(a, 1, axis=0))


def definite(seed, n, dtype="d", layout="C"):
    a = random(seed, (n, n), dtype)
    return LAYOUTS[layout](a + a.conj().T + int(60 * n**0.5) * np.eye(n, dtype=dtype))


def banded(n, dtype="d", hermitian=True, diagonal=4):
    upper = -1 + 0.5j if dtype in "FD" else -1
    lower = np.conj(upper) if hermitian else -2
    return scipy.sparse.diags_array(
        [lower, diagonal, upper], offsets=[-1, 0, 1], shape=(n, n), format="csr", dtype=np.dtype(dtype)
    )


def assert_matches(actual, expected, roundings=300):
    """The same shape and type, and in norm the same entries."""
    assert actual.shape == expected.shape
    assert actual.dtype == expected.dtype.newbyteorder("=")
    bound = roundings * np.finfo(actual.dtype).eps * np.abs(expected).max(initial=1e-30)
    assert np.abs(actual - expected).max(initial=0) <= bound


def call_without_harm(function, *arrays):
    """Calls the function, which must neither change its arguments nor return a view of them."""
    before = [array.copy() for array in arrays]
    result = function(*arrays)
    for array, copy in zip(arrays, before, strict=True):
        assert np.array_equal(array, copy, equal_nan=True)
        assert not np.may_share_memory(result[0] if isinstance(result, tuple) else result, array)
    return result
