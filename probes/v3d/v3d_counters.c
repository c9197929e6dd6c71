/*
 * V3D's hardware counters, through a global monitor. While one is set, the jobs of programs that
 * use a monitor of their own fail, so none of these is a default.
 */
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "probes/linux/node.h"
#include "probes/offer.h"
#include "probes/v3d/v3d.h"
#include "probes/v3d/v3d_abi.h"

#define SOURCE_NAME "V3D counters"
#define BLOCK "V3D"
/* A read stops the counting until the next job starts, so each one loses a little. */
#define MIN_PERIOD_NS (100 * NS_PER_MS)
/* The registers have 32 bits, and the busiest of them gain about three a cycle. */
#define MAX_PERIOD_NS (500 * NS_PER_MS)
#define MAX_INTERVAL_NS (1400 * NS_PER_MS)

struct monitor {
	int fd;
	unsigned counter_count; /* that the GPU has */
	uint32_t id;
	int64_t read_at_ns;
};

/* V3D 4.2 and 7.1 number these differently, and each lacks some. */
static const struct {
	const char *name;
	const char *kernel_name;
} named_inputs[] = {
	{ "cycles", "cycle-count" },
	{ "binning_cycles", "CLE-bin-thread-active-cycles" },
	{ "render_cycles", "CLE-render-thread-active-cycles" },
	{ "compute_cycles", "compute-active-cycles" },
	{ "binned", "PTB-primitives-binned" },
	{ "clipped", "PTB-primitives-need-clipping" },
	{ "outside", "PTB-primitives-discarded-outside-viewport" },
	{ "reversed", "PTB-primitives-discarded-reversed" },
	{ "quads", "FEP-valid-quads" },
	{ "quads_failed", "TLB-quads-not-passing-z-and-stencil-test" },
	{ "quads_passed", "TLB-quads-passing-z-and-stencil-test" },
	{ "quads_written", "TLB-quads-written-to-color-buffer" },
	{ "fragment_running", "QPU-total-active-clk-cycles-fragment-shading" },
	{ "fragment_waiting", "QPU-total-clk-cycles-waiting-fragment-shading" },
	{ "instruction_hits", "QPU-total-instr-cache-hit" },
	{ "instruction_misses", "QPU-total-instr-cache-miss" },
	{ "uniform_hits", "QPU-total-uniform-cache-hit" },
	{ "uniform_misses", "QPU-total-uniform-cache-miss" },
	{ "texture_quads", "TMU-total-text-quads-access" },
	{ "l2_hits", "L2T-total-cache-hit" },
	{ "l2_misses", "L2T-total-cache-miss" },
};

#define PRIMITIVES_PER_SECOND (UNIT_PRIMITIVE | PER(UNIT_SECOND))

static const struct counter_spec counters[] = {
	{ "GPU cycles", "Cycles of the GPU's clock while it was being counted.", PER(UNIT_SECOND),
	  GROUP_SYSTEM, "cycles / t", COUNTER_ON_REQUEST },
	{ "Binning cycle rate", "Share of the counted cycles with binning work running.",
	  UNIT_PERCENT, GROUP_VERTICES, "100 * binning_cycles / cycles", COUNTER_ON_REQUEST },
	{ "Render cycle rate", "Share of the counted cycles with rendering work running.",
	  UNIT_PERCENT, GROUP_FRAGMENTS, "100 * render_cycles / cycles", COUNTER_ON_REQUEST },
	{ "Compute cycle rate", "Share of the counted cycles with compute work running.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * compute_cycles / cycles", COUNTER_ON_REQUEST },
	{ "Binned primitives", "Primitives sorted into tiles.", PRIMITIVES_PER_SECOND,
	  GROUP_PRIMITIVES, "binned / t", COUNTER_ON_REQUEST },
	{ "Clipped primitives", "Primitives that had to be cut at the edge of the view.",
	  PRIMITIVES_PER_SECOND, GROUP_PRIMITIVES, "clipped / t", COUNTER_ON_REQUEST },
	{ "Culled primitives", "Primitives thrown out for lying outside the view or facing away.",
	  PRIMITIVES_PER_SECOND, GROUP_PRIMITIVES, "(outside + reversed) / t", COUNTER_ON_REQUEST },
	{ "Rasterized quads", "Blocks of 2x2 pixels that the rasterizer produced.",
	  PER(UNIT_SECOND), GROUP_FRAGMENTS, "quads / t", COUNTER_ON_REQUEST },
	{ "Written quads", "Quads that reached the colour buffer.", PER(UNIT_SECOND),
	  GROUP_FRAGMENTS, "quads_written / t", COUNTER_ON_REQUEST },
	{ "Depth and stencil kill rate", "Share of tested quads in which every pixel failed.",
	  UNIT_PERCENT, GROUP_FRAGMENTS, "100 * quads_failed / (quads_failed + quads_passed)",
	  COUNTER_ON_REQUEST },
	{ "Fragment shader stall rate",
	  "Share of fragment shaders' cycles that they spent waiting.", UNIT_PERCENT,
	  GROUP_FRAGMENTS, "100 * fragment_waiting / (fragment_waiting + fragment_running)",
	  COUNTER_ON_REQUEST },
	{ "Texture quads", "Texture lookups, each for a quad.", PER(UNIT_SECOND), GROUP_MEMORY,
	  "texture_quads / t", COUNTER_ON_REQUEST },
	{ "Instruction cache miss rate", "Share of shader instruction fetches that missed.",
	  UNIT_PERCENT, GROUP_MEMORY,
	  "100 * instruction_misses / (instruction_misses + instruction_hits)",
	  COUNTER_ON_REQUEST },
	{ "Uniform cache miss rate", "Share of uniform fetches that missed.", UNIT_PERCENT,
	  GROUP_MEMORY, "100 * uniform_misses / (uniform_misses + uniform_hits)",
	  COUNTER_ON_REQUEST },
	{ "L2 miss rate", "Share of L2 cache lookups that missed.", UNIT_PERCENT, GROUP_MEMORY,
	  "100 * l2_misses / (l2_misses + l2_hits)", COUNTER_ON_REQUEST },
};

static int start_monitor(struct source *source, const struct source_request *request)
{
	struct monitor *monitor = source->data;
	struct v3d_monitor wanted = { .count = (uint32_t)request->count };
	if (request->count > V3D_MONITOR_SLOTS)
		return -E2BIG;
	for (size_t i = 0; i < request->count; i++)
		wanted.counters[i] = (uint8_t)request->tags[i];
	int error = node_ioctl(monitor->fd, V3D_MONITOR_CREATE, &wanted);
	if (error)
		return error;

	monitor->id = wanted.id;
	error = node_ioctl(monitor->fd, V3D_MONITOR_SET_GLOBAL,
			   &(struct v3d_global){ .id = wanted.id });
	source->failure = error == -EBUSY    ? "another program has the global monitor"
			  : error == -EINVAL ? "global monitors need Linux 6.14 or later"
					     : NULL;
	return error;
}

static int open_monitor(struct source *source, const struct source_request *request)
{
	struct monitor *monitor = source->data;
	int error = source_open_node(source, request);
	if (!error)
		error = start_monitor(source, request);
	if (error)
		close_fd(&monitor->fd);
	monitor->read_at_ns = clock_now_ns();
	return error;
}

static int read_monitor(struct source *source, const struct source_request *request,
			struct sample *sample)
{
	struct monitor *monitor = source->data;
	uint64_t totals[V3D_MONITOR_SLOTS] = { 0 };
	struct v3d_values values = { .id = monitor->id, .values = (uintptr_t)totals };
	int error = node_ioctl(monitor->fd, V3D_MONITOR_GET_VALUES, &values);
	if (error)
		return error;
	for (size_t i = 0; i < request->count; i++)
		sample->values[request->inputs[i]].total = totals[i];

	int64_t now_ns = clock_now_ns();
	if (now_ns - monitor->read_at_ns > MAX_INTERVAL_NS) {
		sample->restarted = true;
		sample->gap_reason = "a read came so late that counters may have wrapped";
	}
	monitor->read_at_ns = now_ns;
	return 0;
}

static void close_monitor(struct source *source)
{
	struct monitor *monitor = source->data;
	node_ioctl(monitor->fd, V3D_MONITOR_SET_GLOBAL,
		   &(struct v3d_global){ V3D_GLOBAL_CLEAR, monitor->id });
	close_fd(&monitor->fd);
}

static struct source_input counter_input(unsigned index)
{
	return (struct source_input){ INPUT_TOTAL, index, .block = 1 };
}

static int add_raw(struct source *source, const char *block, unsigned index)
{
	const struct monitor *monitor = source->data;
	if (strcmp(block, BLOCK) != 0 || index >= monitor->counter_count)
		return -ENOENT;
	return offer_raw_input(source, counter_input(index));
}

static const struct source_ops monitor_ops = {
	.open = open_monitor,
	.read = read_monitor,
	.close = close_monitor,
	.destroy = source_free_data,
	.add_raw = add_raw,
};

static void add_source(struct gpu *gpu, int fd)
{
	struct v3d_param count = { .param = V3D_PARAM_COUNTER_COUNT };
	if (node_ioctl(fd, V3D_GET_PARAM, &count) < 0) {
		gpu_add_obstacle(gpu, SOURCE_NAME, "use Linux 6.14 or later",
				 "this kernel's v3d driver has no system-wide counters");
		return;
	}

	struct monitor *monitor = xcalloc(1, sizeof(*monitor));
	monitor->counter_count = (unsigned)MIN(count.value, UINT8_MAX + 1);
	struct source *source = source_create(gpu, SOURCE_NAME, &monitor_ops, monitor);
	source->min_period_ns = MIN_PERIOD_NS;
	source->max_period_ns = MAX_PERIOD_NS;
	source_add_block(source,
			 (struct counter_block){ BLOCK, "All counters", V3D_MONITOR_SLOTS });
	for (unsigned index = 0; index < monitor->counter_count; index++) {
		struct v3d_counter counter = { .index = (uint8_t)index };
		node_ioctl(fd, V3D_GET_COUNTER, &counter);
		for (size_t i = 0; i < ARRAY_LEN(named_inputs); i++) {
			if (strncmp(counter.name, named_inputs[i].kernel_name,
				    sizeof(counter.name)) == 0)
				source_add_input(source, named_inputs[i].name,
						 counter_input(index));
		}
	}
	source_add_counters(source, counters, ARRAY_LEN(counters));
}

void v3d_add_counters(struct gpu *gpu)
{
	if (!gpu->identity.node[0])
		return;
	int fd = node_open_or_explain(gpu, SOURCE_NAME);
	if (fd >= 0)
		add_source(gpu, fd);
	close_fd(&fd);
}
