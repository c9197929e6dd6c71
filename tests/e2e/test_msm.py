"""Adreno on a fake of the upstream msm driver."""
import math
import signal
import statistics
import time

import pytest

from support import harness
from support.adreno_expected import OUTSIDE_ALL, expected_counters
from support.fake_adreno import Chip, FakeMsm
from support.fake_gpu import averages, listed, obstacles, record_until, recording, wait_for
from support.trace import Trace

SOURCE = "Adreno counters"
VERTICES = 30e6


@pytest.fixture
def gpu(tmp_path):
    return FakeMsm(tmp_path)


def assert_exact(trace):
    """Records carry their own times, so however late they are read, each rate is right."""
    values = trace.values("Vertices")
    assert values and values == pytest.approx([VERTICES] * len(values), rel=0.002)


def gaps(trace):
    return " ".join(event.name for event in trace.events("gap"))


@pytest.mark.parametrize("chip", ["650", "740", "830"])
def test_every_derived_counter_follows_from_the_hardware_rates(tmp_path, chip):
    gpu = FakeMsm(tmp_path, chip)
    expected = expected_counters(gpu.chip, 50, has_bus=False)
    rows = listed(gpu, SOURCE)
    assert rows.keys() - OUTSIDE_ALL == set(expected) and len(rows) >= 69
    assert rows["Vertices"]["gpu"] == f"Adreno {chip}"

    # Enough for records to wrap around the fake's ring.
    path = record_until(gpu, "records", 200, "--counters", "*", "--period", "1ms")
    measured = averages(path)
    assert {name: measured[name] for name in expected} == pytest.approx(expected, rel=0.002)


def test_samples_are_on_the_trace_clock(gpu):
    start_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    trace = Trace(record_until(gpu, "records", 20))
    times = [when for when, _ in trace.samples("Vertices")]
    assert start_ns < min(times) < max(times) < time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    assert max(times) - min(times) >= 100e6
    assert gpu.cells["time_queries"] <= 2
    assert_exact(trace)


def test_a_sleeping_gpu_is_not_woken_and_gets_a_new_baseline(gpu):
    with recording(gpu) as path:
        wait_for(gpu, "records", 5)
        gpu.suspend()
        wait_for(gpu, "skipped", 5)
        gpu.suspend(False)
        resumed_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
        wait_for(gpu, "records", 10)
    trace = Trace(path)
    assert gpu.cells["wakes"] == 0
    assert "slept" in gaps(trace)
    assert trace.samples("Vertices")[-1][0] > resumed_ns
    assert 0 in trace.values("Vertices")
    assert all(value == pytest.approx(VERTICES, rel=0.002) or value == 0 and when <= resumed_ns
               for when, value in trace.samples("Vertices") if not math.isnan(value))


def test_a_full_ring_is_a_gap(gpu, tmp_path):
    path = tmp_path / "run.pftrace"
    with harness.recording(gpu.root, path, "--period", "1ms", env=gpu.env) as process:
        wait_for(gpu, "records", 5)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.3)
        process.send_signal(signal.SIGCONT)
        wait_for(gpu, "records", 300)
    trace = Trace(path)
    assert "buffer filled" in gaps(trace)
    assert_exact(trace)


def test_a_reset_is_an_event_and_a_gap(gpu):
    with recording(gpu) as path:
        wait_for(gpu, "records", 5)
        gpu.cells["faults"] = 1
        wait_for(gpu, "records", 10)
    trace = Trace(path)
    assert [event.name for event in trace.events("device")] == ["GPU reset"]
    assert any(math.isnan(value) for _, value in trace.samples("Vertices"))
    assert_exact(trace)


def test_taken_slots_cost_only_their_own_counters(gpu):
    gpu.take_slots("TSE", 4)
    trace = Trace(record_until(gpu, "records", 10))
    assert "holds the counter slots" in gaps(trace)
    assert trace.values("Primitives") == []
    assert statistics.median(trace.values("Fragments")) == pytest.approx(465e6, rel=0.002)
    assert_exact(trace)


def test_a_stream_that_another_program_has_is_waited_for(gpu):
    gpu.cells["stream_is_taken"] = 1
    with recording(gpu) as path:
        wait_for(gpu, "refusals", 1)
        gpu.cells["stream_is_taken"] = 0
        wait_for(gpu, "records", 5)
    trace = Trace(path)
    assert "another program has the counter stream" in gaps(trace)
    assert_exact(trace)


@pytest.mark.parametrize("cell, fix", [("lacks_perfmon", "CAP_PERFMON"),
                                       ("kernel_is_old", "Linux 7.2")])
def test_doctor_names_what_is_in_the_way(gpu, cell, fix):
    gpu.cells[cell] = 1
    assert fix in obstacles(gpu)[SOURCE]["fix"]
    assert listed(gpu, SOURCE) == {}


def test_an_unknown_chip_gets_only_raw_counters(tmp_path):
    gpu = FakeMsm(tmp_path, Chip(0x43990000, 7, None))
    assert listed(gpu, SOURCE) == {}
    measured = averages(record_until(gpu, "records", 5, "--counters", "raw.PC.25"))
    assert measured == pytest.approx({"raw.PC.25": 18.5e6}, rel=0.002)
