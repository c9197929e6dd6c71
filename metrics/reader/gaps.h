/* Follows gaps through the sorted events: lists them, and keeps held values from covering them. */
#ifndef METRICS_READER_GAPS_H
#define METRICS_READER_GAPS_H

#include "metrics/reader/aggregator.h"

struct gap_kind {
	int32_t gpu_id;
	const char *source, *reason;
	bool lacks_frequency, lacks_memory;
};

struct gap_replay {
	struct aggregator *aggregator;
	struct map tracks; /* by uuid */
	struct map gaps;   /* struct gap, which pass to the run */
};

/* Takes EVENT_GAP_BEGIN and EVENT_GAP_END. */
void gaps_replay_event(struct gap_replay *replay, const struct sorted_event *event);
void gaps_end_all(struct gap_replay *replay, int64_t time_ns);
void gaps_finish(struct gap_replay *replay);

#endif
