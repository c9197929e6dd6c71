"""The NVIDIA probe against a fake NVML. tests/gpu has the checks on real hardware."""
import csv
import math
import shutil

import pytest

from support import desktop, harness
from support.desktop import essentials, inside
from support.nvidia import (FIRST, GPU_IS_LOST, MIB, NO_PERMISSION, NOT_SUPPORTED, SECOND, UNKNOWN,
                            Machine, Process)
from support.trace import Trace

GPM = dict(gpm=1)


def offered(machine, scope="device"):
    return {row["name"] for row in machine.query("list") if row["scope"] == scope}


def complaints(machine):
    return [row for row in machine.query("doctor") if row["state"] == "off"]


def averages(trace, gpu_id=0):
    return {name: c["avg"] for name, c in harness.counters(harness.summary(trace), gpu_id).items()}


def gaps(trace):
    return {(gap.annotations["source"], gap.name) for gap in trace.events("gap")}


def record_until(machine, *arguments, **calls):
    with machine.recording(*arguments):
        machine.wait_for(**calls)
    return Trace(machine.trace)


def process_memory(trace):
    return {pid: sizes[0][1] for pid in trace.process_names() if (sizes := trace.memory(pid))}


def test_every_reading_arrives_in_its_unit(tmp_path):
    machine = Machine(tmp_path)
    trace = record_until(machine, "--counters", "*", busy_calls=3, firmware_calls=1,
                         health_calls=6, event_calls=1)
    assert averages(machine.trace) == pytest.approx({
        "GPU busy": 61, "Memory busy": 23, "Memory frequency": 5001e6, "Video frequency": 1275e6,
        "Free memory": 2992 * MIB, "GPU power": 120.5, "GPU instant power": 131.25,
        "GPU power limit": 250, "GPU temperature": 64, "Memory temperature": 71,
        "Thermal throttling": 0, "Power throttling": 0, "Hardware slowdown": 0,
        "Clocks held by setting": 0, "Performance state": 2, "Video encoder busy": 12,
        "Video decoder busy": 34, "JPEG decoder busy": 5, "Optical flow busy": 6, "Fan duty": 45,
        "GPU energy": 9_000_000.5, "PCIe generation": 4, "PCIe lanes": 16,
        "PCIe transmit bandwidth": 300e3, "PCIe receive bandwidth": 7e6, "Xid errors": 0,
        "Last Xid": 0, "Corrected ECC errors": 17, "Uncorrected ECC errors": 2,
        "Correctable remapped rows": 3, "Uncorrectable remapped rows": 1,
        "Row remapping pending": 1, "Row remapping failed": 0})
    assert {khz for _, khz in trace.frequencies_khz()} == {1_410_000}
    assert trace.memory()[0][1] == 5000 * MIB
    assert not gaps(trace)
    assert (machine.cells["cold_starts"], machine.cells["connections"]) == (1, 0)


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, skipinitialspace=True))


def machine_from_capture(folder, capture, state):
    [smi] = read_csv(capture / f"{state}-query-gpu.csv")
    smi = {key.split(" [")[0]: value for key, value in smi.items()}
    fields = dict(
        busy=("utilization.gpu", 1), memory_busy=("utilization.memory", 1),
        graphics_mhz=("clocks.current.graphics", 1), memory_mhz=("clocks.current.memory", 1),
        total=("memory.total", MIB), reserved=("memory.reserved", MIB), used=("memory.used", MIB),
        power_mw=("power.draw", 1000), instant_mw=("power.draw.instant", 1000),
        celsius=("temperature.gpu", 1), memory_celsius=("temperature.memory", 1),
        encoder=("utilization.encoder", 1), decoder=("utilization.decoder", 1),
        fan=("fan.speed", 1))
    readings = {cell: -NOT_SUPPORTED if "N/A" in smi[key] else
                round(float(smi[key].split()[0]) * scale) for cell, (key, scale) in fields.items()}
    return smi, Machine(
        folder, name=smi["name"], reasons=int(smi["clocks_event_reasons.active"], 16),
        mig={"Enabled": 1, "Disabled": 0}.get(smi["mig.mode.current"], -NOT_SUPPORTED), **readings)


@pytest.mark.parametrize("name", ["nvidia-h100", "nvidia-h100-mig", "nvidia-rtx4080super"])
def test_capture_gives_its_indexed_values(tmp_path, name):
    with open(harness.capture("desktop/index.tsv"), newline="") as file:
        [index] = [row for row in csv.DictReader(file, delimiter="\t") if row["name"] == name]
    capture = harness.capture(f"desktop/{name}/nvidia-smi")
    smi, machine = machine_from_capture(tmp_path, capture, "load")
    apps = {int(app["pid"]): int(app["used_gpu_memory [MiB]"].split()[0]) * MIB
            for app in read_csv(capture / "load-query-compute-apps.csv")}
    machine.set_processes(*(Process("C", pid, size) for pid, size in apps.items()))

    trace = record_until(machine, telemetry_calls=50)
    report, found = harness.summary(machine.trace), averages(machine.trace)
    assert report["android_gpu"]["freq_metrics"][0]["freq_max"] == int(index["freq_mhz"]) * 1000
    assert report["android_gpu"]["mem_max"] == int(index["vram_used_bytes"])
    assert found["Memory frequency"] == pytest.approx(int(index["mem_freq_mhz"]) * 1e6)
    assert found["GPU power"] == pytest.approx(float(index["power_w"]))
    assert found["GPU temperature"] == pytest.approx(int(index["temp_c"]))
    assert found.get("GPU busy") == pytest.approx(int(index["busy_pct"]) if index["busy_pct"]
                                                  else None)
    assert {pid: trace.memory(pid)[0][1] for pid in apps} == apps
    assert trace.events("gpu")[0].name == smi["name"]
    assert not gaps(trace)


def test_every_function_is_one_that_a_real_library_exports():
    exports = harness.capture("desktop/nvidia-h100/nvidia-smi/nvml-symbols.txt").read_text().split()
    lines = (harness.REPO / "probes/nvidia/nvml_abi.h").read_text().splitlines()
    used = {"nvml" + line[3:].split(",")[0] for line in lines if line.startswith("\tX(")}
    assert len(used) > 40 and used <= set(exports)


@pytest.mark.parametrize("reasons, lit", [
    (0x1, []),  # idle
    (0x4, ["Power throttling"]),
    (0x20, ["Thermal throttling"]),
    (0x48, ["Thermal throttling", "Hardware slowdown"]),
    (0x88, ["Power throttling", "Hardware slowdown"]),
    (0x3, ["Clocks held by setting"]),
])
def test_clock_reasons_and_idle_is_not_throttling(tmp_path, reasons, lit):
    machine = Machine(tmp_path, reasons=reasons)
    record_until(machine, "--counters", "*throttling,*slowdown,*setting", telemetry_calls=2)
    found = averages(machine.trace)
    assert len(found) == 4
    assert {name: value for name, value in found.items() if value} == dict.fromkeys(lit, 100)


def test_what_a_gpu_lacks_is_not_offered(tmp_path):
    machine = Machine(tmp_path, instant_mw=-NOT_SUPPORTED, memory_celsius=0, fan=-NOT_SUPPORTED,
                      power_mw=-NOT_SUPPORTED, energy_mj=-NO_PERMISSION)
    names = offered(machine)
    assert {"GPU busy", "GPU temperature"} <= names
    assert not names & {"GPU instant power", "Memory temperature", "Fan duty", "GPU power",
                        "GPU energy", "SM activity"}
    assert [row["reason"] for row in complaints(machine)] == ["No energy: NVML refuses permission"]


@pytest.mark.parametrize("cell, value, name", [
    ("instant_mw", -UNKNOWN, "GPU instant power"),  # the call succeeds, and its field does not
    ("power_mw", -UNKNOWN, "GPU power"),
    ("power_mw", 0xFFFFFFFF, "GPU power"),
])
def test_one_failing_field_leaves_a_gap_in_that_field_alone(tmp_path, cell, value, name):
    machine = Machine(tmp_path, instant_mw=100_000, power_mw=100_000)
    with machine.recording():
        machine.wait_for(busy_calls=2)
        machine.set(**{cell: value})
        machine.wait_for(busy_calls=3)
    trace = Trace(machine.trace)
    assert set(trace.values(name)) == {100} and len(trace.values(name)) < len(trace.samples(name))
    assert len(trace.values("GPU busy")) == len(trace.samples("GPU busy"))
    assert {source for source, _ in gaps(trace)} == {"NVML"}


def test_an_old_driver_serves_through_its_older_functions(tmp_path):
    machine = Machine(tmp_path, reasons=0x4, lacks=[
        "DeviceGetMemoryInfo_v2", "DeviceGetCurrentClocksEventReasons", "DeviceGetJpgUtilization",
        "GpmQueryDeviceSupport", *(f"DeviceGet{kind}RunningProcesses_v3"
                                   for kind in ("Compute", "Graphics", "MPSCompute"))])
    machine.set_processes(Process("G", 70, 9 * MIB))
    trace = record_until(machine, busy_calls=3)
    assert trace.memory()[0][1] == 5200 * MIB
    assert trace.memory(70)[0][1] == 9 * MIB
    assert set(trace.values("Power throttling")) == {100}
    assert "JPEG decoder busy" not in offered(machine)


@pytest.mark.parametrize("status, reason, fix", [
    (9, "cannot reach the kernel driver", "nvidia-modprobe"),
    (18, "different versions", "reboot"),
    (4, "refuses permission", "root"),
])
def test_doctor_explains_why_nvml_does_not_start(tmp_path, status, reason, fix):
    [row] = complaints(Machine(tmp_path, init_status=status))
    assert reason in row["reason"] and fix in row["fix"]


def test_doctor_explains_a_library_that_does_not_load(tmp_path):
    machine = Machine(tmp_path)
    machine.library.write_text("not a library")
    [row] = complaints(machine)
    assert "libnvidia-ml.so.1" in row["reason"] and "install" in row["fix"]


def test_gpus_are_matched_by_address_and_an_unselected_one_is_left_alone(tmp_path):
    machine = Machine(tmp_path, gpus=(FIRST, SECOND))
    record_until(machine, busy_calls=6)
    assert [averages(machine.trace, gpu)["GPU temperature"] for gpu in (0, 1)] == [64, 74]

    machine.trace.unlink()
    with machine.recording("--gpu", "0"):
        before = machine.cells["second_gpu_calls"]
        machine.wait_for(busy_calls=3)
    assert machine.cells["second_gpu_calls"] == before


def test_a_container_has_only_the_gpus_that_it_was_given(tmp_path):
    machine = Machine(tmp_path, gpus=(FIRST, SECOND, "0000:03:00.0"))
    shutil.rmtree(machine.root / "proc/driver/nvidia/gpus" / FIRST)
    record_until(machine, busy_calls=3)
    assert averages(machine.trace)["GPU temperature"] == 74
    [unreachable] = complaints(machine)
    assert unreachable["gpu_id"] == 1 and "--gpus" in unreachable["fix"]


def test_a_sandbox_with_only_device_nodes(tmp_path):
    machine = Machine(tmp_path, gpus=())
    machine.write({"/dev/nvidiactl": "", "/dev/nvidia0": "", "/dev/nvidia-uvm": ""})
    trace = record_until(machine, busy_calls=3)
    assert [gpu.name for gpu in trace.events("gpu")] == ["NVIDIA Test GPU"]
    assert set(trace.values("GPU temperature")) == {64}


def test_each_process_counts_once_whichever_lists_it_is_in(tmp_path):
    machine = Machine(tmp_path)
    machine.set_processes(
        Process("C", 10, 25 * MIB, sm=40, encoder=15), Process("G", 10, 25 * MIB),
        Process("G", 11, 7 * MIB), Process("M", 12, 300 * MIB),
        Process("C", 13, -1, sm=3), Process("C", 14, 0), Process("C", 0, 5 * MIB))
    machine.write({f"/proc/{pid}/cmdline": f"app{pid}\0--flag".encode() for pid in range(10, 15)})
    trace = record_until(machine, busy_calls=3)
    assert process_memory(trace) == {10: 25 * MIB, 11: 7 * MIB, 12: 300 * MIB}
    assert trace.process_names()[10] == "app10"
    assert [trace.process_samples(pid, "GPU busy")[0][1] for pid in (10, 11, 13)] == [40, 0, 3]
    assert trace.process_samples(10, "Video encoder busy")[0][1] == 15
    assert trace.memory()[0][1] == 5000 * MIB


def test_a_process_that_renames_itself_gets_its_new_name(tmp_path):
    machine = Machine(tmp_path)
    machine.set_processes(Process("C", 10, MIB))
    machine.write({"/proc/10/cmdline": b"python\0"})
    with machine.recording():
        desktop.wait_for(machine.trace, lambda trace: trace.process_names()[10] == "python")
        machine.write({"/proc/10/cmdline": b"worker\0"})
        desktop.wait_for(machine.trace, lambda trace: trace.process_names()[10] == "worker")


def test_a_host_pid_does_not_take_the_name_of_a_process_in_the_container(tmp_path):
    machine = Machine(tmp_path)
    machine.set_processes(*(Process("C", pid, MIB) for pid in (20, 21, 22)))
    machine.write({"/proc/20/cmdline": b"trainer\0", "/proc/20/maps": "x" * 4090 + "/dev/nvidia0",
                   "/proc/21/cmdline": b"shell\0", "/proc/21/maps": "/usr/lib/libc.so.6"})
    (machine.root / "proc/self/ns").mkdir(parents=True)
    (machine.root / "proc/self/ns/pid").symlink_to("pid:[4026532777]")
    names = record_until(machine, busy_calls=3).process_names()
    assert [names[pid] for pid in (20, 21, 22)] == ["trainer", *2 * ["(outside the container)"]]


def test_too_many_processes_is_a_gap_that_says_so(tmp_path):
    machine = Machine(tmp_path)
    machine.set_processes(*(Process("C", pid, MIB) for pid in range(1, 3000)))
    trace = record_until(machine, busy_calls=3)
    assert gaps(trace) == {("NVML processes", "too many processes use the GPU")}


def test_gpm_counters_are_never_read_closer_than_the_driver_refreshes(tmp_path):
    machine = Machine(tmp_path, **GPM)
    trace = record_until(machine, "--period", "1ms", "--counters", "*", gpm_calls=4)
    expected = {  # the fake's value for a metric is its id
        "GPU busy": 61, "SM activity": 2, "SM occupancy": 3, "Integer activity": 4,
        "Tensor activity": 5, "Tensor FP64 activity": 6, "Tensor FP16 activity": 7,
        "Tensor integer activity": 9, "DRAM activity": 10, "FP64 activity": 11,
        "FP32 activity": 12, "FP16 activity": 13, "PCIe transmit bandwidth": 20 * MIB,
        "PCIe receive bandwidth": 21 * MIB, "NVLink receive bandwidth": 60 * MIB,
        "NVLink transmit bandwidth": 61 * MIB}
    for name, value in expected.items():
        assert [min(trace.values(name)), max(trace.values(name))] == pytest.approx(
            [value, value], rel=1e-4), name
    assert machine.cells["gpm_too_soon"] == machine.cells["gpm_samples"] == 0


def test_a_gpm_metric_has_its_own_status(tmp_path):
    machine = Machine(tmp_path, **GPM)
    with machine.recording():
        for failing_id in 0, 5, 0:
            machine.set(gpm_bad_metric=failing_id)
            machine.wait_for(gpm_calls=3)
    trace = Trace(machine.trace)
    assert {round(value, 3) for value in trace.values("Tensor activity")} == {5}
    assert math.isnan(sum(value for _, value in trace.samples("Tensor activity")[1:]))
    assert not math.isnan(sum(value for _, value in trace.samples("SM activity")[1:]))
    assert gaps(trace) == {("GPM", "NVML does not support it on this GPU")}


def test_a_dead_gpm_stream_is_a_gap_and_is_restarted(tmp_path):
    machine = Machine(tmp_path, **GPM)
    with machine.recording("--counters", "SM activity"):
        machine.wait_for(gpm_calls=3)
        machine.set(gpm_frozen=1)
        harness.wait_until(lambda: not machine.cells["gpm_frozen"])
        machine.wait_for(gpm_calls=4)
    trace = Trace(machine.trace)
    gap = trace.events("gap")[0]
    assert gap.name == "the GPM counters have stopped"
    assert min(trace.values("SM activity")) == pytest.approx(2, rel=1e-4)
    assert any(time > gap.time and value > 0 for time, value in trace.samples("SM activity"))


def test_losing_permission_for_gpm_costs_only_gpm(tmp_path):
    machine = Machine(tmp_path, **GPM)
    with machine.recording():
        machine.set(gpm_status=NO_PERMISSION)
        machine.wait_for(gpm_calls=3)
    assert gaps(Trace(machine.trace)) == {("GPM", "NVML refuses permission")}
    assert [row["source"] for row in complaints(machine)] == ["GPM"]


def test_after_a_gpu_fault_nvml_is_reopened_and_no_old_value_repeats(tmp_path):
    machine = Machine(tmp_path, **GPM)
    with machine.recording():
        machine.wait_for(busy_calls=3)
        machine.set(fault=GPU_IS_LOST, busy=9)
        harness.wait_until(lambda: not machine.cells["fault"])
        machine.wait_for(busy_calls=3)
    trace = Trace(machine.trace)
    assert ("NVML", "the GPU has fallen off the bus") in gaps(trace)
    shape = [f"{value:g}" for _, value in trace.samples("GPU busy")]
    assert list(dict.fromkeys(shape)) == ["61", "nan", "9"] and shape[-1] == "9"
    assert [found["kind"] for found in harness.summary(machine.trace)["findings"]] == ["gpu_lost"]


def test_a_gpu_that_is_hot_and_slow_from_the_start_is_throttled(tmp_path):
    machine = Machine(tmp_path, graphics_mhz=345, celsius=92, reasons=0x60)
    record_until(machine, telemetry_calls=3)
    [found] = harness.summary(machine.trace)["findings"]
    assert found["kind"] == "throttling" and "345 MHz at 92 C" in found["text"]


def test_a_hung_process_query_stops_nothing_else(tmp_path):
    machine = Machine(tmp_path)
    with machine.recording():
        machine.set(processes_hang=1)
        machine.wait_for(process_calls=1)
        machine.wait_for(busy_calls=3)
        machine.set(processes_hang=0)


def test_each_source_keeps_its_own_pace(tmp_path):
    machine = Machine(tmp_path, **GPM)
    machine.set_processes(Process("C", 10, MIB))
    machine.record("--period", "1ms", duration="1s")
    seconds = harness.summary(machine.trace)["recording"]["duration_ns"] / 1e9
    for tally, per_second in dict(busy_calls=10, gpm_calls=5, process_use_calls=1).items():
        assert 2 <= machine.cells[tally] <= per_second * seconds + 4, tally


def test_nothing_unselected_is_read(tmp_path):
    machine = Machine(tmp_path, **GPM)
    others = ("busy_calls", "gpm_calls", "process_calls", "process_use_calls", "firmware_calls")
    with machine.recording("--counters", "GPU temperature"):
        before = [machine.cells[name] for name in others]
        machine.wait_for(telemetry_calls=3)
    assert [machine.cells[name] for name in others] == before


MIG = dict(mig=1, gpm=1, **dict.fromkeys(
    ("busy", "encoder", "decoder", "jpeg", "optical_flow"), -NOT_SUPPORTED))


@pytest.mark.parametrize("is_privileged", [True, False])
def test_mig_loses_only_what_it_must(tmp_path, is_privileged):
    machine = Machine(tmp_path, parent_denied=not is_privileged, **MIG)
    machine.set_processes(Process("C", 10, 30 * MIB, 2), Process("C", 10, 12 * MIB, 5),
                          Process("C", 11, 8 * MIB, 5))
    trace = record_until(machine, gpm_calls=12)
    found = averages(machine.trace)
    expected = {"GPU power": 120.5, "GPU temperature": 64, "MIG 2 GPU memory": 200 * MIB,
                "MIG 5 GPU memory": 500 * MIB, "MIG 2 GPU busy": 3, "MIG 5 SM activity": 7}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)
    assert [trace.memory(pid)[0][1] for pid in (10, 11)] == [42 * MIB, 8 * MIB]
    assert ("GPU busy" in found) == bool(trace.memory()) == is_privileged
    assert offered(machine, "process") == {"GPU memory"}
    assert any("MIG is on" in row["reason"] for row in complaints(machine))
    assert not gaps(trace)


class Laptop(Machine):
    def __init__(self, folder, status, d3="Enabled (fine-grained)"):
        super().__init__(folder, busy=0, encoder=0, decoder=0, jpeg=0, optical_flow=0)
        self.set_power(runtime_status=status, control="auto")
        self.write({f"/proc/driver/nvidia/gpus/{FIRST}/power":
                    f"Runtime D3 status:   {d3}\nS0ix Power Management:\n Status:  Disabled"})

    def set_power(self, **files):
        self.write({f"/sys/bus/pci/drivers/nvidia/{FIRST}/power/{name}": text
                    for name, text in files.items()})


def test_a_suspended_gpu_is_not_woken_and_is_read_once_it_wakes(tmp_path):
    laptop = Laptop(tmp_path, "suspended")
    assert {"GPU busy", "GPU power"} <= offered(laptop)
    laptop.query("doctor")
    laptop.record(duration="300ms")
    assert laptop.cells["inits"] == 0

    laptop.trace.unlink()
    with laptop.recording():
        laptop.set(busy=80)
        laptop.set_power(runtime_status="active")
        laptop.wait_for(busy_calls=3)
    assert set(Trace(laptop.trace).values("GPU busy")) - {0} == {80}


def test_an_idle_gpu_is_let_go_only_if_it_can_sleep(tmp_path):
    laptop = Laptop(tmp_path / "laptop", "active")
    desktop = Laptop(tmp_path / "desktop", "active", d3="Disabled by default")
    with desktop.recording(), laptop.recording():
        laptop.wait_for(busy_calls=2)
        harness.wait_until(lambda: laptop.cells["connections"] == 0)
        desktop.wait_for(busy_calls=3)
    assert not gaps(Trace(desktop.trace))
    assert "GPU awake" in offered(laptop) - offered(desktop)


def test_an_idle_daemon_holds_no_connection(tmp_path):
    machine = Machine(tmp_path, **GPM)
    with harness.Daemon(tmp_path, "--root", machine.root, env=machine.env) as daemon:
        daemon.run("status")
        assert machine.cells["inits"] == 0
        for verb in ["list"], ["record", "--duration", "200ms", "-o", machine.trace]:
            daemon.run(*verb)
            harness.wait_until(lambda: machine.cells["connections"] == 0)
    assert machine.cells["busy_calls"] > 0


def test_the_longer_process_entries_of_driver_535_are_avoided(tmp_path):
    machine = Machine(tmp_path, is_driver_535=1)
    machine.set_processes(*(Process(kind, pid, pid * MIB)
                            for kind, pid in zip("CCGGMM", range(40, 46))))
    trace = record_until(machine, process_use_calls=1)
    assert process_memory(trace) == {pid: pid * MIB for pid in range(40, 46)}


def test_unified_memory_is_the_sum_over_processes(tmp_path):
    machine = Machine(tmp_path, total=-NOT_SUPPORTED)
    machine.set_processes(Process("C", 40, 300 * MIB), Process("G", 40, 300 * MIB),
                          Process("C", 41, 50 * MIB))
    trace = record_until(machine, process_use_calls=1)
    assert {size for _, size in trace.memory()} == {350 * MIB}


@pytest.mark.parametrize("status", ["active", "suspended"])
def test_jetson_thor_has_its_clock_and_temperature_outside_nvml(tmp_path, status):
    machine = Machine(tmp_path, **dict.fromkeys(
        ("graphics_mhz", "celsius", "power_mw", "total"), -NOT_SUPPORTED))
    machine.write({
        **inside(f"sys/bus/pci/drivers/nvidia/{FIRST}", {
            "gpu-gpc-0/devfreq/gpu-gpc-0/cur_freq": 1575 * 10**6, "power/runtime_status": status,
            "gpu-nvd-0/devfreq/gpu-nvd-0/cur_freq": 315 * 10**6}),
        **inside("sys/class/thermal/thermal_zone1", {"type": "gpu-thermal", "temp": 58000})})
    found = essentials(machine.root, machine.env)
    assert (found["frequency"]["source"], found["temperature"]["source"]) == ("devfreq", "thermal")
    if status == "active":
        assert found["power"]["reason"] == "NVML does not support it on this GPU"
        trace = record_until(machine, busy_calls=3)
        assert {khz for _, khz in trace.frequencies_khz()} == {1_575_000}
        assert set(trace.values("GPU temperature")) == {58} and trace.memory() == []


def test_without_nvml_every_quantity_has_that_reason(tmp_path):
    machine = Machine(tmp_path, init_status=NO_PERMISSION)
    assert [row["reason"] for row in essentials(machine.root, machine.env).values()] == [
        "No counters: NVML refuses permission"] * 5


def test_power_far_above_the_highest_limit_is_a_gap(tmp_path):
    trace = record_until(Machine(tmp_path, limit_mw=80_000, power_mw=752_000), busy_calls=3)
    assert trace.values("GPU power") == [] and set(trace.values("GPU instant power")) == {131.25}
    assert any("impossible" in reason for _, reason in gaps(trace))
