/* The calls of /dev/kgsl-3d0 that gputap makes. 32-bit callers get their own layouts this way. */
#ifndef PROBES_ADRENO_KGSL_ABI_H
#define PROBES_ADRENO_KGSL_ABI_H

#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>

#define KGSL_NODE "/dev/kgsl-3d0"
#define KGSL_SYSFS "/sys/class/kgsl/kgsl-3d0"

#define KGSL_PROPERTY_DEVICE_INFO 1
#define KGSL_SLOT_BROKEN 0xfffffffe
#define KGSL_MAX_READS 100

struct kgsl_get_property {
	uint32_t type;
	void *value;
	size_t size;
};

struct kgsl_device_info {
	uint32_t device_id;
	uint32_t chip_id;
	uint32_t mmu_enabled;
	unsigned long gmem_base;
	uint32_t gpu_id;
	size_t gmem_bytes;
};

struct kgsl_reserve {
	uint32_t group;
	uint32_t countable;
	uint32_t registers[2];
	uint32_t padding;
};

struct kgsl_release {
	uint32_t group;
	uint32_t countable;
	uint32_t padding[2];
};

struct kgsl_query {
	uint32_t group;
	uint32_t *countables;
	uint32_t count;
	uint32_t slot_count;
	uint32_t padding[2];
};

struct kgsl_read_entry {
	uint32_t group;
	uint32_t countable;
	uint64_t value;
};

struct kgsl_read {
	struct kgsl_read_entry *entries;
	uint32_t count;
	uint32_t padding[2];
};

#define KGSL_GET_PROPERTY _IOWR(0x09, 0x02, struct kgsl_get_property)
#define KGSL_PERFCOUNTER_GET _IOWR(0x09, 0x38, struct kgsl_reserve)
#define KGSL_PERFCOUNTER_PUT _IOW(0x09, 0x39, struct kgsl_release)
#define KGSL_PERFCOUNTER_QUERY _IOWR(0x09, 0x3a, struct kgsl_query)
#define KGSL_PERFCOUNTER_READ _IOWR(0x09, 0x3b, struct kgsl_read)

#define KGSL_BY_WIDTH(wide, narrow) (sizeof(void *) == 8 ? (wide) : (narrow))
_Static_assert(KGSL_GET_PROPERTY == KGSL_BY_WIDTH(0xc0180902, 0xc00c0902), "layout");
_Static_assert(KGSL_PERFCOUNTER_GET == 0xc0140938, "layout");
_Static_assert(KGSL_PERFCOUNTER_PUT == 0x40100939, "layout");
_Static_assert(KGSL_PERFCOUNTER_QUERY == KGSL_BY_WIDTH(0xc020093a, 0xc018093a), "layout");
_Static_assert(KGSL_PERFCOUNTER_READ == KGSL_BY_WIDTH(0xc018093b, 0xc010093b), "layout");

#endif
