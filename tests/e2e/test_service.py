"""gputapd as init and administrators start it."""
import os
import signal
import socket
import subprocess

import pytest

from support.harness import BUILD, Daemon, gputap, query, summary, wait_until, write_files

DEVICE = "sys/class/drm/card0/device"


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path / "root", {f"{DEVICE}/uevent": "DRIVER=lima",
                                           f"{DEVICE}/devfreq/gpu/cur_freq": 500000000})


def command(folder, *arguments):
    return [BUILD / "gputapd", "--config", os.devnull, "--trace-dir", folder, *arguments]


def unique_name():
    return f"@gputap-test-{os.urandom(8).hex()}"


def answers(name):
    return gputap("status", "--socket", name, status=None).returncode == 0


@pytest.mark.parametrize("variables, listens", [
    ("LISTEN_PID=$$ LISTEN_FDS=1", True),
    ("ANDROID_SOCKET_gputapd=3", False),
], ids=["systemd", "android"])
def test_it_serves_the_socket_that_init_passes_and_leaves_it_there(tmp_path, variables, listens):
    path = tmp_path / "control"
    with socket.socket(socket.AF_UNIX) as control:
        control.bind(str(path))
        if listens:
            control.listen()
        daemon = subprocess.Popen(["sh", "-c", f'{variables} exec "$@" 3<&0', "sh",
                                   *command(tmp_path, "--frames", "no")], stdin=control)
    try:
        wait_until(lambda: answers(path))
    finally:
        daemon.terminate()
    assert daemon.wait() == 0 and path.exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_finishes_the_trace_and_removes_the_socket_files(tmp_path, root, number):
    path = tmp_path / "control"
    daemon = subprocess.Popen(command(tmp_path / "traces", "--socket", path, "--root", root),
                              preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    try:
        wait_until(lambda: answers(path))
        (started,) = query("start", "--socket", path)
        assert len(list(tmp_path.glob("control*"))) == 2
    finally:
        daemon.send_signal(number)
    assert daemon.wait() == 0
    assert summary(started["path"])["recording"]["finished"]
    assert not list(tmp_path.glob("control*"))


def test_a_second_daemon_leaves_the_first_its_socket(tmp_path):
    path = tmp_path / "control"
    with subprocess.Popen(command(tmp_path, "--socket", path)) as first:
        try:
            wait_until(lambda: answers(path))
            second = subprocess.run(command(tmp_path, "--socket", path), capture_output=True)
            assert second.returncode == 1 and b"in use" in second.stderr
            assert answers(path)
        finally:
            first.terminate()


def test_a_detached_daemon_exits_when_idle_but_not_while_recording(tmp_path, root):
    name = unique_name()
    with subprocess.Popen(command(tmp_path, "--socket", name, "--root", root, "--detach",
                                  "--idle-exit", "2s"), stderr=subprocess.PIPE) as parent:
        assert parent.wait() == 0
        (started,) = query("start", "--socket", name, "--duration", "2.5s")
        parent.stderr.read()  # until the daemon has gone
    assert summary(started["path"])["recording"]["duration_ns"] >= 2.4e9


def test_a_daemon_that_takes_no_frames_refuses_frame_rules(tmp_path, root):
    with Daemon(tmp_path, "--root", root, "--frames", "no") as daemon:
        complaint = daemon.run("watch", "--on", "frame > 1s", status=1).stderr
    assert "this daemon takes none" in complaint and "--socket pushed" in complaint


def test_a_file_as_people_type_it_sets_up_a_flight_recorder(tmp_path, root):
    renamed = root.rename(tmp_path / "root #1")
    config = tmp_path / "gputapd.conf"
    config.write_bytes(f'\ufeff# mine\r\n\r\n ROOT="{renamed}" ; fake\r\nWatch_Keep = 5s\r\n'
                       'watch-period\t= 20ms # often'.encode())
    with Daemon(tmp_path, "--config", config) as daemon:
        (watch,) = wait_until(lambda: daemon.query("status"))
    assert (watch["kind"], watch["period_ns"], watch["counters"]) == ("watch", 20000000, 1)


@pytest.mark.parametrize("text, complaint", [
    ("\nquota = lots", ':2: quota "lots" is not a size'),
    ("qouta = 1G", ':1: there is no setting "qouta"'),
    ("quota 1G", "does not read NAME = VALUE"),
    ("frames = maybe", "yes or no"),
    ("watch-on = frame", "cannot use the rule"),
    ("group = no-such-group", "there is no group"),
    ("#" * 300000, "larger than 256 KiB"),
], ids=lambda value: value[:20])
def test_a_mistake_in_the_file_is_named(tmp_path, text, complaint):
    (tmp_path / "conf").write_text(text)
    result = subprocess.run([BUILD / "gputapd", "--config", tmp_path / "conf", "--socket",
                             unique_name()], text=True, capture_output=True)
    assert result.returncode == 2 and complaint in result.stderr


@pytest.mark.parametrize("arguments, status, complaint", [
    (["--adb", "list"], 1, "install Android's platform tools"),
    (["--adb", "list", "--root", "/"], 2, "not with --adb"),
    (["record", "--app", "com.example"], 2, "--app needs --adb"),
    (["--adb", "record", "--app", "a; reboot"], 2, "is not a package name"),
])
def test_a_wrong_use_of_adb_is_named(tmp_path, arguments, status, complaint):
    result = gputap(*arguments, status=status, cwd=tmp_path, env={**os.environ, "PATH": tmp_path})
    assert complaint in result.stderr
