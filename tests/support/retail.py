"""The GPUs of retail phones as adb's shell finds them: every file is there, and policy closes most.

    gpu = RETAIL["pixel-9"](tmp_path / "root")
    record(gpu.root, trace, env=gpu.env)
    gpu.set_load(60)                # percent of the time
    gpu.set_clock(gpu.clock_hz / 2)  # as throttling does; the counters follow
    gpu.set_temperature(71)

`gpu.closed` has the globs that are refused, and `gpu.env` preloads the driver and the refusals. The
policies are AOSP's, Qualcomm's, Google's and MediaTek's published ones, not those of a real phone.
"""
from support import fake_adreno, fake_mali
from support.fake_device import refusing
from support.harness import write_files

THERMAL = "sys/class/thermal"
GED = "sys/kernel/ged/hal"
MEMORY_BYTES = 303 << 20


class _Retail:
    zone_type = None

    def _close(self, *globs):
        write_files(self.root, {f"{THERMAL}/thermal_zone0/type": self.zone_type})
        self.set_temperature(47.3)
        self.set_clock(self.clock_hz)
        self.closed = globs
        self.env = refusing(self.root, *globs, env=self.env)

    def set_temperature(self, celsius):
        write_files(self.root, {f"{THERMAL}/thermal_zone0/temp": round(celsius * 1000)})


class Snapdragon(_Retail, fake_adreno.FakeKgsl):
    """Its counters are off until the shell sets `perfcounter`, as `--unlock` does."""
    zone_type, clock_hz = "gpuss-0", fake_adreno.CLOCK_HZ

    def __init__(self, root, load=50, chip="740", is_unlocked=False):
        super().__init__(root, chip, load)
        self.write_sysfs(perfcounter=int(is_unlocked), gpu_model=f"Adreno{chip}v2", idle_timer=80)
        self._close(*fake_adreno.CLOSED_ON_RETAIL)


class _Mali(_Retail, fake_mali.FakeKbase):
    """At a load of 100 the GPU is active in all its cycles, or on G715 in 95 % of them."""
    clock_hz, ACTIVITY_POWER = fake_mali.CLOCK_HZ, 1

    def __init__(self, root, product, cores):
        super().__init__(root, product, pixel=False, core_mask=2**cores - 1)
        self.write({"total_gpu_mem": MEMORY_BYTES,
                    "gpuinfo": f"Mali-{product} {cores} cores r0p0 0x0"})


class _Pixel(_Mali):
    zone_type = "G3D"

    def __init__(self, root, product, load, *closed):
        super().__init__(root, product, cores=7)
        self.write({"kprcs/1/total_gpu_mem": 4096})
        self.set_load(load)
        self._close(f"{THERMAL}/*", *(f"{self.device}/{name}" for name in closed))

    def set_load(self, percent):
        super().set_load(percent)
        self.write({"utilization": percent})

    def set_clock(self, hz):
        super().set_clock(hz)
        khz = int(hz) // 1000
        self.write({"cur_freq": khz, "clock_info":
                    f" Power status            : on\n Effective Range | 151000    | {khz}"})


class Pixel7(_Pixel):
    def __init__(self, root, load=50):
        super().__init__(root, "G710", load, "utilization", "clock_info", "kprcs", "cur_freq",
                         "gpuinfo")


class Pixel9(_Pixel):
    def __init__(self, root, load=50):
        super().__init__(root, "G715", load, "utilization", "clock_info", "kprcs", "gpuinfo")


class MediaTek(_Mali):
    zone_type = "gpu1"

    def __init__(self, root, load=50):
        super().__init__(root, "G720", cores=12)
        write_files(root, {"proc/mtk_mali/gpu_memory": "mali0    77568"})
        self.set_load(load)
        self._close(f"{THERMAL}/*", GED, "proc/mtk_mali")

    def set_load(self, percent):
        super().set_load(percent)
        write_files(self.root, {f"{GED}/gpu_utilization": f"{percent} 0 {100 - percent}"})

    def set_clock(self, hz):
        super().set_clock(hz)
        write_files(self.root, {f"{GED}/current_freqency": f"12 {int(hz) // 1000}"})


RETAIL = {"snapdragon": Snapdragon, "pixel-7": Pixel7, "pixel-9": Pixel9, "mediatek": MediaTek}
