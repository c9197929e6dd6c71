"""The property of support/means.py, for desktop GPUs and boards.

A level that the driver averages by itself, such as Tegra's load, is no rate, and is not here.
"""
import pytest

from support import means, nvidia
from support.desktop import (
    DEVICE, HWMON, card, client, faked, i915_gt, inside, metrics_table, xe_gt)
from support.fake_device import Cells, Workload, rising
from support.fake_v3d import DEVICE as V3D_DEVICE, FakeV3d
from support.harness import write_files

PMUS = "sys/bus/event_source/devices"


class Worked(means.Adapter):
    """A fake that follows a Workload. `full_load` has each counter's value at a load of 100 %."""

    def __init__(self, root):
        root.mkdir(parents=True, exist_ok=True)
        self.root, self.cells, self.work = root, Cells(root), Workload(root)
        self.set_load = self.work.set

    def done(self):
        seconds = self.work.seconds()
        return {name: value * seconds for name, value in self.full_load.items()}


class Sleeps:
    device = DEVICE
    autosuspend_ms = 250  # real drivers wait a second or more

    def sleep(self, is_asleep):
        write_files(self.root, {
            f"{self.device}/power/runtime_status": "suspended" if is_asleep else "active"})


class V3d(Worked):
    closable = (f"{V3D_DEVICE}/gpu_stats",)
    full_load = {"GPU busy": 60, "Binning queue busy": 10, "Render jobs": 600e3, "GPU cycles": 1e9}

    def __init__(self, root):
        super().__init__(root)
        self.env = FakeV3d(root).env


class Instinct(Worked):
    """The 32 bits of energy in gpu_metrics wrap early on, and a reset takes them back."""

    WATTS = 300
    closable = (f"{DEVICE}/gpu_metrics",)
    full_load = {"Average GPU power": WATTS}

    def __init__(self, root):
        super().__init__(root)
        self.env = faked(card(root, "amdgpu", gpu_metrics=metrics_table((1, 4), 288, {})))
        self.cells["watts"], self.cells["energy_lost"] = self.WATTS, 10 * 65536

    def reset(self):
        self.cells["energy_lost"] += 5000 * 65536


class Clients(Sleeps, Worked):
    """Two clients share the GPU, and tell their time in nanoseconds."""

    driver = "amdgpu"
    closable = ("proc/40/fdinfo/5", "proc/41")
    full_load = {"GPU busy": 100, "Render engine busy": 100}

    def __init__(self, root):
        super().__init__(root)
        self.env = faked(card(root, self.driver), "totals")
        for pid, share in (40, 0.7), (41, 0.3):
            client(root, pid, self.lines(share), self.driver)
        self.sleep(False)

    def lines(self, share):
        return {"engine-gfx": f"{rising(share)} ns"}


class XeClients(Clients):
    """These tell their time in cycles, and reading them wakes the GPU."""

    driver = "xe"

    def lines(self, share):
        return {"cycles-rcs": rising(0.0192 * share), "total-cycles-rcs": rising(per_ns=0.0192)}


class I915(Sleeps, Worked):
    """An integrated GPU: perf events for busy time and power."""

    full_load = {"GPU busy": 100, "Video engine busy": 30, "GPU power": 3}

    def __init__(self, root):
        super().__init__(root)
        self.env = faked(i915_gt(card(root, "i915", "8086:46a6", "0000:00:02.0")))
        self.cells["render_percent"], self.cells["video_percent"] = 100, 60
        write_files(root, inside(PMUS, {
            "power/type": 21, "power/events/energy-gpu": "event=0x04", "i915/type": 20,
            **inside("i915/events", {"rcs0-busy": "config=0x0", "vcs0-busy": "config=0x2000",
                                     "vcs1-busy": "config=0x2010"})}))
        self.sleep(False)


class Xe(Sleeps, Worked):
    """A card: perf events that hold it awake, and an energy counter that a reset takes back."""

    WATTS = 150
    start_uj = 10**12
    ENERGY = f"{HWMON}/energy1_input"
    closable = (ENERGY,)
    full_load = {"GPU busy": 100, "GPU power": WATTS}

    def __init__(self, root):
        super().__init__(root)
        self.env = faked(xe_gt(card(root, "xe", "8086:e20b")), "totals", "desktop_gpu",
                         FAKE_DRIVER="xe")
        self.cells["render_percent"] = 100
        write_files(root, {
            self.ENERGY: rising(self.WATTS / 1e3, start=self.start_uj),
            **inside(f"{PMUS}/xe_0000_03_00.0", {
                "type": 20, "events/engine-active-ticks": "event=0x02",
                "events/engine-total-ticks": "event=0x03"})})
        self.sleep(False)

    def reset(self):
        self.start_uj -= 10**10
        write_files(self.root, {self.ENERGY: rising(self.WATTS / 1e3, start=self.start_uj)})


class Nvidia(Sleeps, Worked):
    device = f"sys/bus/pci/drivers/nvidia/{nvidia.FIRST}"
    full_load = {"SM activity": 100}

    def __init__(self, root):
        super().__init__(root)
        self.env = nvidia.Machine(root.parent, gpm=1, gpm_follows_work=1).env
        write_files(root, {f"{self.device}/power/control": "auto"})
        self.sleep(False)

    def reset(self):
        self.cells["fault"] = nvidia.GPU_IS_LOST


@pytest.mark.parametrize("seed", means.SEEDS)
@pytest.mark.parametrize("adapter", [V3d, Instinct, Clients, XeClients, I915, Xe, Nvidia])
def test_means_are_what_the_gpu_did(tmp_path, adapter, seed):
    means.check(adapter(tmp_path / "root"), seed)
