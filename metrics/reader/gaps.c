#include "metrics/reader/gaps.h"

#include <stdlib.h>

#include "metrics/reader/cursor.h"
#include "protos/vocabulary.h"

/* A track of gap slices. They do not nest. */
struct gap_track {
	const struct gap_kind *open; /* or NULL */
	int64_t begin_ns;
};

static bool is_sleep(const struct gap_kind *kind)
{
	return kind->gpu_id != NO_GPU && strcmp(kind->reason, GAP_REASON_ASLEEP) == 0;
}

static void change_gap_depth(struct gap_replay *replay, const struct gap_kind *gap, int64_t time_ns,
			     int change)
{
	const enum track_kind kinds[] = { TRACK_FREQUENCY, TRACK_MEMORY };
	const bool is_lacking[] = { gap->lacks_frequency, gap->lacks_memory };
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		if (!is_lacking[i])
			continue;
		struct track_cursor *cursor =
			cursor_of_device(replay->aggregator, kinds[i], gap->gpu_id);
		cursor_hold(replay->aggregator, cursor, time_ns);
		cursor->gap_depth += change;
	}
	if (is_sleep(gap))
		cursor_change_sleep(
			replay->aggregator,
			cursor_of_device(replay->aggregator, TRACK_FREQUENCY, gap->gpu_id), time_ns,
			change);
}

static void list_gap(struct gap_replay *replay, const struct gap_kind *kind, int64_t begin_ns,
		     int64_t end_ns)
{
	struct run *run = replay->aggregator->run;
	const char *texts[] = { kind->source, kind->reason };
	struct map_key key = { (uint64_t)kind->gpu_id, 0, (const char *)texts, sizeof(texts) };
	struct gap *gap = store_enter(replay->aggregator->run, &replay->gaps, key, sizeof(*gap));
	if (gap->count == 0) {
		*gap = (struct gap){ kind->gpu_id, kind->source, kind->reason, is_sleep(kind),
				     .first_ns = begin_ns };
		array_add_pointer(&run->gaps, gap);
	}
	gap->count++;
	gap->total_ns = MIN(gap->total_ns + (end_ns - begin_ns), TIME_LIMIT_NS - 1);

	struct gap_span span = { gap, begin_ns, end_ns };
	if (array_count(&run->gap_spans, span) < RUN_MAX_LISTED)
		array_append(&run->gap_spans, &span, sizeof(span));
}

static void end_gap(struct gap_replay *replay, struct gap_track *track, int64_t end_ns)
{
	if (!track->open)
		return;
	change_gap_depth(replay, track->open, end_ns, -1);
	int64_t begin_ns = track->begin_ns;
	if (plan_clip(&replay->aggregator->plan, &begin_ns, &end_ns))
		list_gap(replay, track->open, begin_ns, end_ns);
	track->open = NULL;
}

void gaps_replay_event(struct gap_replay *replay, const struct sorted_event *event)
{
	struct gap_track *track = store_enter(replay->aggregator->run, &replay->tracks,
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

void gaps_end_all(struct gap_replay *replay, int64_t time_ns)
{
	array_for_each(struct map_entry *, entry, &replay->tracks.entries)
		end_gap(replay, (*entry)->value, time_ns);
}

void gaps_finish(struct gap_replay *replay)
{
	gaps_end_all(replay, replay->aggregator->run->last_ns);
	map_finish(&replay->tracks, free);
	map_finish(&replay->gaps, NULL);
}
