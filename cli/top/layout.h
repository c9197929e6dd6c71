/* What `top` says of a reading, as an array of struct top_line. */
#ifndef CLI_TOP_LAYOUT_H
#define CLI_TOP_LAYOUT_H

#include "cli/top/history.h"
#include "cli/top/lines.h"

struct top_layout {
	const Gputap__Reading *reading;
	struct top_history *history; /* NULL for no graphs */
	size_t width;                /* lists of counters are wrapped to fit */
	size_t graph_rows; /* of each graph in a block */
	bool shows_every_counter;    /* and not only those that tell of a bottleneck */
	bool sorts_by_memory;
};

/* A block for each GPU, with all that is known of it. */
void layout_gpu_blocks(const struct top_layout *layout, struct array *lines);

/* For many GPUs: a row for each, and then what is wrong with any. It needs the history. */
void layout_gpu_rows(const struct top_layout *layout, struct array *lines);

/* A block for the app whose frames the history follows, if there is one. */
void layout_app(const struct top_layout *layout, struct array *lines);

/* Adds the table with at most `limit` rows, and returns how many it left out. */
size_t layout_processes(const struct top_layout *layout, size_t limit, struct array *lines);

#endif
