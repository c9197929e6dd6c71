/* What apps drew and submitted. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "metrics/label.h"
#include "metrics/ranking.h"
#include "metrics/sort.h"
#include "metrics/text/page.h"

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

static void print_renderer(const struct page *page, const struct frames *frames)
{
	if (frames->api == FRAME_API_DISPLAY)
		page_line(page, "  As they reached the display");
	else if (frames->renderer)
		page_paragraph(page, "  ", "    ", "%s on %s%s%s",
			       frames->api == FRAME_API_GL ? "GL" : "Vulkan", frames->renderer,
			       frames->driver ? ", " : "", frames->driver ? frames->driver : "");
}

/* Frees the list, and prints nothing for NULL. */
static void print_list(const struct page *page, const char *title, char *list)
{
	if (list)
		page_paragraph(page, "  ", "    ", "%s: %s", title, list);
	free(list);
}

static void print_worst(const struct page *page, const struct frames *frames)
{
	const struct frame_times *worst = frames->pacing.worst.data;
	size_t count = array_count(&frames->pacing.worst, *worst);
	if (!page->in_full)
		count = (size_t)MIN(MIN(count, SHORT_WORST_FRAMES), frames->pacing.hitch_count);
	char *list = NULL;
	for (size_t i = 0; i < count; i++)
		text_add_to_list(
			&list, "%s at %s", pretty_duration(worst[i].interval_ns).text,
			run_moment(page->run, run_frame_start_ns(page->run, &worst[i])).text);
	print_list(page, "Longest", list);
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
	char *list = NULL;
	for (enum frame_amount i = 0; work->is_measured && i < AMOUNT_COUNT; i++) {
		char budget[96] = "";
		if (i == AMOUNT_CYCLES && !isnan(work->budget_cycles))
			format_into(budget, sizeof(budget), " (%.0f fps allows %s)",
				    work->target_fps,
				    pretty_quantity(work->budget_cycles, "").text);
		if (!isnan(work->of[i]))
			text_add_to_list(&list, "%s %s%s", frame_amounts[i].name,
					 pretty_quantity(work->of[i], frame_amounts[i].unit).text,
					 budget);
	}
	print_list(page, "Work a frame", list);
}

static void print_jank_types(const struct page *page, const struct frames_display *display)
{
	char *list = NULL;
	for (unsigned bit = DISPLAY_NO_JANK + 1; bit < DISPLAY_JANK_TYPES; bit++) {
		if (display->janks[bit])
			text_add_to_list(&list, "%s %" PRIu64, display_jank_key(bit),
					 display->janks[bit]);
	}
	for (char *gap = list; gap && (gap = strchr(gap, '_'));)
		*gap = ' ';
	print_list(page, "Jank, by SurfaceFlinger's reason", list);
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
	if (!a->pass || !b->pass)
		return a->pass ? 1 : -1;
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
	bool is_named = first->pid || first->process;
	const char *standing = first->display.is_bystander ? ", not the main app"
			       : first->is_judged          ? ""
							   : ", not started by the command";
	page_line(page, "\n%s%s%s%s%s", first->pass ? "Passes" : "Frames", is_named ? " of " : "",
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
	array_sort(&timed, sizeof(struct frames *), compare_timers);

	if (!first->pass)
		print_renderer(page, first);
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

static void print_submissions(const struct page *page, const struct frames *submissions)
{
	page_line(page, "\nSubmissions of %s%s: %" PRIu64 " in %s",
		  process_label(submissions->process, submissions->pid).text,
		  submissions->is_judged ? "" : ", not started by the command", submissions->count,
		  pretty_duration(submissions->last_end_ns - submissions->first_ns).text);
	print_renderer(page, submissions);
	double ms_per_second = frames_gpu_ms_per_second(submissions);
	if (!isnan(ms_per_second))
		page_line(page, "  They kept the GPU at work for %s ms a second",
			  pretty_number(ms_per_second).text);

	struct table table;
	page_init_times(&table);
	page_add_times(&table, NULL, "GPU time", &submissions->gpu_ms);
	page_print_table(page, &table);
	uint64_t untimed = submissions->count - submissions->gpu_ms.samples;
	if (untimed && submissions->no_gpu_reason)
		page_paragraph(page, "  ", "  ", "No GPU time for %" PRIu64 " of them: %s", untimed,
			       submissions->no_gpu_reason);
}

/* An app's frames say more than its submissions, so the short form has only those of the others. */
static void print_all_submissions(const struct page *page)
{
	size_t count = 0, seen = 0;
	array_for_each(struct frames *const, submissions, &page->run->submissions)
		count += page->in_full || !(*submissions)->main;
	size_t listed = page_shown(page, count, SHORT_PROCESSES);
	array_for_each(struct frames *const, submissions, &page->run->submissions) {
		if ((page->in_full || !(*submissions)->main) && seen++ < listed)
			print_submissions(page, *submissions);
	}
	page_print_rest(page, count - listed, "processes that submitted work");
}

void page_print_frames(const struct page *page)
{
	print_all_submissions(page);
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
