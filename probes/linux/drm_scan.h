/*
 * Finds the descriptors that may be a GPU's, in all processes. The first update looks at
 * everything. Later ones look at new processes, and now and then at those that have run since.
 */
#ifndef PROBES_LINUX_DRM_SCAN_H
#define PROBES_LINUX_DRM_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "probes/gpu.h"

#define DRM_SCAN_MAX_PROCESSES 65536
#define DRM_SCAN_MAX_HANDLES 4096
#define DRM_SCAN_MAX_MINORS 2

enum drm_handle_state {
	HANDLE_FOUND,     /* by the last look at its process, and not read since */
	HANDLE_OURS,      /* the reader sets this and the next three */
	HANDLE_FOREIGN,   /* another GPU's */
	HANDLE_FORBIDDEN, /* another GPU's, which each read would wake */
	HANDLE_CLOSED,
};

struct drm_handle {
	int32_t pid;
	int fd;
	enum drm_handle_state state;
	uint64_t client_id; /* these two are the reader's */
	bool is_session_manager;
	bool is_listed; /* private */
};

struct drm_scan {
	struct drm_handle *handles; /* oldest first */
	size_t handle_count;
	bool is_incomplete; /* a process refused, or a limit was reached */

	/* Private. */
	struct scanned_process *processes;
	size_t process_count;
	unsigned minors[DRM_SCAN_MAX_MINORS];
	size_t minor_count;
	int proc_fd;
	int loadavg_fd;
	int32_t own_pid; /* 0 if /proc is a copy, or another namespace's */
	int32_t newest_pid;
	int64_t listed_ns;
	bool has_overflowed;
};

/* Returns 0 or a negative errno. Only a success needs drm_scan_finish. */
int drm_scan_init(struct drm_scan *scan, const struct gpu_identity *identity);
void drm_scan_finish(struct drm_scan *scan);

/* Does not allocate. */
void drm_scan_update(struct drm_scan *scan, int64_t now_ns);

#endif
