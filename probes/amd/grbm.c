/*
 * Which blocks of the graphics pipeline are busy, by polling two status registers. Each poll keeps
 * the graphics core powered for 100 ms, so nothing here is on by default.
 */
#include <amdgpu_drm.h>
#include <errno.h>
#include <xf86drm.h>

#include "base/clock.h"
#include "probes/amd/amdgpu.h"
#include "probes/linux/node.h"

#define POLL_GAP_NS NS_PER_MS
#define MAX_POLLS 100

enum {
	STATUS,
	STATUS2,
	REGISTER_COUNT
};

static const uint32_t register_offsets[REGISTER_COUNT] = { 0x2004, 0x2002 };

#define POLLS_TAG UINT32_MAX

#define ANY 0, GFX(99, 0)
#define FROM(major, minor) GFX(major, minor), GFX(12, 99)

/* From the kernel's gc_*_sh_mask.h. */
static const struct block {
	const char *name;
	const char *what;
	uint32_t group;
	unsigned status, bit;
	int64_t first_gfx, last_gfx;
} blocks[] = {
	{ "Graphics pipe", "any part of the graphics pipe", GROUP_SYSTEM, STATUS, 31, ANY },
	{ "CB", "the colour blocks", GROUP_FRAGMENTS, STATUS, 30, ANY },
	{ "CP", "the command processor", GROUP_SYSTEM, STATUS, 29, ANY },
	{ "DB", "the depth blocks", GROUP_FRAGMENTS, STATUS, 26, ANY },
	{ "PA", "primitive assembly", GROUP_PRIMITIVES, STATUS, 25, ANY },
	{ "SC", "the scan converters", GROUP_FRAGMENTS, STATUS, 24, ANY },
	{ "SPI", "the shaders", GROUP_COMPUTE, STATUS, 22, ANY },
	{ "SX", "shader export", GROUP_FRAGMENTS, STATUS, 20, ANY },
	{ "TA", "the texture addressers", GROUP_MEMORY, STATUS, 14, ANY },
	{ "GE", "the geometry engine", GROUP_VERTICES, STATUS, 21, FROM(10, 0) },
	{ "WD", "the work distributor", GROUP_VERTICES, STATUS, 21, GFX(7, 0), GFX(9, 99) },
	{ "IA", "input assembly", GROUP_VERTICES, STATUS, 19, GFX(6, 0), GFX(9, 99) },
	{ "VGT", "the vertex grouper", GROUP_VERTICES, STATUS, 17, GFX(6, 0), GFX(9, 99) },
	{ "GDS", "the global data share", GROUP_COMPUTE, STATUS, 15, GFX(6, 0), GFX(11, 99) },
	{ "CPG", "the graphics command processor", GROUP_SYSTEM, STATUS2, 30, ANY },
	{ "CPC", "the compute command processor", GROUP_COMPUTE, STATUS2, 29, ANY },
	{ "CPF", "the command fetcher", GROUP_SYSTEM, STATUS2, 28, ANY },
	{ "TC", "the texture caches", GROUP_MEMORY, STATUS2, 25, GFX(7, 0), GFX(9, 99) },
	{ "TCP", "the texture caches", GROUP_MEMORY, STATUS2, 25, GFX(10, 0), GFX(10, 2) },
	{ "TCP", "the texture caches", GROUP_MEMORY, STATUS2, 27, FROM(10, 3) },
	{ "RLC", "the run list controller", GROUP_SYSTEM, STATUS2, 24, GFX(7, 0), GFX(10, 2) },
	{ "RLC", "the run list controller", GROUP_SYSTEM, STATUS2, 26, FROM(10, 3) },
	{ "SDMA", "the copy engines", GROUP_MEMORY, STATUS2, 21, FROM(10, 0) },
	{ "RMI", "the render memory interface", GROUP_MEMORY, STATUS2, 17, GFX(9, 0), GFX(11, 99) },
	{ "EA", "the memory arbiter", GROUP_MEMORY, STATUS2, 16, FROM(9, 0) },
	{ "UTCL2", "the address translation cache", GROUP_MEMORY, STATUS2, 15, FROM(9, 0) },
};

struct poller {
	int fd;
	uint64_t polls;
	uint64_t seen_busy[ARRAY_LEN(blocks)];
};

static int poll_once(struct poller *poller, const bool is_wanted[REGISTER_COUNT])
{
	uint32_t values[REGISTER_COUNT] = { 0 };
	for (size_t i = 0; i < REGISTER_COUNT; i++) {
		struct drm_amdgpu_info query = {
			.return_pointer = (uintptr_t)&values[i],
			.return_size = sizeof(values[i]),
			.query = AMDGPU_INFO_READ_MMR_REG,
			.read_mmr_reg = { register_offsets[i], .count = 1, .instance = UINT32_MAX },
		};
		int error = is_wanted[i] ? drmCommandWrite(poller->fd, DRM_AMDGPU_INFO, &query,
							   sizeof(query))
					 : 0;
		/* A device that has dropped off the bus reads as all ones. */
		if (error < 0 || values[i] == UINT32_MAX)
			return error < 0 ? error : -EIO;
	}
	poller->polls++;
	for (size_t i = 0; i < ARRAY_LEN(blocks); i++)
		poller->seen_busy[i] += values[blocks[i].status] >> blocks[i].bit & 1;
	return 0;
}

/* One poll would give only 0 or 100, so a read polls through most of its period. */
static int read_blocks(struct source *source, const struct source_request *request,
		       struct sample *sample)
{
	struct poller *poller = source->data;
	bool is_wanted[REGISTER_COUNT] = { false };
	for (size_t i = 0; i < request->count; i++) {
		if (request->tags[i] != POLLS_TAG)
			is_wanted[blocks[request->tags[i]].status] = true;
	}

	int64_t end_ns = clock_now_ns() + MIN(request->period_ns * 3 / 4, MAX_POLLS * POLL_GAP_NS);
	const struct timespec gap = timespec_from_ns(POLL_GAP_NS);
	int error;
	while ((error = poll_once(poller, is_wanted)) == 0 && clock_now_ns() + POLL_GAP_NS < end_ns)
		nanosleep(&gap, NULL);

	for (size_t i = 0; i < request->count; i++) {
		uint32_t tag = request->tags[i];
		sample->values[request->inputs[i]].total =
			tag == POLLS_TAG ? poller->polls : poller->seen_busy[tag];
	}
	return error;
}

static const struct source_ops grbm_ops = {
	.open = source_open_node,
	.read = read_blocks,
	.close = source_close_fd,
	.destroy = source_free_data,
};

static void add_block(struct source *source, uint32_t index)
{
	const struct block *block = &blocks[index];
	char input[16], name[32], description[160], formula[48];
	format_into(input, sizeof(input), "block%u", index);
	format_into(name, sizeof(name), "GRBM %s busy", block->name);
	format_into(description, sizeof(description),
		    "Share of polls that found %s busy. Polling keeps the core powered.",
		    block->what);
	format_into(formula, sizeof(formula), "100 * %s / polls", input);
	source_add_input(source, input, (struct source_input){ INPUT_TOTAL, .tag = index });
	struct counter_spec spec = { name,         description, UNIT_PERCENT,
				     block->group, formula,     COUNTER_ON_REQUEST };
	source_add_counters(source, &spec, 1);
}

void amdgpu_attach_grbm(struct gpu *gpu)
{
	if (!gpu->identity.node[0] || !root_exists("%s", gpu->identity.node))
		return;
	struct source *source =
		source_create(gpu, "GRBM", &grbm_ops, xcalloc(1, sizeof(struct poller)));
	source->power = SOURCE_AWAKE_WHILE_OPEN;
	source->is_slow = true;
	source_add_input(source, "polls", (struct source_input){ INPUT_TOTAL, .tag = POLLS_TAG });

	int64_t gfx = amdgpu_gfx_version(&gpu->identity);
	for (uint32_t i = 0; i < ARRAY_LEN(blocks); i++) {
		if (gfx >= blocks[i].first_gfx && gfx <= blocks[i].last_gfx)
			add_block(source, i);
	}
}
