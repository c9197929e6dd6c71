/*
 * The frames that reached an Android display, by layer. Up to three sources tell of the same ones,
 * so they are only counted while the file is read. layer_streams.h then chooses among them.
 */
#ifndef METRICS_READER_LAYERS_H
#define METRICS_READER_LAYERS_H

#include "metrics/reader/reader.h"

enum layer_source {
	LAYER_BUFFERS,  /* android.surfaceflinger.frame */
	LAYER_TIMELINE, /* android.surfaceflinger.frametimeline */
	LAYER_POLLED,   /* gputap's daemon, whose streams each stand for a layer */
	LAYER_SOURCE_COUNT,
};

/* The frames that one source has. The times mean nothing while the count is 0. */
struct layer_coverage {
	uint64_t count;
	int64_t first_ns, last_ns;
};

struct shown_layer {
	const char *name;      /* NULL if it was polled */
	struct frames *polled; /* its stream's entry, if it was */
	int32_t pid;           /* or 0 */
	struct layer_coverage seen[LAYER_SOURCE_COUNT];

	/* The rest is for layer_streams.c. */
	const char *app, *label;
	enum layer_source source;
	struct layer_stream *stream; /* NULL if its frames are left out */
	int64_t shown_ns;            /* of its latest frame, or 0 */
	uint32_t number;
};

void layers_finish(struct reader *reader);

/* Returns NULL for a new layer past the limit. */
struct shown_layer *layers_get(struct reader *reader, struct bytes name);

void layer_coverage_merge(struct layer_coverage *into, struct layer_coverage other);

/* Returns false if the packet had to be left out. */
bool layers_read_buffer_event(struct reader *reader, const struct decoded_packet *packet);

/* Takes a frame of one of gputap's own streams of FRAME_API_DISPLAY. */
void layers_add_polled(struct reader *reader, struct frames *stream,
		       const struct frame_times *frame);

#endif
