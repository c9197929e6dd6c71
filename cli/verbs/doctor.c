#include <stdlib.h>

#include "base/log.h"
#include "cli/capture/tar.h"
#include "cli/diagnosis.h"
#include "cli/target.h"
#include "cli/unlock.h"
#include "cli/verbs/ask.h"
#include "protos/message.h"

#ifdef GPUTAP_RECORDER_ONLY

#define CAPTURE_OPTION "raw-capture"

static const struct verb_option capture_options[] = {
	{ CAPTURE_OPTION, 0, NULL, "for a computer's `gputap --adb doctor --capture FILE`" },
	{ 0 },
};

static int run_capture(const struct call *call)
{
	struct problem problem;
	Gputap__Capture *capture = call->target->capture(call, &problem);
	if (!capture)
		return call_fail(call, &problem);
	uint8_t *bytes = xcalloc(gputap__capture__get_packed_size(capture), 1);
	fwrite(bytes, 1, gputap__capture__pack(capture, bytes), stdout);
	free(bytes);
	message_destroy(capture);
	return EXIT_SUCCESS;
}

#else

#define CAPTURE_OPTION "capture"

static const struct verb_option capture_options[] = {
	{ CAPTURE_OPTION, 0, "FILE", "also write a tar of what gputap reads, for a bug report" },
	{ "force", 0, NULL, "replace FILE if it exists" },
	{ 0 },
};

static int run_capture(const struct call *call)
{
	const char *path = call_option(call, CAPTURE_OPTION);
	if (!path[0])
		return call_mistake(call, "--capture needs a file's name");
	struct problem problem;
	struct destination file;
	Gputap__Capture *capture = destination_init(&file, call, path, &problem)
					   ? call->target->capture(call, &problem)
					   : NULL;
	int status = capture && capture_save_tar(capture, &file, &problem)
			     ? diagnosis_print(capture->inventory, call->format)
			     : call_fail(call, &problem);
	fflush(stdout);
	if (status == EXIT_SUCCESS)
		log_info(
			"wrote %s: the GPUs' files in /sys and /proc, versions and this diagnosis, "
			"with no names, serial numbers or UUIDs; its README.txt says more",
			file.path);
	message_destroy(capture);
	return status;
}

#endif

static int print_reply(const Gputap__Reply *reply, const struct call *call)
{
	return reply->inventory ? diagnosis_print(reply->inventory, call->format) : EXIT_FAILURE;
}

static int run(const struct call *call)
{
	bool captures = call_option(call, CAPTURE_OPTION);
	if (captures && call_option(call, "socket"))
		return call_mistake(call,
				    "--capture works without the daemon, so not with --socket");
	restore_switches(call);
	return captures ? run_capture(call)
			: ask_and_print(call, &REQUEST(LIST, list, true), print_reply);
}

const struct verb doctor_verb = {
	.name = "doctor",
	.purpose = "Say which sources are off, why, and how to fix them",
	.options = { capture_options, daemon_options, root_options, format_options },
	.run = run,
};
