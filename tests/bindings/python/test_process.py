"""The package as a guest in a process: its import, threads, Ctrl-C, the exit and `python -m starling`."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import starling
from samples import assert_matches, banded, random, regular


def python(*words, **options):
    return subprocess.run(
        [sys.executable, "-B", *words], capture_output=True, text=True, timeout=60, **options
    )


def test_import_starts_nothing(tmp_path):
    program = """
import os, sys, numpy
threads = os.listdir("/proc/self/task")
import starling
print("libstarling" in open("/proc/self/maps").read())
from starling import *
print(callable(solve), os.listdir("/proc/self/task") == threads, "scipy" in sys.modules)
"""
    done = python("-c", program, env=os.environ | {"STARLING_HOME": str(tmp_path)})
    assert (done.stdout, done.stderr) == ("False\nTrue True False\n", "")
    assert not list(tmp_path.iterdir())


def test_names():
    assert {"solve", "cg", "__version__"} <= set(dir(starling))
    assert python("-c", "import starling; print(starling.__version__)").stdout.count(".") == 2
    with pytest.raises(AttributeError, match="'starling' has no attribute 'slove'"):
        starling.slove  # noqa: B018


def test_threads_solve_at_once():
    systems = [(regular(seed, 200), random(seed, (200,))) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        solutions = list(pool.map(lambda system: starling.solve(*system), systems))
    for system, x in zip(systems, solutions, strict=True):
        assert_matches(x, np.linalg.solve(*system))


def test_other_threads_run_during_a_call():
    a = np.ones((1500, 1500))
    call = threading.Thread(target=starling.matmul, args=(a, a))
    turns = 0
    # With so long an interval, this thread gets the GIL only if the call gives it up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        call.start()
        while call.is_alive():
            turns += 1
            time.sleep(0.0005)
    finally:
        sys.setswitchinterval(interval)
    assert turns > 3


@pytest.mark.parametrize("call", [starling.cg, lambda a, b: starling.solve(a, b, method="cg")])
def test_ctrl_c_stops_an_iteration(call):
    n = 400_000  # CG needs n / 2 iterations, which take minutes.
    a, b = banded(n, diagonal=2), np.ones(n)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    began = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call(a, b)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)
    assert time.monotonic() - began < 10
    assert starling.solve([[2]], [6]) == 3


def test_exit_while_daemon_threads_are_in_calls():
    program = """
import threading, time, numpy as np, starling
def repeat(n):
    while True:
        starling.solve(np.eye(n), np.ones(n))
starling.inv([[1]])
for n in 4, 100, 600:
    threading.Thread(target=repeat, args=[n], daemon=True).start()
time.sleep(0.2)
"""
    done = python("-c", program)
    assert (done.returncode, done.stderr) == (0, "")


def test_module_runs_a_script_with_the_drop_in(tmp_path):
    (tmp_path / "fit.py").write_text("""
import sys, numpy as np, starling
a = np.ones((200, 200))
print((a @ (a + 1))[7, 9], starling.matmul(a, a)[7, 9], sys.argv[1:])
sys.exit(3)
""")
    words = "-m", "starling", "--summary", "--trace", "t.json", "fit.py", "--trace", "two words"
    done = python(*words, cwd=tmp_path, env=os.environ | {"STARLING_OFFLOAD_MIN": "0"})
    assert (done.returncode, done.stdout) == (3, "400.0 200.0 ['--trace', 'two words']\n")
    assert ["dgemm", "1", "1"] in [line.split()[1:4] for line in done.stderr.splitlines()]
    assert json.loads((tmp_path / "t.json").read_text())["traceEvents"]


def test_module_needs_a_script():
    done = python("-m", "starling")
    assert done.returncode == 2
    assert "name a script" in done.stderr
