/* start and watch, which differ only in what the daemon does with the packets. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/layer.h"
#include "cli/output.h"
#include "cli/settings.h"
#include "cli/verbs/ask.h"

static const struct verb_option watch_options[] = {
	{ "keep", 0, "D", "how much history to keep (30s)" },
	{ "after", 0, "D", "how long to go on saving after a trigger (5s)" },
	{ "buffer", 0, "SIZE", "the most memory that the history may take (64M)" },
	{ "on", 0, "RULE", "save when this happens; may be repeated" },
#ifndef GPUTAP_RECORDER_ONLY
	{ "app", 0, "PACKAGE", "with --adb: only this app's frames" },
#endif
	{ 0 },
};

static bool has_frame_rule(const struct call *call)
{
	array_for_each(const struct given_option, option, &call->options) {
		if (strcmp(option->name, "on") == 0 && strncasecmp(option->value, "frame", 5) == 0)
			return true;
	}
	return false;
}

static int print_started(const Gputap__Reply *reply, const struct call *call)
{
	if (!reply->started)
		return EXIT_FAILURE;
	output_obstacles(reply->started->inventory);
	if (reply->started->frames_socket && has_frame_rule(call))
		layer_explain_environment(reply->started->frames_socket);
	return output_recordings(&reply->started->recording, 1, call->format);
}

static int run(const struct call *call)
{
	struct recording_options chosen;
	struct problem problem;
	int status = settings_from_call(&chosen, call, &problem) ? 0 : call_fail(call, &problem);
	if (call->verb == &watch_verb)
		chosen.settings.watch = &chosen.watch;
	chosen.settings.app = (char *)call_option(call, "app");
	if (!status && chosen.settings.app && !call_option(call, "adb"))
		status = call_mistake(call, "--app needs --adb");
	if (!status)
		status = ask_and_print(call, &REQUEST(START, start, &chosen.settings),
				       print_started);
	recording_options_finish(&chosen);
	return status;
}

const struct verb start_verb = {
	.name = "start",
	.purpose = "Start a recording in the daemon",
	.details =
		"The trace goes to the daemon's folder. `gputap stop` ends it, and `gputap pull`\n"
		"fetches it.\n",
	.options = { settings_options, daemon_options, format_options },
	.run = run,
};

const struct verb watch_verb = {
	.name = "watch",
	.purpose = "Start a flight recorder in the daemon",
	.details =
		"It keeps a history in memory, and saves it at `gputap trigger` or when a rule "
		"fires:\n\n"
		"  'GPU temperature > 90'   a counter goes past a threshold, with <, <=, > or >=\n"
		"  'frame > 250ms'          a frame is slow, or is overdue\n"
		"  'frame.gpu > 30ms'       a frame's GPU time is long\n"
		"  reset                    the GPU is reset\n"
		"  stall                    a driver stops answering\n\n"
		"Frame rules see only apps that have libgputap-layer.so preloaded, or use "
		"libgputap-gl.\n",
	.options = { watch_options, settings_options, daemon_options, format_options },
	.run = run,
};
