/* Which counters a recording's settings choose. */
#ifndef DAEMON_RECORDING_SELECTION_H
#define DAEMON_RECORDING_SELECTION_H

#include "daemon/inventory.h"
#include "daemon/recording/choice.h"
#include "protos/control.pb-c.h"

struct counter_selection {
	const Gputap__Settings *settings;
	struct inventory *inventory;
	struct array patterns; /* struct pattern */
	bool needs_resets;     /* so a source that reports them has a counter chosen */
};

/* Borrows the settings. */
void selection_init(struct counter_selection *selection, const Gputap__Settings *settings,
		    struct inventory *inventory);
void selection_finish(struct counter_selection *selection);

void selection_add_pattern(struct counter_selection *selection, const char *pattern);
bool selection_has_gpu(const struct counter_selection *selection, uint32_t gpu_id);

/* Adds a struct counter_choice for each chosen counter of a source. */
void selection_choose(struct counter_selection *selection, struct source *source,
		      struct array *choices);

/* The same for every source of the chosen GPUs, and of the system. */
void selection_choose_all(struct counter_selection *selection, struct array *choices);

/* A pattern that has matched nothing so far, or NULL. */
const char *selection_unmatched(const struct counter_selection *selection);

/*
 * Whether a name or its key is the pattern, or the name matches it as a glob, in any letter case.
 */
bool pattern_matches(const char *pattern, const char *name);

#endif
