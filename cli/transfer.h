/* A trace on its way from the daemon into our file. */
#ifndef CLI_TRANSFER_H
#define CLI_TRANSFER_H

#include "cli/target.h"

struct transfer {
	const struct call *call;
	const char *name;
	Gputap__FileStamp fetched;
	bool has_timed_out; /* the daemon is stopped or hung */
};

/* With no destination, the bytes are dropped. */
bool transfer_fetch(struct transfer *transfer, struct destination *destination,
		    struct problem *problem);

/* Call this once our copy is closed. The daemon keeps a file that is not the one fetched. */
bool transfer_remove(struct transfer *transfer, struct problem *problem);

#endif
