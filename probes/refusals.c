#include "probes/refusals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/text.h"
#include "base/util.h"

#define MAX_REFUSALS 65536
#define MAX_ERRNO 4095

struct refusal {
	char *call;
	char *path;
	int error;
};

static int add_line(struct array *refusals, char *line)
{
	const char *call = strsep(&line, " "), *number = strsep(&line, " ");
	int64_t error;
	if (!call[0] && !number)
		return 0;
	if (!line || line[0] != '/' || !parse_integer(number, &error) || error < 1 ||
	    error > MAX_ERRNO)
		return -EBADMSG;
	if (array_count(refusals, struct refusal) == MAX_REFUSALS)
		return -EFBIG;
	struct refusal refusal = { xstrdup(call), xstrdup(line), (int)-error };
	array_append(refusals, &refusal, sizeof(refusal));
	return 0;
}

int refusals_load(struct array *refusals, int tree_fd)
{
	array_for_each(struct refusal, refusal, refusals) {
		free(refusal->call);
		free(refusal->path);
	}
	array_finish(refusals);

	int fd = openat(tree_fd, REFUSALS_FILE, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? 0 : -errno;
	FILE *file = or_exit(fdopen(fd, "r"));
	int error = 0;
	for (char line[4096]; !error && fgets(line, sizeof(line), file);)
		error = add_line(refusals, text_trim(text_skip_byte_order_mark(line)));
	fclose(file);
	return error;
}

int refusals_find(const struct array *refusals, const char *call, const char *path)
{
	array_for_each(const struct refusal, refusal, refusals) {
		if (strcmp(refusal->path, path) == 0 && strcmp(refusal->call, call) == 0)
			return refusal->error;
	}
	return 0;
}

char *refusal_format(const char *call, const char *path, int error)
{
	return xasprintf("%s %d %s", call, -error, path);
}
