"""i915's OA counters, through IGT's real library, on a fake stream."""
import math
import pathlib

import pytest

from support.desktop import listed
from support.fake_device import now_ns
from support.fake_i915 import BUSY_HZ, CHIPS, IDLE_HZ, LIBRARY, PARANOID, FakeI915
from support.harness import (
    BUILD, Daemon, counters, gputap, query, record, recording, summary, wait_until, write_files)
from support.means import STARVED
from support.trace import Trace, eventually

CYCLES = "RenderBasic.GpuCoreClocks"
MESSAGES = "RenderBasic.ShaderMemoryAccesses"  # the fake's 32 bits of these wrap every 72 ms
MESSAGES_PER_S = 50 * BUSY_HZ


@pytest.fixture
def gpu(tmp_path):
    fake = FakeI915(tmp_path / "root")
    fake.work.set(100)
    return fake


def diagnosis(gpu):
    return [row for row in query("doctor", "--root", gpu.root, env=gpu.env)
            if row["source"] == "OA counters"]


def await_values(path, name, count=2):
    since_ns = now_ns()
    return eventually(path, lambda trace: count <= sum(
        time > since_ns and not math.isnan(value) for time, value in trace.samples(name)))


def gaps(trace):
    return {gap.name for gap in trace.events("gap")} - set(STARVED)


def with_library(tmp_path):
    """Returns a GPU, and the path at which gputap will look for the library first."""
    gpu = FakeI915(tmp_path / "root", needs_library=False)
    gpu.env["LD_LIBRARY_PATH"] = str(tmp_path)
    return gpu, tmp_path / LIBRARY


def test_doctor_names_the_library_and_the_permission(tmp_path):
    gpu, library = with_library(tmp_path)
    library.touch()
    gpu.give_perfmon(False)
    no_library, no_permission = diagnosis(gpu)
    assert LIBRARY in no_library["reason"] and "intel-gpu-tools" in no_library["fix"]
    assert "CAP_PERFMON" in no_permission["reason"]
    assert "dev.i915.perf_stream_paranoid=0" in no_permission["fix"]

    result = gputap("record", "--root", gpu.root, "--duration", "20ms", "-o", tmp_path / "trace",
                    env=gpu.env)
    assert "OA" not in result.stderr and not Trace(tmp_path / "trace").events("obstacle")


@pytest.mark.parametrize("added_pointers, is_known", [(0, True), (1, False), (2, True), (3, False)])
def test_only_known_layouts_of_the_library_are_used(tmp_path, added_pointers, is_known):
    gpu, library = with_library(tmp_path)
    library.symlink_to(BUILD / "tests/fakes/igt_layout.so")
    gpu.env["FAKE_ADDED_POINTERS"] = str(added_pointers)
    if is_known:
        assert listed(gpu.root, gpu.env)["Only.Third"]["unit"] == "Pixel/s"
    else:
        assert "unlike those of IGT 1.27" in diagnosis(gpu)[0]["reason"]


def test_a_chip_that_the_library_lacks_is_named_as_such(tmp_path):
    gpu = FakeI915(tmp_path / "root", CHIPS["Skylake"]._replace(pci_id=0x1902))
    assert "no metric sets for this chip" in diagnosis(gpu)[0]["reason"]


def test_the_sysctl_serves_in_place_of_the_capability(gpu, tmp_path):
    gpu.give_perfmon(False)
    assert CYCLES not in listed(gpu.root, gpu.env)
    write_files(gpu.root, {PARANOID: 0})
    with recording(gpu.root, path := tmp_path / "trace", "--counters", CYCLES, env=gpu.env):
        assert await_values(path, CYCLES).values(CYCLES)[-1] == pytest.approx(BUSY_HZ, rel=0.01)


def test_no_stream_opens_unless_its_counters_are_chosen(gpu, tmp_path):
    write_files(gpu.root, {"sys/class/drm/card1/device/power/control": "auto"})
    record(gpu.root, tmp_path / "trace", env=gpu.env)
    assert gpu.cells["streams"] == gpu.cells["sets"] == 0


def test_what_cannot_be_added_up_is_not_offered(tmp_path):
    gpu = FakeI915(tmp_path / "root", CHIPS["Skylake"])
    symbols = {name.partition(".")[2] for name in listed(gpu.root, gpu.env)}
    assert {"EuActive", "GtiReadThroughput", "NonSamplerShader00AccessStalledOnL3"} <= symbols
    assert not symbols & {"GpuTime", "AvgGpuCoreFrequency", "EuAvgIpcRate", "GTRequestQueueFull",
                          "TypedReadsPerCacheLine"}


def test_a_sleeping_gpu_is_listed_without_being_opened(tmp_path):
    gpu = FakeI915(tmp_path / "root", CHIPS["Skylake"]._replace(subslices=1))
    absent = "RenderBasic.Sampler1Busy"
    gpu.sleep(True)
    with recording(gpu.root, path := tmp_path / "trace", "--counters", f"{CYCLES},{absent}",
                   env=gpu.env):
        eventually(path, lambda trace: len(trace.samples(CYCLES)) >= 2)
        assert gpu.cells["node_opens"] == 0
        gpu.sleep(False)
        eventually(path, lambda trace: trace.values(CYCLES)[-1] > 0)
    assert not Trace(path).values(absent)
    assert any("lacks the unit" in gap for gap in gaps(Trace(path)))
    assert absent not in listed(gpu.root, gpu.env)


@pytest.mark.parametrize("chip", ["Tiger Lake", "Meteor Lake", "Ice Lake"])
def test_common_counters_are_of_active_cycles(tmp_path, chip):
    gpu = FakeI915(tmp_path / "root", CHIPS[chip])
    gpu.work.set(20)
    with recording(gpu.root, path := tmp_path / "trace", "--counters", "*", env=gpu.env):
        await_values(path, CYCLES)
    means = {name: row["avg"] for name, row in counters(summary(path)).items()}
    active, stalled = (27, 19) if chip == "Tiger Lake" else (7.5, 7)
    expected = {CYCLES: 0.2 * BUSY_HZ + 0.8 * IDLE_HZ, "RenderBasic.GpuBusy": 50,
                "GPU active cycles": 0.2 * BUSY_HZ, "Arithmetic unit utilization": active,
                "Shader stall rate": stalled, "Shader busy rate": active + stalled}
    assert {name: means[name] for name in expected} == pytest.approx(expected, rel=0.01)
    assert gpu.cells["powered_subslices"] == gpu.chip.subslices


@pytest.mark.parametrize("cell, value, reason", [
    ("reports_to_lose", 5, None),
    ("reports_to_lose", 80, "a counter may have wrapped"),
    ("overflows", 1, "overflowed"),
    ("clears", 1, "counters were reset"),
    ("stops", 1, "reports stopped")])
def test_a_disturbed_stream_gives_right_values_or_a_gap(gpu, tmp_path, cell, value, reason):
    with recording(gpu.root, path := tmp_path / "trace", "--counters", MESSAGES, env=gpu.env):
        await_values(path, MESSAGES)
        gpu.cells[cell] = value
        wait_until(lambda: gpu.cells[cell] == 0)
        await_values(path, MESSAGES)
    values = Trace(path).values(MESSAGES)
    assert values == pytest.approx([MESSAGES_PER_S] * len(values), rel=0.002)
    assert any(reason in gap for gap in gaps(Trace(path))) if reason else not gaps(Trace(path))


def test_another_profiler_is_waited_for(gpu, tmp_path):
    gpu.cells["stream_is_open"] = 1
    with recording(gpu.root, path := tmp_path / "trace", "--counters", CYCLES, env=gpu.env):
        eventually(path, lambda trace: any("another program" in gap for gap in gaps(trace)))
        gpu.cells["stream_is_open"] = 0
        await_values(path, CYCLES)


def test_one_set_is_on_at_a_time(gpu, tmp_path):
    def record_also(names, *arguments, status=0):
        return daemon.run("record", "--force", "-o", tmp_path / "other", "--duration", "400ms",
                          "--counters", names, *arguments, status=status).stderr

    with Daemon(tmp_path, "--root", gpu.root, env=gpu.env) as daemon:
        path = pathlib.Path(daemon.query("start", "--counters", MESSAGES, "--period", "1s")[0]
                            ["path"])
        await_values(path, MESSAGES, 1)
        error = record_also("ComputeBasic.*", status=1)
        assert "other recordings use RenderBasic, and these are in ComputeBasic" in error
        record_also("*.EuActive", "--period", "20ms")
        assert Trace(tmp_path / "other").values("RenderBasic.EuActive")
        daemon.run("stop")
        trace = Trace(path)
        assert gpu.cells["streams"] == 1 and not gaps(trace)
        assert counters(summary(path))[MESSAGES]["avg"] == pytest.approx(MESSAGES_PER_S, rel=0.002)

        record_also("ComputeBasic.*")
        other = Trace(tmp_path / "other")
        assert other.values("ComputeBasic.EuActive")[-1] == pytest.approx(27, rel=0.002)
        wait_until(lambda: not gpu.cells["stream_is_open"])

    block, = (block for packet in other.packets
              for block in packet.gpu_counter_event.counter_descriptor.blocks)
    assert block.name == "ComputeBasic" and "none of another set" in block.description
    assert len(block.counter_ids) == len(other.specs) and not block.HasField("block_capacity")


def test_two_sets_in_one_recording_are_refused(gpu, tmp_path):
    error = gputap("record", "--root", gpu.root, "-o", tmp_path / "trace", "--counters",
                   "memory_read_bandwidth,ComputeBasic.*", env=gpu.env, status=2).stderr
    assert "both RenderBasic and ComputeBasic" in error
