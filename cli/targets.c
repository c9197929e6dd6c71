#include "cli/targets.h"

#include "cli/adb/target.h"
#include "cli/capture/collect.h"
#include "cli/foreground.h"
#include "cli/host.h"

static const struct target targets[] = {
	{
		.option = "root",
		.ask = host_ask_local,
		.record = foreground_record,
		.capture = capture_collect,
	},
#ifndef GPUTAP_RECORDER_ONLY
	{
		.option = "adb",
		.ask = adb_ask,
		.record = adb_record,
		.capture = adb_capture,
		.tidy = adb_tidy,
		.add_parts = adb_add_parts,
		.remove_parts = adb_remove_parts,
	},
#endif
	{
		.ask = host_ask_daemon,
		.record = foreground_record,
		.capture = capture_collect,
	},
};

const struct verb_option daemon_options[] = {
	{ "socket", 0, "PATH", "the daemon's socket; @name is abstract" },
#ifndef GPUTAP_RECORDER_ONLY
	{ "adb", 0, "[=SERIAL]", "on an Android device; --socket may be service or pushed" },
#endif
	{ 0 },
};

const struct verb_option root_options[] = {
	{ "root", 0, "DIR", "read /sys, /proc and /dev under DIR, without the daemon" },
	{ 0 },
};

const struct target *targets_choose(const struct call *call, struct problem *problem)
{
	for (const struct verb_option *option = daemon_options; option->name; option++) {
		if (call_option(call, "root") && call_option(call, option->name)) {
			problem_set(problem, true,
				    "--root works without the daemon, so not with --%s",
				    option->name);
			return NULL;
		}
	}
	const struct target *target = targets;
	while (target->option && !call_option(call, target->option))
		target++;
	return target;
}
