"""Mali hardware counters, through `record` and `summary`, on fake kbase and Panfrost drivers.

mali_expected.csv holds what Arm's own library (libGPUCounters 4ea7c01) read from the fake kbase,
with the rates in fake_mali.py, three cores, two L2 slices and a 128-bit bus. Its second column has
Arm's name; "/s" marks a count per second. A blank is a counter that the GPU lacks.
"""
import csv
import errno
import math
import pathlib
import time

import pytest

from support.fake_gpu import listed, obstacles, recording, wait_for
from support.fake_mali import (CSF_KINSTR, CSF_VINSTR, GPU_IDS, JM_KINSTR, JM_VINSTR, FakeKbase,
                               FakePanfrost, rate)
from support.harness import Daemon, counters, gputap, record, summary
from support.trace import Trace

JOB_MANAGER = ["G71", "G72", "G51", "G31", "G52", "G76", "G77", "G78"]
UNKNOWN_GPU_ID = 0xA865_0000
SOURCE = "Mali counters"
CYCLES = "GPU active cycles"

INTERFACES = {
    "vinstr": lambda root, **more: FakeKbase(root, "G78", JM_VINSTR, pixel=False, **more),
    "kinstr": lambda root, **more: FakeKbase(root, "G78", JM_KINSTR, pixel=False, **more),
    "panfrost": lambda root, **more: FakePanfrost(root, "G78", **more),
}


def expected(layout):
    with open(pathlib.Path(__file__).with_name("mali_expected.csv")) as table:
        return {row["counter"]: float(row[layout]) for row in csv.DictReader(table) if row[layout]}


def wait_for_dumps(mali, count=8):
    wait_for(mali, "mali_dumps", count)


def measure(mali, selection="*", dumps=8):
    """The summary's counters."""
    with recording(mali, "--counters", selection) as path:
        wait_for_dumps(mali, dumps)
    return counters(summary(path))


def refusal(mali, selection):
    result = gputap("record", "--root", mali.root, "--counters", selection, "--duration", "10ms",
                    "-o", mali.root / "t", env=mali.env, status=None)
    assert result.returncode in (1, 2) and mali.cells["mali_dumps"] == 0
    return result.stderr


def gap_reasons(trace):
    return " ".join(f"{gap.name} {gap.annotations}" for gap in trace.events("gap"))


@pytest.mark.parametrize("layout, version", [
    *[(layout, version) for layout in JOB_MANAGER for version in (JM_VINSTR, JM_KINSTR)],
    ("G710", CSF_VINSTR), *[(layout, CSF_KINSTR) for layout in GPU_IDS if layout not in JOB_MANAGER]
])
def test_kbase_gives_the_values_of_arms_equations(tmp_path, layout, version):
    mali = FakeKbase(tmp_path, layout, version, pixel=False)
    found = {name: counter["avg"] for name, counter in measure(mali).items()}
    assert found == pytest.approx(expected(layout), rel=1e-3)
    assert len(found) >= 174
    assert bool(mali.cells["mali_vinstr_readers"]) == (version in (JM_VINSTR, CSF_VINSTR))
    assert mali.cells["mali_open_files"] == 0


@pytest.mark.parametrize("layout", ["G72", "G52", "G77"])
def test_panfrost_shares_the_tables(tmp_path, layout):
    found = measure(FakePanfrost(tmp_path, layout), dumps=20)
    assert found.keys() == expected(layout).keys()
    for name, value in expected(layout).items():
        # Panfrost's dumps have no timestamps, so a busy machine blurs the rates.
        tolerance = 0.1 if found[name]["unit"].endswith("/s") else 0.01
        assert found[name]["p50"] == pytest.approx(value, rel=tolerance), name


@pytest.mark.parametrize("interface", INTERFACES)
def test_sums_every_core_and_slice_but_divides_by_those_present(tmp_path, interface):
    mali = INTERFACES[interface](tmp_path, core_mask=1 << 63 | 0x7_0005, l2_slices=8, bus_bits=256)
    found = {name: counter["p50"] for name, counter in measure(mali, dumps=20).items()}
    assert found["Shader busy rate"] == pytest.approx(100 * 700 / 760, rel=0.01)
    assert found["Fragments per pixel"] == pytest.approx(6 * 60 * 16 / (0.25 * 32 * 32), rel=0.01)
    assert found["Memory read stall rate"] == pytest.approx(rate("MEMORY", 33) / 7.6e6, rel=0.01)
    assert found["Memory read bandwidth"] == pytest.approx(8 * 220e6 * 32, rel=0.1)


def test_one_dump_is_named_by_product_and_an_unknown_product_gets_no_names(tmp_path):
    g710, g715, unknown = (FakeKbase(tmp_path / str(product), product, CSF_KINSTR, pixel=False)
                           for product in ("G710", "G715", UNKNOWN_GPU_ID))
    assert measure(g710, CYCLES)[CYCLES]["avg"] == pytest.approx(rate("FRONTEND", 4), rel=1e-3)
    assert measure(g715, CYCLES)[CYCLES]["avg"] == pytest.approx(rate("FRONTEND", 6), rel=1e-3)

    assert not listed(unknown, SOURCE)
    assert "0xa865" in obstacles(unknown)[SOURCE]["reason"]
    found = measure(unknown, "raw.frontend.4")
    assert found["raw.FRONTEND.4"]["avg"] == pytest.approx(rate("FRONTEND", 4), rel=1e-3)


@pytest.mark.parametrize("gpu_id", [0x1E08_0000_F000_0000, 0x0E08_0010_F000_0000])
def test_a_wide_id_is_not_cut_down_to_a_known_one(tmp_path, gpu_id):
    assert not listed(FakeKbase(tmp_path, gpu_id, CSF_KINSTR), SOURCE)


def test_a_wide_gpu_avoids_vinstr_where_the_driver_has_both(tmp_path):
    mali = FakeKbase(tmp_path, "G715", (1, 18))
    assert measure(mali, "Rays")["Rays"]["avg"] == pytest.approx(3 * rate("SHADER", 84), rel=1e-3)
    assert mali.cells["mali_vinstr_readers"] == 0


@pytest.mark.parametrize("interface", INTERFACES)
def test_raw_counters_are_summed_over_instances(tmp_path, interface):
    wanted = {"raw.FRONTEND.63": rate("FRONTEND", 63), "raw.TILER.5": rate("TILER", 5),
              "raw.MEMORY.16": 2 * rate("MEMORY", 16), "raw.SHADER.26": 3 * rate("SHADER", 26)}
    found = measure(INTERFACES[interface](tmp_path), ",".join(wanted), dumps=20)
    assert {name: counter["p50"] for name, counter in found.items()} == pytest.approx(
        wanted, rel=0.1 if interface == "panfrost" else 0.005)


@pytest.mark.parametrize("name", ["raw.SHADER.2", "raw.SHADER.64", "raw.TILER.260", "raw.CP.4"])
def test_a_raw_counter_outside_the_blocks_is_refused(tmp_path, name):
    assert name in refusal(INTERFACES["kinstr"](tmp_path), name)


def test_early_midgard_is_not_decoded(tmp_path):
    mali = FakePanfrost(tmp_path, 0x0750_0000)
    assert "order of counter blocks" in obstacles(mali)[SOURCE]["reason"]
    assert "raw.SHADER.4" in refusal(mali, "raw.SHADER.4")


@pytest.mark.parametrize("interface", ["vinstr", "kinstr"])
def test_kernel_timestamps_time_the_rates_even_across_suspend(tmp_path, interface):
    mali = INTERFACES[interface](tmp_path)
    mali.cells["mali_lag_us"] = 4000  # every other dump is handed over this late
    mali.cells["mali_suspended_ns"] = 3 * 10**9
    start_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    with recording(mali, "--counters", CYCLES) as path:
        wait_for_dumps(mali, 12)
        mali.cells["mali_suspended_ns"] = 8 * 10**9
        wait_for_dumps(mali, 12)
    end_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)

    trace = Trace(path)
    assert all(start_ns < when < end_ns for when, _ in trace.samples(CYCLES))
    # A real suspend cannot fall within a dump, as this one may.
    assert sum(value != pytest.approx(760e6, rel=0.02) for value in trace.values(CYCLES)) <= 2
    assert len(trace.values(CYCLES)) > 12


@pytest.mark.parametrize("interface, fault, reason", [
    ("kinstr", "mali_resetting", "GPU reset"),
    ("kinstr", "mali_protected", "protected content"),
    ("vinstr", "mali_resetting", "Input/output error"),
    ("panfrost", "mali_resetting", "timed out"),
])
def test_lost_counts_are_a_gap_with_a_reason(tmp_path, interface, fault, reason):
    mali = INTERFACES[interface](tmp_path)
    name = "Tiler utilization"
    with recording(mali, "--counters", f"{name},{CYCLES}") as path:
        wait_for_dumps(mali)
        mali.cells[fault] = 1
        wait_for_dumps(mali, 2)
        mali.cells[fault] = 0
        wait_for_dumps(mali)

    trace = Trace(path)
    assert reason in gap_reasons(trace)
    states = "".join("-" if math.isnan(value) else "v" for _, value in trace.samples(name))
    assert "v-" in states and "-v" in states[states.index("v-"):]
    assert trace.values(name) == pytest.approx([100 * 200 / 760] * states.count("v"), rel=0.01)
    if interface != "panfrost":
        assert trace.values(CYCLES) == pytest.approx([760e6] * len(trace.values(CYCLES)), rel=0.05)


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_count_that_saturates_is_a_gap_for_that_counter_alone(tmp_path, interface):
    mali = INTERFACES[interface](tmp_path)
    with recording(mali, "--counters", f"{CYCLES},raw.TILER.4") as path:
        wait_for_dumps(mali)
        mali.set_rates(lambda block, index: 1e15 if block == "FRONTEND" else rate(block, index))
        wait_for_dumps(mali)
    trace = Trace(path)
    assert max(trace.values(CYCLES)) < 2**32 / 0.1 and "32-bit limit" in gap_reasons(trace)
    assert math.isnan(trace.samples(CYCLES)[-1][1])
    assert trace.samples("raw.TILER.4")[-1][1] > 0


def test_a_vinstr_buffer_of_another_layout_is_refused(tmp_path):
    mali = INTERFACES["vinstr"](tmp_path)
    mali.cells["mali_laid_out_slices"] = 8
    assert "do not fit the cores and caches" in refusal(mali, CYCLES)


@pytest.mark.parametrize("interface", ["vinstr", "kinstr"])
def test_another_recording_does_not_make_the_driver_restart_its_counting(tmp_path, interface):
    mali = INTERFACES[interface](tmp_path / "root")
    with Daemon(tmp_path, "--root", mali.root, env=mali.env) as daemon:
        daemon.run("start", "--counters", CYCLES)
        wait_for_dumps(mali)
        daemon.run("record", "--counters", "raw.SHADER.63", "--duration", "100ms",
                   "-o", tmp_path / "t")
        wait_for_dumps(mali)
    assert mali.cells["mali_readers_started"] == 1
    found = counters(summary(tmp_path / "t"))["raw.SHADER.63"]
    assert found["avg"] == pytest.approx(3 * rate("SHADER", 63), rel=1e-3)


def test_a_long_period_does_not_saturate_32_bit_counters(tmp_path):
    mali = INTERFACES["vinstr"](tmp_path)
    mali.set_rates(lambda block, index: 2.5e9)  # which fills 32 bits in 1.7 s
    record(mali.root, tmp_path / "t", "--counters", CYCLES, "--period", "2s", duration="2.1s",
           env=mali.env)
    assert counters(summary(tmp_path / "t"))[CYCLES]["avg"] == pytest.approx(2.5e9, rel=1e-3)


def test_counts_lost_within_a_long_period_do_not_lower_its_value(tmp_path):
    mali = INTERFACES["kinstr"](tmp_path)
    with recording(mali, "--counters", CYCLES, "--period", "1s") as path:
        wait_for(mali, "mali_dumps", 1)
        mali.cells["mali_protected"] = 1
        wait_for(mali, "mali_dumps", 1)
        mali.cells["mali_protected"] = 0
        wait_for(mali, "mali_dumps", 3)
    values = Trace(path).values(CYCLES)
    assert values and values == pytest.approx([760e6] * len(values), rel=0.01)


def test_a_gpu_that_is_off_counts_true_zeros(tmp_path):
    mali = FakeKbase(tmp_path)
    mali.set_load(0)
    mali.write({"power/runtime_status": "suspended"})
    with recording(mali) as path:
        wait_for_dumps(mali)
    trace = Trace(path)
    assert set(trace.values("Memory read bandwidth")) == {0}
    assert not trace.values("Tiler utilization") and not trace.events("gap")
    assert mali.cells["mali_contexts"] == 0  # whose end would wake it


def test_unselected_counters_are_not_dumped(tmp_path):
    mali = FakeKbase(tmp_path)
    record(mali.root, tmp_path / "t", "--counters", "GPU busy", duration="50ms", env=mali.env)
    assert mali.cells["mali_dumps"] == 0


@pytest.mark.parametrize("layout", ["G71", "G78", "G715", "G1"])
def test_counters_cover_the_groups_that_android_asks_for(tmp_path, layout):
    mali = FakeKbase(tmp_path, layout, pixel=False)
    with recording(mali, "--counters", "*", "--period", "1ms") as path:
        wait_for_dumps(mali)
    groups = {group for spec in Trace(path).specs.values() for group in spec.groups}
    vertices_to_compute, ray_tracing = {2, 3, 4, 5, 6}, 7
    assert groups >= vertices_to_compute
    assert (ray_tracing in groups) == (layout in ("G715", "G1"))


def test_doctor_names_a_closed_device_and_sysfs_still_records(tmp_path):
    mali = FakeKbase(tmp_path)
    mali.cells["mali_open_errno"] = errno.EACCES
    mali.write({"gpuinfo": "Mali-G715 7 cores r0p0 0x0B080A02"})
    row = obstacles(mali)[SOURCE]
    assert "/dev/mali0: Permission denied" in row["reason"] and row["fix"]
    assert "Mali-G715" in row["gpu"]
    record(mali.root, tmp_path / "t", env=mali.env)
    assert counters(summary(tmp_path / "t"))["GPU busy"]["avg"] == 100


def test_doctor_names_a_driver_that_is_too_old(tmp_path):
    assert "r21" in obstacles(FakeKbase(tmp_path, "G71", (10, 6)))[SOURCE]["reason"]
