"""gputapd and its control socket."""
import os
import pathlib
import socket
import stat
import struct
import subprocess
import time

from support import control
from support.board import FREQUENCY, LIMIT, Board, now_ns, usage, wake_ups
from support.harness import BUILD, Daemon, gputap, spawn, wait_until
from support.trace import Trace, eventually


def test_foreground_recording_streams_to_the_client(daemon, tmp_path):
    daemon.run("record", "--duration", "200ms", "-o", tmp_path / "t.pftrace")
    assert Trace(tmp_path / "t.pftrace").frequencies_khz()[0][1] == 500_000
    assert not daemon.traces.exists()


def test_background_recording_is_marked_stopped_and_pulled(daemon, tmp_path):
    started, = daemon.query("start")
    path = pathlib.Path(started["path"])
    assert [(r["id"], r["state"]) for r in daemon.query("status")] == [(started["id"], "running")]
    daemon.run("mark", "level <2>")
    eventually(path, lambda t: t.frequencies_khz())
    assert daemon.query("pull", "--remove", "-o", tmp_path / "out")[0]["state"].startswith("copied")

    stopped, = daemon.query("stop")
    assert stopped["state"] == "finished" and stopped["bytes"] == path.stat().st_size
    assert [mark.name for mark in Trace(path).events("mark")] == ["level <2>"]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    whole = path.read_bytes()
    daemon.run("pull", "--remove", "-o", tmp_path / "out")
    assert (tmp_path / "out" / path.name).read_bytes() == whole and not path.exists()
    assert "no background recording" in daemon.run("stop", status=1).stderr
    assert "no recording" in daemon.run("mark", "late", status=1).stderr


def test_pull_keeps_a_different_file_of_the_same_name(daemon, tmp_path):
    name = pathlib.Path(daemon.query("start", "--duration", "100ms")[0]["path"]).name
    wait_until(lambda: daemon.query("status")[0]["state"] == "finished")
    (tmp_path / name).write_text("mine")
    assert "--force" in daemon.run("pull", "--remove", "-o", tmp_path, status=1).stderr
    assert (tmp_path / name).read_text() == "mine" and (daemon.traces / name).exists()


def test_recordings_have_their_own_periods_and_share_the_device(daemon, board):
    quick, = daemon.query("start", "--period", "10ms", "--counters", "GPU frequency")
    slow, = daemon.query("start", "--period", "100ms")
    assert "several" in daemon.run("stop", status=2).stderr
    eventually(slow["path"], lambda t: t.events("cost")[-1].annotations["ticks"] >= 10)
    slow_elapsed_ns = daemon.query("stop", slow["id"])[0]["elapsed_ns"]
    daemon.run("stop", quick["id"])

    quick, slow = (Trace(pathlib.Path(r["path"])) for r in (quick, slow))
    assert not quick.specs and slow.values("GPU temperature")
    assert not quick.events("gap") and not slow.events("gap")
    assert slow.events("cost")[-1].annotations["ticks"] <= slow_elapsed_ns / 100e6 + 3
    assert board.cells["reads"] <= quick.events("cost")[-1].annotations["ticks"] + 5


def test_slowly_refreshing_source_shares_a_thread_and_keeps_its_pace(tmp_path):
    board = Board(tmp_path, LIMIT)
    with Daemon(*board.daemon_arguments(), env=board.env) as daemon:
        daemon.run("start", "--period", "2ms", "--counters", "GPU frequency*")
        wait_until(lambda: board.cells["reads"] > 3)
        threads = pathlib.Path(f"/proc/{daemon.process.pid}/task").glob("*/comm")
        assert [path.read_text() for path in threads].count("gputap-sampler\n") == 1

        start_ns, reads = now_ns(), board.cells["reads"]
        while board.cells["reads"] < reads + 8:
            started = control.ask(daemon, start={"counters": "GPU frequency"}).started
            control.ask(daemon, stop=started.recording.id)
        assert now_ns() - start_ns > 6 * 75e6


def test_background_recording_stops_at_the_quota(tmp_path):
    board = Board(tmp_path, FREQUENCY)
    board.cells["counts_microseconds"] = 1
    with Daemon(*board.daemon_arguments("--quota", "20K"), env=board.env) as daemon:
        path = pathlib.Path(daemon.query("start", "--period", "1ms")[0]["path"])
        wait_until(lambda: daemon.query("status")[0]["state"] == "failed")
        assert "quota" in daemon.run("stop", status=1).stderr
        assert 0 < path.stat().st_size <= 20 * 1024 and Trace(path).events("gpu")
        (daemon.traces / "other.pftrace").write_bytes(bytes(20 * 1024))
        assert "quota" in daemon.run("start", status=1).stderr


def test_client_cannot_make_the_daemon_open_a_path(daemon, tmp_path):
    secret = tmp_path / "secret.pftrace"
    secret.write_text("secret")
    daemon.traces.mkdir()
    (daemon.traces / "link.pftrace").symlink_to(secret)
    for name in "../secret.pftrace", str(secret), "link.pftrace", "":
        reply = control.ask(daemon, fetch_trace=name)
        assert reply.error and not reply.data
        assert control.ask(daemon, remove_trace=name).error
    assert secret.exists() and not control.ask(daemon, list_traces=True).traces


def test_idle_daemon_holds_no_device_and_never_wakes(daemon, board, tmp_path):
    daemon.run("record", "--duration", "100ms", "-o", tmp_path / "t.pftrace")
    pid = daemon.process.pid
    time.sleep(0.3)
    held = [os.readlink(fd) for fd in pathlib.Path(f"/proc/{pid}/fd").iterdir()]
    assert not [name for name in held if "/sys/" in name]
    before = wake_ups(pid)
    time.sleep(2.5)
    assert wake_ups(pid) == before


def test_recording_stops_when_its_client_dies(daemon, tmp_path):
    client = spawn("--socket", daemon.socket, "record", "-o", tmp_path / "t.pftrace")
    wait_until(lambda: daemon.query("status"))
    client.kill()
    client.communicate()
    wait_until(lambda: not daemon.query("status"))


def test_shutdown_finishes_open_traces(daemon, tmp_path):
    path = tmp_path / "t.pftrace"
    client = spawn("--socket", daemon.socket, "record", "-o", path)
    background = pathlib.Path(daemon.query("start")[0]["path"])
    eventually(path, lambda t: t.frequencies_khz())
    daemon.process.terminate()
    client.communicate()
    assert (daemon.process.wait(), client.returncode) == (0, 0)
    for trace in path, background:
        assert Trace(trace).events("cost")[-1].annotations["finished"]


def test_bad_clients_do_not_hold_up_a_good_one(daemon, tmp_path):
    request = control.frame(record={"period_ns": 10**6})
    kinds = [b"", request[:3], struct.pack("<I", 2**31), struct.pack("<I", 60000) + bytes(100)]
    bad = []
    for number in range(300):
        bad.append(daemon.connect())
        bad[-1].sendall(kinds[number % 4])
    for number in range(50):
        with daemon.connect() as gone:
            gone.sendall(request[:-1] if number % 2 else control.frame(list=True))
    never_reads = daemon.connect()
    never_reads.sendall(request)

    daemon.run("record", "--duration", "200ms", "-o", tmp_path / "t.pftrace", timeout=20)
    assert Trace(tmp_path / "t.pftrace").frequencies_khz()
    assert usage(daemon.process.pid)[0] < 256 + 32
    assert "larger" in control.send(daemon, kinds[2]).error
    assert "malformed" in control.send(daemon, struct.pack("<I", 2) + b"\xff\xff").error
    for connection in *bad, never_reads:
        connection.close()


def test_recordings_are_limited(daemon):
    replies = [control.ask(daemon, start={}) for _ in range(17)]
    assert [bool(reply.error) for reply in replies] == [False] * 16 + [True]
    assert "limit" in replies[-1].error


def test_socket_file_is_taken_over_only_when_stale(tmp_path, board):
    path = tmp_path / "control"
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    assert "cannot reach gputapd" in gputap("--socket", path, "list", status=1).stderr
    with Daemon(*board.daemon_arguments(), socket_name=path) as daemon:
        second = subprocess.run([BUILD / "gputapd", "--socket", path], capture_output=True)
        assert second.returncode == 1 and b"already in use" in second.stderr
        assert daemon.query("status") == []


def test_stop_without_an_id_spares_the_flight_recorder(daemon):
    daemon.run("watch")
    started, = daemon.query("start", "--duration", "100ms")
    wait_until(lambda: daemon.query("status")[0]["state"] == "finished")
    assert daemon.query("stop")[0]["id"] == started["id"]
    daemon.run("stop", status=1)
    assert daemon.query("status")[-1]["state"] == "running"


def test_quick_recording_that_ends_puts_no_burst_into_a_slow_one(daemon, board, tmp_path):
    board.cells["counts_microseconds"] = 1
    slow = pathlib.Path(daemon.query("start", "--period", "400ms")[0]["path"])
    for _ in range(3):
        daemon.run("record", "--period", "1ms", "--duration", "370ms", "--force",
                   "-o", tmp_path / "quick")
    daemon.run("stop")
    times = [time_ns for time_ns, _ in Trace(slow).frequencies_khz()][:-1]
    assert min(later - earlier for earlier, later in zip(times, times[1:])) >= 100e6


def test_sensor_that_appears_during_a_recording_joins_it(daemon, board):
    path = daemon.query("start")[0]["path"]
    eventually(path, lambda t: t.values("GPU temperature"))
    hwmon = board.root / "sys/class/drm/card0/device/hwmon"
    board.set("hwmon/hwmon0/power1_input", 5 * 10**6)
    (hwmon / "hwmon0").rename(hwmon / "hwmon7")
    trace = eventually(path, lambda t: 5 in t.values("GPU power"))
    assert not trace.events("device")


def test_settings_with_a_field_numbered_zero_are_refused(daemon):
    start = bytes.fromhex("1a03820000")
    assert "malformed" in control.send(daemon, struct.pack("<I", len(start)) + start).error
    assert daemon.query("status") == []
