/* Runs gputap-load, on this computer or on the device, and keeps what it reports. */
#ifndef CLI_SELFTEST_LOAD_H
#define CLI_SELFTEST_LOAD_H

#include "cli/selftest/plan.h"
#include "cli/target.h"
#include "metrics/run.h"

struct load {
	const struct call *call;
	int64_t duration_ns;      /* of the whole plan */
	char nodes[128];          /* see probes/app/load/protocol.h */
	struct adb_device *phone; /* or NULL */
	char *path;

	char renderer[256], version[256];
	int64_t device; /* enum load_device */
	int64_t cells;
	int64_t figures[STEP_COUNT][LOAD_FIGURE_COUNT];
};

/* The caller has set the first three members. This finds the program, and pushes it if need be. */
bool load_prepare(struct load *load, struct problem *problem);
void load_finish(struct load *load);

/* Runs the steps from `first` to `last`. */
bool load_run(struct load *load, enum plan_step first, enum plan_step last,
	      struct problem *problem);

/* The same in a recording, whose counters have all their spans. Returns NULL on failure. */
struct run *load_record(struct load *load, enum plan_step first, enum plan_step last,
			Gputap__Settings *settings, struct problem *problem);

/* A time of the plan, as it is at this duration. */
int64_t load_scale_ns(const struct load *load, int ms);

#endif
