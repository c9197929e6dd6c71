/* Finds the processes that the commands of `gputap record` have started. */
#ifndef PROBES_SYSTEM_DESCENDANTS_H
#define PROBES_SYSTEM_DESCENDANTS_H

#include "probes/source.h"

/* Processes past this many are not looked at. */
#define DESCENDANTS_MAX_LISTED 32768

/* All zeros is a search that has seen nothing. */
struct descendant_search {
	int32_t ancestors[INTEREST_MAX_ANCESTORS];
	unsigned age; /* calls since the ancestors changed */

	/* The last two listings of /proc, which is in rising order. */
	int32_t listings[2][DESCENDANTS_MAX_LISTED];
	size_t listed_count;
	unsigned latest;
};

/* Returns whether the ancestors have changed. All descendants will then be found anew. */
bool descendants_take_ancestors(struct descendant_search *search,
				const struct process_interest *interest);

/*
 * Call it at each tick. Every few ticks it lists /proc, and calls `found` for the descendants that
 * were not in the listing before. Only those new processes have their files read.
 */
void descendants_find_new(struct descendant_search *search, void (*found)(void *data, int32_t pid),
			  void *data);

#endif
