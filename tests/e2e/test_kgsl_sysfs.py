"""What KGSL gives without its hardware counters."""
import math
import time

import pytest

from support.fake_adreno import SYSFS, FakeKgsl
from support.fake_device import now_ns, refusing
from support.fake_gpu import averages, listed, obstacles, record_until, recording, wait_for
from support.harness import capture, query, record
from support.retail import Snapdragon
from support.trace import Trace


@pytest.fixture
def gpu(tmp_path):
    gpu = FakeKgsl(tmp_path, load=30)
    gpu.cells["node_is_denied"] = 1
    return gpu


def record_briefly(gpu):
    return record(gpu.root, gpu.root / "run.pftrace", env=gpu.env, duration="100ms")


def test_busy_time_clock_cap_temperature_and_memory(gpu):
    gpu.write_sysfs(max_gpuclk=600_000_000, thermal_pwrlevel=1)
    gpu.add_process(1234, "com.example.game", 200 << 20)
    gpu.add_process(77, "surfaceflinger", 150 << 20)
    path = record_until(gpu, "busy_reads", 20)

    measured = averages(path)
    assert measured["GPU busy"] == pytest.approx(30, rel=0.02)
    assert measured["GPU frequency limit"] == 600e6
    assert measured["Thermal throttling"] == 100
    assert measured["GPU temperature"] == pytest.approx(47.3)
    trace = Trace(path)
    assert {khz for _, khz in trace.frequencies_khz()} == {600_000}
    # Processes share buffers, so together they may hold more than the device does.
    sizes = {pid: {size for _, size in trace.memory(pid)} for pid in (0, 77, 1234)}
    assert sizes == {0: {303 << 20}, 77: {150 << 20}, 1234: {200 << 20}}
    assert trace.process_names()[1234] == "com.example.game"


def test_the_throttling_switch_is_not_a_status(gpu):
    assert averages(record_briefly(gpu))["Thermal throttling"] == 0


def test_the_thermal_cap_is_not_taken_for_the_highest_clock(tmp_path):
    gpu = FakeKgsl(tmp_path, load=80)
    gpu.write_sysfs(max_gpuclk=600_000_000, thermal_pwrlevel=1)
    measured = averages(record_until(gpu, "reads", 10))
    assert measured["GPU utilization"] == pytest.approx(57, rel=0.01)


def test_no_thermal_zone_is_not_zero_degrees(gpu):
    gpu.write_sysfs(temp=0)
    assert "GPU temperature" not in listed(gpu)


def test_a_clock_without_a_busy_file_invents_no_load(gpu):
    (gpu.root / SYSFS / "gpu_clock_stats").unlink()
    (gpu.root / SYSFS / "gpubusy").unlink()
    trace = Trace(record_briefly(gpu))
    assert {khz for _, khz in trace.frequencies_khz()} == {600_000}
    assert not [name for _, name in trace.specs if "busy" in name or "utilization" in name]


def test_busy_time_that_the_driver_has_frozen_is_not_zero_load(tmp_path):
    gpu = FakeKgsl(tmp_path)
    gpu.write_sysfs(pwrscale=0)
    assert "clock scaling is off" in obstacles(gpu)["KGSL busy time"]["reason"]
    measured = averages(record_until(gpu, "reads", 10))
    assert "GPU busy" not in measured
    assert measured["GPU active cycle rate"] == pytest.approx(47.5, rel=0.01)


def busy_from_window(gpu, text):
    """The values once a window has ended with this text."""
    (gpu.root / SYSFS / "gpu_clock_stats").unlink(missing_ok=True)
    gpu.write_sysfs(gpubusy=" 900000 1000000")
    with recording(gpu) as path:
        wait_for(gpu, "window_reads", 2)
        gpu.write_sysfs(gpubusy=text)
        wait_for(gpu, "window_reads", 3)
    return {round(value, 2) for value in Trace(path).values("GPU busy")}


@pytest.mark.parametrize("text, values", [(" 250000 1000000", {25}), ("      0 1000123", {0}),
                                          (" 900000 1000000", set()), ("nonsense", set())])
def test_a_window_has_a_value_only_if_it_ends_during_the_recording(gpu, text, values):
    assert busy_from_window(gpu, text) == values


def test_a_captured_window(gpu):
    assert busy_from_window(gpu, capture("mobile/kgsl-gpubusy-busy.txt").read_bytes()) == {66.23}


def busy_seconds(samples):
    return sum(value / 100 * (end - start) / 1e9
               for (start, _), (end, value) in zip(samples, samples[1:]) if not math.isnan(value))


def test_windows_are_not_late_and_slumber_counts_as_idle(tmp_path):
    gpu = Snapdragon(tmp_path, load=20)
    with recording(gpu, "--counters", "GPU busy") as path:
        wait_for(gpu, "windows", 1)
        gpu.set_load(90)
        wait_for(gpu, "windows", 1)
        second_end_ns = now_ns()
        time.sleep(0.4)
        gpu.set_load(0)
        wait_for(gpu, "window_reads", 40)
        end_ns = now_ns()
    samples = Trace(path).samples("GPU busy")
    assert samples[-1][1] == 0 and samples[-1][0] > end_ns - 20e6
    assert samples[1][1] == pytest.approx(20, abs=1)
    assert samples[2][1] > 70 and samples[2][0] == pytest.approx(second_end_ns, abs=0.3e9)
    done = gpu.worked_seconds() - gpu.worked_seconds(samples[0][0])
    assert busy_seconds(samples) == pytest.approx(done, abs=0.15)
    assert averages(path)["GPU busy"] is not None


def test_a_short_run_that_starts_in_slumber_has_no_mean_but_right_values(tmp_path):
    gpu = Snapdragon(tmp_path, load=0)
    with recording(gpu, "--counters", "GPU busy") as path:
        wait_for(gpu, "window_reads", 2)
        gpu.set_load(90)
        wait_for(gpu, "windows", 1)
        gpu.set_load(0)
        wait_for(gpu, "slumbers", 1)
        wait_for(gpu, "window_reads", 3)
        gpu.set_load(60)
        wait_for(gpu, "windows", 1)
        wait_for(gpu, "window_reads", 2)
        end_ns = now_ns()
    trace = Trace(path)
    assert averages(path)["GPU busy"] is None
    assert any("before the recording" in gap.name for gap in trace.events("gap"))
    up_to_the_last_window = [sample for sample in trace.samples("GPU busy") if sample[0] < end_ns]
    assert busy_seconds(up_to_the_last_window) == pytest.approx(
        gpu.cells["window_busy_us"] / 1e6 - 0.9, abs=0.02)


def test_captured_model_name(gpu):
    gpu.write_sysfs(gpu_model=capture("mobile/kgsl-gpu_model.txt").read_bytes())
    assert listed(gpu)["GPU busy"]["gpu"] == "Adreno 830v2"


def test_the_chip_id_names_a_gpu_that_has_no_model_file(tmp_path):
    assert listed(FakeKgsl(tmp_path, "740"))["GPU busy"]["gpu"] == "Adreno 740"


def test_process_memory_is_found_where_its_folder_cannot_be_listed(gpu):
    gpu.cells["listing_is_denied"] = 1
    assert "Permission denied" in obstacles(gpu)["KGSL process memory"]["reason"]
    gpu.add_process(1234, "com.example.game", 5 << 20)
    gpu.write({"proc/99/cmdline": b"no-gpu\0"})
    trace = Trace(record_briefly(gpu))
    assert {size for _, size in trace.memory(1234)} == {5 << 20}
    assert trace.memory(99) == []


def test_a_sysfs_folder_that_is_closed_to_us_is_one_obstacle(tmp_path):
    gpu = FakeKgsl(tmp_path)
    gpu.env = refusing(gpu.root, SYSFS, env=gpu.env)
    assert list(obstacles(gpu)) == ["KGSL sysfs"]


def test_a_retail_phone_has_busy_time_and_a_reason_for_the_rest(tmp_path):
    gpu = Snapdragon(tmp_path, is_unlocked=True)
    assert {"GPU busy", "GPU temperature", "Vertices"} <= set(listed(gpu))
    missing = {row["key"]: row["reason"] for row in query("doctor", "--root", gpu.root, env=gpu.env)
               if row["state"] == "missing"}
    assert missing.keys() == {"frequency", "memory", "power"}
    assert "closed to this user" in missing["frequency"]
    assert "page_alloc: Permission denied" in missing["memory"]


@pytest.mark.parametrize("name, counter, value", [
    (f"{SYSFS}/gpu_clock_stats", "GPU busy", 30), (f"{SYSFS}/temp", "GPU temperature", 47.3),
    (f"{SYSFS}/thermal_pwrlevel", "Thermal throttling", 0),
    (f"{SYSFS}/max_gpuclk", "GPU frequency limit", 800e6),
    ("sys/kernel/gpu/gpu_max_clock", "GPU frequency limit", 680e6)])
def test_any_one_open_file_is_used(gpu, name, counter, value):
    gpu.write({"sys/kernel/gpu/gpu_max_clock": 680})
    files = [str(path.relative_to(gpu.root)) for path in gpu.root.glob("sys/**/*")
             if path.is_file()]
    gpu.env = refusing(gpu.root, *set(files) - {name}, env=gpu.env)
    assert averages(record_briefly(gpu)) == {counter: pytest.approx(value, rel=0.05)}
    assert not {"KGSL clock", "KGSL thermal", "KGSL busy time"} & set(obstacles(gpu))
