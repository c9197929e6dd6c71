/* start and watch, which differ only in what the daemon does with the packets. */
#include <stdlib.h>

#include "cli/layer.h"
#include "cli/output.h"
#include "cli/settings.h"
#include "cli/targets.h"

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

static int start(const struct call *call, Gputap__Settings *settings)
{
	struct connection connection;
	struct problem problem;
	int status = EXIT_FAILURE;
	if (!target_ask(&connection, call, &REQUEST(START, start, settings), &problem)) {
		status = call_fail(call, &problem);
	} else if (connection.reply->started) {
		const Gputap__Started *started = connection.reply->started;
		output_obstacles(started->inventory);
		if (started->frames_socket && settings_have_frame_rule(settings))
			layer_explain_environment(started->frames_socket);
		status = output_recordings(&started->recording, 1, call->format);
	}
	connection_close(&connection);
	return status;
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
		status = start(call, &chosen.settings);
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
		"Frame rules see apps that have gputap's GL or Vulkan layer, or libgputap-gl.\n"
		"With --adb, `frame` sees any game from outside.\n",
	.options = { watch_options, settings_options, daemon_options, format_options },
	.run = run,
};
