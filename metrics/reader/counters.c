#include "metrics/reader/counters.h"

#include <stdlib.h>

#include "metrics/reader/values.h"

struct counters {
	struct scope inline_scope;
	struct map scopes; /* struct scope, by sequence and iid */
	struct last_descriptor {
		const struct scope *scope;
		int32_t gpu_id;
		struct array bytes;
	} last_descriptor;
	bool has_taken_values;      /* only while scouting */
	uint32_t taken_sequence_id; /* of the latest */
};

struct counters *counters_create(void)
{
	return xcalloc(1, sizeof(struct counters));
}

static void destroy_scope(void *scope)
{
	scope_finish(scope);
	free(scope);
}

void counters_destroy(struct counters *counters)
{
	scope_finish(&counters->inline_scope);
	map_finish(&counters->scopes, destroy_scope);
	array_finish(&counters->last_descriptor.bytes);
	free(counters);
}

/* A repeat, as writers make for ring buffers, changes nothing and need not stop the pipeline. */
static bool read_descriptor(struct reader *reader, struct scope *scope, int32_t gpu_id,
			    struct bytes bytes)
{
	struct last_descriptor *last = &reader->counters->last_descriptor;
	size_t size = bytes_left(bytes);
	if (scope == last->scope && gpu_id == last->gpu_id && size == last->bytes.size &&
	    (size == 0 || memcmp(bytes.next, last->bytes.data, size) == 0))
		return true;

	pipeline_catch_up(reader->pipeline);
	if (!scope_read_descriptor(reader, scope, gpu_id, bytes))
		return false;
	last->scope = scope;
	last->gpu_id = gpu_id;
	last->bytes.size = 0;
	array_append(&last->bytes, bytes.next, size);
	return true;
}

bool counters_read_interned(struct reader *reader, const struct packet *packet)
{
	struct map *scopes = &reader->counters->scopes;
	struct bytes in = packet->interned_data;
	for (struct field field; wire_next(&in, &field) && reader_is_ok(reader);) {
		if (field.tag != BYTES(47)) /* gpu_counter_descriptors */
			continue;
		struct record interned;
		if (!decode_record(field.bytes, &interned))
			return false;
		uint64_t iid = interned.numbers[1];
		struct scope *scope = reader_enter(
			reader, scopes, MAP_KEY(packet->sequence_id, iid), sizeof(*scope));
		if (scope->serial == 0)
			scope->serial = (uint32_t)map_count(scopes);
		if (!read_descriptor(reader, scope, (int32_t)interned.numbers[3],
				     interned.bytes[2]))
			return false;
	}
	return true;
}

/*
 * Scouting must find the bounds that the next pass will, and that one leaves out values whose
 * interned descriptor is lost. So it trusts only the sequence that last had good values.
 */
static bool surely_has_values(const struct counters *counters, const struct packet *packet)
{
	return counters->has_taken_values && packet->sequence_id == counters->taken_sequence_id &&
	       bytes_left(packet->payload) && *packet->payload.next == BYTES(2);
}

bool counters_read_event(struct reader *reader, const struct packet *packet, int64_t time_ns)
{
	struct counters *counters = reader->counters;
	if (reader->plan.is_scouting && surely_has_values(counters, packet) && time_ns != NO_TIME) {
		reader_note_time(reader, time_ns);
		return true;
	}

	struct values *values = pipeline_reserve(
		reader->pipeline, values_size(MAX_READINGS(bytes_left(packet->payload))));
	struct counter_event event;
	if (!decode_counter_event(packet->payload, &event, values->readings))
		return false;
	if (event.descriptor.next &&
	    !read_descriptor(reader, &counters->inline_scope, event.gpu_id, event.descriptor))
		return false;
	if (event.count == 0)
		return true;

	struct scope *scope = &counters->inline_scope;
	if (event.is_interned)
		scope = map_find(&counters->scopes,
				 MAP_KEY(packet->sequence_id, event.descriptor_iid));
	if (!scope || time_ns == NO_TIME)
		return false;
	reader_note_time(reader, time_ns);
	if (reader->plan.is_scouting) {
		counters->has_taken_values = true;
		counters->taken_sequence_id = packet->sequence_id;
		return true;
	}

	values->task = (struct task){ values_put, values_size(event.count) };
	values->scope = scope;
	values->time_ns = time_ns;
	values->gpu_id = event.gpu_id;
	values->is_ours = reader->plan.is_ours || reader->run->recorder.is_present;
	values->count = event.count;
	pipeline_commit(reader->pipeline, &values->task);
	if (reader->plan.sorts_counters)
		pipeline_catch_up(reader->pipeline);
	return true;
}

void counters_close(struct reader *reader, int64_t time_ns)
{
	pipeline_catch_up(reader->pipeline);
	array_for_each(struct map_entry *, entry, &reader->cursors.entries) {
		struct cursor *cursor = (*entry)->value;
		if (cursor->track->kind == TRACK_COUNTER)
			cursor_close(reader, cursor, time_ns);
	}
}
