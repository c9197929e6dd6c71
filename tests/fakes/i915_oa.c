/*
 * i915's OA stream, after the kernel's i915_perf.c. $FAKE_CHIP is the PCI id, $FAKE_GEN the
 * graphics version times 10, and $FAKE_SUBSLICES the number of subslices, each of 16 EUs.
 *
 * The unit reports on a timer and at context switches. Reports become readable every 5 ms, and the
 * notice of lost ones comes first in a read, wherever the hole is. Every counter starts just short
 * of its wrap, and the clock is quicker under load. All that is read is copied to /oa_stream.
 */
#include <errno.h>
#include <i915_drm.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/support/fake_device.h"

#define METRICS "/sys/class/drm/card1/metrics"
#define PARAM_OA_TIMESTAMP_FREQUENCY 57
#define CS_TIMESTAMP_HZ 19200000
#define POLL_NS (5 * NS_PER_MS)
#define BUFFER_REPORTS 65536
#define IDLE_GHZ 0.3
#define BUSY_GHZ 1.2
#define EUS_PER_SUBSLICE 16
#define MAX_SUBSLICES 8
#define REASON_TIMER (1u << 19)
#define REASON_CONTEXT_SWITCH (1u << 22)
#define CONTEXT_IS_VALID (1u << 16)

#define POINTER(address) ((void *)(uintptr_t)(address))

struct report {
	uint32_t words[64];
};

struct moment {
	int64_t time_ns;
	int64_t work_ns;
};

struct stream {
	bool is_enabled;
	bool has_stopped;
	bool has_lost_reports;
	int copy_fd;
	int64_t period_ticks;
	int64_t next_ticks;
	uint32_t context;
	struct moment start;
	struct moment known;
	struct moment zero; /* when a reset cleared the counters, if one has */

	size_t head;
	size_t tail;
	struct {
		int64_t time_ns;
		struct report report;
	} buffer[BUFFER_REPORTS];
};

static struct moment moment_now(struct fake_load load)
{
	int64_t now_ns = clock_now_ns();
	return (struct moment){ now_ns,
				load.done_ns + (now_ns - load.since_ns) * load.percent / 100 };
}

static bool is_xe_hpg(void)
{
	return fake_setting("FAKE_GEN", 0) >= 125;
}

static int64_t timestamp_hz(void)
{
	return is_xe_hpg() ? 2 * CS_TIMESTAMP_HZ : CS_TIMESTAMP_HZ;
}

static bool is_permitted(void)
{
	return *fake_cell("has_perfmon") ||
	       !fake_file_number("/proc/sys/dev/i915/perf_stream_paranoid", 1);
}

/* Events in a busy cycle. A0 to A37 are followed by B0 to B7 and C0 to C7. */
static double rate_of(int counter)
{
	double eus = (double)fake_setting("FAKE_SUBSLICES", 0) * EUS_PER_SUBSLICE;
	if (counter == 0)
		return 1;
	if (counter >= 7 && counter <= 20)
		return eus * (22 - counter) / 200;
	if (counter == 32)
		return 50;
	return counter < 38 ? 40.0 / (counter + 40) : (60 - counter) / 100.0;
}

static void fill_counters(const struct stream *stream, struct moment now, uint32_t *words)
{
	bool was_reset = stream->zero.time_ns != 0;
	struct moment since = was_reset ? stream->zero : stream->start;
	double work_ns = (double)(now.work_ns - since.work_ns);
	double idle_ns = (double)(now.time_ns - since.time_ns) - work_ns;
	uint64_t origin = was_reset ? 0 : (UINT64_C(1) << 40) - 10000000;
	words[3] = (uint32_t)(origin + (uint64_t)(work_ns * BUSY_GHZ + idle_ns * IDLE_GHZ));

	uint64_t values[54];
	for (int i = 0; i < 54; i++)
		values[i] = origin + (uint64_t)(work_ns * BUSY_GHZ * rate_of(i));
	for (int i = 0; i < 36; i++)
		words[4 + i] = (uint32_t)values[i];
	for (int i = 0; i < 32; i++)
		((uint8_t *)&words[40])[i] = (uint8_t)(values[i] >> 32);
	for (int i = 0; i < 16; i++)
		words[48 + i] = (uint32_t)values[38 + i];
	/* A36 and A37 take the place of the top bytes of A0 to A3 and of A24 to A27. */
	if (is_xe_hpg()) {
		words[40] = (uint32_t)values[36];
		words[46] = (uint32_t)values[37];
	}
}

/* The load is taken to be even since the moment that is known. */
static void write_report(struct stream *stream, int64_t ticks, uint32_t reason, struct moment now)
{
	struct moment known = stream->known, then = { stream->start.time_ns, known.work_ns };
	then.time_ns += ticks * NS_PER_S / timestamp_hz();
	then.work_ns += (int64_t)((double)(now.work_ns - known.work_ns) *
				  (double)(then.time_ns - known.time_ns) /
				  (double)(now.time_ns - known.time_ns));
	if (*fake_cell("reports_to_lose") > 0) {
		--*fake_cell("reports_to_lose");
		stream->has_lost_reports = true;
		return;
	}
	size_t place = stream->tail++ % BUFFER_REPORTS;
	stream->buffer[place].time_ns = then.time_ns;
	uint32_t *words = stream->buffer[place].report.words;
	words[0] = reason | CONTEXT_IS_VALID;
	words[1] = (uint32_t)(ticks - timestamp_hz() / 10);
	words[2] = stream->context;
	fill_counters(stream, then, words);
}

static bool take_cell(const char *name)
{
	bool is_set = *fake_cell(name) != 0;
	if (is_set)
		*fake_cell(name) = 0;
	return is_set;
}

static void run_until(struct stream *stream, struct moment now)
{
	/* The test dates a change of load a moment before it can be seen here. */
	now.work_ns = MIN(MAX(now.work_ns, stream->known.work_ns),
			  stream->known.work_ns + now.time_ns - stream->known.time_ns);

	/* Context switches fall halfway between two of the timer's reports. */
	int64_t half = stream->period_ticks / 2;
	int64_t now_ticks = (now.time_ns - stream->start.time_ns) * timestamp_hz() / NS_PER_S;
	for (; stream->next_ticks < now_ticks && !stream->has_stopped; stream->next_ticks += half) {
		int64_t step = stream->next_ticks / half;
		stream->context += step % 14 == 1;
		if (step % 2 == 0 || step % 14 == 1)
			write_report(stream, stream->next_ticks,
				     step % 2 ? REASON_CONTEXT_SWITCH : REASON_TIMER, now);
	}
	stream->known = now;
}

static void run_unit(struct stream *stream)
{
	stream->has_stopped |= take_cell("stops");
	if (take_cell("clears"))
		stream->zero = stream->known;
	struct fake_load load = fake_load();
	if (load.since_ns > stream->known.time_ns)
		run_until(stream, (struct moment){ load.since_ns, load.done_ns });
	run_until(stream, moment_now(load));
}

struct output {
	char *bytes;
	size_t size;
	size_t length;
};

static bool append(struct output *output, uint32_t type, const struct report *report)
{
	struct drm_i915_perf_record_header header = { .type = type };
	header.size = (uint16_t)(sizeof(header) + (report ? sizeof(*report) : 0));
	if (output->size - output->length < header.size)
		return false;
	memcpy(output->bytes + output->length, &header, sizeof(header));
	if (report)
		memcpy(output->bytes + output->length + sizeof(header), report, sizeof(*report));
	output->length += header.size;
	return true;
}

static ssize_t read_stream(struct fake_file *file, void *buffer, size_t size)
{
	struct stream *stream = file->data;
	if (!stream->is_enabled)
		return -EIO;
	run_unit(stream);

	struct output output = { buffer, size, 0 };
	if (take_cell("overflows") || stream->tail - stream->head > BUFFER_REPORTS) {
		append(&output, DRM_I915_PERF_RECORD_OA_BUFFER_LOST, NULL);
		stream->head = stream->tail;
	}
	if (stream->has_lost_reports)
		stream->has_lost_reports =
			!append(&output, DRM_I915_PERF_RECORD_OA_REPORT_LOST, NULL);

	int64_t polled_ns =
		stream->known.time_ns - (stream->known.time_ns - stream->start.time_ns) % POLL_NS;
	bool has_room = true;
	while (has_room && stream->head != stream->tail &&
	       stream->buffer[stream->head % BUFFER_REPORTS].time_ns <= polled_ns) {
		has_room = append(&output, DRM_I915_PERF_RECORD_SAMPLE,
				  &stream->buffer[stream->head % BUFFER_REPORTS].report);
		stream->head += has_room;
	}
	if (output.length == 0)
		return has_room ? -EAGAIN : -ENOSPC;
	return write(stream->copy_fd, buffer, output.length);
}

static int stream_ioctl(struct fake_file *file, uint32_t request, void *argument)
{
	(void)argument;
	struct stream *stream = file->data;
	if (request != I915_PERF_IOCTL_ENABLE)
		return -EINVAL;
	stream->is_enabled = true;
	stream->start = stream->known = moment_now(fake_load());
	return 0;
}

static void close_stream(struct fake_file *file)
{
	struct stream *stream = file->data;
	close(stream->copy_fd);
	free(stream);
	*fake_cell("stream_is_open") = 0;
}

static int open_stream(const struct drm_i915_perf_open_param *request)
{
	static const struct fake_node node = { .ioctl = stream_ioctl,
					       .read = read_stream,
					       .close = close_stream };
	uint64_t properties[DRM_I915_PERF_PROP_MAX] = { 0 };
	const uint64_t *pair = POINTER(request->properties_ptr);
	for (uint32_t i = 0; i < request->num_properties; i++, pair += 2) {
		if (pair[0] == 0 || pair[0] >= DRM_I915_PERF_PROP_MAX)
			return -EINVAL;
		properties[pair[0]] = pair[1];
	}
	const struct drm_i915_gem_context_param_sseu *units =
		POINTER(properties[DRM_I915_PERF_PROP_GLOBAL_SSEU]);
	uint64_t set = properties[DRM_I915_PERF_PROP_OA_METRICS_SET];
	if (units && is_xe_hpg())
		return -ENODEV;
	if (!is_permitted())
		return -EACCES;
	if (*fake_cell("stream_is_open"))
		return -EBUSY;
	if (!properties[DRM_I915_PERF_PROP_SAMPLE_OA] || set < 2 ||
	    set > (uint64_t)*fake_cell("sets") + 1 ||
	    properties[DRM_I915_PERF_PROP_OA_FORMAT] != (is_xe_hpg() ? 12 : 10) ||
	    properties[DRM_I915_PERF_PROP_OA_EXPONENT] > 31)
		return -EINVAL;
	/* This fake can neither block nor start by itself. */
	if (!(request->flags & I915_PERF_FLAG_FD_NONBLOCK) ||
	    !(request->flags & I915_PERF_FLAG_DISABLED))
		abort();

	int64_t subslices = fake_setting("FAKE_SUBSLICES", 0);
	if (fake_setting("FAKE_GEN", 0) == 110)
		subslices = units ? __builtin_popcountll(units->subslice_mask) : subslices / 2;
	*fake_cell("powered_subslices") = subslices;
	*fake_cell("stream_is_open") = 1;
	++*fake_cell("streams");

	char path[4096];
	format_into(path, sizeof(path), "%s/oa_stream", getenv("FAKE_ROOT"));
	struct stream *stream = xcalloc(1, sizeof(*stream));
	stream->copy_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	stream->next_ticks = stream->period_ticks = INT64_C(2)
						    << properties[DRM_I915_PERF_PROP_OA_EXPONENT];
	int fd = eventfd(0, EFD_CLOEXEC);
	fake_adopt(fd, &node)->data = stream;
	return fd;
}

/* Ids start at 2. The kernel lets only some registers be written, all of them in this range. */
static int add_config(const struct drm_i915_perf_oa_config *config)
{
	if (!is_permitted())
		return -EACCES;
	const uint64_t lists[][2] = { { config->mux_regs_ptr, config->n_mux_regs },
				      { config->boolean_regs_ptr, config->n_boolean_regs },
				      { config->flex_regs_ptr, config->n_flex_regs } };
	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		const uint32_t *pair = POINTER(lists[i][0]);
		for (uint64_t left = lists[i][1]; left > 0; left--, pair += 2) {
			if (pair[0] % 4 || pair[0] < 0xd00 || pair[0] > 0x1fffff)
				return -EINVAL;
		}
	}
	if (config->n_mux_regs + config->n_boolean_regs + config->n_flex_regs == 0 ||
	    config->n_flex_regs > 7 || config->uuid[8] != '-' || config->uuid[23] != '-')
		return -EINVAL;

	char folder[4096], path[4200];
	format_into(folder, sizeof(folder), "%s" METRICS "/%.36s", getenv("FAKE_ROOT"),
		    config->uuid);
	if (mkdir(folder, 0777) < 0)
		return -EADDRINUSE;
	int id = (int)++*fake_cell("sets") + 1;
	format_into(path, sizeof(path), "%s/id", folder);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	dprintf(fd, "%d\n", id);
	close(fd);
	return id;
}

static int get_parameter(const struct drm_i915_getparam *query)
{
	if (query->param == I915_PARAM_CHIPSET_ID)
		*query->value = (int)fake_setting("FAKE_CHIP", 0);
	else if (query->param == I915_PARAM_REVISION)
		*query->value = 7;
	else if (query->param == I915_PARAM_CS_TIMESTAMP_FREQUENCY)
		*query->value = CS_TIMESTAMP_HZ;
	else if (query->param == PARAM_OA_TIMESTAMP_FREQUENCY && is_xe_hpg())
		*query->value = (int)timestamp_hz();
	else
		return -EINVAL; /* the older chips run a kernel before 6.2 */
	return 0;
}

static uint8_t subslice_mask(void)
{
	return (uint8_t)((1 << fake_setting("FAKE_SUBSLICES", 0)) - 1);
}

static int query_topology(const struct drm_i915_query *query)
{
	struct drm_i915_query_item *item = POINTER(query->items_ptr);
	struct drm_i915_query_topology_info *answer = POINTER(item->data_ptr);
	int size = (int)sizeof(*answer) + 2 + 2 * MAX_SUBSLICES;
	if (item->query_id != DRM_I915_QUERY_TOPOLOGY_INFO || item->length < size) {
		item->length = -EINVAL;
		return 0;
	}
	memset(answer, 0, (size_t)size);
	*answer = (struct drm_i915_query_topology_info){
		0, 1, MAX_SUBSLICES, EUS_PER_SUBSLICE, 1, 1, 2, 2,
	};
	answer->data[0] = 1;
	answer->data[1] = subslice_mask();
	memset(&answer->data[2], 0xff, 2 * (size_t)fake_setting("FAKE_SUBSLICES", 0));
	item->length = size;
	return 0;
}

static int get_context_parameter(const struct drm_i915_gem_context_param *query)
{
	struct drm_i915_gem_context_param_sseu *units = POINTER(query->value);
	if (query->param != I915_CONTEXT_PARAM_SSEU || query->size < sizeof(*units))
		return -EINVAL;
	units->slice_mask = 1;
	units->subslice_mask = subslice_mask();
	units->min_eus_per_subslice = units->max_eus_per_subslice = EUS_PER_SUBSLICE;
	return 0;
}

static int node_ioctl(struct fake_file *file, uint32_t request, void *argument)
{
	(void)file;
	switch (request) {
	case DRM_IOCTL_I915_GETPARAM:
		return get_parameter(argument);
	case DRM_IOCTL_I915_QUERY:
		return query_topology(argument);
	case DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM:
		return get_context_parameter(argument);
	case DRM_IOCTL_I915_PERF_ADD_CONFIG:
		return add_config(argument);
	case DRM_IOCTL_I915_PERF_OPEN:
		return open_stream(argument);
	default:
		return -EINVAL;
	}
}

static int open_node(struct fake_file *file)
{
	(void)file;
	++*fake_cell("node_opens");
	return 0;
}

static const struct fake_node nodes[] = {
	{ "/dev/dri/renderD128", .open = open_node, .ioctl = node_ioctl },
};

FAKE_NODES(nodes);
