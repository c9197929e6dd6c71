/* GPU counters: their descriptors, inline or interned, and their values. */
#ifndef METRICS_READER_COUNTERS_H
#define METRICS_READER_COUNTERS_H

#include "metrics/reader/reader.h"

struct counter_reader *counters_create(void);
void counters_destroy(struct counter_reader *counters);

/* These return false if the packet had to be left out. */
bool counters_read_interned(struct reader *reader, const struct decoded_packet *packet);
bool counters_read_event(struct reader *reader, const struct decoded_packet *packet);

/* Returns when the pipeline has caught up with every value so far. */
void counters_flush(struct reader *reader);

/* Keeps each counter's next value from covering the time since its last. */
void counters_close(struct reader *reader, int64_t time_ns);

#endif
