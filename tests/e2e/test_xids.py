"""NVIDIA's Xids as counters and as resets, and rules that must hold for a time."""
import pytest

from support import harness
from support.nvidia import FIRST, GPU_IS_LOST, NOT_SUPPORTED, SECOND, Machine
from support.trace import Trace, eventually


def resets(trace):
    return [event.annotations["gpu_id"] for event in trace.events("device")
            if "reset" in event.name]


def daemon_of(machine, folder):
    return harness.Daemon(folder, "--root", machine.root, env=machine.env)


def first_incident(daemon):
    harness.wait_until(lambda: list(daemon.traces.glob("incident-*")))
    return eventually(min(daemon.traces.glob("incident-*")), lambda trace: trace.events("trigger"))


def test_xids_are_counted_for_their_own_gpu_and_few_are_resets(tmp_path):
    machine = Machine(tmp_path, gpus=(FIRST, SECOND))
    machine.raise_xids(79)
    with machine.recording("--counters", "*xid*", "--gpu", "0"):
        machine.wait_for(event_calls=2)
        machine.raise_xids(109, minor=1)
        machine.raise_xids(*[13] * 300, 45)
        eventually(machine.trace, lambda trace: 301 in trace.values("Xid errors"))
    trace = Trace(machine.trace)
    assert (trace.values("Xid errors")[0], trace.values("Xid errors")[-1]) == (0, 301)
    assert trace.values("Last Xid")[-1] == 13 and not resets(trace)
    assert (machine.cells["event_sets"], machine.cells["connections"]) == (0, 0)


def test_a_hang_just_before_the_end_is_kept(tmp_path):
    machine = Machine(tmp_path)
    with machine.recording("--counters", "*xid*"):
        machine.wait_for(event_calls=2)
        machine.raise_xids(109)
    trace = Trace(machine.trace)
    assert resets(trace) == [0] and trace.values("Last Xid")[-1] == 109


@pytest.mark.parametrize("xids, fault", [((31, 119, 45), 0), ((), GPU_IS_LOST)])
def test_a_reset_rule_fires(tmp_path, xids, fault):
    machine = Machine(tmp_path)
    with daemon_of(machine, tmp_path) as daemon:
        daemon.run("watch", "--on", "reset", "--after", "0s", "--counters", "last_xid")
        machine.wait_for(event_calls=2)
        machine.raise_xids(*xids)
        machine.set(fault=fault)
        trace = first_incident(daemon)
    assert [event.name for event in trace.events("trigger")] == ["reset"]
    assert resets(trace) == [0] and trace.values("Last Xid")[-1] == (119 if xids else 0)


def test_the_loss_of_another_gpu_is_a_gap_and_no_reset(tmp_path):
    machine = Machine(tmp_path, other_gpu_is_lost=1)
    with machine.recording("--counters", "xid_errors,busy"):
        machine.wait_for(event_calls=2, busy_calls=2)
    trace = Trace(machine.trace)
    assert trace.events("gap") and not resets(trace)


def test_what_a_gpu_lacks_is_not_offered_and_nothing_is_read_unasked(tmp_path):
    machine = Machine(tmp_path / "geforce", corrected=-NOT_SUPPORTED, uncorrected=-NOT_SUPPORTED,
                      corrected_rows=-NOT_SUPPORTED, event_types=-NOT_SUPPORTED)
    assert not {"NVML events", "NVML memory health"} & {r["source"] for r in machine.query("list")}
    with daemon_of(machine, tmp_path) as daemon:
        assert "could never fire" in daemon.run("watch", "--on", "reset", status=2).stderr

    machine = Machine(tmp_path / "server")
    with machine.recording():
        machine.wait_for(busy_calls=4)
    assert (machine.cells["event_calls"], machine.cells["health_calls"]) == (0, 3)


@pytest.mark.parametrize("interruption", [60, -NOT_SUPPORTED])
def test_a_rule_with_for_needs_an_unbroken_time(tmp_path, interruption):
    machine = Machine(tmp_path, celsius=95)
    with daemon_of(machine, tmp_path) as daemon:
        daemon.run("watch", "--after", "0s", "--on", "temperature > 90 C for 1.2s")
        machine.wait_for(busy_calls=3)
        machine.set(celsius=interruption)
        machine.wait_for(busy_calls=2)
        machine.set(celsius=96)
        trace = first_incident(daemon)
    fired = trace.events("trigger")[0]
    samples = trace.samples("GPU temperature")
    # On a loaded machine the first spell may be the one that lasts long enough.
    spell = [value for time, value in samples if time >= fired.time][0]
    assert fired.name == "temperature > 90 C for 1.2s" and spell in (95, 96)
    assert fired.time - min(time for time, value in samples if value == spell) >= 1.2e9


@pytest.mark.parametrize("arguments, reason", [
    (("watch", "--on", "frame > 20ms for 5s"), "goes only with a counter"),
    (("watch", "--on", "stall for 5s"), "goes only with a counter"),
    (("watch", "--on", "busy > 90 for 30"), "a time above 0, such as 30s"),
    (("watch", "--on", "busy > 90 for"), "a time above 0, such as 30s"),
    (("summary", "x", "--fail-if", "busy.avg > 90 for 30s"), "only for `gputap watch`"),
    (("compare", "x", "y", "--fail-if", "stutter for 1m"), "only for `gputap watch`")])
def test_for_is_refused_where_it_has_no_meaning(arguments, reason):
    assert reason in harness.gputap(*arguments, status=2).stderr
