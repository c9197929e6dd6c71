/* Two stretches of a workload side by side, and the tests on them that several analyses share. */
#ifndef METRICS_ANALYSES_CHANGE_H
#define METRICS_ANALYSES_CHANGE_H

#include "metrics/analyses/workload.h"

#define NOTABLE_RATIO 1.1        /* of a time, a share or a count of cycles */
#define NOTABLE_CLOCK_RATIO 1.05 /* clocks are not noisy, and move in small steps */
#define NOTABLE_RIVAL_PERCENT 15
#define SATURATED_PERCENT 90
#define BUSY_THREAD_PERCENT 80
#define NOTABLE_WAITING_PERCENT 25 /* for a core */

/* A CPU's speed wanders with its neighbours' load, and a software driver's times wander with it. */
#define NOTABLE_SOFTWARE_RATIO 1.5

/* Frames this short outrun any display, so their rate needs no finding. */
#define FAST_ENOUGH_MS 4

/* From this share on, one value is said to fill another, as GPU time may fill a frame. */
#define MOST 0.85

/* In a steady run both stretches are the whole of it. */
struct change {
	const struct workload *workload;
	const struct analysis *cause; /* NULL if nothing got worse */
	struct levels before, after;
	struct rival rival;
	int64_t first_ns, last_ns; /* the first and last of its steps */
	int64_t undone_ns;         /* when it was over, or 0 */
};

static inline double change_ratio(const struct change *change, enum measure measure)
{
	return change->after.of[measure] / change->before.of[measure];
}

static inline bool change_rose(const struct change *change, enum measure measure)
{
	return change_ratio(change, measure) >= NOTABLE_RATIO;
}

static inline bool change_clock_fell(const struct change *change, enum measure measure)
{
	return change_ratio(change, measure) <= 1 / NOTABLE_CLOCK_RATIO;
}

/* Whether the app has frames, and they came more slowly or took the GPU longer, by any amount. */
bool change_slowed_frames(const struct change *change);

/* Whether frames came notably more slowly, at a rate where that matters. */
bool change_cost_frames(const struct change *change);

/* Whether it cost frames, or GPU time rose by a notable share of a frame's budget. */
bool change_hurt_frames(const struct change *change);

/* Whether another process is known to have taken a notable share of the GPU. */
bool change_has_rival(const struct change *change);

/* Whether CPU and GPU time rose as one, with no busy counter to say which waits for which. */
bool change_is_entangled(const struct change *change);

/* Whether a thread's work set the pace afterwards, while the GPU had time to spare. */
bool change_left_cpu_limiting(const struct change *change);

/* These take the `of` of a struct levels. */
bool gpu_is_saturated(const double *level);
bool gpu_fills_frames(const double *level);
double gpu_work_ms(const double *level);
bool thread_is_busy(const double *level);    /* it ran, or tried to, nearly all the time */
bool threads_are_known(const double *level); /* well enough to say that none was busy */
double thread_work_ms(const double *level);
bool app_fills_its_cores(const double *level);
bool system_reports_heat(const double *level);
bool frames_are_paced(const double *level);  /* they keep to a common rate of displays */
bool frames_fall_short(const double *level); /* they are not paced, and more could be shown */

/* The lowest common rate of displays that frames at this interval do not exceed, or NaN. */
double display_rate_aimed_at(double interval_ms);

#endif
