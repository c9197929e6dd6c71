"""Slips at the command line, and what becomes of the files and commands that it names."""
import os
import pty
import resource
import shlex
import signal
import socket
import struct
import subprocess

import pytest

from support.control import ask
from support.harness import BUILD, Daemon, environment, gputap, query, record, spawn, wait_until
from support.trace import Trace, eventually


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.pftrace"


def record_to_stdout(board, stdout, *arguments, **options):
    return subprocess.run([BUILD / "gputap", "record", "--root", board.root, "-o", "-", *arguments],
                          stdout=stdout, stderr=subprocess.PIPE, text=True, **options)


def limit_file_size(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_misspelt_command_does_not_cost_the_file_to_be_replaced(board, path):
    path.write_text("precious")
    gputap("record", "--root", board.root, "-o", path, "--force", "--", "no-such", status=127)
    assert path.read_text() == "precious"


def test_longer_file_is_replaced_whole(board, path):
    path.write_bytes(b"\xff" * 100_000)
    gputap("record", "--root", board.root, "-o", path, "--force", "--duration", "50ms")
    assert Trace(path).events("cost")[-1].annotations["finished"]


def test_folder_is_not_offered_for_replacing(board, tmp_path):
    assert "directory" in gputap("record", "--root", board.root, "-o", tmp_path, status=1).stderr


def test_recordings_that_start_together_get_their_own_names(board, tmp_path):
    processes = [spawn("record", "--root", board.root, "--duration", "50ms", cwd=tmp_path)
                 for _ in range(3)]
    names = {process.communicate()[0].splitlines()[2].split(":")[0] for process in processes}
    assert names == {trace.name for trace in tmp_path.glob("gputap-*.pftrace")} and len(names) == 3


def test_commands_output_stays_out_of_a_trace_on_stdout(board, path):
    with open(path, "wb") as file:
        result = record_to_stdout(board, file, "--", "sh", "-c", "echo loading; sleep 0.1")
    assert result.returncode == 0 and result.stderr.startswith("loading\ngputap: no frames came")
    assert Trace(path).events("cost")[-1].annotations["finished"]


def test_trace_is_not_written_to_a_terminal(board):
    result = record_to_stdout(board, pty.openpty()[1], "--duration", "50ms")
    assert result.returncode == 2 and "terminal" in result.stderr


def test_failed_write_spares_what_stdout_already_held(board, path):
    path.write_bytes(b"x" * 5000)
    with open(path, "ab") as file:
        result = record_to_stdout(board, file, "--duration", "50ms",
                                  preexec_fn=limit_file_size(5000))
    assert result.returncode == 1 and path.read_bytes() == b"x" * 5000


def test_no_half_page_is_left(board, path):
    gputap("record", "--root", board.root, "-o", path, "--duration", "50ms")
    gputap("report", path, status=1,
           preexec_fn=lambda: (limit_file_size(5000)(),
                               signal.signal(signal.SIGXFSZ, signal.SIG_IGN)))
    assert not path.with_suffix(".html").exists()


def test_command_is_followed_when_the_parent_ignores_its_children(board, path):
    gputap("record", "--root", board.root, "-o", path, "--", "sh", "-c", "sleep 0.1; exit 7",
           status=7, timeout=30, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))


@pytest.mark.parametrize("line, advice", [
    ("record true -q", "a command goes after --"),
    ("record true -- -q", "a command goes after --"),
    ("record --adb 0a1b2c", "--adb=SERIAL"),
    ("--adb 0a1b2c list", "--adb=SERIAL"),
    ("help recrod", 'unknown verb "recrod"'),
])
def test_stray_word_gets_advice(line, advice):
    assert advice in gputap(*line.split(), status=2).stderr


def test_compare_finds_every_trace_in_a_folder_by_its_ending(board, path):
    runs, others = ["1.PFTRACE", "2.pftrace.zst", "3.pbr.pb"], [".4.pb", "5.pb.log", "6.html"]
    folder = path.parent / "runs"
    folder.mkdir()
    record(board.root, path, duration="50ms")
    for name in runs + others:
        (folder / name).hardlink_to(path)
    found = query("compare", folder, path)["old"]
    assert [os.path.basename(run["file"]) for run in found] == runs


def test_help_takes_a_verb():
    assert gputap("help", "pull").stdout == gputap("pull", "--help").stdout


def test_watch_says_how_to_start_an_app_for_a_frame_rule(daemon):
    assert "LD_PRELOAD" not in daemon.run("watch").stderr
    said = daemon.run("watch", "--on", "frame > 1s", env=environment(XDG_DATA_DIRS="/data")).stderr
    words = shlex.split(said.split("with ")[-1])
    assert words == ["GPUTAP_VULKAN=1", f"XDG_DATA_DIRS={os.path.realpath(BUILD)}:/data",
                     f"LD_PRELOAD={os.path.realpath(BUILD)}/libgputap-layer.so",
                     f"GPUTAP_FRAMES={daemon.socket}-frames"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_pull_leaves_no_half_file(daemon, tmp_path, number):
    daemon.run("start")
    listing = ask(daemon, list_traces=True).SerializeToString()
    with socket.socket(socket.AF_UNIX) as slow_daemon:
        slow_daemon.bind(str(tmp_path / "slow"))
        slow_daemon.listen()
        pull = subprocess.Popen([BUILD / "gputap", "--socket", tmp_path / "slow", "pull",
                                 "-o", tmp_path / "out"],
                                preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
        with slow_daemon.accept()[0] as first:
            first.recv(1024)
            first.sendall(struct.pack("<I", len(listing)) + listing)
            with slow_daemon.accept()[0]:
                assert len(os.listdir(tmp_path / "out")) == 1
                pull.send_signal(number)
                assert pull.wait() == -number
    assert os.listdir(tmp_path / "out") == []


def test_only_a_stopped_daemon_is_given_up(daemon, board, path, tmp_path_factory):
    """Meanwhile, through a live one: a period, and a client's own suspension, that last longer."""
    other = tmp_path_factory.mktemp("live")
    with Daemon(other, "--root", board.root) as live:
        slow, paused = [spawn("--socket", live.socket, "record", "--period", "1h", "-o", name,
                              cwd=other) for name in ("slow", "paused")]
        wait_until(lambda: (other / "slow").exists() and (other / "paused").exists())
        paused.send_signal(signal.SIGSTOP)
        running = spawn("--socket", daemon.socket, "record", "-o", path, "--duration", "5s", "--",
                        "sleep", "600")
        eventually(path, lambda t: t.frequencies_khz())
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            lines = ["list", "doctor", "record", "start", "stop", "status", "watch", "trigger",
                     "mark x", "pull"]
            processes = [spawn("--socket", daemon.socket, *line.split(), cwd=path.parent)
                         for line in lines]
            for process in processes + [running]:
                assert "does not answer" in process.communicate(timeout=30)[1]
                assert process.returncode == 1
        finally:
            for process in daemon.process, paused:
                process.send_signal(signal.SIGCONT)
            for process in slow, paused:
                process.terminate()
        assert (slow.wait(), paused.wait()) == (0, 0)
    assert list(path.parent.glob("*.pftrace*")) == [path]
