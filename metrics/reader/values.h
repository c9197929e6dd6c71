/*
 * Takes counter values to their cursors, as a task of the pipeline. A packet has one value of each
 * counter, but the series of many do not fit in the processor's cache together. So each counter's
 * values gather in a buffer first.
 */
#ifndef METRICS_READER_VALUES_H
#define METRICS_READER_VALUES_H

#include "metrics/reader/decode.h"
#include "metrics/reader/pipeline.h"
#include "metrics/reader/scope.h"

/* Those of one GpuCounterEvent. */
struct values_task {
	struct pipeline_task task;
	struct counter_scope *scope;
	int64_t time_ns;
	bool is_ours; /* gputap is known to have written the trace */
	size_t count;
	struct counter_reading readings[];
};

static inline size_t values_size(size_t count)
{
	return sizeof(struct values_task) + count * sizeof(struct counter_reading);
}

/* To sort counters, this must run on the reader's own thread. */
void values_put(struct aggregator *aggregator, const struct pipeline_task *task);

/* Empties the buffers, and forgets what each id stood for. */
void values_flush(struct aggregator *aggregator);

#endif
