/* Where a call's engine runs. cli/targets.c lists the places; a verb only uses call->target. */
#ifndef CLI_TARGET_H
#define CLI_TARGET_H

#include "cli/command.h"
#include "cli/connection.h"
#include "cli/destination.h"
#include "protos/capture.pb-c.h"

struct target {
	const char *option; /* that chooses it, or NULL for the default */

	/* Connects, sends the request and receives the first reply. */
	bool (*ask)(struct connection *connection, const struct call *call,
		    const Gputap__Request *request, struct problem *problem);

	/* All of `record`. Opens the trace once the recording has started, and closes it. */
	bool (*record)(const struct call *call, Gputap__Settings *settings,
		       struct destination *trace, struct command_run *command,
		       struct problem *problem);

	/* What the probes read there, for message_destroy; or NULL. */
	Gputap__Capture *(*capture)(const struct call *call, struct problem *problem);

	/* The rest may be NULL. Undoes what a `record` began there and could not end. */
	bool (*tidy)(const struct call *call, struct problem *problem);

	/* These append to our copy, and remove, what others recorded beside a finished trace. */
	bool (*add_parts)(const struct call *call, const char *trace_name, struct destination *copy,
			  struct problem *problem);
	void (*remove_parts)(const struct call *call, const char *trace_name);
};

/* Call connection_close either way. */
static inline bool target_ask(struct connection *connection, const struct call *call,
			      const Gputap__Request *request, struct problem *problem)
{
	*connection = CONNECTION_INIT;
	return call->target->ask(connection, call, request, problem);
}

static inline bool target_tidy(const struct call *call, struct problem *problem)
{
	return !call->target->tidy || call->target->tidy(call, problem);
}

#endif
