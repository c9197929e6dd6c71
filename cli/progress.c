#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/quantity.h"

void progress_init(struct progress *progress, const struct call *call, int64_t duration_ns)
{
	/* A command has the terminal to itself. */
	bool is_shown = isatty(STDERR_FILENO) && !call->operand_count;
	*progress = (struct progress){ clock_now_ns(), duration_ns, is_shown };
}

void progress_show(const struct progress *progress, uint64_t bytes)
{
	if (!progress->is_shown)
		return;
	int64_t seconds = (clock_now_ns() - progress->start_ns) / NS_PER_S;
	fprintf(stderr, "Recording %d:%02d%s%s, %s. Ctrl-C stops.", (int)(seconds / 60),
		(int)(seconds % 60), progress->duration_ns ? " of " : "",
		progress->duration_ns ? pretty_duration(progress->duration_ns).text : "",
		pretty_size((double)bytes).text);
}

void progress_clear(const struct progress *progress)
{
	if (progress->is_shown)
		fputs("\r\033[K", stderr);
}
