"""What bound a GPU, and the work in a frame."""
import dataclasses

import pytest

from support import scenes
from support.fake_adreno import FakeKgsl
from support.fake_gpu import recording, wait_for
from support.fake_mali import FakeKbase
from support.harness import gputap, summary
from support.trace_builder import Phase, TraceBuilder, game_run

KINDS = [scene for scene in scenes.SCENES if scene != "balanced"]
TEXTURING = {"% Texture Pipes Busy": 95, "% Texture Fetch Stall": 40, "% Time ALUs Working": 30}
SLACK = {"% Texture Pipes Busy": 30, "% Time ALUs Working": 30}
QUEUES = {"Fragment queue utilization": 98, "Non-fragment queue utilization": 20}


def limits(path):
    return [row["limit"] for row in summary(path)["findings"] if row["kind"] == "bottleneck"]


def add(builder, name, *values, unit="%", seconds=10):
    """Each value lasts for `seconds`, at ten samples a second."""
    samples = [(i / 10, values[max(i - 1, 0) // (10 * seconds)])
               for i in range(10 * seconds * len(values) + 1)]
    builder.counter(name, samples, unit)


@pytest.mark.parametrize("make, cell, unseen", [
    (lambda root: FakeKgsl(root, "740"), "reads", ["varying"]),
    (lambda root: FakeKbase(root, "G78"), "mali_dumps", [])], ids=["adreno", "mali"])
def test_each_scene_of_a_fake_gets_its_limit(tmp_path, make, cell, unseen):
    gpu = make(tmp_path)
    gpu.set_load(100)
    gpu.set_scene(KINDS[0])
    with recording(gpu, "--period", "20ms") as path:
        for scene in KINDS:
            gpu.set_scene(scene)
            wait_for(gpu, cell, 50)
    assert limits(path) == ["unclear" if scene in unseen else scene for scene in KINDS]


STEADY = {
    "matrix product": ({"SM activity": 97, "SM occupancy": 14, "Tensor activity": 88,
                        "DRAM activity": 25}, ["tensor"]),
    "copy": ({"SM activity": 98, "Tensor activity": 0, "DRAM activity": 78}, ["bandwidth"]),
    "small kernels": ({"SM activity": 9, "Tensor activity": 1, "DRAM activity": 2}, ["unclear"]),
    "Qualcomm's names": (TEXTURING, ["texture"]),
    "Mesa's fraction": (SLACK | {"% Shaders Stalled": 40, "% Stalled On System Memory": 0.5},
                        ["bandwidth"]),
    "Arm's names": (QUEUES | {"Varying unit utilization": 90}, ["varying"]),
    "compute on the vertex queue": ({"Fragment queue utilization": 5, "Tiler utilization": 2,
                                     "Non-fragment queue utilization": 99}, ["unclear"]),
    "one stall": (SLACK | {"% Vertex Fetch Stall": 70, "% Time Shading Vertices": 5}, ["unclear"]),
    "a stall beside a full unit": (QUEUES | {"Arithmetic unit utilization": 90,
                                             "Output external read stall rate": 40},
                                   ["arithmetic"]),
    "only a stall": ({"% Texture Fetch Stall": 70}, []),
    "no counters": ({}, []),
    "time to spare": (TEXTURING | {"GPU % Utilization": 70}, []),
}


@pytest.mark.parametrize("name", STEADY)
def test_steady_readings(tmp_path, name):
    readings, expected = STEADY[name]
    builder = TraceBuilder()
    for counter, value in ({"GPU % Utilization": 99} | readings).items():
        add(builder, counter, value)
    assert limits(builder.write(tmp_path / "run.pftrace")) == expected


def test_a_change_of_scene_gives_two_findings_and_a_pause_none(tmp_path):
    builder = TraceBuilder()
    add(builder, "GPU busy", 99, 0, 99)
    add(builder, "Tensor activity", 90, 0, 0)
    add(builder, "DRAM activity", 20, 0, 75)
    first, second = summary(builder.write(tmp_path / "run.pftrace"))["findings"]
    assert (first["limit"], second["limit"]) == ("tensor", "bandwidth")
    assert second["time_ns"] == pytest.approx(20e9, abs=0.2e9)
    assert "bound by its tensor cores: Tensor activity 90 %, DRAM activity 20 %." in first["text"]
    assert {"name": "DRAM activity", "unit": "%", "before": None, "after": 75} in second["evidence"]


@pytest.fixture
def heavier_scene(tmp_path):
    """60 fps on a nearly full GPU, then 40 fps with twice the fragments in a frame."""
    paced = Phase(seconds=10, megacycles=13.4)
    builder = game_run(paced, dataclasses.replace(paced, megacycles=21.25), noise=0)
    for name, value in TEXTURING.items():
        add(builder, name, value, value)
    add(builder, "Vertices Shaded / Second", 60e6, 40e6, unit="")
    add(builder, "Fragments Shaded / Second", 60 * 4e6, 40 * 8e6, unit="")
    add(builder, "Output external read bytes", 6 * 20e6, 4 * 20e6, unit="B")  # for each sample
    add(builder, "Fragments per pixel", 2, 2, unit="")
    return builder.write(tmp_path / "run.pftrace")


def test_only_frames_that_fall_short_have_a_bottleneck(heavier_scene):
    found = {row["kind"]: row for row in summary(heavier_scene)["findings"]}
    assert limits(heavier_scene) == ["texture"]
    assert found["bottleneck"]["time_ns"] == pytest.approx(10e9, abs=0.4e9)
    grown = found["more_work"]["text"].split("these grew: ")[1].split(". ")[0]
    assert grown.startswith("fragments from 4") and "," not in grown


def test_work_a_frame(heavier_scene):
    assert summary(heavier_scene, "--to", "9s")["frames"][0]["per_frame"] == pytest.approx({
        "cycles": 13.4e6, "vertices": 1e6, "primitives": None, "fragments": 4e6, "overdraw": 2,
        "read_bytes": 20e6, "written_bytes": None, "energy_mj": None, "target_fps": 60,
        "budget_cycles": 850e6 / 60}, rel=0.02)
    text = gputap("summary", "--from", "11s", heavier_scene).stdout
    assert "(60 fps allows 14.2 M), vertices 1 M, fragments 8 M" in " ".join(text.split())
