/*
 * Takes counter values to their cursors. Statistics cost more than decoding, so this is the
 * pipeline's work. Until it has caught up, all scopes and cursors are the pipeline's, and so are
 * the reader's `has_disorder` and `took_gap_for_zero`.
 */
#ifndef METRICS_READER_VALUES_H
#define METRICS_READER_VALUES_H

#include "metrics/reader/scope.h"

/* Those of one GpuCounterEvent. */
struct values {
	struct scope *scope;
	int64_t time_ns;
	int32_t gpu_id;
	bool is_ours; /* gputap is known to have written the trace */
	size_t count;
	struct counter_reading readings[];
};

static inline size_t values_size(size_t count)
{
	return sizeof(struct values) + count * sizeof(struct counter_reading);
}

/* The pipeline's `work`, with the reader as `data`. To sort counters, it must run on the reader's
 * thread. */
size_t values_put(void *data, const void *job);

#endif
