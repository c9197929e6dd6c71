#include "metrics/reader/decode.h"

#include "base/util.h"

#define SEQUENCE_STATE_CLEARED 1

/* GCC clears more than 80 bytes with an instruction that takes as long as the rest of this. */
bool decode_packet(struct bytes in, struct decoded_packet *packet)
{
	memset(packet, 0, offsetof(struct decoded_packet, time_ns));
	uint64_t number;
	if (wire_expect(&in, VARINT(PACKET_TIMESTAMP), &number)) {
		packet->has_timestamp = true;
		packet->timestamp = number;
	}
	if (wire_expect(&in, VARINT(PACKET_SEQUENCE_ID), &number))
		packet->sequence_id = (uint32_t)number;
	for (struct wire_field field; wire_next(&in, &field);) {
		switch (field.tag) {
		case VARINT(PACKET_TIMESTAMP):
			packet->has_timestamp = true;
			packet->timestamp = field.number;
			break;
		case VARINT(PACKET_CLOCK_ID):
			packet->clock_id = (uint32_t)field.number;
			break;
		case VARINT(PACKET_SEQUENCE_ID):
			packet->sequence_id = (uint32_t)field.number;
			break;
		case VARINT(PACKET_SEQUENCE_FLAGS):
		case VARINT(PACKET_STATE_CLEARED):
			packet->clears_state |= field.number & SEQUENCE_STATE_CLEARED;
			break;
		case BYTES(PACKET_INTERNED_DATA):
			packet->interned_data = field.bytes;
			break;
		case BYTES(PACKET_DEFAULTS):
			packet->defaults = field.bytes;
			break;
		default:
			if (field.bytes.next) {
				packet->payload_field = field.tag >> 3;
				packet->payload = field.bytes;
			}
		}
	}
	return in.next == in.end;
}

/* Returns the number of readings, which is 0 or 1, or -1 for a malformed message. */
static int decode_reading(struct bytes in, struct counter_reading *reading)
{
	bool has_id = false, has_value = false;
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == VARINT(READING_ID)) {
			has_id = true;
			reading->id = (uint32_t)field.number;
		} else if (field.tag == VARINT(READING_INTEGER)) {
			has_value = true;
			reading->value = (double)(int64_t)field.number;
		} else if (field.tag == FIXED64(READING_DOUBLE)) {
			has_value = true;
			reading->value = double_of_bits(field.number);
		}
	}
	return in.next == in.end ? has_id && has_value : -1;
}

/* Takes a varint of a known size, up to eight bytes, from the start of a word. */
ALWAYS_INLINE bool take_sized_varint(uint64_t word, size_t size, uint64_t *value)
{
	static const uint64_t own_bits[] = {
		0xff,         0xffff,         0xffffff,         0xffffffff,
		0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX
	};
	static const uint64_t more_bits[] = {
		0,          0x80,         0x8080,         0x808080,
		0x80808080, 0x8080808080, 0x808080808080, 0x80808080808080
	};
	if (unlikely(size - 1 >= ARRAY_LEN(own_bits)))
		return false;
	word = (word & own_bits[size - 1]) ^ more_bits[size - 1];
	*value = wire_join_septets(word);
	return likely((word & WIRE_MORE_BITS) == 0);
}

/*
 * Takes a `counters` field that is laid out as every writer lays it out:
 *
 *   its tag, its length, the id's tag, the id, the value's tag, the value
 *
 * All but the value is checked as one word. Returns the field's size, or 0 for another layout.
 */
ALWAYS_INLINE size_t take_usual_reading(const uint8_t *at, unsigned id_size,
					struct counter_reading *reading)
{
	const unsigned tag_shift = 8 * (3 + id_size);
	const uint64_t id_more_bits = (WIRE_MORE_BITS >> (64 - 8 * id_size)) << 24;
	const uint64_t checked = 0xff00ff | id_more_bits | UINT64_C(0xff) << tag_shift;
	const uint64_t start =
		BYTES(COUNTERS_READING) | VARINT(READING_ID) << 16 | (id_more_bits >> 32 << 24);
	const size_t head_size = 4 + id_size, double_size = head_size + 8;

	uint64_t head = wire_load64(at), value = wire_load64(at + head_size);
	reading->id = id_size == 1 ? at[3] : (at[3] & 0x7fU) | (uint32_t)at[4] << 7;
	if ((head & (checked | 0xff00)) ==
	    (start | (double_size - 2) << 8 | (uint64_t)FIXED64(READING_DOUBLE) << tag_shift)) {
		reading->value = double_of_bits(value);
		return double_size;
	}
	size_t size = at[1] + 2U;
	if ((head & checked) != (start | (uint64_t)VARINT(READING_INTEGER) << tag_shift) ||
	    !take_sized_varint(value, size - head_size, &value))
		return 0;
	reading->value = (double)(int64_t)value;
	return size;
}

/* Returns false if the last of them runs past the end. */
ALWAYS_INLINE bool take_usual_readings(struct bytes *in, unsigned id_size,
				       struct counter_reading **next)
{
	size_t size;
	for (; in->next < in->end && (size = take_usual_reading(in->next, id_size, *next)); ++*next)
		in->next += size;
	return in->next <= in->end;
}

bool decode_counter_event(struct bytes in, struct decoded_counter_event *event,
			  struct counter_reading *readings)
{
	*event = (struct decoded_counter_event){ 0 };
	struct counter_reading *next = readings;
	struct wire_field field;
	while (take_usual_readings(&in, 1, &next) && take_usual_readings(&in, 2, &next) &&
	       wire_next(&in, &field)) {
		if (field.tag == BYTES(COUNTERS_READING) ||
		    field.tag == BYTES(COUNTERS_GPUTAP_READING)) {
			int count = decode_reading(field.bytes, next);
			if (count < 0)
				return false;
			next += count;
		} else if (field.tag == BYTES(COUNTERS_DESCRIPTOR)) {
			event->descriptor = field.bytes;
		} else if (field.tag == VARINT(COUNTERS_GPU_ID)) {
			event->gpu_id = (int32_t)field.number;
		} else if (field.tag == VARINT(COUNTERS_DESCRIPTOR_IID)) {
			event->is_interned = true;
			event->descriptor_iid = field.number;
		}
	}
	event->count = (size_t)(next - readings);
	return in.next == in.end;
}

ALWAYS_INLINE bool decode_annotation(struct bytes in, struct decoded_annotation *annotation)
{
	*annotation = (struct decoded_annotation){ 0 };
	uint64_t number;
	if (wire_expect(&in, VARINT(ANNOTATION_INTEGER), &number))
		annotation->number = (int64_t)number;
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == BYTES(ANNOTATION_NAME))
			annotation->name = field.bytes;
		else if (field.tag == VARINT(ANNOTATION_INTEGER))
			annotation->number = (int64_t)field.number;
		else if (field.tag == BYTES(ANNOTATION_STRING))
			annotation->text = field.bytes;
	}
	return in.next == in.end;
}

bool decode_track_event(struct bytes in, struct decoded_track_event *event)
{
	memset(event, 0, offsetof(struct decoded_track_event, annotations));
	for (struct wire_field field; wire_next(&in, &field);) {
		switch (field.tag) {
		case BYTES(TRACK_EVENT_ANNOTATION):
			if (event->annotation_count < MAX_ANNOTATIONS &&
			    !decode_annotation(field.bytes,
					       &event->annotations[event->annotation_count++]))
				return false;
			break;
		case VARINT(TRACK_EVENT_TYPE):
			event->type = field.number;
			break;
		case VARINT(TRACK_EVENT_UUID):
			event->track_uuid = field.number;
			break;
		case BYTES(TRACK_EVENT_CATEGORY):
			event->category = field.bytes;
			break;
		case BYTES(TRACK_EVENT_NAME):
			event->name = field.bytes;
			break;
		case VARINT(TRACK_EVENT_INTEGER):
			event->counter_value = (double)(int64_t)field.number;
			break;
		case FIXED64(TRACK_EVENT_DOUBLE):
			event->counter_value = double_of_bits(field.number);
			break;
		}
	}
	return in.next == in.end;
}

bool decode_record(struct bytes in, struct wire_record *record)
{
	static const struct wire_record empty;
	*record = empty;
	for (struct wire_field field; wire_next(&in, &field);) {
		uint64_t index = field.tag >> 3;
		if (index >= RECORD_FIELDS)
			continue;
		record->present |= 1U << index;
		if (field.bytes.next)
			record->bytes[index] = field.bytes;
		else
			record->numbers[index] = field.number;
	}
	return in.next == in.end;
}
