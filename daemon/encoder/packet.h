/* Writes single Perfetto packets, framed as they are in a trace file. */
#ifndef DAEMON_ENCODER_PACKET_H
#define DAEMON_ENCODER_PACKET_H

#include <stdbool.h>

#include "base/array.h"
#include "base/frame.h"
#include "protos/trace.pb-c.h"

#define MAX_ANNOTATIONS 8
#define NO_NUMBER FRAME_UNKNOWN /* so what a frame lacks is left out */

struct packets {
	struct array bytes;
	uint32_t sequence_id; /* 0 leaves it to Perfetto's service */
	struct array scratch;
};

/* Text if there is any, else the number. One with neither (NULL and NO_NUMBER) is left out. */
struct event_note {
	const char *name;
	const char *text;
	int64_t number;
};

#define TEXT_NOTE(name, value) \
	{ \
		name, value, NO_NUMBER \
	}
#define NUMBER_NOTE(name, value) \
	{ \
		name, NULL, value \
	}
#define FLAG_NOTE(name, is_set) \
	{ \
		name, NULL, (is_set) ? 1 : NO_NUMBER \
	}

struct recording_event {
	const char *category;
	const char *name;
	struct event_note annotations[MAX_ANNOTATIONS];
};

void packets_finish(struct packets *packets);

/* A time of 0 means none. This adds the packets of `from`, which have none, with a time. */
void packets_add_with_time(struct packets *packets, int64_t time_ns, const uint8_t *from,
			   size_t size);

void packets_add_clocks(struct packets *packets);
void packets_add_track(struct packets *packets, uint64_t uuid, uint64_t parent_uuid,
		       const char *name, const char *counter_unit);
void packets_add_process(struct packets *packets, int64_t time_ns, uint64_t uuid, int32_t pid,
			 const char *name);
void packets_add_process_exit(struct packets *packets, int64_t time_ns, int32_t pid);
void packets_add_frequency(struct packets *packets, int64_t time_ns, uint32_t gpu_id, double hz);
void packets_add_memory(struct packets *packets, int64_t time_ns, uint32_t gpu_id, int32_t pid,
			double bytes);

void packets_add_instant(struct packets *packets, int64_t time_ns, uint64_t track,
			 const struct recording_event *event);
void packets_add_begin(struct packets *packets, int64_t time_ns, uint64_t track,
		       const struct recording_event *event);
void packets_add_end(struct packets *packets, int64_t time_ns, uint64_t track);
void packets_add_value(struct packets *packets, int64_t time_ns, uint64_t track, double value);

struct counter_value {
	uint32_t id;
	double value;
};

void packets_add_counters(struct packets *packets, int64_t time_ns,
			  const struct counter_value *values, size_t count);

/* `descriptor` goes without a time, which is where Android's CTS looks for it. */
void packets_add_descriptor(struct packets *packets, uint32_t gpu_id,
			    Perfetto__GpuCounterDescriptor *descriptor);

/* Gives the body of the packet at *at, which must be one of ours, and moves *at past it. */
ProtobufCBinaryData packets_next(const uint8_t **at);

#endif
