/*
 * Qualcomm publishes no formulas. These follow what Mesa's freedreno project worked out, and one
 * that is in doubt says so and is not recorded by default.
 */
#include "probes/adreno/counters.h"

#include "base/util.h"

#define BYTES_PER_SECOND (UNIT_BYTE | PER(UNIT_SECOND))
#define INSTRUCTIONS_PER_SECOND (UNIT_INSTRUCTION | PER(UNIT_SECOND))

/* A count of instructions stands for four, one for each thread of a quad. */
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
	{ "Preemptions", "Times that the GPU broke off its work for more urgent work.",
	  PER(UNIT_SECOND), GROUP_SYSTEM, "preemptions / t", COUNTER_ON_REQUEST },
	{ "Preemption delay", "Mean time from the request for a preemption to its start.",
	  UNIT_MICROSECOND, GROUP_SYSTEM, "1e6 * preemption_cycles / preemptions / (cycles / t)",
	  COUNTER_ON_REQUEST },

	{ NAME_VERTICES, "Vertex shader threads started, those of the binning pass included.",
	  UNIT_VERTEX | PER(UNIT_SECOND), GROUP_VERTICES, "vertices / t", COUNTER_DEFAULT },
	{ "Reused vertices", "Vertices found in the cache, and so not shaded again.",
	  UNIT_VERTEX | PER(UNIT_SECOND), GROUP_VERTICES, "vertex_hits / t", COUNTER_ON_REQUEST },
	{ "Vertices per primitive", "Vertices shaded for each primitive. Reuse lowers it.",
	  UNIT_VERTEX | PER(UNIT_PRIMITIVE), GROUP_VERTICES, "vertices / primitives",
	  COUNTER_ON_REQUEST },
	{ "Vertex instructions", "Full-precision ALU and EFU instructions of vertex shaders.",
	  INSTRUCTIONS_PER_SECOND, GROUP_VERTICES, "4 * (vs_full + vs_efu) / t",
	  COUNTER_ON_REQUEST },
	{ "ALU operations per vertex", "Full-precision arithmetic for each vertex shaded.",
	  PER(UNIT_VERTEX), GROUP_VERTICES, "4 * vs_full / vertices", COUNTER_ON_REQUEST },
	{ "SFU operations per vertex", "Special functions for each vertex shaded.",
	  PER(UNIT_VERTEX), GROUP_VERTICES, "4 * vs_efu / vertices", COUNTER_ON_REQUEST },
	{ "Texture samples per vertex", "Texture instructions for each vertex shaded.",
	  PER(UNIT_VERTEX), GROUP_VERTICES, "4 * vs_texture / vertices", COUNTER_ON_REQUEST },
	{ "Bytes per vertex", "Vertex data read from memory for each vertex shaded.",
	  UNIT_BYTE | PER(UNIT_VERTEX), GROUP_VERTICES, "32 * vertex_beats / vertices",
	  COUNTER_ON_REQUEST },
	{ NAME_VERTEX_SHARE, "Share of all shader work that was for vertices.", UNIT_PERCENT,
	  GROUP_VERTICES, "100 * vs_working / all_working", COUNTER_DEFAULT },

	{ NAME_PRIMITIVES, "Primitives that reached triangle setup.",
	  UNIT_PRIMITIVE | PER(UNIT_SECOND), GROUP_PRIMITIVES, "primitives / t", COUNTER_DEFAULT },
	{ "Visible primitives", "Primitives that triangle setup passed on to be drawn.",
	  UNIT_PRIMITIVE | PER(UNIT_SECOND), GROUP_PRIMITIVES, "visible / t", COUNTER_ON_REQUEST },
	{ NAME_REJECTED_PRIMITIVES, "Share of primitives that were thrown out without clipping.",
	  UNIT_PERCENT, GROUP_PRIMITIVES, "100 * rejected / primitives", COUNTER_DEFAULT },
	{ "Primitive clip rate", "Share of primitives that had to be cut at the edge of the view.",
	  UNIT_PERCENT, GROUP_PRIMITIVES, "100 * clipped / primitives", COUNTER_ON_REQUEST },
	{ "Fragments per primitive", "The mean area of a visible primitive, in fragments shaded.",
	  UNIT_FRAGMENT | PER(UNIT_PRIMITIVE), GROUP_PRIMITIVES, "fragments / visible",
	  COUNTER_ON_REQUEST },
	{ "LRZ killed primitives", "Primitives that the low-resolution depth test found hidden.",
	  UNIT_PRIMITIVE | PER(UNIT_SECOND), GROUP_PRIMITIVES, "lrz_primitives / t",
	  COUNTER_ON_REQUEST },

	{ NAME_FRAGMENTS, "Fragments sent to be shaded.", UNIT_FRAGMENT | PER(UNIT_SECOND),
	  GROUP_FRAGMENTS, "fragments / t", COUNTER_DEFAULT },
	{ NAME_FRAGMENT_SHARE, "Share of all shader work that was for fragments.", UNIT_PERCENT,
	  GROUP_FRAGMENTS, "100 * fragment_working / all_working", COUNTER_DEFAULT },
	{ "LRZ kill rate", "Share of pixels that the low-resolution depth test found hidden.",
	  UNIT_PERCENT, GROUP_FRAGMENTS, "100 * max(lrz_pixels - lrz_visible, 0) / lrz_pixels",
	  COUNTER_ON_REQUEST },
	{ "LRZ killed tiles", "Small tiles that the low-resolution depth test found hidden.",
	  PER(UNIT_SECOND), GROUP_FRAGMENTS, "lrz_tiles / t", COUNTER_ON_REQUEST },
	{ "Fragment instructions",
	  "ALU and EFU instructions of fragment shaders. Two at half precision count as one.",
	  INSTRUCTIONS_PER_SECOND, GROUP_FRAGMENTS, "4 * (fs_full + fs_half / 2 + fs_efu) / t",
	  COUNTER_ON_REQUEST },
	{ "Fragment 32-bit ALU instructions", "Full-precision arithmetic in fragment shaders.",
	  INSTRUCTIONS_PER_SECOND, GROUP_FRAGMENTS, "4 * fs_full / t", COUNTER_ON_REQUEST },
	{ "Fragment 16-bit ALU instructions", "Half-precision arithmetic in fragment shaders.",
	  INSTRUCTIONS_PER_SECOND, GROUP_FRAGMENTS, "4 * fs_half / t", COUNTER_ON_REQUEST },
	{ "Fragment SFU instructions", "Special functions in fragment shaders.",
	  INSTRUCTIONS_PER_SECOND, GROUP_FRAGMENTS, "4 * fs_efu / t", COUNTER_ON_REQUEST },
	{ "ALU operations per fragment",
	  "Arithmetic for each fragment. Two operations at half precision count as one.",
	  PER(UNIT_FRAGMENT), GROUP_FRAGMENTS, "4 * (fs_full + fs_half / 2) / fragments",
	  COUNTER_ON_REQUEST },
	{ "SFU operations per fragment", "Special functions for each fragment.", PER(UNIT_FRAGMENT),
	  GROUP_FRAGMENTS, "4 * fs_efu / fragments", COUNTER_ON_REQUEST },
	{ "Texture samples", "Texture samples taken.", PER(UNIT_SECOND), GROUP_FRAGMENTS,
	  "render_texels / t", COUNTER_ON_REQUEST },
	{ NAME_SAMPLES_PER_FRAGMENT, "Texture samples of all stages for each fragment.",
	  PER(UNIT_FRAGMENT), GROUP_FRAGMENTS, "render_texels / fragments", COUNTER_DEFAULT },
	{ "Nearest filter rate", "Share of texture samples that took the nearest texel.",
	  UNIT_PERCENT, GROUP_FRAGMENTS, "100 * nearest / texels", COUNTER_ON_REQUEST },
	{ "Linear filter rate", "Share of texture samples with bilinear filtering.", UNIT_PERCENT,
	  GROUP_FRAGMENTS, "100 * linear / texels", COUNTER_ON_REQUEST },
	{ "Anisotropic filter rate", "Share of texture samples with anisotropic filtering.",
	  UNIT_PERCENT, GROUP_FRAGMENTS, "100 * anisotropic / texels", COUNTER_ON_REQUEST },
	/* The binning pipe has no slot left for its share of this one. */
	{ "Smaller mip level rate",
	  "Share of texture samples from any level but the largest. Unconfirmed: Qualcomm's own "
	  "has read near 0 with mipmaps in use.",
	  UNIT_PERCENT, GROUP_FRAGMENTS, "100 * max(render_texels - base_level, 0) / render_texels",
	  COUNTER_ON_REQUEST },

	{ NAME_TEXTURE_L1_MISSES, "Share of texture cache line requests that missed L1.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * l1_misses / l1_requests", COUNTER_DEFAULT },
	{ "Texture L1 hit rate",
	  "Share of the render pipe's texture cache line requests that hit L1.", UNIT_PERCENT,
	  GROUP_MEMORY, "100 * max(render_l1_requests - render_l1_misses, 0) / render_l1_requests",
	  COUNTER_ON_REQUEST },
	{ "Texture L1 misses per fragment",
	  "Texture cache lines that missed L1, for each fragment.", PER(UNIT_FRAGMENT),
	  GROUP_MEMORY, "l1_misses / fragments", COUNTER_ON_REQUEST },
	{ NAME_TEXTURE_L2_MISSES,
	  "Share of texture reads from L2 that went on to memory. Unconfirmed: Mesa's formulas for "
	  "it differ by a factor of 4.",
	  UNIT_PERCENT, GROUP_MEMORY, "min(100, 100 * texture_l2_misses / texture_requests)",
	  COUNTER_ON_REQUEST },
	{ "Image L2 hit rate",
	  "Share of image reads that L2 served. Unconfirmed: it assumes two bus beats for each "
	  "miss.",
	  UNIT_PERCENT, GROUP_MEMORY,
	  "100 * max(texture_requests - texture_beats / 2, 0) / texture_requests",
	  COUNTER_ON_REQUEST },
	{ "Bytes per fragment", "Uncompressed texture data read from memory for each fragment.",
	  UNIT_BYTE | PER(UNIT_FRAGMENT), GROUP_MEMORY, "32 * texture_beats / fragments",
	  COUNTER_ON_REQUEST },
	{ "Texture L2 read bandwidth", "Texture and image data asked of the L2 cache.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "16 * texture_requests / t", COUNTER_ON_REQUEST },
	{ "Compressed texture read bandwidth",
	  "Images in the GPU's own compression (UBWC) read from memory.", BYTES_PER_SECOND,
	  GROUP_MEMORY, "32 * compressed_beats / t", COUNTER_ON_REQUEST },
	{ "Uncompressed texture read bandwidth", "All other texture data read from memory.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "32 * texture_beats / t", COUNTER_ON_REQUEST },
	{ "Shader L2 read bandwidth", "Buffer data that shaders asked of the L2 cache.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "16 * shader_reads / t", COUNTER_ON_REQUEST },
	{ "Shader write bandwidth", "Buffer data that shaders wrote to the L2 cache.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "16 * shader_writes / t", COUNTER_ON_REQUEST },
	{ "L2 eviction bandwidth", "Data that the L2 cache wrote on to memory.", BYTES_PER_SECOND,
	  GROUP_MEMORY, "64 * evictions / t", COUNTER_ON_REQUEST },
	{ "Buffer L2 read hit rate", "Share of shaders' buffer reads that L2 served.", UNIT_PERCENT,
	  GROUP_MEMORY, "100 * max(shader_reads - shader_beats / 2, 0) / shader_reads",
	  COUNTER_ON_REQUEST },
	{ "Buffer L2 write hit rate",
	  "Share of shaders' buffer writes that evicted nothing from L2.", UNIT_PERCENT,
	  GROUP_MEMORY, "100 * max(shader_writes - evictions, 0) / shader_writes",
	  COUNTER_ON_REQUEST },
	{ "Instruction cache miss rate", "Share of shaders' instruction fetches that missed L1.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * code_misses / code_requests", COUNTER_ON_REQUEST },

	{ NAME_ARITHMETIC, "Share of shader cycles in which the ALUs worked.", UNIT_PERCENT,
	  GROUP_COMPUTE, "100 * alu_working / (2 * shader_busy)", COUNTER_DEFAULT },
	{ NAME_ARITHMETIC_CAPACITY, "Arithmetic done, as a share of what busy shaders could do.",
	  UNIT_PERCENT, GROUP_COMPUTE,
	  "100 * 4 * (vs_full + fs_full + fs_half / 2) / (lanes * shader_busy)", COUNTER_DEFAULT },
	{ "SFU pipe utilization",
	  "Share of shader cycles spent on special functions, such as roots and sines, in the EFU.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * efu_cycles / shader_busy", COUNTER_ON_REQUEST },
	{ NAME_COMPUTE_SHARE, "Share of all shader work that was for compute.", UNIT_PERCENT,
	  GROUP_COMPUTE, "100 * cs_working / all_working", COUNTER_DEFAULT },
	{ "Kernel load rate",
	  "Share of the clock's cycles with work, but none in the shaders. Unconfirmed: Mesa "
	  "multiplies by the number of shader cores where this divides.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * max(busy - shader_busy / cores, 0) / cycles",
	  COUNTER_ON_REQUEST },

	{ "Global loads", "Shader instructions that read a buffer.", INSTRUCTIONS_PER_SECOND,
	  GROUP_COMPUTE, "4 * global_loads / t", COUNTER_OUTSIDE_ALL },
	{ "Global stores", "Shader instructions that write a buffer.", INSTRUCTIONS_PER_SECOND,
	  GROUP_COMPUTE, "4 * global_stores / t", COUNTER_OUTSIDE_ALL },
	{ "Global atomics", "Atomic instructions on a buffer.", INSTRUCTIONS_PER_SECOND,
	  GROUP_COMPUTE, "4 * global_atomics / t", COUNTER_OUTSIDE_ALL },
	{ "Local loads", "Instructions that read a workgroup's shared memory.",
	  INSTRUCTIONS_PER_SECOND, GROUP_COMPUTE, "4 * local_loads / t", COUNTER_OUTSIDE_ALL },
	{ "Local stores", "Instructions that write a workgroup's shared memory.",
	  INSTRUCTIONS_PER_SECOND, GROUP_COMPUTE, "4 * local_stores / t", COUNTER_OUTSIDE_ALL },
	{ "Local atomics", "Atomic instructions on a workgroup's shared memory.",
	  INSTRUCTIONS_PER_SECOND, GROUP_COMPUTE, "4 * local_atomics / t", COUNTER_OUTSIDE_ALL },
	{ "Loads and stores per cycle",
	  "Global and local ones, for each busy cycle of a shader core.", UNIT_NONE, GROUP_COMPUTE,
	  "4 * (global_loads + global_stores + local_loads + local_stores) / shader_busy",
	  COUNTER_OUTSIDE_ALL },
};

/* Mesa has worked these out from a7xx on. The a6xx has their countables, but may scale them. */
static const struct counter_spec known_from_a7xx[] = {
	{ NAME_SHADER_BUSY,
	  "Share of the GPU's active cycles in which the average shader core had work.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * shader_busy / (cores * busy)", COUNTER_DEFAULT },
	{ NAME_SHADER_STALL,
	  "Share of the GPU's active cycles in which shaders had work but could not run it.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * shader_stalls / (cores * busy)", COUNTER_DEFAULT },
	{ NAME_OCCUPANCY, "Share of a shader core's 16 places for waves that were filled.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * waves / (16 * wave_cycles)", COUNTER_DEFAULT },
	{ NAME_LOAD_STORE, "Share of shader cycles spent on loads and stores.", UNIT_PERCENT,
	  GROUP_COMPUTE, "100 * load_working / shader_busy", COUNTER_DEFAULT },
	{ NAME_TEXTURE, "Share of the GPU's active cycles in which the texture pipes had work.",
	  UNIT_PERCENT, GROUP_FRAGMENTS, "100 * texture_busy / (cores * busy)", COUNTER_DEFAULT },
	{ NAME_TEXTURE_BANDWIDTH, "Texture data read from memory, compressed or not.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "32 * (texture_beats + compressed_beats) / t",
	  COUNTER_DEFAULT },
	{ NAME_VERTEX_BANDWIDTH, "Vertex data read from memory.", BYTES_PER_SECOND, GROUP_MEMORY,
	  "32 * vertex_beats / t", COUNTER_DEFAULT },
	{ "Shader read bandwidth", "Data that shaders loaded from memory.", BYTES_PER_SECOND,
	  GROUP_MEMORY, "32 * shader_beats / t", COUNTER_ON_REQUEST },
};

/* The a6xx may have another size of beat, and the a8xx has two more channels. */
static const struct counter_spec known_on_a7xx[] = {
	{ NAME_READ_BANDWIDTH, "Data that the GPU read from memory.", BYTES_PER_SECOND,
	  GROUP_MEMORY, "32 * read_beats / t", COUNTER_DEFAULT },
	{ NAME_WRITE_BANDWIDTH, "Data that the GPU wrote to memory.", BYTES_PER_SECOND,
	  GROUP_MEMORY, "32 * write_beats / t", COUNTER_DEFAULT },
	{ "Memory bus utilization",
	  "Roughly the share of the GPU's active cycles in which its bus to memory carried data or "
	  "held L2 up.",
	  UNIT_PERCENT, GROUP_MEMORY,
	  "min(100, 100 * (arbiter_stalls + read_beats + write_beats) / (4 * busy))",
	  COUNTER_ON_REQUEST },
};

static const struct counter_spec a6xx[] = {
	{ "Shader utilization",
	  "Shaders' busy cycles as a share of what the highest clock could give.", UNIT_PERCENT,
	  GROUP_COMPUTE, "100 * shader_busy / (t * max_hz * cores)", COUNTER_DEFAULT },
	{ NAME_TEXTURE_STALL,
	  "Cycles that shaders waited for textures, as a share of those at the highest clock. "
	  "Unconfirmed: the scale may be wrong.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * texture_stalls / (t * max_hz * cores)",
	  COUNTER_ON_REQUEST },
	{ NAME_VERTEX_STALL,
	  "Cycles spent waiting for vertex data, as a share of those at the highest clock. "
	  "Unconfirmed: the scale may be wrong.",
	  UNIT_PERCENT, GROUP_VERTICES, "100 * vertex_stalls / (t * max_hz * cores)",
	  COUNTER_ON_REQUEST },
	{ NAME_MEMORY_STALL,
	  "Cycles that L2 waited for memory, as a share of those at the highest clock. "
	  "Unconfirmed: the scale may be wrong.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * arbiter_stalls / (t * max_hz * cores)",
	  COUNTER_ON_REQUEST },
};

static const struct counter_spec from_a7xx[] = {
	{ NAME_TEXTURE_STALL, "Share of the GPU's active cycles that shaders waited for textures.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * texture_stalls / (cores * busy)", COUNTER_DEFAULT },
	{ NAME_VERTEX_STALL, "Share of the GPU's active cycles spent waiting for vertex data.",
	  UNIT_PERCENT, GROUP_VERTICES, "100 * vertex_stalls / busy", COUNTER_DEFAULT },
	{ NAME_MEMORY_STALL, "Share of the GPU's active cycles that L2 waited for memory.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * arbiter_stalls / (4 * busy)", COUNTER_DEFAULT },
};

static const struct counter_spec ray_tracing[] = {
	{ "Ray-box intersections",
	  "Intersections of a ray and a bounding box that the ray tracing units worked out.",
	  PER(UNIT_SECOND), GROUP_RAY_TRACING, "ray_boxes / t", COUNTER_ON_REQUEST },
	{ "Ray-triangle intersections",
	  "Intersections of a ray and a triangle that the ray tracing units worked out.",
	  PER(UNIT_SECOND), GROUP_RAY_TRACING, "ray_triangles / t", COUNTER_ON_REQUEST },
};

static const struct counter_spec provisional_ray_tracing[] = {
	{ "Ray tracing unit utilization", "Share of shader cycles in which that unit had work.",
	  UNIT_PERCENT, GROUP_RAY_TRACING, "100 * ray_busy / shader_busy", COUNTER_OUTSIDE_ALL },
	{ "Ray-box intersections per query", "Boxes tested for each ray query instruction.",
	  UNIT_NONE, GROUP_RAY_TRACING, "ray_boxes / ray_queries", COUNTER_OUTSIDE_ALL },
	{ "Ray-triangle intersections per query",
	  "Triangles tested for each ray query instruction.", UNIT_NONE, GROUP_RAY_TRACING,
	  "ray_triangles / ray_queries", COUNTER_OUTSIDE_ALL },
	{ "BVH fetch latency", "Mean cycles to fetch a node of an acceleration structure.",
	  UNIT_NONE, GROUP_RAY_TRACING, "bvh_cycles / bvh_fetches", COUNTER_OUTSIDE_ALL },
	{ "BVH fetch stall rate",
	  "Cycles that shaders waited for the ray tracing unit, against the GPU's active cycles.",
	  UNIT_PERCENT, GROUP_RAY_TRACING, "min(100, 100 * ray_stalls / busy)",
	  COUNTER_OUTSIDE_ALL },
};

/* Terms that differ between families, or that some have no single countable for. */
static const struct term {
	const char *name;
	enum adreno_family first, last;
	const char *formula;
} terms[] = {
	{ "preemptions", ADRENO_A630, ADRENO_A6XX, "preemption_events" },
	{ "preemptions", ADRENO_A7XX, ADRENO_A8XX, "preemption_events / 2" },
	{ "fragments", ADRENO_A630, ADRENO_A6XX, "4 * quads" },
	/* From a7xx, each shader processor has two halves, which count separately. */
	{ "cores", ADRENO_A630, ADRENO_A6XX, "processors" },
	{ "cores", ADRENO_A7XX, ADRENO_A8XX, "2 * processors" },
	{ "lanes", ADRENO_A630, ADRENO_A6XX, "256" },
	{ "lanes", ADRENO_A7XX, ADRENO_A8XX, "128" },
	{ "efu_cycles", ADRENO_A630, ADRENO_A6XX, "efu_working / 2" },
	{ "efu_cycles", ADRENO_A7XX, ADRENO_A8XX, "efu_working" },
	/* From a7xx, the fragment stage's count includes compute. */
	{ "fragment_working", ADRENO_A630, ADRENO_A6XX, "fs_working" },
	{ "fragment_working", ADRENO_A7XX, ADRENO_A8XX, "max(fs_working - cs_working, 0)" },
	{ "all_working", ADRENO_A630, ADRENO_A6XX, "vs_working + fs_working + cs_working" },
	{ "all_working", ADRENO_A7XX, ADRENO_A8XX, "vs_working + fs_working" },
	{ "texture_l2_misses", ADRENO_A630, ADRENO_A6XX, "texture_beats / 2" },
	{ "texture_l2_misses", ADRENO_A7XX, ADRENO_A8XX, "2 * texture_beats" },
	{ "read_beats", ADRENO_A6XX, ADRENO_A7XX, "read0 + read1" },
	{ "read_beats", ADRENO_A8XX, ADRENO_A8XX, "read0 + read1 + read2 + read3" },
	{ "write_beats", ADRENO_A6XX, ADRENO_A7XX, "write0 + write1" },
	{ "write_beats", ADRENO_A8XX, ADRENO_A8XX, "write0 + write1 + write2 + write3" },
};

/* With a reason for doubt, the counters give it and are not defaults. */
static void add_table(struct source *source, const struct counter_spec *specs, size_t count,
		      const char *doubt)
{
	for (size_t i = 0; i < count; i++) {
		struct counter_spec spec = specs[i];
		char description[256];
		if (doubt) {
			format_into(description, sizeof(description), "%s Unconfirmed: %s.",
				    spec.description, doubt);
			spec.description = description;
			spec.flags &= ~(uint32_t)COUNTER_DEFAULT;
		}
		source_add_counters(source, &spec, 1);
	}
}

void adreno_add_counters(struct source *source, const struct adreno_chip *chip, double max_hz)
{
	if (max_hz > 0)
		source_define_number(source, "max_hz", max_hz);
	if (chip->shader_processors > 0)
		source_define_number(source, "processors", chip->shader_processors);
	for (const struct term *term = terms; term < terms + ARRAY_LEN(terms); term++) {
		if (term->first <= chip->family && chip->family <= term->last)
			source_define(source, term->name, term->formula);
	}

	bool is_a6xx = chip->family <= ADRENO_A6XX;
	const char *doubt = is_a6xx ? "the formula is the a7xx's" : NULL;
	add_table(source, every_family, ARRAY_LEN(every_family), NULL);
	add_table(source, known_from_a7xx, ARRAY_LEN(known_from_a7xx), doubt);
	add_table(source, known_on_a7xx, ARRAY_LEN(known_on_a7xx),
		  chip->family == ADRENO_A8XX ? "it adds up four bus channels" : doubt);
	if (is_a6xx)
		add_table(source, a6xx, ARRAY_LEN(a6xx), NULL);
	else
		add_table(source, from_a7xx, ARRAY_LEN(from_a7xx), NULL);
	if (chip->traces_rays) {
		add_table(source, ray_tracing, ARRAY_LEN(ray_tracing), NULL);
		add_table(source, provisional_ray_tracing, ARRAY_LEN(provisional_ray_tracing),
			  "Mesa could not verify it");
	}
}
