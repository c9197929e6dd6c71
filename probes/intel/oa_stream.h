/* Adds up a stream of OA reports into spans, over each of which every counter's rise is known. */
#ifndef PROBES_INTEL_OA_STREAM_H
#define PROBES_INTEL_OA_STREAM_H

#include "probes/intel/igt.h"

/* The kernel's header, and a report in one of the formats that oa_stream_reads_format allows. */
struct oa_record {
	struct drm_i915_perf_record_header header;
	uint32_t reason;
	uint32_t timestamp;
	uint32_t context;
	uint32_t cycles;
	uint32_t counters[60];
};

struct oa_stream {
	int fd;
	const struct igt *igt;
	const struct igt_set *set;
	int timestamp_hz;
	const char *failure; /* for -EPIPE */

	bool has_latest;
	struct oa_record latest;
	int64_t time_ns; /* of the latest report, on the trace clock */
};

struct oa_span {
	struct igt_deltas deltas;
	int64_t end_ns;
	bool is_first; /* it is empty, and ends at the first report */
};

bool oa_stream_reads_format(int format);

/* Enables the stream in `fd`. Returns 0 or a negative errno, and the caller closes stream->fd. */
int oa_stream_start(struct oa_stream *stream, int fd, const struct igt *igt,
		    const struct igt_set *set, int timestamp_hz);

/*
 * Returns 0, or a negative errno. -EAGAIN means that nothing is new, and -EPIPE that the counts do
 * not continue. The unit may then have lost its registers too, so only a new stream will do.
 */
int oa_stream_read(struct oa_stream *stream, struct oa_span *span);

#endif
