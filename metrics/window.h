/* The part of a trace that counts: --from and --to. */
#ifndef METRICS_WINDOW_H
#define METRICS_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

struct window_edge {
	enum {
		EDGE_OPEN,
		EDGE_AFTER_START,
		EDGE_BEFORE_END,
		EDGE_MARK,
		EDGE_AT, /* a time on the trace clock, which an earlier reading has given */
	} kind;
	int64_t offset_ns;
	const char *mark; /* points into the parsed text */
};

/*
 * "90s" or "1:30" after the start, "-10s" before the end, or the name of a mark, with "mark:"
 * before it if it could be taken for a time. Fails for a number without a unit, and for no text.
 */
bool window_edge_parse(const char *text, struct window_edge *edge);

#endif
