#include "metrics/report/document.h"

#include <string.h>

#include "metrics/ranking.h"
#include "metrics/report/charts.h"
#include "metrics/report/plots.h"
#include "metrics/summary_output.h"

/* What all plots may take, before base64 adds a third. */
#define PLOTS_BYTES 2700000
#define FRAME_SHARES 16
#define COMMON_TRACK_SHARES 8

/* The page shows so many of the processes that drew, and as many of those that used a GPU. */
#define MOST_PROCESSES 100

/* The streams that had hitches share so many places for their longest. */
#define MOST_HITCHES 2000

/* Takes the next of the summary's JSON rows under a key, which are in the order of its arrays. */
struct rows {
	const char *key;
	size_t taken;
};

static struct json_object *next_row(struct json_object *document, struct rows *rows)
{
	return json_object_array_get_idx(json_object_object_get(document, rows->key),
					 rows->taken++);
}

static void add_plot(struct array *plots, struct json_object *row, struct plot plot,
		     const char *unit)
{
	struct tally total = plot.series->total;
	struct scale scale = { 1, "ms" };
	if (!plot.is_of_frames)
		scale = quantity_scale(fmax(fabs(total.min), fabs(total.max)), unit);
	json_put_number(row, "divisor", plot.divisor = scale.divisor);
	json_put_text(row, "shown_unit", scale.unit);
	plot.place = json_put_object(row, "plot");
	array_append(plots, &plot, sizeof(plot));
}

static void add_tracks(struct json_object *document, const struct run *run, struct array *plots)
{
	struct rows devices = { .key = "device_tracks" }, counters = { .key = "counters" };
	struct rows processes = { .key = "process_counters" };
	array_for_each(struct track *const, each, &run->tracks) {
		const struct track *track = *each;
		bool is_device = track->kind == TRACK_FREQUENCY || track->kind == TRACK_MEMORY;
		struct rows *rows = track->kind == TRACK_COUNTER ? &counters : &processes;
		struct json_object *row = next_row(document, is_device ? &devices : rows);
		json_put_text(row, "description", track->description);
		if (track->kind == TRACK_FREQUENCY)
			chart_put_residency(row, track);
		bool is_main = track->pid == 0 && track_is_common(track);
		struct plot plot = { &track->series, .shares = is_main ? COMMON_TRACK_SHARES : 1 };
		add_plot(plots, row, plot, track->unit);
	}
	struct rows system = { .key = "system_counters" };
	array_for_each(struct track *const, track, &run->system_tracks)
		add_plot(plots, next_row(document, &system),
			 (struct plot){ &(*track)->series, .shares = 1 }, (*track)->unit);
}

static void add_frames(struct json_object *document, const struct run *run, struct array *plots)
{
	static const char *const keys[] = { "interval_ms", "gpu_ms", "cpu_ms", "thread_cpu_ms" };
	size_t hitching_count = 0;
	array_for_each(struct frames *const, frames, &run->frames)
		hitching_count += (*frames)->pacing.hitch_count > 0;

	struct rows whole = { .key = "frames" }, passes = { .key = "passes" };
	array_for_each(struct frames *const, each, &run->frames) {
		const struct frames *frames = *each;
		const struct series *all[] = { &frames->interval_ms, &frames->gpu_ms,
					       &frames->cpu_ms, &frames->thread_cpu_ms };
		struct json_object *row = next_row(document, frames->pass ? &passes : &whole);
		if (!frames->pass)
			chart_put_hitches(row, run, frames, MOST_HITCHES / MAX(hitching_count, 1));
		double range_ms = frames->pass ? NAN : chart_range(all, ARRAY_LEN(all));
		for (size_t i = frames->pass ? 1 : 0; i < ARRAY_LEN(all); i++) {
			struct json_object *times = json_object_object_get(row, keys[i]);
			if (!times)
				continue;
			if (!frames->pass)
				chart_put_histogram(times, all[i], range_ms);
			struct plot plot = { all[i], .is_of_frames = true,
					     .shares = frames->pass ? 1 : FRAME_SHARES };
			add_plot(plots, times, plot, "ms");
		}
	}
}

/* Triples of a row of "gaps", a start and an end. */
static void put_gap_spans(struct json_object *document, const struct run *run)
{
	struct map rows = { 0 };
	array_for_each(struct gap *, gap, &run->gaps)
		map_enter(&rows, MAP_KEY((uintptr_t)*gap, 0))->value = gap;
	struct json_object *list = json_put_list(document, "gap_spans");
	array_for_each(const struct gap_span, span, &run->gap_spans) {
		struct gap **row = map_find(&rows, MAP_KEY((uintptr_t)span->gap, 0));
		json_append(list, json_integer(row - (struct gap **)run->gaps.data));
		json_append(list, json_integer(span->begin_ns - run->origin_ns));
		json_append(list, json_integer(span->end_ns - run->origin_ns));
	}
	map_finish(&rows, NULL);
}

static void word_evidence(struct json_object *document, const struct run *run)
{
	struct rows findings = { .key = "findings" };
	array_for_each(const struct finding, finding, &run->findings) {
		struct json_object *row = next_row(document, &findings);
		struct rows items = { .key = "evidence" };
		array_for_each(const struct evidence, evidence, &finding->evidence) {
			struct json_object *item = next_row(row, &items);
			struct pretty before = pretty_quantity(evidence->before, evidence->unit);
			struct pretty after = pretty_quantity(evidence->after, evidence->unit);
			json_put(item, "before",
				 isnan(evidence->before) ? NULL : json_text(before.text));
			json_put_text(item, "after", after.text);
		}
	}
}

static struct json_object *describe(const struct run *run, struct array *plot_bytes)
{
	struct json_object *document = summary_to_json(run);
	json_object_object_del(document, "android_gpu");
	/* The page is for sending on, so it leaves out where the trace was kept. */
	json_put_text(document, "file", basename(run->path));
	put_gap_spans(document, run);
	word_evidence(document, run);

	struct array plots = { 0 };
	add_frames(document, run, &plots);
	add_tracks(document, run, &plots);
	plots_encode(&plots, run, PLOTS_BYTES, plot_bytes);
	array_finish(&plots);
	return document;
}

static void choose_processes(const struct run *run, struct map *chosen)
{
	struct array apps = rank_drawing_apps(run);
	apps.size = MIN(apps.size, MOST_PROCESSES * sizeof(struct ranked_app));
	array_for_each(const struct ranked_app, app, &apps)
		map_enter(chosen, MAP_KEY(app->frames[0]->pid, 0));
	array_finish(&apps);

	map_enter(chosen, MAP_KEY(0, 0));
	const struct array *lists[] = { &run->tracks, &run->system_tracks };
	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		struct array users =
			rank_gpu_users(lists[i]->data, array_count(lists[i], struct track *));
		users.size = MIN(users.size, MOST_PROCESSES * sizeof(struct gpu_user));
		array_for_each(const struct gpu_user, user, &users)
			map_enter(chosen, MAP_KEY(user->pid, 0));
		array_finish(&users);
	}
}

static bool is_shown(const struct map *chosen, int32_t pid, struct map *left_out)
{
	bool is_chosen = map_search(chosen, MAP_KEY(pid, 0));
	if (!is_chosen)
		map_enter(left_out, MAP_KEY(pid, 0));
	return is_chosen;
}

/* A page with thousands of processes would be too big to send, and too slow to open. */
struct json_object *report_document(const struct run *run, struct array *plot_bytes)
{
	struct map chosen = { 0 }, left_out = { 0 };
	choose_processes(run, &chosen);
	struct run shown = *run;
	shown.frames = shown.tracks = shown.system_tracks = (struct array){ 0 };
	array_for_each(struct frames *const, frames, &run->frames) {
		if (is_shown(&chosen, (*frames)->pid, &left_out))
			array_add_pointer(&shown.frames, *frames);
	}
	array_for_each(struct track *const, track, &run->tracks) {
		if (is_shown(&chosen, (*track)->pid, &left_out))
			array_add_pointer(&shown.tracks, *track);
	}
	array_for_each(struct track *const, track, &run->system_tracks) {
		if (is_shown(&chosen, (*track)->pid, &left_out))
			array_add_pointer(&shown.system_tracks, *track);
	}
	struct json_object *document = describe(&shown, plot_bytes);
	json_put_integer(document, "processes_left_out", (int64_t)map_count(&left_out));

	array_finish(&shown.frames);
	array_finish(&shown.tracks);
	array_finish(&shown.system_tracks);
	map_finish(&chosen, NULL);
	map_finish(&left_out, NULL);
	return document;
}
