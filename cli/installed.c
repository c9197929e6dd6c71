#include "cli/installed.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

char *find_installed(const char *name)
{
	static const char *const places[] = { ".", "../lib/gputap" };
	char folder[PATH_MAX], *found = NULL;
	if (!realpath("/proc/self/exe", folder))
		return NULL;
	*strrchr(folder, '/') = '\0';

	for (size_t i = 0; !found && i < ARRAY_LEN(places); i++) {
		char *path = xasprintf("%s/%s/%s", folder, places[i], name);
		found = realpath(path, NULL);
		free(path);
	}
	return found;
}
