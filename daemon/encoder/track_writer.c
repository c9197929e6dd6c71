#include "daemon/encoder/track_writer.h"

#include <math.h>

#include "base/util.h"

void track_writer_init(struct track_writer *writer, struct trace_track *track, bool reports_changes)
{
	*writer = (struct track_writer){ track, reports_changes, NAN };
}

void track_writer_put(struct track_writer *writer, struct encoder *encoder, int64_t time_ns,
		      double value)
{
	struct trace_track *track = writer->track;
	if (writer->reports_changes) {
		if (isnan(value))
			return;
		track->is_followed = true;
	} else if (track->is_followed) {
		writer->written = NAN;
		return;
	}

	if (value == writer->written || (isnan(value) && isnan(writer->written)))
		track->time_ns = MAX(track->time_ns, time_ns);
	else
		encoder_set_value(encoder, track, time_ns, value);
	writer->written = value;
}

void track_writer_lose(struct track_writer *writer)
{
	if (writer->reports_changes) {
		writer->track->is_followed = false;
		writer->written = NAN;
	}
}
