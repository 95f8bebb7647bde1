"""Unchanged programs on the wheels of NumPy, SciPy and scikit-learn, under `starling run`."""

import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

SETUP = """
import pickle, sys
import numpy as np

def make(dtype):
    random = np.random.default_rng(1)
    a, b = random.standard_normal((2, 200, 200)).astype(dtype)
    if np.iscomplexobj(a):
        a, b = a + 1j * b.T, b - 1j * a
    spd = np.einsum("ki,kj", a.conj(), a) + 200 * np.eye(200, dtype=dtype)
    return np.roll(a + 40 * np.eye(200, dtype=dtype), 7, axis=0), b, spd
"""


def starling_run(*words, cwd=None, flags=(), offload=True):
    forced = {"STARLING_OFFLOAD_MIN": "0", "STARLING_TILE": "64"} if offload else {}
    command = [os.environ["STARLING"], "run", *flags, "--", sys.executable, "-B", *words]
    done = subprocess.run(command, env=os.environ | forced, cwd=cwd, capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout[-3000:] + done.stderr).decode(errors="replace")
    return done


def offloaded(done):
    rows = [line.split() for line in done.stderr.decode().splitlines()]
    return {row[1] for row in rows if len(row) == 6 and row[0] == "starling:" and int(row[3]) > 0}


@pytest.mark.parametrize(
    ("module", "expression", "routines", "letters"),
    [
        ("numpy", "a @ b", "gemm", "sdcz"),
        ("numpy", "a[3:, :150].T @ b[3:, 5:]", "gemm", "sdcz"),
        ("numpy", "a.T @ a", "syrk", "sdcz"),
        ("numpy.linalg", "np.hstack(m.qr(a))", "geqrf orgqr", "d"),
        ("scipy.linalg", "np.hstack(m.qr(a))", "geqrf ungqr", "cz"),
        ("scipy.linalg", "m.solve_triangular(spd, b, lower=True)", "trtrs", "sdcz"),
        ("scipy.linalg", "m.inv(a) + m.inv(spd)", "getri potri", "sdcz"),
        ("numpy.linalg", "m.solve(a, b)", "gesv", "dz"),
        ("numpy.linalg", "m.inv(a)", "gesv", "dz"),
        ("numpy.linalg", "np.array(m.slogdet(a))", "getrf", "dz"),
        ("numpy.linalg", "m.cholesky(spd)", "potrf", "dz"),
        ("scipy.linalg", "m.lu_solve(m.lu_factor(a), b, trans=2)", "getrf getrs", "sdcz"),
        ("scipy.linalg", "m.cho_solve(m.cho_factor(spd), b)", "potrf potrs", "sdcz"),
        ("scipy.linalg", "m.solve(a, b)", "getrf getrs", "sdcz"),
        ("sklearn.linear_model", "m.Ridge().fit(a[:, :90], b).coef_", "gemm syrk potrf", "d"),
        (
            "sklearn.gaussian_process",
            "m.GaussianProcessRegressor(alpha=0.1).fit(a[:, 9:12], b).predict(b[:, :3])",
            "gemm potrf potrs",
            "d",
        ),
    ],
)
def test_reaches_the_routine_and_agrees_with_the_wheel(module, expression, routines, letters):
    types = ["fdFD"["sdcz".index(letter)] for letter in letters]
    program = (
        f"{SETUP}\nimport {module} as m\n"
        f"pickle.dump([{expression} for a, b, spd in map(make, {types})], sys.stdout.buffer)"
    )
    done = starling_run("-c", program, flags=["--summary"])
    assert offloaded(done) >= {letter + name for letter in letters for name in routines.split()}

    alone = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    for found, expected in zip(pickle.loads(done.stdout), pickle.loads(alone.stdout), strict=True):
        assert found.dtype == expected.dtype
        assert abs(found - expected).max() <= 1000 * np.finfo(found.dtype).eps * abs(expected).max()


def test_failures_reach_the_program_as_they_always_did():
    program = f"""{SETUP}
import pytest, scipy.linalg
from numpy.linalg import LinAlgError
a, b, spd = make("d")
with np.errstate(over="raise"), pytest.raises(FloatingPointError):
    (1e200 * a) @ (1e200 * b)
huge = 1e200 * a
with np.errstate(over="raise"), pytest.raises(FloatingPointError):
    huge.T @ huge
spd[150, 150] = -1
with pytest.raises(LinAlgError):
    np.linalg.cholesky(spd)
assert scipy.linalg.lapack.dpotrf(spd)[1] == 151
a[:, 99] = 0
with pytest.raises(LinAlgError):
    np.linalg.solve(a, b)
assert scipy.linalg.lapack.dgetrf(a)[2] == 100
"""
    done = starling_run("-c", program, flags=["--summary"])
    assert offloaded(done) >= {"dgesv", "dgetrf", "dpotrf"}


@pytest.mark.parametrize(("symbol", "bits"), [("scipy_dpotrf_", 32), ("scipy_dpotrf_64_", 64)])
def test_the_wheels_own_library_reports_a_bad_argument(symbol, bits):
    program = f"""
import ctypes as c, numpy, scipy.linalg
n, ld, info = map(c.c_int{bits}, (3, 2, 0))
c.CDLL(None).{symbol}(b"L", c.byref(n), (c.c_double * 9)(), c.byref(ld), c.byref(info))
assert info.value == -4
"""
    assert b"DPOTRF" in starling_run("-c", program).stdout


def test_the_plain_names_with_64_bit_integers():
    program = """
import ctypes as c
n, one, info = map(c.c_int64, (2, 1, -1))
a, b, pivots = (c.c_double * 4)(1, 4, 3, 2), (c.c_double * 2)(7, 8), (c.c_int64 * 2)(-1, -1)
c.CDLL(None).dgesv_64_(c.byref(n), c.byref(one), a, c.byref(n), pivots, b, c.byref(n), c.byref(info))
assert (info.value, list(pivots), list(b)) == (0, [2, 2], [1, 2])
"""
    assert offloaded(starling_run("-c", program, flags=["--summary"])) == {"dgesv"}


def test_a_small_program_never_loads_starling(tmp_path):
    program = f"{SETUP}\na, b, _ = make('d')\na @ b\nprint(open('/proc/self/maps').read())"
    done = starling_run("-c", program, cwd=tmp_path, flags=["--summary", "--trace", "t.svg"], offload=False)
    assert b"there is no trace" in done.stderr
    assert b"libstarling_lapack" in done.stdout
    assert b"libstarpu" not in done.stdout
    assert b"dgemm" in done.stderr
    assert not offloaded(done)


def test_each_process_saves_a_trace_and_replaces_no_file(tmp_path):
    work = f"{SETUP}\na, b, _ = make('d')\na @ b\n"
    parent = f"{work}\nimport subprocess\nsubprocess.run([sys.executable, '-c', {work!r}], cwd='/')"
    (tmp_path / "t.json").write_text("stale")
    starling_run("-c", parent, cwd=tmp_path, flags=["--trace", "t.json"])
    assert (tmp_path / "t.json").read_text() == "stale"
    traces = [(tmp_path / name).read_text() for name in ("t.2.json", "t.3.json")]
    assert all("gemm" in json.dumps(json.loads(trace)) for trace in traces)


@pytest.mark.parametrize(
    ("module", "chosen"),
    [
        ("numpy.linalg.tests.test_linalg", "TestSolve or TestInv or TestDet or TestCholesky or TestQR"),
        ("scipy.linalg.tests.test_decomp_lu", "TestLUFactor or TestLUSolve"),
        ("scipy.linalg.tests.test_decomp_cholesky", "TestCholesky or TestChoFactor"),
    ],
)
def test_part_of_the_wheels_own_tests(module, chosen, tmp_path):
    words = ["-m", "pytest", "-q", "--pyargs", module, "-k", chosen, "-m", "not slow and not xslow"]
    assert offloaded(starling_run(*words, cwd=tmp_path, flags=["--summary"]))
