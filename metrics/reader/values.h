/* Takes counter values to their cursors, as a task of the pipeline. */
#ifndef METRICS_READER_VALUES_H
#define METRICS_READER_VALUES_H

#include "metrics/reader/scope.h"

/* Those of one GpuCounterEvent. */
struct values {
	struct task task;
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

/* To sort counters, this must run on the reader's own thread. */
void values_put(struct reader *reader, const struct task *task);

#endif
