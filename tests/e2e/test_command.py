"""`record -- COMMAND`: which processes it follows and ends, and what it makes of their ends."""
import contextlib
import os
import pathlib
import pty
import select
import shlex
import shutil
import signal
import subprocess

import pytest

from support.harness import BUILD, environment, gputap, spawn, summary, wait_until
from support.trace import Trace, eventually

GAME = "sh -c 'echo $$ >pid; exec sleep 600'"
READY = "until test -s pid; do sleep 0.02; done"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arguments(board, script, *options):
    return ["record", "--root", board.root, "-q", "-o", "t", *options, "--", "sh", "-c", script]


def pid_in(name="pid"):
    path = pathlib.Path(name)
    return int(wait_until(lambda: path.exists() and path.read_text().strip()))


def state(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0]


def is_whole():
    return Trace(pathlib.Path("t")).events("cost")[-1].annotations["finished"]


def read_until(process, text):
    while text not in (line := process.stderr.readline()):
        assert line, f"it ended without saying {text!r}"
    return line


@pytest.mark.parametrize("script", [
    f"{GAME}; echo next", f"{GAME} &", f"setsid env -i {GAME} >/dev/null 2>&1 &",
    f"trap 'exit 143' TERM; {GAME} & wait", f"trap 'exit 1' TERM; {GAME} & wait",
    "echo $$ >pid; kill -STOP $$",
], ids=["no-exec", "launcher", "setsid", "exits-143", "exits-1", "stopped"])
def test_duration_ends_every_process_and_is_no_failure(board, script):
    result = gputap(*arguments(board, script, "--duration", "700ms"), timeout=30)
    assert state(pid_in()) is None and is_whole()
    assert result.stdout == "" and "killing" not in result.stderr


@pytest.mark.parametrize("script, status, ending", [
    ("exit 0", 0, (0, None)), ("kill -9 $$", 137, (None, 9)), ("sleep 600", 0, (None, None)),
    ("sleep 600 & exit 7", 7, (7, None)),
])
def test_trace_says_how_the_command_ended_by_itself(board, script, status, ending):
    gputap(*arguments(board, f"sleep 0.05; {script}", "--duration", "1s"), status=status)
    recording = summary("t")["recording"]
    assert (recording["program"], recording["exit_status"], recording["signal"]) == ("sh", *ending)


def test_process_that_ignores_sigterm_is_named_and_killed(board):
    result = gputap(*arguments(board, f"trap '' TERM; {GAME}; true", "--duration", "700ms"))
    assert "waiting for sh" in result.stderr and "killing" in result.stderr
    assert state(pid_in()) is None and is_whole()


def test_command_may_clean_up_after_sigterm(board):
    script = f"trap 'sleep 0.5 && touch saved' TERM; {GAME} & wait"
    process = spawn(*arguments(board, script))
    pid_in()
    process.terminate()
    assert process.wait() == 0 and os.path.exists("saved")


@pytest.mark.parametrize("number, status", [(signal.SIGTERM, 0), (signal.SIGSEGV, 139)])
def test_launchers_game_is_recorded_to_its_end(board, number, status):
    process = spawn(*arguments(board, f"ulimit -c 0; setsid {GAME} & {READY}"))
    assert f"sleep (pid {pid_in()})" in read_until(process, "waiting for")
    assert not eventually(pathlib.Path("t"), lambda t: t.events("cost")).events("cost")[-1] \
        .annotations.get("finished")
    os.kill(pid_in(), number)
    assert process.wait() == status and is_whole()


@pytest.mark.parametrize("rest, options", [("true", []), ("sleep 600", ["--duration", "700ms"])])
def test_server_that_is_meant_to_stay_is_neither_awaited_nor_ended(board, rest, options):
    os.symlink(shutil.which("sleep"), "adb")
    script = f"(setsid ./adb 600 >/dev/null 2>&1 & echo $! >pid); {rest}"
    gputap(*arguments(board, script, *options), timeout=30)
    assert state(pid_in()) in "RS"
    os.kill(pid_in(), signal.SIGKILL)


def test_unknown_daemon_is_left_running_unless_it_uses_a_gpu(board):
    mapped = pathlib.Path("/proc/self/maps").read_text().split()
    shutil.copy(next(word for word in mapped if "/libm." in word), "libvulkan.so")
    game = GAME.replace("pid", "game")
    drawing = spawn(*arguments(board, f"LD_PRELOAD=./libvulkan.so setsid {game} &", "-o", "other"))
    game_pid = pid_in("game")
    result = gputap(*arguments(board, f"sleep 1; setsid {GAME} >/dev/null 2>&1 &"))
    assert "no longer waiting for sleep" in result.stderr and state(pid_in()) in "RS"
    os.kill(pid_in(), signal.SIGKILL)
    assert drawing.poll() is None
    os.kill(game_pid, signal.SIGTERM)
    assert drawing.wait() == 0


def spawn_with_child(board, script, also=""):
    line = shlex.join(map(str, [BUILD / "gputap", *arguments(board, script)]))
    return subprocess.Popen(["sh", "-c", f"sleep 600 2>&- & echo $! >child; {also} exec {line}"],
                            text=True, stderr=subprocess.PIPE)


@pytest.mark.parametrize("program", ["sleep", "env -i sleep"])
def test_children_that_gputap_inherits_are_left_alone(board, program):
    orphan = f"({READY}; {program} 600 & echo $! >orphan) >/dev/null 2>&1 &"
    with spawn_with_child(board, f"{GAME} &", orphan) as process:
        others = pid_in("child"), pid_in("orphan")
        process.terminate()
        assert process.wait() == 0 and state(pid_in()) is None
    for pid in others:
        assert state(pid) in "RS"
        os.kill(pid, signal.SIGKILL)


def test_game_that_shows_its_environment_late_is_told_from_inherited_children(board):
    """/proc shows no environment during an exec. `env -i` makes that last long enough to test."""
    game = shlex.quote(f"touch hidden; sleep 0.3; exec env GPUTAP_COMMAND=$0 {GAME}")
    launcher = (f"env -i sh -c {game} $GPUTAP_COMMAND 2>&- & "
                "until test -e hidden; do sleep 0.02; done")
    with spawn_with_child(board, launcher) as process:
        read_until(process, "waiting for")
        game_pid = pid_in()
        process.terminate()
        assert process.wait() == 0 and state(game_pid) is None
    os.kill(pid_in("child"), signal.SIGKILL)


def test_command_gets_our_environment_with_the_recordings_variables_replaced(board):
    """As when one `record` runs inside another."""
    kept = {"GPUTAP_MARK_SOCKET_2": "a=b", "GPUTAP_MARK": ""}
    env = {**kept, **environment(GPUTAP_MARK_SOCKET="@outer", XDG_DATA_DIRS="/data")}
    output = gputap("record", "--root", board.root, "-q", "-o", "t", "--", "env", "-0", env=env)
    pairs = [setting.split("=", 1) for setting in output.stdout.split("\0")[:-1]]
    given = dict(pairs)
    assert len(given) == len(pairs) and given.items() >= kept.items() and given.keys() > env.keys()
    assert given["GPUTAP_MARK_SOCKET"].startswith("@gputap-marks")
    assert given["XDG_DATA_DIRS"].endswith(":/data")


class Terminal:
    """An interactive shell, with job control."""

    def __init__(self):
        self.fd, theirs = pty.openpty()
        self.seen = b""
        self.shell = subprocess.Popen(["setsid", "-c", "env", "--default-signal", "sh", "-i"],
                                      stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)

    def type(self, text):
        os.write(self.fd, text.encode())

    def expect(self, text):
        while text.encode() not in self.seen:
            assert select.select([self.fd], [], [], 30)[0], self.seen
            self.seen += os.read(self.fd, 4096)
        self.seen = self.seen.split(text.encode(), 1)[1]

    def record(self, board, script):
        self.type(shlex.join(map(str, [BUILD / "gputap", *arguments(board, script)])) + "\n")

    def expect_success(self):
        self.expect("wrote t")
        self.type("echo status=$?\n")
        self.expect("status=0")


@pytest.fixture
def terminal():
    opened = Terminal()
    yield opened
    os.close(opened.fd)
    opened.shell.wait()


@pytest.mark.parametrize("script", [f"{GAME}; true", f"{GAME} & wait", f"setsid -f {GAME}"])
def test_ctrl_c_ends_every_process(board, terminal, script):
    terminal.record(board, script)
    pid = pid_in()
    terminal.type("\x03")
    terminal.expect_success()
    assert state(pid) is None and is_whole()


def test_command_keeps_the_terminal_through_ctrl_z_and_ctrl_c(board, terminal):
    terminal.record(board, "trap '' INT; echo $$ >pid; while read line; do echo got-$line; done")
    pid = pid_in()
    terminal.type("\x1a")
    terminal.expect("Stopped")
    wait_until(lambda: state(pid) == "T")
    terminal.type("fg\n")
    wait_until(lambda: state(pid) != "T")
    terminal.type("\x03")
    terminal.expect("Ctrl-C again")
    terminal.type("still\n")
    terminal.expect("got-still")
    terminal.type("\x03")
    terminal.expect_success()
    assert state(pid) is None
