/* Why something cannot be done, for the user who asked. */
#ifndef BASE_PROBLEM_H
#define BASE_PROBLEM_H

#include <stdbool.h>

#include "base/util.h"

#define PROBLEM_MAX 512

struct problem {
	char text[PROBLEM_MAX];
	bool is_mistake; /* in what was asked */
};

/* Sets the problem's text and returns false, so that a check can end with it. */
bool problem_set(struct problem *problem, bool is_mistake, const char *format, ...) PRINTF_LIKE(3);

#endif
