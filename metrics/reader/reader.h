/*
 * One pass over a file. Counter values and frames are the bulk, and their statistics cost more than
 * their decoding, so they go through the pipeline to a second thread. Events whose meaning depends
 * on order go to the sorter, and are replayed at the end.
 *
 *   stream -> packets -+-> counters -----> pipeline -> values -> cursor -+-> run
 *                      +-> track_events -> pipeline -> frames -----------+
 *                      +-> system, track_events -> sorter -> replay -> cursor
 */
#ifndef METRICS_READER_READER_H
#define METRICS_READER_READER_H

#include <protobuf-c/protobuf-c.h>

#include "metrics/reader/decode.h"
#include "metrics/reader/pipeline.h"
#include "metrics/reader/request.h"
#include "metrics/reader/sorter.h"
#include "metrics/reader/stream.h"
#include "metrics/run.h"

#define READER_MAX_MEMORY_MIB 1024
#define READER_MAX_PACKET_MIB 256
#define READER_MAX_TEXT_BYTES 4096
#define READER_MAX_RECORDINGS 1000
#define READER_MAX_FRAME_NS (INT64_C(1) << 50)

/* Times lie below this, so that sums of two cannot overflow. */
#define TIME_LIMIT_NS (INT64_C(1) << 62)
#define NO_TIME INT64_C(-1)

/* What one pass is to do. It may ask for another. */
struct plan {
	const struct read_request *request;
	int64_t begin_ns, end_ns; /* the window */
	bool is_scouting;         /* only the trace's bounds and marks are wanted */
	bool sorts_counters;      /* an earlier pass met counter values out of order */
	bool is_ours;             /* an earlier pass found that gputap wrote the trace */
};

struct reader {
	struct plan plan;
	struct run *run;
	struct sorter sorter;
	char *error;
	bool is_recognised; /* something in the file was surely a trace's */

	/* The earliest and latest event so far, or TIME_LIMIT_NS and NO_TIME. */
	int64_t first_ns, last_ns;
	int64_t from_ns, to_ns; /* where the request's edges turn out to be, or NO_TIME */

	struct pipeline *pipeline;
	struct clocks *clocks;
	struct counters *counters;
	struct recordings *recordings;
	struct system *system;
	struct track_events *track_events;

	/*
	 * Until the pipeline has caught up, it owns these, what the counters' scopes hold, and the
	 * summary's frames. Only `memory_left` is written by both threads.
	 */
	struct map cursors;
	struct map frames; /* struct frames, which pass to the run */
	size_t counter_count;
	bool has_disorder;      /* the counters need a pass that sorts them */
	bool took_gap_for_zero; /* if the trace later proves to be ours */
};

/*
 * Fills `summary` by the `plan`; the rest starts as zeros. Afterwards `error` is NULL, or the
 * caller's to free.
 */
void reader_run(struct reader *reader, struct input *input);

/* Only the first failure is kept. The text is to follow the file's name. */
void reader_fail(struct reader *reader, const char *format, ...) PRINTF_LIKE(2);

/* For either thread. Once the limit has been seen to be passed, no freeing makes up for it. */
static inline bool reader_has_memory(const struct reader *reader)
{
	if (likely(reader->run->memory_left >= 0))
		return true;
	reader->run->memory_left = INT64_MIN / 2;
	return false;
}

static inline bool reader_is_ok(const struct reader *reader)
{
	return !reader->error && reader_has_memory(reader);
}

/* Widens the trace's bounds. */
static inline void reader_note_time(struct reader *reader, int64_t time_ns)
{
	reader->first_ns = MIN(reader->first_ns, time_ns);
	reader->last_ns = MAX(reader->last_ns, time_ns);
}

struct map_entry *reader_enter_slowly(struct reader *reader, struct map *map, struct map_key key,
				      size_t size);

/* A key's value, which is `size` zeroed bytes if it is new. It counts against the memory limit. */
ALWAYS_INLINE void *reader_enter(struct reader *reader, struct map *map, struct map_key key,
				 size_t size)
{
	const struct map_entry *entry = map_find_recent(map, key);
	return (entry ? entry : reader_enter_slowly(reader, map, key, size))->value;
}

/* The run's one copy of a text, so that equal texts are equal pointers. */
const char *reader_text(struct reader *reader, struct bytes bytes);
const char *reader_string(struct reader *reader, const char *text);

/* For rare messages. Returns NULL for a malformed one. Free it with reader_free_message. */
void *reader_unpack(struct reader *reader, const ProtobufCMessageDescriptor *type,
		    struct bytes bytes);
void reader_free_message(void *message);

#endif
