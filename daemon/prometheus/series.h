/* Series, added in any order and printed by family as Prometheus's text format requires. */
#ifndef DAEMON_PROMETHEUS_SERIES_H
#define DAEMON_PROMETHEUS_SERIES_H

#include <stdio.h>

#include "base/array.h"
#include "base/util.h"

/* Adds name="value" to an array of char, which starts out empty. Any value stays text. */
void labels_add(struct array *labels, const char *name, const char *value);

/*
 * `list` starts out empty, and `labels` may be NULL. The name gets "gputap_" before it, and is a
 * counter's if it ends in "_total". The first help that a name comes with is used.
 */
void prometheus_add(struct array *list, const char *name, const struct array *labels, double value,
		    const char *help_format, ...) PRINTF_LIKE(5);

/* Leaves the list empty. */
void prometheus_print(struct array *list, FILE *out);

#endif
