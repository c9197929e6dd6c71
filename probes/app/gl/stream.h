/* A sequence of frames or passes, such as those of one window. All zeros is one not yet open. */
#ifndef PROBES_APP_GL_STREAM_H
#define PROBES_APP_GL_STREAM_H

#include "probes/app/gl/driver.h"
#include "probes/app/transport/drawing_thread.h"

struct gl_stream {
	bool is_open;
	uint16_t id;
	uint32_t frame_count;
	int64_t last_end_ns; /* 0 makes the next interval unknown */
	struct drawing_thread thread;
};

/* Makes the record the stream's next, ending at end_ns. The ticket is 0 if nobody will get it. */
void stream_add(struct gl_stream *stream, const struct gl_driver *driver, uint32_t ticket,
		struct frame_record *record, int64_t end_ns);

/* Leaves all zeros. */
void stream_close(struct gl_stream *stream);

#endif
