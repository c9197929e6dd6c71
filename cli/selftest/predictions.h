/* What a counter of each role must show for the load's work, on any GPU. */
#ifndef CLI_SELFTEST_PREDICTIONS_H
#define CLI_SELFTEST_PREDICTIONS_H

#include "base/role.h"
#include "cli/selftest/plan.h"

enum prediction_kind {
	PREDICT_PER_FRAME,           /* a rate, to which each frame adds the value */
	PREDICT_WHILE_DRAWING,       /* the value while a frame is being drawn, and otherwise 0 */
	PREDICT_CLOCK_WHILE_DRAWING, /* the same, times the GPU's frequency */
	PREDICT_RATIO,               /* the value, however much is drawn */
};

struct prediction {
	enum role role;
	enum plan_step step;
	enum prediction_kind kind;
	double value;
	double least, most; /* the multiples of it that a right counter may show */
};

/* Ends with ROLE_NONE. */
extern const struct prediction predictions[];

#endif
