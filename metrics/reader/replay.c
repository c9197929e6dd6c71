#include "metrics/reader/replay.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/role.h"
#include "metrics/reader/cpu_clocks.h"
#include "metrics/reader/cursor.h"
#include "metrics/reader/frame_timeline.h"
#include "metrics/reader/ftrace.h"
#include "metrics/reader/gaps.h"
#include "metrics/reader/gauges.h"
#include "metrics/reader/layer_streams.h"
#include "metrics/reader/power.h"
#include "metrics/reader/queue_work.h"
#include "metrics/reader/track_events.h"
#include "metrics/reader/work_periods.h"

/* The recorder writes at least once a second, and each time repeats the values that it holds. */
#define LONGEST_REPEAT_NS (2 * NS_PER_S)

/* The latest process to have had a pid. */
struct replayed_process {
	uint64_t serial; /* 0 while there is none */
	bool has_exited;
	int32_t pid;
	const char *name;
	struct array cursors;        /* struct track_cursor * */
	struct track_cursor *memory; /* that had its latest EVENT_MEMORY, or NULL */
};

struct replay {
	struct reader *reader;
	struct aggregator *aggregator;
	int64_t ftrace_start_ns;
	uint64_t last_serial;
	struct map processes;           /* struct replayed_process, by pid */
	struct replayed_process system; /* stands in for the counters of no process */
	struct gap_replay gaps;
	struct frame_timeline timeline;
	struct gauge_input awake;
	struct map latest_events; /* those of `latest_ns`, if repeats are dropped */
	int64_t latest_ns;
};

static struct replayed_process *get_process(struct replay *replay, int32_t pid)
{
	struct replayed_process *process = store_enter(replay->reader->run, &replay->processes,
						       MAP_KEY(pid, 0), sizeof(*process));
	process->pid = pid;
	return process;
}

static struct replayed_process *live_process(struct replay *replay, int32_t pid)
{
	struct replayed_process *process = get_process(replay, pid);
	if (!process->serial)
		process->serial = ++replay->last_serial;
	return process;
}

static void end_process(struct replay *replay, struct replayed_process *process, int64_t time_ns)
{
	array_for_each(struct track_cursor *, cursor, &process->cursors) {
		(*cursor)->track->process = process->name;
		cursor_close(replay->aggregator, *cursor, time_ns);
	}
	array_finish(&process->cursors);
	*process = (struct replayed_process){ .has_exited = true };
}

static struct track_cursor *cursor_of_process(struct replay *replay,
					      struct replayed_process *process,
					      enum track_kind kind,
					      const struct track_counter *counter)
{
	struct track_cursor *cursor =
		cursor_get(replay->aggregator, kind, counter->gpu_id,
			   (uint64_t)counter->tid << 32 | process->serial, counter->name);
	if (!cursor->has_values) {
		cursor->track->pid = process->pid;
		cursor->track->process_serial = process->serial;
		cursor->track->tid = counter->tid;
		cursor->track->key = counter->key;
		cursor->track->unit = counter->unit;
		array_add_pointer(&process->cursors, cursor);
	}
	cursor->track->thread = counter->thread;
	return cursor;
}

static void replay_counter(struct replay *replay, const struct sorted_event *event)
{
	struct track_cursor *cursor = event->subject;
	cursor_put(replay->aggregator, cursor->named ? cursor->named : cursor, event->time_ns,
		   event->value);
}

static void replay_frequency(struct replay *replay, const struct sorted_event *event)
{
	cursor_put(replay->aggregator,
		   cursor_of_device(replay->aggregator, TRACK_FREQUENCY, event->gpu_id),
		   event->time_ns, event->value * HZ_PER_KHZ);
	if (replay->awake.gauge && event->gpu_id == 0)
		gauges_put(replay->reader, &replay->awake, event->time_ns, event->value > 0);
}

/* Returns NULL for what the kernel frees after a process has gone, which is no new process. */
static struct track_cursor *cursor_of_memory(struct replay *replay,
					     const struct replayed_process *known,
					     const struct sorted_event *event)
{
	if (event->pid == 0)
		return cursor_of_device(replay->aggregator, TRACK_MEMORY, event->gpu_id);
	if (event->is_from_ftrace && !known->serial &&
	    (known->has_exited ||
	     !ftrace_saw_thread(replay->reader->ftrace, event->pid, event->time_ns)))
		return NULL;
	struct track_counter memory = { .gpu_id = event->gpu_id, .name = NAME_MEMORY, .unit = "B" };
	return cursor_of_process(replay, live_process(replay, event->pid), TRACK_PROCESS_MEMORY,
				 &memory);
}

static void replay_memory(struct replay *replay, const struct sorted_event *event)
{
	struct replayed_process *process =
		event->pid ? get_process(replay, event->pid) : &replay->system;
	if (!process->memory || process->memory->track->gpu_id != event->gpu_id)
		process->memory = cursor_of_memory(replay, process, event);
	if (process->memory)
		cursor_put(replay->aggregator, process->memory, event->time_ns, event->value);
}

static void replay_track_counter(struct replay *replay, const struct sorted_event *event)
{
	const struct track_counter *counter = event->subject;
	struct replayed_process *process =
		counter->pid ? live_process(replay, counter->pid) : &replay->system;
	if (!process->name)
		process->name = counter->process;
	enum track_kind kind =
		counter->gpu_id == NO_GPU ? TRACK_SYSTEM_COUNTER : TRACK_PROCESS_COUNTER;
	cursor_put(replay->aggregator, cursor_of_process(replay, process, kind, counter),
		   event->time_ns, event->value);
}

static void replay_name(struct replay *replay, const struct sorted_event *event)
{
	if (event->kind == EVENT_PROCESS_START)
		end_process(replay, get_process(replay, event->pid), event->time_ns);
	if (event->kind == EVENT_THREAD_RENAME && !get_process(replay, event->pid)->serial)
		return;
	live_process(replay, event->pid)->name = event->name[0] ? event->name : NULL;
}

static void end_recording(struct replay *replay, int64_t time_ns)
{
	struct reader *reader = replay->reader;
	gaps_end_all(&replay->gaps, time_ns);
	work_periods_end(reader);
	array_for_each(struct map_entry *, entry, &replay->aggregator->cursors.entries) {
		struct track_cursor *cursor = (*entry)->value;
		if (cursor->track->kind != TRACK_COUNTER) {
			cursor_hold(replay->aggregator, cursor, time_ns);
			cursor->is_stale = true;
		} else if (reader->plan.sorts_counters) {
			cursor_close(replay->aggregator, cursor, time_ns);
		}
	}
}

/* The recorder's last values must not pass for what came after. Other programs' values hold. */
static void lose_recorder(struct replay *replay, int64_t time_ns)
{
	array_for_each(struct map_entry *, entry, &replay->aggregator->cursors.entries) {
		struct track_cursor *cursor = (*entry)->value;
		if (cursor->looks_forward && !cursor->is_derived &&
		    (cursor->gap_depth > 0 || cursor->time_ns >= time_ns - LONGEST_REPEAT_NS)) {
			cursor_hold(replay->aggregator, cursor, time_ns);
			cursor->is_stale = true;
		}
	}
	gaps_end_all(&replay->gaps, time_ns);
}

static bool is_edge(const struct window_edge *edge, const struct sorted_event *mark)
{
	return edge->kind == EDGE_MARK && strcmp(edge->mark, mark->name) == 0;
}

static void replay_mark(struct replay *replay, const struct sorted_event *event)
{
	struct reader *reader = replay->reader;
	const struct read_request *request = reader->plan.request;
	if (reader->from_ns == NO_TIME && is_edge(&request->from, event))
		reader->from_ns = event->time_ns;
	if (reader->to_ns == NO_TIME && is_edge(&request->to, event) &&
	    reader->from_ns != NO_TIME && event->time_ns > reader->from_ns)
		reader->to_ns = event->time_ns;

	struct mark mark = { (enum mark_kind)event->mark_kind, event->gpu_id, event->pid,
			     event->time_ns, event->name };
	if (mark.time_ns >= reader->plan.begin_ns && mark.time_ns <= reader->plan.end_ns &&
	    reader->run->mark_count++ < RUN_MAX_LISTED)
		array_append(&reader->run->marks, &mark, sizeof(mark));
}

/* Recordings that overlap hold many of the same events. */
static bool is_repeat(struct replay *replay, const struct sorted_event *event)
{
	struct map *events = &replay->latest_events;
	if (event->time_ns != replay->latest_ns)
		map_finish(events, NULL);
	replay->latest_ns = event->time_ns;
	size_t count = map_count(events);
	map_enter(events,
		  (struct map_key){ .text = (const char *)event, .length = sizeof(*event) });
	return map_count(events) == count;
}

static bool replay_event(void *data, const struct sorted_event *event)
{
	struct replay *replay = data;
	struct reader *reader = replay->reader;
	if ((event->is_from_ftrace && event->time_ns < replay->ftrace_start_ns) ||
	    (reader->plan.drops_repeats && is_repeat(replay, event)))
		return true;

	switch ((enum sorted_event_kind)event->kind) {
	case EVENT_COUNTER:
		replay_counter(replay, event);
		break;
	case EVENT_FREQUENCY:
		replay_frequency(replay, event);
		break;
	case EVENT_MEMORY:
		replay_memory(replay, event);
		break;
	case EVENT_TRACK_COUNTER:
		replay_track_counter(replay, event);
		break;
	case EVENT_PROCESS_START:
	case EVENT_PROCESS_SEEN:
	case EVENT_THREAD_RENAME:
		replay_name(replay, event);
		break;
	case EVENT_PROCESS_EXIT:
		end_process(replay, get_process(replay, event->pid), event->time_ns);
		break;
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
		gaps_replay_event(&replay->gaps, event);
		break;
	case EVENT_MARK:
		replay_mark(replay, event);
		break;
	case EVENT_SUBMISSION:
		queue_work_replay(event);
		break;
	case EVENT_SHOWN:
		layer_streams_replay(reader, event);
		break;
	case EVENT_APP_FRAME:
	case EVENT_DISPLAY_FRAME:
	case EVENT_TIMELINE_END:
		frame_timeline_replay(reader, &replay->timeline, event);
		break;
	case EVENT_GAUGE:
		gauges_put(reader, event->subject, event->time_ns, event->value);
		break;
	case EVENT_BATTERY:
		power_replay_battery(reader, event);
		break;
	case EVENT_WORK_PERIOD:
		work_periods_replay(reader, event);
		break;
	case EVENT_RECORDING_END:
		end_recording(replay, event->time_ns);
		break;
	case EVENT_RECORDER_GONE:
		lose_recorder(replay, event->time_ns);
		break;
	}
	return reader_is_ok(reader);
}

static int64_t edge_time(const struct run *run, const struct window_edge *edge, int64_t if_open_ns)
{
	switch (edge->kind) {
	case EDGE_AFTER_START:
		return run->origin_ns + edge->offset_ns;
	case EDGE_BEFORE_END:
		return MAX(run->last_ns - edge->offset_ns, 0);
	case EDGE_AT:
		return edge->offset_ns;
	case EDGE_MARK:
		return NO_TIME;
	default:
		return if_open_ns;
	}
}

/* A phone's driver may stop the clock between frames, which must not read as a slower clock. */
static void follow_sleep(struct replay *replay)
{
	static const struct gauge_spec awake = { NAME_AWAKE, "",
						 "1, or 0 while its clock is stopped.",
						 .is_of_gpu = true };
	struct reader *reader = replay->reader;
	if (map_count(&reader->layers) > 0 && ftrace_saw_clock_stop(reader->ftrace))
		gauges_attach(reader, &awake, &replay->awake);
}

void replay_events(struct reader *reader)
{
	const struct run *run = reader->run;
	reader->from_ns = edge_time(run, &reader->plan.request->from, 0);
	reader->to_ns = edge_time(run, &reader->plan.request->to, TIME_LIMIT_NS);

	struct replay replay = { reader, &reader->aggregator,
				 .gaps.aggregator = &reader->aggregator,
				 .ftrace_start_ns = ftrace_start_ns(reader->ftrace) };
	struct layer_streams *streams = layer_streams_create(reader);
	cpu_clocks_find_clusters(reader);
	follow_sleep(&replay);
	sorter_drain(&reader->sorter, replay_event, &replay);

	pipeline_catch_up(reader->pipeline);
	layer_streams_destroy(streams);
	frame_timeline_finish(&replay.timeline);
	work_periods_end(reader);
	gaps_finish(&replay.gaps);
	array_for_each(struct map_entry *, entry, &replay.processes.entries)
		end_process(&replay, (*entry)->value, run->last_ns);
	end_process(&replay, &replay.system, run->last_ns);
	map_finish(&replay.processes, free);
	map_finish(&replay.latest_events, NULL);
}
