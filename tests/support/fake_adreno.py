"""Sets up a fake Adreno: a tree for --root, and the environment that preloads its driver.

    gpu = FakeKgsl(tmp_path / "root")
    record(gpu.root, trace, env=gpu.env)
    gpu.set_load(HEAVY)      # at any time, also while it is being recorded

`gpu.cells` steers and watches the driver:

    faults               raise it to reset the GPU
    taken_group, _slots  slots that another program holds
    wakes                how often a call woke the GPU

KGSL also counts reads, busy_reads, window_reads, windows, window_busy_us, reserved and slumbers,
and obeys step_back, tear (of torn_countable), forgets_in_slumber, switch_is_off, node_is_denied,
listing_is_denied and starts_with_a_job (a tiny one, which makes a recording reserve its slots).
msm also counts records, skipped, refusals and time_queries, and obeys lacks_perfmon,
stream_is_taken and kernel_is_old.
"""
import collections
import pathlib
import struct

from support.fake_device import Cells, now_ns
from support.harness import environment, write_files
from support.scenes import SCENES, adreno_millions

LIGHT, HEAVY = 10, 80
MAX_HZ, CLOCK_HZ = 800_000_000, 600_000_000
SYSFS = "sys/class/kgsl/kgsl-3d0"

# What Qualcomm's policy closes to adb's shell. It leaves gpubusy, gpu_model and perfcounter open.
CLOSED_ON_RETAIL = (*(f"{SYSFS}/{name}" for name in ("gpu_[ac]*", "gpuclk", "pw*", "[imrst]*")),
                    "sys/class/kgsl/kgsl/*")

Chip = collections.namedtuple("Chip", "id generation processors")
CHIPS = {
    "630": Chip(0x06030001, 6, 2),
    "650": Chip(0x06050002, 6, 3),
    "702": Chip(0x07000200, 6, None),
    "710": Chip(0x07010000, 7, None),
    "720": Chip(0x43020000, 7, None),
    "730": Chip(0x07030001, 7, 4),
    "740": Chip(0x43050A01, 7, 6),
    "830": Chip(0x44050001, 8, 6),
}

# Name: KGSL's number, then the slots on a6xx, a7xx and a8xx.
GROUPS = {
    "CP": (0x00, 14, 14, 14), "RBBM": (0x01, 4, 4, 4), "PC": (0x02, 8, 8, 8),
    "VFD": (0x03, 8, 8, 8), "HLSQ": (0x04, 6, 6, 6), "VPC": (0x05, 6, 6, 6),
    "TSE": (0x06, 4, 4, 4), "RAS": (0x07, 4, 4, 4), "UCHE": (0x08, 12, 12, 24),
    "TP": (0x09, 12, 12, 12), "SP": (0x0A, 24, 24, 24), "RB": (0x0B, 8, 8, 8),
    "VBIF": (0x0D, 4, 4, 8), "VSC": (0x17, 2, 2, 2), "CCU": (0x18, 5, 5, 5),
    "LRZ": (0x19, 4, 4, 4), "CMP": (0x1A, 4, 4, 4), "UFC": (0x2B, 0, 4, 4),
    "BV_CP": (0x2C, 0, 7, 7), "BV_PC": (0x2D, 0, 8, 8), "BV_VFD": (0x2E, 0, 8, 8),
    "BV_VPC": (0x2F, 0, 6, 6), "BV_TP": (0x30, 0, 6, 8), "BV_SP": (0x31, 0, 12, 12),
}

# The hardware's name: group, number on a6xx, a7xx and a8xx, millions in each second of work, and
# what the binning pipe's twin counts besides.
Countable = collections.namedtuple("Countable", "group numbers millions binning", defaults=[0])
COUNTABLES = {
    "CP_BUSY_CYCLES": Countable("CP", (2, 2, 3), 590),
    "RBBM_STATUS_MASKED": Countable("RBBM", (6, 6, 3), 570),
    "PC_STALL_CYCLES_VFD": Countable("PC", (2, 2, 62), 41, 17),
    "PC_VERTEX_HITS": Countable("PC", (20, 19, 68), 53, 19),
    "PC_VS_INVOCATIONS": Countable("PC", (26, 25, 73), 37, 23),
    "HLSQ_QUADS": Countable("HLSQ", (8, None, None), 210),
    "SP_PIXELS": Countable("SP", (None, 101, 101), 930),
    "TSE_INPUT_PRIM": Countable("TSE", (6, 6, 7), 29),
    "TSE_TRIVAL_REJ_PRIM": Countable("TSE", (8, 8, 9), 7),
    "TSE_CLIPPED_PRIM": Countable("TSE", (9, 9, 10), 2),
    "TSE_OUTPUT_VISIBLE_PRIM": Countable("TSE", (14, 14, 15), 13),
    "UCHE_STALL_CYCLES_ARBITER": Countable("UCHE", (1, 1, 2), 310),
    "UCHE_VBIF_READ_BEATS_TP": Countable("UCHE", (4, 4, 26), 61),
    "UCHE_VBIF_READ_BEATS_VFD": Countable("UCHE", (5, 5, 27), 11),
    "UCHE_VBIF_READ_BEATS_SP": Countable("UCHE", (8, 8, 25), 5),
    "UCHE_READ_REQUESTS_TP": Countable("UCHE", (9, 9, 12), 170),
    "CMPDECMP_VBIF_READ_DATA": Countable("CMP", (7, 7, 8), 43),
    "TP_BUSY_CYCLES": Countable("TP", (0, 0, 1), 980),
    "TP_L1_CACHELINE_REQUESTS": Countable("TP", (6, 6, 7), 800, 140),
    "TP_L1_CACHELINE_MISSES": Countable("TP", (7, 7, 8), 90, 67),
    "TP_OUTPUT_PIXELS": Countable("TP", (10, 10, 11), 2300, 180),
    "SP_BUSY_CYCLES": Countable("SP", (0, 0, 1), 1100),
    "SP_ALU_WORKING_CYCLES": Countable("SP", (1, 1, 2), 1300),
    "SP_EFU_WORKING_CYCLES": Countable("SP", (2, 2, 151), 130),
    "SP_STALL_CYCLES_TP": Countable("SP", (4, 4, 4), 250, 71),
    "SP_NON_EXECUTION_CYCLES": Countable("SP", (7, 7, 7), 380),
    "SP_VS_STAGE_FULL_ALU_INSTRUCTIONS": Countable("SP", (35, 35, 35), 4100, 2900),
    "SP_FS_STAGE_FULL_ALU_INSTRUCTIONS": Countable("SP", (40, 40, 40), 7000),
    "SP_FS_STAGE_HALF_ALU_INSTRUCTIONS": Countable("SP", (41, 41, 41), 23000),
    "SP_ANY_EU_WORKING_FS_STAGE": Countable("SP", (74, 74, 74), 700),
    "SP_ANY_EU_WORKING_VS_STAGE": Countable("SP", (76, 76, 76), 150, 59),
    "SP_ANY_EU_WORKING_CS_STAGE": Countable("SP", (78, 78, 78), 110),
    "SP_RTU_RAY_BOX_INTERSECTIONS": Countable("SP", (None, 148, 148), 410),
    "SP_RTU_RAY_TRIANGLE_INTERSECTIONS": Countable("SP", (None, 149, 149), 87),
    "CP_NUM_PREEMPTIONS": Countable("CP", (3, 3, 4), 0.24),
    "CP_PREEMPTION_REACTION_DELAY": Countable("CP", (4, 4, 5), 9),
    "UCHE_READ_REQUESTS_SP": Countable("UCHE", (13, 13, 11), 28),
    "UCHE_WRITE_REQUESTS_SP": Countable("UCHE", (15, 15, 21), 21),
    "UCHE_EVICTS": Countable("UCHE", (18, 18, 40), 3),
    "TP_OUTPUT_PIXELS_POINT": Countable("TP", (25, 25, 26), 330, 12),
    "TP_OUTPUT_PIXELS_BILINEAR": Countable("TP", (26, 26, 27), 1700, 95),
    "TP_OUTPUT_PIXELS_ANISO": Countable("TP", (28, 28, 29), 160, 14),
    "TP_OUTPUT_PIXELS_ZERO_LOD": Countable("TP", (29, 29, 30), 1400),
    "SP_WAVE_CONTEXTS": Countable("SP", (8, 8, 8), 9700),
    "SP_WAVE_CONTEXT_CYCLES": Countable("SP", (9, 9, 9), 1050),
    "SP_LM_LOAD_INSTRUCTIONS": Countable("SP", (27, 27, 27), 15),
    "SP_LM_STORE_INSTRUCTIONS": Countable("SP", (28, 28, 28), 8),
    "SP_LM_ATOMICS": Countable("SP", (29, 29, 29), 1),
    "SP_GM_LOAD_INSTRUCTIONS": Countable("SP", (30, 30, 30), 39),
    "SP_GM_STORE_INSTRUCTIONS": Countable("SP", (31, 31, 31), 18),
    "SP_GM_ATOMICS": Countable("SP", (32, 32, 32), 4),
    "SP_VS_STAGE_TEX_INSTRUCTIONS": Countable("SP", (33, 33, 33), 16, 6),
    "SP_VS_STAGE_EFU_INSTRUCTIONS": Countable("SP", (34, 34, 34), 120, 44),
    "SP_FS_STAGE_EFU_INSTRUCTIONS": Countable("SP", (39, 39, 39), 650),
    "SP_ICL1_REQUESTS": Countable("SP", (51, 51, 51), 480, 75),
    "SP_ICL1_MISSES": Countable("SP", (52, 52, 52), 22, 9),
    "SP_LOAD_CONTROL_WORKING_CYCLES": Countable("SP", (63, 63, 63), 190),
    "SP_RAY_QUERY_INSTRUCTIONS": Countable("SP", (None, 122, 122), 26),
    "SP_RTU_BUSY_CYCLES": Countable("SP", (None, 125, 125), 270),
    "SP_RTU_BVH_FETCH_LATENCY_CYCLES": Countable("SP", (None, 139, 139), 3100),
    "SP_RTU_BVH_FETCH_LATENCY_SAMPLES": Countable("SP", (None, 140, 140), 35),
    "SP_SCH_STALL_CYCLES_RTU": Countable("SP", (None, 150, 150), 64),
    "LRZ_PRIM_KILLED_BY_LRZ": Countable("LRZ", (12, 13, 13), 6),
    "LRZ_TILE_KILLED": Countable("LRZ", (16, 17, 17), 10),
    "LRZ_TOTAL_PIXEL": Countable("LRZ", (17, 18, 18), 1500),
    "LRZ_VISIBLE_PIXEL_AFTER_LRZ": Countable("LRZ", (18, 19, 19), 960),
    "AXI0_READ_BEATS": Countable("VBIF", (34, 34, 34), 83),
    "AXI1_READ_BEATS": Countable("VBIF", (35, 35, 35), 79),
    "AXI2_READ_BEATS": Countable("VBIF", (None, None, 112), 73),
    "AXI3_READ_BEATS": Countable("VBIF", (None, None, 113), 97),
    "AXI0_WRITE_BEATS": Countable("VBIF", (46, 46, 46), 31),
    "AXI1_WRITE_BEATS": Countable("VBIF", (47, 47, 47), 47),
    "AXI2_WRITE_BEATS": Countable("VBIF", (None, None, 124), 27),
    "AXI3_WRITE_BEATS": Countable("VBIF", (None, None, 125), 33),
    "A630_READ_BEATS": Countable("VBIF", (63, None, None), 101),
    "A630_WRITE_BEATS": Countable("VBIF", (84, None, None), 57),
}


class FakeAdreno:
    def __init__(self, root, chip, load, fakes, absent_groups):
        self.root = pathlib.Path(root)
        self.chip = CHIPS.get(chip, chip)
        self.env = environment(fakes, FAKE_ROOT=self.root, GPUTAP_STATE_DIR=self.root / "state")
        self.cells = Cells(self.root)
        self.cells["chip_id"] = self.chip.id
        self.cells["max_hz"] = MAX_HZ
        self._loads, self._scene, self._speed = [], 0, 1
        self.set_load(load)

        column = self.chip.generation - 6
        lines = [f"group {number} {slots[column]} {name}"
                 for name, (number, *slots) in GROUPS.items()
                 if slots[column] and not name.startswith(absent_groups)]
        lines.append(f"rate 0 {(0, 0, 1)[column]} {CLOCK_HZ} 0")
        scenes = [adreno_millions(scene, self.chip) for scene in SCENES]
        for name, (group, numbers, millions, binning) in COUNTABLES.items():
            rates = " ".join(f"{scene.get(name, millions / 10):f}e6" for scene in scenes)
            if numbers[column] is not None:
                lines.append(f"rate {GROUPS[group][0]} {numbers[column]} 0 {millions}e6 {rates}")
            if numbers[column] is not None and binning:
                lines.append(f"rate {GROUPS['BV_' + group][0]} {numbers[column]} 0 {binning}e6")
        self.write({"adreno.txt": "\n".join(lines)})

    def set_load(self, percent):
        """The share of the time that the GPU works from now on."""
        self.load = percent
        self._change_load(percent)

    def set_scene(self, name):
        """The kind of work from now on: one of scenes.SCENES, or None for that of COUNTABLES."""
        self._scene = [None, *SCENES].index(name)
        self._change_load(self.load)

    def set_clock(self, hz):
        """All counters follow the clock. The busy time does not."""
        self._speed = hz / CLOCK_HZ
        self._change_load(self.load)

    def _change_load(self, percent):
        with open(self.root / "loads", "ab", 0) as file:
            self._loads.append((now_ns(), percent))
            file.write(struct.pack("3qd", *self._loads[-1], self._scene, self._speed))
        self.cells["load_changes"] = len(self._loads)

    def worked_seconds(self, until_ns=None):
        until_ns = until_ns or now_ns()
        ends = [min(time_ns, until_ns) for time_ns, _ in self._loads[1:]] + [until_ns]
        return sum(max(end_ns - start_ns, 0) * max(percent, 0) / 1e11
                   for (start_ns, percent), end_ns in zip(self._loads, ends))

    def write(self, files):
        write_files(self.root, files)

    def take_slots(self, group, count):
        self.cells["taken_group"] = GROUPS[group][0]
        self.cells["taken_slots"] = count


class FakeKgsl(FakeAdreno):
    """An Adreno on Qualcomm's driver. `chip` is a key of CHIPS, or a Chip."""

    def __init__(self, root, chip="740", load=50, sysfs=True, absent_groups=(), fakes=()):
        super().__init__(root, chip, load, ["kgsl", *fakes], absent_groups)
        self.write({"dev/kgsl-3d0": ""})
        if not sysfs:
            return
        self.write_sysfs(
            perfcounter=1, pwrscale=1, gpuclk=CLOCK_HZ, max_gpuclk=MAX_HZ, thermal_pwrlevel=0,
            gpu_available_frequencies=f"{MAX_HZ} {CLOCK_HZ} 300000000 ", temp=47300, throttling=1,
            gpubusy="", gpu_clock_stats="", reset_count="",
            **{"snapshot/faultcount": ""})
        self.write({f"sys/class/kgsl/kgsl/{name}": value for name, value in
                    {"page_alloc": 300 << 20, "coherent": 1 << 20, "secure": 2 << 20}.items()})
        (self.root / "sys/class/kgsl/kgsl/proc").mkdir()

    def set_clock(self, hz):
        super().set_clock(hz)
        self.write_sysfs(gpuclk=int(hz))

    def reserved(self):
        """The group and countable of each slot that was reserved."""
        return (self.root / "reserved.txt").read_text().split()

    def write_sysfs(self, **files):
        self.write({f"{SYSFS}/{name}": value for name, value in files.items()})

    def add_process(self, pid, name, size):
        self.write({f"proc/{pid}/cmdline": name.encode() + b"\0",
                    f"sys/class/kgsl/kgsl/proc/{pid}/kernel": size})


class FakeMsm(FakeAdreno):
    """An Adreno on the upstream driver, which offers no VBIF group, and on a6xx no RBBM."""

    DEVICE = "sys/class/drm/card0/device"

    def __init__(self, root, chip="740", load=50, fakes=()):
        absent = ("VBIF", "RBBM") if CHIPS.get(chip, chip).generation == 6 else ("VBIF",)
        super().__init__(root, chip, load, ["msm", *fakes], absent)
        self.write({"dev/dri/renderD128": "", f"{self.DEVICE}/uevent": "DRIVER=msm",
                    f"{self.DEVICE}/drm/renderD128/dev": "226:128",
                    f"{self.DEVICE}/power/control": "auto",
                    f"{self.DEVICE}/power/autosuspend_delay_ms": 66})
        self.suspend(False)

    def suspend(self, is_suspended=True):
        status = {f"{self.DEVICE}/power/runtime_status": "suspended" if is_suspended else "active"}
        self.write(status)
        self.cells["is_suspended"] = is_suspended
        self._change_load(-1 if is_suspended else self.load)
