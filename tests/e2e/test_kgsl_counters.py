"""Adreno's hardware counters on a fake KGSL driver."""
import math
import os
import signal

import pytest

from support.adreno_expected import OUTSIDE_ALL, every_counter, expected_counters
from support.fake_adreno import CHIPS, COUNTABLES, GROUPS, HEAVY, LIGHT, SYSFS, Chip, FakeKgsl
from support.fake_gpu import averages, listed, obstacles, record_until, recording, wait_for
from support.harness import gputap, spawn, wait_until
from support.trace import Trace

SOURCE = "Adreno counters"
VERTICES = 30e6  # each second, on the Adreno 740 at half load


def gaps(trace):
    return {event.name for event in trace.events("gap")}


def assert_steady(trace, name="Vertices", value=VERTICES):
    """No spike and no zero. The margin is for a sampler that was preempted."""
    values = trace.values(name)
    assert len(values) > 2 and value / 20 < min(values) and max(values) < value * 20


def assert_gap_then_values(trace, name="Vertices"):
    is_gap = [math.isnan(value) for _, value in trace.samples(name)]
    after_first_value = is_gap[is_gap.index(False):]
    assert False in after_first_value[after_first_value.index(True):]


@pytest.fixture
def gpu(tmp_path):
    return FakeKgsl(tmp_path)


@pytest.mark.parametrize("chip", CHIPS)
def test_every_derived_counter_follows_from_the_hardware_rates(tmp_path, chip):
    gpu = FakeKgsl(tmp_path, chip)
    expected = every_counter(gpu.chip, 50)
    assert set(listed(gpu, SOURCE)) == set(expected)
    assert len(expected) >= 69

    measured = averages(record_until(gpu, "reads", 20, "--counters", "*"))
    assert not measured.keys() & OUTSIDE_ALL
    others = ",".join(expected.keys() - expected_counters(gpu.chip, 50).keys())
    measured |= averages(record_until(gpu, "reads", 10, "--counters", others))
    assert {name: measured[name] for name in expected} == pytest.approx(expected, rel=0.01)
    assert gpu.cells["reserved"] == 0


def test_a_chip_without_a_binning_pipe_counts_the_other_alone(tmp_path):
    gpu = FakeKgsl(tmp_path, absent_groups=("BV_",))
    assert averages(record_until(gpu, "reads", 10))["Vertices"] == pytest.approx(18.5e6, rel=0.01)


BUS = {"Memory read bandwidth", "Memory write bandwidth", "Memory bus utilization"}
RAYS = set(OUTSIDE_ALL[-5:])


@pytest.mark.parametrize("chip, doubtful", [
    ("650", BUS | {"Vertex read bandwidth", "Shader read bandwidth", "Texture read bandwidth",
                   "Texture stall rate", "Vertex fetch stall rate", "Memory stall rate",
                   "Shader busy rate", "Shader stall rate", "Wave occupancy",
                   "Texture unit utilization", "Load/store unit utilization"}),
    ("740", RAYS), ("830", BUS | RAYS),
])
def test_doubtful_formulas_say_so_and_are_not_defaults(tmp_path, chip, doubtful):
    doubtful = doubtful | {"Texture L2 miss rate", "Image L2 hit rate", "Smaller mip level rate",
                           "Kernel load rate"}
    rows = listed(FakeKgsl(tmp_path, chip))
    assert {name for name, row in rows.items() if "Unconfirmed" in row["description"]} == doubtful
    assert not any(rows[name]["default"] for name in doubtful)


def replay(gpu, **counts):
    """The means on a GPU that counts these in each second, and nothing in its binning pipe."""
    rates = ""
    for name, count in counts.items():
        group, numbers, *_ = COUNTABLES[name]
        index = numbers[gpu.chip.generation - 6]
        rates += f"rate {GROUPS[group][0]} {index} 0 {count}\n"
        rates += f"rate {GROUPS['BV_SP'][0]} {index} 0 0\n" * (group == "SP")
    gpu.write({"adreno.txt": rates + (gpu.root / "adreno.txt").read_text()})
    return averages(record_until(gpu, "reads", 10, "--counters", "*"))


ONLY_FULL_FRAGMENT_ALU = dict(SP_VS_STAGE_FULL_ALU_INSTRUCTIONS=0,
                              SP_FS_STAGE_HALF_ALU_INSTRUCTIONS=0)


def test_alu_capacity_agrees_with_a_real_adreno_740(gpu):
    """Snapdragon Profiler showed 45 % beside 256 G operations a second, 456 MHz and 83.6 % busy."""
    found = replay(gpu, SP_BUSY_CYCLES=12 * 456e6 * 0.836,
                   SP_FS_STAGE_FULL_ALU_INSTRUCTIONS=256e9 / 4, **ONLY_FULL_FRAGMENT_ALU)
    assert found["ALU capacity used"] == pytest.approx(45, abs=2)


def test_operations_per_fragment_agree_with_a_real_adreno_740(gpu):
    """A Quest 3 showed 129.1 for each of 423.3 M fragments a second, with shaders 70.7 % busy at
    456 MHz, 88.1 % of it on fragments, and 15.47 % of the ALUs' capacity. That leaves one unknown,
    the share of the time that the GPU worked, which cannot be over 1 and is near it when bound.
    """
    operations = 0.1547 * 0.881 * 1536 * 456e6 * 0.707
    found = replay(gpu, SP_PIXELS=423.3e6, SP_FS_STAGE_FULL_ALU_INSTRUCTIONS=operations / 4,
                   **ONLY_FULL_FRAGMENT_ALU)
    assert 0.75 < 129.1 / found["ALU operations per fragment"] < 1


def test_each_kind_of_busy_names_its_denominator(gpu):
    rows = listed(gpu)
    assert "wall time" in rows["GPU busy"]["description"]
    assert "highest clock" in rows["GPU utilization"]["description"]
    assert "active cycles" in rows["Shader busy rate"]["description"]


def test_the_descriptor_has_every_group_and_the_slots_of_each_block(gpu):
    trace = Trace(record_until(gpu, "reads", 3, "--counters", "*"))
    assert {group for spec in trace.specs.values() for group in spec.groups} >= {2, 3, 4, 5, 6}
    blocks = {block.name: block.block_capacity for packet in trace.packets
              for block in packet.gpu_counter_event.counter_descriptor.blocks}
    assert {"TSE": 4, "SP": 24, "BV_SP": 12}.items() <= blocks.items()


def test_values_follow_the_load(gpu):
    gpu.set_load(LIGHT)
    with recording(gpu) as path:
        wait_for(gpu, "reads", 10)
        gpu.set_load(HEAVY)
        wait_for(gpu, "reads", 10)
    values = Trace(path).values("GPU active cycle rate")
    assert (values[0], values[-1]) == pytest.approx((9.5, 76), rel=0.01)


def test_an_unknown_chip_gets_raw_counters_and_sysfs_but_no_names(tmp_path):
    gpu = FakeKgsl(tmp_path, Chip(0x45010203, 8, None))
    assert listed(gpu, SOURCE) == {}
    assert "0x45010203" in obstacles(gpu)[SOURCE]["reason"]
    measured = averages(record_until(gpu, "reads", 10, "--counters", "default,raw.bv_pc.73"))
    assert measured["raw.BV_PC.73"] == pytest.approx(11.5e6, rel=0.01)
    assert measured["GPU busy"] == pytest.approx(50, rel=0.02)


@pytest.mark.parametrize("name", ["raw.NOPE.1", "raw.BV_PC.1", "raw.VBIF.128", "raw.SP.70000"])
def test_a_raw_counter_that_cannot_exist_is_refused(tmp_path, name):
    gpu = FakeKgsl(tmp_path / "root", "650")
    result = gputap("record", "--root", gpu.root, "-o", tmp_path / "t", "--counters", name,
                    "--duration", "10ms", env=gpu.env, status=None)
    assert result.returncode != 0 and name in result.stderr


def test_more_counters_than_one_call_takes_are_read_in_batches(gpu):
    names = [f"raw.{group}.{index}" for group, (_, _, slots, _) in GROUPS.items()
             for index in range(slots)]
    assert len(names) > 100
    measured = averages(record_until(gpu, "reads", 20, "--counters", ",".join(names)))
    assert measured["raw.PC.2"] == pytest.approx(20.5e6, rel=0.01)
    assert measured["raw.BV_SP.4"] == pytest.approx(35.5e6, rel=0.01)


def test_a_taken_slot_is_a_gap_with_a_reason_until_it_is_freed(gpu):
    gpu.take_slots("PC", 8)
    with recording(gpu) as path:
        wait_for(gpu, "reads", 5)
        gpu.take_slots("PC", 0)
        wait_for(gpu, "reserved", 1)
        wait_for(gpu, "reads", 10)
    trace = Trace(path)
    assert any("holds the counter slots" in reason for reason in gaps(trace))
    assert math.isnan(trace.samples("Vertices")[0][1])
    assert_steady(trace)
    assert not any(math.isnan(value) for _, value in trace.samples("Fragments")[1:])


def disturb(gpu, cell, *arguments):
    with recording(gpu, *arguments) as path:
        wait_for(gpu, "reads", 6)
        gpu.cells[cell] += 1
        wait_for(gpu, "reads", 10)
    return Trace(path)


def resets(trace):
    return [event for event in trace.events("device") if event.name == "GPU reset"]


def test_a_reset_is_an_event_and_a_gap_and_never_a_spike(gpu):
    trace = disturb(gpu, "faults")
    assert len(resets(trace)) == 1
    assert_gap_then_values(trace)
    assert_steady(trace)


def test_a_reset_that_makes_reads_fail_is_told_when_they_work_again(gpu):
    with recording(gpu) as path:
        wait_for(gpu, "reads", 5)
        gpu.cells["switch_is_off"] = 1
        wait_until(lambda: b"switch is off" in path.read_bytes())
        gpu.cells["faults"] = 1
        gpu.cells["switch_is_off"] = 0
        wait_until(lambda: b"GPU reset" in path.read_bytes())


def test_a_reset_is_a_gap_where_the_fault_count_is_hidden(gpu):
    (gpu.root / SYSFS / "snapshot/faultcount").unlink()
    trace = disturb(gpu, "faults")
    assert_gap_then_values(trace)
    assert_steady(trace)


def test_counters_that_step_back_give_a_gap(gpu):
    trace = disturb(gpu, "step_back")
    assert "a counter went backwards" in gaps(trace) and not resets(trace)
    assert_gap_then_values(trace)
    assert_steady(trace)


def test_a_total_that_was_read_across_a_carry_is_passed_over(gpu):
    gpu.cells["torn_countable"] = (GROUPS["TSE"][0] << 16 | 9) + 1
    trace = disturb(gpu, "tear", "--counters", "raw.TSE.9")
    assert_steady(trace, "raw.TSE.9", 1e6)
    assert "a counter went backwards" not in gaps(trace)


def test_an_idle_gpu_is_never_woken(tmp_path):
    gpu = FakeKgsl(tmp_path, load=0)
    listed(gpu)
    obstacles(gpu)
    trace = record_until(gpu, "busy_reads", 20)
    assert (gpu.cells["wakes"], gpu.cells["reads"]) == (0, 0)
    assert averages(trace)["GPU busy"] == averages(trace)["Vertices"] == 0


@pytest.mark.parametrize("forgets", [False, True], ids=["totals kept", "totals lost"])
def test_the_gpu_reaches_slumber_during_a_default_recording(gpu, forgets):
    gpu.cells["forgets_in_slumber"] = forgets
    with recording(gpu) as path:
        wait_for(gpu, "reads", 10)
        gpu.set_load(0)
        wait_for(gpu, "slumbers", 1)
        reads = gpu.cells["reads"]
        wait_for(gpu, "busy_reads", 20)
        assert gpu.cells["reads"] == reads
        gpu.set_load(50)
        wait_for(gpu, "reads", 10)
    trace = Trace(path)
    assert trace.values("Vertices")[-2] == pytest.approx(VERTICES, rel=0.5)
    assert not resets(trace)
    assert 0 in trace.values("Vertices") and 0 in trace.values("Memory read bandwidth")


def test_without_sysfs_the_counters_work_and_still_let_the_gpu_sleep(tmp_path):
    gpu = FakeKgsl(tmp_path, sysfs=False, load=0)
    with recording(gpu) as path:
        wait_for(gpu, "reads", 1)
        # The fake sees that it has slept only at the next call.
        wait_for(gpu, "slumbers", 1)
        gpu.set_load(50)
        wait_for(gpu, "reads", 10)
    assert Trace(path).values("GPU active cycle rate")[-1] == pytest.approx(47.5, rel=0.01)
    assert "GPU utilization" not in listed(gpu)


@pytest.fixture
def locked(gpu):
    gpu.write_sysfs(perfcounter=0)
    return gpu


def switch(gpu):
    return (gpu.root / SYSFS / "perfcounter").read_text().strip()


def test_the_switch_is_named_and_left_alone(locked):
    assert f"/{SYSFS}/perfcounter" in obstacles(locked)[SOURCE]["fix"]
    path = record_until(locked, "busy_reads", 10)
    assert switch(locked) == "0"
    assert "Vertices" not in averages(path)
    assert averages(path)["GPU busy"] == pytest.approx(50, rel=0.02)
    assert SOURCE in [event.name for event in Trace(path).events("obstacle")]


def test_unlock_sets_the_switch_and_puts_it_back(locked):
    with recording(locked, "--unlock") as path:
        wait_for(locked, "reads", 10)
        assert switch(locked) == "1"
    assert switch(locked) == "0"
    assert averages(path)["Vertices"] == pytest.approx(VERTICES, rel=0.01)


def test_the_next_start_puts_the_switch_back_after_a_kill(locked, tmp_path):
    process = spawn("record", "--root", locked.root, "-o", tmp_path / "killed", "--unlock",
                    env=locked.env)
    try:
        wait_for(locked, "reads", 1)
    finally:
        os.kill(process.pid, signal.SIGKILL)
        process.communicate()
    assert switch(locked) == "1"
    record_until(locked, "busy_reads", 1)
    assert switch(locked) == "0"


def test_a_switch_that_goes_off_during_a_recording_is_the_gap_s_reason(gpu):
    with recording(gpu) as path:
        wait_for(gpu, "reads", 6)
        gpu.cells["switch_is_off"] = 1
        wait_until(lambda: not gpu.cells["switch_is_off"])
        wait_for(gpu, "reads", 6)
    trace = Trace(path)
    assert any("perfcounter" in reason for reason in gaps(trace))
    assert_steady(trace)


def test_a_node_that_is_closed_to_us_is_named(gpu):
    gpu.cells["node_is_denied"] = 1
    assert "/dev/kgsl-3d0: Permission denied" in obstacles(gpu)[SOURCE]["reason"]
    assert "GPU busy" in listed(gpu)
