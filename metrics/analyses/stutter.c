/* Frames came unevenly: with hitches again and again, or long and short by turns. */
#include <inttypes.h>

#include "base/clock.h"
#include "metrics/analyses/hitch_cause.h"
#include "metrics/analyses/wording.h"

/* Uneven pacing counts if it lasted this long, or for half of a shorter run. */
#define LEAST_UNEVEN_NS (3 * NS_PER_S)

/* A 60 Hz display has a new frame at every refresh while all are shorter than this. */
#define LEAST_UNEVEN_FRAME_NS (17 * NS_PER_MS)

/* A second cause is named if it filled this share of the time lost. */
#define NOTABLE_CAUSE_SHARE 0.25

/* What the hitches of a stutter have in common. */
struct stutter_totals {
	const struct hitch *first, *last;
	int64_t shortest_ns, longest_ns;
	double usual_ms, mean_ms;
	double lost_shares[HITCH_CAUSE_COUNT];
	enum hitch_cause cause, second_cause;
};

static struct stutter_totals add_up(const struct workload *app, const struct array *hitches)
{
	struct stutter_totals totals = { .shortest_ns = INT64_MAX };
	double count = (double)hitches->size / sizeof(const struct hitch *);
	array_for_each(const struct hitch *const, each, hitches) {
		const struct hitch *hitch = totals.last = *each;
		totals.first = totals.first ? totals.first : hitch;
		totals.shortest_ns = MIN(totals.shortest_ns, hitch->frame.interval_ns);
		totals.longest_ns = MAX(totals.longest_ns, hitch->frame.interval_ns);
		totals.usual_ms += (double)hitch->usual_ns / 1e6 / count;
		totals.mean_ms += (double)hitch->frame.interval_ns / 1e6 / count;
		totals.lost_shares[hitch_find_cause(app, hitch)] +=
			(double)hitch_excess_ns(hitch) / 1e6 / count;
	}
	double *shares = totals.lost_shares;
	for (enum hitch_cause cause = 0; cause < HITCH_CAUSE_COUNT; cause++) {
		shares[cause] /= totals.mean_ms - totals.usual_ms;
		totals.cause = shares[cause] > shares[totals.cause] ? cause : totals.cause;
	}
	totals.second_cause = HITCH_UNKNOWN;
	for (enum hitch_cause cause = 0; cause < HITCH_UNKNOWN; cause++) {
		if (cause != totals.cause && shares[cause] >= NOTABLE_CAUSE_SHARE)
			totals.second_cause = cause;
	}
	return totals;
}

static void say_cause(struct finding *finding, const struct stutter_totals *totals)
{
	const char *first = hitch_wordings[totals->cause].filled_by;
	const char *second = hitch_wordings[totals->second_cause].filled_by;
	if (!first)
		finding_say(finding, " The trace does not say what filled them.");
	else if (second)
		finding_say(finding, " Of their time, %.0f %% went to %s; %.0f %% went to %s.",
			    100 * totals->lost_shares[totals->cause], first,
			    100 * totals->lost_shares[totals->second_cause], second);
	else
		finding_say(finding, " The time went to %s.", first);
	finding->advice = hitch_wordings[totals->cause].advice;
}

static void say_hitches(struct finding *finding, const struct hitch_study *study,
			const struct stutter_totals *totals)
{
	finding_say(finding, " had %" PRIu64 " hitches of ", study->count);
	if ((double)totals->longest_ns < 1.1 * (double)totals->shortest_ns)
		finding_say(finding, "about %s", pretty_quantity(totals->mean_ms, "ms").text);
	else
		finding_say(finding, "%s to %s", pretty_duration(totals->shortest_ns).text,
			    pretty_duration(totals->longest_ns).text);
	finding_say(finding, " among frames of %s", pretty_quantity(totals->usual_ms, "ms").text);
	if (study->period_ns)
		finding_say(finding, ", regularly, one every %s",
			    pretty_duration(study->period_ns).text);
	else if (study->count >= HITCHES_LEAST_REGULAR)
		finding_say(finding, ", at irregular times");
	if (study->minor_count)
		finding_say(finding, ", and %" PRIu64 " much shorter", study->minor_count);
	finding_say(finding, ".");
	say_cause(finding, totals);
	finding_cite_measure(finding, INTERVAL, totals->usual_ms, totals->mean_ms);
	finding_cite(finding, "Hitches", "", NAN, (double)study->count);
	if (study->period_ns)
		finding_cite(finding, "Time between hitches", "ms", NAN,
			     (double)study->period_ns / 1e6);
}

static bool is_paced_unevenly(const struct pacing *pacing)
{
	const struct uneven_pacing *uneven = &pacing->uneven;
	return uneven->jumps > 0 &&
	       uneven->total_ns >= MIN(LEAST_UNEVEN_NS, pacing->total_ns / 2) &&
	       uneven->long_ns / (int64_t)uneven->jumps >= LEAST_UNEVEN_FRAME_NS;
}

static void say_uneven_pacing(struct finding *finding, const struct uneven_pacing *uneven)
{
	int64_t short_ns = uneven->short_ns / (int64_t)uneven->jumps;
	int64_t long_ns = uneven->long_ns / (int64_t)uneven->jumps;
	finding_say(finding,
		    " had uneven pacing for %s: its frames kept jumping between %s and %s.",
		    pretty_duration(uneven->total_ns).text, pretty_duration(short_ns).text,
		    pretty_duration(long_ns).text);
	finding_cite(finding, "Short and long frames", "ms", (double)short_ns / 1e6,
		     (double)long_ns / 1e6);
	finding->advice = "Present on a steady beat, at a rate that the app can hold and that "
			  "divides the display's.";
}

/* An app that shares its core has uneven frames for that reason, which has its own finding. */
static bool is_told_as_lack_of_core(const struct run *run, const struct workload *app)
{
	array_for_each(const struct finding, finding, &run->findings) {
		if (finding->headline == core_taken_analysis.headline && finding->pid == app->pid)
			return true;
	}
	return false;
}

static void tell_stutter(struct run *run, const struct workload *app)
{
	const struct pacing *pacing = &app->frames->pacing;
	struct stutter_totals totals = add_up(app, &app->hitches.stutter);
	bool is_uneven = is_paced_unevenly(pacing);
	bool is_own_fault = totals.first && totals.cause < HITCH_NO_CORE;
	if ((!totals.first && !is_uneven) || (!is_own_fault && is_told_as_lack_of_core(run, app)))
		return;

	int64_t first_ns = is_uneven ? pacing->uneven.first_ns : INT64_MAX;
	if (totals.first)
		first_ns = MIN(first_ns, run_frame_start_ns(run, &totals.first->frame));
	struct finding *finding = finding_begin_for(run, &stutter_analysis, first_ns, app);
	if (is_uneven)
		finding_say(finding, "From %s ", run_moment(run, first_ns).text);
	else
		say_when(finding, run, run_frame_start_ns(run, &totals.last->frame));
	finding_say(finding, "%s", workload_label(app).text);
	if (is_uneven)
		say_uneven_pacing(finding, &pacing->uneven);
	const char *pacing_advice = finding->advice;
	if (totals.first) {
		finding_say(finding, "%s", is_uneven ? " It" : "");
		say_hitches(finding, &app->hitches, &totals);
	}
	if (is_uneven && !is_own_fault)
		finding->advice = pacing_advice;
	finding_cite(finding, "1 % low", "fps", NAN, frames_low_fps(app->frames, 1));
}

const struct analysis stutter_analysis = {
	.kind = "stutter",
	.headline = "stutter",
	.find_in_app = tell_stutter,
};
