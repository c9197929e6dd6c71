/* The tracks of one app's streams. All zeros is none. */
#ifndef DAEMON_ENCODER_STREAM_TRACKS_H
#define DAEMON_ENCODER_STREAM_TRACKS_H

#include "daemon/encoder/packet.h"

struct slice_track {
	uint64_t uuid;  /* 0 until it is needed */
	int64_t end_ns; /* of its last slice */
};

/* A stream of frames, or one named timer. */
struct stream_track {
	uint32_t stream;
	enum frame_api api;
	char *pass_name; /* NULL for frames */
	char *renderer;  /* these two may be NULL */
	char *driver;
	struct slice_track on_cpu, on_gpu;
	struct array queues; /* for render_stages.c */
};

struct stream_tracks {
	struct array sorted; /* struct stream_track *, by stream and name */
	size_t pass_count;
	uint64_t process_uuid;
};

void stream_tracks_finish(struct stream_tracks *tracks);

/*
 * Finds or makes the frame's track, and describes it if it is new or has changed. Work on a queue
 * belongs to the track of its stream's frames. Only a named timer can get NULL, once there are too
 * many names. New tracks take their ids from *last_uuid.
 */
struct stream_track *stream_tracks_get(struct stream_tracks *tracks, const struct frame *frame,
				       uint64_t *last_uuid, struct packets *out);
struct slice_track *stream_tracks_get_gpu_side(const struct stream_tracks *tracks,
					       struct stream_track *track, uint64_t *last_uuid,
					       struct packets *out);

/* Describes them all again. */
void stream_tracks_write(const struct stream_tracks *tracks, struct packets *out);

#endif
