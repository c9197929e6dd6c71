/* What a run was made on and how it ended, which decide whether its figures can be compared. */
#ifndef METRICS_COMPARE_SETUP_H
#define METRICS_COMPARE_SETUP_H

#include "metrics/run.h"

enum setup_part {
	SETUP_GPU,
	SETUP_RENDERER,
	SETUP_DRIVER,
	SETUP_SETTINGS,
	SETUP_PART_COUNT,
};

extern const char *const setup_part_names[SETUP_PART_COUNT];

struct run_setup {
	char *parts[SETUP_PART_COUNT]; /* NULL where the trace does not say */
	char *failure; /* such as "game died of signal 11"; NULL if there was none */
	bool is_cut_short;
};

void setup_init(struct run_setup *setup, const struct run *run);
void setup_finish(struct run_setup *setup);

#endif
