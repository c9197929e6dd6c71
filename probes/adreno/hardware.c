#include "probes/adreno/hardware.h"

#include <errno.h>
#include <string.h>

#include "probes/adreno/counters.h"
#include "probes/gpu.h"
#include "probes/offer.h"

#define ANY_COUNTABLE 1024
#define NONE (-1)

enum {
	CP,
	RBBM,
	PC,
	VFD,
	HLSQ,
	VPC,
	TSE,
	RAS,
	UCHE,
	TP,
	SP,
	RB,
	VBIF = ADRENO_GROUP_VBIF,
	VBIF_PWR,
	VSC = 0x17,
	CCU,
	LRZ,
	CMP,
	ALWAYSON,
	UFC = 0x2b,
	BV_CP,
	BV_PC,
	BV_VFD,
	BV_VPC,
	BV_TP,
	BV_SP,
	BV_UFC,
	BV_TSE,
	BV_RAS,
	BV_LRZ,
	BV_HLSQ,
};

#define GROUP(id, description, countables) [id] = { #id, description, countables }

static const struct group {
	const char *name;
	const char *description;
	unsigned countables;
} groups[ADRENO_GROUP_LIMIT] = {
	GROUP(CP, "Command processor", ANY_COUNTABLE),
	GROUP(RBBM, "Status of the whole GPU", ANY_COUNTABLE),
	GROUP(PC, "Primitive assembly", ANY_COUNTABLE),
	GROUP(VFD, "Vertex fetch", ANY_COUNTABLE),
	GROUP(HLSQ, "Shader dispatch", ANY_COUNTABLE),
	GROUP(VPC, "Varying and position cache", ANY_COUNTABLE),
	GROUP(TSE, "Triangle setup", ANY_COUNTABLE),
	GROUP(RAS, "Rasteriser", ANY_COUNTABLE),
	GROUP(UCHE, "L2 cache", ANY_COUNTABLE),
	GROUP(TP, "Texture pipes", ANY_COUNTABLE),
	GROUP(SP, "Shader processors", ANY_COUNTABLE),
	GROUP(RB, "Render back end", ANY_COUNTABLE),
	GROUP(VBIF, "Memory bus", 128),
	GROUP(VBIF_PWR, "Memory bus waits", 3),
	GROUP(VSC, "Visibility streams", ANY_COUNTABLE),
	GROUP(CCU, "Colour and depth cache", ANY_COUNTABLE),
	GROUP(LRZ, "Low-resolution depth test", ANY_COUNTABLE),
	GROUP(CMP, "Image compression", ANY_COUNTABLE),
	GROUP(ALWAYSON, "The 19.2 MHz timer", 1),
	GROUP(UFC, "Cache of compression flags", ANY_COUNTABLE),
	GROUP(BV_CP, "Command processor of the binning pipe", ANY_COUNTABLE),
	GROUP(BV_PC, "Primitive assembly of the binning pipe", ANY_COUNTABLE),
	GROUP(BV_VFD, "Vertex fetch of the binning pipe", ANY_COUNTABLE),
	GROUP(BV_VPC, "Varying and position cache of the binning pipe", ANY_COUNTABLE),
	GROUP(BV_TP, "Texture work for the binning pipe", ANY_COUNTABLE),
	GROUP(BV_SP, "Shader work for the binning pipe", ANY_COUNTABLE),
	GROUP(BV_UFC, "Compression flags of the binning pipe", ANY_COUNTABLE),
	GROUP(BV_TSE, "Triangle setup of the binning pipe", ANY_COUNTABLE),
	GROUP(BV_RAS, "Rasteriser of the binning pipe", ANY_COUNTABLE),
	GROUP(BV_LRZ, "Low-resolution depth test of the binning pipe", ANY_COUNTABLE),
	GROUP(BV_HLSQ, "Shader dispatch of the binning pipe", ANY_COUNTABLE),
};

/* The comments give the names in Linux's register files, less their PERF_ and group prefixes. */
static const struct countable {
	const char *name; /* in formulas */
	uint32_t group;
	int16_t index[ADRENO_FAMILY_COUNT]; /* a630, a6xx, a7xx, a8xx */
	uint32_t twin; /* the binning pipe's group, whose count is added where it exists; or 0 */
} countables[] = {
	{ "busy", CP, { 2, 2, NONE, NONE }, 0 },              /* BUSY_CYCLES */
	{ "busy", RBBM, { NONE, NONE, 6, 3 }, 0 },            /* STATUS_MASKED */
	{ "cycles", CP, { 0, 0, 0, 1 }, 0 },                  /* ALWAYS_COUNT */
	{ "preemption_events", CP, { 3, 3, 3, 4 }, 0 },       /* NUM_PREEMPTIONS */
	{ "preemption_cycles", CP, { 4, 4, 4, 5 }, 0 },       /* PREEMPTION_REACTION_DELAY */
	{ "vertex_stalls", PC, { 2, 2, 2, 62 }, BV_PC },      /* STALL_CYCLES_VFD */
	{ "vertex_hits", PC, { 20, 20, 19, 68 }, BV_PC },     /* VERTEX_HITS */
	{ "vertices", PC, { 26, 26, 25, 73 }, BV_PC },        /* VS_INVOCATIONS */
	{ "quads", HLSQ, { 8, 8, NONE, NONE }, 0 },           /* QUADS */
	{ "primitives", TSE, { 6, 6, 6, 7 }, 0 },             /* INPUT_PRIM */
	{ "rejected", TSE, { 8, 8, 8, 9 }, 0 },               /* TRIVAL_REJ_PRIM */
	{ "clipped", TSE, { 9, 9, 9, 10 }, 0 },               /* CLIPPED_PRIM */
	{ "visible", TSE, { 14, 14, 14, 15 }, 0 },            /* OUTPUT_VISIBLE_PRIM */
	{ "arbiter_stalls", UCHE, { 1, 1, 1, 2 }, 0 },        /* STALL_CYCLES_ARBITER */
	{ "texture_beats", UCHE, { 4, 4, 4, 26 }, 0 },        /* VBIF_READ_BEATS_TP */
	{ "vertex_beats", UCHE, { 5, 5, 5, 27 }, 0 },         /* VBIF_READ_BEATS_VFD */
	{ "shader_beats", UCHE, { 8, 8, 8, 25 }, 0 },         /* VBIF_READ_BEATS_SP */
	{ "texture_requests", UCHE, { 9, 9, 9, 12 }, 0 },     /* READ_REQUESTS_TP */
	{ "shader_reads", UCHE, { 13, 13, 13, 11 }, 0 },      /* READ_REQUESTS_SP */
	{ "shader_writes", UCHE, { 15, 15, 15, 21 }, 0 },     /* WRITE_REQUESTS_SP */
	{ "evictions", UCHE, { 18, 18, 18, 40 }, 0 },         /* EVICTS */
	{ "compressed_beats", CMP, { 7, 7, 7, 8 }, 0 },       /* CMPDECMP_VBIF_READ_DATA */
	{ "texture_busy", TP, { 0, 0, 0, 1 }, 0 },            /* BUSY_CYCLES */
	{ "l1_requests", TP, { 6, 6, 6, 7 }, BV_TP },         /* L1_CACHELINE_REQUESTS */
	{ "l1_misses", TP, { 7, 7, 7, 8 }, BV_TP },           /* L1_CACHELINE_MISSES */
	{ "texels", TP, { 10, 10, 10, 11 }, BV_TP },          /* OUTPUT_PIXELS */
	{ "nearest", TP, { 25, 25, 25, 26 }, BV_TP },         /* OUTPUT_PIXELS_POINT */
	{ "linear", TP, { 26, 26, 26, 27 }, BV_TP },          /* OUTPUT_PIXELS_BILINEAR */
	{ "anisotropic", TP, { 28, 28, 28, 29 }, BV_TP },     /* OUTPUT_PIXELS_ANISO */
	{ "base_level", TP, { 29, 29, 29, 30 }, 0 },          /* OUTPUT_PIXELS_ZERO_LOD */
	{ "shader_busy", SP, { 0, 0, 0, 1 }, 0 },             /* BUSY_CYCLES */
	{ "alu_working", SP, { 1, 1, 1, 2 }, 0 },             /* ALU_WORKING_CYCLES */
	{ "efu_working", SP, { 2, 2, 2, 151 }, 0 },           /* EFU_WORKING_CYCLES */
	{ "texture_stalls", SP, { 4, 4, 4, 4 }, BV_SP },      /* STALL_CYCLES_TP */
	{ "shader_stalls", SP, { 7, 7, 7, 7 }, 0 },           /* NON_EXECUTION_CYCLES */
	{ "waves", SP, { 8, 8, 8, 8 }, 0 },                   /* WAVE_CONTEXTS */
	{ "wave_cycles", SP, { 9, 9, 9, 9 }, 0 },             /* WAVE_CONTEXT_CYCLES */
	{ "local_loads", SP, { 27, 27, 27, 27 }, 0 },         /* LM_LOAD_INSTRUCTIONS */
	{ "local_stores", SP, { 28, 28, 28, 28 }, 0 },        /* LM_STORE_INSTRUCTIONS */
	{ "local_atomics", SP, { 29, 29, 29, 29 }, 0 },       /* LM_ATOMICS */
	{ "global_loads", SP, { 30, 30, 30, 30 }, 0 },        /* GM_LOAD_INSTRUCTIONS */
	{ "global_stores", SP, { 31, 31, 31, 31 }, 0 },       /* GM_STORE_INSTRUCTIONS */
	{ "global_atomics", SP, { 32, 32, 32, 32 }, 0 },      /* GM_ATOMICS */
	{ "vs_texture", SP, { 33, 33, 33, 33 }, BV_SP },      /* VS_STAGE_TEX_INSTRUCTIONS */
	{ "vs_efu", SP, { 34, 34, 34, 34 }, BV_SP },          /* VS_STAGE_EFU_INSTRUCTIONS */
	{ "vs_full", SP, { 35, 35, 35, 35 }, BV_SP },         /* VS_STAGE_FULL_ALU_INSTRUCTIONS */
	{ "fs_efu", SP, { 39, 39, 39, 39 }, 0 },              /* FS_STAGE_EFU_INSTRUCTIONS */
	{ "fs_full", SP, { 40, 40, 40, 40 }, 0 },             /* FS_STAGE_FULL_ALU_INSTRUCTIONS */
	{ "fs_half", SP, { 41, 41, 41, 41 }, 0 },             /* FS_STAGE_HALF_ALU_INSTRUCTIONS */
	{ "code_requests", SP, { 51, 51, 51, 51 }, BV_SP },   /* ICL1_REQUESTS */
	{ "code_misses", SP, { 52, 52, 52, 52 }, BV_SP },     /* ICL1_MISSES */
	{ "load_working", SP, { 63, 63, 63, 63 }, 0 },        /* LOAD_CONTROL_WORKING_CYCLES */
	{ "fs_working", SP, { 74, 74, 74, 74 }, 0 },          /* ANY_EU_WORKING_FS_STAGE */
	{ "vs_working", SP, { 76, 76, 76, 76 }, BV_SP },      /* ANY_EU_WORKING_VS_STAGE */
	{ "cs_working", SP, { 78, 78, 78, 78 }, 0 },          /* ANY_EU_WORKING_CS_STAGE */
	{ "fragments", SP, { NONE, NONE, 101, 101 }, 0 },     /* PIXELS */
	{ "ray_queries", SP, { NONE, NONE, 122, 122 }, 0 },   /* RAY_QUERY_INSTRUCTIONS */
	{ "ray_busy", SP, { NONE, NONE, 125, 125 }, 0 },      /* RTU_BUSY_CYCLES */
	{ "bvh_cycles", SP, { NONE, NONE, 139, 139 }, 0 },    /* RTU_BVH_FETCH_LATENCY_CYCLES */
	{ "bvh_fetches", SP, { NONE, NONE, 140, 140 }, 0 },   /* RTU_BVH_FETCH_LATENCY_SAMPLES */
	{ "ray_boxes", SP, { NONE, NONE, 148, 148 }, 0 },     /* RTU_RAY_BOX_INTERSECTIONS */
	{ "ray_triangles", SP, { NONE, NONE, 149, 149 }, 0 }, /* RTU_RAY_TRIANGLE_INTERSECTIONS */
	{ "ray_stalls", SP, { NONE, NONE, 150, 150 }, 0 },    /* SCH_STALL_CYCLES_RTU */
	{ "lrz_primitives", LRZ, { 12, 12, 13, 13 }, 0 },     /* PRIM_KILLED_BY_LRZ */
	{ "lrz_tiles", LRZ, { 16, 16, 17, 17 }, 0 },          /* TILE_KILLED */
	{ "lrz_pixels", LRZ, { 17, 17, 18, 18 }, 0 },         /* TOTAL_PIXEL */
	{ "lrz_visible", LRZ, { 18, 18, 19, 19 }, 0 },        /* VISIBLE_PIXEL_AFTER_LRZ */
	/* KGSL's headers: AXI data beats, by channel */
	{ "read_beats", VBIF, { 63, NONE, NONE, NONE }, 0 },
	{ "write_beats", VBIF, { 84, NONE, NONE, NONE }, 0 },
	{ "read0", VBIF, { NONE, 34, 34, 34 }, 0 },
	{ "read1", VBIF, { NONE, 35, 35, 35 }, 0 },
	{ "read2", VBIF, { NONE, NONE, NONE, 112 }, 0 },
	{ "read3", VBIF, { NONE, NONE, NONE, 113 }, 0 },
	{ "write0", VBIF, { NONE, 46, 46, 46 }, 0 },
	{ "write1", VBIF, { NONE, 47, 47, 47 }, 0 },
	{ "write2", VBIF, { NONE, NONE, NONE, 124 }, 0 },
	{ "write3", VBIF, { NONE, NONE, NONE, 125 }, 0 },
};

const char *adreno_group_name(uint32_t group)
{
	return group < ADRENO_GROUP_LIMIT ? groups[group].name : NULL;
}

uint32_t adreno_tag(const struct adreno_chip *chip, const char *name)
{
	const struct countable *row = countables;
	while (strcmp(row->name, name) != 0 || row->index[chip->family] == NONE)
		row++;
	return ADRENO_TAG(row->group, row->index[chip->family]);
}

/* 0 if the GPU lacks the group. */
static unsigned find_block(const struct source *source, uint32_t group)
{
	const struct counter_block *blocks = source->blocks.data;
	for (unsigned i = 0; i < array_count(&source->blocks, struct counter_block); i++) {
		if (blocks[i].name == groups[group].name)
			return i + 1;
	}
	return 0;
}

unsigned adreno_group_capacity(const struct source *source, uint32_t group)
{
	const struct counter_block *blocks = source->blocks.data;
	unsigned block = find_block(source, group);
	return block ? blocks[block - 1].capacity : 0;
}

/* An input without a name is for a raw counter. */
static int add_input(struct source *source, const char *name, uint32_t group, unsigned countable)
{
	struct source_input input = {
		.kind = INPUT_TOTAL,
		.tag = ADRENO_TAG(group, countable),
		.block = find_block(source, group),
	};
	if (!input.block)
		return -ENOENT;
	return name ? source_add_input(source, name, input) : offer_raw_input(source, input);
}

/* With a twin, "render_NAME" is the first pipe's count alone. */
static void add_countable(struct source *source, const struct countable *countable, unsigned index)
{
	if (!countable->twin) {
		add_input(source, countable->name, countable->group, index);
		return;
	}
	char render[32], binning[32], sum[72];
	format_into(render, sizeof(render), "render_%s", countable->name);
	format_into(binning, sizeof(binning), "binning_%s", countable->name);
	format_into(sum, sizeof(sum), "%s + %s", render, binning);
	add_input(source, render, countable->group, index);
	bool has_twin = add_input(source, binning, countable->twin, index) >= 0;
	source_define(source, countable->name, has_twin ? sum : render);
}

void adreno_describe(struct source *source, uint32_t chip_id, double max_hz,
		     adreno_slot_query count_slots, int fd)
{
	for (uint32_t id = 0; id < ADRENO_GROUP_LIMIT; id++) {
		struct counter_block block = { groups[id].name, groups[id].description, 0 };
		if (block.name && (block.capacity = count_slots(fd, id)) > 0)
			source_add_block(source, block);
	}

	const struct adreno_chip *chip = adreno_chip_find(chip_id);
	if (!chip) {
		gpu_add_obstacle(source->gpu, source->name,
				 "select counters by number: --counters raw.GROUP.COUNTABLE",
				 "the counters of chip 0x%08x are not known by name", chip_id);
		return;
	}
	for (size_t i = 0; i < ARRAY_LEN(countables); i++) {
		int index = countables[i].index[chip->family];
		if (index != NONE)
			add_countable(source, &countables[i], (unsigned)index);
	}
	adreno_add_counters(source, chip, max_hz);
}

int adreno_add_raw(struct source *source, const char *block, unsigned index)
{
	uint32_t group = 0;
	while (group < ADRENO_GROUP_LIMIT &&
	       !(groups[group].name && strcmp(groups[group].name, block) == 0))
		group++;
	if (group == ADRENO_GROUP_LIMIT || index >= groups[group].countables)
		return -ENOENT;

	return add_input(source, NULL, group, index);
}
