#include <inttypes.h>

#include "metrics/label.h"
#include "metrics/residency.h"
#include "metrics/text/page.h"

#define SHORT_COUNTERS 24
#define FREQUENCY_BANDS 8
#define BAR_WIDTH 30

static void add_track_row(struct table *table, const struct run *run, const struct track *track)
{
	struct statistics s = series_statistics(&track->series);
	struct scale scale = quantity_scale(fmax(fabs(s.min), fabs(s.max)), track->unit);
	if (track->tid)
		table_add(table, "%s: %s", process_label(track->thread, track->tid).text,
			  track->name);
	else
		table_add(table, "%s", track->name);
	table_add_numbers(table, (const double[]){ s.avg, s.min, s.p50, s.p95, s.p99, s.max }, 6,
			  scale.divisor);
	table_add(table, "%s", scale.unit);

	/* An average over a small part of the run must not pass for one over all of it. */
	double share = track->series.total.covered_ns / (double)(run->end_ns - run->begin_ns);
	if (share > 0 && share < 0.5)
		table_add(table, "(%s %% of the time)", pretty_number(100 * share).text);
	else
		table_add(table, "%s", "");
}

/* Lower is listed sooner. */
enum rank {
	RANK_COMMON, /* the quantities that every GPU has one name for */
	RANK_ACTIVE,
	RANK_ZERO,
	RANK_EMPTY,
	RANK_COUNT,
};

static enum rank rank_of(const struct track *track)
{
	struct tally total = track->series.total;
	if (total.min > total.max)
		return RANK_EMPTY;
	if (track_is_common(track))
		return RANK_COMMON;
	return total.min == 0 && total.max == 0 ? RANK_ZERO : RANK_ACTIVE;
}

void page_print_tracks(const struct page *page, struct track *const *tracks, size_t count)
{
	static const struct table_column columns[] = {
		{ "", false },   { "avg", true }, { "min", true }, { "p50", true }, { "p95", true },
		{ "p99", true }, { "max", true }, { "", false },   { "", false },
	};
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	size_t room = page_shown(page, count, SHORT_COUNTERS), left_out[RANK_COUNT] = { 0 };
	bool lacks_mean = false;
	for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
		for (size_t i = 0; i < count; i++) {
			if (rank_of(tracks[i]) != rank)
				continue;
			lacks_mean |= tracks[i]->series.withholds_mean;
			if (table_row_count(&table) < room && (room == count || rank < RANK_ZERO))
				add_track_row(&table, page->run, tracks[i]);
			else
				left_out[rank]++;
		}
	}
	size_t rest = count - table_row_count(&table);
	page_print_table(page, &table);
	if (lacks_mean)
		page_line(page, "  Where a rate has no mean, %s.", NO_MEAN_REASON);

	char what[96] = "counters";
	size_t idle = left_out[RANK_ZERO] + left_out[RANK_EMPTY];
	if (idle > 0)
		format_into(what, sizeof(what), "counters, %zu of them always 0 or without a value",
			    idle);
	page_print_rest(page, rest, what);
}

/* A clock with many steps is shown in bands of equal width. */
static void print_residency(const struct page *page, const struct track *track)
{
	static const struct table_column columns[] = { { "Time at", true },
						       { "", true },
						       { "", false } };
	double total_ns = track->series.total.weight;
	if (!(total_ns > 0))
		return;
	struct array bands = residency_bands(track, page->in_full ? 0 : FREQUENCY_BANDS);

	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	for (size_t i = array_count(&bands, struct band); i-- > 0;) {
		const struct band *band = (const struct band *)bands.data + i;
		double low_mhz = (double)band->low_khz / 1e3,
		       high_mhz = (double)band->high_khz / 1e3;
		if (band->low_khz == band->high_khz)
			table_add(&table, "%.8g MHz", low_mhz);
		else
			table_add(&table, "%.0f-%.0f MHz", low_mhz, high_mhz);
		double share = (double)band->measured_ns / total_ns;
		table_add(&table, "%.1f %%", 100 * share);
		table_add(&table, "%.*s", (int)lround(share * BAR_WIDTH),
			  "##############################");
	}
	array_finish(&bands);
	fputc('\n', page->out);
	page_print_table(page, &table);
}

/* Each process's other counters, such as its share of one engine. */
static void print_process_details(const struct page *page, struct track *const *tracks,
				  size_t count)
{
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && tracks[end]->pid == tracks[first]->pid &&
		       tracks[end]->process == tracks[first]->process &&
		       tracks[end]->kind == tracks[first]->kind)
			end++;
		if (tracks[first]->kind != TRACK_PROCESS_COUNTER)
			continue;
		fputc('\n', page->out);
		page_line(page, "  %s",
			  process_label(tracks[first]->process, tracks[first]->pid).text);
		page_print_tracks(page, tracks + first, end - first);
	}
}

static void print_title(const struct page *page, int32_t gpu_id, const struct gpu_info *info)
{
	fputc('\n', page->out);
	if (!info) {
		page_line(page, "GPU %" PRId32, gpu_id);
		return;
	}
	bool has_any = info->driver[0] || info->bus_id[0];
	page_line(page, "GPU %" PRId32 ": %s%s%s%s%s%s", gpu_id, info->name, has_any ? " (" : "",
		  info->driver, info->driver[0] && info->bus_id[0] ? ", " : "", info->bus_id,
		  has_any ? ")" : "");
}

static void print_sleep(const struct page *page, const struct gpu_sleep *sleep)
{
	double share = (double)sleep->total_ns / (double)(page->run->end_ns - page->run->begin_ns);
	char awake[96] = "";
	if (isfinite(sleep->awake_hz))
		format_into(awake, sizeof(awake), " While it was awake, its mean clock was %s.",
			    pretty_quantity(sleep->awake_hz, "Hz").text);
	page_paragraph(
		page, "  ", "  ",
		"It slept for %s, %s %% of the time, when its clock and busy time count as 0.%s",
		pretty_duration(sleep->total_ns).text, pretty_number(100 * share).text, awake);
}

/* `tracks` are those of one GPU. */
static void print_gpu(const struct page *page, struct track *const *tracks, size_t count)
{
	size_t own = 0;
	while (own < count && tracks[own]->pid == 0)
		own++;
	page_print_tracks(page, tracks, own);
	if (tracks[0]->kind == TRACK_FREQUENCY)
		print_residency(page, tracks[0]);
	if (own == count)
		return;
	if (own > 0)
		fputc('\n', page->out);
	page_print_processes(page, tracks + own, count - own);
	if (page->in_full)
		print_process_details(page, tracks + own, count - own);
}

void page_print_gpus(const struct page *page)
{
	const struct run *run = page->run;
	struct map infos = { 0 }, sleeps = { 0 };
	array_for_each(struct gpu_info, info, &run->gpus)
		map_enter(&infos, MAP_KEY(info->gpu_id, 0))->value = info;
	array_for_each(struct gpu_sleep, sleep, &run->sleeps)
		map_enter(&sleeps, MAP_KEY(sleep->gpu_id, 0))->value = sleep;

	struct track *const *tracks = run->tracks.data;
	size_t count = array_count(&run->tracks, struct track *);
	for (size_t first = 0, end = 0; first < count; first = end) {
		int32_t gpu_id = tracks[first]->gpu_id;
		while (end < count && tracks[end]->gpu_id == gpu_id)
			end++;
		print_title(page, gpu_id, map_find(&infos, MAP_KEY(gpu_id, 0)));
		const struct gpu_sleep *sleep = map_find(&sleeps, MAP_KEY(gpu_id, 0));
		if (sleep)
			print_sleep(page, sleep);
		print_gpu(page, tracks + first, end - first);
	}
	array_for_each(const struct gpu_info, info, &run->gpus) {
		if (count == 0)
			print_title(page, info->gpu_id, info);
	}
	map_finish(&infos, NULL);
	map_finish(&sleeps, NULL);
}
