#include "probes/app/gl/stream.h"

#include "probes/app/transport/channel.h"

void stream_add(struct gl_stream *stream, const struct gl_driver *driver, uint32_t ticket,
		struct frame_record *record, int64_t end_ns)
{
	bool is_frame = record->kind == FRAME_KIND_FRAME;
	/* Opened this late so that contexts which never swap use up no stream. */
	if (!stream->is_open)
		stream->id = is_frame ? channel_open_stream(driver->renderer, driver->version)
				      : channel_open_timer_stream();
	stream->is_open = true;

	record->stream = stream->id;
	record->cpu_ns = end_ns - record->cpu_begin_ns;
	record->interval_ns = stream->last_end_ns ? end_ns - stream->last_end_ns : FRAME_UNKNOWN;
	stream->last_end_ns = end_ns;
	if (!is_frame || !ticket) {
		stream->thread = (struct drawing_thread){ 0 };
		return;
	}
	record->number = ++stream->frame_count;
	drawing_thread_end_frame(&stream->thread, record);
	/* An app that draws off screen may rest between jobs, and nobody sees that as a hang. */
	if (record->origin != FRAME_ORIGIN_OFF_SCREEN)
		channel_set_unfinished(ticket, stream->id, end_ns);
}

void stream_close(struct gl_stream *stream)
{
	if (stream->is_open)
		channel_close_stream(stream->id);
	*stream = (struct gl_stream){ 0 };
}
