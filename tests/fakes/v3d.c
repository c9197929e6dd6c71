/*
 * The v3d driver. Each line of $FAKE_ROOT/v3d.txt has a counter's rise in a second, and its name.
 * Cells: kernel (1 lacks global monitors, 2 lacks counter names too), is_taken, is_global,
 * monitors, reads and stats_reads.
 */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "tests/support/fake_device.h"

#define MONITOR_ID 7

#define FIELD(type, argument, offset) (*(type *)((char *)(argument) + (offset)))
#define CELL(name) (*fake_cell(#name))

static char names[256][64];
static double rates[256];
static unsigned name_count;
static uint8_t selected[32];
static uint32_t selected_count;
static int64_t global_since_ns;

static int device_open(struct fake_file *file)
{
	(void)file;
	char path[PATH_MAX];
	format_into(path, sizeof(path), "%s/v3d.txt", getenv("FAKE_ROOT"));
	FILE *list = fopen(path, "re");
	if (!list)
		return -EIO;
	char line[128], *name;
	for (name_count = 0; fgets(line, sizeof(line), list); name_count++) {
		rates[name_count] = strtod(line, &name);
		format_into(names[name_count], sizeof(names[0]), "%.*s",
			    (int)strcspn(name + 1, "\n"), name + 1);
	}
	fclose(list);
	return 0;
}

static int create(void *request)
{
	selected_count = FIELD(uint32_t, request, 4);
	if (selected_count == 0 || selected_count > sizeof(selected))
		return -EINVAL;
	for (uint32_t i = 0; i < selected_count; i++) {
		if ((selected[i] = FIELD(uint8_t, request, 8 + i)) >= name_count)
			return -EINVAL;
	}
	FIELD(uint32_t, request, 0) = MONITOR_ID;
	CELL(monitors)++;
	return 0;
}

/* As in the kernel, anyone may clear anyone's global monitor. */
static int set_global(uint32_t flags, uint32_t id)
{
	if (CELL(kernel) >= 1 || id != MONITOR_ID || flags > 1)
		return -EINVAL;
	if (flags) {
		CELL(is_global) = CELL(is_taken) = 0;
		return 0;
	}
	if (CELL(is_global) || CELL(is_taken))
		return -EBUSY;
	CELL(is_global) = 1;
	global_since_ns = fake_work_ns();
	return 0;
}

static int get_values(uint32_t id, uint64_t *values)
{
	if (id != MONITOR_ID)
		return -EINVAL;
	int64_t counted_ns = CELL(is_global) ? fake_work_ns() - global_since_ns : 0;
	for (uint32_t i = 0; i < selected_count; i++)
		values[i] = (uint64_t)((double)counted_ns / 1e9 * rates[selected[i]]);
	CELL(reads)++;
	return 0;
}

static int device_ioctl(struct fake_file *file, uint32_t request, void *argument)
{
	(void)file;
	switch (request) {
	case 0xc0106444:
		FIELD(uint64_t, argument, 8) = name_count;
		return FIELD(uint32_t, argument, 0) == 13 && CELL(kernel) < 2 ? 0 : -EINVAL;
	case 0xc168644c:
		if (FIELD(uint8_t, argument, 0) >= name_count)
			return -EINVAL;
		memcpy((char *)argument + 1, names[FIELD(uint8_t, argument, 0)], sizeof(names[0]));
		return 0;
	case 0xc0286448:
		return create(argument);
	case 0x4008644d:
		return set_global(FIELD(uint32_t, argument, 0), FIELD(uint32_t, argument, 4));
	case 0xc010644a:
		return get_values(FIELD(uint32_t, argument, 0), FIELD(uint64_t *, argument, 8));
	default:
		return -EINVAL;
	}
}

static ssize_t show_stats(struct fake_file *file, void *buffer, size_t size)
{
	static const struct {
		const char *name;
		int64_t percent;
	} queues[] = { { "bin", 10 }, { "render", 60 },     { "tfu", 5 },
		       { "csd", 30 }, { "cache_clean", 1 }, { "cpu", 90 } };

	(void)file;
	CELL(stats_reads)++;
	char *text = buffer;
	int64_t now_ns = clock_now_ns(), work_ns = fake_work_ns();
	int length = snprintf(text, size, "queue\ttimestamp\tjobs\truntime\n");
	/* The scheduler's clock is not ours. Each job takes a microsecond. */
	for (size_t i = 0; i < ARRAY_LEN(queues); i++) {
		int64_t runtime_ns = work_ns / 100 * queues[i].percent;
		length += snprintf(text + length, size - (size_t)length,
				   "%s\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\n", queues[i].name,
				   now_ns + 77 * NS_PER_S, runtime_ns / NS_PER_US, runtime_ns);
	}
	return length;
}

static const struct fake_node nodes[] = {
	{ "/dev/dri/renderD128", device_open, .ioctl = device_ioctl },
	{ "/sys/class/drm/card0/device/gpu_stats", .read = show_stats },
};

FAKE_NODES(nodes);
