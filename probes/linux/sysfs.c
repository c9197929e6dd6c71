#include "probes/linux/sysfs.h"

#include <errno.h>

#include "base/parse.h"
#include "probes/root.h"

#define LOWEST_CLOCK_HZ 5000000
#define LOWEST_CLOCK_KHZ 5000

bool parse_positive(const char *text, int64_t *value)
{
	return parse_integer(text, value) && *value > 0;
}

double clock_in_hz(double clock)
{
	return clock >= LOWEST_CLOCK_HZ ? clock : clock * (clock >= LOWEST_CLOCK_KHZ ? 1e3 : 1e6);
}

bool parse_clock(const char *text, int64_t *hz)
{
	if (!parse_integer(text, hz) || *hz <= 0)
		return false;
	if (*hz < LOWEST_CLOCK_HZ)
		*hz = (int64_t)clock_in_hz((double)*hz);
	return true;
}

bool parse_nonzero(const char *text, int64_t *value)
{
	return parse_integer(text, value) && *value != 0;
}

bool sysfs_find_child(const char *device_dir, const char *class, char *folder, size_t size)
{
	char name[ROOT_PATH_MAX];
	bool found =
		device_dir[0] && root_find(name, sizeof(name), "*", "%s/%s", device_dir, class) > 0;
	if (found)
		format_into(folder, size, "%s/%s/%s", device_dir, class, name);
	return found;
}

bool sysfs_is_closed(const char *folder)
{
	return root_access("%s/.", folder) == -EACCES;
}
