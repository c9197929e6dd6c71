#include "probes/app/gl/layer/hooks.h"

#include <string.h>

const struct gl_hook *hook_find(const struct gl_hook *const *tables, const char *name)
{
	for (; name && *tables; tables++) {
		for (const struct gl_hook *hook = *tables; hook->name; hook++) {
			if (strcmp(hook->name, name) == 0)
				return hook;
		}
	}
	return NULL;
}
