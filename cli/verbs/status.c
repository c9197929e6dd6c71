#include <stdlib.h>

#include "cli/output.h"
#include "cli/verbs/ask.h"

static int print_status(const Gputap__Reply *reply, const struct call *call)
{
	if (reply->n_recordings || call->format != FORMAT_TEXT)
		return output_recordings(reply->recordings, reply->n_recordings, call->format);
	puts("gputapd is running, and has nothing to record.");
	return EXIT_SUCCESS;
}

static int run(const struct call *call)
{
	return ask_and_print(call, &REQUEST(STATUS, status, true), print_status);
}

const struct verb status_verb = {
	.name = "status",
	.purpose = "Show the daemon's recordings, running and recently ended",
	.options = { daemon_options, format_options },
	.run = run,
};
