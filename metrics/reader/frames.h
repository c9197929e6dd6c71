/* Takes frames, from a trace or a timer dump, through the pipeline to their series. */
#ifndef METRICS_READER_FRAMES_H
#define METRICS_READER_FRAMES_H

#include "metrics/reader/reader.h"

/* Whose frames or work they are. Texts are store_text's, and any may be NULL. */
struct frames_identity {
	enum frame_kind kind;
	enum frame_api api;
	int32_t pid;
	const char *first_name; /* tells the process from others of its pid, though it is renamed */
	uint64_t stream;        /* any number that tells its streams of one API apart; else 0 */
	const char *pass;       /* the name of a pass or dispatch; else NULL */

	/* These only describe it, and the latest hold. */
	const char *process, *renderer, *driver;
};

/*
 * Finds or makes an entry, which lasts until the file has been read. One that gets nothing is left
 * out of the run. The first thread may write its texts, but what is counted in it is the
 * pipeline's.
 */
struct frames *frames_get(struct reader *reader, const struct frames_identity *identity);

static inline struct frame_times frames_untimed(int64_t begin_ns)
{
	return (struct frame_times){ begin_ns, .cpu_ns = FRAME_UNKNOWN, .gpu_ns = FRAME_UNKNOWN,
				     .interval_ns = FRAME_UNKNOWN, .thread_cpu_ns = FRAME_UNKNOWN };
}

/* A stream's frames come nearly in order. A display's frame has only begin_ns and interval_ns. */
void frames_add(struct reader *reader, struct frames *frames, const struct frame_times *frame,
		const char *no_gpu_reason);

/* Counts a frame or a piece of work, all but its durations. */
static inline void frames_count(struct frames *frames, const struct frame_times *frame,
				int64_t end_ns, const char *no_gpu_reason)
{
	frames->count++;
	frames->first_ns = MIN(frames->first_ns, end_ns);
	frames->last_end_ns = MAX(frames->last_end_ns, end_ns);
	frames->discarded += frame->discarded;
	if (no_gpu_reason)
		frames->no_gpu_reason = no_gpu_reason;
	if (unlikely(frame->is_device_lost) && !frames->device_lost_ns)
		frames->device_lost_ns = end_ns;
}

ALWAYS_INLINE void frames_add_duration(struct series *series, int64_t begin_ns, int64_t end_ns,
				       int64_t ns)
{
	if (ns == FRAME_UNKNOWN)
		return;
	series_add(series, begin_ns, end_ns, (double)ns / 1e6, 1);
	series->samples++;
}

/* Returns FRAME_UNKNOWN for what cannot be a duration. */
static inline int64_t frames_checked_ns(int64_t ns)
{
	return ns >= 0 && ns < READER_MAX_FRAME_NS ? ns : FRAME_UNKNOWN;
}

#endif
