/*
 * What a recording gives its values, frames and events to. Every call comes from the control thread
 * and must not block. A value that is not known is NaN.
 */
#ifndef DAEMON_RECORDING_CONSUMER_H
#define DAEMON_RECORDING_CONSUMER_H

#include "daemon/recording/choice.h"
#include "daemon/recording/event.h"
#include "probes/gpu.h"

/* A source, from begin_source to end_source. */
struct consumer_source {
	const struct source *source;
	struct array choices; /* struct counter_choice, less those of processes and threads */
	void *data;           /* the consumer's */
};

/* The values of a source. They, and the gap that explains their absence, cover previous_ns on. */
struct consumer_tick {
	int64_t time_ns;
	int64_t previous_ns;    /* 0 at the first tick */
	const double *values;   /* one for each choice */
	const char *gap_reason; /* a string constant, or NULL if nothing is missing */
	bool is_reading;        /* false if the source was not read */
	bool totals_run_on;     /* so counters with totals have no value: their next covers this */
};

/* A process or a thread of a source, from its first take_row to end_row. */
struct consumer_row {
	const struct array *choices; /* struct counter_choice */
	int32_t pid;
	int32_t tid;      /* 0 for a process */
	const char *name; /* these two are valid only during a take_row with a reading */
	const char *thread_name;
	int64_t time_ns;
	int64_t previous_ns;  /* of the reading before, or 0 */
	const double *values; /* one for each choice, or NULL if the source was not read */
	void *data;           /* the consumer's; NULL at first */
};

enum row_end {
	ROW_STAYS,  /* it is the recording that ends */
	ROW_LET_GO, /* the source no longer lists it */
	ROW_EXITED, /* and its process has ended */
};

/* What the recorder has spent so far. */
struct recording_cost {
	int64_t time_ns;
	uint64_t ticks;
	uint64_t missed_ticks;
	uint64_t dropped;
	int64_t cpu_ns;
};

/* A trigger's owner is the uid whose frame fired the rule, or else this. */
#define OWNER_DAEMON INT64_C(-1)

struct consumer_flush {
	struct recording_cost cost;
	const struct array *trigger_owners; /* int64_t, of the triggers since the last flush */
	bool is_urgent;                     /* somebody waits for all that was taken so far */
	bool is_last;
};

struct consumer;

struct consumer_ops {
	bool is_prompt; /* it wants a flush at least four times a second */
	/* Optional. A chosen counter that the consumer does not want is not sampled. */
	bool (*wants)(const struct counter_choice *choice);

	void (*begin)(struct consumer *consumer, int64_t period_ns);
	/* Comes before the GPU's sources, with all their choices, and again if the GPU returns. */
	void (*add_gpu)(struct consumer *consumer, const struct gpu *gpu,
			const struct array *choices);

	void (*begin_source)(struct consumer *consumer, struct consumer_source *source);
	void (*take_tick)(struct consumer *consumer, struct consumer_source *source,
			  const struct consumer_tick *tick);
	/* Optional. */
	void (*end_source)(struct consumer *consumer, struct consumer_source *source,
			   int64_t time_ns);

	/* These two are needed only by a consumer that wants counters of processes or threads. */
	void (*take_row)(struct consumer *consumer, struct consumer_row *row);
	void (*end_row)(struct consumer *consumer, struct consumer_row *row, int64_t time_ns,
			enum row_end end);

	/* These two return false if there is no room. */
	bool (*take_event)(struct consumer *consumer, int64_t time_ns,
			   const struct recording_event *event);
	bool (*take_frame)(struct consumer *consumer, const struct frame *frame);
	void (*end_frames)(struct consumer *consumer, int64_t time_ns, int32_t pid,
			   bool has_exited);
	void (*destroy)(struct consumer *consumer);

	/* The rest are optional. A fact holds for the whole recording. */
	void (*take_fact)(struct consumer *consumer, int64_t time_ns,
			  const struct recording_event *fact);
	/* The system was suspended, so its clocks have moved apart. */
	void (*note_resume)(struct consumer *consumer);
	/* Follows each drain of the rings. */
	void (*flush)(struct consumer *consumer, const struct consumer_flush *flush);
	/* Asked after the last flush, until all is delivered. */
	bool (*is_busy)(struct consumer *consumer);
};

struct consumer {
	const struct consumer_ops *ops;
	const char *path;  /* of the file that it writes, or "" */
	const char *error; /* the latest, or "" */

	/* flush and is_busy keep these up to date. */
	uint64_t bytes;
	bool is_full;    /* so the recording drops samples and passes, and counts them */
	bool has_failed; /* which ends the recording */
};

static inline void consumer_add_fact(struct consumer *consumer, int64_t time_ns,
				     const struct recording_event *fact)
{
	if (consumer->ops->take_fact)
		consumer->ops->take_fact(consumer, time_ns, fact);
}

#endif
