/* A trace on its way from the daemon into our file. */
#ifndef CLI_TRANSFER_H
#define CLI_TRANSFER_H

#include "cli/target.h"

/* Gives the stamp of what was fetched. With no destination, the bytes are dropped. */
bool transfer_fetch(const struct call *call, const char *name, struct destination *destination,
		    Gputap__FileStamp *fetched, struct problem *problem);

/* Call this once our copy is closed. The daemon keeps a file that is not the one fetched. */
bool transfer_remove(const struct call *call, const char *name, Gputap__FileStamp *fetched,
		     struct problem *problem);

#endif
