"""What each derived counter should read on the fake Adreno, worked out from its rates."""
from support.fake_adreno import CHIPS, CLOCK_HZ, COUNTABLES, MAX_HZ


def expected_counters(chip, load, has_bus=True, has_binning_pipe=True):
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
    }
    shares = {
        "GPU active cycle rate": busy / CLOCK_HZ,
        "GPU utilization": busy / MAX_HZ,
        "Primitive rejection rate": rate("TSE_TRIVAL_REJ_PRIM") / primitives,
        "Primitive clip rate": rate("TSE_CLIPPED_PRIM") / primitives,
        "Texture L1 miss rate":
            rate("TP_L1_CACHELINE_MISSES", True) / rate("TP_L1_CACHELINE_REQUESTS", True),
        "Texture L2 miss rate": rate("UCHE_VBIF_READ_BEATS_TP") / 2 / rate("UCHE_READ_REQUESTS_TP"),
        "Arithmetic unit utilization": rate("SP_ALU_WORKING_CYCLES") / 2 / shader_busy,
        "SFU pipe utilization":
            rate("SP_EFU_WORKING_CYCLES") / (1 if is_new else 2) / shader_busy,
        "ALU capacity used": arithmetic / (32 if is_new else 64) / shader_busy,
        "Vertex shading share": vs / (vs + fs + cs),
        "Fragment shading share": fs / (vs + fs + cs),
        "Compute shading share": cs / (vs + fs + cs),
    }

    if is_new:
        amounts["Texture read bandwidth"] = 32 * (rate("UCHE_VBIF_READ_BEATS_TP")
                                                  + rate("CMPDECMP_VBIF_READ_DATA"))
        shares |= {
            "Vertex fetch stall rate": rate("PC_STALL_CYCLES_VFD", True) / busy,
            "Memory stall rate": rate("UCHE_STALL_CYCLES_ARBITER") / 4 / busy,
        }
    if is_new and chip.processors:
        halves = 2 * chip.processors
        shares |= {
            "Shader busy rate": shader_busy / halves / busy,
            "Shader stall rate": rate("SP_NON_EXECUTION_CYCLES") / halves / busy,
            "Texture unit utilization": rate("TP_BUSY_CYCLES") / halves / busy,
            "Texture stall rate": rate("SP_STALL_CYCLES_TP", True) / halves / busy,
        }
    elif chip.processors:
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

    if has_bus:
        channels = (["A630"] if chip.id >> 8 == 0x060300
                    else [f"AXI{n}" for n in range(4 if chip.generation == 8 else 2)])
        amounts["Memory read bandwidth"] = 32 * sum(rate(f"{c}_READ_BEATS") for c in channels)
        amounts["Memory write bandwidth"] = 32 * sum(rate(f"{c}_WRITE_BEATS") for c in channels)
    return amounts | {name: 100 * share for name, share in shares.items()}
