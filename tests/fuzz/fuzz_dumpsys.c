/* The input is a series of answers from dumpsys, each ended by a zero byte. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "probes/system/android/display.h"
#include "probes/system/android/dumps.h"

static const char *next, *end;
static int64_t time_ns;

static int answer(struct array *text, const char *service, const char *option, const char *name)
{
	(void)service;
	(void)option;
	/* An app names its layers, and must not be able to give dumpsys an option. */
	if (name && name[0] == '-')
		abort();
	size_t length = strnlen(next, (size_t)(end - next));
	text->size = 0;
	array_append(text, next, length);
	array_add(text, 1);
	next += MIN(length + 1, (size_t)(end - next));
	dump_parse_thermal(text->data);
	return 0;
}

static int64_t now_ns(void)
{
	return time_ns += 100000000;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct display_platform platform = { answer, now_ns };
	next = (const char *)data;
	end = next + size;
	time_ns = 0;
	struct display display;
	display_init(&display, &platform, "");
	while (next < end) {
		display_poll(&display);
		array_for_each(const struct display_event, event, &display.events) {
			if (event->interval_ns <= 0 && event->interval_ns != FRAME_UNKNOWN)
				abort();
		}
	}
	display_finish(&display);
	return 0;
}
