/* The floor: sleeps to absolute deadlines and reads one file. Prints its ticks and missed ticks. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/quantity.h"

int main(int argc, char **argv)
{
	int64_t period_ns, duration_ns, ticks = 0, missed = 0;
	int fd = argc == 4 ? open(argv[1], O_RDONLY) : -1;
	if (fd < 0 || !parse_duration(argv[2], &period_ns) ||
	    !parse_duration(argv[3], &duration_ns)) {
		fputs("Usage: bare_loop FILE PERIOD DURATION\n", stderr);
		return EXIT_FAILURE;
	}

	int64_t start_ns = clock_now_ns();
	for (int64_t due_ns = start_ns; due_ns < start_ns + duration_ns; due_ns += period_ns) {
		struct timespec due = timespec_from_ns(due_ns);
		clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &due, NULL);
		char text[64];
		ticks += pread(fd, text, sizeof(text), 0) >= 0;
		int64_t overrun = (clock_now_ns() - due_ns) / period_ns;
		missed += overrun;
		due_ns += overrun * period_ns;
	}
	printf("%" PRId64 " %" PRId64 "\n", ticks, missed);
	return EXIT_SUCCESS;
}
