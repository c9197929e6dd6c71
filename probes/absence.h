/*
 * Why a GPU has no counter for a role, for `gputap doctor`. Unlike obstacles, these stay out of
 * traces and warnings, since most GPUs lack something and that is no fault.
 *
 * A probe may explain a role itself. More often it explains an input, such as a closed file, and
 * the reason passes to each role whose formula needs that input.
 */
#ifndef PROBES_ABSENCE_H
#define PROBES_ABSENCE_H

#include "base/array.h"
#include "base/role.h"

struct role_absence {
	enum role role;     /* ROLE_NONE with no name stands for every role */
	const char *source; /* a string constant */
	const char *name;   /* in that source's formulas, or NULL */
	const char *reason;
	const char *fix; /* or NULL */
};

/* `absences` is an array of struct role_absence. It copies the name, the reason and the fix. */
void absences_add(struct array *absences, struct role_absence absence);
void absences_finish(struct array *absences);

/* If the formula needs a name that is explained, adds `effect` with the same reason and fix. */
void absences_pass_on(struct array *absences, const char *formula, struct role_absence effect);

/* The first reason that was given for the role, or NULL. */
const struct role_absence *absences_find(const struct array *absences, enum role role);

#endif
