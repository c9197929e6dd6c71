/*
 * The messages that make up the bulk of a trace, decoded without copying. A property test holds
 * the results equal to protobuf-c's.
 * Each function returns false for a malformed message, and may read WIRE_PADDING bytes past any.
 */
#ifndef METRICS_READER_DECODE_H
#define METRICS_READER_DECODE_H

#include "metrics/reader/fields.h"
#include "metrics/reader/wire.h"

struct decoded_packet {
	bool has_timestamp;
	bool clears_state;
	uint32_t clock_id; /* 0 for the sequence's default */
	uint32_t sequence_id;
	uint64_t timestamp;
	struct bytes interned_data, defaults;
	uint64_t payload_field; /* or 0 */
	struct bytes payload;
	int64_t time_ns; /* left for clocks_packet_time to give */
};

bool decode_packet(struct bytes in, struct decoded_packet *packet);

struct counter_reading {
	uint32_t id;
	double value;
};

struct decoded_counter_event {
	struct bytes descriptor;
	bool is_interned;
	uint64_t descriptor_iid;
	int32_t gpu_id;
	size_t count; /* of the counters that have both an id and a value */
};

/* The most readings that a message of this size can hold. */
#define MAX_READINGS(size) ((size) / 6 + 1)

/* `readings` has room for MAX_READINGS. */
bool decode_counter_event(struct bytes in, struct decoded_counter_event *event,
			  struct counter_reading *readings);

struct decoded_ftrace_event {
	uint64_t timestamp;
	uint32_t pid;
	uint64_t payload_field; /* or 0 */
	struct bytes payload;
};

ALWAYS_INLINE bool decode_ftrace_event(struct bytes in, struct decoded_ftrace_event *event)
{
	*event = (struct decoded_ftrace_event){ 0 };
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == VARINT(FTRACE_TIMESTAMP)) {
			event->timestamp = field.number;
		} else if (field.tag == VARINT(FTRACE_PID)) {
			event->pid = (uint32_t)field.number;
		} else if (field.bytes.next) {
			event->payload_field = field.tag >> 3;
			event->payload = field.bytes;
		}
	}
	return in.next == in.end;
}

struct decoded_annotation {
	struct bytes name, text;
	int64_t number;
};

#define MAX_ANNOTATIONS 16

struct decoded_track_event {
	uint64_t type;
	uint64_t track_uuid;
	struct bytes category, name;
	double counter_value;
	size_t annotation_count;
	struct decoded_annotation annotations[MAX_ANNOTATIONS]; /* the first so many */
};

bool decode_track_event(struct bytes in, struct decoded_track_event *event);

/* The varints of a message, by field number, below `count`. Those that it lacks are left alone. */
ALWAYS_INLINE bool decode_numbers(struct bytes in, uint64_t *numbers, size_t count)
{
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag >> 3 < count && (field.tag & 7) == VARINT(0))
			numbers[field.tag >> 3] = field.number;
	}
	return in.next == in.end;
}

/* Any small message, by field number. The last of a repeated field stands. */
#define RECORD_FIELDS 11
struct wire_record {
	uint32_t present; /* a bit per field */
	uint64_t numbers[RECORD_FIELDS];
	struct bytes bytes[RECORD_FIELDS];
};

bool decode_record(struct bytes in, struct wire_record *record);

static inline bool record_has(const struct wire_record *record, unsigned field)
{
	return record->present >> field & 1;
}

#endif
