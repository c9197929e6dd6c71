#include <inttypes.h>

#include "metrics/label.h"
#include "metrics/summary_output.h"

static const struct table_column columns[] = {
	{ "file", false },   { "kind", false }, { "gpu_id", true }, { "process", false },
	{ "pid", true },     { "pass", false }, { "name", false },  { "unit", false },
	{ "samples", true }, { "min", true },   { "max", true },    { "avg", true },
	{ "p50", true },     { "p95", true },   { "p99", true },
};

struct row_head {
	const char *kind;
	int32_t gpu_id, pid;
	const char *process, *pass;
};

static void add_number(struct table *table, double value)
{
	if (isfinite(value))
		table_add(table, "%.15g", value);
	else
		table_add(table, "%s", "");
}

static void add_row(struct table *table, const struct run *run, const struct row_head *head,
		    const char *name, const char *unit, double samples,
		    struct statistics statistics)
{
	table_add(table, "%s", run->path);
	table_add(table, "%s", head->kind);
	add_number(table, head->gpu_id == NO_GPU ? NAN : (double)head->gpu_id);
	table_add(table, "%s", head->process ? head->process : "");
	add_number(table, head->pid ? (double)head->pid : NAN);
	table_add(table, "%s", head->pass ? head->pass : "");
	table_add(table, "%s", name);
	table_add(table, "%s", unit);
	add_number(table, samples);
	const double values[] = { statistics.min, statistics.max, statistics.avg,
				  statistics.p50, statistics.p95, statistics.p99 };
	for (size_t i = 0; i < ARRAY_LEN(values); i++)
		add_number(table, values[i]);
}

static struct statistics only_average(double value)
{
	return (struct statistics){ NAN, NAN, value, NAN, NAN, NAN };
}

static void add_series(struct table *table, const struct run *run, const struct row_head *head,
		       const char *name, const struct series *series)
{
	add_row(table, run, head, name, "ms", (double)series->samples, series_statistics(series));
}

static void add_figure(struct table *table, const struct run *run, const struct row_head *head,
		       const char *name, const char *unit, double value)
{
	if (!isnan(value))
		add_row(table, run, head, name, unit, NAN, only_average(value));
}

static void add_pacing(struct table *table, const struct run *run, const struct row_head *head,
		       const struct frames *stream)
{
	const struct pacing *pacing = &stream->pacing;
	add_figure(table, run, head, "low_1_fps", "/s", frames_low_fps(stream, 1));
	add_figure(table, run, head, "low_01_fps", "/s", frames_low_fps(stream, 0.1));
	add_figure(table, run, head, "hitches", "", (double)pacing->hitch_count);
	add_figure(table, run, head, "janks", "", (double)pacing->janks);
	add_figure(table, run, head, "big_janks", "", (double)pacing->big_janks);
	add_figure(table, run, head, "slow_percent", "%", pacing_slow_percent(pacing));
}

static void add_frames(struct table *table, const struct run *run, const struct frames *frames)
{
	struct row_head head = { frame_kind_name(frames->kind), NO_GPU, frames->pid,
				 frames->process, frames->pass };
	char stream[48];
	if (frames->stream > 0) {
		format_into(stream, sizeof(stream), "%s %zu", frame_api_name(frames->api),
			    frames->stream);
		head.kind = "stream";
		head.pass = stream;
	}

	add_series(table, run, &head, "gpu", &frames->gpu_ms);
	if (!frames_are_on_queue(frames)) {
		add_series(table, run, &head, "cpu", &frames->cpu_ms);
		add_series(table, run, &head, "interval", &frames->interval_ms);
		add_row(table, run, &head, "fps", "/s", (double)frames->count,
			only_average(frames_per_second(frames)));
	}
	if (frames->thread_cpu_ms.samples)
		add_series(table, run, &head, "thread_cpu", &frames->thread_cpu_ms);
	if (frames->compile_ms.samples)
		add_series(table, run, &head, "compile", &frames->compile_ms);
	if (frames->pacing.count)
		add_pacing(table, run, &head, frames);
	if (frames->pass)
		add_figure(table, run, &head, "gpu_per_frame", "ms",
			   frames_runs_per_frame(frames) * tally_mean(frames->gpu_ms.total));
	if (frames->kind == FRAME_KIND_SUBMISSION)
		add_figure(table, run, &head, "gpu_per_second", "ms",
			   frames_gpu_ms_per_second(frames));
	for (enum frame_statistic i = 0; i < FRAME_STATISTIC_COUNT; i++)
		add_figure(table, run, &head, frame_statistic_key(i), "",
			   tally_mean(frames->statistics[i]));
}

static void add_residency(struct table *table, const struct run *run, const struct track *track)
{
	struct row_head head = { .kind = "residency", .gpu_id = track->gpu_id };
	array_for_each(const struct residency, step, &track->residency) {
		char name[32];
		format_into(name, sizeof(name), "%" PRId64 " kHz", step->freq_khz);
		double percent = 100 * (double)step->measured_ns / track->series.total.weight;
		add_row(table, run, &head, name, "%", NAN, only_average(percent));
	}
}

static void add_track(struct table *table, const struct run *run, const struct track *track)
{
	struct process_label thread = process_label(track->thread, track->tid);
	struct row_head head = { track->pid ? "process" : "device", track->gpu_id, track->pid,
				 track->process, track->tid ? thread.text : NULL };
	if (track->kind == TRACK_SYSTEM_COUNTER)
		head.kind = track->tid ? "thread" : "system";
	add_row(table, run, &head, track->name, track->unit, (double)track->series.samples,
		series_statistics(&track->series));
	add_residency(table, run, track);
}

void summary_print_csv(const struct run *run, bool with_titles, FILE *out)
{
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	array_for_each(struct frames *const, frames, &run->frames)
		add_frames(&table, run, *frames);
	array_for_each(struct frames *const, submissions, &run->submissions)
		add_frames(&table, run, *submissions);
	array_for_each(struct track *const, track, &run->tracks)
		add_track(&table, run, *track);
	array_for_each(const struct gpu_sleep, sleep, &run->sleeps) {
		struct row_head head = { .kind = "sleep", .gpu_id = sleep->gpu_id };
		add_row(&table, run, &head, "duration", "s", NAN,
			only_average((double)sleep->total_ns / 1e9));
		add_row(&table, run, &head, "awake frequency", "Hz", NAN,
			only_average(sleep->awake_hz));
	}
	array_for_each(struct track *const, track, &run->system_tracks)
		add_track(&table, run, *track);
	table_print_csv(&table, with_titles, out);
	table_finish(&table);
}
