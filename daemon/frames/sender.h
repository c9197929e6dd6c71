/* Turns the records of one process, which are not to be trusted, into frames. */
#ifndef DAEMON_FRAMES_SENDER_H
#define DAEMON_FRAMES_SENDER_H

#include "base/array.h"
#include "daemon/frames/listener.h"
#include "probes/app/transport/protocol.h"

#define REFUSAL_OTHER_VERSION "the app's layer or library is from another version of gputap"

struct sender {
	int32_t pid;
	uint32_t uid;
	uint64_t command_id;
	char name[FRAME_PROCESS_NAME_SIZE];
	struct array descriptions; /* of its streams */

	/* A frame that is timed twice counts once; see enum frame_origin. */
	uint32_t gl_origins; /* a bit for each that has been declared or seen */
	bool has_gl_layer_frames;
	int64_t other_frames_end_ns;

	uint32_t main_stream;
	unsigned main_lead; /* in frames, over the other streams together */
};

/* `name` need not be terminated. */
void sender_init(struct sender *sender, int32_t pid, const char *name, size_t name_size);
void sender_finish(struct sender *sender);

/* Such as a user interface beside a game, whose long pauses between frames are no stalls. */
bool sender_is_secondary(const struct sender *sender, uint32_t stream);

/* In these, the record must be in memory that the process cannot change. */

/* If the record is a stream's renderer or driver, keeps that for its frames and returns true. */
bool sender_take_description(struct sender *sender, const struct frame_record *record);

/* The number that struct frame has for the record's stream. */
uint32_t frame_record_stream(const struct frame_record *record);

/* Whether a record makes sense, and ended no later than now_ns. */
bool frame_record_is_valid(const struct frame_record *record, int64_t now_ns);

/* The record must be valid. */
void sender_deliver(struct sender *sender, const struct frame_record *record,
		    const struct frames_listener *listener, void *data);

#endif
