"""What each derived counter should read on the fake Adreno, worked out from its rates."""
from support.fake_adreno import CHIPS, CLOCK_HZ, COUNTABLES, MAX_HZ

# The shader processors have too few slots for these beside all the others.
OUTSIDE_ALL = ("Global loads", "Global stores", "Global atomics", "Local loads", "Local stores",
               "Local atomics", "Loads and stores per cycle", "Ray tracing unit utilization",
               "Ray-box intersections per query", "Ray-triangle intersections per query",
               "BVH fetch latency", "BVH fetch stall rate")


def expected_counters(*arguments, **options):
    """Those that `--counters '*'` records."""
    return {name: value for name, value in every_counter(*arguments, **options).items()
            if name not in OUTSIDE_ALL}


def every_counter(chip, load, has_bus=True, has_binning_pipe=True):
    """By name. Rates are per second, and everything else is a percentage or a ratio."""
    def rate(name, with_binning=False):
        countable = COUNTABLES[name]
        binning = countable.binning if with_binning and is_new and has_binning_pipe else 0
        return (countable.millions + binning) * 1e6 * load / 100

    is_new = chip.generation >= 7
    busy = rate("RBBM_STATUS_MASKED" if is_new else "CP_BUSY_CYCLES")
    fragments = rate("SP_PIXELS") if is_new else 4 * rate("HLSQ_QUADS")
    primitives = rate("TSE_INPUT_PRIM")
    shader_busy = rate("SP_BUSY_CYCLES")
    vs = rate("SP_ANY_EU_WORKING_VS_STAGE", True)
    fs = rate("SP_ANY_EU_WORKING_FS_STAGE") - (rate("SP_ANY_EU_WORKING_CS_STAGE") if is_new else 0)
    cs = rate("SP_ANY_EU_WORKING_CS_STAGE")
    vertices, texels = rate("PC_VS_INVOCATIONS", True), rate("TP_OUTPUT_PIXELS", True)
    vs_alu, vs_efu, vs_texture = (4 * rate(f"SP_VS_STAGE_{kind}_INSTRUCTIONS", True)
                                  for kind in ("FULL_ALU", "EFU", "TEX"))
    fs_full, fs_half, fs_efu = (4 * rate(f"SP_FS_STAGE_{kind}_INSTRUCTIONS")
                                for kind in ("FULL_ALU", "HALF_ALU", "EFU"))
    accesses = {f"{scope} {kind}": 4 * rate(f"SP_{scope[0]}M_{countable}")
                for scope in ("Global", "Local")
                for kind, countable in (("loads", "LOAD_INSTRUCTIONS"),
                                        ("stores", "STORE_INSTRUCTIONS"), ("atomics", "ATOMICS"))}
    preemptions = rate("CP_NUM_PREEMPTIONS") / (2 if is_new else 1)
    texture_beats, texture_requests = rate("UCHE_VBIF_READ_BEATS_TP"), rate("UCHE_READ_REQUESTS_TP")
    arithmetic = (rate("SP_VS_STAGE_FULL_ALU_INSTRUCTIONS", True)
                  + rate("SP_FS_STAGE_FULL_ALU_INSTRUCTIONS")
                  + rate("SP_FS_STAGE_HALF_ALU_INSTRUCTIONS") / 2)

    amounts = {
        "GPU cycles": CLOCK_HZ,
        "GPU active cycles": busy,
        "Vertices": rate("PC_VS_INVOCATIONS", True),
        "Reused vertices": rate("PC_VERTEX_HITS", True),
        "Primitives": primitives,
        "Visible primitives": rate("TSE_OUTPUT_VISIBLE_PRIM"),
        "Fragments": fragments,
        "Texture samples": rate("TP_OUTPUT_PIXELS"),
        "Texture samples per fragment": rate("TP_OUTPUT_PIXELS") / fragments,
        "Vertex read bandwidth": 32 * rate("UCHE_VBIF_READ_BEATS_VFD"),
        "Shader read bandwidth": 32 * rate("UCHE_VBIF_READ_BEATS_SP"),
        "Preemptions": preemptions,
        "Preemption delay": rate("CP_PREEMPTION_REACTION_DELAY") / (CLOCK_HZ / 1e6) / preemptions,
        "Vertices per primitive": vertices / primitives,
        "Vertex instructions": vs_alu + vs_efu,
        "ALU operations per vertex": vs_alu / vertices,
        "SFU operations per vertex": vs_efu / vertices,
        "Texture samples per vertex": vs_texture / vertices,
        "Bytes per vertex": 32 * rate("UCHE_VBIF_READ_BEATS_VFD") / vertices,
        "Fragments per primitive": fragments / rate("TSE_OUTPUT_VISIBLE_PRIM"),
        "LRZ killed primitives": rate("LRZ_PRIM_KILLED_BY_LRZ"),
        "LRZ killed tiles": rate("LRZ_TILE_KILLED"),
        "Fragment instructions": fs_full + fs_half / 2 + fs_efu,
        "Fragment 32-bit ALU instructions": fs_full,
        "Fragment 16-bit ALU instructions": fs_half,
        "Fragment SFU instructions": fs_efu,
        "ALU operations per fragment": (fs_full + fs_half / 2) / fragments,
        "SFU operations per fragment": fs_efu / fragments,
        "Texture L1 misses per fragment": rate("TP_L1_CACHELINE_MISSES", True) / fragments,
        "Bytes per fragment": 32 * texture_beats / fragments,
        "Texture read bandwidth": 32 * (texture_beats + rate("CMPDECMP_VBIF_READ_DATA")),
        "Texture L2 read bandwidth": 16 * texture_requests,
        "Compressed texture read bandwidth": 32 * rate("CMPDECMP_VBIF_READ_DATA"),
        "Uncompressed texture read bandwidth": 32 * texture_beats,
        "Shader L2 read bandwidth": 16 * rate("UCHE_READ_REQUESTS_SP"),
        "Shader write bandwidth": 16 * rate("UCHE_WRITE_REQUESTS_SP"),
        "L2 eviction bandwidth": 64 * rate("UCHE_EVICTS"),
        **accesses,
        "Loads and stores per cycle":
            sum(n for name, n in accesses.items() if "atomics" not in name) / shader_busy,
    }
    shares = {
        "GPU active cycle rate": busy / CLOCK_HZ,
        "GPU utilization": busy / MAX_HZ,
        "Primitive rejection rate": rate("TSE_TRIVAL_REJ_PRIM") / primitives,
        "Primitive clip rate": rate("TSE_CLIPPED_PRIM") / primitives,
        "Texture L1 miss rate":
            rate("TP_L1_CACHELINE_MISSES", True) / rate("TP_L1_CACHELINE_REQUESTS", True),
        "Texture L2 miss rate": texture_beats * (2 if is_new else 0.5) / texture_requests,
        "Image L2 hit rate": 1 - texture_beats / 2 / texture_requests,
        "Texture L1 hit rate":
            1 - rate("TP_L1_CACHELINE_MISSES") / rate("TP_L1_CACHELINE_REQUESTS"),
        "Buffer L2 read hit rate":
            1 - rate("UCHE_VBIF_READ_BEATS_SP") / 2 / rate("UCHE_READ_REQUESTS_SP"),
        "Buffer L2 write hit rate": 1 - rate("UCHE_EVICTS") / rate("UCHE_WRITE_REQUESTS_SP"),
        "Instruction cache miss rate":
            rate("SP_ICL1_MISSES", True) / rate("SP_ICL1_REQUESTS", True),
        "LRZ kill rate": 1 - rate("LRZ_VISIBLE_PIXEL_AFTER_LRZ") / rate("LRZ_TOTAL_PIXEL"),
        "Nearest filter rate": rate("TP_OUTPUT_PIXELS_POINT", True) / texels,
        "Linear filter rate": rate("TP_OUTPUT_PIXELS_BILINEAR", True) / texels,
        "Anisotropic filter rate": rate("TP_OUTPUT_PIXELS_ANISO", True) / texels,
        "Smaller mip level rate": 1 - rate("TP_OUTPUT_PIXELS_ZERO_LOD") / rate("TP_OUTPUT_PIXELS"),
        "Wave occupancy": rate("SP_WAVE_CONTEXTS") / rate("SP_WAVE_CONTEXT_CYCLES") / 16,
        "Load/store unit utilization": rate("SP_LOAD_CONTROL_WORKING_CYCLES") / shader_busy,
        "Arithmetic unit utilization": rate("SP_ALU_WORKING_CYCLES") / 2 / shader_busy,
        "SFU pipe utilization":
            rate("SP_EFU_WORKING_CYCLES") / (1 if is_new else 2) / shader_busy,
        "ALU capacity used": arithmetic / (32 if is_new else 64) / shader_busy,
        "Vertex shading share": vs / (vs + fs + cs),
        "Fragment shading share": fs / (vs + fs + cs),
        "Compute shading share": cs / (vs + fs + cs),
    }

    if is_new:
        shares |= {
            "Vertex fetch stall rate": rate("PC_STALL_CYCLES_VFD", True) / busy,
            "Memory stall rate": rate("UCHE_STALL_CYCLES_ARBITER") / 4 / busy,
        }
    if chip.processors:
        cores = chip.processors * (2 if is_new else 1)
        shares |= {
            "Shader busy rate": shader_busy / cores / busy,
            "Shader stall rate": rate("SP_NON_EXECUTION_CYCLES") / cores / busy,
            "Texture unit utilization": rate("TP_BUSY_CYCLES") / cores / busy,
            "Texture stall rate": rate("SP_STALL_CYCLES_TP", True) / cores / busy,
            "Kernel load rate": (busy - shader_busy / cores) / CLOCK_HZ,
        }
    if chip.processors and not is_new:
        peak = MAX_HZ * chip.processors
        shares |= {
            "Shader utilization": shader_busy / peak,
            "Texture stall rate": rate("SP_STALL_CYCLES_TP") / peak,
            "Vertex fetch stall rate": rate("PC_STALL_CYCLES_VFD") / peak,
            "Memory stall rate": rate("UCHE_STALL_CYCLES_ARBITER") / peak,
        }

    if chip in (CHIPS["740"], CHIPS["830"]):
        amounts["Ray-box intersections"] = rate("SP_RTU_RAY_BOX_INTERSECTIONS")
        amounts["Ray-triangle intersections"] = rate("SP_RTU_RAY_TRIANGLE_INTERSECTIONS")
        for name in "Ray-box intersections", "Ray-triangle intersections":
            amounts[f"{name} per query"] = amounts[name] / rate("SP_RAY_QUERY_INSTRUCTIONS")
        amounts["BVH fetch latency"] = (rate("SP_RTU_BVH_FETCH_LATENCY_CYCLES")
                                        / rate("SP_RTU_BVH_FETCH_LATENCY_SAMPLES"))
        shares["Ray tracing unit utilization"] = rate("SP_RTU_BUSY_CYCLES") / shader_busy
        shares["BVH fetch stall rate"] = rate("SP_SCH_STALL_CYCLES_RTU") / busy

    if has_bus:
        channels = (["A630"] if chip.id >> 8 == 0x060300
                    else [f"AXI{n}" for n in range(4 if chip.generation == 8 else 2)])
        amounts["Memory read bandwidth"] = 32 * sum(rate(f"{c}_READ_BEATS") for c in channels)
        amounts["Memory write bandwidth"] = 32 * sum(rate(f"{c}_WRITE_BEATS") for c in channels)
        beats = (amounts["Memory read bandwidth"] + amounts["Memory write bandwidth"]) / 32
        shares["Memory bus utilization"] = (rate("UCHE_STALL_CYCLES_ARBITER") + beats) / 4 / busy
    return amounts | {name: 100 * share for name, share in shares.items()}
