/* A sequence of frames or passes, such as those of one window. All zeros is one not yet open. */
#ifndef PROBES_APP_TRANSPORT_STREAM_H
#define PROBES_APP_TRANSPORT_STREAM_H

#include "probes/app/transport/channel.h"

struct app_stream {
	bool is_open;
	uint16_t id;
	uint32_t frame_count;
	int64_t last_end_ns; /* 0 makes the next interval unknown */

	int32_t tid;           /* that ended the last frame; 0 makes the next CPU time unknown */
	int64_t thread_cpu_ns; /* that thread's CPU clock then */
};

/* The caller's id, with no system call after the first. */
int32_t calling_thread_id(void);

/* Does nothing to one that is open. The texts are as for channel_open_stream. */
void stream_open(struct app_stream *stream, const char *renderer, const char *driver);

/* Makes the record the next of the stream, ending now. The ticket is 0 if nobody will get it. */
void stream_add(struct app_stream *stream, uint32_t ticket, struct frame_record *record,
		int64_t now_ns);

void stream_close(const struct app_stream *stream);

#endif
