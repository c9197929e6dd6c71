#include <stdlib.h>

#include "metrics/ranking.h"
#include "metrics/summary_output.h"

static void put_gpu(struct json_object *object, int32_t gpu_id)
{
	json_put_number(object, "gpu_id", gpu_id == NO_GPU ? NAN : (double)gpu_id);
}

static void put_process(struct json_object *object, const char *name, int32_t pid)
{
	json_put_text(object, "process", name);
	json_put_number(object, "pid", pid ? (double)pid : NAN);
}

static void put_memory(struct json_object *object, struct tally bytes)
{
	json_put_number(object, "mem_max", bytes.max);
	json_put_number(object, "mem_min", bytes.min);
	if (bytes.weight > 0)
		json_put_number(object, "mem_avg", floor(tally_mean(bytes)));
}

/* Perfetto pools the processes of one name, and all GPUs. */
static void put_memory_metrics(struct json_object *metric, const struct run *run)
{
	struct tally devices = TALLY_EMPTY;
	struct map names = { 0 };
	array_for_each(struct track *const, each, &run->tracks) {
		const struct track *track = *each;
		if (track->kind == TRACK_MEMORY)
			tally_merge(&devices, &track->held);
		if (track->kind != TRACK_PROCESS_MEMORY)
			continue;
		struct map_entry *pool = map_enter(&names, map_text_key(track->process));
		if (!pool->value)
			*(struct tally *)(pool->value = xcalloc(1, sizeof(struct tally))) =
				TALLY_EMPTY;
		tally_merge(pool->value, &track->held);
	}

	array_for_each(struct map_entry *, pool, &names.entries) {
		struct json_object *process = json_put_row(metric, "processes");
		if ((*pool)->key.length)
			json_put_text(process, "name", (*pool)->key.text);
		put_memory(process, *(struct tally *)(*pool)->value);
	}
	map_finish(&names, free);
	if (devices.min <= devices.max)
		put_memory(metric, devices);
}

static void put_frequency_metric(struct json_object *metric, const struct track *track)
{
	struct json_object *gpu = json_put_row(metric, "freq_metrics");
	bool has_duration = track->held.weight > 0;
	json_put_integer(gpu, "gpu_id", track->gpu_id);
	json_put_number(gpu, "freq_max", track->held.max / HZ_PER_KHZ);
	json_put_number(gpu, "freq_min", track->held.min / HZ_PER_KHZ);
	if (has_duration)
		json_put_number(gpu, "freq_avg", tally_mean(track->held) / HZ_PER_KHZ);
	array_for_each(const struct residency, residency, &track->residency) {
		struct json_object *used = json_put_row(gpu, "used_freqs");
		double held_ns = (double)residency->held_ns;
		json_put_integer(used, "freq", residency->freq_khz);
		json_put_number(used, "dur_ms", held_ns / 1e6);
		if (has_duration)
			json_put_number(used, "percentage", held_ns * 100 / track->held.weight);
	}
}

static void put_statistics(struct json_object *object, const struct series *series)
{
	struct statistics statistics = series_statistics(series);
	json_put_integer(object, "samples", (int64_t)series->samples);
	json_put_number(object, "min", statistics.min);
	json_put_number(object, "max", statistics.max);
	json_put_number(object, "avg", statistics.avg);
	json_put_number(object, "p50", statistics.p50);
	json_put_number(object, "p95", statistics.p95);
	json_put_number(object, "p99", statistics.p99);
}

static void put_tracks(struct json_object *document, const struct array *tracks)
{
	static const char *const keys[] = {
		[TRACK_FREQUENCY] = "device_tracks",
		[TRACK_MEMORY] = "device_tracks",
		[TRACK_COUNTER] = "counters",
		[TRACK_PROCESS_MEMORY] = "process_counters",
		[TRACK_PROCESS_COUNTER] = "process_counters",
		[TRACK_SYSTEM_COUNTER] = "system_counters",
	};
	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		json_put_list(document, keys[i]);
	array_for_each(struct track *const, each, tracks) {
		const struct track *track = *each;
		struct json_object *row = json_put_row(document, keys[track->kind]);
		put_gpu(row, track->gpu_id);
		if (track->pid)
			put_process(row, track->process, track->pid);
		if (track->tid) {
			json_put_text(row, "thread", track->thread);
			json_put_integer(row, "tid", track->tid);
		}
		json_put_text(row, "name", track->name);
		json_put_text(row, "key", track->key);
		json_put_text(row, "unit", track->unit);
		put_statistics(row, &track->series);
		json_put_text(row, "no_mean_reason",
			      track->series.withholds_mean ? NO_MEAN_REASON : NULL);
		json_put_number(row, "covered_ns", track->series.total.covered_ns);
	}
}

static void put_sleeps(struct json_object *document, const struct run *run)
{
	json_put_list(document, "sleep");
	array_for_each(const struct gpu_sleep, sleep, &run->sleeps) {
		struct json_object *row = json_put_row(document, "sleep");
		put_gpu(row, sleep->gpu_id);
		json_put_integer(row, "duration_ns", sleep->total_ns);
		json_put_number(row, "awake_frequency_hz", sleep->awake_hz);
	}
}

static void put_ms(struct json_object *object, const char *key, int64_t ns)
{
	json_put_number(object, key, ns == FRAME_UNKNOWN ? NAN : (double)ns / 1e6);
}

void summary_put_frame(struct json_object *row, const struct run *run,
		       const struct frame_times *frame)
{
	json_put_integer(row, "time_ns", run_frame_start_ns(run, frame) - run->origin_ns);
	json_put_number(row, "frame", frame->number ? (double)frame->number : NAN);
	put_ms(row, "interval_ms", frame->interval_ns);
	put_ms(row, "cpu_ms", frame->cpu_ns);
	put_ms(row, "gpu_ms", frame->gpu_ns);
	put_ms(row, "thread_cpu_ms", frame->thread_cpu_ns);
	put_ms(row, "compile_ms", frame->compile_ns);
}

static void put_pacing(struct json_object *row, const struct run *run, const struct frames *stream)
{
	const struct pacing *pacing = &stream->pacing;
	json_put_integer(row, "hitches", (int64_t)pacing->hitch_count);
	json_put_number(row, "low_1_fps", frames_low_fps(stream, 1));
	json_put_number(row, "low_01_fps", frames_low_fps(stream, 0.1));
	json_put_integer(row, "janks", (int64_t)pacing->janks);
	json_put_integer(row, "big_janks", (int64_t)pacing->big_janks);
	json_put_number(row, "slow_percent", pacing_slow_percent(pacing));
	json_put_list(row, "worst");
	array_for_each(const struct frame_times, frame, &pacing->worst)
		summary_put_frame(json_put_row(row, "worst"), run, frame);
}

static void put_renderer(struct json_object *object, const struct frames *frames)
{
	json_put_text(object, "renderer", frames ? frames->renderer : NULL);
	json_put_text(object, "driver", frames ? frames->driver : NULL);
}

/* What streams, passes and submissions all have. */
static struct json_object *put_timed(struct json_object *document, const char *key,
				     const struct frames *frames)
{
	struct json_object *row = json_put_row(document, key);
	put_process(row, frames->process, frames->pid);
	if (frames->pass)
		json_put_text(row, "name", frames->pass);
	json_put_text(row, "api", frame_api_name(frames->api));
	json_put_flag(row, "judged", frames->is_judged);
	json_put_integer(row, "count", (int64_t)frames->count);
	json_put_integer(row, "discarded", (int64_t)frames->discarded);
	json_put_text(row, "no_gpu_reason", frames->no_gpu_reason);
	put_statistics(json_put_object(row, "gpu_ms"), &frames->gpu_ms);
	return row;
}

static void put_display(struct json_object *row, const struct frames_display *display)
{
	json_put_text(row, "layer", display->layer);
	json_put_integer(row, "dropped", (int64_t)display->dropped);
	if (!display->has_jank_types)
		return;
	struct json_object *types = json_put_object(row, "jank_types");
	for (unsigned bit = 0; bit < DISPLAY_JANK_TYPES; bit++)
		json_put_integer(types, display_jank_key(bit), (int64_t)display->janks[bit]);
}

static void put_work(struct json_object *row, const struct frame_work *work, double energy_mj)
{
	struct json_object *object = json_put_object(row, "per_frame");
	for (enum frame_amount i = 0; i < AMOUNT_COUNT; i++)
		json_put_number(object, frame_amounts[i].key,
				work->is_measured ? work->of[i] : NAN);
	json_put_number(object, "energy_mj", energy_mj);
	json_put_number(object, "target_fps", work->is_measured ? work->target_fps : NAN);
	json_put_number(object, "budget_cycles", work->is_measured ? work->budget_cycles : NAN);
}

static void put_stream(struct json_object *row, const struct run *run, const struct frames *stream)
{
	put_statistics(json_put_object(row, "thread_cpu_ms"), &stream->thread_cpu_ms);
	put_statistics(json_put_object(row, "compile_ms"), &stream->compile_ms);
	json_put_integer(row, "stream", (int64_t)stream->stream);
	put_renderer(row, stream);
	put_pacing(row, run, stream);
	double energy_mj = frames_energy_mj(run, stream);
	json_put_number(row, "energy_mj", energy_mj);
	put_work(row, &stream->work, energy_mj);
	if (stream->api == FRAME_API_DISPLAY)
		put_display(row, &stream->display);
}

static void put_pass(struct json_object *row, const struct frames *pass)
{
	json_put_text(row, "kind",
		      frames_are_on_queue(pass) ? frame_kind_name(pass->kind) : "timer");
	double runs = frames_runs_per_frame(pass);
	json_put_number(row, "runs_per_frame", runs);
	json_put_number(row, "gpu_ms_per_frame", runs * tally_mean(pass->gpu_ms.total));
}

static void put_frames(struct json_object *document, const struct run *run, bool is_final)
{
	json_put_list(document, "frames");
	json_put_list(document, "passes");
	array_for_each(struct frames *const, each, &run->frames) {
		const struct frames *frames = *each;
		struct json_object *row =
			put_timed(document, frames->pass ? "passes" : "frames", frames);
		put_statistics(json_put_object(row, "cpu_ms"), &frames->cpu_ms);
		put_statistics(json_put_object(row, "interval_ms"), &frames->interval_ms);
		json_put_text(row, "no_rate_reason", frames->no_rate_reason);
		json_put_number(row, "fps", frames_per_second(frames));
		for (enum frame_statistic i = 0; i < FRAME_STATISTIC_COUNT; i++)
			json_put_number(row, frame_statistic_key(i),
					tally_mean(frames->statistics[i]));
		if (frames->pass)
			put_pass(row, frames);
		else
			put_stream(row, run, frames);
		if (is_final)
			json_compact_last_row(document, frames->pass ? "passes" : "frames");
	}

	json_put_list(document, "submissions");
	array_for_each(struct frames *const, submissions, &run->submissions) {
		struct json_object *row = put_timed(document, "submissions", *submissions);
		json_put_number(row, "gpu_ms_per_second", frames_gpu_ms_per_second(*submissions));
		put_renderer(row, *submissions);
	}
}

static void put_findings(struct json_object *document, const struct run *run)
{
	json_put_list(document, "findings");
	array_for_each(const struct finding, finding, &run->findings) {
		struct json_object *row = json_put_row(document, "findings");
		json_put_text(row, "kind", finding->kind);
		if (finding->limit)
			json_put_text(row, "limit", finding->limit);
		json_put_integer(row, "time_ns", finding->time_ns - run->origin_ns);
		put_gpu(row, finding->gpu_id);
		put_process(row, finding->process, finding->pid);
		json_put_text(row, "text", finding->text);
		json_put_list(row, "evidence");
		array_for_each(const struct evidence, evidence, &finding->evidence) {
			struct json_object *item = json_put_row(row, "evidence");
			json_put_text(item, "name", evidence->name);
			json_put_text(item, "unit", evidence->unit);
			json_put_number(item, "before", evidence->before);
			json_put_number(item, "after", evidence->after);
		}
	}
}

static void put_events(struct json_object *document, const struct run *run)
{
	static const char *const kinds[] = {
		[MARK_USER] = "mark",
		[MARK_TRIGGER] = "trigger",
		[MARK_DEVICE] = "device",
	};
	json_put_list(document, "marks");
	array_for_each(const struct mark, mark, &run->marks) {
		struct json_object *row = json_put_row(document, "marks");
		json_put_text(row, "kind", kinds[mark->kind]);
		json_put_integer(row, "time_ns", mark->time_ns - run->origin_ns);
		put_gpu(row, mark->gpu_id);
		json_put_text(row, "name", mark->name);
	}

	json_put_list(document, "gaps");
	array_for_each(struct gap *const, gap, &run->gaps) {
		struct json_object *row = json_put_row(document, "gaps");
		put_gpu(row, (*gap)->gpu_id);
		json_put_text(row, "source", (*gap)->source);
		json_put_text(row, "reason", (*gap)->reason);
		json_put_flag(row, "sleep", (*gap)->is_sleep);
		json_put_integer(row, "count", (int64_t)(*gap)->count);
		json_put_integer(row, "time_ns", (*gap)->first_ns - run->origin_ns);
		json_put_integer(row, "duration_ns", (*gap)->total_ns);
	}
}

static void put_device(struct json_object *recording, const struct run *run)
{
	struct json_object *device = json_put_object(recording, "device");
	json_put_text(device, "host", run->recorder.host);
	json_put_text(device, "kernel", run->recorder.kernel);
	json_put_list(device, "gpus");
	array_for_each(const struct gpu_info, gpu, &run->gpus) {
		struct json_object *row = json_put_row(device, "gpus");
		put_gpu(row, gpu->gpu_id);
		json_put_text(row, "name", gpu->name);
		json_put_text(row, "driver", gpu->driver);
		json_put_text(row, "bus_id", gpu->bus_id);
	}
}

static void put_recorder(struct json_object *recording, const struct run *run)
{
	const struct recorder_info *recorder = &run->recorder;
	json_put_flag(recording, "finished", recorder->finished);
	json_put_text(recording, "version", recorder->version);
	json_put_text(recording, "counters", recorder->counters);
	json_put_integer(recording, "period_ns", recorder->period_ns);
	json_put_integer(recording, "ticks", recorder->ticks);
	json_put_integer(recording, "missed_ticks", recorder->missed_ticks);
	json_put_integer(recording, "dropped", recorder->dropped);
	json_put_integer(recording, "cpu_ns", recorder->cpu_ns);

	json_put_list(recording, "apps_refused");
	array_for_each(struct map_entry *const, reason, &run->refused_apps.entries) {
		array_for_each(const int32_t, pid, (const struct array *)(*reason)->value) {
			struct json_object *row = json_put_row(recording, "apps_refused");
			json_put_integer(row, "pid", *pid);
			json_put_text(row, "reason", (*reason)->key.text);
		}
	}

	json_put_list(recording, "sources_off");
	array_for_each(const struct source_off, source, &run->sources_off) {
		struct json_object *row = json_put_row(recording, "sources_off");
		put_gpu(row, source->gpu_id);
		json_put_text(row, "source", source->source);
		json_put_text(row, "reason", source->reason);
		json_put_text(row, "fix", source->fix);
	}
}

static void put_command(struct json_object *recording, const struct run_command *command)
{
	double status = command->status;
	json_put_text(recording, "program", command->program);
	json_put_number(recording, "exit_status", command->ending == COMMAND_EXITED ? status : NAN);
	json_put_number(recording, "signal", command->ending == COMMAND_SIGNALLED ? status : NAN);
}

static struct json_object *describe(const struct run *run, bool is_final)
{
	struct json_object *document = or_exit(json_object_new_object());
	json_put_text(document, "file", run->path);
	json_put_text(document, "verdict", run->verdict);

	struct json_object *metric = json_put_object(document, "android_gpu");
	put_memory_metrics(metric, run);
	array_for_each(struct track *const, track, &run->tracks) {
		if ((*track)->kind == TRACK_FREQUENCY)
			put_frequency_metric(metric, *track);
	}
	put_tracks(document, &run->tracks);
	put_tracks(document, &run->system_tracks);
	put_sleeps(document, run);
	put_frames(document, run, is_final);
	put_findings(document, run);
	put_events(document, run);

	struct json_object *recording = json_put_object(document, "recording");
	json_put_integer(recording, "origin_ns", run->origin_ns);
	json_put_integer(recording, "from_ns", run->begin_ns - run->origin_ns);
	json_put_integer(recording, "duration_ns", run->end_ns - run->begin_ns);
	json_put_flag(recording, "truncated", run->truncated);
	json_put_integer(recording, "skipped_packets", (int64_t)run->skipped);
	put_command(recording, &run->command);
	put_renderer(recording, rank_first_renderer(run));
	if (run->recorder.is_present || run->gpus.size)
		put_device(recording, run);
	if (run->recorder.is_present)
		put_recorder(recording, run);
	return document;
}

struct json_object *summary_to_json(const struct run *run)
{
	return describe(run, false);
}

struct json_object *summary_to_compact_json(const struct run *run)
{
	return describe(run, true);
}
