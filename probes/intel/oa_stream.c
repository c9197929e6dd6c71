#include "probes/intel/oa_stream.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "probes/linux/node.h"

#define FORMAT_A32U40_A4U32_B8_C8 10  /* Broadwell to Raptor Lake */
#define FORMAT_A24U40_A14U32_B8_C8 12 /* DG2 and Meteor Lake */
#define RECORDS_PER_READ 64

/* A 32-bit counter that rises by 64 in each cycle at 3 GHz wraps in 22 ms. */
#define LONGEST_STEP_NS (20 * NS_PER_MS)
#define MAX_CYCLES_PER_NS 5
/* The report of a context switch may have the same timestamp as the one before it. */
#define LONGEST_TICK_NS 100

/* The kernel looks for new reports every 5 ms. */
#define USUAL_LAG_NS (10 * NS_PER_MS)
#define LONGEST_LAG_NS (500 * NS_PER_MS)
/* One part in this many is more than a crystal and NTP make the two clocks differ by. */
#define SLEW_DIVISOR 1000

bool oa_stream_reads_format(int format)
{
	return format == FORMAT_A32U40_A4U32_B8_C8 || format == FORMAT_A24U40_A14U32_B8_C8;
}

int oa_stream_start(struct oa_stream *stream, int fd, const struct igt *igt,
		    const struct igt_set *set, int timestamp_hz)
{
	*stream = (struct oa_stream){ fd, igt, set, timestamp_hz, .time_ns = clock_now_ns() };
	return node_ioctl(fd, I915_PERF_IOCTL_ENABLE, NULL);
}

static int fail(struct oa_stream *stream, const char *reason)
{
	stream->failure = reason;
	return -EPIPE;
}

/*
 * Counters run on through lost reports, so only the size of a hole matters. The kernel's notice of
 * one is no help: it comes at the start of a read, and not where the reports are missing.
 */
static int add_report(struct oa_stream *stream, const struct oa_record *record,
		      struct oa_span *span)
{
	uint32_t ticks = record->timestamp - stream->latest.timestamp;
	int64_t step_ns = (int64_t)ticks * NS_PER_S / stream->timestamp_hz;
	if (step_ns > LONGEST_STEP_NS)
		return fail(stream, "the GPU lost so many reports that a counter may have wrapped");
	if (record->cycles - stream->latest.cycles >
	    (step_ns + LONGEST_TICK_NS) * MAX_CYCLES_PER_NS)
		return fail(stream, "the GPU's counters were reset");

	struct igt_deltas step;
	stream->igt->subtract(&step, stream->igt->perf, stream->set, &stream->latest, record);
	for (size_t i = 0; i < ARRAY_LEN(step.values); i++)
		span->deltas.values[i] += step.values[i];
	stream->time_ns += step_ns;
	return 0;
}

static int take_records(struct oa_stream *stream, const void *data, size_t length,
			struct oa_span *span)
{
	for (const char *next = data, *end = next + length; next < end;) {
		const struct drm_i915_perf_record_header *header = (const void *)next;
		bool is_report = header->type == DRM_I915_PERF_RECORD_SAMPLE;
		if (header->size != (is_report ? sizeof(struct oa_record) : sizeof(*header)))
			return -EPROTO;
		if (header->type == DRM_I915_PERF_RECORD_OA_BUFFER_LOST)
			return fail(stream, "the kernel's buffer of reports overflowed");
		next += header->size;
		if (!is_report)
			continue;

		const struct oa_record *record = (const void *)header;
		int error = stream->has_latest ? add_report(stream, record, span) : 0;
		if (error < 0)
			return error;
		span->is_first = !stream->has_latest;
		stream->latest = *record;
		stream->has_latest = true;
	}
	return 0;
}

/* The kernel gives whole records, so a read with room for one more has emptied its buffer. */
static int drain(struct oa_stream *stream, struct oa_span *span)
{
	struct oa_record records[RECORDS_PER_READ];
	size_t size = stream->has_latest ? sizeof(records) : sizeof(records[0]);
	for (;;) {
		ssize_t length = read(stream->fd, records, size);
		if (length < 0)
			return errno == EAGAIN ? 0 : -errno;
		int error = take_records(stream, records, (size_t)length, span);
		if (error < 0 || span->is_first || size - (size_t)length >= sizeof(records[0]))
			return error;
	}
}

int oa_stream_read(struct oa_stream *stream, struct oa_span *span)
{
	*span = (struct oa_span){ 0 };
	int64_t start_ns = stream->time_ns, asked_ns = clock_now_ns();
	int error = drain(stream, span);
	if (error < 0)
		return error;

	int64_t span_ns = stream->time_ns - start_ns, lag_ns = asked_ns - stream->time_ns;
	if (lag_ns > LONGEST_LAG_NS && !span->is_first)
		return fail(stream,
			    "reports stopped, as when the GPU is reset or the system sleeps");
	if (span_ns == 0 && !span->is_first)
		return -EAGAIN;

	/* Rates go by the GPU's timestamps, which are kept just behind the trace clock. */
	if (lag_ns > USUAL_LAG_NS)
		stream->time_ns += span_ns / SLEW_DIVISOR;
	else if (lag_ns < 0)
		stream->time_ns -= span_ns / SLEW_DIVISOR;
	span->end_ns = stream->time_ns;
	return 0;
}
