/* What the consumers that make Perfetto's packets share: an encoder, and these of their ops. */
#ifndef DAEMON_ENCODER_PACKET_CONSUMER_H
#define DAEMON_ENCODER_PACKET_CONSUMER_H

#include "daemon/encoder/encoder.h"

struct packet_consumer {
	struct consumer consumer;
	struct encoder encoder;
};

static inline struct encoder *encoder_of(struct consumer *consumer)
{
	return &((struct packet_consumer *)consumer)->encoder;
}

void packet_consumer_end_source(struct consumer *consumer, struct consumer_source *source,
				int64_t time_ns);
void packet_consumer_take_fact(struct consumer *consumer, int64_t time_ns,
			       const struct recording_event *fact);
bool packet_consumer_take_event(struct consumer *consumer, int64_t time_ns,
				const struct recording_event *event);
bool packet_consumer_take_frame(struct consumer *consumer, const struct frame *frame);
void packet_consumer_end_frames(struct consumer *consumer, int64_t time_ns, int32_t pid,
				bool has_exited);
void packet_consumer_note_resume(struct consumer *consumer);

#endif
