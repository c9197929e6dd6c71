"""The daemon's file for node_exporter. tests/system has it scraped by Prometheus itself."""
import errno
import subprocess
import types

import pytest

from support import harness
from support.board import TEMPERATURE
from support.desktop import inside
from support.frames import Ring, frame_record, now_ns
from support.nvidia import FIRST, GPU_IS_LOST, MIB, NOT_SUPPORTED, SECOND, Machine, Process
from support.prometheus import ODD_NAME, ODD_NAME_IN_FILE, Exporter, add_process


def test_values_are_in_base_units_and_processes_stay_private(tmp_path):
    machine = Machine(tmp_path, gpus=(FIRST, SECOND), reasons=0x4, fan=-NOT_SUPPORTED)
    machine.set_processes(Process("C", 41, 300 * MIB))
    add_process(machine, 41, b"secret")
    expected = dict(
        busy_ratio=0.61, frequency_hertz=1410e6, memory_bytes=5000 * MIB, power_watts=120.5,
        memory_capacity_bytes=8192 * MIB, temperature_celsius=74, power_throttling_ratio=1,
        thermal_throttling_seconds_total=0, xid_errors_total=0, resets_total=0,
        corrected_ecc_errors_total=17, uncorrectable_remapped_rows_total=1, fan_duty_ratio=None)
    with Exporter(tmp_path, machine, umask=0o077) as daemon:
        metrics = daemon.metrics(
            lambda m: {name: m.get(name, gpu=1) for name in expected} == expected)
        assert daemon.path.stat().st_mode & 0o777 == 0o644
    assert not list(tmp_path.glob("gputap.prom*"))

    seconds = metrics.get("busy_measured_seconds_total", gpu=1)
    for name, rate in dict(busy_seconds=0.61, energy_joules=120.5,
                           power_throttling_seconds=1).items():
        assert metrics.get(f"{name}_total", gpu=1) == pytest.approx(rate * seconds)
    assert metrics.labels("gpu_info")[1] == dict(
        gpu="1", name="NVIDIA Test GPU", driver="nvidia", driver_version="580.95.05",
        bus_id=SECOND, uuid="GPU-5eed0000-1111-2222-3333-000000000001")
    assert "secret" not in metrics.text and machine.cells["process_calls"] < 10


def test_processes_are_bounded_and_have_a_user_and_a_cgroup(tmp_path):
    machine = Machine(tmp_path)
    machine.write({"etc/passwd": "root:x:0:0::/:\nodd\nanna:x:1000:100::/home/anna:/bin/sh"})
    add_process(machine, 41, b"small")
    add_process(machine, 42, ODD_NAME, 1000, "0::/system.slice/train\\x2d1:a.service")
    add_process(machine, 43, b"train", 100, "2:cpu:/other\n1:name=systemd:/job\n0::/")
    machine.set_processes(Process("C", 41, MIB), Process("C", 42, 3 * MIB, sm=40),
                          Process("C", 43, 2 * MIB))
    with Exporter(tmp_path, machine, "--prometheus-processes", "2") as daemon:
        metrics = daemon.metrics(lambda m: m.get("process_busy_seconds_total", pid=42))
        assert metrics.series["process_memory_bytes"] == [
            (dict(pid="42", process=ODD_NAME_IN_FILE, user="anna", gpu="0",
                  cgroup="/system.slice/train\\x2d1:a.service"), 3 * MIB),
            (dict(pid="43", process="train", user="100", cgroup="/job", gpu="0"), 2 * MIB)]
        assert metrics.get("processes_omitted") == 1

        machine.set_processes(Process("C", 41, MIB))
        daemon.metrics(lambda m: m.get("process_memory_bytes", pid=41) and "train" not in m.text)


def test_a_lost_gpu_has_no_values_but_keeps_its_counts(tmp_path):
    machine = Machine(tmp_path)
    with Exporter(tmp_path, machine) as daemon:
        daemon.metrics(lambda m: m.get("xid_errors_total") == 0 and m.get("busy_seconds_total"))
        machine.raise_xids(79)
        machine.set(init_status=GPU_IS_LOST, fault=GPU_IS_LOST)
        metrics = daemon.metrics(
            lambda m: m.get("last_xid") is None and m.get("temperature_celsius") is None)
    assert metrics.get("xid_errors_total") == 1 and metrics.get("resets_total") >= 1
    assert metrics.get("busy_ratio") is None and metrics.get("busy_seconds_total") > 0


def test_a_sleeping_gpu_stays_asleep(tmp_path):
    machine = Machine(tmp_path)
    machine.write(inside(f"sys/bus/pci/drivers/nvidia/{FIRST}/power",
                         {"runtime_status": "suspended", "control": "auto"}))
    with Exporter(tmp_path, machine) as daemon:
        metrics = daemon.metrics(lambda m: (m.get("busy_measured_seconds_total") or 0) > 0.3
                                 and m.get("awake") is not None)
    assert machine.cells["inits"] == 0
    assert (metrics.get("awake"), metrics.get("busy_seconds_total")) == (0, 0)
    assert metrics.get("temperature_celsius") is metrics.get("energy_joules_total") is None


def test_the_file_outlasts_a_missing_folder_and_the_idle_exit_and_awaits_a_gpu(tmp_path):
    (tmp_path / "root").mkdir()
    folder = tmp_path / "later"
    nothing = types.SimpleNamespace(root=tmp_path / "root", env=None)
    with Exporter(tmp_path, nothing, "--idle-exit", "1ms", path=folder / "a.prom") as daemon:
        harness.wait_until(lambda: "a.prom: No such file" in str(daemon.query("status")))
        folder.mkdir()
        assert not daemon.metrics(lambda m: m.get("frames_total") == 0).labels("gpu_info")
        assert daemon.log.read_text().count("cannot write") == 1
        harness.write_files(nothing.root, {"sys/class/kgsl/kgsl-3d0/gpuclk": 300_000_000})
        daemon.metrics(lambda m: m.get("frequency_hertz", gpu=0) == 3e8)


def test_a_slow_disk_delays_only_the_file_and_a_full_one_leaves_none(tmp_path, board):
    with Exporter(tmp_path, board) as daemon:
        daemon.metrics(lambda m: m.get("temperature_celsius") == 40)
        board.cells["disk_stalls"] = 1
        board.set(TEMPERATURE, 50000)
        reads = board.cells["reads"]
        harness.wait_until(lambda: board.cells["reads"] > reads + 5)
        assert daemon.query("status")[0]["kind"] == "live"
        daemon.metrics(lambda m: m.get("temperature_celsius") == 40)

        board.cells["disk_errno"], board.cells["disk_bytes"] = errno.ENOSPC, 100
        board.cells["disk_stalls"] = 0
        harness.wait_until(lambda: "No space left" in daemon.log.read_text())
        assert not daemon.path.exists()
        board.cells["disk_bytes"] = 0
        daemon.metrics(lambda m: m.get("temperature_celsius") == 50)


def test_frames_and_hitches_outlast_their_app(tmp_path, board):
    with Exporter(tmp_path, board, "--prometheus-processes", "yes") as daemon:
        daemon.metrics(lambda m: m.get("frames_total") == 0)
        with Ring(f"{daemon.socket}-frames") as ring:
            for number in range(200):
                ring.write(frame_record(now_ns(), gpu_ns=4_000_000, number=number,
                                        interval_ns=(200 if number % 80 == 50 else 16) * 10**6))
            metrics = daemon.metrics(lambda m: m.get("process_frames_total", process="app") == 200)
            assert metrics.get("process_hitches_total") == 2
        metrics = daemon.metrics(lambda m: m.get("process_frames_total") is None)
    assert (metrics.get("frames_total"), metrics.get("hitches_total")) == (200, 2)


def test_a_link_in_the_folder_is_not_followed(tmp_path):
    (tmp_path / "precious").write_text("kept")
    for name in "gputap.prom", "gputap.prom.new":
        (tmp_path / name).symlink_to("precious")
    with Exporter(tmp_path, Machine(tmp_path)) as daemon:
        harness.wait_until(lambda: not daemon.path.is_symlink())
        daemon.metrics(lambda m: m.labels("gpu_info"))
    assert (tmp_path / "precious").read_text() == "kept"


@pytest.mark.parametrize("line, reason", [
    ("prometheus-file = /run/gputap-prometheus/", "ends in .prom"),
    ("prometheus-period = 10ms", "from 100ms to 1h"),
    ("prometheus-processes = all", "yes, no or a number up to 1000"),
    ("prometheus-processes = 1001", "yes, no or a number up to 1000")])
def test_a_mistaken_setting_is_named(tmp_path, line, reason):
    (tmp_path / "conf").write_text(line)
    result = subprocess.run([harness.BUILD / "gputapd", "--config", tmp_path / "conf"],
                            capture_output=True, text=True)
    assert result.returncode == 2 and "conf:1: " in result.stderr and reason in result.stderr
