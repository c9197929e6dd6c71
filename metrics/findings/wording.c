#include "metrics/findings/wording.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/role.h"
#include "metrics/label.h"

static const char *const kinds[] = {
	[CAUSE_THROTTLING] = KIND_THROTTLING,    [CAUSE_MORE_WORK] = "more_work",
	[CAUSE_CPU_BOUND] = "cpu_bound",         [CAUSE_GPU_BOUND] = "gpu_bound",
	[CAUSE_OTHER_PROCESS] = "other_process", [CAUSE_UNKNOWN] = "unknown",
};

static struct finding *begin(struct run *run, const char *kind, int64_t time_ns, int32_t gpu_id,
			     int32_t pid, const char *process)
{
	struct finding *finding = array_add(&run->findings, sizeof(*finding));
	*finding = (struct finding){ kind, time_ns, gpu_id, pid, process, .text = xstrdup("") };
	return finding;
}

PRINTF_LIKE(2) static void say(struct finding *finding, const char *format, ...)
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

static void cite(struct finding *finding, struct quantity_name called, double before, double after)
{
	struct evidence evidence = { called.name, called.unit, before, after };
	if (!isnan(after))
		array_append(&finding->evidence, &evidence, sizeof(evidence));
}

static void cite_levels(struct finding *finding, const struct change *change, bool is_steady)
{
	for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
		cite(finding, quantity_names[quantity],
		     is_steady ? NAN : change->before.of[quantity], change->after.of[quantity]);
	if (change_has_rival(change))
		cite(finding, (struct quantity_name){ "GPU busy of the other process", "%" },
		     is_steady ? NAN : change->rival.before, change->rival.after);
}

static struct process_label app(const struct subject *subject)
{
	return subject->pid ? process_label(subject->process, subject->pid)
			    : (struct process_label){ "the app" };
}

static struct process_label rival(const struct change *change)
{
	return process_label(change->rival.track->process, change->rival.track->pid);
}

static struct pretty level(const struct change *change, enum quantity quantity)
{
	return pretty_quantity(change->after.of[quantity], quantity_names[quantity].unit);
}

/* "from 850 to 510 MHz" */
static struct pretty from_to(double before, double after, const char *unit)
{
	struct scale scale = quantity_scale(fmax(before, after), unit);
	struct pretty text;
	format_into(text.text, sizeof(text.text), "from %s to %s %s",
		    pretty_number(before / scale.divisor).text,
		    pretty_number(after / scale.divisor).text, scale.unit);
	return text;
}

static struct pretty span(const struct change *change, enum quantity quantity)
{
	return from_to(change->before.of[quantity], change->after.of[quantity],
		       quantity_names[quantity].unit);
}

static void say_when(struct finding *finding, const struct run *run, int64_t first_ns,
		     int64_t last_ns)
{
	if (first_ns == last_ns)
		say(finding, "At %s ", run_moment(run, first_ns).text);
	else
		say(finding, "Between %s and %s ", run_moment(run, first_ns).text,
		    run_moment(run, last_ns).text);
}

static void say_cycles(struct finding *finding, const struct change *change)
{
	double ratio = change_ratio(change, CYCLES);
	if (ratio >= NOTABLE_RATIO || ratio <= 1 / NOTABLE_RATIO)
		say(finding, " while cycles per frame %s by %.0f %%", ratio > 1 ? "rose" : "fell",
		    100 * fabs(ratio - 1));
	else if (!isnan(ratio))
		say(finding, " while cycles per frame held");
}

static void say_frame_rate(struct finding *finding, const struct subject *subject,
			   const struct change *change)
{
	double before = 1000 / change->before.of[INTERVAL],
	       after = 1000 / change->after.of[INTERVAL];
	double ratio = change_ratio(change, INTERVAL);
	if (ratio >= 1.02 || ratio <= 1 / 1.02)
		say(finding, " The frame rate of %s %s %s.", app(subject).text,
		    ratio > 1 ? "fell" : "rose", from_to(before, after, "fps").text);
	else if (!isnan(ratio))
		say(finding, " The frame rate of %s held at %s fps.", app(subject).text,
		    pretty_number(after).text);
}

/* The temperature drops once the clock has, so the one that counts is that of the moment. */
static double temperature_at_change(const struct subject *subject, const struct change *change)
{
	size_t first = change->before.segment.end - 1, last = change->after.segment.first;
	double celsius = NAN;
	for (size_t i = first - (first > 0); i <= last + 1 && i < subject->grid.count; i++)
		celsius = fmax(celsius, subject->values[TEMPERATURE][i]);
	return celsius;
}

static void say_throttling(struct finding *finding, const struct subject *subject,
			   const struct change *change)
{
	double celsius = temperature_at_change(subject, change);
	if (change_clock_fell(change, FREQUENCY_LIMIT))
		say(finding, "the frequency limit fell %s", span(change, FREQUENCY_LIMIT).text);
	else
		say(finding, "the frequency fell %s under full load", span(change, FREQUENCY).text);
	if (!isnan(celsius))
		say(finding, " at %.0f C", celsius);
	if (change_ratio(change, GPU_TIME) >= NOTABLE_CLOCK_RATIO) {
		say(finding, "; GPU time per frame rose %s", span(change, GPU_TIME).text);
		say_cycles(finding, change);
	} else if (change_rose(change, BUSY)) {
		say(finding, "; GPU busy rose %s", span(change, BUSY).text);
	}
	say(finding, ".");
	say_frame_rate(finding, subject, change);

	if (change_is_at_power_limit(change))
		say(finding, " This is throttling at the power limit of %s.",
		    level(change, POWER_LIMIT).text);
	else if (change_raised_power_flag(change))
		say(finding, " This is throttling, which the driver puts down to power.");
	else if (celsius >= HOT_CELSIUS)
		say(finding, " This is throttling, most likely for heat.");
	else
		say(finding, " This is throttling; the data cannot tell why.");
}

static void say_more_work(struct finding *finding, const struct subject *subject,
			  const struct change *change)
{
	say(finding, "the work per frame grew: GPU time per frame went %s",
	    span(change, GPU_TIME).text);
	say_cycles(finding, change);
	say(finding, ".");
	say_frame_rate(finding, subject, change);
	if (change->after.of[BUSY] >= SATURATED_PERCENT && change_rose(change, INTERVAL))
		say(finding, " It was then GPU-bound, with the GPU %s busy.",
		    level(change, BUSY).text);
	if (isnan(change->after.of[OWN_BUSY]))
		say(finding, " The trace has no busy time per process to rule out another one.");
}

static void say_gpu_slack(struct finding *finding, const struct change *change)
{
	if (isnan(change->after.of[BUSY]))
		say(finding, " while the GPU needed only %s.", level(change, GPU_TIME).text);
	else
		say(finding, " while the GPU was only %s busy.", level(change, BUSY).text);
}

static void say_cpu_bound(struct finding *finding, const struct subject *subject,
			  const struct change *change)
{
	say(finding, "frames became CPU-bound: CPU time per frame rose %s",
	    span(change, CPU_TIME).text);
	say_gpu_slack(finding, change);
	say_frame_rate(finding, subject, change);
}

static void say_other_process(struct finding *finding, const struct subject *subject,
			      const struct change *change)
{
	if (change->rival.track)
		say(finding, "another process took the GPU: the share of %s rose %s",
		    rival(change).text,
		    from_to(change->rival.before, change->rival.after, "%").text);
	else
		say(finding,
		    "another process took the GPU: it was %s busy, but only %.0f %% with %s",
		    level(change, BUSY).text,
		    100 * change->after.of[GPU_TIME] / change->after.of[INTERVAL],
		    app(subject).text);
	if (change_rose(change, GPU_TIME))
		say(finding, ", and GPU time per frame %s", span(change, GPU_TIME).text);
	else if (!subject->frames)
		say(finding, ", and that of %s fell %s", app(subject).text,
		    span(change, OWN_BUSY).text);
	say(finding, ".");
	say_frame_rate(finding, subject, change);
}

static void say_unknown(struct finding *finding, const struct subject *subject,
			const struct change *change)
{
	const double *after = change->after.of;
	bool is_on_gpu = change_rose(change, GPU_TIME);
	if (is_on_gpu) {
		say(finding, "GPU time per frame rose %s", span(change, GPU_TIME).text);
		say_cycles(finding, change);
	} else {
		say(finding, "the time between frames rose %s", span(change, INTERVAL).text);
	}
	say(finding, ".");
	say_frame_rate(finding, subject, change);

	say(finding, " The data cannot tell why: ");
	if (isnan(after[GPU_TIME]))
		say(finding, "the trace has no GPU time per frame.");
	else if (is_on_gpu && change_is_entangled(change))
		say(finding, "CPU time rose too, and no busy counter says which was waiting.");
	else if (is_on_gpu && isnan(after[FREQUENCY]))
		say(finding, "without the GPU's frequency, more work and throttling look alike.");
	else if (change_clock_fell(change, FREQUENCY))
		say(finding, "the frequency fell %s, which may be the cause or the effect.",
		    span(change, FREQUENCY).text);
	else if (is_on_gpu)
		say(finding, "the GPU was not busy for longer, so it may have been waiting.");
	else
		say(finding,
		    "neither CPU nor GPU time accounts for it, so the app may be waiting.");
}

void word_change(struct run *run, const struct subject *subject, const struct change *change)
{
	static void (*const sayers[])(struct finding *, const struct subject *,
				      const struct change *) = {
		[CAUSE_THROTTLING] = say_throttling, [CAUSE_MORE_WORK] = say_more_work,
		[CAUSE_CPU_BOUND] = say_cpu_bound,   [CAUSE_OTHER_PROCESS] = say_other_process,
		[CAUSE_UNKNOWN] = say_unknown,
	};
	struct finding *finding = begin(run, kinds[change->cause], change->first_ns,
					subject->gpu_id, subject->pid, subject->process);
	if (subject->gpu_id != NO_GPU && gpu_of_process(run, 0) == NO_GPU)
		say(finding, "GPU %d: ", (int)subject->gpu_id);
	say_when(finding, run, change->first_ns, change->last_ns);
	sayers[change->cause](finding, subject, change);
	if (change->undone_ns)
		say(finding, " It lasted until %s.", run_moment(run, change->undone_ns).text);
	cite_levels(finding, change, false);
}

void word_steady_run(struct run *run, const struct subject *subject, const struct change *whole)
{
	struct finding *finding = begin(run, kinds[whole->cause], whole->first_ns, subject->gpu_id,
					subject->pid, subject->process);
	say(finding, "At %s fps, %s ", pretty_number(1000 / whole->after.of[INTERVAL]).text,
	    app(subject).text);
	if (whole->cause == CAUSE_OTHER_PROCESS) {
		say(finding, "shared a full GPU with %s, which took %s of it.", rival(whole).text,
		    pretty_quantity(whole->rival.after, "%").text);
	} else if (whole->cause == CAUSE_GPU_BOUND) {
		say(finding,
		    "was GPU-bound: GPU time took %s of every %s, and the GPU was %s busy.",
		    level(whole, GPU_TIME).text, level(whole, INTERVAL).text,
		    level(whole, BUSY).text);
	} else {
		say(finding, "was CPU-bound: CPU time, with any waits in it, took %s of every %s",
		    level(whole, CPU_TIME).text, level(whole, INTERVAL).text);
		say_gpu_slack(finding, whole);
	}
	cite_levels(finding, whole, true);
}

void word_stall(struct run *run, const struct subject *subject, double usual_interval_ms)
{
	const struct frame *frame = &subject->frames->slowest;
	int64_t begin_ns =
		MAX(frame->cpu_begin_ns + frame->cpu_ns - frame->interval_ns, run->begin_ns);
	struct finding *finding =
		begin(run, "stall", begin_ns, subject->gpu_id, subject->pid, subject->process);
	say_when(finding, run, begin_ns, begin_ns);
	say(finding, "the longest frame of %s took %s, against a usual %s. Its CPU time was %s",
	    app(subject).text, pretty_duration(frame->interval_ns).text,
	    pretty_quantity(usual_interval_ms, "ms").text, pretty_duration(frame->cpu_ns).text);
	cite(finding, quantity_names[INTERVAL], usual_interval_ms,
	     (double)frame->interval_ns / 1e6);
	cite(finding, quantity_names[CPU_TIME], NAN, (double)frame->cpu_ns / 1e6);
	if (frame->gpu_ns >= 0) {
		say(finding, " and its GPU time %s", pretty_duration(frame->gpu_ns).text);
		cite(finding, quantity_names[GPU_TIME], NAN, (double)frame->gpu_ns / 1e6);
	}
	say(finding, ".");
}

void word_hang(struct run *run, const struct frames *frames)
{
	int64_t begin_ns = frames->last_end_ns, waited_ns = run->end_ns - begin_ns;
	struct finding *finding = begin(run, "hang", begin_ns, gpu_of_process(run, frames->pid),
					frames->pid, frames->process);
	say_when(finding, run, begin_ns, begin_ns);
	say(finding, "%s stopped drawing, and had not finished another frame %s later.",
	    process_label(frames->process, frames->pid).text, pretty_duration(waited_ns).text);
	cite(finding, quantity_names[INTERVAL],
	     histogram_percentile(&frames->interval_ms.histogram, 50), (double)waited_ns / 1e6);
}

void word_memory_growth(struct run *run, const struct growth *growth)
{
	const struct track *track = growth->track;
	struct finding *finding = begin(run, "memory_growth", growth->begin_ns, track->gpu_id,
					track->pid, track->process);
	say_when(finding, run, growth->begin_ns, growth->end_ns);
	if (track->pid)
		say(finding, "the GPU memory of %s",
		    process_label(track->process, track->pid).text);
	else
		say(finding, "the memory in use on GPU %d", (int)track->gpu_id);
	double minutes = (double)(growth->end_ns - growth->begin_ns) / (60 * NS_PER_S);
	say(finding, " grew %s, or %s a minute, and did not level off.",
	    from_to(growth->before_bytes, growth->after_bytes, "B").text,
	    pretty_quantity((growth->after_bytes - growth->before_bytes) / minutes, "B").text);
	cite(finding, (struct quantity_name){ NAME_MEMORY, "B" }, growth->before_bytes,
	     growth->after_bytes);
}
