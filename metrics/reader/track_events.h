/* gputap's own track events, by protos/vocabulary.h. Other programs' only move the bounds. */
#ifndef METRICS_READER_TRACK_EVENTS_H
#define METRICS_READER_TRACK_EVENTS_H

#include "metrics/reader/reader.h"

struct process_counter {
	int32_t gpu_id, pid;
	const char *process, *name, *unit;
};

struct gap_kind {
	int32_t gpu_id;
	const char *source, *reason;
	bool lacks_frequency, lacks_memory;
};

struct track_event_reader *track_events_create(void);
void track_events_destroy(struct track_event_reader *events);

/* These return false if the packet had to be left out. */
bool track_events_read_descriptor(struct reader *reader, const struct decoded_packet *packet,
				  int64_t time_ns);
bool track_events_read_event(struct reader *reader, const struct decoded_packet *packet,
			     int64_t time_ns);

#endif
