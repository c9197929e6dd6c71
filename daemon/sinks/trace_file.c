#include "daemon/sinks/trace_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/util.h"

/* A shorter number in a stored name only counts the files of one second. */
#define SERIAL_DIGITS 6

void trace_file_make_name(struct trace_file *file)
{
	char date[32], user[32] = "";
	time_t now = time(NULL);
	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", gmtime_r(&now, &(struct tm){ 0 }));
	if (file->owner >= 0)
		format_into(user, sizeof(user), "-uid%" PRId64, file->owner);
	format_into(file->name, sizeof(file->name), "%s-%s-%0*" PRId64 "%s.pftrace",
		    file->owner == OWNER_RECORDINGS ? "trace" : "incident", date, SERIAL_DIGITS,
		    file->serial, user);
}

void trace_file_parse_name(struct trace_file *file)
{
	char kind[9], number[16], uid[11];
	int length = 0, user_length = 0;
	file->owner = OWNER_RECORDINGS;
	file->serial = 0;
	if (sscanf(file->name, "%8[a-z]-%*[0-9]-%*[0-9]-%15[0-9]%n", kind, number, &length) != 2)
		return;
	bool has_user = sscanf(file->name + length, "-uid%10[0-9]%n", uid, &user_length) == 1;
	/* An incident that somebody has renamed is one that they want to keep. */
	if (strcmp(file->name + length + user_length, ".pftrace") != 0)
		return;
	if (strlen(number) >= SERIAL_DIGITS)
		file->serial = strtoll(number, NULL, 10);
	if (strcmp(kind, "incident") == 0)
		file->owner = has_user ? strtoll(uid, NULL, 10) : OWNER_DAEMON;
}

int trace_file_compare_ages(const void *a, const void *b)
{
	const struct trace_file *left = a, *right = b;
	if (left->serial != right->serial)
		return left->serial < right->serial ? -1 : 1;
	if (left->modified_ns != right->modified_ns)
		return left->modified_ns < right->modified_ns ? -1 : 1;
	return strcmp(left->name, right->name);
}
