/*
 * Qualcomm publishes no formulas. These follow what Mesa's freedreno project worked out, and one
 * that is in doubt says so and is not recorded by default.
 */
#include "probes/adreno/counters.h"

#include "base/util.h"

#define BYTES_PER_SECOND (UNIT_BYTE | PER(UNIT_SECOND))

static const struct counter_spec every_family[] = {
	{ "GPU cycles", "Cycles of the GPU's clock, with or without work.", PER(UNIT_SECOND),
	  GROUP_SYSTEM, "cycles / t", COUNTER_ON_REQUEST },
	{ NAME_ACTIVE_CYCLES, "Cycles in which the GPU had work.", PER(UNIT_SECOND), GROUP_SYSTEM,
	  "busy / t", COUNTER_DEFAULT },
	{ "GPU active cycle rate",
	  "Share of the cycles that the clock ran in which there was work.", UNIT_PERCENT,
	  GROUP_SYSTEM, "100 * busy / cycles", COUNTER_DEFAULT },
	{ "GPU utilization", "Active cycles as a share of what the highest clock could give.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * busy / (t * max_hz)", COUNTER_DEFAULT },

	{ NAME_VERTICES, "Vertex shader threads started, those of the binning pass included.",
	  UNIT_VERTEX | PER(UNIT_SECOND), GROUP_VERTICES, "vertices / t", COUNTER_DEFAULT },
	{ "Reused vertices", "Vertices found in the cache, and so not shaded again.",
	  UNIT_VERTEX | PER(UNIT_SECOND), GROUP_VERTICES, "vertex_hits / t", COUNTER_ON_REQUEST },

	{ NAME_PRIMITIVES, "Primitives that reached triangle setup.",
	  UNIT_PRIMITIVE | PER(UNIT_SECOND), GROUP_PRIMITIVES, "primitives / t", COUNTER_DEFAULT },
	{ "Visible primitives", "Primitives that triangle setup passed on to be drawn.",
	  UNIT_PRIMITIVE | PER(UNIT_SECOND), GROUP_PRIMITIVES, "visible / t", COUNTER_ON_REQUEST },
	{ NAME_REJECTED_PRIMITIVES, "Share of primitives that were thrown out without clipping.",
	  UNIT_PERCENT, GROUP_PRIMITIVES, "100 * rejected / primitives", COUNTER_DEFAULT },
	{ "Primitive clip rate", "Share of primitives that had to be cut at the edge of the view.",
	  UNIT_PERCENT, GROUP_PRIMITIVES, "100 * clipped / primitives", COUNTER_ON_REQUEST },

	{ NAME_FRAGMENTS, "Fragments sent to be shaded.", UNIT_FRAGMENT | PER(UNIT_SECOND),
	  GROUP_FRAGMENTS, "fragments / t", COUNTER_DEFAULT },
	{ "Texture samples", "Texture samples taken.", PER(UNIT_SECOND), GROUP_FRAGMENTS,
	  "texels / t", COUNTER_ON_REQUEST },
	{ NAME_SAMPLES_PER_FRAGMENT, "Texture samples of all stages for each fragment.",
	  PER(UNIT_FRAGMENT), GROUP_FRAGMENTS, "texels / fragments", COUNTER_DEFAULT },
	{ NAME_TEXTURE_L1_MISSES, "Share of texture cache line requests that missed L1.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * l1_misses / l1_requests", COUNTER_DEFAULT },
	{ NAME_TEXTURE_L2_MISSES,
	  "Share of texture reads from L2 that went on to memory. Unconfirmed: it assumes two bus "
	  "beats for each miss.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * (texture_beats / 2) / l2_requests",
	  COUNTER_ON_REQUEST },

	{ NAME_ARITHMETIC, "Share of shader cycles in which the ALUs worked.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * alu_working / (2 * shader_busy)", COUNTER_DEFAULT },
};

static const struct counter_spec a6xx[] = {
	{ "Shader utilization",
	  "Shaders' busy cycles as a share of what the highest clock could give.", UNIT_PERCENT,
	  GROUP_COMPUTE, "100 * shader_busy / (t * max_hz * processors)", COUNTER_DEFAULT },
	{ NAME_ARITHMETIC_CAPACITY, "Arithmetic done, as a share of what busy shaders could do.",
	  UNIT_PERCENT, GROUP_COMPUTE,
	  "100 * (vs_full + fs_full + fs_half / 2) / (64 * shader_busy)", COUNTER_DEFAULT },
	{ "SFU pipe utilization",
	  "Share of shader cycles spent on special functions, such as roots and sines, in the EFU.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * efu_working / (2 * shader_busy)",
	  COUNTER_ON_REQUEST },
	{ NAME_VERTEX_SHARE, "Share of all shader work that was for vertices.", UNIT_PERCENT,
	  GROUP_VERTICES, "100 * vs_working / (vs_working + fs_working + cs_working)",
	  COUNTER_DEFAULT },
	{ NAME_FRAGMENT_SHARE, "Share of all shader work that was for fragments.",
	  UNIT_PERCENT, GROUP_FRAGMENTS,
	  "100 * fs_working / (vs_working + fs_working + cs_working)", COUNTER_DEFAULT },
	{ NAME_COMPUTE_SHARE, "Share of all shader work that was for compute.", UNIT_PERCENT,
	  GROUP_COMPUTE, "100 * cs_working / (vs_working + fs_working + cs_working)",
	  COUNTER_DEFAULT },

	{ NAME_READ_BANDWIDTH,
	  "Data that the GPU read from memory. Unconfirmed: it assumes 32 bytes a bus beat.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "32 * read_beats / t", COUNTER_ON_REQUEST },
	{ NAME_WRITE_BANDWIDTH,
	  "Data that the GPU wrote to memory. Unconfirmed: it assumes 32 bytes a bus beat.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "32 * write_beats / t", COUNTER_ON_REQUEST },
	{ NAME_VERTEX_BANDWIDTH,
	  "Vertex data read from memory. Unconfirmed: it assumes 32 bytes a bus beat.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "32 * vertex_beats / t", COUNTER_ON_REQUEST },
	{ "Shader read bandwidth",
	  "Data that shaders loaded from memory. Unconfirmed: it assumes 32 bytes a bus beat.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "32 * shader_beats / t", COUNTER_ON_REQUEST },

	{ NAME_TEXTURE_STALL,
	  "Cycles that shaders waited for textures, as a share of those at the highest clock. "
	  "Unconfirmed: the scale may be wrong.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * texture_stalls / (t * max_hz * processors)",
	  COUNTER_ON_REQUEST },
	{ NAME_VERTEX_STALL,
	  "Cycles spent waiting for vertex data, as a share of those at the highest clock. "
	  "Unconfirmed: the scale may be wrong.",
	  UNIT_PERCENT, GROUP_VERTICES, "100 * vertex_stalls / (t * max_hz * processors)",
	  COUNTER_ON_REQUEST },
	{ NAME_MEMORY_STALL,
	  "Cycles that L2 waited for memory, as a share of those at the highest clock. "
	  "Unconfirmed: the scale may be wrong.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * arbiter_stalls / (t * max_hz * processors)",
	  COUNTER_ON_REQUEST },
};

/* Each shader processor has two halves, which count separately. */
static const struct counter_spec from_a7xx[] = {
	{ NAME_SHADER_BUSY,
	  "Share of the GPU's active cycles in which the average shader core had work.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * shader_busy / (2 * processors * busy)",
	  COUNTER_DEFAULT },
	{ NAME_SHADER_STALL,
	  "Share of the GPU's active cycles in which shaders had work but could not run it.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * shader_stalls / (2 * processors * busy)",
	  COUNTER_DEFAULT },
	{ NAME_TEXTURE,
	  "Share of the GPU's active cycles in which the texture pipes had work.", UNIT_PERCENT,
	  GROUP_FRAGMENTS, "100 * texture_busy / (2 * processors * busy)", COUNTER_DEFAULT },
	/* Each count stands for four operations, which Mesa's notes say and its code leaves out. */
	{ NAME_ARITHMETIC_CAPACITY, "Arithmetic done, as a share of what busy shaders could do.",
	  UNIT_PERCENT, GROUP_COMPUTE,
	  "100 * 4 * (vs_full + fs_full + fs_half / 2) / (128 * shader_busy)", COUNTER_DEFAULT },
	{ "SFU pipe utilization",
	  "Share of shader cycles spent on special functions, such as roots and sines, in the EFU.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * efu_working / shader_busy", COUNTER_ON_REQUEST },
	/* The fragment stage's count includes compute. */
	{ NAME_VERTEX_SHARE, "Share of all shader work that was for vertices.", UNIT_PERCENT,
	  GROUP_VERTICES, "100 * vs_working / (vs_working + fs_working)", COUNTER_DEFAULT },
	{ NAME_FRAGMENT_SHARE, "Share of all shader work that was for fragments.",
	  UNIT_PERCENT, GROUP_FRAGMENTS,
	  "100 * max(fs_working - cs_working, 0) / (vs_working + fs_working)", COUNTER_DEFAULT },
	{ NAME_COMPUTE_SHARE, "Share of all shader work that was for compute.", UNIT_PERCENT,
	  GROUP_COMPUTE, "100 * cs_working / (vs_working + fs_working)", COUNTER_DEFAULT },

	{ NAME_TEXTURE_BANDWIDTH, "Texture data read from memory, compressed or not.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "32 * (texture_beats + compressed_beats) / t",
	  COUNTER_DEFAULT },
	{ NAME_VERTEX_BANDWIDTH, "Vertex data read from memory.", BYTES_PER_SECOND, GROUP_MEMORY,
	  "32 * vertex_beats / t", COUNTER_DEFAULT },
	{ "Shader read bandwidth", "Data that shaders loaded from memory.", BYTES_PER_SECOND,
	  GROUP_MEMORY, "32 * shader_beats / t", COUNTER_ON_REQUEST },

	{ NAME_TEXTURE_STALL,
	  "Share of the GPU's active cycles that shaders waited for textures.", UNIT_PERCENT,
	  GROUP_MEMORY, "100 * texture_stalls / (2 * processors * busy)", COUNTER_DEFAULT },
	{ NAME_VERTEX_STALL,
	  "Share of the GPU's active cycles spent waiting for vertex data.", UNIT_PERCENT,
	  GROUP_VERTICES, "100 * vertex_stalls / busy", COUNTER_DEFAULT },
	{ NAME_MEMORY_STALL, "Share of the GPU's active cycles that L2 waited for memory.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * arbiter_stalls / (4 * busy)", COUNTER_DEFAULT },
};

static const struct counter_spec a7xx_bus[] = {
	{ NAME_READ_BANDWIDTH, "Data that the GPU read from memory.", BYTES_PER_SECOND,
	  GROUP_MEMORY, "32 * read_beats / t", COUNTER_DEFAULT },
	{ NAME_WRITE_BANDWIDTH, "Data that the GPU wrote to memory.", BYTES_PER_SECOND,
	  GROUP_MEMORY, "32 * write_beats / t", COUNTER_DEFAULT },
};

static const struct counter_spec a8xx_bus[] = {
	{ NAME_READ_BANDWIDTH,
	  "Data that the GPU read from memory. Unconfirmed: it adds up four bus channels.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "32 * (read_beats + read2 + read3) / t",
	  COUNTER_ON_REQUEST },
	{ NAME_WRITE_BANDWIDTH,
	  "Data that the GPU wrote to memory. Unconfirmed: it adds up four bus channels.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "32 * (write_beats + write2 + write3) / t",
	  COUNTER_ON_REQUEST },
};

static const struct counter_spec ray_tracing[] = {
	{ "Ray-box intersections",
	  "Intersections of a ray and a bounding box that the ray tracing units worked out.",
	  PER(UNIT_SECOND), GROUP_RAY_TRACING, "ray_boxes / t", COUNTER_ON_REQUEST },
	{ "Ray-triangle intersections",
	  "Intersections of a ray and a triangle that the ray tracing units worked out.",
	  PER(UNIT_SECOND), GROUP_RAY_TRACING, "ray_triangles / t", COUNTER_ON_REQUEST },
};

void adreno_add_counters(struct source *source, const struct adreno_chip *chip, double max_hz)
{
	if (max_hz > 0)
		source_define_number(source, "max_hz", max_hz);
	if (chip->shader_processors > 0)
		source_define_number(source, "processors", chip->shader_processors);
	/* For the families that have no single countable of these names. */
	source_define(source, "fragments", "4 * quads");
	source_define(source, "read_beats", "read0 + read1");
	source_define(source, "write_beats", "write0 + write1");

	source_add_counters(source, every_family, ARRAY_LEN(every_family));
	if (chip->family <= ADRENO_A6XX)
		source_add_counters(source, a6xx, ARRAY_LEN(a6xx));
	else
		source_add_counters(source, from_a7xx, ARRAY_LEN(from_a7xx));
	if (chip->family == ADRENO_A7XX)
		source_add_counters(source, a7xx_bus, ARRAY_LEN(a7xx_bus));
	if (chip->family == ADRENO_A8XX)
		source_add_counters(source, a8xx_bus, ARRAY_LEN(a8xx_bus));
	if (chip->traces_rays)
		source_add_counters(source, ray_tracing, ARRAY_LEN(ray_tracing));
}
