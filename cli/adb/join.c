#include "cli/adb/join.h"

#include "base/array.h"
#include "metrics/reader/fields.h"
#include "protos/framing.h"

#define WRITE_AT_BYTES ((size_t)1024 * 1024)

/* The service's own sequence is known by its number. Our encoder's are below the offset. */
#define SERVICE_SEQUENCE 1
#define SEQUENCE_OFFSET 16384

static void append_varint(struct array *out, uint64_t number)
{
	uint8_t bytes[VARINT_MAX];
	array_append(out, bytes, put_varint(bytes, number));
}

static void append_message(struct array *out, uint64_t tag, const struct array *message)
{
	append_varint(out, tag);
	append_varint(out, message->size);
	array_append(out, message->data, message->size);
}

/* An absent field is all zeros. */
static struct wire_field find_field(struct bytes message, uint64_t tag)
{
	for (struct wire_field field; wire_next(&message, &field);) {
		if (field.tag == tag)
			return field;
	}
	return (struct wire_field){ 0 };
}

/* Takes a GpuMemTotalEvent or its ftrace twin, which may be absent. */
static bool is_total_memory(struct bytes event)
{
	return event.next && find_field(event, VARINT(MEM_TOTAL_PID)).number == 0;
}

static bool is_in_our_half(const struct join *join, struct bytes event)
{
	int64_t time_ns = (int64_t)find_field(event, VARINT(FTRACE_TIMESTAMP)).number;
	if (find_field(event, BYTES(FTRACE_GPU_FREQUENCY)).tag)
		return time_ns < join->frequency_until_ns;
	return time_ns < join->total_memory_until_ns &&
	       is_total_memory(find_field(event, BYTES(FTRACE_GPU_MEM_TOTAL)).bytes);
}

static void append_bundle(const struct join *join, struct bytes bundle, struct array *out)
{
	struct array kept = { 0 };
	struct wire_field field;
	for (const uint8_t *at = bundle.next; wire_next(&bundle, &field); at = bundle.next) {
		if (field.tag != BYTES(BUNDLE_EVENT) || !is_in_our_half(join, field.bytes))
			array_append(&kept, at, (size_t)(bundle.next - at));
	}
	append_message(out, BYTES(PACKET_FTRACE_EVENTS), &kept);
	array_finish(&kept);
}

/*
 * Our half comes first, and has snapshots of the clocks until its end. Perfetto's importer takes an
 * earlier one after those as an error. It also takes the service's events as promises that nothing
 * older follows, and then refuses what does.
 */
static bool is_left_out(const struct join *join, const struct wire_field *field)
{
	return field->tag == BYTES(PACKET_CLOCK_SNAPSHOT) ||
	       field->tag == BYTES(PACKET_SERVICE_EVENT) ||
	       (field->tag == BYTES(PACKET_GPU_MEM_TOTAL) && join->total_memory_until_ns &&
		is_total_memory(field->bytes));
}

/* Returns false for a packet that is left out. */
static bool rewrite(struct join *join, struct bytes packet, struct array *out)
{
	out->size = 0;
	struct wire_field field;
	for (const uint8_t *at = packet.next; wire_next(&packet, &field); at = packet.next) {
		if (is_left_out(join, &field))
			return false;
		join->has_frames |= field.tag == BYTES(PACKET_GRAPHICS_FRAME);
		if (field.tag == VARINT(PACKET_SEQUENCE_ID) && field.number != SERVICE_SEQUENCE) {
			append_varint(out, field.tag);
			append_varint(out, (uint32_t)(field.number + SEQUENCE_OFFSET));
		} else if (field.tag == BYTES(PACKET_FTRACE_EVENTS)) {
			append_bundle(join, field.bytes, out);
		} else {
			array_append(out, at, (size_t)(packet.next - at));
		}
	}
	return bytes_left(packet) == 0;
}

bool join_append(struct join *join, const uint8_t *trace, size_t size, struct destination *copy,
		 struct problem *problem)
{
	struct array packet = { 0 }, out = { 0 };
	struct bytes in = { trace, trace + size };
	bool is_written = true;
	for (struct wire_field field;
	     is_written && wire_next(&in, &field) && field.tag == PACKET_TAG;) {
		if (rewrite(join, field.bytes, &packet))
			append_message(&out, PACKET_TAG, &packet);
		if (out.size >= WRITE_AT_BYTES) {
			is_written = destination_write(copy, out.data, out.size, problem);
			out.size = 0;
		}
	}
	is_written = is_written && destination_write(copy, out.data, out.size, problem);
	array_finish(&packet);
	array_finish(&out);
	return is_written;
}
