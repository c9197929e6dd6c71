"""The GL timers against wall time, on the first EGL device that is a GPU."""
import statistics
import subprocess

import pytest

from support import harness
from support.trace import Trace

APP = harness.BUILD / "tests/gl/app"
PIXELS = 2048


@pytest.fixture(scope="module", autouse=True)
def real_gpu():
    output = subprocess.check_output([harness.BUILD / "gputap-demo"], text=True)
    if "pipe" in output.splitlines()[0]:
        pytest.skip("needs a GPU: EGL has only a software renderer")


def frames_of(trace):
    [frames] = harness.summary(trace)["frames"]
    return frames


def test_the_library_agrees_with_wall_time():
    subprocess.run([harness.BUILD / "tests/gl/wall_time", str(PIXELS)], check=True)


@pytest.mark.parametrize("steps", [64, 512])
def test_the_layer_agrees_with_wall_time(tmp_path, steps):
    trace = tmp_path / "run.pftrace"
    output = harness.gputap("record", "-q", "-o", trace, "--", APP, "timed", 30, steps, PIXELS)
    wall_ms = statistics.median(int(line.split()[0]) for line in output.stdout.splitlines()) / 1e6
    frames = frames_of(trace)
    print(f"layer, {steps} steps: GPU {frames['gpu_ms']['p50']:.3f} ms, wall {wall_ms:.3f} ms")
    assert frames["count"] >= 29 and frames["discarded"] == 0
    assert frames["gpu_ms"]["p50"] == pytest.approx(wall_ms, rel=0.1)


def test_the_layer_leaves_out_the_time_that_an_app_sleeps(tmp_path):
    trace = tmp_path / "run.pftrace"
    harness.gputap("record", "-o", trace, "--", APP, "sleepy", 20)
    frames = frames_of(trace)
    assert frames["interval_ms"]["p50"] >= 29 and frames["gpu_ms"]["p50"] < 5


@pytest.mark.parametrize("scenario", ["flushing-and-sleeping", "sleeping-in-frame"])
def test_a_sleep_before_the_swap_is_not_gpu_time(tmp_path, scenario):
    trace = tmp_path / "run.pftrace"
    harness.gputap("record", "-o", trace, "--", APP, scenario, 20)
    frames = [frame.annotations for frame in Trace(trace).events("frame")]
    print(f"{scenario}:", [frame.get("gpu_ns") for frame in frames])
    assert len(frames) == 20
    for frame in frames[1:]:
        is_withheld = scenario == "sleeping-in-frame" and "wait" in frame.get("no_gpu_reason", "")
        assert is_withheld or frame["gpu_ns"] < 5e6


@pytest.mark.parametrize("scenario", ["own-queries", "with-library", "three-threads",
                                      "two-contexts"])
def test_the_layer_does_not_disturb_an_app(tmp_path, scenario):
    trace = tmp_path / "run.pftrace"
    harness.gputap("record", "-o", trace, "--", APP, scenario, 20, 16, 1024)
    assert frames_of(trace)["gpu_ms"]["p50"] > 0


def test_the_demo_records_through_the_daemon(tmp_path):
    trace = tmp_path / "demo.pftrace"
    with harness.Daemon(tmp_path) as daemon:
        print(daemon.run("record", "-o", trace, "--", harness.BUILD / "gputap-demo").stdout)
    frames = frames_of(trace)
    assert frames["count"] == 240 and frames["gpu_ms"]["p50"] > 0
    assert frames["fps"] == pytest.approx(60, rel=0.05)
    assert {event.name for event in Trace(trace).events("pass")} == {"Sky", "Water"}
    assert harness.summary(trace)["counters"]
