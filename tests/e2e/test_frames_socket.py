"""Apps that misbehave on the frames socket harm only their own frames."""
import contextlib
import os
import random
import signal
import socket
import struct
import subprocess
import sys

import pytest

from support import frames
from support.frames import Ring, frame_record, is_hung_up, now_ns
from support.harness import REPO, Daemon, spawn, summary, wait_until
from support.trace import Trace


class Recorder:
    def __init__(self, daemon, path):
        self.daemon, self.path = daemon, path
        self.socket = f"{daemon.socket}-frames"
        # The command only keeps the recording going, on a machine that has no counters.
        self.client = spawn("--socket", daemon.socket, "record", "-o", path, "--", "sh", "-c",
                            "echo; exec cat", stdin=subprocess.PIPE)
        self.client.stdout.readline()

    def _hears_a_good_app(self):
        with contextlib.suppress(ConnectionError), Ring(self.socket) as ring:
            ring.write(frame_record(now_ns(), stream=1000, name=b"good"))
            wait_until(lambda: ring.is_drained() or is_hung_up(ring.connection))
            return ring.is_drained()

    def finish(self):
        """Checks that a good app's pass is still recorded, and returns the frames."""
        wait_until(self._hears_a_good_app)
        errors = self.client.communicate()[1]
        assert self.client.returncode == 0, errors
        trace = Trace(self.path)
        assert trace.events("pass")[-1].name == "good"
        return trace.events("frame")

    def dropped(self):
        return summary(self.path)["recording"]["dropped"]


@pytest.fixture
def recorder(tmp_path):
    with Daemon(tmp_path, "--root", tmp_path) as daemon:
        recorder = Recorder(daemon, tmp_path / "t.pftrace")
        with recorder.client:
            yield recorder


def test_apps_are_told_when_nobody_records(recorder):
    with Ring(recorder.socket) as ring:
        ring.write(frame_record(now_ns()))
        wait_until(ring.is_drained)
        assert not ring[frames.IS_UNWANTED]
        assert len(recorder.finish()) == 1
        wait_until(lambda: ring[frames.IS_UNWANTED])


def test_records_that_make_no_sense_are_dropped_and_counted(recorder):
    now = now_ns()
    bad = [frame_record(now + 10**12), frame_record(-1), frame_record(now, cpu_ns=-2),
           frame_record(now, cpu_ns=2**63 - 1), frame_record(now, gpu_ns=2**63 - 1),
           frame_record(now, gpu_ns=-1), frame_record(now, interval_ns=-2),
           frame_record(now, stream=1024), b"\xff" * frames.RECORD.size]
    with Ring(recorder.socket) as ring:
        for record in *bad, frame_record(now, stream=64, name=b"\xff\"\n" * 16):
            ring.write(record)
    assert not recorder.finish()
    assert recorder.dropped() == len(bad)


def test_scribbling_on_the_ring_ends_only_that_connection(recorder):
    with Ring(recorder.socket) as ring:
        noise = random.Random(1).randbytes(frames.RING_SIZE - frames.PROCESS_NAME)
        ring.memory[frames.PROCESS_NAME:] = noise
        ring[frames.WRITTEN] = 1000
        wait_until(ring.is_drained)
        ring[frames.WRITTEN] += frames.RING_RECORDS + 1
        wait_until(lambda: is_hung_up(ring.connection))
    assert not recorder.finish()


@pytest.mark.parametrize("fault", [{"seals": 0}, {"size": 4096}], ids=["unsealed", "short"])
def test_memory_that_could_fault_is_refused(recorder, fault):
    with Ring(recorder.socket, **fault) as ring:
        ring.write(frame_record(now_ns()))
        wait_until(lambda: is_hung_up(ring.connection))
    assert not recorder.finish()


def test_anything_but_a_ring_is_refused_and_leaks_nothing(recorder):
    def descriptors():
        return len(os.listdir(f"/proc/{recorder.daemon.process.pid}/fd"))

    before = descriptors()
    with open(os.devnull) as file:
        for count in 0, 1, 200:
            with frames.connect(recorder.socket) as connection:
                socket.send_fds(connection, [b"stop" * 1000], [file.fileno()] * count)
                wait_until(lambda: is_hung_up(connection))
    wait_until(lambda: descriptors() <= before)
    recorder.finish()


def test_a_descriptor_that_is_slow_to_close_holds_nothing_up(recorder):
    with socket.create_server(("127.0.0.1", 0)) as never_reads, \
            frames.connect(recorder.socket) as connection:
        with socket.create_connection(never_reads.getsockname()) as lingering:
            lingering.setblocking(False)
            with contextlib.suppress(BlockingIOError):
                while lingering.send(bytes(1 << 16)):
                    pass
            lingering.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 600))
            # Stopped, so that the daemon is the one left with the last reference.
            recorder.daemon.process.send_signal(signal.SIGSTOP)
            socket.send_fds(connection, [b"\0"], [lingering.fileno()])
        recorder.daemon.process.send_signal(signal.SIGCONT)
        wait_until(lambda: is_hung_up(connection))
        recorder.finish()


def test_one_user_gets_only_so_many_connections(recorder):
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(frames.connect(recorder.socket)) for _ in range(200)]
        wait_until(lambda: sum(not is_hung_up(c) for c in connections) == 128)
        recorder.daemon.run("status")
    recorder.finish()


def test_a_flood_of_frames_is_cut_to_the_users_rate(recorder):
    start_ns = now_ns()
    for _ in range(3):
        with Ring(recorder.socket) as ring:
            ring.memory[frames.RECORDS:] = frame_record(now_ns()) * frames.RING_RECORDS
            ring[frames.WRITTEN] = frames.RING_RECORDS
    recorder.daemon.run("status")
    errors = recorder.client.communicate()[1]
    earned = (now_ns() - start_ns) / 1e9 * 20_000
    assert recorder.client.returncode == 0, errors
    kept = summary(recorder.path)["frames"][0]["count"]
    assert kept + recorder.dropped() == 3 * frames.RING_RECORDS
    assert kept <= 32768 + earned


ORPHAN = """
import contextlib, os, sys, time
from support.frames import *
ring = Ring(sys.argv[1])
ring.write(frame_record(now_ns()))
while not ring.is_drained():
    time.sleep(0.01)
if os.fork() == 0:
    with contextlib.suppress(ConnectionResetError):
        ring.connection.recv(1)
    ring.write(frame_record(now_ns()))
    print("hung up on")
"""


def test_a_process_speaks_only_for_itself_and_only_while_it_lives(recorder):
    with subprocess.Popen([sys.executable, "-B", "-c", ORPHAN, recorder.socket],
                          cwd=REPO / "tests", stdout=subprocess.PIPE) as app:
        assert app.stdout.read() == b"hung up on\n"
    assert len(recorder.finish()) == 1
    assert [p["pid"] for p in summary(recorder.path)["frames"] if p["count"]] == [app.pid]
