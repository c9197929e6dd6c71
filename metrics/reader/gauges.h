/*
 * Tracks that the reader works out from several of a system's readings, such as the hottest of its
 * GPU's zones. A value holds until the next.
 */
#ifndef METRICS_READER_GAUGES_H
#define METRICS_READER_GAUGES_H

#include "metrics/reader/cursor.h"
#include "metrics/reader/reader.h"

#define GAUGE_MAX_INPUTS 256

struct gauge_spec {
	const char *name, *unit, *description;
	bool is_of_gpu; /* of GPU 0, since a phone has one; otherwise it is the system's */
	bool is_sum;    /* of its inputs; otherwise it is their highest */
};

/* One sensor, in its caller's memory. All zeros is one that feeds no gauge. */
struct gauge_input {
	struct gauge *gauge;
	double value;
};

/* Makes the gauge if none has that name. It takes no inputs past the limit. */
void gauges_attach(struct reader *reader, const struct gauge_spec *spec, struct gauge_input *input);

/* Gives a value, or NaN for none, while the file is read. The input may be attached later. */
void gauges_add(struct reader *reader, struct gauge_input *input, int64_t time_ns, double value,
		bool is_from_ftrace);

/* Gives one in time order, as for an EVENT_GAUGE. */
void gauges_put(struct reader *reader, struct gauge_input *input, int64_t time_ns, double value);

/*
 * Leaves out each derived track of a quantity that the trace also has first-hand. Call it after the
 * last event, and before the cursors are finished.
 */
void gauges_finish(struct reader *reader);

#endif
