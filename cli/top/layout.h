/* What `top` says of a reading, as an array of struct top_line. */
#ifndef CLI_TOP_LAYOUT_H
#define CLI_TOP_LAYOUT_H

#include "cli/top/history.h"
#include "cli/top/lines.h"

struct top_layout {
	const Gputap__Reading *reading;
	struct top_history *history; /* NULL for no graphs */
	size_t width;                /* lists of counters are wrapped to fit */
	size_t graph_rows;           /* of each graph in a block */
	bool shows_every_counter;    /* and not only those that tell of a bottleneck */
};

/* A block for each GPU, with all that is known of it, and one for the history's app. */
void layout_gpu_blocks(const struct top_layout *layout, struct array *lines);

/* These two take less room, and need the history. A row for each GPU, and a graph of its load. */
void layout_gpu_graphs(const struct top_layout *layout, struct array *lines);

/* A row for each GPU, which ends in that graph. */
void layout_gpu_rows(const struct top_layout *layout, struct array *lines);

#define PROCESS_HEADING_LINES 2

/* Adds the table of at most `limit` struct top_row, and returns how many it left out. */
size_t layout_processes(const struct top_layout *layout, const struct array *rows, size_t limit,
			struct array *lines);

#endif
