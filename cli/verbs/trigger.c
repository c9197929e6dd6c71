#include "cli/connection.h"
#include "cli/output.h"

static int run(const struct call *call)
{
	char *name = call->operand_count ? call->operands[0] : "gputap trigger";
	return connection_run(call, &REQUEST(TRIGGER, trigger, name), output_outcome);
}

const struct verb trigger_verb = {
	.name = "trigger",
	.operands = "[NAME]",
	.max_operands = 1,
	.purpose = "Make the flight recorders save their history",
	.options = { daemon_options, format_options },
	.run = run,
};
