/* What a self-test found, and how that is printed. */
#ifndef CLI_SELFTEST_OUTCOME_H
#define CLI_SELFTEST_OUTCOME_H

#include "cli/selftest/load.h"

/* As for the other verbs that judge. */
#define OUTCOME_EXIT_WRONG 3
#define OUTCOME_EXIT_UNDECIDED 4

struct selftest_outcome {
	const struct load *load;
	const Gputap__Gpu *gpu;         /* or NULL */
	const char *no_counters_reason; /* or NULL, if they were recorded */
	double idle_busy;               /* in percent, or NaN */
	bool is_too_busy;
	struct array checks; /* struct check */
};

/* Returns the exit status. */
int outcome_print(const struct selftest_outcome *outcome, enum output_format format);

#endif
