/* The reader walks the commonest messages itself. This holds it equal to protobuf-c. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/util.h"
#include "metrics/reader/decode.h"
#include "protos/trace.pb-c.h"

#include <cmocka.h>

#define ROUNDS 20000
#define UNKNOWN_FIELD 9000

static unsigned short seed[3] = { 1, 2, 3 };

static uint64_t below(uint64_t limit)
{
	return (uint64_t)nrand48(seed) % limit;
}

/* Every length of varint is as likely as any other. */
static uint64_t any_number(void)
{
	return ((uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed)) >> below(64);
}

/* Perfetto's own writer pads varints, so some are padded here. */
static void put_varint(struct array *out, uint64_t value)
{
	size_t least_length = below(10) == 0 ? 4 : 1;
	for (size_t length = 1;; length++, value >>= 7) {
		bool is_last = value < 0x80 && length >= least_length;
		*(uint8_t *)array_add(out, 1) = (uint8_t)((value & 0x7f) | (is_last ? 0 : 0x80));
		if (is_last)
			return;
	}
}

static void put_random_message(struct array *out, const ProtobufCMessageDescriptor *type);

static void put_field(struct array *out, const ProtobufCFieldDescriptor *field)
{
	struct array content = { 0 };
	uint64_t number = any_number();
	switch (field->type) {
	case PROTOBUF_C_TYPE_DOUBLE:
		put_varint(out, FIXED64(field->id));
		array_append(out, &number, sizeof(number));
		return;
	case PROTOBUF_C_TYPE_MESSAGE:
		if (field->descriptor)
			put_random_message(&content, field->descriptor);
		break;
	case PROTOBUF_C_TYPE_STRING:
	case PROTOBUF_C_TYPE_BYTES:
		for (uint64_t length = below(below(2) ? 8 : 200); length > 0; length--)
			*(char *)array_add(&content, 1) = (char)(1 + below(255));
		break;
	default:
		put_varint(out, VARINT(field->id));
		put_varint(out, number);
		return;
	}
	put_varint(out, BYTES(field->id));
	put_varint(out, content.size);
	array_append(out, content.data, content.size);
	array_finish(&content);
}

static void put_unknown_field(struct array *out, bool may_be_bytes)
{
	static const ProtobufCType types[] = { PROTOBUF_C_TYPE_UINT64, PROTOBUF_C_TYPE_DOUBLE,
					       PROTOBUF_C_TYPE_BYTES };
	put_field(out, &(ProtobufCFieldDescriptor){ .id = UNKNOWN_FIELD,
						    .type = types[below(may_be_bytes ? 3 : 2)] });
}

/* Most fields, mostly in order, with one member of a oneof, and now and then an unknown field. */
static void put_random_message(struct array *out, const ProtobufCMessageDescriptor *type)
{
	/* In these two, an unknown message would be a second member of the oneof. */
	bool is_envelope = type == &perfetto__trace_packet__descriptor ||
			   type == &perfetto__ftrace_event__descriptor;
	uint64_t start = below(4) == 0 ? below(type->n_fields) : 0;
	bool has_member = false;
	for (unsigned i = 0; i < type->n_fields; i++) {
		const ProtobufCFieldDescriptor *field = &type->fields[(start + i) % type->n_fields];
		uint64_t count =
			field->label == PROTOBUF_C_LABEL_REPEATED ? below(5) : below(8) > 0;
		if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
			count = !has_member && below(2);
			has_member |= count;
		}
		for (; count > 0; count--)
			put_field(out, field);
		if (below(20) == 0)
			put_unknown_field(out, !is_envelope);
	}
}

typedef bool (*checker)(struct bytes in, const void *theirs);

/* `check` decodes, compares if protobuf-c gave a result, and returns whether it could decode. */
static void hold_equal(const ProtobufCMessageDescriptor *type, checker check)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct array out = { 0 };
		put_random_message(&out, type);
		size_t size = out.size > 0 && below(8) == 0 ? (size_t)below(out.size) : out.size;

		/* What was cut off is the padding, past which a sanitizer sees any read. */
		uint8_t *data = xcalloc(size + WIRE_PADDING, 1);
		if (out.size > 0)
			memcpy(data, out.data, MIN(out.size, size + WIRE_PADDING));
		ProtobufCMessage *theirs = protobuf_c_message_unpack(type, NULL, size, data);
		assert_true(theirs || size < out.size);
		assert_int_equal(check((struct bytes){ data, data + size }, theirs),
				 theirs != NULL);
		protobuf_c_message_free_unpacked(theirs, NULL);
		free(data);
		array_finish(&out);
	}
}

static void assert_same_text(struct bytes ours, const char *theirs)
{
	assert_true(theirs ? ours.next && bytes_equal(ours, theirs) : !ours.next);
}

static void assert_same_double(double ours, double theirs)
{
	assert_memory_equal(&ours, &theirs, sizeof(double));
}

static bool check_packet(struct bytes in, const void *message)
{
	const Perfetto__TracePacket *theirs = message;
	struct decoded_packet ours;
	bool is_decoded = decode_packet(in, &ours);
	if (!theirs)
		return is_decoded;
	assert_int_equal(ours.has_timestamp, theirs->has_timestamp);
	assert_int_equal(ours.timestamp, theirs->timestamp);
	assert_int_equal(ours.clock_id, theirs->timestamp_clock_id);
	assert_int_equal(ours.sequence_id, theirs->trusted_packet_sequence_id);
	assert_int_equal(ours.clears_state, theirs->sequence_flags & 1);
	assert_int_equal(!ours.interned_data.next, !theirs->interned_data);
	assert_int_equal(!ours.defaults.next, !theirs->trace_packet_defaults);
	assert_int_equal(ours.payload_field, theirs->data_case);
	return is_decoded;
}

/* Our one list must hold those of each of their two, in order. Returns how many that is. */
static size_t find_readings(const struct counter_reading *ours, size_t our_count,
			    Perfetto__GpuCounterEvent__Counter **theirs, size_t their_count)
{
	size_t found = 0, next = 0;
	for (size_t i = 0; i < their_count; i++) {
		const Perfetto__GpuCounterEvent__Counter *counter = theirs[i];
		if (!counter->has_counter_id || !counter->value_case)
			continue;
		bool is_integer = counter->value_case ==
				  PERFETTO__GPU_COUNTER_EVENT__COUNTER__VALUE_INT_VALUE;
		double value = is_integer ? (double)counter->int_value : counter->double_value;
		while (next < our_count &&
		       (ours[next].id != counter->counter_id ||
			bits_of_double(ours[next].value) != bits_of_double(value)))
			next++;
		assert_true(next++ < our_count);
		found++;
	}
	return found;
}

static bool check_counter_event(struct bytes in, const void *message)
{
	const Perfetto__GpuCounterEvent *theirs = message;
	struct decoded_counter_event ours;
	struct counter_reading *readings = xcalloc(MAX_READINGS(bytes_left(in)), sizeof(*readings));
	bool is_decoded = decode_counter_event(in, &ours, readings);
	size_t count = 0;
	if (theirs)
		count = find_readings(readings, ours.count, theirs->counters, theirs->n_counters) +
			find_readings(readings, ours.count, theirs->gputap_counters,
				      theirs->n_gputap_counters);
	free(readings);
	if (!theirs)
		return is_decoded;
	assert_int_equal(ours.count, count);
	assert_int_equal(ours.gpu_id, theirs->gpu_id);
	assert_int_equal(ours.is_interned, theirs->has_counter_descriptor_iid);
	assert_int_equal(ours.descriptor_iid, theirs->counter_descriptor_iid);
	assert_int_equal(!ours.descriptor.next, !theirs->counter_descriptor);
	return is_decoded;
}

static bool check_ftrace_event(struct bytes in, const void *message)
{
	const Perfetto__FtraceEvent *theirs = message;
	struct decoded_ftrace_event ours;
	bool is_decoded = decode_ftrace_event(in, &ours);
	if (!theirs)
		return is_decoded;
	assert_int_equal(ours.timestamp, theirs->timestamp);
	assert_int_equal(ours.pid, theirs->pid);
	assert_int_equal(ours.payload_field, theirs->event_case);

	struct wire_record record;
	assert_true(decode_record(ours.payload, &record));
	if (theirs->event_case == PERFETTO__FTRACE_EVENT__EVENT_TASK_NEWTASK) {
		assert_int_equal(record_has(&record, NEWTASK_PID), theirs->task_newtask->has_pid);
		assert_int_equal((int32_t)record.numbers[1], theirs->task_newtask->pid);
		assert_same_text(record.bytes[2], theirs->task_newtask->comm);
		assert_int_equal(record.numbers[3], theirs->task_newtask->clone_flags);
	}
	return is_decoded;
}

static void check_annotation(struct decoded_annotation ours,
			     const Perfetto__DebugAnnotation *theirs)
{
	bool is_text = theirs->value_case == PERFETTO__DEBUG_ANNOTATION__VALUE_STRING_VALUE;
	assert_same_text(ours.name, theirs->name);
	assert_same_text(ours.text, is_text ? theirs->string_value : NULL);
	assert_int_equal(ours.number, is_text ? 0 : theirs->int_value);
}

static bool check_track_event(struct bytes in, const void *message)
{
	const Perfetto__TrackEvent *theirs = message;
	struct decoded_track_event ours;
	bool is_decoded = decode_track_event(in, &ours);
	if (!theirs)
		return is_decoded;
	assert_int_equal((int32_t)ours.type, theirs->type);
	assert_int_equal(ours.track_uuid, theirs->track_uuid);
	assert_same_text(ours.name, theirs->name);
	assert_same_text(ours.category, theirs->n_categories
						? theirs->categories[theirs->n_categories - 1]
						: NULL);
	bool is_integer = theirs->value_case == PERFETTO__TRACK_EVENT__VALUE_COUNTER_VALUE;
	assert_same_double(ours.counter_value, is_integer ? (double)theirs->counter_value
							  : theirs->double_counter_value);
	assert_int_equal(ours.annotation_count, theirs->n_debug_annotations);
	for (size_t i = 0; i < ours.annotation_count; i++)
		check_annotation(ours.annotations[i], theirs->debug_annotations[i]);
	return is_decoded;
}

static void test_packets(void **state)
{
	(void)state;
	hold_equal(&perfetto__trace_packet__descriptor, check_packet);
}

static void test_counter_events(void **state)
{
	(void)state;
	hold_equal(&perfetto__gpu_counter_event__descriptor, check_counter_event);
}

static void test_ftrace_events(void **state)
{
	(void)state;
	hold_equal(&perfetto__ftrace_event__descriptor, check_ftrace_event);
}

static void test_track_events(void **state)
{
	(void)state;
	hold_equal(&perfetto__track_event__descriptor, check_track_event);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_packets),
		cmocka_unit_test(test_counter_events),
		cmocka_unit_test(test_ftrace_events),
		cmocka_unit_test(test_track_events),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
