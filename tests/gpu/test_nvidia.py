"""gputap against nvidia-smi and known loads, on the first NVIDIA GPU. It must be otherwise idle."""
import contextlib
import json
import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import time

import pytest

from gpu import cuda_load
from support import harness
from support.trace import Trace

MIB = 1 << 20
SETTLE_S = 1.5  # power is an average over a second

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs nvidia-smi")


def smi(*arguments):
    return ["nvidia-smi", "--id=0", "--format=csv,noheader,nounits", *arguments]


def rows(text):
    return [[float(cell) for cell in line.split(",")] for line in text.splitlines()]


@pytest.fixture(scope="module")
def gpu_id():
    return min(row["gpu_id"] for row in harness.query("list") if row["source"] == "NVML")


@pytest.fixture(scope="module")
def gpm():
    if not any(row["source"] == "GPM" for row in harness.query("list")):
        pytest.skip("needs GPM: Hopper or later")


@contextlib.contextmanager
def running(load):
    """Once the block ends, the process has `rounds_per_s`."""
    with subprocess.Popen([sys.executable, cuda_load.__file__, load], text=True,
                          env=harness.environment(CUDA_DEVICE_ORDER="PCI_BUS_ID"),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        time.sleep(SETTLE_S)
        yield process
        process.rounds_per_s = float(process.communicate()[0])


def record(path, gpu_id, duration):
    harness.gputap("record", "--duration", duration, "--counters", "*", "--force", "-o", path)
    trace = Trace(path)
    assert [gap.name for gap in trace.events("gap") if gap.annotations["gpu_id"] == gpu_id] == []
    counters = harness.counters(harness.summary(path), gpu_id)
    return trace, {name: counter["avg"] for name, counter in counters.items()}


@contextlib.contextmanager
def idling():
    """The clock stays up for some seconds after the last work, and must not fall while compared."""
    for _ in range(20):
        [[now, top]] = rows(subprocess.check_output(smi("--query-gpu=clocks.gr,clocks.max.gr"),
                                                    text=True))
        if now < top / 2:
            break
        time.sleep(0.5)
    time.sleep(SETTLE_S)
    yield


@pytest.mark.parametrize("load", [None, "matrix"])
def test_readings_agree_with_nvidia_smi(tmp_path, gpu_id, load):
    fields = {  # name: nvidia-smi's field, its unit, and the difference allowed in that unit
        "GPU frequency": ("clocks.gr", 1e6, 30), "Memory frequency": ("clocks.mem", 1e6, 1),
        "GPU memory": ("memory.used", MIB, 1), "GPU power": ("power.draw", 1, 5),
        "GPU power limit": ("enforced.power.limit", 1, 0.01),
        "GPU temperature": ("temperature.gpu", 1, 1), "GPU busy": ("utilization.gpu", 1, 2)}
    query = smi("-lms=100", "--query-gpu=" + ",".join(field for field, _, _ in fields.values()))
    with running(load) if load else idling():
        with subprocess.Popen(query, text=True, stdout=subprocess.PIPE) as reference:
            try:
                trace, ours = record(tmp_path / "run.pftrace", gpu_id, "3s")
            finally:
                reference.terminate()
            columns = list(zip(*rows(reference.stdout.read())))
    metric = harness.summary(tmp_path / "run.pftrace")["android_gpu"]
    [clock] = [clock for clock in metric["freq_metrics"] if clock["gpu_id"] == gpu_id]
    ours["GPU frequency"] = clock["freq_avg"] * 1000
    ours["GPU memory"] = trace.memory(gpu_id=gpu_id)[-1][1]

    assert len(columns) == len(fields)
    for (name, (_, unit, allowed)), column in zip(fields.items(), columns):
        print(f"{load or 'idle'}: {name} {ours[name] / unit:.2f}, "
              f"nvidia-smi {statistics.mean(column):.2f}")
        assert ours[name] / unit == pytest.approx(statistics.mean(column), abs=allowed), name
    assert ours["GPU busy"] > 95 if load else ours["GPU busy"] < 5


def test_processes_agree_with_nvidia_smi(tmp_path, gpu_id):
    with running("idle") as idle, running("upload"), running("matrix") as busy:
        trace, _ = record(tmp_path / "run.pftrace", gpu_id, "1.2s")
        apps = subprocess.check_output(smi("--query-compute-apps=pid,used_memory"), text=True)
    assert len(rows(apps)) >= 3
    for pid, mib in rows(apps):
        ours = trace.memory(int(pid), gpu_id)[0][1]
        print(f"process {pid:.0f}: {ours / MIB:.0f} MiB, nvidia-smi {mib:.0f}")
        assert ours / MIB == pytest.approx(mib, abs=1)
    assert trace.memory(idle.pid, gpu_id)[0][1] > cuda_load.HELD_BYTES
    assert trace.process_names()[busy.pid] == sys.executable
    assert trace.process_samples(busy.pid, "GPU busy", gpu_id)[0][1] > 40
    assert trace.process_samples(idle.pid, "GPU busy", gpu_id)[0][1] == 0


@pytest.mark.parametrize("load, high, low", [
    ("idle", [], ["GPU busy", "SM activity", "Tensor activity", "FP32 activity", "DRAM activity"]),
    ("matrix", ["SM activity", "Tensor activity"], ["FP32 activity", "DRAM activity"]),
    ("fp32", ["SM activity", "FP32 activity"], ["Tensor activity", "DRAM activity"]),
    ("copy", ["Memory busy", "DRAM activity"], ["Tensor activity", "FP32 activity"]),
    ("one_sm", ["GPU busy"], ["SM activity"]),
])
def test_each_load_lights_its_own_counters(tmp_path, gpu_id, gpm, load, high, low):
    with running(load):
        _, ours = record(tmp_path / "run.pftrace", gpu_id, "1s")
    print(f"{load}:", ", ".join(f"{name} {ours[name]:.1f}" for name in high + low))
    assert all(ours[name] > 50 for name in high) and all(ours[name] < 3 for name in low)


@pytest.mark.parametrize("load, limit", [("matrix", "tensor"), ("fp32", "arithmetic"),
                                         ("copy", "bandwidth"), ("one_sm", "unclear")])
def test_each_load_gets_its_bottleneck(tmp_path, gpm, load, limit):
    path = tmp_path / "run.pftrace"
    with running(load):
        harness.gputap("record", "--duration", "3s", "-o", path)
    assert [finding["limit"] for finding in harness.summary(path)["findings"]
            if finding["kind"] == "bottleneck"] == [limit]


def test_top_agrees_with_nvidia_smi(gpu_id):
    with running("fp32") as load:
        reading = json.loads(harness.gputap("top", "--count", 2, "--format", "json")
                             .stdout.splitlines()[-1])
    [gpu] = [gpu for gpu in reading["gpus"] if gpu["gpu_id"] == gpu_id]
    theirs = subprocess.check_output(smi("--query-gpu=name,uuid,driver_version,memory.total"),
                                     text=True)
    assert theirs.strip().split(", ") == [gpu["name"], gpu["uuid"], gpu["driver_version"],
                                          str(gpu["memory_bytes"] // MIB)]
    [process] = [process for process in reading["processes"] if process["pid"] == load.pid]
    assert gpu["counters"]["busy"]["value"] > 95 and process["counters"]["busy"]["value"] > 90
    assert process["counters"]["memory"]["value"] > cuda_load.HELD_BYTES


def test_pcie_traffic_is_the_upload_and_its_overhead(tmp_path, gpu_id):
    with running("upload") as load:
        _, ours = record(tmp_path / "run.pftrace", gpu_id, "1s")
    received, sent = ours["PCIe receive bandwidth"], load.rounds_per_s * cuda_load.UPLOAD_BYTES
    print(f"upload: {sent / 1e9:.1f} GB/s, PCIe receive bandwidth {received / 1e9:.1f} GB/s")
    assert 0.95 * sent < received < 1.3 * sent


def test_in_a_pid_namespace_a_process_has_its_own_pid_and_name(tmp_path, gpu_id):
    unshare = ["unshare", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("needs the privilege to make a PID namespace")
    path = tmp_path / "run.pftrace"
    load = ["sh", "-c", 'sleep 3 | "$0" "$1" matrix', sys.executable, cuda_load.__file__]
    subprocess.run([*unshare, harness.BUILD / "gputap", "record", "-q", "-o", path, "--", *load],
                   check=True)
    trace = Trace(path)
    [pid] = [pid for pid, name in trace.process_names().items() if name == sys.executable]
    assert pid < 100
    assert max(size for _, size in trace.memory(pid, gpu_id)) > cuda_load.HELD_BYTES
    assert any(busy > 40 for _, busy in trace.process_samples(pid, "GPU busy", gpu_id))


def test_device_nodes_alone_are_enough(tmp_path):
    nodes = {str(node): "" for node in pathlib.Path("/dev").glob("nvidia*") if not node.is_dir()}
    trace = harness.record(harness.write_files(tmp_path, nodes), tmp_path / "run.pftrace")
    assert 0 < Trace(trace).values("GPU temperature")[0] < 110


def test_an_ordinary_user_gets_every_counter():
    if os.getuid() != 0:
        pytest.skip("needs root, to compare with")
    assert harness.gputap("list", user=65534).stdout == harness.gputap("list").stdout


def test_an_idle_daemon_holds_no_device_and_never_wakes(tmp_path, gpu_id):
    with harness.Daemon(tmp_path) as daemon:
        daemon.run("record", "--duration", "500ms", "-o", tmp_path / "run.pftrace")
        assert Trace(tmp_path / "run.pftrace").values("GPU temperature", gpu_id)
        proc = pathlib.Path("/proc", str(daemon.process.pid))
        time.sleep(1)
        assert [fd for fd in (proc / "fd").iterdir() if "nvidia" in os.readlink(fd)] == []

        def run_counts():
            return {task.name: (task / "schedstat").read_text() for task in proc.glob("task/*")}

        before = run_counts()
        time.sleep(2)
        assert run_counts() == before
