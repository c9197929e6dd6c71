#include <stdint.h>
#include <stdlib.h>

#include "base/log.h"
#include "cli/adb/adb.h"
#include "cli/foreground.h"
#include "cli/settings.h"
#include "cli/unlock.h"
#include "protos/optional.h"

static const struct verb_option options[] = {
	{ "output", 'o', "FILE", "the trace; - is stdout (gputap-DATE-TIME.pftrace)" },
	{ "force", 0, NULL, "replace FILE if it exists" },
	{ "unlock", 0, NULL, "set drivers' global switches, and put them back after" },
#ifndef GPUTAP_RECORDER_ONLY
	{ "app", 0, "PACKAGE", "with --adb: restart this app, and time its GL frames" },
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

static int record_here(const struct call *call, Gputap__Settings *settings,
		       struct destination *trace, int *command_status)
{
	if (call_option(call, "app"))
		return call_mistake(call,
				    "--app needs --adb; here, put the app's command after --");
	SET_OPTIONAL(settings, expects_frames, call->operand_count > 0);
	restore_switches(call);
	int undo_fd = -1;
	int status = call_option(call, "unlock") ? unlock_switches(call, settings, &undo_fd) : 0;
	if (!status)
		status = record_in_foreground(call, settings, trace, command_status);
	close_fd(&undo_fd);
	restore_switches(call);
	return status;
}

static int run(const struct call *call)
{
	struct recording_options chosen;
	struct destination trace = { 0 };
	int status = settings_from_call(&chosen, call), command_status = 0;
	if (!status)
		status = destination_init(&trace, call, call_option(call, "output"));
	if (!status && USES_ADB(call) && !call_option(call, "root"))
		status = adb_record(call, &chosen.settings, &trace, &command_status);
	else if (!status)
		status = record_here(call, &chosen.settings, &trace, &command_status);
	recording_options_finish(&chosen);

	if (trace.is_kept && status)
		log_info("%s holds what was recorded until now", trace.path);
	else if (trace.is_kept)
		status = summarize(call, trace.path);
	return command_status ? command_status : status;
}

const struct verb record_verb = {
	.name = "record",
	.operands = "[-- COMMAND...]",
	.max_operands = SIZE_MAX,
	.takes_command = true,
	.purpose = "Record a trace, and print its summary",
	.details =
		"Records until the duration is over, COMMAND ends, or Ctrl-C. COMMAND's GL frames\n"
		"are timed, its exit status is passed on, and it is ended if the duration is over\n"
		"first. Uses the daemon if there is one, and otherwise records by itself.\n\n"
		"With --adb the recording runs on the device and outlasts unplugging. COMMAND\n"
		"runs on this computer, so it can be a script that drives the device.\n",
	.options = { options, settings_options, daemon_options, root_options, format_options },
	.run = run,
};
