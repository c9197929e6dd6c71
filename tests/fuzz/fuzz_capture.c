/* Any bytes as each kind of file that a capture rewrites. No line that names a process may stay. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cli/capture/redact.h"

#define NAME_KEY "drm-client-name:"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const paths[] = {
		"/proc/7/fdinfo/3",           "/proc/7/cmdline",         "/sys/devices/gpu/uevent",
		"/sys/class/drm/card0/error", "/proc/mali/memory_usage",
	};
	for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
		struct array content = { 0 };
		array_append(&content, data, size);
		redact_content(paths[i], &content);
		array_add(&content, 1);
		if (strncmp(content.data, NAME_KEY, strlen(NAME_KEY)) == 0 ||
		    strstr(content.data, "\n" NAME_KEY))
			abort();
		array_finish(&content);
	}
	return 0;
}
