/*
 * The structs of IGT's libi915_perf.so.1.5, from its lib/i915/perf.h. Each ends with the last field
 * that is read here, unless it comes in an array.
 */
#ifndef PROBES_INTEL_IGT_ABI_H
#define PROBES_INTEL_IGT_ABI_H

#include <i915_drm.h>
#include <stdbool.h>
#include <stdint.h>

#define IGT_MAX_SLICES 6
#define IGT_MAX_SUBSLICES 8
#define IGT_MAX_EUS 16 /* in a subslice */

enum igt_storage {
	IGT_STORAGE_UINT64,
	IGT_STORAGE_UINT32,
	IGT_STORAGE_DOUBLE,
	IGT_STORAGE_FLOAT,
	IGT_STORAGE_BOOL32,
};

enum igt_unit {
	IGT_UNIT_BYTES,
	IGT_UNIT_HZ,
	IGT_UNIT_NS,
	IGT_UNIT_US,
	IGT_UNIT_PIXELS,
	IGT_UNIT_TEXELS,
	IGT_UNIT_THREADS,
	IGT_UNIT_PERCENT,
};

struct igt_link {
	struct igt_link *previous;
	struct igt_link *next;
};

struct igt_perf {
	const char *name;
	void *root_group;
	struct igt_link sets;
	struct {
		char name[20];
		char pretty_name[100];
		bool query_mode;
		bool has_dynamic_configs;
		uint32_t device_id;
		uint32_t graphics_version;
	} device;
};

struct igt_registers {
	const void *pairs; /* of address and value, as the kernel takes them */
	uint32_t count;
};

struct igt_set {
	const char *name;
	const char *symbol;
	const char *uuid;
	const void *counters;
	int counter_count;

	uint64_t config_id;
	int report_format;
	int report_size;

	/* These index struct igt_deltas. */
	int time_offset;
	int clock_offset;
	int a_offset;
	int b_offset;
	int c_offset;
	int perfcnt_offset; /* from here on, only queries in a command buffer have values */

	struct igt_registers boolean_registers;
	struct igt_registers mux_registers;
	struct igt_registers flex_registers;
	struct igt_link link;
};

/* How far each of a report's raw counters rose. */
struct igt_deltas {
	uint64_t values[64];
};

struct igt_counter_head {
	const struct igt_set *set;
	const char *name;
	const char *symbol;
	const char *description;
};

struct igt_counter_tail {
	uint32_t storage; /* enum igt_storage */
	uint32_t type;
	uint32_t unit; /* enum igt_unit */
	void (*maximum)(void);
	union {
		uint64_t (*read_integer)(const struct igt_perf *perf, const struct igt_set *set,
					 const uint64_t *deltas);
		double (*read_real)(const struct igt_perf *perf, const struct igt_set *set,
				    const uint64_t *deltas);
	};
	struct igt_link link;
};

/* IGT 1.28 added two fields in the middle of a counter, and kept the library's version. */
struct igt_counter_1_27 {
	struct igt_counter_head head;
	struct igt_counter_tail tail;
};

struct igt_counter_1_28 {
	struct igt_counter_head head;
	const char *group;
	bool (*is_available)(const struct igt_perf *perf);
	struct igt_counter_tail tail;
};

/* Returns NULL for a chip that the library does not know. */
typedef struct igt_perf *(*igt_create_function)(
	uint32_t device_id, uint32_t revision, uint64_t timestamp_hz, uint64_t lowest_hz,
	uint64_t highest_hz, const struct drm_i915_query_topology_info *topology);

typedef void (*igt_subtract_function)(struct igt_deltas *deltas, const struct igt_perf *perf,
				      const struct igt_set *set, const void *earlier_record,
				      const void *later_record);

#endif
