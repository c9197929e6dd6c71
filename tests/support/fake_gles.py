"""Wires the fake GL driver of tests/fakes/gles.c to a fake GPU's hardware counters.

A wiring gives, for each counter, what it counts for one of each quantity of work. `faults` scales
the counters that it names.
"""
import re

from support.fake_adreno import CLOCK_HZ, COUNTABLES, GROUPS, FakeKgsl
from support.fake_device import refusing
from support.fake_mali import BLOCKS, FakeKbase
from support.harness import BUILD, write_files

QUANTITIES = ("vertices visible culled vertex_bytes fragments pixels samples texture_bytes "
              "written_bytes operations vertex_seconds fragment_seconds arithmetic_seconds "
              "texture_seconds").split()


def seconds(cycles):
    return {"vertex_seconds": cycles, "fragment_seconds": cycles}


def with_gl(env, root, renderer, wiring=(), faults=None, **settings):
    """`wiring` has a name, a block, an index and the quantities for each counter."""
    assert not {*(faults or ())} - {name for name, *_ in wiring}
    write_files(root, {"wiring.txt": "".join(
        f"{block} {index} {QUANTITIES.index(quantity)} {factor * (faults or {}).get(name, 1)}\n"
        for name, block, index, quantities in wiring
        for quantity, factor in quantities.items()).encode()})
    return {**env, "FAKE_ROOT": str(root), "FAKE_GLES_RENDERER_1": renderer,
            "LD_PRELOAD": f"{env.get('LD_PRELOAD', '')} {BUILD}/tests/fakes/gles.so".strip(),
            **{f"FAKE_GLES_{name.upper()}": str(value) for name, value in settings.items()}}


def drawing_adreno(root, chip="740", faults=None, **settings):
    """It fetches and shades vertices to bin them, and again to draw: from a7xx, in two pipes."""
    gpu = FakeKgsl(root, chip, load=0)
    is_new = gpu.chip.generation >= 7
    passes = 1 if is_new else 2
    cycles = CLOCK_HZ * gpu.chip.processors * (2 if is_new else 1)
    reads = {"texture_bytes": 1 / 64, "vertex_bytes": 2 / 64}
    counts = {
        "CP_BUSY_CYCLES": seconds(CLOCK_HZ), "RBBM_STATUS_MASKED": seconds(CLOCK_HZ),
        "PC_VS_INVOCATIONS": {"vertices": passes},
        "BV_PC_VS_INVOCATIONS": {"vertices": 1},
        "TSE_INPUT_PRIM": {"visible": passes, "culled": passes - 1},
        "HLSQ_QUADS": {"fragments": 1 / 4}, "SP_PIXELS": {"fragments": 1},
        "TP_OUTPUT_PIXELS": {"samples": 1}, "TP_BUSY_CYCLES": {"texture_seconds": cycles},
        "UCHE_VBIF_READ_BEATS_TP": {"texture_bytes": 1 / 32},
        "UCHE_VBIF_READ_BEATS_VFD": {"vertex_bytes": 2 / 32},
        "AXI0_READ_BEATS": reads, "AXI1_READ_BEATS": reads,
        "AXI0_WRITE_BEATS": {"written_bytes": 1 / 64},
        "AXI1_WRITE_BEATS": {"written_bytes": 1 / 64},
        "SP_BUSY_CYCLES": seconds(0.95 * cycles),
        "SP_ALU_WORKING_CYCLES": {"arithmetic_seconds": 2 * cycles},
        "SP_FS_STAGE_FULL_ALU_INSTRUCTIONS": {"operations": 1 / 4},
        "SP_ANY_EU_WORKING_VS_STAGE": {"vertex_seconds": cycles},
        "SP_ANY_EU_WORKING_FS_STAGE": {"fragment_seconds": cycles},
    }
    wiring = []
    for name, quantities in counts.items():
        pipe = "BV_" * name.startswith("BV_")
        group, numbers, *_ = COUNTABLES[name.removeprefix(pipe)]
        if (number := numbers[gpu.chip.generation - 6]) is not None:
            wiring.append((name, GROUPS[pipe + group][0], number, quantities))

    # Only the clock counts by itself.
    model = gpu.root / "adreno.txt"
    model.write_text(re.sub(r"(?m)^rate \d+ \d+ 0 .*\n", "", model.read_text()))
    gpu.env = with_gl(gpu.env, root, f"Adreno (TM) {chip}", wiring, faults,
                      **{"busy_percent": 100, **settings})
    return gpu


def drawing_mali(root, faults=None, **settings):
    """A G710 with three cores and two L2 slices, whose load file is closed as on a retail Pixel."""
    gpu = FakeKbase(root, "G710")
    gpu.set_rates(lambda block, index: 0)
    hz, cores, slices = gpu.cells["mali_clock_hz"], 3, 2
    wiring = [(name, BLOCKS.index(block), index, quantities) for name, block, index, quantities in (
        ("GPUActiveCy", "FRONTEND", 4, seconds(hz)),
        ("FragQueuedCy", "FRONTEND", 32, {"fragment_seconds": hz}),
        ("FragQueueTask", "FRONTEND", 34, {"pixels": 1 / 32 ** 2}),
        ("GeomVisiblePrim", "TILER", 11, {"visible": 1}),
        ("GeomFaceXYPlaneCullPrim", "TILER", 12, {"culled": 1}),
        ("GeomPosShadTask", "TILER", 21, {"vertices": 1 / 4}),
        ("ExtBusRdBt", "MEMORY", 32, {"texture_bytes": 1 / 16 / slices,
                                      "vertex_bytes": 1 / 16 / slices}),
        ("ExtBusWrBt", "MEMORY", 47, {"written_bytes": 1 / 16 / slices}),
        ("FragWarp", "SHADER", 9, {"fragments": 1 / 16 / cores}),
        ("CoreActiveCy", "SHADER", 26, seconds(0.96 * hz)),
        ("AnyActiveCy", "SHADER", 53, seconds(0.98 * hz)),
        ("EngFMAInstr", "SHADER", 27, {"arithmetic_seconds": hz}),
        ("TexFiltIssueCy", "SHADER", 39, {"texture_seconds": hz}),
        ("SCBusTexExtRdBt", "SHADER", 59, {"texture_bytes": 1 / 16 / cores}))]
    gpu.env = refusing(root, f"{gpu.device}/utilization", "sys/class/misc/mali0/device/utilization",
                       env=with_gl(gpu.env, root, "Mali-G710", wiring, faults, **settings))
    return gpu
