"""Drivers and firmware that report in odd units, report nonsense, or are no GPU's."""
import statistics

import pytest

from support.desktop import (
    DEVICE, HWMON, card, client, faked, inside, levels, metrics_table, wait_for)
from support.fake_device import Workload, refuse, refusing, rising
from support.harness import counters, query, recording, summary, write_files
from support.trace import Trace

DEVFREQ = f"{DEVICE}/devfreq/gpu"


def gap_reasons(trace):
    return {gap.name for gap in trace.events("gap")}


def record_until(root, trace, condition, *arguments):
    with recording(root, trace, *arguments, env=faked(root, "totals")):
        wait_for(trace, condition)
    return Trace(trace)


@pytest.mark.parametrize("per_mhz", [1, 10**3, 10**6])
def test_devfreq_clocks_in_any_unit(root, trace, per_mhz):
    write_files(root, {f"{DEVICE}/uevent": "DRIVER=lima", **inside(DEVFREQ, {
        "cur_freq": 800 * per_mhz, "max_freq": 1095 * per_mhz,
        "available_frequencies": f"{1200 * per_mhz} {252 * per_mhz}"})})
    assert levels(root, trace) == {"MHz": 800, "GPU frequency limit": 1095e6}
    spec = Trace(trace).specs[0, "GPU frequency limit"]
    assert getattr(spec, spec.WhichOneof("peak_value")) == 1200e6


def test_xclipse(root, trace):
    write_files(root, {
        "sys/kernel/gpu/gpu_model": "Samsung Xclipse 940", f"{DEVICE}/uevent": "DRIVER=sgpu",
        f"{DEVICE}/mem_info_gtt_used": 4096,
        **inside(DEVFREQ, {"cur_freq": 800000, "interface/current_utilization": 73})})
    assert levels(root, trace) == {"MHz": 800, "GPU busy": 73, "GTT used": 4096}
    assert Trace(trace).memory()[0][1] == 4096
    assert Trace(trace).events("gpu")[0].name == "Samsung Xclipse 940"


def test_the_radeon_drivers_clock_has_no_label(root, trace):
    write_files(card(root, "radeon"), inside(HWMON, {"freq1_input": 725000000}))
    assert levels(root, trace) == {"MHz": 725}


@pytest.mark.parametrize("name, uevent, pci_class, is_gpu", [
    ("fdab0000.npu", "DRIVER=RKNPU", None, False),
    ("ff100000.npu", "DRIVER=etnaviv", None, False),
    ("display-subsystem", "DRIVER=a-new-display", None, False),
    ("ff9a0000.gpu", "DRIVER=a-new-gpu", None, True),
    ("0000:05:00.0", "DRIVER=xocl\nPCI_ID=10EE:5001", "0x120000", False),
    ("0000:05:00.0", "DRIVER=amdgpu\nPCI_ID=1002:74A1", "0x120000", True),
    ("0000:05:00.0", "DRIVER=a-new-gpu\nPCI_ID=1ED5:0201", "0x030200", True)])
def test_a_render_node_does_not_make_a_gpu(root, name, uevent, pci_class, is_gpu):
    write_files(root, inside(f"sys/devices/{name}", {
        "uevent": uevent, "drm/renderD128/dev": "", "devfreq/x/cur_freq": 10**9,
        **({"class": pci_class} if pci_class else {})}))
    (root / DEVICE).parent.mkdir(parents=True)
    (root / DEVICE).symlink_to(root / "sys/devices" / name)
    assert bool(query("list", "--root", root)) == is_gpu


def test_a_dead_first_sensor_gives_way_to_a_later_one(root, trace):
    write_files(card(root, "xe", "8086:e20b"), inside(HWMON, {
        "energy1_label": "card", "energy1_input": 0,
        "energy2_label": "pkg", "energy2_input": rising(per_ns=0.12),
        "temp1_label": "edge", "temp1_input": 0, "temp2_label": "pkg", "temp2_input": 61000,
        "fan1_input": 0, "fan2_input": 420, "fan3_input": 0}))
    result = record_until(root, trace, lambda t: len(t.values("GPU power")) > 4)
    assert statistics.median(result.values("GPU power")) == pytest.approx(120, rel=0.05)
    assert set(result.values("Fan speed")) == {420}
    assert set(result.values("GPU temperature")) == {61}


def test_a_sensor_that_has_worked_is_not_swapped_for_another(root, trace):
    write_files(card(root, "amdgpu"), inside(HWMON, {
        "temp1_label": "edge", "temp1_input": 50000,
        "temp2_label": "junction", "temp2_input": 80000}))
    with recording(root, trace):
        wait_for(trace, lambda t: t.values("GPU temperature"))
        write_files(root, {f"{HWMON}/temp1_input": 0})
        wait_for(trace, gap_reasons)
    assert set(Trace(trace).values("GPU temperature")) == {50}


@pytest.mark.parametrize("dead", [0, -274000, "garbage"])
def test_a_dead_thermal_zone_leaves_the_others(root, trace, dead):
    write_files(root, {f"{DEVICE}/uevent": "DRIVER=lima", **inside("sys/class/thermal", {
        "thermal_zone0/type": "gpuss-0", "thermal_zone0/temp": dead,
        "thermal_zone1/type": "gpuss-1", "thermal_zone1/temp": -5000})})
    assert levels(root, trace) == {"GPU temperature": -5}


@pytest.mark.parametrize("files", [
    inside(HWMON, {"energy1_input": rising(per_ns=3.868), "power1_crit": 328 * 10**6}),
    inside(HWMON, {"power1_input": 1200 * 10**6, "power1_cap": 300 * 10**6}),
    inside(HWMON, {"power1_input": 4000 * 10**6}),
    {f"{DEVICE}/gpu_metrics": metrics_table((1, 3), 120, {22: 1200}),
     f"{HWMON}/power1_cap": 300 * 10**6}], ids=["energy", "power", "no limit", "gpu_metrics"])
def test_power_far_above_the_limit_is_a_gap(root, trace, files):
    write_files(card(root, "amdgpu", gpu_busy_percent=5), files)
    record_until(root, trace, lambda t: any("impossible" in text for text in gap_reasons(t)))
    assert counters(summary(trace))["GPU power"]["avg"] is None


def test_power_may_pass_a_limit_that_the_user_has_lowered(root, trace):
    write_files(card(root, "amdgpu"), inside(HWMON, {
        "power1_input": 500 * 10**6, "power1_cap": 100 * 10**6, "power1_cap_max": 300 * 10**6}))
    assert levels(root, trace)["GPU power"] == 500


def test_busy_that_is_stuck_at_100_under_load_gives_the_clients_figure(root, trace):
    client(card(root, "amdgpu", gpu_busy_percent=100), 40,
           {"engine-gfx": f"{rising(per_ns=0.4)} ns"})
    result = record_until(root, trace, lambda t: len(set(t.values("GPU busy"))) > 4)
    assert 100 not in result.values("GPU busy")
    assert counters(summary(trace))["GPU busy"]["avg"] == pytest.approx(40, rel=0.05)
    assert any("stays at 100" in text for text in gap_reasons(result))


def test_full_load_may_be_spread_over_engines(root, trace):
    half = f"{rising(per_ns=0.5)} ns"
    client(card(root, "amdgpu", gpu_busy_percent=100), 40,
           {"engine-gfx": half, "engine-compute": half})
    result = record_until(root, trace, lambda t: t.values("GPU busy"))
    assert set(result.values("GPU busy")) == {100}


def test_a_client_that_is_refused_is_a_gap_and_not_idle(root, trace):
    client(card(root, "i915"), 40, {"engine-render": f"{rising(1)} ns"}, "i915")
    Workload(root).set(50)
    with recording(root, trace, env=refusing(root, env=faked(root, "totals"))):
        wait_for(trace, lambda t: t.values("GPU busy"))
        refuse(root, "proc/40/fdinfo/5")
        wait_for(trace, lambda t: "some processes cannot be read" in gap_reasons(t))
    assert 0 not in Trace(trace).values("GPU busy")
