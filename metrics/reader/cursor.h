/* Turns a track's values, given in time order, into the spans that they cover in the window. */
#ifndef METRICS_READER_CURSOR_H
#define METRICS_READER_CURSOR_H

#include "metrics/reader/aggregator.h"

struct track_cursor {
	int64_t time_ns;    /* how far the track is filled in, or NO_TIME before its first value */
	double value;       /* the latest */
	bool looks_forward; /* a value covers the time after it, not the time before */
	bool has_values;
	bool is_rate;    /* an amount over wall time, so its mean lacks what a gap hides */
	double lost_ns;  /* in gaps */
	bool is_derived; /* the reader works it out from other readings */
	bool is_unnamed;
	bool is_stale; /* the recording that gave `value` has ended */
	int gap_depth; /* how many open gaps say that `value` is not to be trusted */
	uint32_t unnamed_id;
	size_t order;
	struct map residency; /* struct residency, by frequency */
	struct {
		int depth; /* how many open gaps say that the GPU is asleep */
		int64_t since_ns, total_ns;
		struct tally awake_hz;
	} sleep; /* only for TRACK_FREQUENCY */
	struct track *track;
	struct track_cursor *named; /* once an unnamed one has a name: where its sorted values go */
	struct value_buffer *buffer; /* where a counter's values gather */
};

/* `owner` tells apart tracks that are otherwise alike. */
static inline struct map_key cursor_key(enum track_kind kind, int32_t gpu_id, uint64_t owner,
					const char *name)
{
	return (struct map_key){ owner, (uint64_t)kind << 32 | (uint32_t)gpu_id, name,
				 strlen(name) };
}

/* A new track has no unit or process yet. */
struct track_cursor *cursor_get(struct aggregator *aggregator, enum track_kind kind, int32_t gpu_id,
				uint64_t owner, const char *name);

/* That of a GPU's TRACK_FREQUENCY or TRACK_MEMORY. */
struct track_cursor *cursor_of_device(struct aggregator *aggregator, enum track_kind kind,
				      int32_t gpu_id);

/* For a cursor that looks forward: lets its value cover the time until then. */
void cursor_hold(struct aggregator *aggregator, struct track_cursor *cursor, int64_t until_ns);

/* For a frequency cursor: a gap that says that the GPU is asleep opens (1) or closes (-1). */
void cursor_change_sleep(struct aggregator *aggregator, struct track_cursor *cursor,
			 int64_t time_ns, int change);

/* Ends the track there, until its next value. */
void cursor_close(struct aggregator *aggregator, struct track_cursor *cursor, int64_t time_ns);

/* The time must be no earlier than its own. */
static inline void cursor_put(struct aggregator *aggregator, struct track_cursor *cursor,
			      int64_t time_ns, double value)
{
	const struct read_plan *plan = &aggregator->plan;
	struct series *series = &cursor->track->series;
	int64_t begin_ns = cursor->time_ns, end_ns = time_ns;
	if (cursor->looks_forward) {
		cursor_hold(aggregator, cursor, time_ns);
		cursor->value = value;
		cursor->is_stale = false;
	} else if (begin_ns != NO_TIME && plan_clip(plan, &begin_ns, &end_ns)) {
		if (isfinite(value))
			series_add(series, begin_ns, end_ns, value, end_ns - begin_ns);
		else
			cursor->lost_ns += (double)(end_ns - begin_ns);
	}
	series->samples += isfinite(value) && time_ns >= plan->begin_ns && time_ns <= plan->end_ns;
	cursor->time_ns = time_ns;
	cursor->has_values = true;
}

/* Closes every track at the end of the trace, and hands those that had values to the run. */
void cursors_finish(struct aggregator *aggregator);

#endif
