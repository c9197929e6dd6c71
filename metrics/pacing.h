/*
 * How evenly the frames of one stream came. Frames are put back in order and judged in batches, so
 * memory does not grow with their number.
 */
#ifndef METRICS_PACING_H
#define METRICS_PACING_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/frame.h"

#define PACING_WORST_FRAMES 10

/* One frame, or one run of a named timer. Any duration may be FRAME_UNKNOWN. */
struct frame_times {
	int64_t begin_ns; /* of its CPU side; without one, when the frame ended or was shown */
	int64_t cpu_ns, gpu_ns, interval_ns, thread_cpu_ns, compile_ns;
	uint32_t number; /* in its stream, from 1; 0 if unknown */
	int32_t tid;     /* the thread that ended it, or 0 */
	bool discarded, is_device_lost;
};

static inline int64_t frame_end_ns(const struct frame_times *frame)
{
	return frame->begin_ns + (frame->cpu_ns > 0 ? frame->cpu_ns : 0);
}

/* A frame that took at least twice the median of those around it, and 8 ms longer. */
struct hitch {
	struct frame_times frame;
	/* Medians of the frames around it, or FRAME_UNKNOWN. */
	int64_t usual_ns, usual_cpu_ns, usual_gpu_ns, usual_thread_cpu_ns;
	int64_t usual_before_ns, usual_after_ns; /* of the intervals on either side */
	int64_t recent_gpu_ns; /* the most of it and the two before, which it may have waited for */
	int64_t since_last_ns; /* from the start of the hitch before it, or FRAME_UNKNOWN */
	uint64_t frames_before; /* since the stream began or was last interrupted */
};

/* For sorting an array of struct hitch. */
int hitch_compare_longest_first(const void *left, const void *right);

/* The stretches in which long and short frames keep taking turns. */
struct uneven_pacing {
	int64_t first_ns, total_ns;
	uint64_t jumps;            /* from a long frame to a short one, or back */
	int64_t long_ns, short_ns; /* summed over the two sides of each jump */
};

typedef void (*pacing_listener)(const void *data, const struct frame_times *frame, bool is_hitch);

/* All zeros but for memory_left is ready for use. The results are complete after pacing_flush. */
struct pacing {
	uint64_t count; /* of the frames that have an interval */
	uint64_t hitch_count;
	uint64_t janks, big_janks; /* as PerfDog counts them; a big one is among the janks too */
	uint64_t slow_count;       /* frames of 50 ms or more */
	uint64_t late_count, late_slow_count; /* all frames and the slow, after the first minute */
	struct uneven_pacing uneven;
	struct array worst;   /* struct frame_times, by falling interval */
	struct array hitches; /* struct hitch, in no order; of very many, only the longest */

	pacing_listener listener; /* if set, it is told of each frame once that is judged */
	const void *listener_data;
	_Atomic int64_t *memory_left; /* takes off what it allocates */

	struct array batch;  /* struct frame_times, in order */
	size_t judged_count; /* at the start of the batch, kept as neighbours for the next */
	struct pacing_progress {
		uint64_t frames;
		int64_t time_ns, last_hitch_ns, last_jump_ns;
		uint32_t recent_jumps; /* a bit for each frame, with the latest lowest */
	} progress;                    /* since the stream began or was last interrupted */
	int64_t total_ns;
};

void pacing_finish(struct pacing *pacing);

/*
 * A frame with no interval interrupts the stream: those before it are no neighbours of later ones.
 */
void pacing_add(struct pacing *pacing, const struct frame_times *frame);
void pacing_flush(struct pacing *pacing);

/* Adds the results of a stream that came later. Both have been flushed. */
void pacing_merge(struct pacing *into, const struct pacing *later);

/* The percentage of slow frames after the first minute, as Android vitals has it. May be NaN. */
double pacing_slow_percent(const struct pacing *pacing);

#endif
