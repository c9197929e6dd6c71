/* The GPU of the Raspberry Pi 4 and 5: the time that each of its queues runs, from gpu_stats. */
#include "probes/v3d/v3d.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "probes/linux/node.h"
#include "probes/offer.h"
#include "probes/probe.h"

#define SOURCE_NAME "V3D queues"
#define STATS_MAX 1024

/* Each queue has two inputs, tagged 2n for its run time and 2n + 1 for its jobs. */
static const char *const queues[] = { "bin", "render", "csd", "tfu" };

/* The queues run side by side, so their times are never added. */
static const struct counter_spec counters[] = {
	{ NAME_BUSY, "Share of wall time in which the busiest of the GPU's queues ran.",
	  UNIT_PERCENT, GROUP_SYSTEM, "max(bin_ns, render_ns, csd_ns, tfu_ns) / (1e7 * t)",
	  COUNTER_DEFAULT },
	{ "Binning queue busy", "Share of wall time spent sorting primitives into tiles.",
	  UNIT_PERCENT, GROUP_VERTICES, "bin_ns / (1e7 * t)", COUNTER_DEFAULT },
	{ "Render queue busy", "Share of wall time spent drawing tiles.", UNIT_PERCENT,
	  GROUP_FRAGMENTS, "render_ns / (1e7 * t)", COUNTER_DEFAULT },
	{ "Compute queue busy", "Share of wall time spent on compute shaders.", UNIT_PERCENT,
	  GROUP_COMPUTE, "csd_ns / (1e7 * t)", COUNTER_DEFAULT },
	{ "Texture formatting queue busy",
	  "Share of wall time spent converting and scaling textures.", UNIT_PERCENT, GROUP_MEMORY,
	  "tfu_ns / (1e7 * t)", COUNTER_ON_REQUEST },
	{ "Render jobs", "Render jobs that finished.", PER(UNIT_SECOND), GROUP_FRAGMENTS,
	  "render_jobs / t", COUNTER_ON_REQUEST },
	{ "Compute jobs", "Compute jobs that finished.", PER(UNIT_SECOND), GROUP_COMPUTE,
	  "csd_jobs / t", COUNTER_ON_REQUEST },
};

/* After a header, each row has a queue, a timestamp, its jobs and its run time in nanoseconds. */
static bool find_row(const char *text, const char *queue, uint64_t *jobs, uint64_t *runtime_ns)
{
	char start[16];
	format_into(start, sizeof(start), "\n%s\t", queue);
	const char *at = strstr(text, start);
	if (!at)
		return false;
	at += strlen(start);

	uint64_t fields[3];
	for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
		char *end;
		fields[i] = strtoull(at, &end, 10);
		if (end == at)
			return false;
		at = end;
	}
	*jobs = fields[1];
	*runtime_ns = fields[2];
	return true;
}

static int open_stats(struct source *source, const struct source_request *request)
{
	(void)request;
	int *fd = source->data;
	*fd = root_open(O_RDONLY, "%s/gpu_stats", source->gpu->identity.device_dir);
	return MIN(*fd, 0);
}

static int read_stats(struct source *source, const struct source_request *request,
		      struct sample *sample)
{
	char text[STATS_MAX];
	ssize_t length = reread_text(*(int *)source->data, text, sizeof(text));
	if (length < 0)
		return (int)length;
	for (size_t i = 0; i < request->count; i++) {
		uint64_t jobs, runtime_ns;
		uint32_t tag = request->tags[i];
		if (find_row(text, queues[tag / 2], &jobs, &runtime_ns))
			sample->values[request->inputs[i]].total = tag % 2 ? jobs : runtime_ns;
		else
			sample->gap_reason = "gpu_stats lacks a queue";
	}
	return 0;
}

static const struct source_ops stats_ops = {
	.open = open_stats,
	.read = read_stats,
	.close = source_close_fd,
	.destroy = source_free_data,
};

static void add_queues(struct gpu *gpu)
{
	char path[2 * ROOT_PATH_MAX], text[STATS_MAX];
	format_into(path, sizeof(path), "%s/gpu_stats", gpu->identity.device_dir);
	ssize_t length = root_read(text, sizeof(text), "%s", path);
	if (length == -ENOENT)
		offer_blame(gpu, ROLE_BUSY,
			    gpu_add_obstacle(gpu, SOURCE_NAME, "use Linux 6.8 or later",
					     "this kernel's v3d driver has no gpu_stats file"));
	else if (length < 0)
		offer_blame_file(gpu, ROLE_BUSY, SOURCE_NAME, path, (int)length);
	if (length < 0)
		return;

	struct source *source =
		source_create(gpu, SOURCE_NAME, &stats_ops, xcalloc(1, sizeof(int)));
	for (uint32_t i = 0; i < ARRAY_LEN(queues); i++) {
		char name[16];
		format_into(name, sizeof(name), "%s_ns", queues[i]);
		source_add_input(
			source, name,
			(struct source_input){ INPUT_BUSY_NS, 2 * i, .signals_work = true });
		format_into(name, sizeof(name), "%s_jobs", queues[i]);
		source_add_input(source, name,
				 (struct source_input){ INPUT_TOTAL, .tag = 2 * i + 1 });
	}
	source_add_counters(source, counters, ARRAY_LEN(counters));
}

static void attach(struct gpu *gpu)
{
	if (!gpu_has_driver(gpu, "v3d"))
		return;
	add_queues(gpu);
	v3d_add_counters(gpu);
}

const struct probe v3d_probe = { .attach = attach };
