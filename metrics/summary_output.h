/* A summary for people and for programs. docs/summary.md describes the formats. */
#ifndef METRICS_SUMMARY_OUTPUT_H
#define METRICS_SUMMARY_OUTPUT_H

#include <stdio.h>

#include "metrics/json.h"
#include "metrics/run.h"

/* Without `in_full`, long lists are cut to what matters most. */
void summary_print_text(const struct run *run, bool in_full, FILE *out);

void summary_print_csv(const struct run *run, bool with_titles, FILE *out);

/* The caller owns the result. The second takes less memory, but its rows cannot be added to. */
struct json_object *summary_to_json(const struct run *run);
struct json_object *summary_to_compact_json(const struct run *run);

/* Fills in a row such as those of `worst`. */
void summary_put_frame(struct json_object *row, const struct run *run,
		       const struct frame_times *frame);

#endif
