/* Takes work on a GPU's queues through the pipeline: submissions, render passes and dispatches. */
#ifndef METRICS_READER_QUEUE_WORK_H
#define METRICS_READER_QUEUE_WORK_H

#include "metrics/reader/reader.h"

struct queue_work {
	int64_t begin_ns; /* on the GPU */
	int64_t gpu_ns;   /* this and the statistics may be FRAME_UNKNOWN */
	int64_t statistics[FRAME_STATISTIC_COUNT];
	const char *no_gpu_reason; /* store_text's, or NULL */
	bool is_submission, discarded, is_device_lost;
};

/*
 * `frames` is from frames_get, with an API other than GL: one entry for all the submissions of a
 * process, and one for each name of a pass or dispatch. Work may come in any order, and overlap.
 */
void queue_work_add(struct reader *reader, struct frames *frames, const struct queue_work *work);

/* Takes an EVENT_SUBMISSION, in time order, into the union of its process's submissions. */
void queue_work_replay(const struct sorted_event *event);

#endif
