#include "metrics/reader/layers.h"

#include <stdlib.h>

#include "metrics/reader/packages.h"

#define BUFFER_PRESENTED 8

/* Every toast and dialog is a new layer, and a day of use makes a few thousand. */
#define MAX_LAYERS 65536

void layers_finish(struct reader *reader)
{
	map_finish(&reader->layers, free);
}

struct shown_layer *layers_get(struct reader *reader, struct bytes name)
{
	struct shown_layer *layer = store_enter_up_to(
		reader->run, &reader->layers, store_text_key(name), sizeof(*layer), MAX_LAYERS);
	if (layer && !layer->name)
		layer->name = store_text(reader->run, name);
	return layer;
}

void layer_coverage_merge(struct layer_coverage *into, struct layer_coverage other)
{
	if (into->count == 0)
		*into = other;
	else if (other.count > 0)
		*into = (struct layer_coverage){ into->count + other.count,
						 MIN(into->first_ns, other.first_ns),
						 MAX(into->last_ns, other.last_ns) };
}

static void add_shown(struct reader *reader, struct shown_layer *layer, enum layer_source source,
		      int64_t time_ns, int64_t number)
{
	layer_coverage_merge(&layer->seen[source], (struct layer_coverage){ 1, time_ns, time_ns });
	struct sorted_event *added = sorter_add(&reader->sorter, EVENT_SHOWN, time_ns);
	added->subject = layer;
	added->number = number;
}

bool layers_read_buffer_event(struct reader *reader, const struct decoded_packet *packet)
{
	struct bytes in = packet->payload, event = { 0 }, name = { 0 };
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == BYTES(GRAPHICS_FRAME_BUFFER_EVENT))
			event = field.bytes;
	}
	uint64_t type = 0, number = 0;
	for (struct wire_field field; wire_next(&event, &field);) {
		if (field.tag == VARINT(BUFFER_EVENT_TYPE))
			type = field.number;
		else if (field.tag == VARINT(BUFFER_EVENT_FRAME_NUMBER))
			number = field.number;
		else if (field.tag == BYTES(BUFFER_EVENT_LAYER))
			name = field.bytes;
	}
	if (in.next != in.end || event.next != event.end || !reader_note_packet(reader, packet))
		return false;
	if (type != BUFFER_PRESENTED)
		return true;

	struct shown_layer *layer = layers_get(reader, name);
	if (layer)
		add_shown(reader, layer, LAYER_BUFFERS, packet->time_ns, (uint32_t)number);
	return layer != NULL;
}

void layers_add_polled(struct reader *reader, struct frames *stream,
		       const struct frame_times *frame)
{
	struct shown_layer *layer = store_enter(reader->run, &reader->layers,
						MAP_KEY((uintptr_t)stream, 0), sizeof(*layer));
	if (!layer->polled && stream->process)
		packages_note_process(reader, stream->process, stream->pid, 0, frame->begin_ns);
	reader_note_time(reader, frame->begin_ns);
	layer->polled = stream;
	layer->pid = stream->pid;
	add_shown(reader, layer, LAYER_POLLED, frame->begin_ns, frame->interval_ns);
}
