#include "probes/linux/fdinfo_parse.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "probes/root.h"

/* Keys that describe the same memory. The highest rank is used, and they are never added up. */
enum rank {
	RANK_REQUESTED = 1,
	RANK_OLD_RESIDENT,
	RANK_RESIDENT,
};

static const struct {
	const char *text;
	unsigned shift;
} size_units[] = { { "", 0 }, { "KiB", 10 }, { "kB", 10 }, { "MiB", 20 }, { "GiB", 30 } };

static const char *after(const char *key, const char *prefix)
{
	size_t length = strlen(prefix);
	return strncmp(key, prefix, length) == 0 ? key + length : NULL;
}

static bool is_name(const char *name)
{
	return name[0] && strlen(name) < FDINFO_NAME_MAX;
}

/* Returns FDINFO_ABSENT unless the text is a number followed by this unit. */
static uint64_t parse_amount(const char *text, const char *unit)
{
	char *end;
	uint64_t amount = strtoull(text, &end, 10);
	bool is_valid =
		isdigit((unsigned char)text[0]) && strcmp(end + strspn(end, " \t"), unit) == 0;
	return is_valid ? amount : FDINFO_ABSENT;
}

static uint64_t parse_bytes(const char *text)
{
	for (size_t i = 0; i < ARRAY_LEN(size_units); i++) {
		uint64_t amount = parse_amount(text, size_units[i].text);
		/* 64 PiB at most, so that no sum of regions can wrap. */
		if (amount < UINT64_C(1) << (56 - size_units[i].shift))
			return amount << size_units[i].shift;
	}
	return FDINFO_ABSENT;
}

const struct fdinfo_engine *fdinfo_find_engine(const struct fdinfo *info, const char *name)
{
	for (size_t i = 0; i < info->engine_count; i++) {
		if (strcmp(info->engines[i].name, name) == 0)
			return &info->engines[i];
	}
	return NULL;
}

static struct fdinfo_engine *get_engine(struct fdinfo *info, const char *name,
					struct fdinfo_engine *spare)
{
	struct fdinfo_engine *engine = (struct fdinfo_engine *)fdinfo_find_engine(info, name);
	if (engine)
		return engine;
	if (!is_name(name) || info->engine_count == FDINFO_MAX_ENGINES)
		return spare;
	engine = &info->engines[info->engine_count++];
	*engine = (struct fdinfo_engine){ "", FDINFO_ABSENT, FDINFO_ABSENT, FDINFO_ABSENT, 1 };
	memcpy(engine->name, name, strlen(name) + 1);
	return engine;
}

static void set_region(struct fdinfo *info, const char *name, const char *value, int rank)
{
	uint64_t bytes = parse_bytes(value);
	size_t i = 0;
	while (i < info->region_count && strcmp(info->regions[i].name, name) != 0)
		i++;
	if (bytes == FDINFO_ABSENT || !is_name(name) || i == FDINFO_MAX_REGIONS)
		return;

	struct fdinfo_region *region = &info->regions[i];
	if (i == info->region_count)
		info->region_count++;
	else if (region->rank >= rank)
		return;
	*region = (struct fdinfo_region){ .bytes = bytes, .rank = rank };
	memcpy(region->name, name, strlen(name) + 1);
}

/* Some kernels print the identity twice, with two ids. The first is used. */
static void set_once(char field[FDINFO_NAME_MAX], const char *value)
{
	if (!field[0] && is_name(value))
		memcpy(field, value, strlen(value) + 1);
}

/* A longer prefix is tried before one that it begins with. */
static void take_drm_line(struct fdinfo *info, const char *key, const char *value)
{
	struct fdinfo_engine spare;
	const char *name;
	if (strcmp(key, "driver") == 0) {
		set_once(info->driver, value);
		info->has_drm_keys = true;
	} else if (strcmp(key, "pdev") == 0) {
		set_once(info->pdev, value);
	} else if (strcmp(key, "client-id") == 0) {
		if (info->client_id == FDINFO_ABSENT)
			info->client_id = parse_amount(value, "");
	} else if ((name = after(key, "engine-capacity-"))) {
		uint64_t capacity = parse_amount(value, "");
		if (capacity > 0 && capacity != FDINFO_ABSENT)
			get_engine(info, name, &spare)->capacity = capacity;
	} else if ((name = after(key, "engine-"))) {
		get_engine(info, name, &spare)->busy_ns = parse_amount(value, "ns");
	} else if ((name = after(key, "cycles-"))) {
		get_engine(info, name, &spare)->busy_cycles = parse_amount(value, "");
	} else if ((name = after(key, "total-cycles-"))) {
		get_engine(info, name, &spare)->total_cycles = parse_amount(value, "");
	} else if ((name = after(key, "total-"))) {
		set_region(info, name, value, RANK_REQUESTED);
	} else if ((name = after(key, "memory-"))) {
		set_region(info, name, value, RANK_OLD_RESIDENT);
	} else if ((name = after(key, "resident-"))) {
		set_region(info, name, value, RANK_RESIDENT);
	}
}

/* amdgpu had keys of its own in Linux 5.14 to 5.18. Their percentages are not cumulative. */
static void take_old_amdgpu_line(struct fdinfo *info, char *key, const char *value)
{
	char *space = strchr(key, ' ');
	if (strcmp(key, "pdev") == 0) {
		set_once(info->pdev, value);
	} else if (strcmp(key, "pasid") == 0 && info->pdev[0] && !info->driver[0]) {
		set_once(info->driver, "amdgpu");
		info->client_id = parse_amount(value, "");
	} else if (space && strcmp(space, " mem") == 0) {
		*space = '\0';
		set_region(info, key, value, RANK_OLD_RESIDENT);
	}
}

bool fdinfo_parse(char *text, struct fdinfo *info)
{
	info->driver[0] = info->pdev[0] = '\0';
	info->client_id = FDINFO_ABSENT;
	info->has_drm_keys = false;
	info->engine_count = info->region_count = 0;

	for (char *line; (line = strsep(&text, "\n"));) {
		char *key = strsep(&line, ":");
		if (line && after(key, "drm-"))
			take_drm_line(info, after(key, "drm-"), text_trim(line));
		else if (line)
			take_old_amdgpu_line(info, key, text_trim(line));
	}
	return info->driver[0];
}

int fdinfo_read(int32_t pid, int fd, struct fdinfo *info)
{
	char text[FDINFO_TEXT_MAX];
	ssize_t length = root_read(text, sizeof(text), "/proc/%d/fdinfo/%d", pid, fd);
	if (length < 0)
		return (int)length;
	return fdinfo_parse(text, info) ? 0 : -EBADMSG;
}
