#include "metrics/reader/replay.h"

#include <stdlib.h>

#include "base/role.h"
#include "metrics/reader/cursor.h"
#include "metrics/reader/system.h"
#include "metrics/reader/track_events.h"

/* The latest process to have had a pid. */
struct replayed_process {
	uint64_t serial; /* 0 while there is none */
	bool has_exited;
	int32_t pid;
	const char *name;
	struct array cursors; /* struct track_cursor * */
};

/* A track of gap slices. They do not nest. */
struct gap_track {
	const struct gap_kind *open; /* or NULL */
	int64_t begin_ns;
};

struct replay {
	struct reader *reader;
	struct aggregator *aggregator;
	int64_t ftrace_start_ns;
	uint64_t last_serial;
	struct map processes;  /* struct replayed_process, by pid */
	struct map gap_tracks; /* struct gap_track, by uuid */
	struct map gaps;       /* struct gap, which pass to the run */
};

static struct track_cursor *device_cursor(struct replay *replay, enum track_kind kind,
					  int32_t gpu_id)
{
	bool is_memory = kind == TRACK_MEMORY;
	struct track_cursor *cursor = cursor_get(replay->aggregator, kind, gpu_id, 0,
						 is_memory ? NAME_MEMORY : NAME_FREQUENCY);
	cursor->track->unit = is_memory ? "B" : "Hz";
	return cursor;
}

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

static void put_process_value(struct replay *replay, struct replayed_process *process,
			      enum track_kind kind, const struct process_counter *counter,
			      const struct sorted_event *event)
{
	struct track_cursor *cursor = cursor_get(replay->aggregator, kind, counter->gpu_id,
						 process->serial, counter->name);
	if (!cursor->has_values) {
		cursor->track->pid = process->pid;
		cursor->track->process_serial = process->serial;
		cursor->track->unit = counter->unit;
		array_add_pointer(&process->cursors, cursor);
	}
	cursor_put(replay->aggregator, cursor, event->time_ns, event->value);
}

static void replay_counter(struct replay *replay, const struct sorted_event *event)
{
	struct track_cursor *cursor = event->subject;
	cursor_put(replay->aggregator, cursor->named ? cursor->named : cursor, event->time_ns,
		   event->value);
}

static void replay_memory(struct replay *replay, const struct sorted_event *event)
{
	if (event->pid == 0) {
		cursor_put(replay->aggregator, device_cursor(replay, TRACK_MEMORY, event->gpu_id),
			   event->time_ns, event->value);
		return;
	}

	/* The kernel reports what it frees after a process has gone, which is no new process. */
	const struct replayed_process *known = get_process(replay, event->pid);
	if (event->is_from_ftrace && !known->serial &&
	    (known->has_exited ||
	     !system_saw_thread(replay->reader->system, event->pid, event->time_ns)))
		return;
	struct process_counter memory = { .gpu_id = event->gpu_id,
					  .name = NAME_MEMORY,
					  .unit = "B" };
	put_process_value(replay, live_process(replay, event->pid), TRACK_PROCESS_MEMORY, &memory,
			  event);
}

static void replay_process_counter(struct replay *replay, const struct sorted_event *event)
{
	const struct process_counter *counter = event->subject;
	struct replayed_process *process = live_process(replay, counter->pid);
	if (!process->name)
		process->name = counter->process;
	put_process_value(replay, process, TRACK_PROCESS_COUNTER, counter, event);
}

static void replay_name(struct replay *replay, const struct sorted_event *event)
{
	if (event->kind == EVENT_PROCESS_START)
		end_process(replay, get_process(replay, event->pid), event->time_ns);
	if (event->kind == EVENT_THREAD_RENAME && !get_process(replay, event->pid)->serial)
		return;
	live_process(replay, event->pid)->name = event->name[0] ? event->name : NULL;
}

static void change_gap_depth(struct replay *replay, const struct gap_kind *gap, int64_t time_ns,
			     int change)
{
	const enum track_kind kinds[] = { TRACK_FREQUENCY, TRACK_MEMORY };
	const bool is_lacking[] = { gap->lacks_frequency, gap->lacks_memory };
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		if (!is_lacking[i])
			continue;
		struct track_cursor *cursor = device_cursor(replay, kinds[i], gap->gpu_id);
		cursor_hold(replay->aggregator, cursor, time_ns);
		cursor->gap_depth += change;
	}
}

static void list_gap(struct replay *replay, const struct gap_kind *kind, int64_t begin_ns,
		     int64_t end_ns)
{
	struct run *run = replay->reader->run;
	const char *texts[] = { kind->source, kind->reason };
	struct map_key key = { (uint64_t)kind->gpu_id, 0, (const char *)texts, sizeof(texts) };
	struct gap *gap = store_enter(replay->reader->run, &replay->gaps, key, sizeof(*gap));
	if (gap->count == 0) {
		*gap = (struct gap){ kind->gpu_id, kind->source, kind->reason,
				     .first_ns = begin_ns };
		array_add_pointer(&run->gaps, gap);
	}
	gap->count++;
	gap->total_ns = MIN(gap->total_ns + (end_ns - begin_ns), TIME_LIMIT_NS - 1);

	struct gap_span span = { gap, begin_ns, end_ns };
	if (array_count(&run->gap_spans, span) < RUN_MAX_LISTED)
		array_append(&run->gap_spans, &span, sizeof(span));
}

static void end_gap(struct replay *replay, struct gap_track *track, int64_t end_ns)
{
	if (!track->open)
		return;
	change_gap_depth(replay, track->open, end_ns, -1);
	int64_t begin_ns = track->begin_ns;
	if (plan_clip(&replay->reader->plan, &begin_ns, &end_ns))
		list_gap(replay, track->open, begin_ns, end_ns);
	track->open = NULL;
}

static void replay_gap(struct replay *replay, const struct sorted_event *event)
{
	struct gap_track *track = store_enter(replay->reader->run, &replay->gap_tracks,
					      MAP_KEY(event->track_uuid, 0), sizeof(*track));
	/* The recorder restates open gaps for the sake of ring buffers. */
	if (track->open == event->subject)
		return;
	end_gap(replay, track, event->time_ns);
	if (event->kind == EVENT_GAP_BEGIN) {
		*track = (struct gap_track){ event->subject, event->time_ns };
		change_gap_depth(replay, track->open, event->time_ns, 1);
	}
}

static void end_all_gaps(struct replay *replay, int64_t time_ns)
{
	array_for_each(struct map_entry *, entry, &replay->gap_tracks.entries)
		end_gap(replay, (*entry)->value, time_ns);
}

static void end_recording(struct replay *replay, int64_t time_ns)
{
	struct reader *reader = replay->reader;
	end_all_gaps(replay, time_ns);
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

static bool replay_event(void *data, const struct sorted_event *event)
{
	struct replay *replay = data;
	struct reader *reader = replay->reader;
	if (event->is_from_ftrace && event->time_ns < replay->ftrace_start_ns)
		return true;

	switch ((enum sorted_event_kind)event->kind) {
	case EVENT_COUNTER:
		replay_counter(replay, event);
		break;
	case EVENT_FREQUENCY:
		cursor_put(replay->aggregator,
			   device_cursor(replay, TRACK_FREQUENCY, event->gpu_id), event->time_ns,
			   event->value * HZ_PER_KHZ);
		break;
	case EVENT_MEMORY:
		replay_memory(replay, event);
		break;
	case EVENT_PROCESS_COUNTER:
		replay_process_counter(replay, event);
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
		replay_gap(replay, event);
		break;
	case EVENT_MARK:
		replay_mark(replay, event);
		break;
	case EVENT_RECORDING_END:
		end_recording(replay, event->time_ns);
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
	case EDGE_MARK:
		return NO_TIME;
	default:
		return if_open_ns;
	}
}

void replay_events(struct reader *reader)
{
	const struct run *run = reader->run;
	reader->from_ns = edge_time(run, &reader->plan.request->from, 0);
	reader->to_ns = edge_time(run, &reader->plan.request->to, TIME_LIMIT_NS);

	struct replay replay = { reader, &reader->aggregator,
				 .ftrace_start_ns = system_ftrace_start_ns(reader->system) };
	sorter_drain(&reader->sorter, replay_event, &replay);

	end_all_gaps(&replay, run->last_ns);
	array_for_each(struct map_entry *, entry, &replay.processes.entries)
		end_process(&replay, (*entry)->value, run->last_ns);
	map_finish(&replay.processes, free);
	map_finish(&replay.gap_tracks, free);
	map_finish(&replay.gaps, NULL);
}
