"""Runs gputap and gputapd as a user would."""
import contextlib
import json
import os
import pathlib
import socket
import subprocess
import time

import pytest

REPO = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("BUILD", REPO / "build"))


def environment(fakes=(), **extra):
    """`fakes` names libraries from tests/fakes to preload."""
    variables = {**os.environ, **{name: str(value) for name, value in extra.items()}}
    if fakes:
        variables["LD_PRELOAD"] = " ".join(str(BUILD / f"tests/fakes/{n}.so") for n in fakes)
    return variables


def gputap(*arguments, env=None, status=0, **options):
    """Returns the finished process, having checked its exit status unless that is None."""
    result = subprocess.run([BUILD / "gputap", *map(str, arguments)], env=env, text=True,
                            errors="replace", capture_output=True, **options)
    assert status in (None, result.returncode), f"exit {result.returncode}\n{result.stderr}"
    return result


def spawn(*arguments, env=None, **options):
    return subprocess.Popen([BUILD / "gputap", *map(str, arguments)], env=env, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def query(*arguments, env=None):
    return json.loads(gputap("--format", "json", *arguments, env=env).stdout)


def summary(trace, *arguments):
    return query("summary", trace, *arguments)


def counters(report, gpu_id=0):
    """The counters of one GPU in a summary, by name."""
    return {c["name"]: c for c in report["counters"] if c["gpu_id"] == gpu_id}


def record(root, trace, *arguments, duration="200ms", env=None):
    gputap("record", "--root", root, "--duration", duration, "-o", trace, "--force", *arguments,
           env=env)
    return trace


@contextlib.contextmanager
def recording(root, trace, *arguments, env=None):
    """Records for as long as the block runs."""
    process = spawn("record", "--root", root, "-o", trace, *arguments, env=env)
    try:
        wait_until(lambda: process.poll() is not None or trace.exists() and trace.stat().st_size)
        yield process
    finally:
        process.terminate()
        errors = process.communicate()[1]
    assert process.returncode == 0, errors


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def write_files(root, files):
    """Writes in place and in one call, since the recorder keeps files open and may be reading."""
    for name, content in files.items():
        path = pathlib.Path(root, name.lstrip("/"))
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else f"{content}\n".encode()
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644), "wb", buffering=0) as file:
            padding = 0 if isinstance(content, bytes) else path.stat().st_size
            file.write(data.ljust(padding, b"\n"))
            file.truncate()
    return root


def capture(name):
    """A file or folder of real captures, such as "desktop/amd-rx580"."""
    if "CAPTURES" not in os.environ:
        pytest.skip("CAPTURES does not name the folder of real captures")
    return pathlib.Path(os.environ["CAPTURES"], name)


class Daemon:
    """A gputapd of the test's own, for use in a `with` block."""

    def __init__(self, folder, *arguments, env=None, socket_name=None, **options):
        self.socket = str(socket_name or f"@gputap-test-{os.urandom(8).hex()}")
        self.traces = folder / "traces"
        self.log = folder / "gputapd.log"
        with open(self.log, "ab") as log:
            self.process = subprocess.Popen(
                [BUILD / "gputapd", "--config", os.devnull, "--socket", self.socket,
                 "--trace-dir", self.traces, *map(str, arguments)], env=env, stderr=log, **options)
        wait_until(self._is_listening)

    def _is_listening(self):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(ConnectionRefusedError, FileNotFoundError), self.connect():
            return True

    def connect(self):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect("\0" + self.socket[1:] if self.socket[0] == "@" else self.socket)
            return connection.dup()

    def run(self, *arguments, **options):
        return gputap("--socket", self.socket, *arguments, **options)

    def query(self, *arguments):
        return query("--socket", self.socket, *arguments)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.returncode is None:
            self.process.terminate()
            assert self.process.wait(20) == 0, self.log.read_text()
