/*
 * A counter has a name for people, a key for programs and, if gputap itself needs to know what it
 * measures, a role. Code asks for roles, and never compares names.
 */
#ifndef BASE_ROLE_H
#define BASE_ROLE_H

#include <stdbool.h>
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
	ROLE_BATTERY_POWER,  /* out of it, while it is not charging */
	ROLE_CORES_USED,     /* by a process, as are the next two */
	ROLE_CORES_ALLOWED,
	ROLE_RESIDENT_MEMORY,
	ROLE_THREAD_RUNNING,
	ROLE_THREAD_WAITING, /* for a core */

	/* From here on, they say what the work was and what bound it. First, amounts a second. */
	ROLE_ACTIVE_CYCLES,
	ROLE_VERTICES,
	ROLE_PRIMITIVES, /* before culling */
	ROLE_FRAGMENTS,
	ROLE_PIXELS, /* of all passes */
	ROLE_TEXTURE_BANDWIDTH,
	ROLE_VERTEX_BANDWIDTH,

	/* Mali's queues, as shares of the GPU's active cycles. */
	ROLE_FRAGMENT_QUEUE, /* or the main phase's */
	ROLE_VERTEX_QUEUE,   /* or binning's; on a Job Manager, with compute */
	ROLE_COMPUTE_QUEUE,
	ROLE_TILER,

	/* Shaders and their units, in percent. */
	ROLE_SHADER_BUSY,    /* of the GPU's active cycles */
	ROLE_SHADER_RUNNING, /* Mali: of a core's active cycles */
	ROLE_ARITHMETIC,
	ROLE_ARITHMETIC_CAPACITY,
	ROLE_TEXTURE,
	ROLE_VARYING,
	ROLE_LOAD_STORE,
	ROLE_VERTEX_SHARE, /* of all shader work, as are the next two */
	ROLE_FRAGMENT_SHARE,
	ROLE_COMPUTE_SHARE,
	ROLE_OCCUPANCY,
	ROLE_HIGH_REGISTER_WARPS,

	/* Stalls and memory, in percent. A stall is a cycle in which no request could be made. */
	ROLE_SHADER_STALL,
	ROLE_TEXTURE_STALL,
	ROLE_VERTEX_STALL,
	ROLE_MEMORY_STALL, /* Adreno's */
	ROLE_READ_STALL,   /* Mali's, as is the next */
	ROLE_WRITE_STALL,
	ROLE_TEXTURE_L1_MISSES,
	ROLE_TEXTURE_L2_MISSES,

	/* What is drawn. */
	ROLE_VISIBLE_PRIMITIVES, /* percent, as are the next two */
	ROLE_REJECTED_PRIMITIVES,
	ROLE_TINY_PRIMITIVES,
	ROLE_OVERDRAW,
	ROLE_SAMPLES_PER_FRAGMENT,

	/* NVIDIA's GPM, in percent of wall time. */
	ROLE_SM_ACTIVITY,
	ROLE_SM_OCCUPANCY,
	ROLE_TENSOR_ACTIVITY,
	ROLE_FP16_ACTIVITY,
	ROLE_FP32_ACTIVITY,
	ROLE_FP64_ACTIVITY,
	ROLE_INTEGER_ACTIVITY,
	ROLE_DRAM_ACTIVITY,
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
#define NAME_BATTERY_POWER "Battery power"
#define NAME_CORES_USED "Cores used"
#define NAME_CORES_ALLOWED "Cores allowed"
#define NAME_RESIDENT_MEMORY "Resident memory"
#define NAME_THREAD_RUNNING "Thread running"
#define NAME_THREAD_WAITING "Thread waiting for a core"
#define NAME_ACTIVE_CYCLES "GPU active cycles"
#define NAME_VERTICES "Vertices"
#define NAME_PRIMITIVES "Primitives"
#define NAME_FRAGMENTS "Fragments"
#define NAME_PIXELS "Pixels"
#define NAME_TEXTURE_BANDWIDTH "Texture read bandwidth"
#define NAME_VERTEX_BANDWIDTH "Vertex read bandwidth"
#define NAME_FRAGMENT_QUEUE "Fragment queue utilization"
#define NAME_VERTEX_QUEUE "Vertex queue utilization"
#define NAME_COMPUTE_QUEUE "Compute queue utilization"
#define NAME_TILER "Tiler utilization"
#define NAME_SHADER_BUSY "Shader busy rate"
#define NAME_SHADER_RUNNING "Shader core utilization"
#define NAME_ARITHMETIC "Arithmetic unit utilization"
#define NAME_ARITHMETIC_CAPACITY "ALU capacity used"
#define NAME_TEXTURE "Texture unit utilization"
#define NAME_VARYING "Varying unit utilization"
#define NAME_LOAD_STORE "Load/store unit utilization"
#define NAME_VERTEX_SHARE "Vertex shading share"
#define NAME_FRAGMENT_SHARE "Fragment shading share"
#define NAME_COMPUTE_SHARE "Compute shading share"
#define NAME_OCCUPANCY "Wave occupancy"
#define NAME_HIGH_REGISTER_WARPS "High-register warp rate"
#define NAME_SHADER_STALL "Shader stall rate"
#define NAME_TEXTURE_STALL "Texture stall rate"
#define NAME_VERTEX_STALL "Vertex fetch stall rate"
#define NAME_MEMORY_STALL "Memory stall rate"
#define NAME_READ_STALL "Memory read stall rate"
#define NAME_WRITE_STALL "Memory write stall rate"
#define NAME_TEXTURE_L1_MISSES "Texture L1 miss rate"
#define NAME_TEXTURE_L2_MISSES "Texture L2 miss rate"
#define NAME_VISIBLE_PRIMITIVES "Visible primitive rate"
#define NAME_REJECTED_PRIMITIVES "Primitive rejection rate"
#define NAME_TINY_PRIMITIVES "Sample cull rate"
#define NAME_OVERDRAW "Fragments per pixel"
#define NAME_SAMPLES_PER_FRAGMENT "Texture samples per fragment"
#define NAME_SM_ACTIVITY "SM activity"
#define NAME_SM_OCCUPANCY "SM occupancy"
#define NAME_TENSOR_ACTIVITY "Tensor activity"
#define NAME_FP16_ACTIVITY "FP16 activity"
#define NAME_FP32_ACTIVITY "FP32 activity"
#define NAME_FP64_ACTIVITY "FP64 activity"
#define NAME_INTEGER_ACTIVITY "Integer activity"
#define NAME_DRAM_ACTIVITY "DRAM activity"

struct role_info {
	const char *key;
	const char *name;
	uint32_t unit;               /* see base/unit.h */
	const char *vendor_names[4]; /* what vendors' own producers call it, if known */
};

/* The row of ROLE_NONE is all zeros. */
extern const struct role_info roles[ROLE_COUNT];

/* Letter case and spaces do not count in a name, since drivers vary in both. */
enum role role_of_name(const char *name);
enum role role_of_key(const char *key);

/* Such a counter has the role only on a GPU that has no counter with the role's own name. */
enum role role_of_vendor_name(const char *name);

/* Whether any GPU or system may have it. The others are for the counters inside a GPU. */
static inline bool role_is_common(enum role role)
{
	return role != ROLE_NONE && role < ROLE_ACTIVE_CYCLES;
}

/*
 * What to multiply the values of a counter by to have them in the unit of its role, or 0 if that
 * cannot be done. Vendors' producers name units loosely, and Arm's gives amounts for each sample.
 */
double role_scale(enum role role, const char *name, const char *unit, double samples_per_second);

struct counter_key {
	char text[128];
};

/* The role's key, or else the name in snake case: "Load/store rate" gives "load_store_rate". */
struct counter_key counter_key_of_name(const char *name);

#endif
