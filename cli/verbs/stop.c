#include "base/parse.h"
#include "cli/output.h"
#include "cli/verbs/ask.h"

static int run(const struct call *call)
{
	int64_t id = 0;
	if (call->operand_count &&
	    (!parse_integer(call->operands[0], &id) || id < 1 || id > UINT32_MAX))
		return call_mistake(call, "\"%s\" is not an id from `gputap status`",
				    call->operands[0]);
	int status = ask_and_print(call, &REQUEST(STOP, stop, (uint32_t)id), output_outcome);
	struct problem problem;
	/* A daemon that was killed has no recording to stop, and may have left more to undo. */
	return target_tidy(call, &problem) || status ? status : call_fail(call, &problem);
}

const struct verb stop_verb = {
	.name = "stop",
	.operands = "[ID]",
	.max_operands = 1,
	.purpose = "Stop a background recording or a flight recorder",
	.details = "Without ID it stops the only background recording, and never a flight\n"
		   "recorder. It returns once the trace is complete.\n",
	.options = { daemon_options, format_options },
	.run = run,
};
