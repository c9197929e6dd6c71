#include "cli/output.h"
#include "cli/verbs/ask.h"

static int run(const struct call *call)
{
	char *name = call->operand_count ? call->operands[0] : "gputap trigger";
	return ask_and_print(call, &REQUEST(TRIGGER, trigger, name), output_outcome);
}

const struct verb trigger_verb = {
	.name = "trigger",
	.operands = "[NAME]",
	.max_operands = 1,
	.purpose = "Make the flight recorders save their history",
	.options = { daemon_options, format_options },
	.run = run,
};
