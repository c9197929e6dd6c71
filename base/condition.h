/*
 * The grammar of every rule, in `watch`, `summary` and `compare`: a subject, then <, <=, > or >=, a
 * number and perhaps a unit. A subject alone, such as "stall", asks whether that happened.
 * "for" and a time may come last. A user of the grammar that has no use for it must refuse it.
 */
#ifndef BASE_CONDITION_H
#define BASE_CONDITION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/problem.h"

struct condition {
	const char *subject; /* points into the text, as `amount` does */
	size_t subject_length;
	const char *amount; /* from the number on; NULL for a subject alone */
	bool is_above, allows_equal;
	double threshold;
	char unit[32];
	int64_t for_ns; /* how long it must hold, or 0 */
};

/* The problem says what is wrong without repeating the text. */
bool condition_parse(struct condition *condition, const char *text, struct problem *problem);

/* `threshold` is the condition's, in the unit of `value`. */
bool condition_holds(const struct condition *condition, double value, double threshold);

#endif
