/* Prints markup of our own, in which each %s is text from outside and stays text. */
#ifndef METRICS_COMPARE_MARKUP_H
#define METRICS_COMPARE_MARKUP_H

#include <stdio.h>

#include "base/util.h"

enum markup {
	MARKDOWN,
	XML, /* or HTML; also inside a quoted attribute */
};

/* The format has no conversion but %s. */
void markup_print(enum markup markup, FILE *out, const char *format, ...) PRINTF_LIKE(3);

#endif
