"""The property of support/means.py, for i915's OA stream."""
import itertools

import pytest

from support import means
from support.fake_i915 import BUSY_HZ, FakeI915
from support.harness import wait_until


class Oa(means.Adapter):
    """The stream holds the GPU awake, and loses a few reports at each change of load."""

    FULL_LOAD = {"GPU active cycles": BUSY_HZ, "RenderBasic.ShaderMemoryAccesses": 50 * BUSY_HZ}

    def __init__(self, root):
        self.gpu = FakeI915(root)
        self.root, self.env = root, self.gpu.env
        self.faults = itertools.cycle(["clears", "overflows"])

    def set_load(self, percent):
        self.gpu.cells["reports_to_lose"] = 3
        self.gpu.work.set(percent)

    def done(self):
        return {name: value * self.gpu.work.seconds() for name, value in self.FULL_LOAD.items()}


class DisturbedOa(Oa):
    """Sleep is forced on this one, to spare the second for which gputap waits before it lets go."""

    autosuspend_ms = 250

    def reset(self):
        """It lasts until the recorder has met it."""
        self.gpu.cells[fault := next(self.faults)] = 1
        wait_until(lambda: not self.gpu.cells[fault])

    def sleep(self, is_asleep):
        self.gpu.sleep(is_asleep)


@pytest.mark.parametrize("seed", means.SEEDS)
@pytest.mark.parametrize("adapter", [Oa, DisturbedOa])
def test_means_are_what_the_gpu_did(tmp_path, adapter, seed):
    means.check(adapter(tmp_path / "root"), seed)
