/*
 * A counter has a name for people, a key for programs and, if gputap itself needs to know what it
 * measures, a role. Code asks for roles, and never compares names.
 */
#ifndef BASE_ROLE_H
#define BASE_ROLE_H

#include <stdint.h>

enum role {
	ROLE_NONE,
	/* These two go to Perfetto's own tracks, so that its android_gpu metric finds them. */
	ROLE_FREQUENCY, /* the actual one; 0 only when known to be off */
	ROLE_MEMORY,    /* in use, on the device or by a process */

	ROLE_BUSY,  /* the share of wall time, for the device or a process */
	ROLE_AWAKE, /* 1, or 0 while runtime-suspended */
	ROLE_TEMPERATURE,
	ROLE_POWER,
	ROLE_POWER_LIMIT,
	ROLE_FREQUENCY_LIMIT, /* the cap in force */
	ROLE_MEMORY_FREQUENCY,
	ROLE_MEMORY_BUSY,
	ROLE_READ_BANDWIDTH,
	ROLE_WRITE_BANDWIDTH,
	ROLE_THERMAL_THROTTLING, /* the share of the time that the driver says so */
	ROLE_POWER_THROTTLING,

	/* These are no GPU's. The clocks are those of the fastest cluster. */
	ROLE_CPU_FREQUENCY,
	ROLE_CPU_FREQUENCY_LIMIT,
	ROLE_CPU_TOP_FREQUENCY,
	ROLE_THERMAL_STATUS, /* Android's: 0, or from 1 to 6 as it throttles more */
	ROLE_CORES_USED,     /* by a process, as are the next two */
	ROLE_CORES_ALLOWED,
	ROLE_RESIDENT_MEMORY,
	ROLE_THREAD_RUNNING,
	ROLE_THREAD_WAITING, /* for a core */
	ROLE_COUNT,
};

/* A row of a probe's table takes a role by taking its name. */
#define NAME_FREQUENCY "GPU frequency"
#define NAME_MEMORY "GPU memory"
#define NAME_BUSY "GPU busy"
#define NAME_AWAKE "GPU awake"
#define NAME_TEMPERATURE "GPU temperature"
#define NAME_POWER "GPU power"
#define NAME_POWER_LIMIT "GPU power limit"
#define NAME_FREQUENCY_LIMIT "GPU frequency limit"
#define NAME_MEMORY_FREQUENCY "Memory frequency"
#define NAME_MEMORY_BUSY "Memory busy"
#define NAME_READ_BANDWIDTH "Memory read bandwidth"
#define NAME_WRITE_BANDWIDTH "Memory write bandwidth"
#define NAME_THERMAL_THROTTLING "Thermal throttling"
#define NAME_POWER_THROTTLING "Power throttling"
#define NAME_CPU_FREQUENCY "CPU frequency"
#define NAME_CPU_FREQUENCY_LIMIT "CPU frequency limit"
#define NAME_CPU_TOP_FREQUENCY "CPU top frequency"
#define NAME_THERMAL_STATUS "Thermal status"
#define NAME_CORES_USED "Cores used"
#define NAME_CORES_ALLOWED "Cores allowed"
#define NAME_RESIDENT_MEMORY "Resident memory"
#define NAME_THREAD_RUNNING "Thread running"
#define NAME_THREAD_WAITING "Thread waiting for a core"

struct role_info {
	const char *key;
	const char *name;
	uint32_t unit;               /* see base/unit.h */
	const char *vendor_names[2]; /* what vendors' own producers call it, if known */
};

/* The row of ROLE_NONE is all zeros. */
extern const struct role_info roles[ROLE_COUNT];

/* Letter case and spaces do not count in a name, since drivers vary in both. */
enum role role_of_name(const char *name);
enum role role_of_key(const char *key);

/* Such a counter has the role only on a GPU that has no counter with the role's own name. */
enum role role_of_vendor_name(const char *name);

struct counter_key {
	char text[128];
};

/* The role's key, or else the name in snake case: "Load/store rate" gives "load_store_rate". */
struct counter_key counter_key_of_name(const char *name);

#endif
