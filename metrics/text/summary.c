#include <inttypes.h>

#include "metrics/summary_output.h"
#include "metrics/text/page.h"

static struct pretty on_gpu(int32_t gpu_id)
{
	struct pretty text = { "" };
	if (gpu_id != NO_GPU)
		format_into(text.text, sizeof(text.text), " (GPU %" PRId32 ")", gpu_id);
	return text;
}

static const char *ending_of(const struct run *run)
{
	if (run->truncated)
		return ", cut short";
	bool is_unfinished = run->recorder.is_present && !run->recorder.finished;
	return is_unfinished ? ", saved before the recording ended" : "";
}

static void print_command(const struct page *page, const struct run_command *command)
{
	char ending[48] = "";
	if (command->ending != COMMAND_NOT_ENDED)
		format_into(ending, sizeof(ending),
			    command->ending == COMMAND_EXITED ? ", which exited with status %d"
							      : ", which was ended by signal %d",
			    command->status);
	page_line(page, "  The command was %s%s", command->program, ending);
}

static void print_heading(const struct page *page)
{
	const struct run *run = page->run;
	const struct recorder_info *recorder = &run->recorder;
	int64_t duration_ns = run->end_ns - run->begin_ns;
	char part[128] = "";
	if (duration_ns < run->last_ns - run->origin_ns)
		format_into(part, sizeof(part), ", from %s to %s",
			    run_moment(run, run->begin_ns).text, run_moment(run, run->end_ns).text);
	struct frames *const *frames = run->frames.data;
	bool has_clock = !frames || !frames[0]->no_rate_reason;
	page_line(page, "\n%s: %s%s%s", run->path,
		  has_clock ? pretty_duration(duration_ns).text : "of unknown length", part,
		  ending_of(run));
	if (run->command.program)
		print_command(page, &run->command);
	if (!recorder->is_present)
		return;
	/* Ticks are those of a GPU's counters, so a recording of frames alone has none to show. */
	char period[64] = "", ticks[96] = "";
	if (run->tracks.size) {
		format_into(period, sizeof(period), ", with a period of %s",
			    pretty_duration(recorder->period_ns).text);
		format_into(ticks, sizeof(ticks), "%" PRId64 " ticks, %" PRId64 " missed, ",
			    recorder->ticks, recorder->missed_ticks);
	}
	page_line(page, "  Recorded on %s, kernel %s%s", recorder->host, recorder->kernel, period);
	if (run->tracks.size || recorder->dropped)
		page_line(page, "  %s%" PRId64 " samples dropped; the recorder used %s of CPU time",
			  ticks, recorder->dropped, pretty_duration(recorder->cpu_ns).text);
}

static void print_findings(const struct page *page)
{
	if (page->run->findings.size)
		fputs("\nFindings\n", page->out);
	array_for_each(const struct finding, finding, &page->run->findings)
		page_paragraph(page, "  * ", "    ", "%s", finding->text);
}

static void print_marks(const struct page *page)
{
	const struct run *run = page->run;
	const struct mark *marks = run->marks.data;
	size_t listed = page_shown(page, array_count(&run->marks, struct mark), SHORT_LINES);
	if (listed)
		fputs("\nMarks and events\n", page->out);
	for (size_t i = 0; i < listed; i++)
		page_line(page, "  %s  %s%s%s", run_moment(run, marks[i].time_ns).text,
			  marks[i].kind == MARK_TRIGGER ? "Triggered by " : "", marks[i].name,
			  on_gpu(marks[i].gpu_id).text);
	if (!page->in_full)
		page_print_rest(page, (size_t)run->mark_count - listed, "marks");
}

static void print_gaps(const struct page *page)
{
	const struct run *run = page->run;
	size_t count = 0, seen = 0;
	array_for_each(struct gap *const, gap, &run->gaps)
		count += !(*gap)->is_sleep;
	size_t listed = page_shown(page, count, SHORT_LINES);
	if (listed)
		fputs("\nGaps, left out of the figures\n", page->out);
	array_for_each(struct gap *const, each, &run->gaps) {
		const struct gap *gap = *each;
		if (gap->is_sleep || seen++ >= listed)
			continue;
		char parts[48] = "";
		if (gap->count > 1)
			format_into(parts, sizeof(parts), " in %" PRIu64 " parts", gap->count);
		page_paragraph(page, "  ", "    ", "%s%s, %s%s from %s: %s", gap->source,
			       on_gpu(gap->gpu_id).text, pretty_duration(gap->total_ns).text, parts,
			       run_moment(run, gap->first_ns).text, gap->reason);
	}
	page_print_rest(page, count - listed, "gaps");
}

static void print_refused_apps(const struct page *page)
{
	const struct array *reasons = &page->run->refused_apps.entries;
	if (reasons->size)
		fputs("\nApps whose frames are missing\n", page->out);
	array_for_each(struct map_entry *const, reason, reasons) {
		const struct array *pids = (*reason)->value;
		size_t count = array_count(pids, int32_t);
		char others[48] = "";
		if (count > 1)
			format_into(others, sizeof(others), " and %zu more", count - 1);
		page_paragraph(page, "  ", "    ", "pid %" PRId32 "%s: %s", *(int32_t *)pids->data,
			       others, (*reason)->key.text);
	}
}

static void print_sources_off(const struct page *page)
{
	const struct run *run = page->run;
	if (run->sources_off.size)
		fputs("\nSources that were off\n", page->out);
	array_for_each(const struct source_off, source, &run->sources_off) {
		page_paragraph(page, "  ", "    ", "%s%s: %s", source->source,
			       on_gpu(source->gpu_id).text, source->reason);
		if (source->fix[0])
			page_line(page, "    Fix: %s", source->fix);
	}
}

void summary_print_text(const struct run *run, bool in_full, FILE *out)
{
	struct page page = { run, in_full, out };
	page_line(&page, "%s", run->verdict);
	print_heading(&page);
	if (run->tracks.size == 0 && run->frames.size == 0 && run->submissions.size == 0)
		fputs("No GPU counters, frequency, memory or frames are in it.\n", out);
	print_findings(&page);
	page_print_frames(&page);
	page_print_gpus(&page);
	page_print_system(&page);
	print_marks(&page);
	print_gaps(&page);
	print_refused_apps(&page);
	print_sources_off(&page);
}
