/* A reading for programs. docs/top.md describes both formats. */
#ifndef CLI_TOP_DATA_H
#define CLI_TOP_DATA_H

#include <stdbool.h>
#include <stdio.h>

#include "protos/control.pb-c.h"

void top_print_json(const Gputap__Reading *reading, FILE *out);
void top_print_csv(const Gputap__Reading *reading, bool with_titles, FILE *out);

#endif
