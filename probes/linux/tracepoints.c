/*
 * Every change of clock and of memory, from the kernel's gpu_frequency and gpu_mem_total events,
 * where polling would miss the short ones. It reads the events as text, which the kernel has
 * already merged across CPUs.
 */
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "probes/linux/process.h"
#include "probes/linux/sysfs.h"
#include "probes/linux/trace_line.h"
#include "probes/linux/tracefs.h"
#include "probes/probe.h"

#define SOURCE_NAME "tracepoints"
#define MEMORY_EVENT "gpu_mem/gpu_mem_total"
#define MIN_PERIOD_NS (10 * NS_PER_MS)
#define MAX_PERIOD_NS (250 * NS_PER_MS) /* so that the kernel's buffer does not fill */

enum {
	INPUT_KHZ,
	INPUT_BYTES
};

/* An event may exist in a kernel whose driver never sends it, so only these are trusted. */
static const struct traced_driver {
	const char *name;
	const char *node;   /* events name only the first GPU reliably; NULL if there is but one */
	const char *marker; /* a file in the device's folder that tells this variant apart */
	const char *frequency_event;
	uint64_t clock_id; /* kbase puts a clock's index in gpu_id */
	bool has_processes;
} drivers[] = {
	{ "kgsl", .frequency_event = "kgsl/gpu_frequency", .has_processes = true },
	/* Pixel: the shader cores' clock, which is the one that its cur_freq gives. */
	{ "kbase", "/dev/mali0", "uid_time_in_state", "power/gpu_frequency", 1, true },
	{ "kbase", "/dev/mali0", NULL, "power/gpu_frequency", 0, true },
	/* msm's events are per open file, so a process's files would overwrite each other. */
	{ "msm", .has_processes = false },
};

struct tracepoints {
	const struct traced_driver *driver;
	const char *mount;
	struct tracefs_instance instance;
	int32_t named_pid; /* a burst of events is mostly from one process */
	char name[PROCESS_NAME_MAX + 1];
};

static bool take_memory(struct tracepoints *points, const struct trace_line *line,
			struct sample *sample)
{
	union reading *values = sample->values;
	if (line->pid != 0) {
		if (!points->driver->has_processes)
			return false;
		if (points->named_pid != line->pid)
			process_read_name(line->pid, points->name, sizeof(points->name));
		points->named_pid = line->pid;
		values = sample_add_process(sample, line->pid, points->name);
	}
	if (values)
		values[INPUT_BYTES].level = (double)line->value;
	return values != NULL;
}

static bool take_line(struct tracepoints *points, const char *text, struct sample *sample)
{
	struct trace_line line;
	enum trace_line_kind kind = trace_line_parse(text, &line);
	if (kind == TRACE_LINE_LOST_EVENTS)
		sample->gap_reason = "the kernel's trace buffer overflowed";

	if (kind == TRACE_LINE_FREQUENCY && line.gpu_id == points->driver->clock_id)
		sample->values[INPUT_KHZ].level = clock_in_hz((double)line.value) / 1000;
	else if (kind != TRACE_LINE_MEMORY || line.gpu_id != 0 ||
		 !take_memory(points, &line, sample))
		return false;
	sample->time_ns = line.time_ns;
	return true;
}

static int read_events(struct source *source, const struct source_request *request,
		       struct sample *sample)
{
	(void)request;
	struct tracepoints *points = source->data;
	const char *line;
	int error;
	while ((error = tracefs_next_line(&points->instance, &line)) == 0) {
		if (take_line(points, line, sample)) {
			sample->has_more = true;
			return 0;
		}
	}
	points->named_pid = 0;
	if (error != -EAGAIN)
		return error;
	return sample->gap_reason ? 0 : SOURCE_NO_SAMPLE;
}

static int open_events(struct source *source, const struct source_request *request)
{
	struct tracepoints *points = source->data;
	int error = tracefs_instance_init(&points->instance, points->mount);
	if (error)
		return error;
	for (size_t i = 0; !error && i < request->count; i++)
		error = tracefs_enable(&points->instance, request->inputs[i] == INPUT_KHZ
								  ? points->driver->frequency_event
								  : MEMORY_EVENT);
	if (error)
		tracefs_instance_finish(&points->instance);
	return error;
}

static void close_events(struct source *source)
{
	struct tracepoints *points = source->data;
	tracefs_instance_finish(&points->instance);
}

static const struct source_ops event_ops = {
	.open = open_events,
	.read = read_events,
	.close = close_events,
	.destroy = source_free_data,
};

static const struct counter_spec device_counters[] = {
	{ NAME_FREQUENCY, "Each change of the clock, as the driver announces it.", UNIT_HERTZ,
	  GROUP_SYSTEM, "1000 * khz", COUNTER_DEFAULT },
	{ NAME_MEMORY, "Each change of the memory that is mapped for the GPU.", UNIT_BYTE,
	  GROUP_MEMORY, "bytes", COUNTER_DEFAULT },
};

static const struct counter_spec process_counters[] = {
	{ NAME_MEMORY, "Each change of the memory that a process has mapped for the GPU.",
	  UNIT_BYTE, GROUP_MEMORY, "bytes", COUNTER_DEFAULT | COUNTER_PER_PROCESS },
};

static const struct traced_driver *find_driver(const struct gpu *gpu)
{
	const struct gpu_identity *identity = &gpu->identity;
	for (const struct traced_driver *driver = drivers; driver < drivers + ARRAY_LEN(drivers);
	     driver++) {
		if (gpu_has_driver(gpu, driver->name) &&
		    (!driver->node || strcmp(driver->node, identity->node) == 0) &&
		    (!driver->marker || root_exists("%s/%s", identity->device_dir, driver->marker)))
			return driver;
	}
	return NULL;
}

static void attach(struct gpu *gpu)
{
	const struct traced_driver *driver = find_driver(gpu);
	const char *mount;
	int error = driver ? tracefs_find(&mount) : -ENOENT;
	if (error && error != -ENOENT)
		gpu_add_obstacle(gpu, SOURCE_NAME, "run as root",
				 "%s: %s; clock and memory are polled, which misses short changes",
				 mount, strerror(-error));
	if (error)
		return;

	bool has_frequency = driver->frequency_event &&
			     root_exists("%s/events/%s", mount, driver->frequency_event);
	bool has_memory = root_exists("%s/events/" MEMORY_EVENT, mount);
	if (!has_frequency && !has_memory)
		return;

	struct tracepoints *points = xcalloc(1, sizeof(*points));
	points->driver = driver;
	points->mount = mount;
	struct source *source = source_create(gpu, SOURCE_NAME, &event_ops, points);
	source->reports_changes = source->holds_samples_back = true;
	source->min_period_ns = MIN_PERIOD_NS;
	source->max_period_ns = MAX_PERIOD_NS;
	source_add_input(source, has_frequency ? "khz" : NULL,
			 (struct source_input){ .kind = INPUT_LEVEL });
	source_add_input(source, has_memory ? "bytes" : NULL,
			 (struct source_input){ .kind = INPUT_LEVEL });
	source_add_counters(source, device_counters, ARRAY_LEN(device_counters));
	if (driver->has_processes)
		source_add_counters(source, process_counters, ARRAY_LEN(process_counters));
}

const struct probe tracepoints_probe = { .attach = attach };
