/*
 * Makes the numbers in text files rise as a driver's do, up to the moment of each read. In what is
 * read from sysfs or procfs of a fake tree, "{A B C}" becomes A * work + B * time + C, with both in
 * nanoseconds. See `rising` in fake_device.py.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/support/fake_device.h"

static ssize_t read_with_totals(int fd, char *buffer, size_t size, int64_t offset)
{
	ssize_t length = FAKE_NEXT(pread, "pread64")(fd, buffer, size, offset);
	char text[4096];
	if (length <= 0 || length >= (ssize_t)sizeof(text) || memchr(buffer, 0, (size_t)length) ||
	    !memchr(buffer, '{', (size_t)length))
		return length;
	format_into(text, sizeof(text), "%.*s", (int)length, buffer);

	double work_ns = (double)fake_work_ns(), now_ns = (double)clock_now_ns();
	char *rest = text;
	buffer[0] = '\0';
	for (char *brace; (brace = strchr(rest, '{')); rest++) {
		size_t used = strlen(buffer);
		const char *before = rest;
		double total = strtod(brace + 1, &rest) * work_ns;
		total += strtod(rest, &rest) * now_ns;
		total += strtod(rest, &rest);
		format_into(buffer + used, size - used, "%.*s%.0f", (int)(brace - before), before,
			    total);
	}
	format_into(buffer + strlen(buffer), size - strlen(buffer), "%s", rest);
	return (ssize_t)strlen(buffer);
}

FAKE_FIXED(ssize_t, pread64, read_with_totals(fd, buffer, size, offset), int fd, void *buffer,
	   size_t size, int64_t offset)
