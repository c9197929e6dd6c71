#include <inttypes.h>

#include "metrics/label.h"
#include "metrics/ranking.h"
#include "metrics/residency.h"
#include "metrics/text/page.h"

#define FREQUENCY_BANDS 8
#define BAR_WIDTH 30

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

static void print_processes(const struct page *page, struct track *const *tracks, size_t count)
{
	static const struct table_column columns[] = {
		{ "Process", false }, { "memory avg", true }, { "min", true },
		{ "max", true },      { "busy avg", true },   { "max", true },
	};
	struct array rows = rank_gpu_users(tracks, count);
	const struct gpu_user *all = rows.data;
	if (!all)
		return;
	size_t total = array_count(&rows, struct gpu_user);
	size_t listed = page_shown(page, total, SHORT_PROCESSES);
	bool has_busy = false;
	for (size_t i = 0; i < listed; i++)
		has_busy |= all[i].busy.weight > 0;

	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns) - (has_busy ? 0 : 2));
	for (size_t i = 0; i < listed; i++) {
		const struct gpu_user *row = &all[i];
		table_add(&table, "%s", process_label(row->name, row->pid).text);
		table_add(&table, "%s", pretty_quantity(tally_mean(row->memory), "B").text);
		table_add(&table, "%s", pretty_quantity(tally_min(row->memory), "B").text);
		table_add(&table, "%s", pretty_quantity(tally_max(row->memory), "B").text);
		if (has_busy) {
			table_add(&table, "%s", pretty_quantity(tally_mean(row->busy), "%").text);
			table_add(&table, "%s", pretty_quantity(tally_max(row->busy), "%").text);
		}
	}
	page_print_table(page, &table);
	page_print_rest(page, total - listed, "processes");
	array_finish(&rows);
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
		page_line(page, "\n  %s",
			  process_label(tracks[first]->process, tracks[first]->pid).text);
		page_print_tracks(page, tracks + first, end - first);
	}
}

static void print_title(const struct page *page, int32_t gpu_id, const struct gpu_info *info)
{
	if (!info) {
		page_line(page, "\nGPU %" PRId32, gpu_id);
		return;
	}
	bool has_any = info->driver[0] || info->bus_id[0];
	page_line(page, "\nGPU %" PRId32 ": %s%s%s%s%s%s", gpu_id, info->name, has_any ? " (" : "",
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
	print_processes(page, tracks + own, count - own);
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
