"""Recordings that share a GPU do not disturb each other."""
import math
import pathlib

import pytest

from support.board import now_ns
from support.fake_adreno import GROUPS, FakeKgsl, FakeMsm
from support.fake_mali import JM_KINSTR, JM_VINSTR, FakeKbase, FakePanfrost, rate
from support.fake_v3d import FakeV3d
from support.harness import Daemon, counters, summary
from support.means import STARVED
from support.trace import Trace, eventually

ADRENO = ("Vertices", 30e6, ["Texture L1 miss rate", "Vertices,Shader*", "*"])
MALI = ("GPU active cycles", rate("FRONTEND", 6), ["raw.SHADER.9", "Memory*", "*"])

# How to make it, a counter and its true rate, and what others choose.
GPUS = {
    "kgsl": (FakeKgsl, *ADRENO),
    "msm": (FakeMsm, *ADRENO),
    "vinstr": (lambda root: FakeKbase(root, "G78", JM_VINSTR, pixel=False), *MALI),
    "kinstr": (lambda root: FakeKbase(root, "G78", JM_KINSTR, pixel=False), *MALI),
    "panfrost": (lambda root: FakePanfrost(root, "G78"), *MALI),
    "v3d": (FakeV3d, "raw.V3D.8", 9e6, ["raw.V3D.1", "raw.V3D.20", "*"]),
}


def serve(gpu):
    return Daemon(gpu.root.parent, "--root", gpu.root, env=gpu.env)


def await_samples(path, name):
    since_ns = now_ns()
    eventually(path, lambda trace: sum(time > since_ns for time, _ in trace.samples(name)) >= 2)


def start(daemon, name, *arguments):
    started = daemon.query("start", "--counters", name, *arguments)[0]
    await_samples(pathlib.Path(started["path"]), name.split(",")[0])
    return pathlib.Path(started["path"])


def visit(daemon, *arguments, status=0):
    path = daemon.traces.parent / "visitor.pftrace"
    result = daemon.run("record", "--force", "-o", path, "--duration", "350ms", *arguments,
                        status=status)
    return result.stderr if status else path


def assert_undisturbed(daemon, path, name, true_rate):
    daemon.run("stop")
    trace = Trace(path)
    gaps = {gap.name for gap in trace.events("gap")}
    assert gaps <= set(STARVED)
    assert gaps or not any(math.isnan(value) for _, value in trace.samples(name)[1:])
    assert counters(summary(path))[name]["avg"] == pytest.approx(true_rate, rel=0.01)


def raw(group, first, count):
    return ",".join(f"raw.{group}.{number}" for number in range(first, first + count))


def sampler_threads(daemon):
    return {task.name for task in pathlib.Path(f"/proc/{daemon.process.pid}/task").iterdir()
            if (task / "comm").read_text() == "gputap-sampler\n"}


@pytest.mark.parametrize("kind", GPUS)
def test_clients_that_come_and_go_leave_no_gap(tmp_path, kind):
    make, name, true_rate, choices = GPUS[kind]
    with serve(make(tmp_path / "root")) as daemon:
        path = start(daemon, name, "--period", "20ms")
        for choice, period in zip(choices, ["3ms", "20ms", "50ms"]):
            visitor = Trace(visit(daemon, "--counters", choice, "--period", period))
            assert any(visitor.values(other) for _, other in visitor.specs)
        assert_undisturbed(daemon, path, name, true_rate)


def test_a_client_that_needs_nothing_new_keeps_the_threads_and_is_read_at_once(board, daemon):
    name = "GPU frequency limit"
    path = pathlib.Path(daemon.query("start", "--counters", name, "--period", "1h")[0]["path"])
    eventually(path, lambda trace: trace.samples(name))
    threads = sampler_threads(daemon)
    visitor = Trace(visit(daemon, "--counters", name, "--period", "1h"))
    assert set(visitor.values(name)) == {800e6}
    assert threads and sampler_threads(daemon) == threads
    daemon.run("stop")
    assert summary(path)["recording"]["ticks"] == 2


@pytest.mark.parametrize("make", [FakeKgsl, FakeMsm])
def test_a_client_that_overfills_a_block_is_refused_alone(tmp_path, make):
    slots = GROUPS["TSE"][2]
    with serve(make(tmp_path / "root")) as daemon:
        path = start(daemon, "Vertices")
        error = visit(daemon, "--counters", raw("TSE", 20, slots + 1), status=2)
        assert f"the TSE block of GPU 0 counts {slots} things at once" in error
        await_samples(path, "Vertices")
        assert_undisturbed(daemon, path, *ADRENO[:2])


def test_a_block_is_shared_by_all_recordings(tmp_path):
    with serve(FakeKgsl(tmp_path / "root")) as daemon:
        path = start(daemon, "Vertices," + raw("TSE", 20, 3))
        visit(daemon, "--counters", raw("TSE", 21, 3))
        error = visit(daemon, "--counters", raw("TSE", 22, 3), status=1)
        assert "other recordings use 3, and these counters need 2 more" in error
        assert_undisturbed(daemon, path, *ADRENO[:2])
        visit(daemon, "--counters", raw("TSE", 22, 3))


def test_a_stream_is_not_restarted_for_a_newcomer(tmp_path):
    with serve(FakeMsm(tmp_path / "root")) as daemon:
        path = start(daemon, "Vertices", "--period", "20ms")
        assert "without a gap" in visit(daemon, "--counters", "raw.RAS.1", status=1)
        quicker = Trace(visit(daemon, "--counters", "Vertices", "--period", "2ms"))
        assert any("longer period" in obstacle.annotations["reason"]
                   for obstacle in quicker.events("obstacle"))
        slower = Trace(visit(daemon, "--counters", "Vertices", "--period", "1h"))
        assert slower.values("Vertices") == pytest.approx([ADRENO[1]], rel=0.01)
        assert_undisturbed(daemon, path, *ADRENO[:2])
        visit(daemon, "--counters", "raw.RAS.1")
