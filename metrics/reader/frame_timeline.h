/*
 * Android's frame timeline. An app's frame names the display's frame that took it, and was shown
 * when that ended. The three are separate packets, which are matched in time order.
 */
#ifndef METRICS_READER_FRAME_TIMELINE_H
#define METRICS_READER_FRAME_TIMELINE_H

#include "metrics/reader/reader.h"

/* SurfaceFlinger has only two or three frames under way. */
#define FRAME_TIMELINE_OPEN_FRAMES 16

/* All zeros is ready for use. */
struct frame_timeline {
	struct sorted_event display_frames[FRAME_TIMELINE_OPEN_FRAMES]; /* a ring */
	size_t display_frame_count;
	struct array app_frames; /* struct sorted_event, of those that wait to be shown */
};

/* Returns false if the packet had to be left out. */
bool frame_timeline_read_event(struct reader *reader, const struct decoded_packet *packet);

/* Takes an EVENT_APP_FRAME, EVENT_DISPLAY_FRAME or EVENT_TIMELINE_END. */
void frame_timeline_replay(struct reader *reader, struct frame_timeline *timeline,
			   const struct sorted_event *event);
void frame_timeline_finish(struct frame_timeline *timeline);

#endif
