#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/settings.h"
#include "cli/targets.h"

static const struct verb_option options[] = {
	{ "output", 'o', "FILE", "the trace; - is stdout (gputap-DATE-TIME.pftrace)" },
	{ "force", 0, NULL, "replace FILE, once the new trace is whole" },
	{ "passes", 0, NULL, "time and count each Vulkan pass and dispatch; this slows the app" },
	{ "unlock", 0, NULL, "set drivers' global switches, and put them back after" },
#ifndef GPUTAP_RECORDER_ONLY
	{ "app", 0, "PACKAGE", "with --adb: only this app's frames; restarts a debuggable one" },
#endif
	{ "quiet", 'q', NULL, "print no summary" },
	{ 0 },
};

static int summarize(const struct call *call, const char *path)
{
	log_info("wrote %s", path);
#ifdef GPUTAP_RECORDER_ONLY
	(void)call;
	return EXIT_SUCCESS;
#else
	return call_option(call, "quiet") ? EXIT_SUCCESS
					  : print_recorded_summary(path, call->format);
#endif
}

static bool record(const struct call *call, struct recording_options *chosen,
		   struct destination *trace, struct command_run *command, struct problem *problem)
{
	if (!settings_from_call(chosen, call, problem) ||
	    !destination_init(trace, call, call_option(call, "output"), problem))
		return false;
	const char *program = call->operands[0];
	if (program && strchr(program, '/') && destination_is_input(trace, program))
		return problem_set(problem, true,
				   "the trace would replace the command; pass another -o");
	command_init(command, call->operands, &chosen->settings);
	return call->target->record(call, &chosen->settings, trace, command, problem);
}

static int run(const struct call *call)
{
	struct recording_options chosen;
	struct destination trace = { 0 };
	struct command_run command = { 0 };
	struct problem problem;
	int status =
		record(call, &chosen, &trace, &command, &problem) ? 0 : call_fail(call, &problem);
	int command_status = command_exit_status(&command);
	command_finish(&command);
	recording_options_finish(&chosen);

	/* The command's last processes may have removed it since it was closed. */
	if (trace.is_kept && access(trace.path, F_OK) < 0) {
		log_error("%s was removed as the command ended", trace.path);
		status = EXIT_FAILURE;
	} else if (trace.is_kept && status) {
		log_info("%s holds what was recorded until now", trace.path);
	} else if (trace.is_kept) {
		status = summarize(call, trace.path);
	}
	return command_status ? command_status : status;
}

const struct verb record_verb = {
	.name = "record",
	.operands = "[-- COMMAND...]",
	.max_operands = SIZE_MAX,
	.takes_command = true,
	.purpose = "Record a trace, and print its summary",
	.details =
		"Records until the duration is over, COMMAND and all that it started have ended,\n"
		"or Ctrl-C. COMMAND's frames are timed, its exit status is passed on, and its\n"
		"processes are ended if the duration is over first. Uses the daemon if there is\n"
		"one, and otherwise records by itself.\n\n"
		"With --adb the recording runs on the device and outlasts unplugging. COMMAND\n"
		"runs on this computer, so it can be a script that drives the device.\n",
	.options = { options, settings_options, daemon_options, root_options, format_options },
	.run = run,
};
