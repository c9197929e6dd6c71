#include "metrics/reader/frame_timeline.h"

#include "metrics/reader/layer_streams.h"

#define LAYER_PREFIX "TX - "
#define PRESENT_DROPPED 4

/* A display's frame takes one from each layer. Past this many, the oldest lost their packets. */
#define MAX_WAITING_FRAMES 256

#define NO_TOKEN INT64_C(-1)

static bool read_app_frame(struct reader *reader, struct bytes in, int64_t time_ns)
{
	struct bytes name = { 0 };
	int64_t token = 0;
	int32_t pid = 0;
	uint16_t jank_types = 0;
	bool is_dropped = false, is_buffer = true;
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == VARINT(APP_FRAME_DISPLAY_TOKEN))
			token = (int64_t)field.number;
		else if (field.tag == VARINT(APP_FRAME_PID))
			pid = (int32_t)field.number;
		else if (field.tag == BYTES(APP_FRAME_LAYER))
			name = field.bytes;
		else if (field.tag == VARINT(APP_FRAME_PRESENT_TYPE))
			is_dropped = field.number == PRESENT_DROPPED;
		else if (field.tag == VARINT(APP_FRAME_JANK_TYPES))
			jank_types = (uint16_t)field.number;
		else if (field.tag == VARINT(APP_FRAME_IS_BUFFER))
			is_buffer = field.number != 0;
	}
	/* A window that only moves or fades has frames with no buffer. */
	if (in.next != in.end || !is_buffer)
		return in.next == in.end;

	if (bytes_left(name) >= strlen(LAYER_PREFIX) &&
	    memcmp(name.next, LAYER_PREFIX, strlen(LAYER_PREFIX)) == 0)
		name.next += strlen(LAYER_PREFIX);
	struct shown_layer *layer = layers_get(reader, name);
	if (!layer)
		return false;

	layer->pid = MAX(pid, 0);
	layer_coverage_merge(&layer->seen[LAYER_TIMELINE],
			     (struct layer_coverage){ !is_dropped, time_ns, time_ns });
	struct sorted_event *added = sorter_add(&reader->sorter, EVENT_APP_FRAME, time_ns);
	added->subject = layer;
	added->number = is_dropped ? NO_TOKEN : token;
	added->jank_types = jank_types;
	return true;
}

static bool read_with_cookie(struct reader *reader, struct bytes in, int64_t time_ns,
			     enum sorted_event_kind kind)
{
	uint64_t frame[DISPLAY_FRAME_TOKEN + 1] = { 0 };
	if (!decode_numbers(in, frame, ARRAY_LEN(frame)))
		return false;
	struct sorted_event *added = sorter_add(&reader->sorter, kind, time_ns);
	added->cookie = frame[TIMELINE_COOKIE];
	added->number = (int64_t)frame[DISPLAY_FRAME_TOKEN];
	return true;
}

bool frame_timeline_read_event(struct reader *reader, const struct decoded_packet *packet)
{
	if (!reader_note_packet(reader, packet))
		return false;
	struct bytes in = packet->payload;
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == BYTES(TIMELINE_APP_FRAME))
			return read_app_frame(reader, field.bytes, packet->time_ns);
		if (field.tag == BYTES(TIMELINE_DISPLAY_FRAME))
			return read_with_cookie(reader, field.bytes, packet->time_ns,
						EVENT_DISPLAY_FRAME);
		if (field.tag == BYTES(TIMELINE_END))
			return read_with_cookie(reader, field.bytes, packet->time_ns,
						EVENT_TIMELINE_END);
	}
	return in.next == in.end;
}

static void pass_on(struct reader *reader, const struct sorted_event *app_frame, int64_t shown_ns)
{
	layer_streams_add(reader, &(struct timeline_frame){ app_frame->subject, app_frame->time_ns,
							    shown_ns, app_frame->jank_types });
}

static void show_frames(struct reader *reader, struct array *waiting, int64_t token,
			int64_t time_ns)
{
	struct sorted_event *frames = waiting->data;
	size_t kept = 0;
	for (size_t i = 0; i < array_count(waiting, *frames); i++) {
		if (frames[i].number == token)
			pass_on(reader, &frames[i], time_ns);
		else
			frames[kept++] = frames[i];
	}
	waiting->size = kept * sizeof(*frames);
}

void frame_timeline_replay(struct reader *reader, struct frame_timeline *timeline,
			   const struct sorted_event *event)
{
	struct array *waiting = &timeline->app_frames;
	struct sorted_event *open = timeline->display_frames;
	if (event->kind == EVENT_DISPLAY_FRAME) {
		open[timeline->display_frame_count++ % FRAME_TIMELINE_OPEN_FRAMES] = *event;
	} else if (event->kind == EVENT_TIMELINE_END) {
		for (size_t i = 0;
		     i < MIN(timeline->display_frame_count, FRAME_TIMELINE_OPEN_FRAMES); i++) {
			if (open[i].cookie == event->cookie)
				show_frames(reader, waiting, open[i].number, event->time_ns);
		}
	} else if (event->number == NO_TOKEN) {
		pass_on(reader, event, NO_TIME);
	} else {
		if (array_count(waiting, *event) == MAX_WAITING_FRAMES)
			array_remove(waiting, waiting->data, sizeof(*event));
		array_append(waiting, event, sizeof(*event));
	}
}

void frame_timeline_finish(struct frame_timeline *timeline)
{
	array_finish(&timeline->app_frames);
}
