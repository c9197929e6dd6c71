/* Which processes matter most, for outputs that cannot list all. The caller finishes the arrays. */
#ifndef METRICS_RANKING_H
#define METRICS_RANKING_H

#include "metrics/run.h"

struct gpu_user {
	int32_t pid;
	const char *name;
	struct tally busy, memory;
};

/* The processes that those tracks are of, by the GPU time that they took and then by memory. */
struct array rank_gpu_users(struct track *const *tracks, size_t count);

struct ranked_app {
	struct frames *const *frames; /* its part of the run's: whole frames, then passes */
	size_t count;
};

/* Those that are judged first, and then by their number of frames. */
struct array rank_drawing_apps(const struct run *run);

/* The busiest of the judged that name their renderer, with streams before submissions; or NULL. */
const struct frames *rank_first_renderer(const struct run *run);

#endif
