"""The property of support/means.py, for desktop GPUs and boards."""
import pytest

from support import means
from support.fake_device import Workload
from support.fake_v3d import DEVICE as V3D_DEVICE, FakeV3d


class V3d(means.Adapter):
    closable = (f"{V3D_DEVICE}/gpu_stats",)

    def __init__(self, root):
        self.root, self.env = root, FakeV3d(root).env
        self.work = Workload(root)
        self.set_load = self.work.set

    def done(self):
        seconds = self.work.seconds()
        return {"GPU busy": 60 * seconds, "Binning queue busy": 10 * seconds}


@pytest.mark.parametrize("seed", means.SEEDS)
@pytest.mark.parametrize("adapter", [V3d])
def test_means_are_what_the_gpu_did(tmp_path, adapter, seed):
    assert None not in means.check(adapter(tmp_path / "root"), seed).values()
