"""Resets are seen by the report that the kernel keeps of a hang."""
import pytest

from support.desktop import CARD, DEVICE, card, listed, wait_for
from support.harness import Daemon, recording, wait_until, write_files
from support.trace import Trace

REPORT = "GPU hang report"


def set_report(root, driver, number):
    """Number 0 clears it."""
    if driver == "i915":
        text = f"GPU HANG: ecode 12:1:{number:08x}, in game [40]\n" + "register\n" * 999
        write_files(root, {f"{CARD}/error": text.encode() if number else
                           b"No error state collected".ljust(len(text), b"\n")})
    elif number:
        (root / "link").symlink_to(f"../../../virtual/devcoredump/devcd{number}")
        (root / "link").rename(root / DEVICE / "devcoredump")
    else:
        (root / DEVICE / "devcoredump").unlink(missing_ok=True)


def gpu(root, driver, report=0):
    write_files(card(root, driver), {"sys/class/devcoredump/disabled": 0})
    set_report(root, driver, report)
    return root


def resets(trace):
    return [event for event in trace.events("device") if event.name == "GPU reset"]


@pytest.mark.parametrize("driver", ["amdgpu", "i915"])
def test_a_new_report_is_one_reset_and_an_old_one_is_none(root, trace, driver):
    with recording(gpu(root, driver, report=1), trace, "--counters", REPORT):
        wait_for(trace, lambda t: t.values(REPORT))
        set_report(root, driver, 0)
        wait_for(trace, lambda t: 0 in t.values(REPORT))
        assert not resets(Trace(trace))
        set_report(root, driver, 2)
        wait_for(trace, resets)
    assert len(resets(Trace(trace))) == 1 and Trace(trace).values(REPORT)[-1] == 1


def test_a_report_just_before_the_end_is_kept(root, trace):
    with recording(gpu(root, "amdgpu"), trace, "--counters", REPORT):
        wait_for(trace, lambda t: t.values(REPORT))
        set_report(root, "amdgpu", 1)
    assert len(resets(Trace(trace))) == 1


def test_watch_saves_an_incident_for_a_hang(root, tmp_path):
    card(gpu(root, "amdgpu"), "amdgpu", mem_info_vram_used=4096)
    with Daemon(tmp_path, "--root", root) as daemon:
        daemon.run("watch", "--after", "0s", "--on", "reset")
        numbers = iter(range(1, 10**6))
        wait_until(lambda: set_report(root, "amdgpu", next(numbers))
                   or list(daemon.traces.glob("incident-*")))
    assert resets(Trace(min(daemon.traces.glob("incident-*"))))


@pytest.mark.parametrize("driver, disabled, is_offered", [
    ("xe", 0, True), ("msm", 0, True), ("panfrost", 0, True), ("xe", 1, False),
    ("panthor", 0, False)])
def test_it_is_offered_only_where_reports_are_made(root, driver, disabled, is_offered):
    write_files(gpu(root, driver), {"sys/class/devcoredump/disabled": disabled, "proc/1/comm": ""})
    assert (REPORT in listed(root)) == is_offered
