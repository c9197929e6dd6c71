/* What gputap's recorder says of itself, of the GPUs and of the sources that were off. */
#ifndef METRICS_READER_RECORDINGS_H
#define METRICS_READER_RECORDINGS_H

#include "metrics/reader/own_event.h"
#include "metrics/reader/reader.h"

struct recording_reader *recordings_create(void);
void recordings_destroy(struct recording_reader *recordings);

/* Call it at the end of the file. */
void recordings_end(struct reader *reader);

void recordings_read_start(struct reader *reader, const struct own_event *event);
void recordings_read_cost(struct reader *reader, const struct own_event *event);
void recordings_read_command(struct reader *reader, const struct own_event *event);
void recordings_read_gpu(struct reader *reader, const struct own_event *event);
void recordings_read_obstacle(struct reader *reader, const struct own_event *event);

#endif
