"""A fake Mali, on Arm's driver or on Panfrost, whose counters advance at known rates.

    mali = FakeKbase(tmp_path / "root")
    record(mali.root, trace, env=mali.env)
    mali.set_load(10)  # at any time, also during a recording
"""
import os
import pathlib
import struct

from support.fake_device import Cells
from support.harness import environment, write_files
from support.scenes import mali_millions

BLOCKS = ("FRONTEND", "TILER", "MEMORY", "SHADER")
CLOCK_HZ = 800_000_000

# The GPU_ID register of one product for each of Arm's counter layouts. G1's is the wide form.
GPU_IDS = {
    "G71": 0x6000_0000, "G72": 0x6221_0030, "G51": 0x7090_1010, "G31": 0x7093_0000,
    "G52": 0x7402_1000, "G76": 0x7211_0000, "G77": 0x9000_0010, "G78": 0x9202_1010,
    "G710": 0xA862_0004, "G715": 0xB8A2_0010, "G720": 0xC870_0000, "G725": 0xD830_0015,
    "G1": 0x0E08_0000_F000_0000,
}

# The driver's interface version: 11 is the Job Manager's, and 1 the Command Stream Frontend's.
JM_VINSTR, JM_KINSTR, CSF_VINSTR, CSF_KINSTR = (11, 31), (11, 42), (1, 14), (1, 24)

# Millions a second, in each instance of a block. These are the cycle counts and totals that others
# are a share of, and the few that are small on a real GPU.
MILLIONS = {
    "FRONTEND": {4: 800, 6: 760, 9: 0.25, 10: 700, 16: 300, 18: 280, 24: 100, 32: 600, 34: 0.2,
                 48: 650, 50: 0.15, 64: 320},
    "TILER": {4: 200},
    "MEMORY": {26: 90, 27: 70, 32: 220},
    "SHADER": {4: 500, 9: 60, 11: 400, 18: 50, 22: 150, 26: 600, 27: 200, 28: 90, 34: 3, 35: 58,
               39: 55, 42: 45, 53: 700, 97: 70, 102: 80},
}
ACTIVE_CYCLES = {("FRONTEND", 4), ("FRONTEND", 6), ("SHADER", 26), ("SHADER", 53)}


def rate(block, index):
    """Counts a second at full load. No two counters of a block have the same."""
    spread = 10.125 + (37 * index + 11 * BLOCKS.index(block)) % 128 / 4
    return 1e6 * MILLIONS[block].get(index, spread)


class FakeMali:
    """By default it has three cores with holes between them, two L2 slices and a 128-bit bus."""

    ACTIVITY_POWER = 0.5

    def __init__(self, root, driver, product, core_mask=0x301, l2_slices=2, bus_bits=128, **more):
        self.root = pathlib.Path(root)
        self.cells = Cells(root)
        self.env = environment(
            [driver], FAKE_ROOT=root, FAKE_MALI_GPU_ID=GPU_IDS.get(product, product),
            FAKE_MALI_CORE_MASK=core_mask, FAKE_MALI_L2_SLICES=l2_slices,
            FAKE_MALI_L2_FEATURES=(bus_bits.bit_length() - 1) << 24 | 0x130206, **more)
        write_files(root, {"mali_rates": bytes(2 * 4 * 128 * 8)})
        self.load, self._speed, self._scene = 100, 1, None
        self._shape = product, bin(core_mask).count("1"), l2_slices
        self.cells["mali_clock_hz"] = CLOCK_HZ
        self.set_rates(rate)

    def set_rates(self, rate_of):
        rates = struct.pack("512d", *(rate_of(b, i) for b in BLOCKS for i in range(128)))
        table = 1 - self.cells["mali_rate_table"]
        with open(self.root / "mali_rates", "r+b", 0) as file:
            os.pwrite(file.fileno(), rates, table * len(rates))
        self.cells["mali_rate_table"] = table

    def set_load(self, percent):
        """Work follows the load. Active cycles fall more slowly, so utilizations fall too."""
        self.load, share = percent, percent / 100
        if self._scene:
            millions = mali_millions(self._scene, *self._shape)
            self.set_rates(lambda *counter: self._speed * share * (
                1e6 * millions[counter] if counter in millions else rate(*counter) / 100))
        else:
            self.set_rates(lambda *counter: self._speed * rate(*counter) * (
                share ** self.ACTIVITY_POWER if counter in ACTIVE_CYCLES else share))

    def set_scene(self, name):
        """The kind of work from now on: one of scenes.SCENES, or None for that of `rate`."""
        self._scene = name
        self.set_load(self.load)

    def set_clock(self, hz):
        """All counters follow the clock."""
        self._speed = hz / CLOCK_HZ
        self.set_load(self.load)
        self.cells["mali_clock_hz"] = int(hz)

    def add_device(self, link, name):
        """Makes `link` point to a platform device's folder, and returns that."""
        folder = f"/sys/devices/platform/{name}"
        (self.root / folder[1:]).mkdir(parents=True)
        (self.root / link).parent.mkdir(parents=True)
        (self.root / link).symlink_to(f"../../../devices/platform/{name}")
        return folder


class FakeKbase(FakeMali):
    """`product` is a key of GPU_IDS, or a GPU_ID. `pixel` adds a Pixel's clock and load files."""

    def __init__(self, root, product="G715", version=None, pixel=True, **hardware):
        has_csf = product in ("G710", "G715", "G720", "G725", "G1")
        major, minor = version or (CSF_KINSTR if has_csf else JM_KINSTR)
        super().__init__(root, "kbase", product, FAKE_KBASE_MAJOR=major, FAKE_KBASE_MINOR=minor,
                         **hardware)
        self.device = self.add_device("sys/class/misc/mali0/device", "1f000000.mali")
        self._pixel = pixel
        write_files(root, {"/dev/mali0": ""})
        if pixel:
            self.write({"cur_freq": 848000})
        self.set_load(100)

    def write(self, files):
        """Writes files in the device's folder."""
        write_files(self.root / self.device[1:], files)

    def set_load(self, percent):
        super().set_load(percent)
        if self._pixel:
            self.write({"utilization": percent})


class FakePanfrost(FakeMali):
    SWITCH = "/sys/module/panfrost/parameters/unstable_ioctls"

    def __init__(self, root, product="G52", driver="panfrost", unstable_ioctls="Y", profiling=1,
                 **hardware):
        super().__init__(root, "panfrost", product, **hardware)
        self.device = self.add_device("sys/class/drm/card0/device", "fde60000.gpu")
        write_files(root, {
            "/dev/dri/renderD128": "",
            f"{self.device}/uevent": f"DRIVER={driver}",
            f"{self.device}/drm/renderD128/dev": "226:128",
            f"{self.device}/profiling": profiling,
            self.SWITCH: unstable_ioctls,
        })
