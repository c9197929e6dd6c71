"""`gputap top` off a terminal, and the live table behind it."""
import contextlib
import csv
import json
import os
import shutil
import signal
import time

import pytest

from support import harness
from support.board import TEMPERATURE, wake_ups
from support.fake_adreno import FakeKgsl, FakeMsm
from support.frames import WRITTEN, Ring, frame_record, now_ns
from support.harness import gputap, spawn, wait_until
from support.nvidia import FIRST, MIB, SECOND, UNKNOWN, Machine, Process

ODD_NAME = b'=a\x1b[2J"b",\n\\c\xff'
MS = 10**6


@contextlib.contextmanager
def watching(*arguments, env=None):
    """Gives a function that waits for a reading of which its argument is true."""
    process = spawn("top", "--period", "100ms", "--format", "json", *arguments, env=env)

    def wait_for(condition):
        deadline = time.monotonic() + 30
        for line in process.stdout:
            if condition(reading := json.loads(line)):
                return reading
            assert time.monotonic() < deadline, line
        raise AssertionError(process.stderr.read())
    try:
        yield wait_for
    finally:
        process.terminate()
        errors = process.communicate()[1]
    assert process.returncode == 0, errors


def counter(reading, key, gpu=0):
    return reading["gpus"][gpu]["counters"][key]


def value(reading, key, gpu=0):
    return counter(reading, key, gpu)["value"]


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path, gpus=(FIRST, SECOND))
    machine.set_processes(Process("G", 7, 300 * MIB), Process("C", 8, 100 * MIB, sm=40))
    machine.write({"/proc/7/cmdline": ODD_NAME + b"\0", "/proc/8/cmdline": b"/bin/train\0",
                   "/proc/8/status": "Name:\ttrain\nUid:\t1000\t1000", "/etc/passwd": "ml:x:1000:",
                   "/proc/8/cgroup": "0::/jobs/train"})
    return machine


def test_a_reading_follows_the_gpus_and_their_processes(machine):
    with watching("--root", machine.root, env=machine.env) as wait_for:
        reading = wait_for(lambda r: len(r["processes"]) == 4 and None not in [
            value(r, key, gpu) for gpu in (0, 1) for key in r["gpus"][gpu]["counters"]])
        machine.set(busy=5)
        machine.set_processes()
        wait_for(lambda r: value(r, "busy") == 5 and not r["processes"])

    assert abs(reading["time"] - time.time()) < 60
    first = reading["gpus"][0]
    assert (first["bus_id"], first["memory_bytes"]) == (FIRST, 8192 * MIB)
    assert first["uuid"].startswith("GPU-") and first["driver_version"] == "580.95.05"
    assert [value(reading, key) for key in ("busy", "frequency", "memory", "power")] == [
        61, 1410e6, 5000 * MIB, 120.5]
    assert [value(reading, key) for key in ("xid_errors", "uncorrected_ecc_errors")] == [0, 2]
    assert [value(reading, "temperature", gpu) for gpu in (0, 1)] == [64, 74]
    busiest, *_, odd = reading["processes"]
    assert [busiest[key] for key in ("pid", "name", "user", "cgroup", "gpu_id")] == [
        8, "/bin/train", "ml", "/jobs/train", 0]
    assert busiest["counters"]["busy"] == {"value": 40, "unit": "%"}
    assert odd["name"] == ODD_NAME[:-1].decode() + "?" and odd["user"] is None


def first_with(machine, output_format, text):
    """The output up to the end of the first line that has the text."""
    process = spawn("top", "--root", machine.root, "--period", "100ms", "--format", output_format,
                    env=machine.env)
    lines = []
    while not lines or text not in lines[-1]:
        lines.append(process.stdout.readline())
        assert lines[-1], process.stderr.read()
    process.stdout.close()
    assert process.wait() == 0 and not process.stderr.read()
    process.stderr.close()
    return lines


def test_an_odd_name_stays_text_in_every_format(machine):
    assert first_with(machine, "text", "=a")[-1].split()[-2] == '=a?[2J"b",?\\c?'
    row = list(csv.DictReader(first_with(machine, "csv", "=a")))[-1]
    assert (row["pid"], row["process"]) == ("7", '\'=a?[2J"b",?\\c?')
    assert r'process="=a?[2J\"b\",?\\c?"' in first_with(machine, "prometheus", "=a")[-1]


def test_count_ends_it_and_csv_has_one_heading(board):
    output = gputap("top", "--root", board.root, "-p", "100ms", "-n", "3", "--format", "csv").stdout
    rows = [row for row in csv.DictReader(output.splitlines()) if row["key"] == "temperature"]
    assert len(rows) == 3 and output.count("time,") == 1
    assert {row["value"] for row in rows} <= {"40", ""}


@pytest.mark.parametrize("arguments, text", [
    (["--count", "0"], "--count is a whole number"), (["--period", "10ms"], "from 100ms to 1h"),
    (["--format", "junit"], "csv or prometheus"), (["--gpu", "5"], "there is no GPU 5"),
    (["--counters", "nonsense"], "no counter matches")])
def test_mistakes_are_named(board, arguments, text):
    assert text in gputap("top", "--root", board.root, *arguments, status=2).stderr


def test_no_gpu_is_said(tmp_path):
    assert "No GPU was found" in gputap("top", "--root", tmp_path, "-p", "100ms", "-n1").stdout


def test_a_failed_read_and_a_removed_gpu_are_gaps(board):
    with watching("--root", board.root) as wait_for:
        wait_for(lambda r: value(r, "temperature") == 40)
        board.set(TEMPERATURE, 900000)
        reading = wait_for(lambda r: value(r, "temperature") != 40)
        assert counter(reading, "temperature") == {
            "value": None, "unit": "C", "gap": "the device gave an impossible value"}
        board.remove_gpu(0)
        wait_for(lambda r: counter(r, "frequency").get("gap") == "the GPU is gone")


def test_a_process_that_ends_during_a_gap_leaves(machine):
    with watching("--root", machine.root, "--gpu", "0", env=machine.env) as wait_for:
        wait_for(lambda r: len(r["processes"]) == 2)
        machine.set(init_status=UNKNOWN, fault=UNKNOWN)
        wait_for(lambda r: [p["counters"]["memory"]["value"] for p in r["processes"]] == [None] * 2)
        shutil.rmtree(machine.root / "proc/8")
        wait_for(lambda r: [p["pid"] for p in r["processes"]] == [7])


def test_a_sleeping_gpu_stays_asleep(tmp_path):
    machine = Machine(tmp_path)
    power = f"/sys/bus/pci/drivers/nvidia/{FIRST}/power"
    machine.write({f"{power}/runtime_status": "suspended", f"{power}/control": "auto",
                   f"/proc/driver/nvidia/gpus/{FIRST}/power": "Runtime D3 status:   Enabled"})
    with watching("--root", machine.root, env=machine.env) as wait_for:
        reading = wait_for(lambda r: value(r, "busy") == 0 and "gap" in counter(r, "power"))
        assert counter(reading, "power")["gap"] == "the GPU is asleep"
        assert machine.cells["inits"] == 0
        machine.write({f"{power}/runtime_status": "active"})
        wait_for(lambda r: value(r, "busy") == 61)


def test_frames_and_hitches_are_those_of_a_summary(daemon, tmp_path):
    intervals = [(60 if i in (3, 40, 41, 70) else 30 if i >= 100 else 10) * MS for i in range(140)]
    daemon.run("start")
    with watching("--socket", daemon.socket) as wait_for:
        wait_for(lambda r: True)
        with Ring(f"{daemon.socket}-frames") as ring:
            def send(some):
                for interval_ns in some:
                    ring.write(frame_record(now_ns(), 1, 4 * MS, interval_ns,
                                            number=ring[WRITTEN] + 1))
                return wait_for(lambda r: r["processes"] and
                                r["processes"][0]["frames"]["count"] == ring[WRITTEN])
            send(intervals[:100])
            [app] = send(intervals[100:])["processes"]
            trace = daemon.query("stop")[0]["path"]
        wait_for(lambda r: not r["processes"])
    assert (app["pid"], app["gpu_id"]) == (os.getpid(), None)
    assert app["frames"] == pytest.approx({"count": 140, "hitches": 4, "fps": 1000 / 30,
                                           "gpu_ms": 4})
    assert harness.summary(trace)["frames"][0]["hitches"] == 4


def test_the_daemon_lists_it_and_rests_once_it_is_killed(daemon):
    process = spawn("--socket", daemon.socket, "top", "--period", "100ms")
    assert process.stdout.readline()
    assert [row["kind"] for row in daemon.query("status")] == ["live"]
    assert "no recording is running" in daemon.run("mark", "here", status=1).stderr
    process.kill()
    process.communicate()
    wait_until(lambda: not daemon.query("status"))

    def rests():
        before = wake_ups(daemon.process.pid)
        time.sleep(1)
        return wake_ups(daemon.process.pid) == before
    wait_until(rests)


def test_it_fails_when_the_daemon_stops(daemon):
    process = spawn("--socket", daemon.socket, "top", "--period", "100ms")
    assert process.stdout.readline()
    daemon.process.send_signal(signal.SIGTERM)
    assert "gputapd has stopped" in process.communicate()[1] and process.returncode == 1


def test_a_later_recording_keeps_its_period_on_a_stream_that_is_fixed(tmp_path):
    gpu = FakeMsm(tmp_path / "root")
    with harness.Daemon(tmp_path, "--root", gpu.root, env=gpu.env) as daemon:
        with watching("--socket", daemon.socket) as wait_for:
            wait_for(lambda r: value(r, "vertices") == pytest.approx(30e6, rel=0.01))
            daemon.run("start")
            trace = daemon.query("stop")[0]["path"]
    assert b"gputap.recording" in (data := open(trace, "rb").read())
    assert b"longer period" not in data


def test_it_does_without_the_hardware_counters_that_a_recording_holds(tmp_path):
    gpu = FakeMsm(tmp_path / "root")
    with harness.Daemon(tmp_path, "--root", gpu.root, env=gpu.env) as daemon:
        daemon.run("start")
        with watching("--socket", daemon.socket, "--counters", "default,raw.SP.77") as wait_for:
            assert "vertices" not in wait_for(lambda r: True)["gpus"][0]["counters"]


def test_the_text_names_the_bottlenecks_counters(tmp_path):
    gpu = FakeKgsl(tmp_path / "root")
    assert first_with(gpu, "text", "Load")[-1].split()[1] == "arithmetic"
