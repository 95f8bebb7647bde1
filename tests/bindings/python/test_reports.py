"""Reports and traces."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import starling


def test_report_counts_the_work_of_this_thread():
    starling.matmul(np.ones((100, 200)), np.ones((200, 300)))
    with ThreadPoolExecutor() as other:
        with pytest.raises(RuntimeError, match="no call"):
            other.submit(starling.last_report).result()
        other.submit(starling.inv, np.eye(3)).result()
    report = starling.last_report()
    assert report.cpu_flops + report.gpu_flops == pytest.approx(2 * 100 * 200 * 300, rel=0.02)
    assert report.seconds > 0


def test_trace(tmp_path):
    a = np.ones((400, 400))
    with starling.trace(tmp_path / "t.json"), starling.trace(str(tmp_path / "t.svg")):
        starling.matmul(a, a)
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert any("gemm" in event["name"] for event in events)
    assert "<svg" in (tmp_path / "t.svg").read_text()


@pytest.mark.parametrize(("name", "error"), [("t.png", ValueError), ("missing/t.svg", FileNotFoundError)])
def test_bad_name_of_a_trace_is_refused_before_the_work(tmp_path, name, error):
    with pytest.raises(error, match=name), starling.trace(tmp_path / name):
        pytest.fail("the block ran")
