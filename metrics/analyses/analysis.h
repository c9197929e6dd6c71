/* One kind of finding. Each has a file with its rule and its words, and a row in analyses.c. */
#ifndef METRICS_ANALYSES_ANALYSIS_H
#define METRICS_ANALYSES_ANALYSIS_H

#include "metrics/analyses/change.h"

/* A test on a change, and the words for one that passes it. */
struct analysis_explanation {
	bool (*fits)(const struct change *change);
	void (*say)(struct finding *finding, const struct change *change);
};

/* All but the kind is optional. */
struct analysis {
	const char *kind;
	const char *headline; /* its part of "game (4021) ran at 42 fps, with ..." */
	struct analysis_explanation of_change;     /* its words follow "At 10:40 " */
	struct analysis_explanation of_steady_run; /* its words follow "At 42 fps, game (4021) " */
	/*
	 * Whether a change is worth telling, by default change_hurt_frames or a lack of frames. It
	 * is asked last, since the steps of a slide may each be too small.
	 */
	bool (*matters)(const struct change *change);
	enum {
		ABOUT_APP,
		ABOUT_GPU, /* told once for all apps there, and also where there are none */
		ABOUT_CPU, /* its findings name no GPU */
		ABOUT_RUN, /* it is found with or without frames, as those about a GPU are */
	} subject;

	/* These add findings of their own. The app has frames, unless the subject is the GPU. */
	void (*find_in_app)(struct run *run, const struct workload *app);
	void (*find_in_run)(struct run *run);
};

extern const struct analysis throttling_analysis, core_taken_analysis, cpu_throttling_analysis,
	cpu_bound_analysis, other_process_analysis, more_work_analysis, gpu_bound_analysis,
	unknown_analysis, bottleneck_analysis, stall_analysis, stutter_analysis, hang_analysis,
	memory_growth_analysis, gpu_lost_analysis, crash_analysis;

#endif
