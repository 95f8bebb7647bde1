"""CuPy's and PyTorch's arrays, against the results for NumPy's. Each needs its library, and most a GPU."""

import numpy as np
import pytest
import starling
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import assert_matches, banded, definite, random, regular, scalars, seeds


class Library:
    def __init__(self, name):
        self.module = pytest.importorskip(name.partition(" ")[0])
        self.device = "cpu" if name == "torch on the host" else "cuda"
        self.is_torch = name != "cupy"
        if self.device == "cuda" and not self.module.cuda.is_available():
            pytest.skip("there is no GPU")

    def array(self, a, layout="C"):
        if layout == "F":
            return self.array(a.T).T if a.ndim == 2 else self.array(a)
        if layout == "every other":
            return self.array(np.repeat(a, 2, axis=-1))[..., ::2]
        if layout == "block":
            return self.array(np.pad(a, (1, 0)))[(slice(1, None),) * a.ndim]
        a = np.array(a, order="C")
        return self.module.from_numpy(a).to(self.device) if self.is_torch else self.module.asarray(a)

    def back(self, array):
        """Also checks the kind of array, and its device."""
        if not self.is_torch:
            return array.get()
        assert array.device.type == self.device
        return array.numpy(force=True)


@pytest.fixture(scope="module", params=["cupy", "torch", "torch on the host"])
def library(request):
    return Library(request.param)


@pytest.fixture
def on_gpu(library):
    if library.device == "cpu":
        pytest.skip("for arrays on a GPU")
    return library


CALLS = {
    "matmul": starling.matmul,
    "solve": starling.solve,
    "inv": lambda a, b: starling.inv(a),
    "cholesky": lambda a, b: starling.cholesky(a),
    "upper": lambda a, b: starling.cholesky(a, upper=True),
    "q": lambda a, b: starling.qr(a[:, :3]).Q,
    "r": lambda a, b: starling.qr(a, "r"),
    "lstsq": lambda a, b: starling.lstsq(a[:, :3], b)[0],
    "lu": lambda a, b: starling.lu_solve(starling.lu_factor(a), b, trans=2),
    "cho": lambda a, b: starling.cho_solve(starling.cho_factor(a), b),
    "triangular": lambda a, b: starling.solve_triangular(a, b, "C", lower=True),
    "cg": lambda a, b: starling.cg(a, a[:, 0], a[:, 1], rtol=1e-6, maxiter=3)[0],
}
layouts = st.sampled_from(["C", "F", "block", "every other"])


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@settings(max_examples=15)
@given(seeds, st.sampled_from([3, 4, 70]), st.sampled_from([(), (2,)]), scalars, layouts, layouts)
def test_results_are_of_the_same_kind(library, call, seed, n, columns, dtype, layout_a, layout_b):
    a, b = definite(seed, n, dtype), random(seed, (n, *columns), dtype)
    given_a, given_b = library.array(a, layout_a), library.array(b, layout_b)
    assert_matches(library.back(call(given_a, given_b)), call(a, b), 3000)
    assert np.array_equal(library.back(given_a), a)
    assert np.array_equal(library.back(given_b), b)


def test_numpy_arrays_and_sparse_matrices_may_join_them(library):
    a, b, sparse = regular(1, 40), random(1, (40,)), banded(40)
    assert_matches(library.back(starling.solve(library.array(a), b)), np.linalg.solve(a, b))
    assert_matches(library.back(starling.matmul(a, library.array(b))), a @ b)
    assert_matches(sparse @ library.back(starling.solve(sparse, library.array(b))), b)


def test_outputs_are_written_in_place_only_if_asked(on_gpu):
    a = regular(1, 30)
    given, out = on_gpu.array(a, "F"), on_gpu.array(a, "every other")
    assert starling.matmul(given, given, out=out) is out
    assert_matches(on_gpu.back(out), a @ a)
    assert starling.lu_factor(given, overwrite_a=True)[0] is given
    assert_matches(on_gpu.back(given), starling.lu_factor(a)[0])
    given = on_gpu.array(a)
    assert_matches(on_gpu.back(starling.matmul(given, given, out=given)), a @ a)
    with pytest.raises(np.linalg.LinAlgError):
        starling.solve(on_gpu.array(np.zeros((3, 3))), on_gpu.array(np.ones(3)))


def test_waits_for_the_current_stream(on_gpu):
    n = 3000
    cuda = on_gpu.module.cuda
    a = on_gpu.array(np.full((n, n), 1 / n))
    with cuda.stream(cuda.Stream()) if on_gpu.is_torch else cuda.Stream(non_blocking=True):
        power = a
        for _ in range(20):
            power = 2 * (power @ a)
        product = starling.matmul(power, a) + 1
        assert_matches(on_gpu.back(product), np.full((n, n), 2**20 / n + 1), 30_000)


@pytest.mark.parametrize("name", ["inv", "cholesky", "r", "lu", "solve"])
def test_waits_for_other_streams(on_gpu, name):
    cuda = on_gpu.module.cuda
    a, b = definite(1, 70), random(1, (70, 2))
    given_a, given_b = on_gpu.array(np.eye(70)), on_gpu.array(0 * b)
    new_a, new_b, busy = on_gpu.array(a), on_gpu.array(b), on_gpu.array(np.zeros((3000, 3000)))
    CALLS[name](new_a, new_b)  # A first call may wait by accident.
    with cuda.stream(cuda.Stream()) if on_gpu.is_torch else cuda.Stream(non_blocking=True):
        for _ in range(20):
            busy = busy @ busy
        given_a[...], given_b[...] = new_a, new_b
    assert_matches(on_gpu.back(CALLS[name](given_a, given_b)), CALLS[name](a, b), 3000)


def test_out_is_returned_wherever_it_lies(library):
    a = regular(1, 30)
    on_host, beside = np.empty((30, 30)), library.array(0 * a)
    for out in on_host, beside:
        assert starling.matmul(library.array(a), a, out=out) is out
    assert_matches(on_host, a @ a)
    assert_matches(library.back(beside), a @ a)


def test_lazy_conjugates_and_gradients(library):
    if not library.is_torch:
        pytest.skip("for tensors")
    a = random(1, (5, 5), "D")
    tensor = library.array(a)
    assert_matches(library.back(starling.matmul(tensor.mH, tensor)), a.conj().T @ a)
    with pytest.raises(TypeError, match="detach"):
        starling.inv(tensor.requires_grad_())


def test_sparse_matrices_of_cupy(on_gpu):
    if on_gpu.is_torch:
        pytest.skip("for CuPy")
    a, b = banded(5000), random(1, (5000,))
    given = pytest.importorskip("cupyx.scipy.sparse").csr_matrix(a)
    x, info = starling.cg(given, on_gpu.array(b), rtol=1e-14, M="amg")
    assert info == 0
    assert_matches(a @ on_gpu.back(x), b, 3000)
    assert_matches(a @ on_gpu.back(starling.solve(given.tocsc(), b)), b, 1e9)
