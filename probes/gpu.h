#ifndef PROBES_GPU_H
#define PROBES_GPU_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/util.h"
#include "probes/root.h"
#include "probes/source.h"

#define MAX_GPUS 64

#define POLICY_FIX "none on a retail phone; on a userdebug build, `adb root`"

/* What discovery knows, none of which took waking the device. Unknown strings are empty. */
struct gpu_identity {
	char bus_id[64]; /* "0000:03:00.0" or "fb000000.gpu"; outlives card numbers */
	char driver[32];
	char name[96];
	uint16_t pci_vendor;
	uint16_t pci_device;
	char device_dir[ROOT_PATH_MAX]; /* "/sys/class/drm/card1/device" */
	char card_dir[ROOT_PATH_MAX];   /* "/sys/class/drm/card1" */
	char node[ROOT_PATH_MAX];       /* "/dev/dri/renderD128", "/dev/mali0" */

	/* These three are known only once the GPU is attached. */
	char uuid[96]; /* it singles out a card, so it stays out of traces, which people share */
	char driver_version[80];
	uint64_t memory_bytes; /* the most that ROLE_MEMORY can reach; 0 if unknown */
};

/*
 * When the daemon may use sources that are not SOURCE_HARMLESS. It never does while the GPU is
 * suspended. It also pauses them once no input with signals_work has shown any for a while, so
 * that the GPU can fall asleep, until a harmless source shows work or something else wakes it.
 * probes_attach fills this in from runtime PM, and a probe that knows better overrides it.
 */
struct gpu_power {
	int status_fd;          /* power/runtime_status, or -1 */
	int64_t pause_after_ns; /* 0 if the GPU never sleeps */
	int64_t autosuspend_ns; /* still awake this long into a pause, it is held awake by others */
};

/* Why a source is off or incomplete. `gputap doctor` prints it, and traces keep it. */
struct obstacle {
	const char *source; /* a string constant */
	char *reason;
	char *fix;         /* a command or a short instruction, or NULL */
	char *switch_path; /* a global switch that --unlock may set to switch_value, or NULL */
	const char *switch_value;
	bool is_policy;    /* Android's, which only POLICY_FIX lifts */
	bool is_quiet;     /* only `doctor` tells of it, and traces do not keep it */
	char *closed_file; /* without its folder, if that policy closes a file; else NULL */
};

struct gpu {
	uint32_t id;
	struct gpu_identity identity; /* a probe may improve the name */
	struct gpu_power power;
	struct array sources;   /* struct source * */
	struct array obstacles; /* struct obstacle */
	struct array absences;  /* struct role_absence */
};

struct gpu *gpu_create(uint32_t id, const struct gpu_identity *identity);
void gpu_destroy(struct gpu *gpu);

/* The GPU owns the source. */
struct source *source_create(struct gpu *gpu, const char *name, const struct source_ops *ops,
			     void *data);

/* Gives the GPU the version of its kernel module, or else the kernel's, unless it has one. */
void gpu_find_driver_version(struct gpu *gpu);

bool gpu_has_driver(const struct gpu *gpu, const char *driver);

/* Copies `fix`, which may be NULL. The result lasts until another obstacle is added. */
const struct obstacle *gpu_add_obstacle(struct gpu *gpu, const char *source, const char *fix,
					const char *reason_format, ...) PRINTF_LIKE(4);

/* An obstacle to a source with no default counters, which most recordings do not miss. */
void gpu_add_quiet_obstacle(struct gpu *gpu, const char *source, const char *fix,
			    const char *reason);

/* An obstacle that writing the constant `value` to the file `path` removes. */
void gpu_add_switch(struct gpu *gpu, const char *source, const char *path, const char *value,
		    const char *reason);

/* An obstacle for a file or device that gave the negative errno `error`. */
const struct obstacle *gpu_add_file_obstacle(struct gpu *gpu, const char *source, const char *path,
					     int error);

/* What Android's policy closes, as "cur_freq, utilization", for the caller to free; or NULL. */
char *gpu_list_closed(const struct gpu *gpu);

#endif
