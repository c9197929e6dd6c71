/* What gputap's recorder says of itself. A file may hold several recordings, which may overlap. */
#ifndef METRICS_READER_RECORDINGS_H
#define METRICS_READER_RECORDINGS_H

#include "metrics/reader/own_event.h"
#include "metrics/reader/reader.h"

struct recording_reader *recordings_create(void);
void recordings_destroy(struct recording_reader *recordings);

/* Call it at the end of the file. It sees to it that no value covers the time between two. */
void recordings_end(struct reader *reader);

void recordings_read_start(struct reader *reader, const struct own_event *event);
void recordings_read_cost(struct reader *reader, const struct own_event *event);

/* Whether an earlier recording in the file had that stream or pass at that time. */
bool recordings_had_frame(struct reader *reader, const struct frames *frames, int64_t time_ns);

#endif
