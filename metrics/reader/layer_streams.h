/* Makes streams of the layers' frames, so that each frame counts once and no two layers mix. */
#ifndef METRICS_READER_LAYER_STREAMS_H
#define METRICS_READER_LAYER_STREAMS_H

#include "metrics/reader/layers.h"

/* Chooses each layer's source, process and stream. The whole file must have been read. */
struct layer_streams *layer_streams_create(struct reader *reader);
void layer_streams_destroy(struct layer_streams *streams);

/* Takes an EVENT_SHOWN. */
void layer_streams_replay(struct reader *reader, const struct sorted_event *event);

/* One frame of the frame timeline. Those that were shown come in that order. */
struct timeline_frame {
	struct shown_layer *layer;
	int64_t begin_ns; /* when its app woke to draw it */
	int64_t shown_ns; /* or NO_TIME if it was dropped */
	uint16_t jank_types;
};

void layer_streams_add(struct reader *reader, const struct timeline_frame *frame);

#endif
