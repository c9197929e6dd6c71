#include "metrics/analyses/hitch_cause.h"

#include "base/clock.h"

#define FALLEN_CLOCK_SHARE 0.7

/* Threads are sampled this often, and a wait shows in the one or two samples that it touches. */
#define THREAD_PERIOD_NS (200 * NS_PER_MS)
#define QUIET_PERCENTILE 25
#define MOST_SLOWDOWN_BY_SHARING 6

const struct hitch_wording hitch_wordings[HITCH_CAUSE_COUNT] = {
	[HITCH_COMPILE] = { "compiling shaders", "Compile shaders and pipelines while loading, or "
						 "keep a cache of them." },
	[HITCH_CPU_WORK] = { "the app's own CPU work, on the thread that draws",
			     "Profile that thread, with perf or simpleperf, at those moments." },
	[HITCH_GPU_WORK] = { "work on the GPU", "Look for what only those frames draw or upload; "
						"record --passes times each Vulkan pass." },
	[HITCH_CLOCK] = { "a GPU clock that had fallen",
			  "Check the GPU's governor, and its heat and power limits." },
	[HITCH_NO_CORE] = { "waiting for a CPU core", "See in top what else runs, and check the "
						      "app's CPU affinity and quota." },
	[HITCH_WAIT] = { "waiting: the thread that draws was asleep",
			 "Look for a sleep, a lock, a read from disk or another thread that it "
			 "waits for." },
	[HITCH_NOT_GPU] = { "something other than the GPU",
			    "Profile the thread that draws, for both its work and its waits." },
	[HITCH_UNKNOWN] = { NULL,
			    "Record the app with gputap's GL or Vulkan layer, which times the "
			    "parts of each frame." },
};

static bool explains(const struct hitch *hitch, int64_t ns, int64_t usual_ns)
{
	return ns != FRAME_UNKNOWN && 2 * (ns - MAX(usual_ns, 0)) >= hitch_excess_ns(hitch);
}

static struct tally tally_during(const struct track *track, const struct hitch *hitch,
				 int64_t margin_ns)
{
	int64_t end_ns = frame_end_ns(&hitch->frame);
	return timeline_tally(&track->series.timeline,
			      MAX(end_ns - hitch->frame.interval_ns - margin_ns, 0),
			      end_ns + margin_ns);
}

/* A long run's buckets are wide, so a low clock in one counts only if most buckets have none. */
static bool clock_fell(const struct workload *app, const struct hitch *hitch, enum role role)
{
	const struct track *clock = workload_track(app, 0, role);
	double lowest = clock ? tally_min(tally_during(clock, hitch, 0)) : NAN;
	if (!(lowest > 0))
		return false;
	size_t higher = 0;
	for (size_t i = 0; i < app->grid.count; i++)
		higher += FALLEN_CLOCK_SHARE *
				  tally_min(grid_bucket(&app->grid, &clock->series, i)) >=
			  lowest;
	return 2 * higher > app->grid.count;
}

/* How much longer than in a quiet stretch the thread that draws waited for a core. */
static int64_t core_wait_ns(const struct workload *app, const struct hitch *hitch)
{
	array_for_each(struct track *const, each, &app->grid.run->system_tracks) {
		const struct track *track = *each;
		if (track->role != ROLE_THREAD_WAITING || track->pid != app->pid ||
		    track->tid != hitch->frame.tid)
			continue;
		struct tally around = tally_during(track, hitch, THREAD_PERIOD_NS / 2);
		double quiet = histogram_percentile(&track->series.histogram, QUIET_PERCENTILE);
		/* A long run's buckets hold far more than a hitch, so the top sample limits it. */
		double waited_ns =
			fmin(around.sum - quiet * around.weight,
			     (tally_max(around) - quiet) *
				     (double)(hitch->frame.interval_ns + THREAD_PERIOD_NS)) /
			100;
		return (int64_t)fmin(fmax(waited_ns, 0), (double)hitch->frame.interval_ns);
	}
	return 0;
}

/* Extra work takes several times as long on a core that is shared, and is still the cause. */
static bool thread_worked(const struct hitch *hitch, int64_t waited_ns)
{
	int64_t thread_ns = hitch->frame.thread_cpu_ns, usual_ns = hitch->usual_thread_cpu_ns;
	int64_t extra_ns = thread_ns - MAX(usual_ns, 0);
	return explains(hitch, thread_ns, usual_ns) ||
	       (extra_ns > usual_ns &&
		MOST_SLOWDOWN_BY_SHARING * extra_ns >= hitch_excess_ns(hitch) &&
		explains(hitch, thread_ns + waited_ns, usual_ns));
}

enum hitch_cause hitch_find_cause(const struct workload *app, const struct hitch *hitch)
{
	const struct frame_times *frame = &hitch->frame;
	if (explains(hitch, frame->compile_ns, 0))
		return HITCH_COMPILE;

	/* Some drivers spin while they wait for the GPU. A software driver's time is the CPU's. */
	bool gpu_worked = explains(hitch, hitch->recent_gpu_ns, hitch->usual_gpu_ns);
	if (gpu_worked && !app->software_driver)
		return clock_fell(app, hitch, ROLE_FREQUENCY) ? HITCH_CLOCK : HITCH_GPU_WORK;
	int64_t waited_ns = core_wait_ns(app, hitch);
	if (thread_worked(hitch, waited_ns))
		return HITCH_CPU_WORK;
	if (explains(hitch, waited_ns, 0))
		return HITCH_NO_CORE;
	if (gpu_worked)
		return HITCH_GPU_WORK;
	/* The clock itself also falls when a hitch leaves the GPU idle, but its limit does not. */
	if (frame->gpu_ns == FRAME_UNKNOWN && clock_fell(app, hitch, ROLE_FREQUENCY_LIMIT))
		return HITCH_CLOCK;
	if (frame->thread_cpu_ns != FRAME_UNKNOWN)
		return HITCH_WAIT;
	return frame->gpu_ns != FRAME_UNKNOWN ? HITCH_NOT_GPU : HITCH_UNKNOWN;
}
