"""Prints docs/counters.md: what `gputap list` offers on a fully equipped fake of each family."""
import collections
import contextlib
import itertools
import pathlib
import struct
import subprocess
import tempfile

from support import desktop, nvidia
from support.desktop import DEVICE, HWMON, inside
from support.fake_adreno import FakeKgsl, FakeMsm
from support.fake_device import Cells
from support.fake_mali import GPU_IDS, FakeKbase, FakePanfrost
from support.fake_v3d import FakeV3d
from support.harness import BUILD, query, write_files

INTRODUCTION = """\
# Counter reference

`make counter-reference` writes this page from the probes' tables. It lists the most that a family
can offer; `gputap list` shows what your GPU, driver and permissions give. The pages in
[gpus/](gpus) say how to choose raw counters.

Families in **bold** record the counter by default. Ask for others by name or glob, as in
`--counters 'default,L2*'`. A counter's key is its stable name for programs, and no two counters of
a GPU share one. A process's counter has the same key as the device's.
"""

SYSTEM = """
## The system

These are recorded by default beside any GPU's, and `gputap list` leaves them out. `thermalservice`
is [Android's](android.md), and also gives the GPU's temperature where no thermal zone is open.
`scheduler` follows the apps that draw frames and the command of `record`. Each further cluster of
CPUs repeats the clock and its limit, as in `CPU frequency (cluster of CPU 4)`.

| Counter | Key | Unit | Source | Meaning |
|---|---|---|---|---|
"""

INTEL_ENGINES = ("rcs", "bcs", "vcs", "vecs", "ccs")
Tree = collections.namedtuple("Tree", "root env")


def with_board_files(gpu, device):
    """What the kernel adds on a system on a chip: devfreq, a thermal zone and runtime PM."""
    write_files(gpu.root, {
        **inside(f"{device}/devfreq/gpu", {"cur_freq": 1, "max_freq": 1, "trans_stat": ""}),
        **inside("sys/class/thermal/thermal_zone0", {"type": "gpu", "temp": 40000}),
        f"{device}/power/runtime_status": "active", "proc/1/comm": "init"})
    return gpu


def msm(chip):
    return lambda root: with_board_files(FakeMsm(root, chip), DEVICE.replace("card1", "card0"))


def kbase(layout):
    def make(root):
        mali = FakeKbase(root, layout)
        mali.write({"total_gpu_mem": 0, "kprcs/1/total_gpu_mem": 0})
        return with_board_files(mali, mali.device)
    return make


def upstream_mali(driver):
    def make(root):
        mali = FakePanfrost(root, driver=driver, unstable_ioctls="N")
        return with_board_files(mali, mali.device)
    return make


def v3d(version):
    """Its driver has neither devfreq nor a thermal zone."""
    def make(root):
        board = FakeV3d(root, version)
        write_files(root, {"proc/1/comm": "init"})
        return board
    return make


def tegra(root):
    write_files(root, {"sys/devices/gpu.0/load": 0})
    return with_board_files(Tree(root, None), "sys/devices/gpu.0")


def sensors(*channels):
    """hwmon files, from (type and number, label, suffixes)."""
    files = {}
    for channel, label, suffixes in channels:
        files[f"{channel}_label"] = label
        files.update({f"{channel}_{suffix}": 1 for suffix in suffixes.split()})
    return inside(HWMON, files)


def card(root):
    desktop.add_render_node(root)
    write_files(root, {f"{DEVICE}/power/runtime_status": "active", "proc/1/comm": "init"})


def amd(revision, size, gfx, is_apu=False):
    def make(root):
        desktop.card(
            root, "amdgpu", gpu_busy_percent=1, mem_busy_percent=1, vcn_busy_percent=1,
            mem_info_vram_used=1, mem_info_vis_vram_used=1, mem_info_gtt_used=1,
            gpu_metrics=struct.pack("<HBB", size, *revision).ljust(size, b"\1"),
            **inside("ip_discovery/die/0/GC/0", dict(zip(("major", "minor"), gfx))))
        write_files(root, sensors(("power1", "PPT", "average cap"),
                                  *[("in1", "vddnb", "input")] * is_apu))
        card(root)
        return Tree(root, desktop.faked(root))
    return make


def intel(driver, add_gt, pmu, events):
    def make(root):
        card(add_gt(desktop.card(root, driver, "8086:56a5")))
        Cells(root)["vram_used"] = 1
        write_files(root, {
            f"{desktop.CARD}/error": "No error state collected",
            **{f"{DEVICE}/tile0/gt0/engines/{engine}/timeout": 0 for engine in INTEL_ENGINES},
            **inside(f"sys/bus/event_source/devices/{pmu}", {
                "type": 20, "cpumask": 0, **inside("events", events)}),
            **sensors(("temp1", "pkg", "input"), ("temp2", "vram", "input"), ("in0", "", "input"),
                      ("energy1", "card", "input"), ("energy2", "pkg", "input"),
                      ("power1", "card", "max"), ("fan1", "", "input"))})
        return Tree(root, desktop.faked(root, FAKE_DRIVER=driver))
    return make


def nvml(**readings):
    def make(root):
        root.mkdir()
        return nvidia.Machine(root, **readings)
    return make


# Heading, a note, and the families in order. One that has several fakes offers what any does.
VENDORS = [
    ("Adreno", "The upstream msm driver has no bus counters, so no total bandwidth or bus "
     "utilization.", {
        "a6xx": [lambda root: FakeKgsl(root, "650"), msm("650")],
        "a7xx": [lambda root: FakeKgsl(root, "740"), msm("740")],
        "a8xx": [lambda root: FakeKgsl(root, "830"), msm("830")]}),
    ("Mali", f"Ranges follow the order {', '.join(GPU_IDS)}. "
     "[The Mali page](gpus/mali.md#products) has the products that count like each.",
     {layout: [kbase(layout)] for layout in GPU_IDS}),
    ("Mali on the upstream drivers", "Panfrost also has the hardware counters above.", {
        "Panfrost": [upstream_mali("panfrost")], "Panthor": [upstream_mali("panthor")]}),
    ("V3D", "", {"4.2": [v3d("4.2")], "7.1": [v3d("7.1")]}),
    ("Tegra", "", {"nvgpu": [tegra]}),
    ("AMD", "What a chip has depends on its firmware's table and its graphics version.", {
        "Radeon": [amd((1, 3), 120, (10, 3)), amd((1, 3), 120, (9, 0))],
        "APU": [amd((2, 4), 168, (10, 3), True), amd((3, 0), 264, (11, 5), True)],
        "Instinct": [amd((1, 5), 360, (9, 4)), amd((1, 7), 2208, (9, 4))]}),
    ("Intel", "Further GTs repeat the clock and throttling counters, as in `GT1 frequency`. "
     "On xe, each class of engines has a `(PMU)` twin. On i915, the installed IGT adds "
     "[OA counters](gpus/intel.md#oa-counters), which differ by chip.", {
        "i915": [intel("i915", desktop.i915_gt, "i915_0000_03_00.0", {
            f"{engine}0-busy": "config=0x0" for engine in INTEL_ENGINES})],
        "xe": [intel("xe", desktop.xe_gt, "xe_0000_03_00.0", {
            "engine-active-ticks": "event=0x02", "engine-total-ticks": "event=0x03"})]}),
    ("NVIDIA", "GPM is NVML's performance monitoring, which Hopper and later GPUs have. "
     "Each MIG instance repeats the memory and activity counters, as in `MIG 2 SM activity`.",
     {"without GPM": [nvml()], "GPM": [nvml(gpm=1)]}),
]


def variant(make, files, without=()):
    def make_variant(root):
        gpu = make(root)
        for path in without:
            (gpu.root / path).unlink()
        write_files(gpu.root, files)
        return gpu
    return make_variant


# These have no counter of their own, but take some from other files than the fakes above.
VARIANTS = [
    variant(FakeKgsl, {}, without=["sys/class/kgsl/kgsl-3d0/gpu_clock_stats"]),
    variant(kbase("G710"), inside("sys/class/misc/mali0/device", {
        "cur_freq": 1, "clock_info": "Power status : on"})),
    variant(msm("650"), {"sys/class/drm/card0/device/devfreq/gpu/load": "1@1Hz"}),
    variant(amd((1, 3), 120, (10, 3)), {
        f"{DEVICE}/gpu_metrics": desktop.metrics_table((1, 3), 120, {16: 1, 18: 1, 20: 1}),
        f"{DEVICE}/pp_dpm_sclk": "0: 1Mhz *", f"{DEVICE}/pp_dpm_mclk": "0: 1Mhz *",
        **sensors(("freq1", "sclk", "input"), ("temp2", "junction", "input"))}),
    variant(amd((1, 3), 120, (10, 3)), sensors(("freq2", "mclk", "input"))),
]


@contextlib.contextmanager
def equipped(make):
    with tempfile.TemporaryDirectory() as folder:
        gpu = make(pathlib.Path(folder, "root"))
        write_files(gpu.root, {"sys/class/devcoredump/disabled": 0})
        yield gpu


def list_counters(make):
    with equipped(make) as gpu:
        return query("list", "--root", gpu.root, env=gpu.env)


def name_families(chosen, families):
    """Three or more in a row become a range."""
    if len(chosen) == len(families):
        return "all"
    runs = [list(run) for is_in, run in itertools.groupby(families, chosen.__contains__) if is_in]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def table_row(name, rows, families):
    """`rows` has the counter's row of `gputap list` for each family that offers it."""
    default = {family for family, row in rows.items() if row["default"]}
    where = [mark + name_families(chosen, families) + mark
             for chosen, mark in ((default, "**"), (rows.keys() - default, "")) if chosen]

    meanings = collections.defaultdict(set)
    for family, row in rows.items():
        meanings[row["description"]].add(family)
    meaning = "<br>".join(f"{name_families(chosen, families)}: " * (len(meanings) > 1) + text
                          for text, chosen in meanings.items())
    first = next(iter(rows.values()))
    return f"| {name} | `{first['key']}` | {first['unit']} | {'; '.join(where)} | {meaning} |"


def section(heading, note, families):
    scopes = collections.defaultdict(lambda: collections.defaultdict(dict))
    for family, fakes in families.items():
        for row in itertools.chain.from_iterable(map(list_counters, fakes)):
            scopes[row["name"]][row["scope"]].setdefault(family, row)
    rows = []
    for name in sorted(scopes, key=str.lower):
        device, process = scopes[name]["device"], scopes[name]["process"]
        suffix = " (also by process)" if device and process else " (by process)" * bool(process)
        rows.append(table_row(name + suffix, device or process, families))
    return "\n".join([f"\n## {heading}\n", *[note + "\n"] * bool(note),
                      "| Counter | Key | Unit | Families | Meaning |", "|---|---|---|---|---|",
                      *rows, ""])


def system_rows():
    with tempfile.TemporaryDirectory() as root:
        pathlib.Path(root, "proc").symlink_to("/proc")
        write_files(root, inside("sys/devices/system/cpu/cpufreq/policy0", {
            "related_cpus": 0, "cpuinfo_max_freq": 1, "scaling_cur_freq": 1,
            "scaling_max_freq": 1}))
        return subprocess.check_output([BUILD / "tests/formulas/list_system", root], text=True)


def page():
    return INTRODUCTION + "".join(section(*vendor) for vendor in VENDORS) + SYSTEM + system_rows()


if __name__ == "__main__":
    print(page(), end="")
