/*
 * Who may fill how much of the trace folder, and which incidents give way. It touches no disk.
 * docs/flight-recorder.md has the rules.
 */
#ifndef DAEMON_SINKS_QUOTA_H
#define DAEMON_SINKS_QUOTA_H

#include <stdatomic.h>

#include "base/array.h"
#include "daemon/sinks/trace_file.h"

struct quota {
	int64_t limit_bytes;

	/* The control thread sets these two. */
	_Atomic int64_t set_aside_bytes; /* for the incidents of the flight recorders that run */
	atomic_int frame_watchers;       /* those of them that have a frame rule */

	int64_t used_bytes;
	struct array accounts; /* struct account, one for each owner */
};

void quota_finish(struct quota *quota);

void quota_charge(struct quota *quota, int64_t owner, int64_t bytes);

/* Whether the owner may add so much, and whether an incident is to be removed first. */
bool quota_allows(struct quota *quota, int64_t owner, int64_t bytes);
bool quota_wants_room(struct quota *quota, int64_t owner, int64_t bytes);

/*
 * Adds to `chosen` a pointer to each of the files, which are oldest first, that is to give way.
 * Chooses none unless that makes enough room. Leaves the quota counted as if all were still there.
 */
void quota_choose(struct quota *quota, const struct array *files, int64_t owner, int64_t bytes,
		  struct array *chosen);

#endif
