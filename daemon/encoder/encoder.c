#include "daemon/encoder/encoder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/util.h"
#include "daemon/encoder/runs.h"
#include "protos/vocabulary.h"

#define MAX_TRACKS_PER_APP 512

/* A value that no source has confirmed lately is restated as this old, plus a few periods. */
#define OLDEST_RESTATED_NS (2 * NS_PER_S)

static void write_own_tracks(const struct encoder *encoder, struct packets *out)
{
	packets_add_clocks(out);
	packets_add_track(out, encoder->events_track, 0, "gputap events", NULL);
	packets_add_track(out, encoder->recorder_track, 0, "gputap recorder", NULL);
}

void encoder_init(struct encoder *encoder, bool numbers_sequence)
{
	/* Ids differ between recordings, so that their traces can be concatenated. */
	uint32_t unique = (uint32_t)(clock_now_ns() / NS_PER_US) ^ (uint32_t)getpid() << 12;
	*encoder = (struct encoder){ .last_uuid = (uint64_t)unique << 24 };
	encoder->out.sequence_id = numbers_sequence ? 2 + unique % 16381 : 0;
	encoder->descriptors.sequence_id = encoder->facts.sequence_id = encoder->out.sequence_id;
	encoder->events_track = ++encoder->last_uuid;
	encoder->recorder_track = ++encoder->last_uuid;
	encoder->system = xcalloc(1, sizeof(struct encoder_process));
	array_add_pointer(&encoder->processes, encoder->system);
	write_own_tracks(encoder, &encoder->out);
}

static void process_destroy(struct encoder_process *process)
{
	array_for_each(struct trace_track *, track, &process->tracks) {
		free((*track)->name);
		free(*track);
	}
	array_finish(&process->tracks);
	free(process);
}

void encoder_finish(struct encoder *encoder)
{
	array_for_each(struct encoder_process *, process, &encoder->processes)
		process_destroy(*process);
	array_finish(&encoder->processes);
	array_finish(&encoder->runs);
	packets_finish(&encoder->out);
	packets_finish(&encoder->descriptors);
	packets_finish(&encoder->facts);
}

void encoder_add_descriptor(struct encoder *encoder, uint32_t gpu_id,
			    Perfetto__GpuCounterDescriptor *descriptor)
{
	packets_add_descriptor(&encoder->out, gpu_id, descriptor);
	packets_add_descriptor(&encoder->descriptors, gpu_id, descriptor);
}

void encoder_add_fact(struct encoder *encoder, int64_t time_ns, const struct recording_event *event)
{
	/* A GPU that keeps coming back has the same things to say each time. */
	struct array *known = &encoder->facts.bytes;
	size_t known_size = known->size;
	packets_add_instant(&encoder->facts, 0, encoder->recorder_track, event);
	const char *fact = (const char *)known->data + known_size;
	if (memmem(known->data, known_size, fact, known->size - known_size))
		known->size = known_size;
	else
		packets_add_instant(&encoder->out, time_ns, encoder->recorder_track, event);
}

struct encoder_process *encoder_find_process(const struct encoder *encoder, int32_t pid)
{
	array_for_each(struct encoder_process *, process, &encoder->processes) {
		if ((*process)->pid == pid)
			return *process;
	}
	return NULL;
}

static bool take_name(struct encoder_process *process, const char *name)
{
	char valid[sizeof(process->name)];
	format_into(valid, sizeof(valid), "%s", name ? name : "");
	text_make_utf8(valid);
	if (!valid[0] || strcmp(valid, process->name) == 0)
		return false;
	memcpy(process->name, valid, strlen(valid) + 1);
	return true;
}

static void write_process(const struct encoder_process *process, int64_t time_ns,
			  struct packets *out)
{
	packets_add_process(out, time_ns, process->uuid, process->pid, process->name);
}

void encoder_rename_process(struct encoder *encoder, int64_t time_ns,
			    struct encoder_process *process, const char *name)
{
	if (name && strcmp(name, process->name) != 0 && take_name(process, name))
		write_process(process, time_ns, &encoder->out);
}

struct encoder_process *encoder_use_process(struct encoder *encoder, int64_t time_ns, int32_t pid,
					    const char *name)
{
	struct encoder_process *process = encoder_find_process(encoder, pid);
	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		process->uuid = ++encoder->last_uuid;
		take_name(process, name);
		array_add_pointer(&encoder->processes, process);
		write_process(process, time_ns, &encoder->out);
	}
	process->users++;
	return process;
}

void encoder_leave_process(struct encoder *encoder, int64_t time_ns,
			   struct encoder_process *process, bool has_exited)
{
	if (--process->users > 0 || process == encoder->system)
		return;
	array_for_each(struct trace_track *, track, &process->tracks)
		time_ns = MAX(time_ns, (*track)->time_ns);
	if (has_exited)
		packets_add_process_exit(&encoder->out, time_ns, process->pid);
	array_remove_pointer(&encoder->processes, process);
	process_destroy(process);
}

static void write_track(const struct trace_track *track, struct packets *out)
{
	if (track->kind == TRACE_TRACK_COUNTER || track->kind == TRACE_TRACK_SLICES)
		packets_add_track(out, track->uuid, track->process->uuid, track->name,
				  track->kind == TRACE_TRACK_COUNTER ? track->unit : NULL);
}

static struct trace_track *get_track(struct encoder *encoder, struct trace_track wanted,
				     const char *name)
{
	struct array *tracks = &wanted.process->tracks;
	array_for_each(struct trace_track *, track, tracks) {
		if ((*track)->key == wanted.key && (*track)->kind == wanted.kind &&
		    strcmp((*track)->name, name) == 0)
			return *track;
	}
	if (wanted.kind == TRACE_TRACK_SLICES && wanted.process != encoder->system &&
	    array_count(tracks, struct trace_track *) >= MAX_TRACKS_PER_APP)
		return NULL;

	struct trace_track *track = xcalloc(1, sizeof(*track));
	*track = wanted;
	track->name = xstrdup(name);
	track->uuid = ++encoder->last_uuid;
	track->value = NAN;
	array_add_pointer(tracks, track);
	write_track(track, &encoder->out);
	return track;
}

struct trace_track *encoder_counter_track(struct encoder *encoder, struct encoder_process *process,
					  uint32_t gpu_id, const struct counter_spec *counter)
{
	struct trace_track wanted = { .kind = TRACE_TRACK_COUNTER,
				      .process = process,
				      .key = gpu_id };
	if (strcmp(counter->name, NAME_MEMORY) == 0)
		wanted.kind = TRACE_TRACK_MEMORY;
	else if (strcmp(counter->name, NAME_FREQUENCY) == 0 && process == encoder->system)
		wanted.kind = TRACE_TRACK_FREQUENCY;
	unit_format_packed(wanted.unit, sizeof(wanted.unit), counter->unit);

	char name[160];
	format_into(name, sizeof(name), PROCESS_COUNTER_FORMAT, counter->name, gpu_id);
	return get_track(encoder, wanted, name);
}

struct trace_track *encoder_frame_time_track(struct encoder *encoder,
					     struct encoder_process *process)
{
	struct trace_track wanted = { .kind = TRACE_TRACK_COUNTER,
				      .process = process,
				      .unit = "ms" };
	return get_track(encoder, wanted, FRAME_TIME_COUNTER);
}

struct trace_track *encoder_slice_track(struct encoder *encoder, struct encoder_process *process,
					uint32_t key, const char *name)
{
	struct trace_track wanted = { .kind = TRACE_TRACK_SLICES, .process = process, .key = key };
	return get_track(encoder, wanted, name);
}

/* Perfetto's frequency and memory tracks cannot say "unknown": a gap says it for them. */
static void write_value(const struct trace_track *track, int64_t time_ns, double value,
			struct packets *out)
{
	if (track->kind == TRACE_TRACK_COUNTER)
		packets_add_value(out, time_ns, track->uuid, value);
	else if (track->kind == TRACE_TRACK_FREQUENCY && !isnan(value))
		packets_add_frequency(out, time_ns, track->key, value);
	else if (track->kind == TRACE_TRACK_MEMORY && !isnan(value))
		packets_add_memory(out, time_ns, track->key, track->process->pid, value);
}

void encoder_set_value(struct encoder *encoder, struct trace_track *track, int64_t time_ns,
		       double value)
{
	write_value(track, time_ns, value, &encoder->out);
	if (time_ns >= track->time_ns) {
		track->time_ns = time_ns;
		track->value = value;
	}
}

static void write_gap(const struct trace_track *track, int64_t time_ns, struct packets *out)
{
	const struct gap_slice *gap = &track->gap;
	struct recording_event event = {
		CATEGORY_GAP,
		gap->reason,
		{ NUMBER_NOTE("gpu_id", track->key), TEXT_NOTE("source", gap->source),
		  FLAG_NOTE("frequency", gap->frequency), FLAG_NOTE("memory", gap->memory) },
	};
	if (gap->reason[0])
		packets_add_begin(out, time_ns, track->uuid, &event);
}

void encoder_set_gap(struct encoder *encoder, struct trace_track *track, int64_t time_ns,
		     const struct gap_slice *gap)
{
	track->time_ns = MAX(track->time_ns, time_ns);
	if (gap->frequency == track->gap.frequency && gap->memory == track->gap.memory &&
	    strcmp(gap->reason, track->gap.reason) == 0)
		return;
	if (track->gap.reason[0])
		packets_add_end(&encoder->out, track->time_ns, track->uuid);
	track->gap = *gap;
	write_gap(track, track->time_ns, &encoder->out);
}

void encoder_close_runs(struct encoder *encoder)
{
	array_for_each(struct value_runs *, runs, &encoder->runs)
		runs_close(*runs, &encoder->out);
}

void encoder_write_cost(const struct encoder *encoder, bool is_last, struct packets *out)
{
	const struct recording_cost *cost = &encoder->cost;
	struct recording_event event = {
		CATEGORY_COST,
		"Cost",
		{ NUMBER_NOTE("ticks", (int64_t)cost->ticks),
		  NUMBER_NOTE("missed_ticks", (int64_t)cost->missed_ticks),
		  NUMBER_NOTE("dropped", (int64_t)cost->dropped),
		  NUMBER_NOTE("cpu_ns", cost->cpu_ns), FLAG_NOTE("finished", is_last) },
	};
	packets_add_instant(out, cost->time_ns, encoder->recorder_track, &event);
}

struct header_extent encoder_header_extent(const struct encoder *encoder)
{
	return (struct header_extent){ encoder->descriptors.bytes.size, encoder->facts.bytes.size };
}

void encoder_write_header(const struct encoder *encoder, struct header_extent extent,
			  int64_t time_ns, struct packets *out)
{
	write_own_tracks(encoder, out);
	array_append(&out->bytes, encoder->descriptors.bytes.data, extent.descriptor_bytes);
	packets_add_with_time(out, time_ns, encoder->facts.bytes.data, extent.fact_bytes);
}

static void write_process_state(const struct encoder_process *process, int64_t oldest_ns,
				int64_t now_ns, struct packets *out)
{
	int64_t first_ns = now_ns;
	array_for_each(struct trace_track *, track, &process->tracks) {
		if (!isnan((*track)->value))
			first_ns = MIN(first_ns, MAX((*track)->time_ns, oldest_ns));
	}
	if (process->pid)
		write_process(process, first_ns, out);

	array_for_each(struct trace_track *, track, &process->tracks) {
		int64_t time_ns = MAX((*track)->time_ns, oldest_ns);
		write_track(*track, out);
		write_gap(*track, time_ns, out);
		if (!isnan((*track)->value))
			write_value(*track, time_ns, (*track)->value, out);
	}
}

void encoder_write_state(const struct encoder *encoder, int64_t now_ns, struct packets *out)
{
	int64_t oldest_ns = now_ns - OLDEST_RESTATED_NS - 3 * encoder->period_ns;
	array_for_each(struct encoder_process *, process, &encoder->processes)
		write_process_state(*process, oldest_ns, now_ns, out);
	array_for_each(struct value_runs *, runs, &encoder->runs)
		runs_restate(*runs, out);
}
