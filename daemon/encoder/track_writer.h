/* Writes one source's readings to a track whose value holds until the next, and only changes. */
#ifndef DAEMON_ENCODER_TRACK_WRITER_H
#define DAEMON_ENCODER_TRACK_WRITER_H

#include "daemon/encoder/encoder.h"

struct track_writer {
	struct trace_track *track;
	bool reports_changes;
	double written;
};

void track_writer_init(struct track_writer *writer, struct trace_track *track,
		       bool reports_changes);
void track_writer_put(struct track_writer *writer, struct encoder *encoder, int64_t time_ns,
		      double value);

/* The source has lost track, so polling takes over from it until it reports again. */
void track_writer_lose(struct track_writer *writer);

#endif
