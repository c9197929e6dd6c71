#include "metrics/window.h"

#include <stdlib.h>
#include <string.h>

#include "base/quantity.h"

#define MARK_PREFIX "mark:"

/* "10:40", "1:02:03.5" */
static bool parse_clock_time(const char *text, int64_t *ns)
{
	double seconds = 0;
	for (int parts = 1; parts <= 3; parts++) {
		char *end;
		seconds = seconds * 60 + strtod(text, &end);
		if (end == text || seconds > 1e9)
			return false;
		if (*end != ':') {
			*ns = (int64_t)(seconds * 1e9 + 0.5);
			return *end == '\0' && (parts > 1 || seconds == 0);
		}
		text = end + 1;
	}
	return false;
}

bool window_edge_parse(const char *text, struct window_edge *edge)
{
	bool is_from_end = text[0] == '-';
	const char *time = text + is_from_end;
	*edge = (struct window_edge){ .kind = is_from_end ? EDGE_BEFORE_END : EDGE_AFTER_START };
	if (parse_duration(time, &edge->offset_ns))
		return true;
	if (time[strspn(time, "0123456789.:")] == '\0')
		return parse_clock_time(time, &edge->offset_ns);

	size_t prefix = strncmp(text, MARK_PREFIX, strlen(MARK_PREFIX)) ? 0 : strlen(MARK_PREFIX);
	*edge = (struct window_edge){ .kind = EDGE_MARK, .mark = text + prefix };
	return true;
}
