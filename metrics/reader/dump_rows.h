/*
 * Makes frames of a timer dump's rows. Their timestamps are whatever the app chose, and the file
 * may hold several runs or have been through a spreadsheet, so intervals are given only where they
 * hold.
 */
#ifndef METRICS_READER_DUMP_ROWS_H
#define METRICS_READER_DUMP_ROWS_H

#include "metrics/reader/reader.h"

struct dump_row {
	int64_t timestamp, gpu_ns, cpu_ns;
	bool follows_header;
};

/* May reorder the rows. */
void dump_rows_add(struct reader *reader, struct dump_row *rows, size_t count);

#endif
