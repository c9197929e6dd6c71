#include "cli/verbs/ask.h"

static int run(const struct call *call)
{
	if (!call->operands[0][0])
		return call_mistake(call, "the name is empty");
	return ask_and_print(call, &REQUEST(MARK, mark, call->operands[0]), NULL);
}

const struct verb mark_verb = {
	.name = "mark",
	.operands = "NAME",
	.min_operands = 1,
	.max_operands = 1,
	.purpose = "Put a named point in the running recordings",
	.details =
		"`gputap summary --from NAME` starts there, and --scenes takes it for the start\n"
		"of a scene. Under `gputap record -- COMMAND` it needs no daemon.\n",
	.options = { daemon_options },
	.run = run,
};
