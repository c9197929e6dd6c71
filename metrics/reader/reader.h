/* What the parts that read packets share during one pass. pass.h shows how they fit together. */
#ifndef METRICS_READER_READER_H
#define METRICS_READER_READER_H

#include "base/problem.h"
#include "metrics/reader/aggregator.h"
#include "metrics/reader/decode.h"
#include "metrics/reader/pipeline.h"
#include "metrics/reader/stream.h"

#define READER_MAX_PACKET_MIB 256
#define READER_MAX_RECORDINGS 1000
#define READER_MAX_FRAME_NS (INT64_C(1) << 50)

struct reader {
	struct read_plan plan;
	struct run *run;
	struct sorter sorter;
	bool has_failed;
	bool is_recognised; /* something in the file was surely a trace's */
	bool has_overlap;   /* some of its recordings cover the same time */

	/* The earliest and latest event so far, or TIME_LIMIT_NS and NO_TIME. */
	int64_t first_ns, last_ns;
	int64_t from_ns, to_ns; /* where the request's edges turn out to be, or NO_TIME */

	struct map facts;           /* those that have been read */
	struct map frames;          /* struct frames, which pass to the run */
	struct map listed_gpus;     /* struct gpu_info by id, from GpuInfo */
	struct map layers;          /* struct shown_layer */
	struct map gauges;          /* struct gauge, by name */
	struct map thermal_sensors; /* struct gauge_input */
	const char *only_app;       /* the package that the recording was asked for, or NULL */

	struct pipeline *pipeline;
	struct clock_reader *clocks;
	struct counter_reader *counters;
	struct cpu_clock_reader *cpu_clocks;
	struct ftrace_reader *ftrace;
	struct package_reader *packages;
	struct power_reader *power;
	struct recording_reader *recordings;
	struct render_stage_reader *render_stages;
	struct track_event_reader *track_events;
	struct work_period_reader *work_periods;

	/* This lies between what the two threads write, so that they share no cache line. */
	struct problem problem;
	struct aggregator aggregator;
};

/* Only the first failure is kept. The text is to follow the file's name. */
#define reader_fail(reader, ...) \
	((reader)->has_failed = \
		 (reader)->has_failed || !problem_set(&(reader)->problem, false, __VA_ARGS__))

static inline bool reader_is_ok(const struct reader *reader)
{
	return !reader->has_failed && store_has_memory(reader->run);
}

/* Widens the trace's bounds. */
static inline void reader_note_time(struct reader *reader, int64_t time_ns)
{
	reader->first_ns = MIN(reader->first_ns, time_ns);
	reader->last_ns = MAX(reader->last_ns, time_ns);
}

/* Widens them by a packet. Returns false if it has no time. */
static inline bool reader_note_packet(struct reader *reader, const struct decoded_packet *packet)
{
	if (packet->time_ns != NO_TIME)
		reader_note_time(reader, packet->time_ns);
	return packet->time_ns != NO_TIME;
}

#endif
