/* The text of /proc/PID/fdinfo/FD for a DRM file, from any driver. */
#ifndef PROBES_LINUX_FDINFO_PARSE_H
#define PROBES_LINUX_FDINFO_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FDINFO_TEXT_MAX 8192
#define FDINFO_NAME_MAX 32
#define FDINFO_MAX_ENGINES 12
#define FDINFO_MAX_REGIONS 16
#define FDINFO_ABSENT UINT64_MAX

struct fdinfo_engine {
	char name[FDINFO_NAME_MAX];
	uint64_t busy_ns; /* these three may be FDINFO_ABSENT */
	uint64_t busy_cycles;
	uint64_t total_cycles;
	uint64_t capacity; /* 1 or more */
};

struct fdinfo_region {
	char name[FDINFO_NAME_MAX];
	uint64_t bytes; /* resident if the driver says, else requested */
	int rank;       /* private */
};

struct fdinfo {
	char driver[FDINFO_NAME_MAX];
	char pdev[FDINFO_NAME_MAX]; /* empty for a platform GPU */
	uint64_t client_id;         /* may be FDINFO_ABSENT */
	bool has_drm_keys;          /* unlike amdgpu before Linux 5.19 */
	struct fdinfo_engine engines[FDINFO_MAX_ENGINES];
	size_t engine_count;
	struct fdinfo_region regions[FDINFO_MAX_REGIONS];
	size_t region_count;
};

/* Cuts `text` up. Passes over lines that it cannot use, and is false if this is no DRM file. */
bool fdinfo_parse(char *text, struct fdinfo *info);

/* Returns 0 or a negative errno, -EBADMSG if it is no DRM file. On xe, a read wakes the GPU. */
int fdinfo_read(int32_t pid, int fd, struct fdinfo *info);

const struct fdinfo_engine *fdinfo_find_engine(const struct fdinfo *info, const char *name);

#endif
