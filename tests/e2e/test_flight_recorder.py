"""`gputap watch`, its rules and its incidents."""
import itertools
import os
import pathlib
import re
import signal
import subprocess
import time

import pytest

from support import desktop
from support.board import FREQUENCY, TEMPERATURE, now_ns
from support.fake_adreno import FakeKgsl
from support.frames import Ring, frame_record
from support.harness import BUILD, Daemon, counters, environment, spawn, summary, wait_until
from support.trace import Trace, eventually


def incidents(daemon):
    return sorted(daemon.traces.glob("incident-*"), key=lambda path: path.stat().st_mtime_ns)


def trigger(daemon, *name):
    return pathlib.Path(daemon.query("trigger", *name)[0]["path"])


def peak_kib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", pathlib.Path(f"/proc/{pid}/status").read_text())[1])


def add_incidents(daemon, count, size):
    daemon.traces.mkdir(exist_ok=True)
    paths = [daemon.traces / f"incident-20200101-00000{n}-1.pftrace" for n in range(count)]
    for number, path in enumerate(paths):
        path.write_bytes(bytes(size))
        os.utime(path, (number + 1, number + 1))
    return paths


def wait_until_saved(daemon):
    wait_until(lambda: incidents(daemon) and not any(
        "recording" in row["state"] for row in daemon.query("pull", "--list")))


def test_history_is_saved_at_once_and_the_time_after_is_appended(daemon, board):
    daemon.run("watch", "--keep", "1s", "--after", "1s")
    time.sleep(3)
    assert not incidents(daemon)
    path = trigger(daemon, "it froze")
    fired, = eventually(path, lambda t: t.events("trigger")).events("trigger")
    board.set(TEMPERATURE, 77000)
    wait_until_saved(daemon)

    samples = Trace(path).samples("GPU temperature")
    assert fired.name == "it froze" and samples[-1][1] == 77
    assert 1e9 <= fired.time - samples[0][0] < 2.5e9
    assert Trace(path).events("cost")[-1].time - fired.time >= 1e9
    assert summary(path)["recording"]["finished"]


def test_snapshot_stands_alone_after_the_buffer_has_wrapped(tmp_path, board):
    board.cells["counts_microseconds"] = 1
    board.add_gpu(1, desktop.BUS_ID, mhz=300)
    board.env["FAULTY_FILE"] = f"card0/device/{FREQUENCY}"
    board.set("uevent", f"DRIVER=msm\nPCI_SLOT_NAME={desktop.BUS_ID}", card=1)
    desktop.client(board.root, 42, {"resident-memory": "4 MiB"}, driver="msm")
    with Daemon(*board.daemon_arguments(), env=board.env) as daemon:
        daemon.run("watch", "--buffer", "64K", "--period", "100us", "--after", "0s")
        wait_until(lambda: daemon.query("status")[0]["bytes"] > 10 * 65536, seconds=120)
        path = trigger(daemon)
        wait_until_saved(daemon)

    trace = Trace(path)
    assert path.stat().st_size < 4 * 65536
    assert trace.process_names() == {42: "game"} and trace.memory(42, 1)[0][1] == 4 << 20
    assert [khz for _, khz in trace.frequencies_khz(1)] == [300_000]
    assert trace.packets[0].HasField("clock_snapshot") and len(trace.events("gpu")) == 2
    assert not any(p.HasField("timestamp") for p in trace.packets
                   if p.gpu_counter_event.HasField("counter_descriptor"))
    assert counters(summary(path), 1)["GPU temperature"]["avg"] == 40


def test_repeated_triggers_make_one_incident(daemon):
    daemon.run("watch", "--after", "1m")
    assert len({trigger(daemon, name) for name in "abc"}) == 1
    assert "by its id" in daemon.run("stop", status=1).stderr
    daemon.run("stop", daemon.query("status")[0]["id"])
    path, = incidents(daemon)
    assert [event.name for event in Trace(path).events("trigger")] == list("abc")


def test_counter_rule_fires_once_each_time_that_it_comes_to_hold(daemon, board):
    daemon.run("watch", "--after", "0s", "--on", "gpu temperature >= 90 C",
               "--on", "GPU frequency < 0.3GHz", "--counters", "*limit")
    board.set(TEMPERATURE, 90000)
    wait_until_saved(daemon)
    time.sleep(0.8)
    assert len(incidents(daemon)) == 1
    board.set(FREQUENCY, 200 * 10**6)
    wait_until(lambda: len(incidents(daemon)) == 2)
    trace = eventually(incidents(daemon)[1], lambda t: len(t.events("trigger")) == 2)
    assert [event.name for event in trace.events("trigger")] == [
        "gpu temperature >= 90 C", "GPU frequency < 0.3GHz"]


def test_slow_frame_fires_and_a_quick_one_does_not(daemon):
    daemon.run("watch", "--after", "0s", "--on", "frame > 250ms")
    with Ring(f"{daemon.socket}-frames") as ring:
        time.sleep(0.3)
        ring.write(frame_record(now_ns() - 10**7, 10**6, interval_ns=16 * 10**6))
        wait_until(lambda: daemon.query("status")[0]["frames"] == 1)
        assert not incidents(daemon)
        ring.write(frame_record(now_ns() - 10**7, 10**6, interval_ns=260 * 10**6))
        wait_until_saved(daemon)
    trace = Trace(incidents(daemon)[0])
    assert len(trace.events("frame")) == 2 and trace.events("trigger")[0].name == "frame > 250ms"


def test_frame_that_never_ends_fires(daemon):
    daemon.run("watch", "--after", "0s", "--on", "frame > 400ms")
    app = subprocess.Popen([BUILD / "gputap-demo"], stdout=subprocess.DEVNULL,
                           env=environment(GPUTAP_FRAMES=f"{daemon.socket}-frames",
                                           GALLIUM_DRIVER="softpipe"))
    try:
        wait_until(lambda: daemon.query("status")[0]["frames"] > 2)
        app.send_signal(signal.SIGSTOP)
        stopped_ns = now_ns()
        wait_until(lambda: incidents(daemon))
        eventually(incidents(daemon)[-1], lambda t: t.events("trigger")[-1].time > stopped_ns)
        assert ("hang", app.pid) in [(finding["kind"], finding["pid"])
                                     for finding in summary(incidents(daemon)[-1])["findings"]]
    finally:
        app.kill()
        app.wait()


@pytest.mark.parametrize("after, end_fires", [("1m", False), ("0s", True)])
def test_stall_fires_again_only_if_it_outlasts_its_incident(daemon, after, end_fires):
    daemon.run("watch", "--after", after, "--on", "frame > 250ms")
    with Ring(f"{daemon.socket}-frames") as ring:
        since_ns = now_ns()
        ring.write(frame_record(since_ns))
        ring.set_unfinished(since_ns)
        wait_until(lambda: incidents(daemon))
        end_ns = now_ns()
        ring.write(frame_record(end_ns - 10**6, 10**6, interval_ns=end_ns - since_ns))
        wait_until(ring.is_drained)
    daemon.run("stop", daemon.query("status")[0]["id"])
    trace = Trace(incidents(daemon)[-1])
    assert len(trace.events("frame")) == 2
    assert [event.name for event in trace.events("trigger")] == [
        f"frame > 250ms: app ({os.getpid()}) has not finished a frame",
        *["frame > 250ms"] * end_fires]
    assert trace.events("trigger")[0].annotations["unfinished_pid"] == os.getpid()


def test_gpu_reset_fires(tmp_path):
    gpu = FakeKgsl(tmp_path / "root")
    with Daemon(tmp_path, "--root", gpu.root, env=gpu.env) as daemon:
        daemon.run("watch", "--after", "0s", "--on", "reset")
        wait_until(lambda: daemon.query("status")[0]["bytes"] > 20000)
        gpu.cells["faults"] = 1
        wait_until_saved(daemon)
    trace = Trace(incidents(daemon)[0])
    assert [e.name for e in trace.events("device") + trace.events("trigger")] == [
        "GPU reset", "reset"]


def test_quota_removes_only_the_oldest_incidents(tmp_path, board):
    with Daemon(*board.daemon_arguments("--quota", "12K")) as daemon:
        old = add_incidents(daemon, 4, 2048)
        kept = daemon.traces / "trace-20200101-000000-1.pftrace"
        kept.write_bytes(bytes(4096))
        daemon.run("watch", "--after", "0s")
        new = trigger(daemon)
        wait_until_saved(daemon)
        assert kept.exists() and not old[0].exists() and old[-1].exists()
        assert Trace(new).events("trigger")
        assert sum(path.stat().st_size for path in daemon.traces.iterdir()) <= 12 * 1024

        kept.write_bytes(bytes(12 * 1024))
        assert "quota" in daemon.run("trigger", status=1).stderr
        assert new.exists() and daemon.query("status")[0]["state"] == "running"


def test_incidents_give_way_to_a_recording_down_to_half_of_the_quota(board):
    board.cells["counts_microseconds"] = 1
    with Daemon(*board.daemon_arguments("--quota", "160K"), env=board.env) as daemon:
        old = add_incidents(daemon, 8, 20 * 1024)
        daemon.run("start", "--counters", "no such counter", status=2)
        assert incidents(daemon) == old
        daemon.run("start", "--period", "1ms")
        wait_until(lambda: daemon.query("status")[0]["state"] == "failed")
        assert incidents(daemon) == old[4:]
        assert re.findall(r"removed (\S+),", daemon.log.read_text()) == [p.name for p in old[:4]]


def test_recording_never_removes_the_newest_incident(board):
    with Daemon(*board.daemon_arguments("--quota", "20K")) as daemon:
        only = add_incidents(daemon, 1, 20 * 1024)
        assert "quota" in daemon.run("start", status=1).stderr
        assert incidents(daemon) == only


def test_recording_leaves_room_for_an_incident(board):
    board.cells["counts_microseconds"] = 1
    with Daemon(*board.daemon_arguments("--quota", "160K"), env=board.env) as daemon:
        daemon.run("watch", "--buffer", "64K", "--after", "0s")
        path = pathlib.Path(daemon.query("start", "--period", "1ms")[0]["path"])
        wait_until(lambda: daemon.query("status")[0]["state"] == "failed")
        assert 0 < path.stat().st_size <= (160 - 64) * 1024
        assert Trace(trigger(daemon)).events("trigger")


def test_watch_can_come_from_the_configuration_file(tmp_path, board):
    config = tmp_path / "gputapd.conf"
    config.write_text("watch-keep = 10s\nwatch-after = 0s\nwatch-on = GPU temperature > 90\n")
    with Daemon(*board.daemon_arguments("--config", config)) as daemon:
        wait_until(lambda: daemon.query("status"))
        board.set(TEMPERATURE, 95000)
        wait_until_saved(daemon)
    assert 95 in Trace(incidents(daemon)[0]).values("GPU temperature")


@pytest.mark.parametrize("rule, cause", [
    ("frame > 250", "250ms"), ("GPU temperature", "rules read like"), ("GPU heat > 9", "GPU heat"),
    ("GPU temperature > 90MHz", "MHz"), ("GPU temperature > hot", "number"), ("reset > 1", "reset"),
    ("reset", "could never fire"),
])
def test_bad_rule_is_refused_with_its_cause(daemon, rule, cause):
    assert cause in daemon.run("watch", "--on", rule, status=2).stderr
    assert "gputap watch" in daemon.run("trigger", status=1).stderr


def test_slow_watch_sees_a_stall_between_its_ticks(daemon, board):
    daemon.run("watch", "--period", "1m", "--after", "0s", "--on", "stall")
    eventually(daemon.query("start")[0]["path"], lambda t: t.frequencies_khz())
    board.cells["read_hangs"] = 1
    wait_until(lambda: incidents(daemon))
    board.cells["read_hangs"] = 0


def test_gpu_that_came_during_the_history_is_described_once(daemon, board):
    daemon.run("watch", "--keep", "3s", "--after", "0s")
    time.sleep(2)
    board.add_gpu(1, "0000:02:00.0")
    wait_until(lambda: daemon.query("status")[0]["counters"] == 6)
    time.sleep(2)
    trace = eventually(trigger(daemon), lambda t: t.events("trigger"))
    ids = [spec.counter_id for packet in trace.packets
           for spec in packet.gpu_counter_event.counter_descriptor.specs]
    assert len(ids) == len(set(ids)) == 4 and len(trace.events("gpu")) == 2


def test_incidents_do_not_pile_up_on_a_hung_disk(daemon, board):
    daemon.run("watch", "--after", "0s", "--on", "GPU temperature > 90")
    board.cells["disk_stalls"] = 1
    degrees = itertools.cycle([95, 40])

    def is_behind():
        board.set(TEMPERATURE, 1000 * next(degrees))
        return "disk does not keep up" in daemon.run("status").stdout + daemon.log.read_text()
    wait_until(is_behind)
    stop = spawn("--socket", daemon.socket, "stop", daemon.query("status")[0]["id"])
    wait_until(lambda: len({daemon.query("status")[0]["elapsed_ns"] for _ in range(2)}) == 1)
    board.cells["disk_stalls"] = 0
    stop.communicate()
    wait_until_saved(daemon)
    assert len(incidents(daemon)) in (2, 3), "the last trigger may come as the disk returns"
    assert all(Trace(path).events("trigger") for path in incidents(daemon))


def test_saving_does_not_copy_the_history(daemon, board):
    daemon.run("watch", "--keep", "1h", "--after", "0s")
    with Ring(f"{daemon.socket}-frames") as ring:
        while daemon.query("status")[0]["bytes"] < 4 << 20:
            for _ in range(2000):
                ring.write(frame_record(now_ns(), stream=64, name=b"x" * 47))
            wait_until(ring.is_drained)
    before_kib = peak_kib(daemon.process.pid)
    assert trigger(daemon).stat().st_size > 4 << 20
    assert peak_kib(daemon.process.pid) - before_kib < 2048
