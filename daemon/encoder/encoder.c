#include "daemon/encoder/encoder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/util.h"
#include "daemon/encoder/descriptor.h"
#include "daemon/encoder/runs.h"
#include "protos/vocabulary.h"

/* A value that no source has confirmed lately is restated as this old, plus a few periods. */
#define OLDEST_RESTATED_NS (2 * NS_PER_S)

struct gpu_label {
	char name[sizeof((struct gpu_identity){ 0 }.name)]; /* empty if the id is not in use */
	char pci_address[sizeof((struct gpu_identity){ 0 }.bus_id)];
};

static void write_own_tracks(const struct encoder *encoder, struct packets *out)
{
	packets_add_clocks(out);
	packets_add_track(out, encoder->events_track, 0, "gputap events");
	packets_add_track(out, encoder->recorder_track, 0, "gputap recorder");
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

static void track_destroy(struct trace_track *track)
{
	free(track->name);
	free(track->counter_key);
	free(track);
}

static void process_destroy(struct encoder_process *process)
{
	array_for_each(struct trace_track *, track, &process->tracks)
		track_destroy(*track);
	array_finish(&process->tracks);
	stream_tracks_finish(&process->streams);
	free(process);
}

void encoder_finish(struct encoder *encoder)
{
	array_for_each(struct encoder_process *, process, &encoder->processes)
		process_destroy(*process);
	array_finish(&encoder->processes);
	array_finish(&encoder->runs);
	render_stages_end_write(&encoder->stages);
	array_finish(&encoder->gpus);
	array_finish(&encoder->described_ids);
	packets_finish(&encoder->out);
	packets_finish(&encoder->descriptors);
	packets_finish(&encoder->facts);
}

/* A second spec for an id is an import error, so a GPU that returns is not described again. */
static bool needs_spec(struct encoder *encoder, uint32_t id)
{
	array_for_each(uint32_t, described, &encoder->described_ids) {
		if (*described == id)
			return false;
	}
	array_append(&encoder->described_ids, &id, sizeof(id));
	return true;
}

static void label_gpu(struct encoder *encoder, const struct gpu *gpu)
{
	while (array_count(&encoder->gpus, struct gpu_label) <= gpu->id)
		array_add(&encoder->gpus, sizeof(struct gpu_label));
	struct gpu_label *label = (struct gpu_label *)encoder->gpus.data + gpu->id;
	format_into(label->name, sizeof(label->name), "%s", gpu->identity.name);
	format_into(label->pci_address, sizeof(label->pci_address), "%s",
		    gpu->identity.pci_vendor ? gpu->identity.bus_id : "");
	encoder->has_new_gpu = true;
}

void encoder_add_gpu(struct encoder *encoder, const struct gpu *gpu, const struct array *choices)
{
	label_gpu(encoder, gpu);
	struct array undescribed = { 0 };
	array_for_each(const struct counter_choice, choice, choices) {
		if (needs_spec(encoder, choice->id))
			array_append(&undescribed, choice, sizeof(*choice));
	}
	if (!undescribed.size)
		return;
	struct pool pool = { 0 };
	Perfetto__GpuCounterDescriptor *descriptor = descriptor_build(&pool, &undescribed);
	packets_add_descriptor(&encoder->out, gpu->id, descriptor);
	packets_add_descriptor(&encoder->descriptors, gpu->id, descriptor);
	pool_finish(&pool);
	array_finish(&undescribed);
}

/* Viewers put the name in place of "GPU 0", so GPUs of one model must differ in it. */
static void write_gpu_info(const struct encoder *encoder, struct packets *out)
{
	struct pool pool = { 0 };
	Perfetto__GpuInfo info = PERFETTO__GPU_INFO__INIT;
	info.gpus =
		pool_alloc(&pool, array_count(&encoder->gpus, struct gpu_label), sizeof(void *));
	array_for_each(struct gpu_label, label, &encoder->gpus) {
		Perfetto__GpuInfo__Gpu *gpu = pool_alloc(&pool, 1, sizeof(*gpu));
		perfetto__gpu_info__gpu__init(gpu);
		unsigned namesakes = 0;
		array_for_each(const struct gpu_label, other, &encoder->gpus)
			namesakes += strcmp(other->name, label->name) == 0;
		if (label->name[0]) {
			size_t size = sizeof(label->name) + 8;
			gpu->name = pool_alloc(&pool, size, 1);
			format_into(gpu->name, size, namesakes > 1 ? "%s #%zu" : "%s", label->name,
				    info.n_gpus);
		}
		gpu->pci_bdf = label->pci_address[0] ? label->pci_address : NULL;
		info.gpus[info.n_gpus++] = gpu;
	}
	if (info.n_gpus)
		packets_add_gpu_info(out, &info);
	pool_finish(&pool);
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
		process->uuid = process->streams.process_uuid = ++encoder->last_uuid;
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
	array_for_each(struct stream_track *, track, &process->streams.sorted)
		time_ns = MAX(time_ns, MAX((*track)->on_cpu.end_ns, (*track)->on_gpu.end_ns));
	if (has_exited)
		packets_add_process_exit(&encoder->out, time_ns, process->pid);
	array_remove_pointer(&encoder->processes, process);
	process_destroy(process);
}

/* A thread's ids follow from what it is, so that none need be kept for all that come and go. */
static uint64_t thread_uuid(const struct trace_track *track)
{
	return track->process->uuid * UINT64_C(0x9e3779b97f4a7c15) + ((uint64_t)track->tid << 32);
}

static uint64_t thread_track_uuid(const struct trace_track *track)
{
	uint32_t hash = 1;
	for (const char *letter = track->name; *letter; letter++)
		hash = hash * 31 + (unsigned char)*letter;
	return thread_uuid(track) + hash;
}

static void write_track(const struct trace_track *track, struct packets *out)
{
	uint64_t parent = track->tid ? thread_uuid(track) : track->process->uuid;
	if (track->tid)
		packets_add_thread(out, parent, track->process->pid, track->tid,
				   track->thread_name);
	if (track->kind == TRACE_TRACK_COUNTER)
		packets_add_counter_track(out, track->uuid, parent, track->name, track->unit,
					  track->counter_key);
	else if (track->kind == TRACE_TRACK_SLICES)
		packets_add_track(out, track->uuid, parent, track->name);
}

static struct trace_track *get_track(struct encoder *encoder, struct trace_track wanted,
				     const char *name)
{
	struct array *tracks = &wanted.process->tracks;
	array_for_each(struct trace_track *, track, tracks) {
		if ((*track)->key == wanted.key && (*track)->kind == wanted.kind &&
		    (*track)->tid == wanted.tid && strcmp((*track)->name, name) == 0)
			return *track;
	}

	struct trace_track *track = xcalloc(1, sizeof(*track));
	*track = wanted;
	track->name = xstrdup(name);
	track->counter_key = wanted.counter_key ? xstrdup(wanted.counter_key) : NULL;
	track->uuid = track->tid ? thread_track_uuid(track) : ++encoder->last_uuid;
	track->value = NAN;
	array_add_pointer(tracks, track);
	write_track(track, &encoder->out);
	return track;
}

struct trace_track *encoder_counter_track(struct encoder *encoder, struct encoder_process *process,
					  int32_t tid, const struct counter_choice *choice)
{
	const struct gpu *gpu = choice->source->gpu;
	const struct counter *counter = choice->counter;
	struct counter_key key = counter_key_of_name(counter->spec.name);
	struct trace_track wanted = {
		.kind = TRACE_TRACK_COUNTER,
		.process = process,
		.key = gpu ? gpu->id : NO_GPU,
		.counter_key = key.text,
		.tid = tid,
	};
	if (gpu && !tid && counter->role == ROLE_MEMORY)
		wanted.kind = TRACE_TRACK_MEMORY;
	else if (gpu && process == encoder->system && counter->role == ROLE_FREQUENCY)
		wanted.kind = TRACE_TRACK_FREQUENCY;
	unit_format_packed(wanted.unit, sizeof(wanted.unit), counter->spec.unit);

	char name[160];
	format_into(name, sizeof(name), gpu ? PROCESS_COUNTER_FORMAT : "%s", counter->spec.name,
		    wanted.key);
	return get_track(encoder, wanted, name);
}

void encoder_name_thread(struct encoder *encoder, struct trace_track *track, const char *name)
{
	char valid[sizeof(track->thread_name)] = "";
	memcpy(valid, name, strnlen(name, sizeof(valid) - 1));
	text_make_utf8(valid);
	if (strcmp(valid, track->thread_name) == 0)
		return;
	memcpy(track->thread_name, valid, sizeof(valid));
	packets_add_thread(&encoder->out, thread_uuid(track), track->process->pid, track->tid,
			   valid);
}

void encoder_forget_track(struct trace_track *track)
{
	array_remove_pointer(&track->process->tracks, track);
	track_destroy(track);
}

struct trace_track *encoder_frame_time_track(struct encoder *encoder,
					     struct encoder_process *process, uint32_t stream)
{
	struct trace_track wanted = {
		.kind = TRACE_TRACK_COUNTER, .process = process, .key = stream, .unit = "ms"
	};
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
		{ NUMBER_NOTE("gpu_id", track->key == NO_GPU ? NO_NUMBER : track->key),
		  TEXT_NOTE("source", gap->source), FLAG_NOTE("frequency", gap->frequency),
		  FLAG_NOTE("memory", gap->memory) },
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

void encoder_end_write(struct encoder *encoder, const struct recording_cost *cost, bool is_last)
{
	if (encoder->has_new_gpu)
		write_gpu_info(encoder, &encoder->out);
	encoder->has_new_gpu = false;
	array_for_each(struct trace_track *, track, &encoder->system->tracks) {
		if (is_last)
			encoder_set_gap(encoder, *track, cost->time_ns, &(struct gap_slice){ 0 });
	}
	array_for_each(struct value_runs *, runs, &encoder->runs)
		runs_close(*runs, &encoder->out);
	render_stages_end_write(&encoder->stages);
	encoder->cost = *cost;
	encoder_write_cost(encoder, is_last, &encoder->out);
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
	write_gpu_info(encoder, out);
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
	stream_tracks_write(&process->streams, out);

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
