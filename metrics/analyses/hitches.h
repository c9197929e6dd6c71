/* Which of an app's hitches its user would mind, and whether they add up to stutter. */
#ifndef METRICS_ANALYSES_HITCHES_H
#define METRICS_ANALYSES_HITCHES_H

#include "metrics/pacing.h"

/* Fewer hitches than this are neither regular nor irregular. */
#define HITCHES_LEAST_REGULAR 4

struct hitch_study {
	const struct hitch *stall; /* one freeze that stands alone, or NULL */

	/* The rest is about the hitches that make up stutter, of which there may be none. */
	struct array stutter; /* const struct hitch *, in time order */
	uint64_t count;       /* which is more than the list's if not all were kept */
	uint64_t minor_count; /* others, too short beside those to share their cause */
	int64_t period_ns;    /* 0 unless they came at regular times */
};

/* The caller finishes the list. */
struct hitch_study hitches_study(const struct pacing *pacing);

static inline int64_t hitch_excess_ns(const struct hitch *hitch)
{
	return hitch->frame.interval_ns - hitch->usual_ns;
}

#endif
