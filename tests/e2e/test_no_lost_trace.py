"""No verb removes or replaces a trace before its successor is whole, or reports a missing file."""
import os
import pathlib
import resource
import shutil
import signal
import socket
import struct

import pytest

from support.control import ask, control_pb2
from support.harness import gputap, record, recording, spawn, summary, wait_until
from support.trace import Trace, eventually


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def finished_trace(daemon):
    path = pathlib.Path(daemon.query("start")[0]["path"])
    eventually(path, lambda t: t.frequencies_khz())
    daemon.run("stop")
    return path


def fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)


def frame(reply):
    body = reply.SerializeToString()
    return struct.pack("<I", len(body)) + body


def serve_half_a_trace(daemon, server):
    """Plays the daemon as far as the middle of a fetch, and returns that connection."""
    listing = ask(daemon, list_traces=True)
    listing.traces.add(name="next.pftrace", bytes=1, is_open=False)
    for reply in listing, control_pb2.Reply(data=b"half"):
        connection = server.accept()[0]
        connection.recv(1024)
        connection.sendall(frame(reply))
    return connection


@pytest.mark.parametrize("verb, mishap", [
    ("record", "disk full"), ("record", "killed"), ("record", "daemon dead"),
    ("pull", "disk full"), ("pull", "killed"), ("pull", "daemon dead"), ("pull", "daemon hung"),
    ("report", "disk full"), ("report", "killed"),
])
def test_old_file_outlasts_a_verb_that_fails(daemon, verb, mishap):
    original = finished_trace(daemon)
    whole = original.read_bytes()
    old = pathlib.Path(original.name)
    old.write_bytes(b"precious")
    partial = old.with_name(old.name + ".partial")
    line = {"record": ["--socket", daemon.socket, "-o", old],
            "pull": ["--socket", daemon.socket, "--remove"],
            "report": [original, "-o", old]}[verb]

    if mishap == "disk full":
        process = spawn(verb, "--force", *line, preexec_fn=fill_disk)
    elif verb == "report":
        process = spawn(verb, "--force", *line, preexec_fn=lambda: (
            fill_disk(), signal.signal(signal.SIGXFSZ, signal.SIG_DFL),
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))))
    elif verb == "record":
        process = spawn(verb, "--force", *line)
        eventually(partial, lambda t: t.frequencies_khz())
        victim = process if mishap == "killed" else daemon.process
        victim.kill()
        victim.wait()
    else:
        with socket.create_server("half", family=socket.AF_UNIX) as server:
            process = spawn(verb, "--force", *line, "--socket", "half")
            with serve_half_a_trace(daemon, server):
                server.close()
                wait_until(lambda: partial.exists() and partial.stat().st_size)
                if mishap == "killed":
                    process.kill()
                elif mishap == "daemon hung":
                    assert "next.pftrace" not in process.stdout.read()
    errors = process.communicate()[1]

    assert process.returncode != 0 and "wrote" not in errors
    assert old.read_bytes() == b"precious" and original.read_bytes() == whole
    if verb == "record" and mishap != "disk full":
        assert summary(partial)["android_gpu"]["freq_metrics"][0]["freq_max"] == 500_000
        assert mishap == "killed" or f"{partial} holds" in errors
    elif mishap != "killed":
        assert not partial.exists()


def test_recording_without_a_value_replaces_nothing(tmp_path):
    old = tmp_path / "old"
    old.write_text("precious")
    result = gputap("record", "--root", tmp_path, "--force", "-o", old, "--", "true", status=1)
    assert "nothing was recorded" in result.stderr
    assert old.read_text() == "precious" and os.listdir() == ["old"]


def test_replacing_follows_a_symlink_and_spares_other_files(board):
    for name in "old", "old.partial":
        pathlib.Path(name).write_text(name)
    os.symlink("old", "latest")
    os.link("old", "backup")
    record(board.root, "latest", duration="50ms")
    assert os.path.islink("latest") and Trace(pathlib.Path("old")).frequencies_khz()
    assert [open(name).read() for name in ("backup", "old.partial")] == ["old", "old.partial"]


@pytest.mark.parametrize("option", ["--remove", "--force"])
def test_pull_refuses_the_daemons_own_folder_by_any_name(daemon, option):
    trace = finished_trace(daemon)
    before = trace.stat().st_ino, trace.read_bytes()
    os.symlink(daemon.traces, "link")
    for line, cwd in (["-o", "link"], "."), (["-o", "traces/../traces/"], "."), ([], daemon.traces):
        assert "daemon's own" in daemon.run("pull", option, *line, cwd=cwd, status=1).stderr
    assert (trace.stat().st_ino, trace.read_bytes()) == before


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_pull_moves_a_trace_onto_a_link_to_itself(daemon, link):
    trace = finished_trace(daemon)
    whole = trace.read_bytes()
    link(trace, trace.name)
    assert daemon.query("pull", "--remove")[0]["state"] == "moved"
    assert pathlib.Path(trace.name).read_bytes() == whole and not trace.exists()


@pytest.mark.parametrize("writer", ["daemon", "record"])
def test_live_recording_is_never_replaced(daemon, board, tmp_path, writer):
    other = finished_trace(daemon)
    with recording(board.root, tmp_path / "live"):
        live = pathlib.Path(daemon.query("start")[0]["path"] if writer == "daemon" else "live")
        inode = live.stat().st_ino
        os.symlink(live, "soft")
        os.link(live, other.name)
        lines = [["pull", "--socket", daemon.socket, other.name]]
        for name in live, "soft", other.name:
            lines += [["record", "--root", board.root, "--duration", "50ms", "-o", name],
                      ["report", other, "-o", name]]
        for line in lines:
            assert "still being recorded" in gputap(*line, "--force", status=1).stderr
    assert live.stat().st_ino == inode and eventually(live, lambda t: t.frequencies_khz())
    assert not list(tmp_path.rglob("*.partial"))


def test_no_verb_writes_over_its_own_input(board):
    trace = record(board.root, pathlib.Path("t"), duration="50ms")
    whole = trace.read_bytes()
    os.link(trace, "hard")
    os.symlink(trace, "soft")
    for name in "t", "hard", "soft":
        gputap("report", "t", "--force", "-o", name, status=2)
        with open(trace) as stdin:
            gputap("report", "-", "--force", "-o", name, stdin=stdin, status=2)
        gputap("record", "--root", board.root, "--force", "-o", name, "--", "./t", status=2)
    assert trace.read_bytes() == whole


@pytest.mark.parametrize("remove, cwd", [
    (lambda: os.remove("a/b/t"), "."), (lambda: shutil.rmtree("a"), "."),
    (lambda: shutil.rmtree("a"), "a/b"), (lambda: os.rename("a", "moved"), "."),
], ids=["file", "folder", "working-folder", "moved"])
def test_trace_that_is_removed_while_recording_is_saved_again(board, tmp_path, remove, cwd):
    path = tmp_path / "a/b/t"
    path.parent.mkdir(parents=True)
    process = spawn("record", "--root", board.root, "-o", os.path.relpath(path, cwd), cwd=cwd)
    start = eventually(path, lambda t: t.frequencies_khz()).frequencies_khz()[0]
    remove()
    process.terminate()
    assert "saved again" in process.communicate()[1] and process.returncode == 0
    assert Trace(path).frequencies_khz()[0] == start
    assert Trace(path).events("cost")[-1].annotations["finished"]


@pytest.mark.parametrize("script, cause", [
    ("rm -r a; touch a", "cannot be saved again"), (": >a/t", "cut a/t short"),
    ("rm a/t; echo mine >a/t", "t.partial holds"),
])
def test_trace_that_cannot_be_saved_again_is_a_failure(board, script, cause):
    os.mkdir("a")
    result = gputap("record", "--root", board.root, "-o", "a/t", "--", "sh", "-c",
                    f"until test -s a/t; do sleep 0.02; done; {script}", status=1)
    assert cause in result.stderr and "wrote" not in result.stderr
