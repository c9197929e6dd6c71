#include "metrics/analyses/wording.h"

#include <stdlib.h>

struct finding *finding_begin(struct run *run, const struct analysis *analysis, int64_t time_ns,
			      int32_t gpu_id, int32_t pid, const char *process)
{
	struct finding *finding = array_add(&run->findings, sizeof(*finding));
	*finding = (struct finding){ .kind = analysis->kind,
				     .headline = analysis->headline,
				     .time_ns = time_ns,
				     .gpu_id = gpu_id,
				     .pid = pid,
				     .process = process,
				     .text = xstrdup("") };
	return finding;
}

struct finding *finding_begin_for(struct run *run, const struct analysis *analysis, int64_t time_ns,
				  const struct workload *app)
{
	int32_t gpu_id = analysis->subject == ABOUT_CPU ? NO_GPU : app->gpu_id;
	return finding_begin(run, analysis, time_ns, gpu_id, app->pid, app->process);
}

void finding_say(struct finding *finding, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *more = xvasprintf(format, arguments);
	va_end(arguments);
	char *text = xasprintf("%s%s", finding->text, more);
	free(finding->text);
	free(more);
	finding->text = text;
}

void finding_cite(struct finding *finding, const char *name, const char *unit, double before,
		  double after)
{
	struct evidence evidence = { name, unit, before, after };
	if (!isnan(after))
		array_append(&finding->evidence, &evidence, sizeof(evidence));
}

void finding_cite_measure(struct finding *finding, enum measure measure, double before,
			  double after)
{
	finding_cite(finding, measures[measure].name, measures[measure].unit, before, after);
}

void finding_cite_levels(struct finding *finding, const struct change *change, bool is_steady)
{
	for (enum measure measure = 0; measure < CITED_MEASURES; measure++)
		finding_cite_measure(finding, measure, is_steady ? NAN : change->before.of[measure],
				     change->after.of[measure]);
	if (change_has_rival(change))
		finding_cite(finding, "GPU busy of the other process", "%",
			     is_steady ? NAN : change->rival.before, change->rival.after);
}

struct process_label workload_label(const struct workload *workload)
{
	return workload->pid ? process_label(workload->process, workload->pid)
			     : (struct process_label){ "the app" };
}

struct process_label thread_label(const struct change *change)
{
	const struct track *thread = workload_thread(change->workload, change->after.segment);
	struct process_label label = { "the thread that draws" };
	if (thread && thread->tid == thread->pid)
		return (struct process_label){ "its main thread" };
	if (thread)
		format_into(label.text, sizeof(label.text), "its thread %s (%d)",
			    thread->thread ? thread->thread : "with no name", (int)thread->tid);
	return label;
}

struct pretty pretty_level(const struct change *change, enum measure measure)
{
	return pretty_quantity(change->after.of[measure], measures[measure].unit);
}

struct pretty pretty_from_to(double before, double after, const char *unit)
{
	struct scale scale = quantity_scale(fmax(before, after), unit);
	struct pretty text;
	format_into(text.text, sizeof(text.text), "from %s to %s %s",
		    pretty_number(before / scale.divisor).text,
		    pretty_number(after / scale.divisor).text, scale.unit);
	return text;
}

struct pretty pretty_span(const struct change *change, enum measure measure)
{
	return pretty_from_to(change->before.of[measure], change->after.of[measure],
			      measures[measure].unit);
}

void say_when(struct finding *finding, const struct run *run, int64_t last_ns)
{
	struct pretty first = run_moment(run, finding->time_ns);
	if (finding->time_ns == last_ns)
		finding_say(finding, "At %s ", first.text);
	else
		finding_say(finding, "Between %s and %s ", first.text,
			    run_moment(run, last_ns).text);
}

void say_cycles(struct finding *finding, const struct change *change)
{
	double ratio = change_ratio(change, CYCLES);
	if (ratio >= NOTABLE_RATIO || ratio <= 1 / NOTABLE_RATIO)
		finding_say(finding, " while cycles per frame %s by %.0f %%",
			    ratio > 1 ? "rose" : "fell", 100 * fabs(ratio - 1));
	else if (!isnan(ratio))
		finding_say(finding, " while cycles per frame held");
}

void say_frame_rate(struct finding *finding, const struct change *change)
{
	double before = 1000 / change->before.of[INTERVAL],
	       after = 1000 / change->after.of[INTERVAL];
	double ratio = change_ratio(change, INTERVAL);
	if (ratio >= 1.02 || ratio <= 1 / 1.02)
		finding_say(finding, " The frame rate of %s %s %s.",
			    workload_label(change->workload).text, ratio > 1 ? "fell" : "rose",
			    pretty_from_to(before, after, "fps").text);
	else if (!isnan(ratio))
		finding_say(finding, " The frame rate of %s held at %s fps.",
			    workload_label(change->workload).text, pretty_number(after).text);
}
