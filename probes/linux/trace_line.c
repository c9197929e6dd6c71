#include "probes/linux/trace_line.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

/* The markers are longer than a thread's name, so the name on a line cannot imitate one. */
#define FREQUENCY_MARKER ": gpu_frequency: "
#define MEMORY_MARKER ": gpu_mem_total: "

/* Reads the number after the next '='. Drivers name the fields differently, but in one order. */
static bool next_field(const char **at, uint64_t *value)
{
	const char *equals = strchr(*at, '=');
	if (!equals || !isdigit((unsigned char)equals[1]))
		return false;
	char *end;
	*value = strtoull(equals + 1, &end, 10);
	*at = end;
	return true;
}

/* "SECONDS.MICROSECONDS" stands just before the marker. */
static bool parse_time(const char *line, const char *marker, int64_t *time_ns)
{
	const char *start = marker;
	while (start > line && start[-1] != ' ')
		start--;
	char *dot, *end;
	uint64_t seconds = strtoull(start, &dot, 10);
	if (*dot != '.' || seconds > INT32_MAX)
		return false;
	uint64_t microseconds = strtoull(dot + 1, &end, 10);
	if (end != marker || end - dot != 7 || microseconds > 999999)
		return false;
	*time_ns = (int64_t)seconds * NS_PER_S + (int64_t)microseconds * NS_PER_US;
	return true;
}

enum trace_line_kind trace_line_parse(const char *text, struct trace_line *line)
{
	*line = (struct trace_line){ 0 };
	const char *at = strstr(text, FREQUENCY_MARKER);
	if (at && parse_time(text, at, &line->time_ns) && next_field(&at, &line->value) &&
	    next_field(&at, &line->gpu_id))
		return TRACE_LINE_FREQUENCY;

	uint64_t pid;
	at = strstr(text, MEMORY_MARKER);
	if (at && parse_time(text, at, &line->time_ns) && next_field(&at, &line->gpu_id) &&
	    next_field(&at, &pid) && pid <= INT32_MAX && next_field(&at, &line->value)) {
		line->pid = (int32_t)pid;
		return TRACE_LINE_MEMORY;
	}

	/* "CPU:3 [LOST 412 EVENTS]" */
	const char *lost = strncmp(text, "CPU:", 4) == 0 ? strstr(text, " [LOST ") : NULL;
	return lost && strstr(lost, " EVENTS]") ? TRACE_LINE_LOST_EVENTS : TRACE_LINE_OTHER;
}
