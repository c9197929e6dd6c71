"""The recorder outlives the faults that it is there to record."""
import concurrent.futures
import errno
import math
import pathlib
import random
import signal
import time

import pytest

from support import control
from support.board import FREQUENCY, TEMPERATURE, Board, now_ns, usage
from support.harness import Daemon, recording, spawn, summary, wait_until
from support.trace import Trace, eventually


def start(daemon, *arguments):
    return pathlib.Path(daemon.query("start", *arguments)[0]["path"])


def test_trace_opens_after_kill_and_lacks_at_most_a_second(tmp_path):
    def trial(seed):
        board = Board(tmp_path / str(seed))
        with Daemon(*board.daemon_arguments()) as daemon:
            reply = control.ask(daemon, start={"period_ns": (1 + seed % 3 * 25) * 10**6})
            path = pathlib.Path(reply.started.recording.path)
            wait_until(lambda: path.stat().st_size)
            time.sleep(random.Random(seed).uniform(0, 1.6))
            killed_ns = now_ns()
            daemon.process.kill()
            daemon.process.wait()
        assert not summary(path)["recording"]["truncated"]
        trace = Trace(path)
        samples = trace.samples("GPU temperature") or trace.events("recording")
        return killed_ns - samples[-1][0]

    with concurrent.futures.ThreadPoolExecutor(10) as pool:
        assert max(pool.map(trial, range(100))) <= 10**9


@pytest.mark.parametrize("error, text", [(errno.ENOSPC, "No space left"), (errno.EIO, "Input/out")])
def test_failing_disk_ends_only_that_recording(tmp_path, error, text):
    board = Board(tmp_path)
    board.cells["disk_bytes"], board.cells["disk_errno"] = 1000, error
    with Daemon(*board.daemon_arguments(), env=board.env) as daemon:
        path = start(daemon)
        wait_until(lambda: daemon.query("status")[0]["state"] == "failed")
        assert text in daemon.run("stop", status=1).stderr
        assert Trace(path).events("gpu") and not summary(path)["recording"]["truncated"]

        ours = tmp_path / "t.pftrace"
        assert text in daemon.run("record", "-o", ours, env=board.env, status=1).stderr
        assert Trace(ours).events("gpu")
        board.cells["disk_bytes"] = 0
        eventually(start(daemon), lambda t: t.frequencies_khz())


def test_stalled_disk_drops_and_counts_while_sampling_goes_on(tmp_path):
    board = Board(tmp_path, FREQUENCY)
    board.cells["counts_microseconds"] = 1
    for card in range(1, 16):
        board.add_gpu(card, f"0000:{card + 1:02x}:00.0")
    with Daemon(*board.daemon_arguments(), env=board.env) as daemon:
        path = start(daemon, "--period", "1ms")
        eventually(path, lambda t: t.values("GPU temperature"))
        board.cells["disk_stalls"] = 1
        while not control.ask(daemon, status=True).recordings[0].dropped:
            for _ in range(1000):
                control.ask(daemon, mark="x" * 200)
        reads, dropped = board.cells["reads"], daemon.query("status")[0]["dropped"]
        wait_until(lambda: board.cells["reads"] > reads + 16 * 600)
        assert daemon.query("status")[0]["dropped"] > dropped

        board.cells["disk_stalls"] = 0
        wait_until(lambda: b"samples were dropped" in path.read_bytes())
        stopped, = daemon.query("stop")
    assert summary(path)["recording"]["dropped"] == stopped["dropped"] > 0


def test_hung_folder_holds_up_only_what_needs_it(daemon, board, tmp_path):
    daemon.run("watch", "--after", "0s")
    board.cells["folder_hangs"] = 1
    waiting = [spawn("--socket", daemon.socket, verb) for verb in ("start", "trigger", "pull")]
    wait_until(lambda: board.cells["listings"])
    daemon.run("record", "--duration", "200ms", "-o", tmp_path / "t.pftrace")
    assert [row["kind"] for row in daemon.query("status")] == ["watch"]
    for client in waiting:
        assert f"{daemon.traces} does not answer" in client.communicate()[1]
        assert client.returncode == 1
    assert "does not answer" in daemon.run("start", status=1, timeout=9).stderr

    board.cells["folder_hangs"] = 0
    incident, = wait_until(lambda: list(daemon.traces.glob("incident-*")))
    eventually(incident, lambda t: t.events("trigger"))
    wait_until(lambda: not list(daemon.traces.glob("trace-*")))
    eventually(start(daemon), lambda t: t.frequencies_khz())


def test_daemon_exits_while_the_folder_hangs(daemon, board):
    board.cells["folder_hangs"] = 1
    client = spawn("--socket", daemon.socket, "start")
    wait_until(lambda: board.cells["listings"])
    daemon.process.terminate()
    client.communicate()
    assert (daemon.process.wait(20), client.returncode) == (0, 1)


def test_hung_probe_stops_only_its_own_source(tmp_path):
    board = Board(tmp_path, f"card1/device/{FREQUENCY}")
    board.add_gpu(1, "0000:02:00.0")
    with Daemon(*board.daemon_arguments(), env=board.env) as daemon:
        daemon.run("watch", "--on", "stall", "--after", "0s")
        path = start(daemon)
        eventually(path, lambda t: t.frequencies_khz(1))
        board.cells["read_hangs"] = 1

        trace = eventually(path, lambda t: t.events("gap"))
        assert [(gap.name, gap.annotations["gpu_id"]) for gap in trace.events("gap")] == [
            ("the driver does not answer", 1)]
        board.set(FREQUENCY, 600 * 10**6)
        eventually(path, lambda t: t.frequencies_khz(0)[-1][1] == 600_000)
        incident = wait_until(lambda: list(daemon.traces.glob("incident-*")))[0]
        eventually(incident, lambda t: t.events("trigger")[0].name == "stall" and t.events("gap"))
        daemon.run("record", "--duration", "200ms", "-o", tmp_path / "t.pftrace", timeout=20)
        assert Trace(tmp_path / "t.pftrace").frequencies_khz(0)
    assert Trace(path).events("cost")[-1].annotations["finished"]


def test_source_comes_back_after_a_hang(tmp_path):
    board, path = Board(tmp_path, FREQUENCY), tmp_path / "t.pftrace"
    with recording(board.root, path, env=board.env):
        eventually(path, lambda t: t.frequencies_khz())
        board.cells["read_hangs"] = 1
        eventually(path, lambda t: t.events("gap"))
        board.set(FREQUENCY, 600 * 10**6)
        board.cells["read_hangs"] = 0
        eventually(path, lambda t: t.frequencies_khz()[-1][1] == 600_000)


def test_dead_source_is_reopened_and_never_repeats_old_values(tmp_path):
    board, path = Board(tmp_path, TEMPERATURE), tmp_path / "t.pftrace"
    board.cells["reads_until_dead"] = 5
    with recording(board.root, path, env=board.env):
        trace = eventually(path, lambda t: len(t.events("gap")) >= 2)
    assert {gap.name for gap in trace.events("gap")} == {"No such device"}
    shape = "".join("-" if math.isnan(v) else "v" for _, v in trace.samples("GPU temperature"))
    assert "v-v" in shape.replace("--", "-")


def test_reopening_backs_off(tmp_path):
    board, path = Board(tmp_path, FREQUENCY), tmp_path / "t.pftrace"
    with recording(board.root, path, "--period", "1ms", env=board.env):
        eventually(path, lambda t: t.frequencies_khz())
        board.cells["read_errno"] = errno.ENODEV
        reads = board.cells["reads"]
        eventually(path, lambda t: t.events("cost")[-1].time - t.events("gap")[0].time > 10**9)
        assert board.cells["reads"] - reads < 10


def test_gpu_that_returns_under_another_number_keeps_its_identity(tmp_path):
    board, path = Board(tmp_path), tmp_path / "t.pftrace"
    with recording(board.root, path):
        eventually(path, lambda t: t.values("GPU temperature"))
        board.remove_gpu(0)
        eventually(path, lambda t: t.events("device"))
        board.add_gpu(0, "0000:07:00.0", mhz=300)
        board.add_gpu(3, "0000:01:00.0", mhz=700)
        eventually(path, lambda t: t.frequencies_khz(1) and len(t.frequencies_khz(0)) == 2
                   and t.samples("GPU temperature")[-1][1] == 40)

    trace = Trace(path)
    events = {(e.name, e.annotations["gpu_id"]): e.time for e in trace.events("device")}
    assert events.keys() == {("GPU removed", 0), ("GPU added", 0), ("GPU added", 1)}
    assert [khz for _, khz in trace.frequencies_khz(0)] == [500_000, 700_000]
    ids = [s.counter_id for p in trace.packets
           for s in p.gpu_counter_event.counter_descriptor.specs]
    assert len(ids) == len(set(ids)) == 4
    after = [v for time_ns, v in trace.samples("GPU temperature")
             if time_ns > events["GPU added", 0]]
    assert math.isnan(after[0]), "a value covers the time that the GPU was away"


def test_system_suspend_is_a_gap_with_new_clocks(tmp_path):
    board, path = Board(tmp_path), tmp_path / "t.pftrace"
    with recording(board.root, path, env=board.env) as process:
        eventually(path, lambda t: t.values("GPU temperature"))
        process.send_signal(signal.SIGSTOP)
        time.sleep(1.6)
        board.cells["suspended_ns"] = 1_600_000_000
        process.send_signal(signal.SIGCONT)
        trace = eventually(path, lambda t: t.events("device") and len(t.events("gap")) >= 3)
    assert [event.name for event in trace.events("device")] == ["System resumed"]
    assert sum(packet.HasField("clock_snapshot") for packet in trace.packets) == 2
    assert any(math.isnan(value) for _, value in trace.samples("GPU temperature"))


def test_thousand_recordings_leave_the_daemon_as_it_was(tmp_path):
    board = Board(tmp_path)
    with Daemon(*board.daemon_arguments()) as daemon:
        def cycle(count):
            for _ in range(count):
                started = control.ask(daemon, start={}).started.recording
                assert control.ask(daemon, stop=started.id).recordings[0].is_finished
                pathlib.Path(started.path).unlink()
            time.sleep(0.2)
            return usage(daemon.process.pid)

        descriptors, threads, resident_kib = cycle(100)
        after = cycle(1000)
        maps = pathlib.Path(f"/proc/{daemon.process.pid}/maps").read_text()
        assert after[:2] == (descriptors, threads)
        # Sanitizers keep a record of every thread that there has been; they check leaks at exit.
        assert after[2] < resident_kib + 256 or "san.so" in maps
