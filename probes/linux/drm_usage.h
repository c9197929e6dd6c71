/* Adds up what a GPU's clients use, by process. Each client counts once, however it is shared. */
#ifndef PROBES_LINUX_DRM_USAGE_H
#define PROBES_LINUX_DRM_USAGE_H

#include "probes/linux/drm_drivers.h"
#include "probes/linux/drm_scan.h"
#include "probes/linux/fdinfo_parse.h"
#include "probes/sample.h"

#define DRM_USAGE_MAX_CLIENTS 1024

/* Whose clients to count, and the engines that `busy_ns` arrays follow. */
struct drm_usage_filter {
	const struct gpu_identity *identity;
	char engines[FDINFO_MAX_ENGINES][FDINFO_NAME_MAX];
	size_t engine_count;
	bool omits_idle_engines; /* so a missing line means 0 */
};

struct drm_process {
	int32_t pid;
	char name[PROCESS_NAME_MAX + 1];
	bool has_busy;
	bool has_memory;
	uint64_t busy_ns[FDINFO_MAX_ENGINES]; /* per engine of the class, since it was first seen */
	uint64_t bytes;
	uint64_t vram_bytes;
	uint64_t gtt_bytes;
	bool is_current; /* private */
};

struct drm_usage {
	struct drm_process processes[SAMPLE_MAX_PROCESSES];
	size_t process_count;
	uint64_t busy_ns[FDINFO_MAX_ENGINES]; /* of all clients, past ones too */
	bool has_seen_busy;                   /* until then, the kernel may be too old to tell */
	bool lacks_busy;                      /* a present client does not tell */
	bool is_incomplete;                   /* some clients may be missing */

	/* Private. */
	const struct drm_usage_filter *filter;
	struct drm_client *clients;
	size_t client_count;
};

/* For all of a driver's engines, in its order. The identity must outlive the filter. */
void drm_usage_filter_init(struct drm_usage_filter *filter, const struct drm_driver *driver,
			   const struct gpu_identity *identity);

/* The filter must outlive it. */
struct drm_usage *drm_usage_create(const struct drm_usage_filter *filter);
void drm_usage_destroy(struct drm_usage *usage);

/* Reads one descriptor of each client, and any that the scan has just found. Does not allocate. */
void drm_usage_update(struct drm_usage *usage, struct drm_scan *scan, int64_t now_ns);

bool fdinfo_belongs_to(const struct fdinfo *info, const struct gpu_identity *identity);

/* Whether a program of this name holds a descriptor for the compositor, and draws nothing. */
bool drm_is_session_manager(const char *name);

#endif
