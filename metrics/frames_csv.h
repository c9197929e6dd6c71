/* A CSV row for each frame, printed while the trace is read. */
#ifndef METRICS_FRAMES_CSV_H
#define METRICS_FRAMES_CSV_H

#include <stdio.h>

#include "metrics/run.h"

struct frames_csv {
	FILE *out;
	const struct frames *stream; /* of the latest row */
	char *stream_cells;          /* what all of its rows begin with */
};

void frames_csv_print_titles(FILE *out);

/* A read_request's `list_frame`, whose data is a struct frames_csv. */
void frames_csv_print_row(void *data, const struct run *run, const struct frames *stream,
			  const struct frame_times *frame, bool is_hitch);

/* Call it after each file. */
void frames_csv_finish(struct frames_csv *csv);

#endif
