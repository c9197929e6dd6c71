#include <inttypes.h>

#include "metrics/label.h"
#include "metrics/ranking.h"
#include "metrics/sort.h"
#include "metrics/text/passes.h"
#include "metrics/text/times.h"

#define SHORT_WORST_FRAMES 3
#define SHORT_STREAMS 3

/* With fewer frames than this, a low is no more than the longest frame. */
#define LEAST_FRAMES_FOR_LOWS 100

static struct pretty pretty_rate(const struct frames *frames)
{
	struct pretty result = { "" };
	double fps = frames_per_second(frames);
	if (isfinite(fps))
		format_into(result.text, sizeof(result.text), " at %s fps",
			    pretty_number(fps).text);
	return result;
}

static void print_worst(const struct page *page, const struct frames *frames)
{
	const struct frame_times *worst = frames->pacing.worst.data;
	size_t count = array_count(&frames->pacing.worst, *worst);
	if (!page->in_full)
		count = (size_t)MIN(MIN(count, SHORT_WORST_FRAMES), frames->pacing.hitch_count);
	char list[PACING_WORST_FRAMES * 64] = "";
	for (size_t i = 0; i < count; i++) {
		size_t length = strlen(list);
		format_into(list + length, sizeof(list) - length, "%s%s at %s", i ? ", " : "",
			    pretty_duration(worst[i].interval_ns).text,
			    run_moment(page->run, run_frame_start_ns(page->run, &worst[i])).text);
	}
	if (count > 0)
		page_paragraph(page, "  ", "    ", "Longest: %s", list);
}

static void print_pacing(const struct page *page, const struct frames *frames)
{
	const struct pacing *pacing = &frames->pacing;
	if (pacing->count >= LEAST_FRAMES_FOR_LOWS)
		page_line(page, "  1 %% low: %s fps; 0.1 %% low: %s fps",
			  pretty_number(frames_low_fps(frames, 1)).text,
			  pretty_number(frames_low_fps(frames, 0.1)).text);
	if (pacing->hitch_count || pacing->janks)
		page_line(page, "  Hitches: %" PRIu64 "; Jank: %" PRIu64 "; BigJank: %" PRIu64,
			  pacing->hitch_count, pacing->janks, pacing->big_janks);
	if (pacing->late_slow_count)
		page_line(page, "  Slow frames (50 ms or more, after the first minute): %s %%",
			  pretty_number(pacing_slow_percent(pacing)).text);
	print_worst(page, frames);
	const struct series *compile = &frames->compile_ms;
	if (compile->samples)
		page_line(page, "  Compiling shaders: %s in %" PRIu64 " frame%s",
			  pretty_quantity(compile->total.sum, "ms").text, compile->samples,
			  compile->samples == 1 ? "" : "s");
}

static void print_work(const struct page *page, const struct frame_work *work)
{
	char list[AMOUNT_COUNT * 128] = "";
	for (enum frame_amount i = 0; work->is_measured && i < AMOUNT_COUNT; i++) {
		if (isnan(work->of[i]))
			continue;
		size_t length = strlen(list);
		format_into(list + length, sizeof(list) - length, "%s%s %s", length ? ", " : "",
			    frame_amounts[i].name,
			    pretty_quantity(work->of[i], frame_amounts[i].unit).text);
		length = strlen(list);
		if (i == AMOUNT_CYCLES && !isnan(work->budget_cycles))
			format_into(list + length, sizeof(list) - length, " (%.0f fps allows %s)",
				    work->target_fps,
				    pretty_quantity(work->budget_cycles, "").text);
	}
	if (list[0])
		page_paragraph(page, "  ", "    ", "Work a frame: %s", list);
}

static void print_jank_types(const struct page *page, const struct frames_display *display)
{
	char list[DISPLAY_JANK_TYPES * 64] = "";
	for (unsigned bit = DISPLAY_NO_JANK + 1; bit < DISPLAY_JANK_TYPES; bit++) {
		size_t length = strlen(list);
		if (display->janks[bit])
			format_into(list + length, sizeof(list) - length, "%s%s %" PRIu64,
				    length ? ", " : "", display_jank_key(bit), display->janks[bit]);
	}
	for (char *gap = list; (gap = strchr(gap, '_'));)
		*gap = ' ';
	if (list[0])
		page_paragraph(page, "  ", "    ", "Jank, by SurfaceFlinger's reason: %s", list);
}

static void print_android(const struct page *page, const struct frames *frames)
{
	if (frames->display.dropped)
		page_line(page, "  Drawn and never shown: %" PRIu64, frames->display.dropped);
	print_jank_types(page, &frames->display);
	double energy_mj = frames_energy_mj(page->run, frames);
	if (!isnan(energy_mj))
		page_line(page, "  Energy from the battery, for the whole device: %s mJ a frame",
			  pretty_number(energy_mj).text);
}

static void print_other_streams(const struct page *page, const struct array *streams)
{
	struct frames *const *all = streams->data;
	size_t count = array_count(streams, struct frames *);
	size_t listed = page_shown(page, count, SHORT_STREAMS);
	for (size_t i = 0; i < listed; i++)
		page_line(page, "  Another stream (%s): %" PRIu64 " frame%s%s",
			  all[i]->display.layer ? all[i]->display.layer
						: frame_api_name(all[i]->api),
			  all[i]->count, all[i]->count == 1 ? "" : "s", pretty_rate(all[i]).text);
	page_print_rest(page, count - listed, "streams");
}

static int compare_timers(const void *left, const void *right)
{
	const struct frames *a = *(struct frames *const *)left, *b = *(struct frames *const *)right;
	if (frames_gpu_total_ms(a) != frames_gpu_total_ms(b))
		return frames_gpu_total_ms(a) > frames_gpu_total_ms(b) ? -1 : 1;
	if (a->cpu_ms.total.sum != b->cpu_ms.total.sum)
		return a->cpu_ms.total.sum > b->cpu_ms.total.sum ? -1 : 1;
	return strcmp(a->pass, b->pass);
}

/* `timed` is the main stream, if there is one, and then the named timers. */
static void print_times(const struct page *page, const struct array *timed)
{
	struct frames *const *all = timed->data;
	size_t count = array_count(timed, struct frames *);
	size_t listed = page_shown(page, count, SHORT_LINES);
	uint64_t discarded = 0;
	const char *no_gpu_reason = NULL;
	struct table table;
	page_init_times(&table);
	for (size_t i = 0; i < listed; i++) {
		page_add_times(&table, all[i]->pass, "GPU time", &all[i]->gpu_ms);
		page_add_times(&table, all[i]->pass, "CPU time", &all[i]->cpu_ms);
		if (!all[i]->pass) {
			page_add_times(&table, NULL, "Thread CPU time", &all[i]->thread_cpu_ms);
			page_add_times(&table, NULL, "Interval", &all[i]->interval_ms);
		}
		discarded += all[i]->discarded;
		if (all[i]->gpu_ms.samples == 0 && all[i]->no_gpu_reason)
			no_gpu_reason = all[i]->no_gpu_reason;
	}
	page_print_table(page, &table);
	page_print_rest(page, count - listed, "passes");
	if (all[0]->no_rate_reason)
		page_paragraph(page, "  ", "  ", "No frame rate: %s", all[0]->no_rate_reason);
	if (no_gpu_reason)
		page_paragraph(page, "  ", "  ", "No GPU time: %s", no_gpu_reason);
	if (discarded)
		page_line(page, "  GPU times discarded as failed or impossible: %" PRIu64,
			  discarded);
}

static void print_app(const struct page *page, const struct ranked_app *app)
{
	const struct frames *first = app->frames[0];
	char rate[96] = "";
	if (!first->pass)
		format_into(rate, sizeof(rate), ": %" PRIu64 "%s", first->count,
			    pretty_rate(first).text);
	fputc('\n', page->out);
	bool is_named = first->pid || first->process;
	const char *standing = first->display.is_bystander ? ", not the main app"
			       : first->is_judged          ? ""
							   : ", not started by the command";
	page_line(page, "%s%s%s%s%s", first->pass ? "Passes" : "Frames", is_named ? " of " : "",
		  is_named ? process_label(first->process, first->pid).text : "", standing, rate);
	if (first->display.is_bystander && !page->in_full)
		return;

	struct array timed = { 0 }, streams = { 0 }, passes = { 0 };
	for (size_t i = 0; i < app->count; i++) {
		const struct frames *frames = app->frames[i];
		struct array *list = frames_are_on_queue(frames) ? &passes
				     : i > 0 && !frames->pass    ? &streams
								 : &timed;
		array_add_pointer(list, frames);
	}
	size_t skipped = first->pass ? 0 : sizeof(struct frames *);
	if (timed.size > skipped)
		array_sort(&(struct array){ (char *)timed.data + skipped,
					    .size = timed.size - skipped },
			   sizeof(struct frames *), compare_timers);

	if (!first->pass)
		page_print_renderer(page, first);
	if (timed.data)
		print_times(page, &timed);
	print_pacing(page, first);
	print_work(page, &first->work);
	print_android(page, first);
	if (streams.data)
		print_other_streams(page, &streams);
	if (passes.size > 0 && timed.size > 0)
		fputc('\n', page->out);
	if (passes.size > 0)
		page_print_passes(page, passes.data, array_count(&passes, struct frames *));
	array_finish(&timed);
	array_finish(&streams);
	array_finish(&passes);
}

void page_print_frames(const struct page *page)
{
	page_print_submissions(page);
	struct array apps = rank_drawing_apps(page->run);
	size_t count = array_count(&apps, struct ranked_app);
	size_t listed = page_shown(page, count, SHORT_PROCESSES);
	for (size_t i = 0; i < listed; i++)
		print_app(page, (const struct ranked_app *)apps.data + i);
	if (listed < count)
		fputc('\n', page->out);
	page_print_rest(page, count - listed, "processes that drew");
	array_finish(&apps);
}
