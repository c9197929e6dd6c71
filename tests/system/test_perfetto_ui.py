"""Our own traces in the real Perfetto UI."""
import contextlib
import itertools
import threading

import pytest

from support import desktop
from support.harness import (BUILD, Daemon, counters, environment, gputap, summary, wait_until,
                             write_files)
from support.perfetto_ui import perfetto_ui
from support.trace_builder import TraceBuilder

SOFTPIPE = environment(GALLIUM_DRIVER="softpipe", LIBGL_ALWAYS_SOFTWARE=1)
SHARES = {4000001: 4, 4000002: 1}  # two processes of one name, which the metric pools


@pytest.fixture(scope="module")
def ui():
    with perfetto_ui() as opened:
        yield opened


def set_gpu(root, step):
    """The load goes up and down, and the temperature cannot be read now and then."""
    level = step // 5 % 4
    desktop.card(root, "amdgpu", gpu_busy_percent=20 + 25 * level,
                 mem_info_vram_used=(900 + 64 * level) << 20, mem_info_gtt_used=32 << 20)
    write_files(root, desktop.inside(desktop.HWMON, {
        "name": "amdgpu", "freq1_label": "sclk", "freq1_input": (500 + 400 * level) * 10**6,
        "temp1_label": "edge", "temp1_input": "N/A" if step % 20 > 14 else 50000 + 5000 * level,
        "power1_average": (30 + 40 * level) * 10**6}))
    for pid, share in SHARES.items():
        desktop.client(root, pid, {"engine-gfx": f"{step * share * 5 * 10**6} ns",
                                   "memory-vram": f"{share * (200 + 16 * level)} MiB"})


@contextlib.contextmanager
def working_gpu(root):
    is_done = threading.Event()

    def work():
        for step in itertools.count(1):
            if is_done.wait(0.05):
                return
            set_gpu(root, step)

    set_gpu(root, 0)
    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield root
    finally:
        is_done.set()
        thread.join()


def flatten(value, path=""):
    if isinstance(value, list):
        value = {item.get("name", i): item for i, item in enumerate(value)}
    if not isinstance(value, dict):
        return {path: value}
    return {name: leaf for key, item in value.items()
            for name, leaf in flatten(item, f"{path}/{key}").items()}


def check(ui, trace):
    ui.open(trace)
    ui.save_screenshot(trace.stem)
    assert ui.import_errors() == []

    ours = summary(trace)
    assert {"GPU busy", "GPU temperature", "GPU power"} <= counters(ours).keys()
    assert {"Gpu 0 Frequency", "GPU Memory", *counters(ours), "GPU busy (GPU 0)", "Frames", "Sky",
            "Water", "GPU time per frame"} <= ui.track_names()

    # It drops a value without a descriptor and reports no error, so the values are counted.
    assert dict(ui.query("""
        select name, count(value) from counter join gpu_counter_track t on track_id = t.id
        group by t.id""")).items() >= {(c["name"], c["samples"]) for c in ours["counters"]}

    [frames] = ours["frames"]
    assert ui.query("""
        select process.name, count(*), avg(extract_arg(slice.arg_set_id, 'debug.gpu_ns')) / 1e6
        from slice join process_track on track_id = process_track.id join process using (upid)
        where category = 'gputap.frame' group by upid""") == [
        [frames["process"], frames["count"], pytest.approx(frames["gpu_ms"]["avg"])]]

    assert [process["name"] for process in ours["android_gpu"]["processes"]] == ["game"]
    # Its JSON has six decimals, and a mean of memory is rounded down to a byte.
    assert flatten(ui.android_gpu()) == {
        key: pytest.approx(value, abs=1 if key.endswith("mem_avg") else 1e-5)
        for key, value in flatten(ours["android_gpu"]).items()}


def test_the_check_for_import_errors_can_fail(ui, tmp_path):
    builder = TraceBuilder()
    builder.frequency(0, 500)
    for name in "One", "Another":
        builder.packet(1).gpu_counter_event.counter_descriptor.specs.add(counter_id=7, name=name)
    ui.open(builder.write(tmp_path / "declared-twice.pftrace"))
    assert ui.import_errors() == [["gpu_counters_invalid_spec", 1]]


def test_a_recording(ui, tmp_path):
    trace = tmp_path / "recording.pftrace"
    with working_gpu(tmp_path / "root") as root:
        gputap("record", "--root", root, "-o", trace, "--", BUILD / "gputap-demo", env=SOFTPIPE)
    check(ui, trace)


def goes_on_after_its_trigger(incident):
    ours = summary(incident)
    return any(ours["recording"]["duration_ns"] > mark["time_ns"] + 100e6 for mark in ours["marks"])


def test_an_incident_whose_history_has_wrapped(ui, tmp_path):
    with working_gpu(tmp_path / "root") as root, Daemon(tmp_path, "--root", root) as daemon:
        daemon.run("watch", "--keep", "3s", "--after", "200ms")
        daemon.run("record", "--duration", "4s", "-o", tmp_path / "earlier.pftrace")
        daemon.run("record", "-o", tmp_path / "beside.pftrace", "--", BUILD / "gputap-demo",
                   env=SOFTPIPE)
        daemon.run("trigger", "stutter")
        [incident] = daemon.traces.glob("*.pftrace")
        wait_until(lambda: goes_on_after_its_trigger(incident))
    check(ui, incident)
    assert ui.query("select name from slice where category = 'gputap.trigger'") == [["stutter"]]
