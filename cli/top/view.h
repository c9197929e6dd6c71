/* The full-screen view of `top`: what it shows of the latest reading, and what its keys do. */
#ifndef CLI_TOP_VIEW_H
#define CLI_TOP_VIEW_H

#include "cli/top/layout.h"
#include "cli/top/recorder.h"

/* The caller sets the first four, and opens the screen. */
struct top_view {
	const struct call *call;
	int64_t period_ns;
	const char *socket_name;  /* of an engine in this process, or NULL */
	struct top_layout layout; /* it has no reading before the first */

	Gputap__Reply *reply; /* that holds the reading */
	struct top_history history;
	struct top_recorder recorder;
	size_t first_line;
	bool sorts_by_memory;
};

/* Takes a reply that has a reading, and shows it. */
void top_view_show(struct top_view *view, Gputap__Reply *reply);

/* Does what the keys that are waiting ask for. Returns false if the user has quit. */
bool top_view_update(struct top_view *view);

/* Closes the screen, and completes a recording that is running. */
void top_view_finish(struct top_view *view);

#endif
