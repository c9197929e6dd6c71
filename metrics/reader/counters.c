#include "metrics/reader/counters.h"

#include <stdlib.h>

#include "metrics/reader/values.h"

struct counter_reader {
	struct map inline_scopes;   /* struct counter_scope, by sequence and GPU */
	struct map interned_scopes; /* the same, by sequence and iid */
	struct last_descriptor {
		const struct counter_scope *scope;
		int32_t gpu_id;
		struct array bytes;
	} last_descriptor;
	bool has_taken_values;      /* only while finding the window */
	uint32_t taken_sequence_id; /* of the latest */
};

struct counter_reader *counters_create(void)
{
	return xcalloc(1, sizeof(struct counter_reader));
}

static void destroy_scope(void *scope)
{
	array_finish(&((struct counter_scope *)scope)->shortcuts);
	free(scope);
}

void counters_destroy(struct counter_reader *counters)
{
	map_finish(&counters->inline_scopes, destroy_scope);
	map_finish(&counters->interned_scopes, destroy_scope);
	array_finish(&counters->last_descriptor.bytes);
	free(counters);
}

/* A repeat, as writers make for ring buffers, changes nothing and need not stop the pipeline. */
static bool read_descriptor(struct reader *reader, struct counter_scope *scope, int32_t gpu_id,
			    struct bytes bytes)
{
	struct last_descriptor *last = &reader->counters->last_descriptor;
	size_t size = bytes_left(bytes);
	if (scope == last->scope && gpu_id == last->gpu_id && size == last->bytes.size &&
	    (size == 0 || memcmp(bytes.next, last->bytes.data, size) == 0))
		return true;

	counters_flush(reader);
	scope->gpu_id = gpu_id;
	if (!scope_read_descriptor(&reader->aggregator, scope, bytes))
		return false;
	last->scope = scope;
	last->gpu_id = gpu_id;
	last->bytes.size = 0;
	array_append(&last->bytes, bytes.next, size);
	return true;
}

bool counters_read_interned(struct reader *reader, const struct decoded_packet *packet)
{
	struct map *scopes = &reader->counters->interned_scopes;
	struct bytes in = packet->interned_data;
	for (struct wire_field field; wire_next(&in, &field) && reader_is_ok(reader);) {
		if (field.tag != BYTES(INTERNED_COUNTER_DESCRIPTORS))
			continue;
		struct wire_record interned;
		if (!decode_record(field.bytes, &interned))
			return false;
		uint64_t iid = interned.numbers[INTERNED_IID];
		struct counter_scope *scope = store_enter(
			reader->run, scopes, MAP_KEY(packet->sequence_id, iid), sizeof(*scope));
		if (scope->origin == 0)
			scope->origin = SCOPE_FIRST_INTERNED + map_count(scopes);
		if (!read_descriptor(reader, scope, (int32_t)interned.numbers[INTERNED_GPU_ID],
				     interned.bytes[INTERNED_DESCRIPTOR]))
			return false;
	}
	return true;
}

static struct counter_scope *inline_scope(struct reader *reader, uint32_t sequence_id,
					  int32_t gpu_id)
{
	struct map *scopes = &reader->counters->inline_scopes;
	struct map_key key = MAP_KEY(sequence_id, gpu_id);
	struct counter_scope *scope = map_find(scopes, key);
	if (unlikely(!scope)) {
		scope = store_enter(reader->run, scopes, key, sizeof(*scope));
		*scope = (struct counter_scope){ .origin = sequence_id, .gpu_id = gpu_id };
	}
	return scope;
}

/*
 * A pass that finds the window must find the bounds that the next will, which leaves out values
 * whose interned descriptor is lost. So it trusts only the sequence that last had good values.
 */
static bool surely_has_values(const struct counter_reader *counters,
			      const struct decoded_packet *packet)
{
	return counters->has_taken_values && packet->sequence_id == counters->taken_sequence_id &&
	       bytes_left(packet->payload) && *packet->payload.next == BYTES(COUNTERS_READING);
}

bool counters_read_event(struct reader *reader, const struct decoded_packet *packet)
{
	struct counter_reader *counters = reader->counters;
	if (reader->plan.only_finds_window && surely_has_values(counters, packet) &&
	    packet->time_ns != NO_TIME) {
		reader_note_time(reader, packet->time_ns);
		return true;
	}

	struct values_task *values = pipeline_reserve(
		reader->pipeline, values_size(MAX_READINGS(bytes_left(packet->payload))));
	struct decoded_counter_event event;
	if (!decode_counter_event(packet->payload, &event, values->readings))
		return false;
	struct counter_scope *scope = inline_scope(reader, packet->sequence_id, event.gpu_id);
	if (event.descriptor.next &&
	    !read_descriptor(reader, scope, event.gpu_id, event.descriptor))
		return false;
	if (event.count == 0)
		return true;

	if (event.is_interned)
		scope = map_find(&counters->interned_scopes,
				 MAP_KEY(packet->sequence_id, event.descriptor_iid));
	if (!scope || !reader_note_packet(reader, packet))
		return false;
	if (reader->plan.only_finds_window) {
		counters->has_taken_values = true;
		counters->taken_sequence_id = packet->sequence_id;
		return true;
	}

	values->task = (struct pipeline_task){ values_put, values_size(event.count) };
	values->scope = scope;
	values->time_ns = packet->time_ns;
	values->is_ours = reader->plan.is_ours || reader->run->recorder.is_present;
	values->count = event.count;
	pipeline_commit(reader->pipeline, &values->task);
	if (reader->plan.sorts_counters)
		pipeline_catch_up(reader->pipeline);
	return true;
}

void counters_flush(struct reader *reader)
{
	pipeline_catch_up(reader->pipeline);
	values_flush(&reader->aggregator);
}

void counters_close(struct reader *reader, int64_t time_ns)
{
	counters_flush(reader);
	array_for_each(struct map_entry *, entry, &reader->aggregator.cursors.entries) {
		struct track_cursor *cursor = (*entry)->value;
		if (cursor->track->kind == TRACK_COUNTER)
			cursor_close(&reader->aggregator, cursor, time_ns);
	}
}
