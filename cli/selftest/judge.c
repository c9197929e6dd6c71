#include "cli/selftest/judge.h"

#include <string.h>

#include "cli/selftest/check.h"
#include "cli/selftest/predictions.h"
#include "probes/app/transport/no_gpu.h"
#include "protos/vocabulary.h"

#define DEAD_BELOW 0.01 /* of what is expected */
#define MOST_DOUBT 0.35 /* of the figure */

/* Wall time also has the submission, and the wake-up after the work. */
#define LEAST_GPU_SHARE 0.7
#define MOST_GPU_SHARE 1.02
#define SHORTEST_TIMED_NS (8 * NS_PER_MS)

#define LEAST_FRAME_RATE 0.95
#define LEAST_FRAMES_TO_BLAME 20

/* NVML and KGSL's gpubusy tell of a second's work up to a second later. */
#define LONGEST_LAG_NS (3 * NS_PER_S)

#define CANNOT_DRAW "the driver cannot draw this work"
#define UNSTEADY "the frame times varied too much"

/* How far a figure may be from the truth, and the largest cause of that. */
struct doubt {
	double amount, largest;
	const char *reason;
};

static void add_doubt(struct doubt *doubt, double amount, const char *reason)
{
	doubt->amount += amount;
	if (amount > doubt->largest) {
		doubt->largest = amount;
		doubt->reason = reason;
	}
}

static struct check *add_check(struct array *checks, const char *key, const char *name,
			       const char *unit, enum plan_step step)
{
	struct check *check = array_add(checks, sizeof(*check));
	*check = (struct check){ key, name, unit, plan[step].name, .verdict = CHECK_NOT_JUDGED };
	check->expected = check->least = check->most = check->measured = check->idle = NAN;
	return check;
}

static void expect(struct check *check, double value, double least, double most)
{
	check->expected = value;
	check->least = least * value;
	check->most = most * value;
}

/* `steadiness` lowers the least that is not wrong. */
static void decide(struct check *check, struct doubt doubt, double steadiness)
{
	double measured = check->measured;
	bool is_near =
		measured + doubt.amount >= check->least && measured - doubt.amount <= check->most;
	bool is_clear = doubt.amount <= MOST_DOUBT * MAX(check->expected, measured);
	if (is_clear && measured >= check->least && measured <= check->most)
		check->verdict = CHECK_RIGHT;
	else if (!is_clear || is_near)
		check->reason = doubt.reason;
	else if (measured < check->least && measured + doubt.amount >= steadiness * check->least)
		check->reason = UNSTEADY;
	else
		check->verdict = measured < DEAD_BELOW * check->expected ? CHECK_DEAD : CHECK_OFF;
}

/* The least of the time spent in frames that was the GPU's, since the load may be held up. */
static double worked_ns(const int64_t *figures)
{
	return (double)(figures[LOAD_FASTEST_NS] * figures[LOAD_FRAMES]);
}

static double steadiness_of(const int64_t *figures)
{
	return worked_ns(figures) / (double)figures[LOAD_DRAWING_NS];
}

static double length_ns(const int64_t *figures)
{
	return (double)(figures[LOAD_END_NS] - figures[LOAD_BEGIN_NS]);
}

static void judge_timer(const int64_t *figures, struct check *check)
{
	enum no_gpu no_gpu = (enum no_gpu)((uint64_t)figures[LOAD_NO_GPU] % NO_GPU_COUNT);
	if (!figures[LOAD_FRAMES]) {
		check->reason = CANNOT_DRAW;
	} else if (4 * figures[LOAD_TIMED_FRAMES] < 3 * figures[LOAD_FRAMES] && no_gpu) {
		expect(check, (double)figures[LOAD_FASTEST_NS] / NS_PER_MS, LEAST_GPU_SHARE,
		       MOST_GPU_SHARE);
		check->reason = no_gpu_text(no_gpu);
		if (no_gpu == NO_GPU_IMPOSSIBLE)
			check->verdict = CHECK_OFF;
		else if (no_gpu == NO_GPU_FAILED)
			check->verdict = CHECK_DEAD;
	} else {
		expect(check, (double)figures[LOAD_TIMED_WALL_NS] / NS_PER_MS, LEAST_GPU_SHARE,
		       MOST_GPU_SHARE);
		check->measured = (double)figures[LOAD_TIMED_GPU_NS] / NS_PER_MS;
		if (figures[LOAD_TIMED_WALL_NS] < SHORTEST_TIMED_NS)
			check->reason = "the frames were too short";
		else
			decide(check, (struct doubt){ 0 }, steadiness_of(figures));
	}
}

void judge_timers(const struct load *load, struct array *checks)
{
	for (enum plan_step step = STEP_TIMED; step <= STEP_TIMED_LONG; step++)
		judge_timer(load->figures[step],
			    add_check(checks, "gpu_time", "GPU time", "ms", step));
}

static double frame_rate(const int64_t *figures)
{
	return (double)(figures[LOAD_FRAMES] * NS_PER_S) / length_ns(figures);
}

/* Heat slows a GPU too, so the recording is held against the slower of the runs around it. */
void judge_cost(const struct load *load, struct array *checks)
{
	const int64_t *before = load->figures[STEP_BEFORE_RECORDING];
	const int64_t *recorded = load->figures[STEP_ARITHMETIC];
	const int64_t *after = load->figures[STEP_AFTER_RECORDING];
	struct check *check = add_check(checks, "recorded_frame_rate", "Frame rate while recorded",
					"fps", STEP_ARITHMETIC);
	double unrecorded = MIN(frame_rate(before), frame_rate(after));
	if (!recorded[LOAD_FRAMES] || !(unrecorded > 0)) {
		check->reason = CANNOT_DRAW;
		return;
	}
	expect(check, unrecorded, LEAST_FRAME_RATE, INFINITY);
	check->measured = frame_rate(recorded);
	/* A run that was held up would hide the cost, but its fastest frame does not. */
	bool has_slower_frames = LEAST_FRAME_RATE * (double)recorded[LOAD_FASTEST_NS] >
				 (double)MAX(before[LOAD_FASTEST_NS], after[LOAD_FASTEST_NS]);
	if (check->measured < check->least && recorded[LOAD_FRAMES] < LEAST_FRAMES_TO_BLAME)
		check->reason = "there were too few frames";
	else if (check->measured >= check->least && has_slower_frames)
		check->reason = UNSTEADY;
	else
		decide(check, (struct doubt){ 0 }, worked_ns(recorded) / length_ns(recorded));
}

/* Sums are of values, less the idle level, times nanoseconds. */
struct step_sums {
	double sum;        /* in the step, and its shares of the pauses around it */
	double shared_sum; /* of the values that reach beyond those, and so may be another step's */
	double step_sum;   /* in the step itself, as are the next two */
	double covered_ns;
	double shared_ns;
};

static double overlap_ns(int64_t begin_ns, int64_t end_ns, int64_t from_ns, int64_t to_ns)
{
	return (double)MAX(MIN(end_ns, to_ns) - MAX(begin_ns, from_ns), 0);
}

static double step_overlap_ns(const int64_t *figures, int64_t begin_ns, int64_t end_ns)
{
	return overlap_ns(begin_ns, end_ns, figures[LOAD_BEGIN_NS], figures[LOAD_END_NS]);
}

static struct step_sums read_step(const struct load *load, const struct track *track,
				  enum plan_step step, double idle)
{
	const int64_t *figures = load->figures[step];
	int64_t margin_ns = load_scale_ns(load, PLAN_PAUSE_MS) / 3;
	int64_t from_ns = figures[LOAD_BEGIN_NS] - margin_ns,
		to_ns = figures[LOAD_END_NS] + 2 * margin_ns;
	struct step_sums sums = { 0 };
	array_for_each(const struct span, span, &track->series.spans) {
		double ns = overlap_ns(span->begin_ns, span->end_ns, from_ns, to_ns),
		       whole_ns = (double)(span->end_ns - span->begin_ns);
		double step_ns = step_overlap_ns(figures, span->begin_ns, span->end_ns);
		double value = span->value * track->role_scale - idle;
		sums.sum += value * ns;
		sums.step_sum += value * step_ns;
		sums.covered_ns += step_ns;
		if (ns > 0 && ns < whole_ns && value > 0) {
			sums.shared_sum += value * whole_ns;
			sums.shared_ns += step_ns;
		}
	}
	return sums;
}

/* A gap counts as nothing here, since a GPU that sleeps has one. */
static double mean_of(const struct load *load, const struct track *track, enum plan_step step)
{
	return track ? read_step(load, track, step, 0).step_sum / length_ns(load->figures[step])
		     : NAN;
}

static double idle_of(const struct load *load, const struct track *track)
{
	return (mean_of(load, track, STEP_FIRST_IDLE) + mean_of(load, track, STEP_LAST_IDLE)) / 2;
}

double judge_idle_busy(const struct load *load, const struct run *run, int32_t gpu_id)
{
	const struct track *busy = run_track(run, gpu_id, 0, ROLE_BUSY);
	const struct track *cycles = run_track(run, gpu_id, 0, ROLE_ACTIVE_CYCLES);
	return busy ? idle_of(load, busy)
		    : 100 * idle_of(load, cycles) / mean_of(load, cycles, STEP_ARITHMETIC);
}

/* The recorder makes a gap of a value that cannot be, such as a percentage that is 4 times off. */
static bool was_impossible(const struct load *load, const struct run *run,
			   const struct track *track, enum plan_step step)
{
	const int64_t *figures = load->figures[step];
	double gaps_ns = 0, half_ns = worked_ns(figures) / 2;
	array_for_each(const struct gap_span, span, &run->gap_spans) {
		if (span->gap->gpu_id == track->gpu_id &&
		    strcmp(span->gap->reason, GAP_REASON_IMPOSSIBLE) == 0)
			gaps_ns += step_overlap_ns(figures, span->begin_ns, span->end_ns);
	}
	return gaps_ns > half_ns && read_step(load, track, step, 0).covered_ns < half_ns;
}

static void judge_ratio(const struct load *load, const struct track *track, enum plan_step step,
			struct check *check)
{
	struct step_sums sums = read_step(load, track, step, 0);
	if (!(sums.covered_ns > 0)) {
		check->reason = "it had no value meanwhile";
		return;
	}
	check->measured = sums.step_sum / sums.covered_ns;
	struct doubt doubt = { 0 };
	add_doubt(&doubt, MAX(check->expected, check->measured) * sums.shared_ns / sums.covered_ns,
		  "its values came too seldom");
	decide(check, doubt, 1);
}

static void judge_amount(const struct load *load, const struct track *track,
			 const struct prediction *prediction, struct check *check)
{
	const int64_t *figures = load->figures[prediction->step];
	double step_ns = length_ns(figures), pause_ns = (double)load_scale_ns(load, PLAN_PAUSE_MS);
	check->idle = idle_of(load, track);
	struct step_sums sums = read_step(load, track, prediction->step, check->idle);
	check->measured = MAX(sums.sum / step_ns, 0);
	if (track->role == ROLE_BUSY && check->measured < check->least &&
	    step_ns + pause_ns < LONGEST_LAG_NS) {
		check->reason = "the run is too short for a driver that reports late";
		return;
	}

	struct doubt doubt = { 0 };
	add_doubt(&doubt, check->idle * (step_ns + pause_ns) / step_ns, "other work adds too much");
	add_doubt(&doubt, sums.shared_sum / step_ns, "its values came too seldom");
	add_doubt(&doubt, MAX(check->expected, check->measured) * (1 - sums.covered_ns / step_ns),
		  "it had gaps meanwhile");
	decide(check, doubt, prediction->kind == PREDICT_PER_FRAME ? 1 : steadiness_of(figures));
}

static double predict(const struct load *load, const struct prediction *prediction,
		      const struct track *frequency)
{
	const int64_t *figures = load->figures[prediction->step];
	double duty = (double)figures[LOAD_DRAWING_NS] / length_ns(figures);
	switch (prediction->kind) {
	case PREDICT_PER_FRAME:
		return prediction->value * frame_rate(figures);
	case PREDICT_WHILE_DRAWING:
		return prediction->value * duty;
	case PREDICT_CLOCK_WHILE_DRAWING:
		if (!frequency)
			return NAN;
		struct step_sums clock = read_step(load, frequency, prediction->step, 0);
		return prediction->value * duty * clock.step_sum / clock.covered_ns;
	case PREDICT_RATIO:
		break;
	}
	return prediction->value;
}

void judge_counters(const struct load *load, const struct run *run, int32_t gpu_id,
		    struct array *checks)
{
	const struct track *frequency = run_track(run, gpu_id, 0, ROLE_FREQUENCY);
	for (const struct prediction *prediction = predictions; prediction->role; prediction++) {
		const struct track *track = run_track(run, gpu_id, 0, prediction->role);
		if (!track)
			continue;
		struct check *check =
			add_check(checks, track->key, track->name, track->unit, prediction->step);
		expect(check, predict(load, prediction, frequency), prediction->least,
		       prediction->most);
		if (!load->figures[prediction->step][LOAD_FRAMES]) {
			check->reason = CANNOT_DRAW;
		} else if (was_impossible(load, run, track, prediction->step)) {
			check->verdict = CHECK_OFF;
			check->reason = "its values were impossible, such as over 100 %";
		} else if (!(check->expected > 0)) {
			check->reason = "the GPU's frequency is not known";
		} else if (prediction->kind == PREDICT_RATIO) {
			judge_ratio(load, track, prediction->step, check);
		} else {
			judge_amount(load, track, prediction, check);
		}
	}
}
