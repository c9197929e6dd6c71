/*
 * Arithmetic over a source's inputs: + - * /, parentheses, numbers, min(a, b, ...), max(a, b, ...)
 * and names. A level's name is its reading, a total's name is its rise over the interval, and `t`
 * is the measured length of the interval in seconds.
 */
#ifndef PROBES_FORMULA_H
#define PROBES_FORMULA_H

#include <stdbool.h>
#include <stddef.h>

#include "base/array.h"

struct formula {
	struct array inputs; /* unsigned: the index of each input that it uses, once */
	struct array steps;  /* private */
};

/* Returns the formula that a name stands for, or NULL. */
typedef const struct formula *(*formula_lookup)(const void *scope, const char *name);

/* Returns 0, -ENOENT for an unknown name, or -EINVAL. Only a success needs formula_finish. */
int formula_init(struct formula *formula, const char *text, formula_lookup lookup,
		 const void *scope);
void formula_init_input(struct formula *formula, unsigned index);
void formula_init_number(struct formula *formula, double number);
void formula_finish(struct formula *formula);

/* Whether it uses `t`. */
bool formula_uses_time(const struct formula *formula);

bool formula_mentions(const char *text, const char *name);

/* NaN if any input is NaN, or anything is divided by zero. */
double formula_evaluate(const struct formula *formula, const double *inputs, double seconds);

#endif
