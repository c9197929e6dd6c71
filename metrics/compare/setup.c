#include "metrics/compare/setup.h"

#include <stdlib.h>

#include "base/text.h"
#include "metrics/ranking.h"

const char *const setup_part_names[] = { "GPU", "renderer", "driver", "recording's settings" };

static void add_to_list(char **list, const char *item)
{
	if (item && item[0])
		text_add_to_list(list, "%s", item);
}

static char *describe_failure(const struct run *run)
{
	const struct run_command *command = &run->command;
	if (command->ending == COMMAND_SIGNALLED)
		return xasprintf("%s died of signal %d", command->program, command->status);
	if (command->ending == COMMAND_EXITED && command->status != 0)
		return xasprintf("%s exited with status %d", command->program, command->status);
	array_for_each(const struct finding, finding, &run->findings) {
		if (strcmp(finding->kind, "gpu_lost") == 0)
			return xstrdup("a GPU was lost");
	}
	return NULL;
}

void setup_init(struct run_setup *setup, const struct run *run)
{
	*setup = (struct run_setup){
		.failure = describe_failure(run),
		.is_cut_short =
			run->truncated || (run->command.program && run->recorder.is_present &&
					   !run->recorder.finished),
	};
	array_for_each(const struct gpu_info, gpu, &run->gpus) {
		add_to_list(&setup->parts[SETUP_GPU], gpu->name);
		add_to_list(&setup->parts[SETUP_DRIVER], gpu->driver);
	}
	const struct frames *app = rank_first_renderer(run);
	if (app) {
		add_to_list(&setup->parts[SETUP_RENDERER], app->renderer);
		add_to_list(&setup->parts[SETUP_DRIVER], app->driver);
	}
	if (run->recorder.is_present)
		setup->parts[SETUP_SETTINGS] =
			xasprintf("%s every %s", run->recorder.counters,
				  pretty_duration(run->recorder.period_ns).text);
}

void setup_finish(struct run_setup *setup)
{
	for (enum setup_part part = 0; part < SETUP_PART_COUNT; part++)
		free(setup->parts[part]);
	free(setup->failure);
}
