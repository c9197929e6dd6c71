#include "daemon/encoder/packet_consumer.h"

#include "daemon/encoder/frame_slices.h"
#include "daemon/encoder/source_tracks.h"

void packet_consumer_end_source(struct consumer *consumer, struct consumer_source *source,
				int64_t time_ns)
{
	(void)consumer;
	source_tracks_destroy(source->data, time_ns);
}

void packet_consumer_take_fact(struct consumer *consumer, int64_t time_ns,
			       const struct recording_event *fact)
{
	encoder_add_fact(encoder_of(consumer), time_ns, fact);
}

bool packet_consumer_take_event(struct consumer *consumer, int64_t time_ns,
				const struct recording_event *event)
{
	struct encoder *encoder = encoder_of(consumer);
	if (encoder->out.bytes.size > ENCODER_MAX_BACKLOG)
		return false;
	packets_add_instant(&encoder->out, time_ns, encoder->events_track, event);
	return true;
}

bool packet_consumer_take_frame(struct consumer *consumer, const struct frame *frame)
{
	/* Half of the room is kept for marks and triggers. */
	struct encoder *encoder = encoder_of(consumer);
	if (consumer->is_full && encoder->out.bytes.size > ENCODER_MAX_BACKLOG / 2)
		return false;
	return encoder_add_frame(encoder, frame);
}

void packet_consumer_end_frames(struct consumer *consumer, int64_t time_ns, int32_t pid,
				bool has_exited)
{
	encoder_end_frames(encoder_of(consumer), time_ns, pid, has_exited);
}

void packet_consumer_note_resume(struct consumer *consumer)
{
	packets_add_clocks(&encoder_of(consumer)->out);
}
