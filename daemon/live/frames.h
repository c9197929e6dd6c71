/* The frames of one process's main stream in a live table: their rate, GPU time and hitches. */
#ifndef DAEMON_LIVE_FRAMES_H
#define DAEMON_LIVE_FRAMES_H

#include "base/frame.h"
#include "protos/control.pb-c.h"

#define LIVE_FRAMES_KEPT (2 * HITCH_NEIGHBOURS + 1)

/* All zeros has had no frame. */
struct live_frames {
	uint64_t count;
	uint64_t hitches;
	int64_t latest_end_ns;
	int64_t latest_own_end_ns; /* of a frame from a layer in the app, not the display */

	int64_t intervals_ns[LIVE_FRAMES_KEPT]; /* a ring, of the frames since an interruption */
	uint64_t interval_count;
	uint64_t judged_count;

	struct live_frame_sum {
		uint64_t count;
		int64_t ns;
	} interval_sum, gpu_sum; /* since the last reading */
	double per_second;       /* these two were in the last reading; 0 if unknown */
	double gpu_ms;
};

void live_frames_add(struct live_frames *frames, const struct frame *frame);

/* Judges the frames that were waiting for later neighbours. */
void live_frames_interrupt(struct live_frames *frames);

/* Starts new sums. */
Gputap__LiveFrames live_frames_read(struct live_frames *frames, int64_t now_ns);

#endif
