#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/arguments.h"
#include "cli/targets.h"

static const struct verb *const verbs[] = {
	&list_verb,   &doctor_verb,  &record_verb,  &start_verb,   &stop_verb,
	&status_verb, &watch_verb,   &trigger_verb, &mark_verb,    &pull_verb,
#ifndef GPUTAP_RECORDER_ONLY
	&top_verb,    &summary_verb, &report_verb,  &compare_verb, &selftest_verb,
#endif
	NULL,
};

static int run(struct call *call)
{
	struct problem problem;
	call->target = targets_choose(call, &problem);
	return call->target ? call->verb->run(call) : call_fail(call, &problem);
}

int main(int argc, char **argv)
{
	log_init("gputap", getenv("GPUTAP_DEBUG") ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO);
	/* If our parent left it ignored, we would never learn that a command or adb has ended. */
	signal(SIGCHLD, SIG_DFL);

	struct call call = { 0 };
	int status = arguments_parse(&call, verbs, argc, argv);
	if (status == ARGUMENTS_RUN)
		status = run(&call);
	array_finish(&call.options);

	if (fflush(stdout) != 0 || ferror(stdout)) {
		log_error("cannot write the output: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
