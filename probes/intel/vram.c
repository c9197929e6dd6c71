/* Video memory in use on a discrete card, which only an ioctl tells. */
#include <errno.h>
#include <i915_drm.h>
#include <xf86drm.h>

#include "base/clock.h"
#include "probes/intel/intel.h"
#include "probes/linux/drm_names.h"
#include "probes/linux/node.h"
#include "probes/linux/runtime_pm.h"
#include "probes/offer.h"

#define PERIOD_NS (100 * NS_PER_MS)
#define MAX_REGIONS 8
#define HIDDEN_REASON "the driver hides memory use without CAP_PERFMON"

/* From the kernel's xe_drm.h, which libdrm does not ship. */
#define DRM_XE_DEVICE_QUERY 0
#define XE_QUERY_MEM_REGIONS 1
#define XE_REGION_CLASS_VRAM 1

struct xe_query {
	uint64_t extensions;
	uint32_t query;
	uint32_t size;
	uint64_t data;
	uint64_t reserved[2];
};

struct xe_regions {
	uint32_t count;
	uint32_t pad;
	struct {
		uint16_t memory_class;
		uint16_t instance;
		uint32_t min_page_size;
		uint64_t total_size;
		uint64_t used;
		uint64_t unread[8];
	} regions[MAX_REGIONS];
};

/* From the kernel's i915_drm.h. Android's libdrm has them only from 15 QPR1. */
#define I915_QUERY_REGIONS 4
#define I915_REGION_CLASS_DEVICE 1

struct i915_regions {
	uint32_t count;
	uint32_t reserved[3];
	struct {
		uint16_t memory_class;
		uint16_t instance;
		uint32_t reserved;
		uint64_t probed_size;
		uint64_t unallocated_size;
		uint64_t unread[8];
	} regions[MAX_REGIONS];
};

struct vram {
	int fd;
	uint64_t used;
	uint64_t total;
};

static int query_xe(struct vram *vram)
{
	/* The size must be exactly the one that a first call gives. */
	struct xe_regions answer = { 0 };
	struct xe_query query = { .query = XE_QUERY_MEM_REGIONS, .data = (uintptr_t)&answer };
	int error = drmCommandWriteRead(vram->fd, DRM_XE_DEVICE_QUERY, &query, sizeof(query));
	if (error == 0 && query.size > sizeof(answer))
		return -EOVERFLOW;
	if (error == 0)
		error = drmCommandWriteRead(vram->fd, DRM_XE_DEVICE_QUERY, &query, sizeof(query));

	for (size_t i = 0; i < MIN(answer.count, MAX_REGIONS); i++) {
		if (answer.regions[i].memory_class == XE_REGION_CLASS_VRAM) {
			vram->used += answer.regions[i].used;
			vram->total += answer.regions[i].total_size;
		}
	}
	return error;
}

static int query_i915(struct vram *vram)
{
	struct i915_regions answer = { 0 };
	struct drm_i915_query_item item = {
		.query_id = I915_QUERY_REGIONS,
		.length = sizeof(answer),
		.data_ptr = (uintptr_t)&answer,
	};
	struct drm_i915_query query = { .num_items = 1, .items_ptr = (uintptr_t)&item };
	int error = drmCommandWriteRead(vram->fd, DRM_I915_QUERY, &query, sizeof(query));

	for (size_t i = 0; i < MIN(answer.count, MAX_REGIONS); i++) {
		if (answer.regions[i].memory_class == I915_REGION_CLASS_DEVICE) {
			vram->used +=
				answer.regions[i].probed_size - answer.regions[i].unallocated_size;
			vram->total += answer.regions[i].probed_size;
		}
	}
	return error < 0 ? error : MIN(item.length, 0);
}

static int query_vram(struct source *source)
{
	struct vram *vram = source->data;
	vram->used = vram->total = 0;
	return gpu_has_driver(source->gpu, "xe") ? query_xe(vram) : query_i915(vram);
}

/* The driver always has buffers of its own, so 0 means that it hides the figure. */
static int read_vram(struct source *source, const struct source_request *request,
		     struct sample *sample)
{
	(void)request;
	const struct vram *vram = source->data;
	int error = query_vram(source);
	if (vram->used > 0)
		sample->values[0].level = (double)vram->used;
	else if (error == 0)
		sample->gap_reason = HIDDEN_REASON;
	return error;
}

static const struct source_ops vram_ops = {
	.open = source_open_node,
	.read = read_vram,
	.close = source_close_fd,
	.destroy = source_free_data,
};

/* A sleeping card is assumed to give the figure, since asking would wake it. */
static bool tells_use(struct source *source)
{
	struct gpu *gpu = source->gpu;
	const struct vram *vram = source->data;
	if (gpu_is_suspended(gpu))
		return true;

	int error = source_open_node(source, NULL);
	if (error == 0)
		error = query_vram(source);
	source_close_fd(source);
	if (error < 0)
		offer_blame_file(gpu, ROLE_MEMORY, source->name, gpu->identity.node, error);
	else if (vram->used == 0 && vram->total > 0)
		offer_blame(gpu, ROLE_MEMORY,
			    gpu_add_obstacle(gpu, source->name,
					     "record through gputapd, or as root", HIDDEN_REASON));
	return error == 0 && vram->used > 0;
}

void intel_attach_vram(struct gpu *gpu)
{
	static const struct counter_spec counters[] = {
		{ NAME_MEMORY, "Video memory in use.", UNIT_BYTE, GROUP_MEMORY, "used",
		  COUNTER_DEFAULT },
		{ NAME_VRAM, "Video memory in use.", UNIT_BYTE, GROUP_MEMORY, "used",
		  COUNTER_DEFAULT },
	};

	if (intel_is_integrated(gpu) || !gpu->identity.node[0])
		return;
	struct vram *vram = xcalloc(1, sizeof(*vram));
	struct source *source = source_create(gpu, "VRAM query", &vram_ops, vram);
	source->power = SOURCE_AWAKE_WHILE_OPEN;
	source->min_period_ns = PERIOD_NS;
	bool is_useful = tells_use(source);
	gpu->identity.memory_bytes = vram->total;
	if (!is_useful) {
		source_destroy(source);
		return;
	}
	source_add_input(source, "used", (struct source_input){ .kind = INPUT_LEVEL });
	source_add_counters(source, counters, ARRAY_LEN(counters));
	source_set_peak(source, NAME_VRAM, (double)vram->total);
}
