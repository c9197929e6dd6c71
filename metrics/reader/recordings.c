#include "metrics/reader/recordings.h"

#include <stdlib.h>

#include "base/clock.h"
#include "metrics/reader/counters.h"
#include "metrics/sort.h"
#include "protos/vocabulary.h"

/* The recorder writes at least once a second, so a longer silence lies between two recordings. */
#define LONGEST_SILENCE_NS (5 * NS_PER_S)

/* Incidents that follow one another leave a hole no longer than a write takes. */
#define LONGEST_SEAM_NS (100 * NS_PER_MS)

/* One of the traces that the file was joined from. */
struct part {
	uint64_t recorder; /* incidents of one flight recorder share it */
	int64_t first_ns, last_ns;
};

/* When the first and last of one part's frames of a stream or pass began. */
struct frame_range {
	size_t part;
	int64_t first_ns, last_ns;
};

enum {
	TICKS,
	MISSED_TICKS,
	DROPPED,
	CPU_NS,
	TOTAL_COUNT
};

struct recording_reader {
	struct array parts;      /* struct part, in the file's order */
	struct map totals;       /* int64_t[TOTAL_COUNT], by recorder: the highest so far */
	struct map frame_ranges; /* a struct array of struct frame_range, by struct frames */
};

struct recording_reader *recordings_create(void)
{
	return xcalloc(1, sizeof(struct recording_reader));
}

void recordings_destroy(struct recording_reader *recordings)
{
	array_finish(&recordings->parts);
	map_finish(&recordings->totals, free);
	map_finish(&recordings->frame_ranges, map_destroy_array);
	free(recordings);
}

static struct part *latest_part(const struct reader *reader)
{
	const struct array *parts = &reader->recordings->parts;
	return parts->size ? (struct part *)parts->data + array_count(parts, struct part) - 1
			   : NULL;
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	return (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns);
}

void recordings_end(struct reader *reader)
{
	array_sort(&reader->recordings->parts, sizeof(struct part), compare_parts);
	const struct part *longest = NULL; /* the one that ends last, of those so far */
	array_for_each(const struct part, part, &reader->recordings->parts) {
		int64_t seam_ns =
			longest && longest->recorder == part->recorder ? LONGEST_SEAM_NS : 0;
		if (longest && part->first_ns <= longest->last_ns + seam_ns)
			reader->has_overlap = true;
		else if (longest)
			sorter_add(&reader->sorter, EVENT_RECORDING_END, longest->last_ns);
		if (!longest || part->last_ns > longest->last_ns)
			longest = part;
	}
	if (longest && reader->last_ns > longest->last_ns + LONGEST_SILENCE_NS)
		sorter_add(&reader->sorter, EVENT_RECORDER_GONE, longest->last_ns);
}

bool recordings_had_frame(struct reader *reader, const struct frames *frames, int64_t time_ns)
{
	struct recording_reader *recordings = reader->recordings;
	struct array *ranges = store_enter(reader->run, &recordings->frame_ranges,
					   MAP_KEY((uintptr_t)frames, 0), sizeof(*ranges));
	size_t part = array_count(&recordings->parts, struct part);
	array_for_each(struct frame_range, range, ranges) {
		if (range->part == part) {
			range->first_ns = MIN(range->first_ns, time_ns);
			range->last_ns = MAX(range->last_ns, time_ns);
			return false;
		}
		if (time_ns >= range->first_ns && time_ns <= range->last_ns)
			return true;
	}
	array_append(ranges, &(struct frame_range){ part, time_ns, time_ns },
		     sizeof(struct frame_range));
	return false;
}

/* Within one part, the header is repeated for the sake of ring buffers. */
static bool starts_part(const struct reader *reader, const struct own_event *event)
{
	const struct part *part = latest_part(reader);
	if (!part || reader->run->recorder.finished ||
	    event->time_ns > part->last_ns + LONGEST_SILENCE_NS)
		return true;
	if (event->track.track_uuid == part->recorder)
		return event->time_ns < part->last_ns;
	return !map_find(&reader->recordings->totals, MAP_KEY(event->track.track_uuid, 0)) ||
	       event->time_ns < part->first_ns - LONGEST_SILENCE_NS;
}

static int64_t *totals_of(struct reader *reader, const struct own_event *event)
{
	return store_enter(reader->run, &reader->recordings->totals,
			   MAP_KEY(event->track.track_uuid, 0), TOTAL_COUNT * sizeof(int64_t));
}

void recordings_read_start(struct reader *reader, const struct own_event *event)
{
	struct recording_reader *recordings = reader->recordings;
	struct recorder_info *info = &reader->run->recorder;
	if (own_event_number(event, "format", 0) > TRACE_FORMAT_VERSION)
		reader_fail(reader,
			    "was recorded by gputap %s, in a format that is too new for this one",
			    own_event_stored_text(reader->run, event, "version"));

	if (!starts_part(reader, event))
		return;
	totals_of(reader, event);
	if (recordings->parts.size > 0 && !reader->plan.sorts_counters)
		counters_close(reader, latest_part(reader)->last_ns);
	struct part part = { event->track.track_uuid, event->time_ns, event->time_ns };
	array_append(&recordings->parts, &part, sizeof(part));
	if (array_count(&recordings->parts, part) > READER_MAX_RECORDINGS)
		reader_fail(reader, "holds more than %d recordings", READER_MAX_RECORDINGS);

	info->is_present = true;
	info->finished = false;
	info->version = own_event_stored_text(reader->run, event, "version");
	info->host = own_event_stored_text(reader->run, event, "host");
	info->kernel = own_event_stored_text(reader->run, event, "kernel");
	info->counters = own_event_stored_text(reader->run, event, "counters");
	const char *app = own_event_stored_text(reader->run, event, "app");
	reader->only_app = app[0] ? app : NULL;
	info->period_ns = own_event_number(event, "period_ns", 0);
}

static void raise_total(int64_t *of_file, int64_t *of_recorder, int64_t total)
{
	if (total > *of_recorder) {
		*of_file += MIN(total - *of_recorder, INT64_MAX - *of_file);
		*of_recorder = total;
	}
}

void recordings_read_cost(struct reader *reader, const struct own_event *event)
{
	struct recorder_info *info = &reader->run->recorder;
	int64_t *totals = totals_of(reader, event);
	raise_total(&info->ticks, &totals[TICKS], own_event_number(event, "ticks", 0));
	raise_total(&info->missed_ticks, &totals[MISSED_TICKS],
		    own_event_number(event, "missed_ticks", 0));
	raise_total(&info->dropped, &totals[DROPPED], own_event_number(event, "dropped", 0));
	raise_total(&info->cpu_ns, &totals[CPU_NS], own_event_number(event, "cpu_ns", 0));
	info->finished = own_event_number(event, "finished", 0) != 0;
	struct part *part = latest_part(reader);
	if (part)
		part->last_ns = MAX(part->last_ns, event->time_ns);
}
