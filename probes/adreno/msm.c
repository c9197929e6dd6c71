/*
 * Adreno on the upstream driver. The kernel samples the counters on a timer of its own and streams
 * them. It does so only while the GPU is powered anyway, so the stream never keeps it awake.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "probes/adreno/hardware.h"
#include "probes/adreno/msm_abi.h"
#include "probes/adreno/totals.h"
#include "probes/continuity.h"
#include "probes/linux/node.h"
#include "probes/linux/runtime_pm.h"
#include "probes/probe.h"

#define SOURCE_NAME "Adreno counters"
#define RING_SHIFT 17
#define BUFFER_WORDS 2048
/* The GPU is suspended 66 ms after its last work, and a record must fall in between. */
#define LONGEST_PERIOD_NS (30 * NS_PER_MS)
#define CLOCK_SYNC_PERIOD_NS (10 * NS_PER_S)
#define CLOCK_SLEW 1000 /* a correction changes an interval by at most one part in this many */

struct msm_stream {
	int device_fd;
	int fd;
	size_t count;
	unsigned inputs[SOURCE_MAX_INPUTS]; /* in the order of a record's totals */
	bool lacks_slots;

	uint64_t buffer[BUFFER_WORDS];
	size_t buffer_start, buffer_end;    /* in bytes */
	uint64_t totals[SOURCE_MAX_INPUTS]; /* of the latest record */
	bool was_torn;
	uint64_t fault_count; /* this and the next outlast a close */
	struct continuity continuity;
	bool restarted; /* since the last sample */

	int64_t synced_at_ns; /* 0 while the offset is unknown */
	int64_t offset_ns, wanted_offset_ns;
	int64_t last_time_ns;
};

static int get_param(int fd, uint32_t param, uint64_t *value)
{
	struct msm_param request = { .pipe = MSM_PIPE_3D, .param = param };
	int error = node_ioctl(fd, MSM_GET_PARAM, &request);
	*value = request.value;
	return error;
}

/* Returns a stream's descriptor, or 0 without MSM_COUNTERS_STREAM. */
static int configure(int fd, uint32_t flags, struct msm_counter_group *groups, uint32_t count,
		     int64_t period_ns)
{
	struct msm_counter_config config = {
		.flags = flags,
		.group_count = count,
		.groups = (uintptr_t)groups,
		.period_ns = (uint64_t)period_ns,
		.ring_shift = flags & MSM_COUNTERS_STREAM ? RING_SHIFT : 0,
		.group_stride = sizeof(*groups),
	};
	return node_ioctl(fd, MSM_COUNTER_CONFIG, &config);
}

struct msm_selection {
	struct msm_counter_group groups[ADRENO_GROUP_LIMIT];
	uint32_t countables[ADRENO_GROUP_LIMIT][ADRENO_MAX_SLOTS];
	unsigned inputs[ADRENO_GROUP_LIMIT][ADRENO_MAX_SLOTS];
	uint32_t group_count;
};

static void select_countables(struct msm_selection *selection, const struct source *source,
			      const struct source_request *request)
{
	for (uint32_t id = 0; id < ADRENO_GROUP_LIMIT; id++) {
		uint32_t row = selection->group_count;
		struct msm_counter_group *group = &selection->groups[row];
		unsigned capacity = adreno_group_capacity(source, id);
		for (size_t i = 0; i < request->count && group->count < capacity; i++) {
			if (ADRENO_TAG_GROUP(request->tags[i]) != id)
				continue;
			selection->countables[row][group->count] =
				ADRENO_TAG_COUNTABLE(request->tags[i]);
			selection->inputs[row][group->count++] = request->inputs[i];
		}
		if (group->count == 0)
			continue;
		format_into(group->name, sizeof(group->name), "%s", adreno_group_name(id));
		group->countables = (uintptr_t)selection->countables[row];
		selection->group_count++;
	}
}

static int start_stream(const struct source *source, const struct source_request *request)
{
	struct msm_stream *stream = source->data;
	struct msm_selection *selection = xcalloc(1, sizeof(*selection));
	select_countables(selection, source, request);
	/* A refusal cuts each group down to the slots that are free, so a second try fits. */
	stream->fd = -E2BIG;
	for (int tries = 0; tries < 2 && stream->fd == -E2BIG; tries++)
		stream->fd =
			configure(stream->device_fd, MSM_COUNTERS_STREAM | MSM_COUNTERS_UPDATE,
				  selection->groups, selection->group_count, request->period_ns);

	for (uint32_t row = 0; row < selection->group_count; row++) {
		for (uint32_t slot = 0; slot < selection->groups[row].count; slot++)
			stream->inputs[stream->count++] = selection->inputs[row][slot];
	}
	stream->lacks_slots = stream->count < request->count;
	free(selection);
	if (stream->fd < 0)
		return stream->fd;
	return fcntl(stream->fd, F_SETFL, O_NONBLOCK) < 0 ? -errno : 0;
}

static void close_stream(struct source *source)
{
	struct msm_stream *stream = source->data;
	close_fd(&stream->fd);
	close_fd(&stream->device_fd);
	continuity_note_close(&stream->continuity);
}

static int open_stream(struct source *source, const struct source_request *request)
{
	struct msm_stream *stream = source->data;
	bool carries_on = continuity_holds(&stream->continuity);
	int fd = root_open(O_RDWR, "%s", source->gpu->identity.node);
	if (fd < 0)
		return carries_on ? continuity_note_failure(&stream->continuity, fd) : fd;

	uint64_t fault_count;
	get_param(fd, MSM_PARAM_FAULTS, &fault_count);
	*stream = (struct msm_stream){
		.device_fd = fd,
		.fault_count = carries_on ? stream->fault_count : fault_count,
		.restarted = carries_on && stream->fault_count != fault_count,
	};

	int error = start_stream(source, request);
	source->failure = error == -EBUSY   ? "another program has the counter stream"
			  : error == -E2BIG ? ADRENO_SLOT_TAKEN
					    : NULL;
	if (!error)
		return 0;
	close_stream(source);
	return continuity_note_failure(&stream->continuity, error);
}

static int64_t ticks_to_ns(uint64_t ticks)
{
	return (int64_t)(ticks / 12 * 625 + ticks % 12 * 625 / 12);
}

/* Asking the time would wake a sleeping GPU, so then the clock stays as it was. */
static void sync_clock(struct msm_stream *stream, const struct gpu *gpu, uint64_t record_ticks)
{
	if (gpu_is_suspended(gpu))
		return;
	uint64_t ticks;
	int64_t before_ns = clock_now_ns();
	int error = get_param(stream->device_fd, MSM_PARAM_TIMESTAMP, &ticks);
	int64_t after_ns = clock_now_ns();
	if (error || ticks < record_ticks)
		return;
	stream->wanted_offset_ns = before_ns + (after_ns - before_ns) / 2 - ticks_to_ns(ticks);
	if (!stream->synced_at_ns)
		stream->offset_ns = stream->wanted_offset_ns;
	stream->synced_at_ns = after_ns;
}

/* 0 if the record cannot be placed, because the GPU has slept since it was made. */
static int64_t place_record(struct msm_stream *stream, const struct gpu *gpu, uint64_t ticks)
{
	if (!stream->synced_at_ns ||
	    stream->last_time_ns - stream->synced_at_ns > CLOCK_SYNC_PERIOD_NS)
		sync_clock(stream, gpu, ticks);
	int64_t elapsed_ns = ticks_to_ns(ticks) + stream->offset_ns - stream->last_time_ns;
	if (!stream->synced_at_ns || elapsed_ns <= 0)
		return 0;

	/* A step in the offset would show as a spike in every rate. */
	int64_t limit_ns = elapsed_ns / CLOCK_SLEW;
	stream->offset_ns +=
		MAX(-limit_ns, MIN(stream->wanted_offset_ns - stream->offset_ns, limit_ns));
	return stream->last_time_ns = ticks_to_ns(ticks) + stream->offset_ns;
}

static size_t record_size(const struct msm_stream *stream)
{
	return sizeof(struct msm_counter_record) + stream->count * sizeof(uint64_t);
}

/* A read stops at the end of the kernel's ring, even in the middle of a record. */
static int buffer_record(struct msm_stream *stream)
{
	char *buffer = (char *)stream->buffer;
	while (stream->buffer_end - stream->buffer_start < record_size(stream)) {
		stream->buffer_end -= stream->buffer_start;
		memmove(buffer, buffer + stream->buffer_start, stream->buffer_end);
		stream->buffer_start = 0;
		ssize_t length = read(stream->fd, buffer + stream->buffer_end,
				      sizeof(stream->buffer) - stream->buffer_end);
		if (length <= 0)
			return length == 0 ? -EIO : errno == EAGAIN ? SOURCE_NO_SAMPLE : -errno;
		stream->buffer_end += (size_t)length;
	}
	return 0;
}

static void explain_restart(struct msm_stream *stream, struct sample *sample)
{
	uint64_t fault_count;
	sample->restarted = true;
	sample->gap_reason = "the GPU slept, or the kernel's buffer filled";
	if (get_param(stream->device_fd, MSM_PARAM_FAULTS, &fault_count) == 0 &&
	    fault_count != stream->fault_count) {
		stream->fault_count = fault_count;
		sample->gpu_was_reset = true;
		sample->gap_reason = "the GPU was reset";
	}
}

static void give_totals(struct msm_stream *stream, struct sample *sample)
{
	for (size_t i = 0; i < stream->count; i++)
		sample->values[stream->inputs[i]].total = stream->totals[i];
	if (stream->restarted)
		explain_restart(stream, sample);
	else if (sample->restarted)
		sample->gap_reason = "a counter went backwards";
	else if (stream->lacks_slots)
		sample->gap_reason = ADRENO_SLOT_TAKEN;
	stream->restarted = false;
}

/* False if the record is of no use. */
static bool take_record(struct msm_stream *stream, const struct gpu *gpu, struct sample *sample)
{
	const struct msm_counter_record *record =
		(const void *)((const char *)stream->buffer + stream->buffer_start);
	stream->buffer_start += record_size(stream);
	if (record->sequence == 0) {
		stream->restarted |= stream->last_time_ns != 0;
		stream->synced_at_ns = 0;
	}

	bool fell = false, is_torn = false;
	for (size_t i = 0; i < stream->count; i++) {
		fell |= record->totals[i] < stream->totals[i];
		is_torn |= adreno_total_may_be_torn(record->totals[i], stream->totals[i]);
	}
	stream->was_torn = is_torn && !stream->was_torn;
	if (stream->was_torn || !(sample->time_ns = place_record(stream, gpu, record->ticks)))
		return false;

	memcpy(stream->totals, record->totals, stream->count * sizeof(*stream->totals));
	sample->restarted = fell;
	give_totals(stream, sample);
	return true;
}

/* A suspended GPU makes no records and does no work, so its totals stand still. */
static int repeat_if_suspended(struct msm_stream *stream, const struct gpu *gpu,
			       struct sample *sample)
{
	int64_t now_ns = clock_now_ns();
	if (!gpu_is_suspended(gpu))
		return SOURCE_NO_SAMPLE;
	/* A whole burst may have come and gone since the stream was read. */
	if (buffer_record(stream) != SOURCE_NO_SAMPLE)
		return SOURCE_NO_SAMPLE;
	sample->time_ns = stream->last_time_ns = now_ns;
	give_totals(stream, sample);
	return 0;
}

static int read_stream(struct source *source, const struct source_request *request,
		       struct sample *sample)
{
	(void)request;
	struct msm_stream *stream = source->data;
	int result;
	do {
		result = buffer_record(stream);
	} while (result == 0 && !take_record(stream, source->gpu, sample));
	if (result < 0)
		return continuity_note_failure(&stream->continuity, result);
	if (result == SOURCE_NO_SAMPLE)
		return repeat_if_suspended(stream, source->gpu, sample);
	sample->has_more = stream->buffer_start < stream->buffer_end ||
			   stream->buffer_end == sizeof(stream->buffer);
	return 0;
}

static const struct source_ops stream_ops = {
	.open = open_stream,
	.read = read_stream,
	.close = close_stream,
	.destroy = source_free_data,
	.add_raw = adreno_add_raw,
};

/* There is no call for this, but asking for more slots than a group has gives EINVAL. */
static unsigned count_slots(int fd, uint32_t id)
{
	struct msm_counter_group group = { 0 };
	format_into(group.name, sizeof(group.name), "%s", adreno_group_name(id));
	unsigned slots = 0;
	for (unsigned step = ADRENO_MAX_SLOTS / 2; step > 0; step /= 2) {
		group.count = slots + step;
		int result = configure(fd, 0, &group, 1, 0);
		if (result == 0 || result == -E2BIG)
			slots += step;
	}
	return slots;
}

/* The driver's version does not tell, so this makes two empty requests. */
static bool may_stream(struct gpu *gpu, int fd)
{
	int error = configure(fd, 0, NULL, 0, 0);
	if (error == -ENXIO)
		gpu_add_obstacle(gpu, SOURCE_NAME, NULL,
				 "the driver has no counters for this chip");
	else if (error)
		gpu_add_obstacle(gpu, SOURCE_NAME, "use Linux 7.2 or later",
				 "this kernel's msm driver has no counter stream");
	else if (configure(fd, MSM_COUNTERS_STREAM, NULL, 0, 0) == -EPERM)
		gpu_add_obstacle(gpu, SOURCE_NAME, "run as root, or with CAP_PERFMON",
				 "the counter stream needs CAP_PERFMON");
	else
		return true;
	return false;
}

static void add_source(struct gpu *gpu, int fd)
{
	uint64_t chip_id, max_hz;
	int error = get_param(fd, MSM_PARAM_CHIP_ID, &chip_id);
	if (error) {
		gpu_add_file_obstacle(gpu, SOURCE_NAME, gpu->identity.node, error);
		return;
	}
	/* The upper half is the speed bin. */
	const struct adreno_chip *chip = adreno_chip_find((uint32_t)chip_id);
	if (chip)
		format_into(gpu->identity.name, sizeof(gpu->identity.name), "%s", chip->name);
	if (!may_stream(gpu, fd))
		return;

	get_param(fd, MSM_PARAM_MAX_FREQ, &max_hz);
	struct source *source =
		source_create(gpu, SOURCE_NAME, &stream_ops, xcalloc(1, sizeof(struct msm_stream)));
	source->reports_resets = true;
	source->max_period_ns = LONGEST_PERIOD_NS;
	source->is_fixed_while_open = true;
	adreno_describe(source, (uint32_t)chip_id, (double)max_hz, count_slots, fd);
}

static void attach(struct gpu *gpu)
{
	if (!gpu_has_driver(gpu, "msm") || !gpu->identity.node[0])
		return;
	int fd = node_open_or_explain(gpu, SOURCE_NAME);
	if (fd >= 0)
		add_source(gpu, fd);
	close_fd(&fd);
}

const struct probe msm_probe = { .attach = attach };
