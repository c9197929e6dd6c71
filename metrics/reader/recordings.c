#include "metrics/reader/recordings.h"

#include <stdlib.h>

#include "base/clock.h"
#include "metrics/reader/counters.h"
#include "protos/vocabulary.h"

/* The recorder writes at least once a second, so a longer silence lies between two recordings. */
#define LONGEST_SILENCE_NS (5 * NS_PER_S)

enum known_kind {
	KNOWN_RECORDER,
	KNOWN_GPU,
	KNOWN_OBSTACLE,
};

/* A file may hold several recordings, one after another. */
struct recording_reader {
	size_t count;
	int64_t first_ns, last_ns;    /* of the latest */
	struct recorder_info earlier; /* the totals of those before it */
	struct map known;             /* what a repeated header need not add again */
};

struct recording_reader *recordings_create(void)
{
	return xcalloc(1, sizeof(struct recording_reader));
}

void recordings_destroy(struct recording_reader *recordings)
{
	map_finish(&recordings->known, NULL);
	free(recordings);
}

static bool is_news(struct reader *reader, enum known_kind kind, uint64_t id, const void *texts,
		    size_t size)
{
	struct map *known = &reader->recordings->known;
	size_t count = map_count(known);
	store_enter(reader->run, known, (struct map_key){ kind, id, texts, size }, 0);
	return map_count(known) > count;
}

static const char *text_of(struct reader *reader, const struct own_event *event, const char *name)
{
	return store_text(reader->run, own_event_text(event, name));
}

/* No value may cover the time between two recordings. */
static void end_recording(struct reader *reader)
{
	int64_t end_ns = reader->recordings->last_ns;
	if (!reader->plan.sorts_counters)
		counters_close(reader, end_ns);
	sorter_add(&reader->sorter,
		   (struct sorted_event){ .kind = EVENT_RECORDING_END, .time_ns = end_ns });
}

void recordings_end(struct reader *reader)
{
	/* The last in the file need not be the latest. */
	if (reader->recordings->count > 1 &&
	    reader->recordings->last_ns < reader->last_ns - LONGEST_SILENCE_NS)
		end_recording(reader);
}

void recordings_read_start(struct reader *reader, const struct own_event *event)
{
	struct recording_reader *recordings = reader->recordings;
	struct recorder_info *info = &reader->run->recorder;
	if (own_event_number(event, "format", 0) > TRACE_FORMAT_VERSION)
		reader_fail(reader,
			    "was recorded by gputap %s, in a format that is too new for this one",
			    text_of(reader, event, "version"));

	bool is_new_recorder = is_news(reader, KNOWN_RECORDER, event->track.track_uuid, NULL, 0);
	bool is_elsewhen = event->time_ns > recordings->last_ns + LONGEST_SILENCE_NS ||
			   event->time_ns < recordings->first_ns - LONGEST_SILENCE_NS;
	if (!is_new_recorder && !is_elsewhen)
		return;
	if (recordings->count > 0)
		end_recording(reader);
	if (++recordings->count > READER_MAX_RECORDINGS)
		reader_fail(reader, "holds more than %d recordings", READER_MAX_RECORDINGS);
	recordings->first_ns = recordings->last_ns = event->time_ns;
	if (is_new_recorder)
		recordings->earlier = *info;

	info->is_present = true;
	info->finished = false;
	info->version = text_of(reader, event, "version");
	info->host = text_of(reader, event, "host");
	info->kernel = text_of(reader, event, "kernel");
	info->counters = text_of(reader, event, "counters");
	info->period_ns = own_event_number(event, "period_ns", 0);
}

static int64_t add_total(int64_t earlier, const struct own_event *event, const char *name)
{
	int64_t total = own_event_number(event, name, 0);
	return earlier + MIN(MAX(total, 0), INT64_MAX - earlier);
}

void recordings_read_cost(struct reader *reader, const struct own_event *event)
{
	const struct recorder_info *earlier = &reader->recordings->earlier;
	struct recorder_info *info = &reader->run->recorder;
	info->ticks = add_total(earlier->ticks, event, "ticks");
	info->missed_ticks = add_total(earlier->missed_ticks, event, "missed_ticks");
	info->dropped = add_total(earlier->dropped, event, "dropped");
	info->cpu_ns = add_total(earlier->cpu_ns, event, "cpu_ns");
	info->finished = own_event_number(event, "finished", 0) != 0;
	reader->recordings->last_ns = MAX(reader->recordings->last_ns, event->time_ns);
}

void recordings_read_command(struct reader *reader, const struct own_event *event)
{
	struct run_command *command = &reader->run->command;
	command->program = store_text(reader->run, event->track.name);
	const struct decoded_annotation *pid = own_event_find(event, "pid");
	if (pid)
		store_enter(reader->run, &command->pids, MAP_KEY((int32_t)pid->number, 0), 0);

	/* Of several commands in one file, a failure is the one to keep. */
	const struct decoded_annotation *signal = own_event_find(event, "signal");
	const struct decoded_annotation *status =
		signal ? signal : own_event_find(event, "exit_status");
	if (status && command->status == 0) {
		command->ending = signal ? COMMAND_SIGNALLED : COMMAND_EXITED;
		command->status = (int)status->number;
	}
}

void recordings_read_gpu(struct reader *reader, const struct own_event *event)
{
	int32_t gpu_id = (int32_t)own_event_number(event, "gpu_id", 0);
	const char *texts[] = { store_text(reader->run, event->track.name),
				text_of(reader, event, "driver"),
				text_of(reader, event, "bus_id") };
	struct gpu_info gpu = { gpu_id, texts[0], texts[1], texts[2] };
	if (is_news(reader, KNOWN_GPU, (uint64_t)gpu_id, texts, sizeof(texts)))
		array_append(&reader->run->gpus, &gpu, sizeof(gpu));
}

void recordings_read_obstacle(struct reader *reader, const struct own_event *event)
{
	int32_t gpu_id = (int32_t)own_event_number(event, "gpu_id", NO_GPU);
	const char *texts[] = { store_text(reader->run, event->track.name),
				text_of(reader, event, "reason"), text_of(reader, event, "fix") };
	struct source_off source = { gpu_id, texts[0], texts[1], texts[2] };
	if (is_news(reader, KNOWN_OBSTACLE, (uint64_t)gpu_id, texts, sizeof(texts)))
		array_append(&reader->run->sources_off, &source, sizeof(source));
}
