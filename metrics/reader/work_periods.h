/*
 * The GPU time of each uid, from the tracepoint power/gpu_work_period. Drivers cut their periods in
 * different ways, so the work is spread over whole seconds to give each app's share of the GPU.
 */
#ifndef METRICS_READER_WORK_PERIODS_H
#define METRICS_READER_WORK_PERIODS_H

#include "metrics/reader/reader.h"

struct work_period_reader *work_periods_create(void);
void work_periods_destroy(struct work_period_reader *periods);

/* These take the event, and any generic one. They return false if it had to be left out. */
bool work_periods_read(struct reader *reader, struct bytes event, int64_t time_ns);
bool work_periods_read_generic(struct reader *reader, struct bytes event, int64_t time_ns);

/* Takes an EVENT_WORK_PERIOD. Call work_periods_end after a recording's last. */
void work_periods_replay(struct reader *reader, const struct sorted_event *event);
void work_periods_end(struct reader *reader);

#endif
