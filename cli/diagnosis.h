/* What `doctor` says: which sources are on, and why the others are not. */
#ifndef CLI_DIAGNOSIS_H
#define CLI_DIAGNOSIS_H

#include <stdio.h>

#include "cli/verb.h"
#include "protos/control.pb-c.h"

/* On stdout. Returns the exit status. */
int diagnosis_print(const Gputap__Inventory *inventory, enum output_format format);

/* The text has no UUIDs, which the other formats do. */
void diagnosis_print_text(const Gputap__Inventory *inventory, FILE *out);

#endif
