"""The default counters show each kind of work, on the fakes that play them."""
import pytest

from support import scenes
from support.fake_adreno import FakeKgsl
from support.fake_gpu import recording, wait_for
from support.fake_mali import FakeKbase
from support.trace import Trace

ADRENO = {
    "Shader busy rate": "shaders", "Shader stall rate": "stalled", "Wave occupancy": "occupancy",
    "Arithmetic unit utilization": "alu", "ALU capacity used": "capacity",
    "Texture unit utilization": "texture", "Load/store unit utilization": "load_store",
    "Texture stall rate": "texture_stall", "Vertex fetch stall rate": "vertex_stall",
    "Memory stall rate": "memory_stall", "Vertex shading share": "vertex_share"}
MALI = {
    "Tiler utilization": "tiler", "Arithmetic unit utilization": "alu",
    "Texture unit utilization": "texture", "Varying unit utilization": "varying",
    "Load/store unit utilization": "load_store", "Memory read stall rate": "bus_stall",
    "Visible primitive rate": "visible", "Sample cull rate": "tiny"}


def check(gpu, cell, table, figures):
    with recording(gpu, "--period", "5ms") as path:
        for scene in table:
            gpu.set_scene(scene)
            wait_for(gpu, cell, 8)
    trace = Trace(path)
    for name, figure in figures.items():
        values = iter(trace.values(name))
        for scene, changes in table.items():
            expected = pytest.approx((table["balanced"] | changes)[figure], abs=1)
            assert any(value == expected for value in values), (name, scene)
            values = iter([expected.expected, *values])


@pytest.mark.parametrize("chip", ["740", "830"])
def test_adreno(tmp_path, chip):
    check(FakeKgsl(tmp_path, chip), "reads", scenes.ADRENO, ADRENO)


@pytest.mark.parametrize("layout, fragment_queue, vertex_queue", [
    ("G72", "Fragment", "Non-fragment"), ("G76", "Fragment", "Non-fragment"),
    ("G78", "Fragment", "Non-fragment"), ("G715", "Fragment", "Vertex"),
    ("G725", "Main phase", "Binning phase")])
def test_mali(tmp_path, layout, fragment_queue, vertex_queue):
    queues = {f"{fragment_queue} queue utilization": "fragment_queue",
              f"{vertex_queue} queue utilization": "vertex_queue"}
    check(FakeKbase(tmp_path, layout), "mali_dumps", scenes.MALI, MALI | queues)
