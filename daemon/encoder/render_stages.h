/*
 * Work on Vulkan's queues, as Perfetto's render stages. These refer to interned names, which are
 * given again in each write, so that a trace may start at any write or lose earlier ones.
 */
#ifndef DAEMON_ENCODER_RENDER_STAGES_H
#define DAEMON_ENCODER_RENDER_STAGES_H

#include "daemon/encoder/stream_tracks.h"

/* All zeros is the start. */
struct render_stages {
	struct interned_name *interned; /* in this write, by hash; NULL before its first stage */
	uint64_t stage_count;           /* in this write */
	uint64_t queue_count;
	uint64_t event_count;
};

/* False if the stream has too many queues. */
bool render_stages_add(struct render_stages *stages, struct stream_track *track,
		       const struct frame *work, struct packets *out);

/* Forgets what was interned. This also frees all that `stages` holds. */
void render_stages_end_write(struct render_stages *stages);

#endif
