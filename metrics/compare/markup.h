/* Prints text from outside so that it stays text. */
#ifndef METRICS_COMPARE_MARKUP_H
#define METRICS_COMPARE_MARKUP_H

#include <stdio.h>

#include "base/util.h"

void markdown_print(FILE *out, const char *format, ...) PRINTF_LIKE(2);

/* For XML and HTML, also inside a quoted attribute. */
void xml_print(FILE *out, const char *format, ...) PRINTF_LIKE(2);

#endif
