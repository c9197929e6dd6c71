"""Kinds of work for the fake Adreno and Mali: `gpu.set_scene("texture")`, also in mid-run.

Each scene is "balanced" with the few changes that the vendor's guide describes for its kind, and is
turned into the rates of hardware counters here. The figures are made up, and are percentages unless
their names say otherwise.
"""

ADRENO = {
    "balanced": dict(
        shaders=90, stalled=8, alu=45, capacity=30, texture=40, load_store=10, occupancy=65,
        texture_stall=1, vertex_stall=2, memory_stall=1, l1_misses=15, vertex_share=10, rejected=1,
        read_gb=2, write_gb=1, vertex_millions=20, primitive_millions=25, fragment_millions=900),
    "arithmetic": dict(shaders=98, stalled=2, alu=92, capacity=80, texture=15),
    "texture": dict(stalled=30, alu=30, capacity=18, texture=95, texture_stall=45, l1_misses=55),
    "varying": dict(alu=30, capacity=18),  # Qualcomm has no metric that shows it
    "load_store": dict(stalled=25, alu=20, capacity=10, texture=5, load_store=90),
    "geometry": dict(shaders=55, alu=25, capacity=12, texture=10, vertex_stall=60, vertex_share=65,
                     rejected=30, vertex_millions=240, primitive_millions=200,
                     fragment_millions=200),
    "bandwidth": dict(stalled=40, alu=20, capacity=10, memory_stall=50, read_gb=22, write_gb=9),
    "occupancy": dict(stalled=45, alu=25, capacity=15, texture=20, occupancy=15),
    "dependencies": dict(shaders=30, stalled=2, texture=12),
}

MALI = {
    "balanced": dict(
        fragment_queue=98, vertex_queue=25, tiler=15, cores=97, running=95, buffer=95, alu=55,
        texture=40, varying=30, load_store=15, bus_stall=2, high_registers=5, visible=50, tiny=2,
        read_gb=2, write_gb=1, vertex_millions=20, primitive_millions=25, fragment_millions=900),
    "arithmetic": dict(alu=93, texture=20),
    "texture": dict(alu=35, texture=94),
    "varying": dict(alu=35, varying=92),
    "load_store": dict(alu=30, texture=10, load_store=91),
    "geometry": dict(fragment_queue=45, vertex_queue=97, tiler=85, running=60, buffer=40, alu=35,
                     texture=10, varying=15, load_store=40, visible=20, tiny=35,
                     vertex_millions=240, primitive_millions=200, fragment_millions=200),
    "bandwidth": dict(alu=25, texture=30, varying=15, bus_stall=35, read_gb=12, write_gb=6),
    "occupancy": dict(alu=35, texture=20, varying=15, high_registers=85),
    "dependencies": dict(fragment_queue=60, vertex_queue=38, cores=80),
}

SCENES = tuple(ADRENO)
ADRENO_ACTIVE_MILLIONS, MALI_ACTIVE_MILLIONS = 594, 792
PIXEL_MILLIONS = 400


def _figures(table, scene):
    figures = table["balanced"] | table[scene]
    return {name: value if name.endswith(("_gb", "_millions")) else value / 100
            for name, value in figures.items()}


def adreno_millions(scene, chip):
    """Counts in each second of work, by the names of fake_adreno.COUNTABLES."""
    f, busy, is_new = _figures(ADRENO, scene), ADRENO_ACTIVE_MILLIONS, chip.generation >= 7
    cycles = busy * (chip.processors or 2) * (2 if is_new else 1)
    shaders = f["shaders"] * cycles
    quad_operations = f["capacity"] * shaders * (32 if is_new else 64)
    channels = 4 if chip.generation == 8 else 2
    reads, writes = f["read_gb"] * 1000 / 32, f["write_gb"] * 1000 / 32
    return {
        "CP_BUSY_CYCLES": busy, "RBBM_STATUS_MASKED": busy, "SP_BUSY_CYCLES": shaders,
        "SP_NON_EXECUTION_CYCLES": f["stalled"] * cycles,
        "SP_ALU_WORKING_CYCLES": 2 * f["alu"] * shaders,
        "SP_VS_STAGE_FULL_ALU_INSTRUCTIONS": quad_operations * f["vertex_share"],
        "SP_FS_STAGE_FULL_ALU_INSTRUCTIONS": quad_operations * (1 - f["vertex_share"]),
        "SP_FS_STAGE_HALF_ALU_INSTRUCTIONS": 0,
        "SP_ANY_EU_WORKING_VS_STAGE": shaders * f["vertex_share"],
        "SP_ANY_EU_WORKING_FS_STAGE": shaders * (1 - f["vertex_share"]),
        "SP_ANY_EU_WORKING_CS_STAGE": 0,
        "SP_LOAD_CONTROL_WORKING_CYCLES": f["load_store"] * shaders,
        "SP_WAVE_CONTEXT_CYCLES": shaders, "SP_WAVE_CONTEXTS": 16 * f["occupancy"] * shaders,
        "SP_STALL_CYCLES_TP": f["texture_stall"] * cycles,
        "SP_PIXELS": f["fragment_millions"], "HLSQ_QUADS": f["fragment_millions"] / 4,
        "TP_BUSY_CYCLES": f["texture"] * cycles, "TP_OUTPUT_PIXELS": f["texture"] * cycles,
        "TP_L1_CACHELINE_REQUESTS": 800, "TP_L1_CACHELINE_MISSES": 800 * f["l1_misses"],
        "PC_STALL_CYCLES_VFD": f["vertex_stall"] * busy, "PC_VS_INVOCATIONS": f["vertex_millions"],
        "TSE_INPUT_PRIM": f["primitive_millions"],
        "TSE_TRIVAL_REJ_PRIM": f["primitive_millions"] * f["rejected"],
        "TSE_OUTPUT_VISIBLE_PRIM": f["primitive_millions"] * (1 - f["rejected"]) / 2,
        "UCHE_STALL_CYCLES_ARBITER": 4 * f["memory_stall"] * busy,
        "UCHE_VBIF_READ_BEATS_TP": reads / 3, "UCHE_READ_REQUESTS_TP": 4 * reads,
        "UCHE_VBIF_READ_BEATS_VFD": f["vertex_millions"] / 8,
        "A630_READ_BEATS": reads, "A630_WRITE_BEATS": writes,
        **{f"AXI{n}_READ_BEATS": reads / channels for n in range(channels)},
        **{f"AXI{n}_WRITE_BEATS": writes / channels for n in range(channels)},
    }


def mali_millions(scene, layout, cores, slices):
    """Counts in each second of work and each instance, by block and index, on a 128-bit bus."""
    def by_layout(first, **later):
        """Each keyword gives the value from that layout on."""
        order = "G71 G72 G51 G31 G52 G76 G77 G78 G710 G715 G720 G725 G1".split()
        return [first, *(value for name, value in later.items()
                         if order.index(name) <= order.index(layout))][-1]

    f, active = _figures(MALI, scene), MALI_ACTIVE_MILLIONS
    core = f["cores"] * active
    running = f["running"] * core
    fragment_warps = f["fragment_millions"] / cores / by_layout(4, G52=8, G77=16)
    other_warps = f["vertex_millions"] / cores / by_layout(4, G52=8, G77=16)
    primitives, alu = f["primitive_millions"], f["alu"] * running
    visible = f["visible"] * primitives
    tiny = visible * f["tiny"] / (1 - f["tiny"])
    reads = f["read_gb"] * 1000 / 16
    blocks = {
        "FRONTEND": {
            4: active, 6: active,
            by_layout(10, G710=32, G725=48): f["fragment_queue"] * active,
            by_layout(18, G710=16, G725=64): f["vertex_queue"] * active,
            by_layout(9, G710=34, G725=50): PIXEL_MILLIONS / by_layout(32, G720=64) ** 2},
        "TILER": {
            4: f["tiler"] * active, 6: primitives, 11: visible, 14: tiny,
            12: primitives - visible - tiny, 13: 0, 70: 0,
            21: f["vertex_millions"] / by_layout(4, G725=16)},
        "MEMORY": {
            26: reads / slices, 29: reads / 4 / slices, 32: reads / slices,
            47: f["write_gb"] * 1000 / 16 / slices,
            33: f["bus_stall"] * active, 48: f["bus_stall"] * active / 2},
        "SHADER": {
            53: core, 26: running, 4: f["fragment_queue"] * core, 22: f["vertex_queue"] * core,
            7: f["buffer"] * f["fragment_queue"] * core,
            9: fragment_warps, 24: other_warps, 69: f["fragment_millions"] / cores / 4,
            17: f["high_registers"] * (fragment_warps + other_warps),
            by_layout(28, G77=27): alu * by_layout(1, G715=2), 118: alu,
            by_layout(40, G51=43, G77=39): f["texture"] * running,
            50: f["varying"] * running * by_layout(1, G710=2, G715=4),
            44: f["load_store"] * running, 59: reads / 3 / cores},
    }
    return {(block, index): millions for block, counts in blocks.items()
            for index, millions in counts.items()}
