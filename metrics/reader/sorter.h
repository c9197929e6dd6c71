/*
 * Puts events in time order, however far apart they were in the file. What does not fit in a
 * couple of megabytes waits in a temporary file. Events of one time keep their order.
 */
#ifndef METRICS_READER_SORTER_H
#define METRICS_READER_SORTER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

enum sorted_event_kind {
	EVENT_COUNTER,       /* subject: struct track_cursor; value */
	EVENT_FREQUENCY,     /* gpu_id; value in kHz */
	EVENT_MEMORY,        /* gpu_id, pid; value */
	EVENT_TRACK_COUNTER, /* subject: struct track_counter; value */
	EVENT_PROCESS_START, /* pid; name */
	EVENT_PROCESS_SEEN,  /* pid; name */
	EVENT_THREAD_RENAME, /* pid; name */
	EVENT_PROCESS_EXIT,  /* pid */
	EVENT_GAP_BEGIN,     /* subject: struct gap_kind; track_uuid */
	EVENT_GAP_END,       /* track_uuid */
	EVENT_MARK,          /* gpu_id, pid, mark_kind; name */
	EVENT_SUBMISSION,    /* subject: struct frames; end_ns */
	EVENT_SHOWN,     /* subject: struct shown_layer; number, which if polled is the interval */
	EVENT_APP_FRAME, /* subject: struct shown_layer; number: its display frame's; jank_types */
	EVENT_DISPLAY_FRAME, /* cookie; number */
	EVENT_TIMELINE_END,  /* cookie */
	EVENT_GAUGE,         /* subject: struct gauge_input; value */
	EVENT_BATTERY,       /* voltage_uv; value: the current as reported */
	EVENT_WORK_PERIOD,   /* subject: struct work_user; value: its share, negated at the end */
	EVENT_RECORDING_END,
	EVENT_RECORDER_GONE, /* and another program's packets go on */
};

struct sorted_event {
	int64_t time_ns;
	union {
		double value;
		const char *name;
		uint64_t track_uuid;
		int64_t end_ns;
		int64_t number;
	};
	union {
		uint64_t cookie;
		int64_t voltage_uv;
		void *subject;
		struct {
			int32_t gpu_id, pid;
		};
	};
	uint16_t kind;
	union {
		uint16_t mark_kind, jank_types;
	};
	uint32_t is_from_ftrace; /* leaves no padding, since events are compared whole */
};

struct sorter {
	struct array events; /* the run that is being gathered */
	bool is_spilling;    /* then `thread` has the rest */
	pthread_t thread;
	struct array full;  /* the run before */
	struct array spare; /* where it is sorted to */
	struct array runs;  /* those in the file; a heap while they are merged */
	int fd;
	int error; /* a negative errno from the temporary file; read it after sorter_finish */
};

void sorter_init(struct sorter *sorter);
void sorter_finish(struct sorter *sorter);

/* The caller fills in the rest of the event, which is all zeros, before it adds another. */
struct sorted_event *sorter_add(struct sorter *sorter, enum sorted_event_kind kind,
				int64_t time_ns);

/* Passes on every event, earliest first, for as long as `take` returns true. */
void sorter_drain(struct sorter *sorter, bool (*take)(void *data, const struct sorted_event *event),
		  void *data);

#endif
