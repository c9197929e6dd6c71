"""Short periods on kbase, at which the driver's timer queues dumps and gputap collects them."""
import math
import pathlib

import pytest

from support.fake_gpu import recording, wait_for
from support.fake_mali import JM_KINSTR, JM_VINSTR, FakeKbase
from support.harness import Daemon, wait_until
from support.means import STARVED
from support.trace import Trace

CYCLES = "GPU active cycles"

on_both_interfaces = pytest.mark.parametrize("version", [JM_VINSTR, JM_KINSTR],
                                             ids=["vinstr", "kinstr"])


def intervals(trace):
    """The length in ns and the value of each. Equal values in a row make one."""
    samples = trace.samples(CYCLES)
    return [(end - start, value) for (start, _), (end, value) in zip(samples, samples[1:])]


def check_rates(trace):
    """Each is right, though the two clocks are compared anew for every dump."""
    found = [(ns, value) for ns, value in intervals(trace) if not math.isnan(value)]
    assert found
    for ns, value in found:
        assert value == pytest.approx(760e6, rel=0.015 + 50_000 / ns)


def reasons(trace):
    return {gap.name for gap in trace.events("gap")} - set(STARVED)


@on_both_interfaces
def test_every_tick_of_the_drivers_timer_is_kept_or_counted(tmp_path, version):
    mali = FakeKbase(tmp_path, "G78", version, pixel=False)
    with recording(mali, "--counters", CYCLES, "--period", "1ms") as path:
        wait_for(mali, "mali_dumps", 100)
        mali.cells["mali_holds_calls"] = 1
        wait_for(mali, "mali_overflows", 50)
        mali.cells["mali_holds_calls"] = 0
        wait_for(mali, "mali_dumps", 100)
    trace = Trace(path)
    check_rates(trace)
    assert not reasons(trace) and mali.cells["mali_timers_started"] == 1
    assert mali.cells["mali_kernel_warnings"] == 0
    cost, span_ns = trace.events("cost")[-1].annotations, sum(ns for ns, _ in intervals(trace))
    assert cost["ticks"] >= 0.75 * mali.cells["mali_dumps"] - 32 and cost["missed_ticks"] >= 49
    # A dump that gputap asks for while the timer is late falls between its ticks.
    slack = 4 + 2 * mali.cells["mali_asked_dumps"]
    assert abs(cost["ticks"] + cost["missed_ticks"] - span_ns / 1e6) <= slack or cost["dropped"]


def test_vinstr_makes_do_with_the_buffers_that_the_kernel_has(tmp_path):
    mali = FakeKbase(tmp_path, "G78", JM_VINSTR, pixel=False)
    mali.cells["mali_most_buffers"] = 4
    with recording(mali, "--counters", CYCLES, "--period", "1ms") as path:
        wait_for(mali, "mali_dumps", 40)
    check_rates(Trace(path))
    assert not reasons(Trace(path))


@pytest.mark.parametrize("version, fault, reason", [
    (JM_VINSTR, "mali_resetting", "Input/output error"),
    (JM_KINSTR, "mali_resetting", "GPU reset"),
    (JM_KINSTR, "mali_protected", "protected content"),
])
def test_lost_counts_are_a_gap_with_a_reason(tmp_path, version, fault, reason):
    mali = FakeKbase(tmp_path, "G78", version, pixel=False)
    with recording(mali, "--counters", CYCLES, "--period", "1ms") as path:
        wait_for(mali, "mali_dumps", 40)
        mali.cells[fault] = 1
        wait_for(mali, "mali_readers_started" if fault == "mali_resetting" else "mali_dumps", 2)
        mali.cells[fault] = 0
        wait_for(mali, "mali_dumps", 40)
    trace = Trace(path)
    check_rates(trace)
    assert any(reason in name for name in reasons(trace))
    assert not math.isnan(trace.samples(CYCLES)[-1][1])


@on_both_interfaces
@pytest.mark.parametrize("first, second, readers", [("20ms", "1ms", 3), ("2ms", "1ms", 3),
                                                    ("1ms", "20ms", 1)])
def test_a_recording_that_comes_and_goes_leaves_no_gap(tmp_path, version, first, second, readers):
    mali = FakeKbase(tmp_path / "root", "G78", version, pixel=False)
    with Daemon(tmp_path, "--root", mali.root, env=mali.env) as daemon:
        daemon.run("start", "--counters", CYCLES, "--period", first)
        wait_for(mali, "mali_dumps", 4)
        daemon.run("start", "--counters", f"{CYCLES},raw.SHADER.63", "--period", second)
        wait_until(lambda: mali.cells["mali_readers_started"] >= min(readers, 2))
        wait_for(mali, "mali_dumps", 80)
        paths = [daemon.query("stop", daemon.query("status")[-1]["id"])[0]["path"]]
        wait_until(lambda: mali.cells["mali_readers_started"] >= readers)
        wait_for(mali, "mali_dumps", 8)
        paths.append(daemon.query("stop")[0]["path"])
    assert mali.cells["mali_readers_started"] == readers
    for trace in map(Trace, map(pathlib.Path, paths)):
        check_rates(trace)
        # A machine that holds the daemon up between two readers for this long does make a gap.
        assert all(ns > 100e6 for ns, value in intervals(trace) if math.isnan(value))
