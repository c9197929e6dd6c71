/* gputap's own track events, by protos/vocabulary.h. Other programs' only move the bounds. */
#ifndef METRICS_READER_TRACK_EVENTS_H
#define METRICS_READER_TRACK_EVENTS_H

#include "metrics/reader/frames.h"

/* A counter of a process, of a thread, or with no pid of the system. */
struct track_counter {
	int32_t gpu_id, pid, tid; /* gpu_id may be NO_GPU */
	const char *process, *thread, *name, *key, *unit;
};

struct track_event_reader *track_events_create(void);
void track_events_destroy(struct track_event_reader *events);

/* The stream whose track that is. Of an unknown track, it is one of GL with no process. */
struct frames_identity track_events_stream(const struct reader *reader, uint64_t uuid);

/* These return false if the packet had to be left out. */
bool track_events_read_descriptor(struct reader *reader, const struct decoded_packet *packet);
bool track_events_read_event(struct reader *reader, const struct decoded_packet *packet);

#endif
